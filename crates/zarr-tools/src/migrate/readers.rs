//! Which readers open an array in version 2, and no longer will in version 3.

use std::collections::{BTreeMap, BTreeSet};

use zarr_array::hierarchy::Site;
use zarr_json::{Report, escape};
use zarr_meta::{ArrayMetadata, Format, NodeDocument, NodeKind, NodePath};

use crate::convert::nodata;
use crate::validate::{feature_tags, readers};

const OTHER_COMPRESSOR: &str = "For a store that it reads, run `zarrkit copy STORE DEST \
                                --zarr-format 3 --compressor zstd`";
const STAY: &str =
    "It needs version 2, which `zarrkit copy STORE DEST --zarr-format 2` writes again";

/// The readers that arrays lose, gathered so that each is named once for each cause.
#[derive(Debug, Default)]
pub(super) struct LostReaders {
    /// The first array and the count of all, by reader, cause and remedy.
    lost: BTreeMap<(&'static str, String, &'static str), (NodePath, usize)>,
    /// The georeferenced arrays whose zeros GDAL will mask.
    gaining_nodata: Vec<NodePath>,
}

impl LostReaders {
    pub(super) fn add(&mut self, site: &Site, old: &NodeDocument, new: &NodeDocument) {
        let (path, config) = (site.path(), site.config());
        let parse =
            |it: &NodeDocument| it.array(config.types(), config.limits(), &mut Report::default());
        let is_array = old.kind() == NodeKind::Array && new.kind() == NodeKind::Array;
        let Some([Ok(old), Ok(new)]) = &is_array.then(|| [old, new].map(parse)) else { return };
        let [old_tags, new_tags] = [old, new].map(feature_tags);
        let measured = readers::all().filter_map(|reader| {
            let fails = |format, tag: &String| reader.fails(format, tag);
            let read_before = !old_tags.iter().any(|tag| fails(Format::V2, tag));
            let causes = new_tags.iter().filter(|tag| fails(Format::V3, tag));
            let causes: BTreeSet<_> = causes.map(String::as_str).collect();
            let name = if reader.name == "gdal" { "GDAL" } else { reader.name };
            (read_before && !causes.contains("format:v3")).then_some((name, causes))
        });
        for (reader, causes) in measured {
            let only_compressor = compressor_tag(old, new)
                .is_some_and(|compressor| causes.iter().all(|cause| *cause == compressor));
            let remedy = if only_compressor { OTHER_COMPRESSOR } else { STAY };
            if !causes.is_empty() {
                let causes = Vec::from_iter(causes).join(" and ").replace(':', " ");
                self.lost.entry((reader, causes, remedy)).or_insert_with(|| (path.clone(), 0)).1 +=
                    1;
            }
        }
        if nodata::is_lacking(old) || nodata::is_lacking_on_map(old) {
            self.gaining_nodata.push(path.clone());
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let lost = self.lost.iter().map(|((reader, causes, remedy), (first, count))| {
            let arrays = arrays(first, *count);
            format!("{reader} reads {arrays} in version 2, but lacks the {causes} in version 3. {remedy}")
        });
        lost.chain(self.gaining_nodata.first().map(|first| {
            let arrays = arrays(first, self.gaining_nodata.len());
            format!(
                "GDAL will take 0 for nodata in {arrays}, since version 3 needs a fill value. \
                 xarray is not affected. {STAY}"
            )
        }))
    }
}

fn arrays(first: &NodePath, count: usize) -> String {
    let first = escape(&first.to_string());
    match count {
        1 => first,
        2 => format!("{first} and 1 other array"),
        _ => format!("{first} and {} other arrays", count - 1),
    }
}

/// The tag of the last codec, if that was the array's compressor.
fn compressor_tag(old: &ArrayMetadata, new: &ArrayMetadata) -> Option<String> {
    old.document().json().get("compressor").filter(|compressor| !compressor.is_null())?;
    let last = new.document().json().get("codecs")?.as_items()?.pop()?;
    Some(format!("codec:{}", last.get("name")?.as_str()?))
}
