#![doc = include_str!("../README.md")]

mod adapter;
mod case;
mod check;
mod elements;
mod files;
mod hints;
mod json;
mod known;
mod outcome;
mod process;
pub mod protocol;
mod report;
mod runner;
mod suite;
mod template;
mod text;
mod writers;

pub use adapter::{Form, Printer};
pub use known::KnownFailures;
pub use outcome::{Fault, Outcome, Status};
pub use report::Report;
pub use runner::Runner;
pub use suite::Suite;
