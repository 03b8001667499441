#![doc = include_str!("../README.md")]

mod data_type;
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
mod violation;

pub use data_type::{DataType, ExtensionType, Field, Kind, Types};
pub use float::FloatFormat;
pub use int::IntFormat;
pub use rounding::{Rounding, Unrepresentable};
pub use stored::{ByteOrder, Conversion, StoredType};
pub use time::{TimeScale, TimeUnit};
pub use zarr_json as json;
