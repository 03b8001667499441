//! A plain chain of codecs, to read beside the specifications and to test other code against.
//!
//! It has `bytes`, `transpose`, `crc32c`, `sharding_indexed`, `scale_offset`, `vlen-utf8` and
//! `vlen-bytes`. A comment such as `[bytes.format]` names the clause of the conformance suite that a
//! step implements. It takes whole chunks and conforming v3 metadata only, allocates for each element,
//! and shares no code with [`Pipeline`](crate::Pipeline). Data types and their JSON scalars come from
//! `zarr-dtype` and `zarr-fill`.
//!
//! ```
//! use serde_json::json;
//! use zarr_codecs::dtype::DataType;
//! use zarr_codecs::reference::{Chain, Representation};
//!
//! let codecs = json!([{"name": "bytes", "configuration": {"endian": "big"}}]);
//! let chain = Chain::new(&codecs, Representation::new(&[2], DataType::UINT16, vec![0, 0])?)?;
//! assert_eq!(chain.encode(vec![vec![1, 0], vec![2, 0]])?, [0, 1, 0, 2]);
//! assert!(chain.decode(vec![0, 1, 0]).is_err());
//! # Ok::<(), zarr_codecs::reference::Error>(())
//! ```
#![forbid(unsafe_code)]

mod bytes;
mod chain;
mod codec;
mod crc32c;
mod scale_offset;
mod sharding;
mod transpose;
mod vlen;

pub use chain::Chain;
pub use codec::{Element, Error, Representation};
