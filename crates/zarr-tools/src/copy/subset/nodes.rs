//! The nodes and files that a copy leaves out.

use std::collections::BTreeSet;

use serde_json::json;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, Node, NodePath, Result};
use zarr_conventions::cf::Variables;
use zarr_conventions::{nczarr, ome};
use zarr_json::{Json, Report, quote};

use crate::copy::Copier;
use crate::copy::scan::for_each_node;
use crate::copy::source::Source;

/// Paths from the source's root. All that is below one is left out too.
#[derive(Clone, Debug, Default)]
pub(in crate::copy) struct LeftOut(BTreeSet<NodePath>);

impl LeftOut {
    /// What `copier` leaves out of the hierarchy at `root`.
    pub(in crate::copy) fn new(copier: &Copier, root: &Node) -> Result<Self> {
        let paths = |names: &[String]| names.iter().map(|it| existing(root, it)).collect();
        let (only, dropped): (Result<BTreeSet<_>>, _) =
            (paths(&copier.only), paths(&copier.without));
        let (only, mut left_out) = (only?, Self(dropped?));
        if let Some(path) = only.iter().find(|path| left_out.has(path)) {
            let path = quote(path.as_str());
            return Err(Error::usage(format_args!("{path} cannot be both kept and dropped")));
        }
        if only.is_empty() {
            return Ok(left_out);
        }
        let (mut variables, mut nodes) = (Variables::default(), Vec::new());
        for_each_node(root, |path, node| {
            let config = node.site().config();
            // One that cannot be read is an error only if it is to be copied.
            match node.document().array(config.types(), config.limits(), &mut Report::default()) {
                Ok(array) => variables.insert(path.clone(), &array),
                Err(_) => variables.insert_group(path.clone(), node.document().attributes()),
            }
            nodes.push(path);
            Ok(())
        })?;
        let named = nodes.iter().filter(|path| is_within(&only, path)).cloned();
        let needed = variables.with_needed(named);
        let kept = needed.iter().chain(&only);
        let kept: BTreeSet<_> = kept.flat_map(|it| it.ancestors()).chain(needed.clone()).collect();
        left_out.0.extend(nodes.into_iter().filter(|path| !kept.contains(path)));
        Ok(left_out)
    }

    pub(in crate::copy) fn has(&self, path: &NodePath) -> bool {
        !self.0.is_empty() && is_within(&self.0, path)
    }

    /// `attributes` of a node in `group`, without the coordinates that are left out.
    fn prune_coordinates(&self, group: &NodePath, attributes: &Json) -> Json {
        const NAME: &str = "coordinates";
        let Some(list) = attributes.get(NAME) else { return attributes.clone() };
        let names = list.as_str().unwrap_or_default().split_whitespace();
        let (gone, kept): (Vec<_>, Vec<_>) =
            names.partition(|name| group.child(name).is_ok_and(|path| self.has(&path)));
        let kept = (!kept.is_empty()).then(|| json!(kept.join(" ")).into());
        attributes.with_members((!gone.is_empty()).then_some((NAME, kept)))
    }
}

impl Source {
    /// Takes the nodes that are left out off the lists that name them.
    pub(in crate::copy) fn unlist_left_out(&mut self) -> Result<()> {
        if self.left_out.0.is_empty() {
            return Ok(());
        }
        self.edit_groups(|source, group, attributes| {
            let is_kept = |path: &NodePath| !source.left_out.has(&group.join(path));
            source.check_series_stay(group, attributes)?;
            let attributes = ome::pruned(attributes, is_kept).ok_or_else(|| {
                source.cannot_subset(group, "none of its levels, fields or wells would be left")
            })?;
            let is_name_kept = |name: &str| NodePath::from_key(name).is_ok_and(|it| is_kept(&it));
            let attributes = nczarr::with_members(&attributes, is_name_kept);
            Ok(source.left_out.prune_coordinates(group, &attributes))
        })?;
        self.edit_arrays(|source, number, attributes| {
            let group = source.arrays[number].path.parent().unwrap_or_default();
            Ok(source.left_out.prune_coordinates(&group, attributes))
        })
    }

    /// bioformats2raw numbers its images from 0 or lists them, in the order of its OME-XML.
    fn check_series_stay(&self, group: &NodePath, attributes: &Json) -> Result<()> {
        let metadata = attributes.get("ome").unwrap_or_else(|| attributes.clone());
        let is_series = |path: &NodePath| {
            path.parent().as_ref() == Some(group) && path.name().parse::<u64>().is_ok()
        };
        if metadata.get("bioformats2raw.layout").is_some() && self.left_out.0.iter().any(is_series)
        {
            let why = "its images are a numbered series, so none can be left out: \
                       copy one by itself with --node";
            return Err(self.cannot_subset(group, why));
        }
        let listed = metadata.get("series").and_then(|list| list.as_items()).unwrap_or_default();
        let mut listed = listed.iter().filter_map(|path| NodePath::new(path.as_str()?).ok());
        let above = group.parent().unwrap_or_default();
        if group.name() == "OME" && listed.any(|path| self.left_out.has(&above.join(&path))) {
            let why = "it describes an image that is left out: leave it out too, with --drop";
            return Err(self.cannot_subset(group, why));
        }
        Ok(())
    }
}

fn is_within(paths: &BTreeSet<NodePath>, path: &NodePath) -> bool {
    std::iter::successors(Some(path.clone()), NodePath::parent).any(|it| paths.contains(&it))
}

/// The path of the node, folder or file that `name` means below `root`.
fn existing(root: &Node, name: &str) -> Result<NodePath> {
    let path = NodePath::new(name.trim().trim_start_matches("./")).map_err(Error::usage)?;
    let (site, whole) = (root.site(), root.path().join(&path));
    let is_there = || -> Result<bool> {
        let can_list = site.store().capabilities().can_list();
        Ok(root.clone().into_group()?.child(path.as_str()).is_ok()
            || can_list && !site.store().list(&whole.key("")).block_on()?.is_empty()
            || can_list && site.store().size(whole.as_str()).block_on()?.is_some())
    };
    match !path.is_root() && !root.is_array() && is_there()? {
        true => Ok(path),
        false => Err(Error::usage(format_args!("the source has nothing called {}", quote(name)))),
    }
}
