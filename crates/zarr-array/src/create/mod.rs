//! Making new arrays and groups.
//!
//! Most programs need only [`Array::builder`](crate::Array::builder) and
//! [`Group::builder`](crate::Group::builder). What is here is for tools that put a codec chain
//! together themselves, as a copy does.

pub(crate) mod array;
pub mod checksum;
pub(crate) mod compressor;
pub(crate) mod fill;
pub(crate) mod group;

pub use self::array::sharding;
use crate::hierarchy::Site;
use crate::{Format, Result};

/// The format that was asked for, or else that of the groups above, or else the latest.
async fn format_for(site: &Site, chosen: Option<Format>) -> Result<Format> {
    match chosen.or(site.config().format) {
        Some(format) => Ok(format),
        None => Ok(site.enclosing_format().await?.unwrap_or_default()),
    }
}
