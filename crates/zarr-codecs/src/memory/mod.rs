//! The memory that codecs work in, all of it allocated fallibly and most of it reused.

mod buffer;
mod elements;
mod output;
mod scratch;
mod workers;

pub use buffer::zeroed_vec;
pub(crate) use buffer::{Buffer, copy_of, reserved_vec};
pub use elements::{Elements, ElementsRef};
pub(crate) use elements::{Page, Slot, slot_width};
pub use output::Output;
pub use scratch::Scratch;
pub use workers::{Job, Workers};
