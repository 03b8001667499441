#![doc = include_str!("../README.md")]

mod decimal;
mod element;
mod json_text;
mod padding;
mod read;
pub mod rules;
mod value;
mod write;

pub use value::FillValue;
pub use {zarr_dtype as dtype, zarr_json as json};

/// The format whose forms are the conforming ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V2,
    V3,
}
