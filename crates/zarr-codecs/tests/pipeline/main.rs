//! The pipeline by itself, without an array or a store.

mod byte_array;
mod bytes;
mod extending;
#[path = "../filter/harness.rs"]
#[expect(dead_code, reason = "it is shared with the filters' tests")]
mod harness;
mod plan;
