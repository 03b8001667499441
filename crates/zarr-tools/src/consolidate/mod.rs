//! Gathering the metadata of a hierarchy under one key.

mod survey;

use std::collections::BTreeMap;

use zarr_array::hierarchy::{Privacy, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Group, Location, Result, UseConsolidated};
use zarr_json::{Json, Report};
use zarr_meta::{Consolidated, Format, NodeDocument, NodePath};
use zarr_store::Change;

pub(crate) use self::survey::{Folder, survey};

const ATTEMPTS: usize = 5;

/// Documents by their paths from one group.
pub(crate) type Documents = BTreeMap<NodePath, NodeDocument>;

/// Stores a copy of the metadata of the group at `location` and all below it under one key, and
/// gives the number of nodes. A reader then needs one request for all of it, and no listing.
///
/// The key is `.zmetadata` in version 2, and the group's own `zarr.json` in version 3. Groups
/// further down that have such a copy get a fresh one too. Nothing is written unless every node's
/// documents can be read. A path may name a zip file, which is then replaced whole.
///
/// ```
/// use zarr_array::{Group, Location, MemoryStore};
///
/// let root = Location::new(MemoryStore::new());
/// Group::builder().create(root.at("runs/first"))?;
/// assert_eq!(zarr_tools::consolidate(&root)?, 3);
/// # Ok::<(), zarr_array::Error>(())
/// ```
pub fn consolidate(location: impl Into<Location>) -> Result<usize> {
    let group = location.into().open_to_edit()?.open_node().block_on()?.into_group()?;
    let (top, format) = (group.node().site(), group.node().format());
    let gather = || if format == Format::Draft { gather_draft(&group) } else { gather(&group) };
    let (mut documents, mut holders) = gather()?;
    for _ in 0..ATTEMPTS {
        holders.iter().rev().try_for_each(|holder| store(top, format, &documents, holder))?;
        // An edit that came in between would be missing from what has just been stored.
        let stored;
        (stored, (documents, holders)) = (documents, gather()?);
        if documents.len() == stored.len() && documents.iter().zip(&stored).all(are_alike) {
            top.store().flush().block_on()?;
            return Ok(documents.len());
        }
    }
    let message = "the hierarchy keeps changing; consolidate it once its writers have finished";
    Err(Error::new(ErrorKind::Changed, message))
}

fn store(top: &Site, format: Format, documents: &Documents, holder: &NodePath) -> Result<()> {
    let site = top.at(top.path().join(holder));
    let key = format.consolidated_key(site.path()).ok_or_else(|| {
        Error::usage("in the draft format, only the root can hold consolidated metadata")
    })?;
    let bytes = consolidated_bytes(format, documents, holder)?;
    if format != Format::V3 {
        // A file that is replaced keeps its mode, so an old one is shut before it has more to show.
        let keep_private = || {
            let keys = keys_below(top, documents, holder).chain([key.clone()]);
            Privacy::of_keys(top, keys).pass_to(top, &key)
        };
        keep_private()?;
        site.store().put(&key, &bytes).block_on()?;
        return keep_private();
    }
    // This is the group's own document too, and a newer one must not be undone.
    let update = site.store().update(&key, |now| {
        let is_unchanged = match now {
            Some(now) if now == documents[holder].json().stored_text().as_bytes() => true,
            Some(now) => {
                let now = site.parse_document(&key, now, &mut Report::default())?;
                own_members(&now) == own_members(documents[holder].json())
            }
            None => false,
        };
        Ok(if is_unchanged { Change::Put(bytes.clone()) } else { Change::Keep })
    });
    update.block_on()
}

/// The keys of the documents at and below `holder`, and of the folders on the way to them.
fn keys_below<'a>(
    top: &'a Site,
    documents: &'a Documents,
    holder: &'a NodePath,
) -> impl Iterator<Item = String> {
    below(documents, holder).flat_map(|(relative, document)| {
        let (path, format) = (top.path().join(holder).join(&relative), document.format());
        let folder = (!relative.is_root()).then(|| path.as_str().to_owned());
        let main = format.document_key(&path, document.kind());
        [Some(main), format.attributes_key(&path), folder].into_iter().flatten()
    })
}

/// The documents at and below `holder`, by their paths from it.
fn below<'a>(
    documents: &'a Documents,
    holder: &'a NodePath,
) -> impl Iterator<Item = (NodePath, &'a NodeDocument)> {
    documents
        .range(holder..)
        .take_while(|(path, _)| path.as_str().starts_with(holder.as_str()))
        .filter_map(|(path, document)| Some((path.relative_to(holder)?, document)))
}

fn own_members(document: &Json) -> Vec<(String, Json)> {
    let mut members = document.as_members().unwrap_or_default();
    members.retain(|(name, _)| name != "consolidated_metadata");
    members
}

type Entry<'a> = (&'a NodePath, &'a NodeDocument);

fn are_alike(((path, node), (other_path, other)): (Entry<'_>, Entry<'_>)) -> bool {
    path == other_path
        && node.attributes() == other.attributes()
        && (node.json() == other.json() || own_members(node.json()) == own_members(other.json()))
}

/// The documents of the hierarchy, and the groups that are to hold a copy.
fn gather(group: &Group) -> Result<(Documents, Vec<NodePath>)> {
    let (mut documents, mut holders) = (Documents::new(), Vec::new());
    for (path, Folder { v2, v3, .. }) in survey(group.node().site())? {
        let found = if group.node().format() == Format::V3 { v3 } else { v2 };
        let is_member = path.parent().is_none_or(|parent| documents.contains_key(&parent));
        if let Some(node) = found.node.filter(|_| is_member) {
            documents.insert(path.clone(), node?.into_document());
            holders.extend((found.is_consolidated || path.is_root()).then_some(path));
        }
    }
    if documents.is_empty() {
        let problem = "has no documents of its own; consolidate the root";
        return Err(Error::usage(format_args!("the group {} {problem}", group.path())));
    }
    Ok((documents, holders))
}

fn gather_draft(group: &Group) -> Result<(Documents, Vec<NodePath>)> {
    // A remote store would be listed from the very copy that is to be replaced.
    let config = group.node().site().config().clone().with_consolidated(UseConsolidated::Never);
    let group = Group::open(group.node().location().with_config(config))?;
    let nodes = group.descendants()?.into_iter().chain([group.node().clone()]);
    let documents = nodes.map(|node| (node.path().clone(), node.into_document()));
    Ok((documents.collect(), vec![NodePath::root()]))
}

/// The value for the consolidated key of the group at `holder`.
pub(crate) fn consolidated_bytes(
    format: Format,
    documents: &Documents,
    holder: &NodePath,
) -> Result<Vec<u8>> {
    let below = below(documents, holder).map(|(path, document)| (path, document.clone()));
    Ok(Consolidated::new(format, below)?.to_bytes()?)
}
