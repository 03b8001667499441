//! Changing a node's documents, and every other place where the store says the same.

use std::collections::BTreeMap;

use serde::Serialize;
use zarr_json::{Json, Report};
use zarr_meta::{ChunkKeyEncoding, Format, NodeDocument};
use zarr_store::Change;

use super::Node;
use crate::{Error, ErrorKind, Result};

/// The attributes that mean one thing in version 2 and another in 3, and so stay in their format.
const FORMAT_ATTRIBUTES: [&str; 2] = ["_ARRAY_DIMENSIONS", "_FillValue"];
/// In version 3, OME-Zarr has under this attribute what it has in several in version 2.
const OME: &str = "ome";

type Edit<'a> = &'a (dyn Fn(&NodeDocument) -> Result<NodeDocument> + Sync);

#[derive(Debug)]
pub(crate) enum AttributeEdit {
    Replace(Json),
    /// `None` deletes an attribute.
    Merge(Vec<(String, Option<Json>)>),
}

impl AttributeEdit {
    pub(crate) fn replace(attributes: impl Serialize) -> Result<Self> {
        attributes_json(attributes).map(Self::Replace)
    }

    pub(crate) fn merge(changes: impl Serialize) -> Result<Self> {
        let members = attributes_json(changes)?.members()?;
        Ok(Self::Merge(members.into_iter().map(|(name, value)| (name, Some(value))).collect()))
    }

    pub(crate) fn remove(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::Merge(names.into_iter().map(|name| (name.into(), None)).collect())
    }

    fn apply(&self, old: &Json) -> Json {
        match self {
            Self::Replace(new) => new.clone(),
            Self::Merge(changes) => old.with_members(changes.iter().cloned()),
        }
    }
}

pub(crate) fn attributes_json(attributes: impl Serialize) -> Result<Json> {
    match Json::serialize(&attributes).map_err(Error::usage)? {
        json if json.is_object() => Ok(json),
        _ => Err(Error::usage("attributes must be a map from names to values")),
    }
}

/// An edit that has been stored.
#[derive(Debug)]
#[must_use]
pub(crate) struct Edited {
    pub(crate) node: Node,
    /// Whether its documents in the other format, and consolidated metadata, have followed.
    pub(crate) followed: Result<()>,
}

impl Node {
    pub(crate) async fn with_attributes(&self, edit: AttributeEdit) -> Result<Edited> {
        let key = |node: &Self| node.format().attributes_key(node.path()).unwrap_or(node.key());
        let (unshared, is_array) = (self.unshared_attributes().await?, self.is_array());
        let edit = |now: &NodeDocument| {
            let (old, mut new) = (now.attributes(), edit.apply(now.attributes()));
            let is_changed = |name: &&String| {
                old.get(name).map(|it| it.to_value()) != new.get(name).map(|it| it.to_value())
            };
            if now.format() != self.format() {
                new = new.with_members(unshared.iter().map(|name| (name.as_str(), old.get(name))));
            } else if let Some(name) = unshared.iter().find(is_changed).filter(|_| !is_array) {
                let message = format!(
                    "the attribute {} of {} has another form in its other format, which would not \
                     follow: run `zarrkit migrate --remove-v2` first",
                    zarr_json::quote(name),
                    self.path()
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            Ok(now.with_attributes(new)?)
        };
        self.edit(&key, &edit).await
    }

    /// The attributes that its two formats, if it has two, do not have alike.
    async fn unshared_attributes(&self) -> Result<Vec<String>> {
        if self.is_array() {
            return Ok(FORMAT_ATTRIBUTES.map(String::from).into());
        }
        let Some(other) = self.in_other_format().await? else { return Ok(Vec::new()) };
        let (own, theirs) = (self.document.attributes(), other.document.attributes());
        if own.get(OME).is_some() == theirs.get(OME).is_some() {
            return Ok(Vec::new());
        }
        let names = own.members()?.into_iter().chain(theirs.members()?).map(|(name, _)| name);
        Ok(names.filter(|name| own.get(name).is_none() || theirs.get(name).is_none()).collect())
    }

    /// Changes the one of this node's documents that is under `key`, and loses no concurrent change
    /// to it. `edit` may be called again with a newer state, and with its other format.
    pub(crate) async fn edit(
        &self,
        key: &(dyn Fn(&Self) -> String + Sync),
        edit: Edit<'_>,
    ) -> Result<Edited> {
        // All that can be looked up is looked up first, while a failure still changes nothing.
        let now = self.reloaded().await?;
        let site = &now.site;
        let (other, groups) = (now.in_other_format().await?, site.consolidated_groups().await?);
        site.store.commit_call()?;
        if now.consolidated.is_some() {
            // So far it is only in consolidated metadata.
            site.save(&now.document).await?;
        }
        let document = now.edit_document(&key(&now), edit).await?;
        let follow = async {
            if let Some(other) = other {
                groups.follow(site, other.edit_document(&key(&other), edit).await?).await?;
            }
            groups.follow(site, document.clone()).await
        };
        let followed = follow.await.map_err(|error| {
            let message = format!(
                "the change to {} is stored, but not yet in its consolidated metadata or its other \
                 format: {error}",
                self.path()
            );
            Error::new(error.kind(), message)
        });
        Ok(Edited { node: Self::saved(self.site.clone(), document), followed })
    }

    async fn edit_document(&self, key: &str, edit: Edit<'_>) -> Result<NodeDocument> {
        let (site, format, path) = (&self.site, self.format(), self.path());
        let known = BTreeMap::from_iter(self.document.documents(path));
        let (mut before, mut edited) = (None, None);
        let _lock = site.lock_key(key).await?;
        let outcome = site.store.update(key, |stored| {
            (before, edited) = (stored.map(<[u8]>::to_vec), None);
            // A group of the draft needs no document.
            if stored.is_none() && key == self.key() && (self.is_array() || format != Format::Draft)
            {
                return Err(self.gone());
            }
            let get = |wanted: &str| {
                stored.filter(|_| wanted == key).or(known.get(wanted).map(Vec::as_slice))
            };
            let (limits, report) = (&site.config().limits, &mut Report::default());
            let now = NodeDocument::from_stored(format, path, get, limits, report)?;
            let document = edit(now.as_ref().unwrap_or(&self.document))?;
            let own = document.documents(path).into_iter().find(|(own, _)| own == key);
            let bytes = own.map(|(_, bytes)| bytes);
            edited = Some((document, bytes.clone()));
            Ok(bytes.filter(|new| Some(&new[..]) != stored).map_or(Change::Keep, Change::Put))
        });
        let outcome = outcome.await;
        match (outcome, edited) {
            (Ok(()), Some((document, _))) => Ok(document),
            // A write can fail after it has taken effect, as when its answer is lost.
            (Err(error), Some((document, Some(bytes)))) => match site.read_document(key).await {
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
    pub(crate) async fn reloaded(&self) -> Result<Self> {
        let site = self.site.fresh();
        match site.find_in(self.format()).await? {
            Some(node) => Ok(node),
            None => self.in_consolidated_now(&site).await?.ok_or_else(|| self.gone()),
        }
    }

    fn gone(&self) -> Error {
        Error::new(ErrorKind::NotFound, format_args!("the node {} is gone", self.path()))
    }

    /// The same node in the other format, as a migration leaves it until version 2 is removed.
    pub async fn in_other_format(&self) -> Result<Option<Self>> {
        let other = match self.format() {
            Format::V2 => Format::V3,
            Format::V3 if !self.is_array() || self.has_v2_keys() => Format::V2,
            _ => return Ok(None),
        };
        Ok(self.site.find_in(other).await?.filter(|other| other.is_array() == self.is_array()))
    }

    /// Without them, an array shares no chunk with one in version 2.
    fn has_v2_keys(&self) -> bool {
        let (config, report) = (self.site.config(), &mut Report::default());
        let metadata = self.document.array(&config.types, &config.limits, report);
        metadata.is_ok_and(|it| matches!(it.key_encoding(), ChunkKeyEncoding::V2(_)))
    }
}
