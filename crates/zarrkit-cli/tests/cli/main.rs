//! The command as its users run it.

mod habits;
mod migrate;
mod remote;
mod support;
