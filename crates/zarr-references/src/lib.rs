#![doc = include_str!("../README.md")]

mod common;
mod compression;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod template;

pub use self::json::JsonReferences;
#[cfg(feature = "parquet")]
pub use self::parquet::ParquetReferences;
