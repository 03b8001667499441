//! The facade, as a user meets it.

mod asynchronous;
mod elements;
mod faults;
mod migrate;
mod mock;
mod model;
mod nodes;
#[cfg(feature = "derive")]
mod records;
mod requests;
