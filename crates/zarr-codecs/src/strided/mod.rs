//! Moving elements between a chunk and the caller's buffer.
//!
//! A [`Window`] says which elements of an array are wanted and where each goes. It is split by a
//! grid into one window per chunk, and again per inner chunk, and a transposition only reorders its
//! axes. At the end it becomes a [`route`], and one kernel moves each element once.

#[allow(unsafe_code)]
mod kernel;
mod order;
mod route;
mod source;
mod split;
#[allow(unsafe_code)]
mod target;
#[cfg(test)]
mod tests;
#[allow(unsafe_code)]
mod tile;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod uncached;
mod window;

pub(crate) use kernel::{Swap, swap_into};
pub use source::Source;
pub use split::Cell;
pub(crate) use split::regular;
pub use target::Target;
pub(crate) use window::c_strides;
pub use window::{Indices, Window};
