//! Changing a node's documents, and every other place where the store says the same.

use std::collections::BTreeMap;

use zarr_json::Report;
use zarr_meta::{ChunkKeyEncoding, Format, NodeDocument};
use zarr_store::Change;

use super::Node;
use crate::{Error, ErrorKind, Result};

/// An edit that has been stored.
#[derive(Debug)]
#[must_use]
pub(crate) struct Edited {
    pub(crate) node: Node,
    /// Whether its twin in the other format, and consolidated metadata, have followed.
    pub(crate) followed: Result<()>,
}

impl Node {
    /// Changes the one of this node's documents that is under `key`, and loses no concurrent change
    /// to it. `edit` may be called again with a newer state, and with the node's twin.
    pub(crate) fn edit(
        &self,
        key: impl Fn(&Self) -> String,
        edit: impl Fn(&NodeDocument) -> Result<NodeDocument>,
    ) -> Result<Edited> {
        // All that can be looked up is looked up first, while a failure still changes nothing.
        let now = self.reloaded()?;
        let site = &now.site;
        let (twin, catalogs) = (now.twin()?, site.catalogs()?);
        if now.catalog.is_some() {
            // So far it is only in consolidated metadata.
            site.save(&now.document)?;
        }
        let document = now.edit_document(&key(&now), &edit)?;
        let follow = || {
            let twin = twin.map(|twin| twin.edit_document(&key(&twin), &edit)).transpose()?;
            twin.into_iter().chain([document.clone()]).try_for_each(|it| catalogs.follow(site, it))
        };
        let followed = follow().map_err(|error| {
            let message = format!(
                "the change to {} is stored, but not yet in its consolidated metadata or its other \
                 format: {error}",
                self.path()
            );
            Error::new(error.kind(), message)
        });
        Ok(Edited { node: Self::saved(self.site.clone(), document), followed })
    }

    fn edit_document(
        &self,
        key: &str,
        edit: impl Fn(&NodeDocument) -> Result<NodeDocument>,
    ) -> Result<NodeDocument> {
        let (site, format, path) = (&self.site, self.format(), self.path());
        let known = BTreeMap::from_iter(self.document.documents(path));
        let (mut before, mut edited) = (None, None);
        let _lock = site.lock_key(key)?;
        let outcome = super::update(&*site.store, key, |stored| {
            (before, edited) = (stored.map(<[u8]>::to_vec), None);
            // A group of the draft needs no document.
            if stored.is_none() && key == self.key() && (self.is_array() || format != Format::Draft)
            {
                return Err(self.gone());
            }
            let get = |wanted: &str| {
                stored.filter(|_| wanted == key).or(known.get(wanted).map(Vec::as_slice))
            };
            let (limits, report) = (&site.config.limits, &mut Report::default());
            let now = NodeDocument::from_stored(format, path, get, limits, report)?;
            let document = edit(now.as_ref().unwrap_or(&self.document))?;
            let own = document.documents(path).into_iter().find(|(own, _)| own == key);
            let bytes = own.map(|(_, bytes)| bytes);
            edited = Some((document, bytes.clone()));
            Ok(bytes.filter(|new| Some(&new[..]) != stored).map_or(Change::Keep, Change::Put))
        });
        match (outcome, edited) {
            (Ok(()), Some((document, _))) => Ok(document),
            // A write can fail after it has taken effect, as when its answer is lost.
            (Err(error), Some((document, Some(bytes)))) => match site.read_document(key) {
                Ok(Some(now)) if now == bytes => Ok(document),
                Ok(now) if now.as_deref() == before.as_deref() => Err(error),
                _ => {
                    let message = format_args!("the change may have been stored, or not: {error}");
                    Err(Error::new(error.kind(), message))
                }
            },
            (outcome, _) => Err(outcome.err().unwrap_or_else(|| self.gone())),
        }
    }

    /// The node as it is stored now, so that an edit does not undo what another handle has changed.
    pub(crate) fn reloaded(&self) -> Result<Self> {
        let site = self.site.fresh();
        match site.find_in(self.format())? {
            Some(node) => Ok(node),
            None => self.in_catalog_now(&site)?.ok_or_else(|| self.gone()),
        }
    }

    fn gone(&self) -> Error {
        Error::new(ErrorKind::NotFound, format_args!("the node {} is gone", self.path()))
    }

    /// The same node in the other format, as a migration leaves it until version 2 is removed.
    pub(crate) fn twin(&self) -> Result<Option<Self>> {
        let other = match self.format() {
            Format::V2 => Format::V3,
            Format::V3 if !self.is_array() || self.has_v2_keys() => Format::V2,
            _ => return Ok(None),
        };
        Ok(self.site.find_in(other)?.filter(|twin| twin.is_array() == self.is_array()))
    }

    /// Without them, an array shares no chunk with one in version 2.
    fn has_v2_keys(&self) -> bool {
        let (config, report) = (&self.site.config, &mut Report::default());
        let metadata = self.document.array(&config.types, &config.limits, report);
        metadata.is_ok_and(|it| matches!(it.key_encoding(), ChunkKeyEncoding::V2(_)))
    }
}

/// Refuses an array whose documents in versions 2 and 3 describe different arrays. Nothing tells
/// which is the newer, and going by either may lose what was written through the other.
pub(crate) fn check_formats_agree(node: &Node) -> Result<()> {
    if !node.is_array() {
        return Ok(());
    }
    let Some(twin) = node.twin()? else { return Ok(()) };
    let (own, twin) = (node.clone().into_array()?, twin.into_array()?);
    let difference = (own.shape() != twin.shape()).then_some("shape");
    let Some(what) = difference.or_else(|| own.difference_in_layout(&twin)) else { return Ok(()) };
    let message = format!(
        "the array's documents in formats 2 and 3 differ in its {what}, so one is out of date: \
         `zarrkit migrate` with --prefer 2, or with --prefer 3 --remove-v2, settles which"
    );
    Err(Error::new(ErrorKind::Invalid, message).in_key(&node.key()))
}
