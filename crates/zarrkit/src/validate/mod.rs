//! Checking a whole hierarchy, and reporting every problem.

pub(crate) mod archive;
