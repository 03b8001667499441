//! The command as its users run it.

mod cat;
mod copy;
mod diff;
mod digest;
mod examples;
mod habits;
mod icechunk;
mod images;
mod look;
mod meaning;
#[cfg(target_os = "linux")]
mod memory;
mod migrate;
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod owners;
mod references;
mod remote;
mod support;
mod unlisted;
mod validate;
mod virtual_cases;
