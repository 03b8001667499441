//! The facade, as a user meets it.

mod elements;
#[cfg(feature = "derive")]
mod records;
