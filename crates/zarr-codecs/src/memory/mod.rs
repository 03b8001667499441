//! The memory that codecs work in, all of it allocated fallibly and most of it reused.

mod output;
mod scratch;
mod workers;

pub use output::Output;
pub use scratch::Scratch;
pub use workers::{Job, Workers};
