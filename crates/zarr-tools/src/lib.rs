#![doc = include_str!("../README.md")]

mod boxes;
mod convert;
mod decode;
mod images;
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
#[cfg(feature = "icechunk")]
mod log;
mod migrate;
mod pyramid;
mod stats;
mod validate;
mod view;

pub use attributes::change_attributes;
pub use consolidate::consolidate;
pub use copy::{ChunkShape, Copier, CopyPlan, CopyStage};
pub use diff::{
    DiffScope, Differ, Difference, ElementDifference, MetadataDifference, ValueDifferences,
};
pub use digest::{Digest, Digester};
pub use export::{ExportFormat, Exporter};
#[cfg(feature = "icechunk")]
pub use log::{log, log_all};
pub use migrate::{MigrationPlan, Migrator};
pub use named::NamedSelection;
pub use progress::{Progress, ProgressUnit};
pub use pyramid::Downsampler;
pub use stats::{Statistics, Summarizer};
pub use survey::{NodeInfo, StorageInfo, Surveyor};
pub use validate::{ChunkCounts, Finding, Validation, ValidationSummary, Validator};
pub use view::{Picture, Viewer};
