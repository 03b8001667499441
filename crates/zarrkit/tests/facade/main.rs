//! The facade, as a user meets it.

mod asynchronous;
#[cfg(feature = "all-codecs")]
mod checksums;
#[cfg(feature = "s3")]
mod contention;
mod copy;
mod diff;
mod digest;
mod elements;
mod erase;
mod export;
mod faults;
mod large;
mod limits;
mod migrate;
mod mock;
mod model;
mod nodes;
#[cfg(feature = "derive")]
mod records;
mod requests;
mod scheduling;
#[cfg(all(feature = "gzip", feature = "http", feature = "s3"))]
mod services;
#[cfg(all(feature = "all-codecs", feature = "zip"))]
mod validate;
mod writers;
