//! Making new arrays and groups.

mod array;
pub mod checksum;
mod compressor;
mod fill;
mod group;

pub use self::array::{ArrayBuilder, sharding};
pub use self::compressor::{Compressor, Shuffle};
pub use self::fill::Fill;
pub use self::group::GroupBuilder;
use crate::hierarchy::Site;
use crate::{Format, Result};

/// The format that was asked for, or else that of the groups above, or else the latest.
async fn format_for(site: &Site, chosen: Option<Format>) -> Result<Format> {
    match chosen.or(site.config().format) {
        Some(format) => Ok(format),
        None => Ok(site.enclosing_format().await?.unwrap_or_default()),
    }
}
