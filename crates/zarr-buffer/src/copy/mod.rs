//! The strided copy: a nest of loops over offsets, and the kernels that run one.

#[allow(unsafe_code)]
mod kernel;
mod loops;
#[allow(unsafe_code)]
mod tile;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod uncached;

pub use kernel::{Swap, swap_into};
pub(crate) use kernel::{copy, copy_into};
pub(crate) use loops::{Loop, LoopNest};
