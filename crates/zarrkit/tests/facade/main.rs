//! The facade, as a user meets it.

mod asynchronous;
mod batches;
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
#[cfg(feature = "all-codecs")]
mod imagecodecs;
mod large;
mod limits;
mod masks;
mod migrate;
mod mock;
mod model;
#[cfg(all(feature = "all-codecs", feature = "zip"))]
mod naming;
mod nodes;
#[cfg(feature = "all-codecs")]
mod read_back;
#[cfg(feature = "derive")]
mod records;
mod requests;
mod scheduling;
#[cfg(all(feature = "gzip", feature = "http", feature = "s3"))]
mod services;
mod shuffle;
#[cfg(all(feature = "all-codecs", feature = "zip"))]
mod small_reads;
#[cfg(all(feature = "all-codecs", feature = "zip"))]
mod stats;
mod validate;
mod writers;
