#![doc = include_str!("../README.md")]

mod adapter;
mod case;
mod check;
mod elements;
mod files;
mod known;
mod outcome;
pub mod protocol;
mod report;
mod runner;
mod suite;

pub use known::KnownFailures;
pub use outcome::{Fault, Outcome, Status};
pub use report::Report;
pub use runner::Runner;
pub use suite::Suite;
