//! Consolidated metadata that a group has only while its arrays get new shapes, one after another.
//!
//! xarray, zarr-python and GDAL go by it where they find it. So they see all the old shapes until it
//! is removed, and all the new ones from then on.

use serde::{Deserialize, Serialize};
use zarr_array::hierarchy::{Privacy, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Format, Result};
use zarr_json::Report;
use zarr_meta::Consolidated;
use zarr_store::Change;

use crate::copy::scan::for_each_node;
use crate::copy::source::has_consolidated;

const V2_KEY: &str = ".zmetadata";
const V3_KEY: &str = "zarr.json";
const V3_MEMBER: &str = "consolidated_metadata";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pin {
    V2,
    /// It is part of the group's document, which had this text.
    V3(String),
}

impl Pin {
    /// The pin for the group at `site` and the bytes to store, unless the group is consolidated.
    pub(super) fn plan(site: &Site) -> Result<Option<(Self, Vec<u8>)>> {
        let root = site.fresh().open_node().block_on()?;
        if has_consolidated(&root)? {
            return Ok(None);
        }
        let (format, mut nodes) = (root.format(), Vec::new());
        for_each_node(&root, |path, node| {
            nodes.extend((node.format() == format).then(|| (path, node.document().clone())));
            Ok(())
        })?;
        let pin = match format {
            Format::V2 => Self::V2,
            _ => Self::V3(root.document().json().stored_text().to_owned()),
        };
        Ok(Some((pin, Consolidated::new(format, nodes)?.to_bytes()?)))
    }

    pub(super) fn set(&self, site: &Site, consolidated: Vec<u8>) -> Result<()> {
        let Self::V3(original) = self else {
            let key = site.path().key(V2_KEY);
            site.store().put(&key, &consolidated).block_on()?;
            return Privacy::of(site).pass_to(site, &key);
        };
        let key = site.path().key(V3_KEY);
        let set = |now: Option<&[u8]>| match now == Some(original.as_bytes()) {
            true => Ok(Change::Put(consolidated.clone())),
            false => Err(Error::new(ErrorKind::Changed, "the group has just changed").in_key(&key)),
        };
        site.store().update(&key, set).block_on()
    }

    /// Gives the group's document its old text again, unless someone has edited it meanwhile.
    pub(super) fn remove(&self, site: &Site) -> Result<()> {
        let Self::V3(original) = self else {
            return Ok(site.store().delete(&site.path().key(V2_KEY)).block_on()?);
        };
        let key = site.path().key(V3_KEY);
        let without_pin = |text: &[u8]| {
            let json = site.parse_document(&key, text, &mut Report::default())?;
            Ok::<_, Error>(json.without_member(V3_MEMBER))
        };
        let remove = |now: Option<&[u8]>| {
            let Some(now) = now.filter(|now| *now != original.as_bytes()) else {
                return Ok(Change::Keep);
            };
            let now = without_pin(now)?;
            Ok::<_, Error>(Change::Put(match now == without_pin(original.as_bytes())? {
                true => original.clone().into(),
                false => now.to_document(&key).stored_text().into(),
            }))
        };
        site.store().update(&key, remove).block_on()
    }
}
