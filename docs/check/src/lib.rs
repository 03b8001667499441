//! Runs the manual's examples, and holds its tables to the code.

#[cfg(test)]
mod pages;
#[cfg(test)]
mod tables;

#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../async.md")]
#[doc = include_str!("../../library.md")]
#[doc = include_str!("../../limits.md")]
#[doc = include_str!("../../stores.md")]
#[doc = include_str!("../../validate.md")]
#[doc = include_str!("../../virtual.md")]
#[cfg(doctest)]
struct Pages;
