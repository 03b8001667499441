//! Whether the copy has room for every name in the source.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;
use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Format, Result};
use zarr_json::quote;
use zarr_meta::{ArrayMetadata, NodePath};

use super::destination::is_reserved;
use super::source::Source;
use crate::convert::check_name_kept;
use crate::snapshot::is_document;

pub(super) fn check_name(name: &str, old: Format, new: Format) -> Result<()> {
    if is_reserved(name) {
        let message = format!("the name {} is kept for a copy's own use", quote(name));
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    if old != new && !name.is_empty() {
        check_name_kept(new, name)?;
    }
    Ok(())
}

/// Sets of names in one folder that differ only in letter case or Unicode normalisation. Some file
/// systems take them for one, and would put one's chunks in place of the other's.
#[derive(Debug, Default)]
pub(super) struct SimilarNames(BTreeSet<BTreeSet<String>>);

impl SimilarNames {
    pub(super) fn of(source: &Source) -> Self {
        let all = || {
            let keys =
                source.paths().map(NodePath::as_str).chain(source.files.iter().map(|it| &**it));
            keys.flat_map(|key| {
                let starts = [0].into_iter().chain(key.match_indices('/').map(|(at, _)| at + 1));
                starts.zip(key.split('/')).map(|(start, name)| (&key[..start], name))
            })
        };
        // Of two such names at least one is not in the folded form, and most names are.
        let mut sets = BTreeMap::<_, BTreeSet<&str>>::new();
        for (folder, name) in all().filter(|(_, name)| fold(name) != *name) {
            sets.entry((folder, fold(name))).or_default().insert(name);
        }
        for (folder, name) in all() {
            sets.entry((folder, name.to_owned())).and_modify(|set| _ = set.insert(name));
        }
        let sets = sets.into_values().filter(|set| set.len() > 1);
        Self(sets.map(|set| set.into_iter().map(String::from).collect()).collect())
    }

    /// Refuses a file in the folder of the node at `path` that is in the way of a key of its copy,
    /// and notes those that would be under another spelling. `array` is the copy, if it is one.
    pub(super) fn check_files(
        &mut self,
        source: &Source,
        path: &NodePath,
        array: Option<&ArrayMetadata>,
    ) -> Result<()> {
        let prefix = path.key("");
        let inside =
            source.files.range(prefix.clone()..).map_while(|key| key.strip_prefix(&prefix));
        for name in inside {
            let first = name.split('/').next().unwrap_or(name);
            if is_taken(name, array) {
                // A broken link stands for chunks that are missing, and is to be reported as that.
                source
                    .root
                    .site()
                    .store()
                    .size(&source.root.path().key(&path.key(name)))
                    .block_on()?;
                let message = format!(
                    "the file {} is in the way of a chunk or document of the copy: move or rename it",
                    quote(&path.key(name))
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            } else if is_taken(&fold(name), array) {
                self.0.insert([first.into(), fold(first)].into());
            }
        }
        Ok(())
    }

    /// Tries each set in the folder at `site`, which must be free for that.
    pub(super) fn check_told_apart(&self, site: &Site) -> Result<()> {
        for set in &self.0 {
            let keys: Vec<_> = set.iter().map(|name| site.path().key(name)).collect();
            let clear = || keys.iter().try_for_each(|key| site.store().delete(key).block_on());
            clear()?;
            let mut are_apart = true;
            for key in &keys {
                are_apart &= site.store().size(key).block_on()?.is_none();
                site.store().put(key, &[]).block_on()?;
            }
            clear()?;
            if !are_apart {
                let names = set.iter().map(|name| quote(name)).collect::<Vec<_>>().join(" and ");
                let message = format!(
                    "the destination does not tell the names {names} apart, so one would replace \
                     the other: rename one, or copy to another file system"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        Ok(())
    }
}

/// A form that is the same for any two names that some file system takes for one.
fn fold(name: &str) -> String {
    match name.is_ascii() {
        true => name.to_ascii_lowercase(),
        false => {
            let letters = name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
            letters.flat_map(char::to_lowercase).nfd().collect()
        }
    }
}

/// Whether the key `name` in a node's folder is one of the node's own, or is above or below one.
/// A chunk outside the array counts, since it would be read once the array grew.
fn is_taken(name: &str, array: Option<&ArrayMetadata>) -> bool {
    let folders = name.match_indices('/').map(|(end, _)| name[..end].to_owned());
    let rank = array.map_or(0, |array| array.shape().len());
    let below = (0..=rank).map(|depth| name.to_owned() + &"/0".repeat(depth));
    let is_chunk = |key: &str| array.is_some_and(|array| array.parse_chunk_key(key).is_some());
    folders.chain(below).any(|key| is_document(&key) || is_chunk(&key))
}
