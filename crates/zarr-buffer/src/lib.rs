#![doc = include_str!("../README.md")]

mod error;
mod shape;

pub mod byte_array;
mod copy;
mod memory;

mod chunk;
mod elements;
mod window;

mod source;
#[allow(unsafe_code)]
mod target;

pub use chunk::ChunkSpec;
pub use copy::{Swap, swap_into};
pub use elements::{Elements, ElementsRef};
pub use error::{Error, ErrorKind};
pub use memory::{AlignedBuffer, copy_of, reserved_vec, zeroed_vec};
pub use shape::element_count;
pub use source::Source;
pub use target::Target;
pub use window::{Cell, Indices, Window, regular_grid};
pub use {zarr_dtype as dtype, zarr_fill as fill};
