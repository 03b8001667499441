//! What is read straight from the repository.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Listing, Result};

/// Each code with its class, from the page that a test holds to the crates' rules.
pub(crate) fn rule_codes() -> Result<Listing> {
    let (page, row) = (fs::read_to_string("docs/rules.md")?, Regex::new(r"\n\| `(.+?)` \| (\w+)")?);
    Ok(row.captures_iter(&page).map(|found| format!("{} {}", &found[1], &found[2])).collect())
}

/// A hash of each file below `path`, so that editing one to follow a break is itself a break.
pub(crate) fn hashes(path: &Path) -> Result<Listing> {
    if path.is_file() {
        return Ok([format!("{} {:016x}", path.display(), xxh3_64(&fs::read(path)?))].into());
    }
    let mut listing = Listing::new();
    for entry in fs::read_dir(path)? {
        listing.extend(hashes(&entry?.path())?);
    }
    Ok(listing)
}
