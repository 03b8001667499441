#![doc = include_str!("../README.md")]

mod all;
mod de;
mod diagnostic;
mod document;
mod edit;
mod error;
mod extension;
mod json;
mod limits;
mod parse;
pub mod rules;
mod ser;
mod source;
mod text;

pub use all::{All, all, collect_all};
pub use diagnostic::{Basis, Class, Diagnostic, Rule};
pub use error::{Error, Report, Result};
pub use extension::Extension;
pub use json::Json;
pub use limits::Limits;
pub use text::{abbreviate, escape, quote};
