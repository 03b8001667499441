#![doc = include_str!("../README.md")]

mod convert;
mod data_type;
mod extension;
mod fault;
mod field;
mod float;
mod int;
mod names;
mod objects;
mod rounding;
pub mod rules;
mod stored;
mod text;
mod time;
mod typestr;
mod v2;
mod v3;

pub use convert::Conversion;
pub use data_type::{DataType, Kind};
pub use extension::{ExtensionType, Types};
pub use field::Field;
pub use float::FloatFormat;
pub use int::IntFormat;
pub use rounding::{Rounding, Unrepresentable};
pub use stored::{ByteOrder, StoredType};
pub use time::{TimeScale, TimeUnit};
pub use zarr_json as json;
