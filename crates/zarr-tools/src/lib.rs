#![doc = include_str!("../README.md")]

mod convert;
mod decode;
mod named;
mod progress;
pub mod rules;
mod snapshot;
mod survey;

mod attributes;
mod consolidate;
mod copy;
mod diff;
mod digest;
mod export;
mod migrate;
mod stats;
mod validate;

pub use attributes::change_attributes;
pub use consolidate::consolidate;
pub use copy::{ChunkShape, Copier, CopyPlan, CopyStage};
pub use diff::{
    DiffScope, Differ, Difference, ElementDifference, MetadataDifference, ValueDifferences,
};
pub use digest::{Digest, Digester};
pub use export::{ExportFormat, Exporter};
pub use migrate::{MigrationPlan, Migrator};
pub use named::NamedSelection;
pub use progress::{Progress, ProgressUnit};
pub use stats::{Statistics, Summarizer};
pub use survey::{NodeInfo, StorageInfo, Surveyor};
pub use validate::{ChunkCounts, Finding, Validation, ValidationSummary, Validator};
