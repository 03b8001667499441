//! The facade, as a user meets it.

mod asynchronous;
#[cfg(feature = "s3")]
mod contention;
mod elements;
mod faults;
mod migrate;
mod mock;
mod model;
mod nodes;
#[cfg(feature = "derive")]
mod records;
mod requests;
