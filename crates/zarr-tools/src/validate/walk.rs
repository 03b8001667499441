//! Going through every path of a hierarchy, each group before its children.
//!
//! It looks in every folder, node or not, so that nothing hides what lies below it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use zarr_array::Result;
use zarr_array::hierarchy::{Site, archive_problems};
use zarr_array::schedule::BlockOn;
use zarr_json::{Diagnostic, Report};
use zarr_meta::{DraftEntryPoint, Format, NodeKind, NodePath};
use zarr_store::Manifest;

use super::chunks;
use super::consolidated::ConsolidatedMetadata;
use super::datasets::Datasets;
use super::features::{self, Feature};
use super::finding::diagnostics_of;
use super::folder::Folder;
use super::metadata::ParsedNode;
use super::ome::OmeNodes;
use super::placement::{self, Ancestor};
use super::recorder::Recorder;
use crate::{Validator, rules};

/// How many folders are read at once.
const BATCH: usize = 64;
/// Each level costs the length of its path, so a hierarchy cannot be allowed to nest without end.
const MAX_DEPTH: usize = 256;

/// What lies above a path.
#[derive(Clone, Default)]
struct Enclosing {
    node: Option<Rc<Ancestor>>,
    all_consolidated: Vec<Rc<ConsolidatedMetadata>>,
}

/// A path that is yet to be checked.
struct Pending {
    path: NodePath,
    above: Rc<Enclosing>,
    /// The name of an earlier sibling that differs only in letter case.
    similar: Option<String>,
    folder: Option<Box<Folder>>,
}

struct Walk<'a, 'b> {
    start: &'a Site,
    validator: &'a Validator,
    recorder: &'a mut Recorder<'b>,
    formats: Vec<Format>,
    /// A stack, whose top is next.
    pending: Vec<Pending>,
    /// Problems of the store as a whole, which are reported with its first node.
    of_store: Vec<Diagnostic>,
    is_archive: bool,
    ome_nodes: OmeNodes,
    has_met_node: bool,
    /// The folders that have been reported as missing groups, or as having orphaned keys.
    reported: HashSet<(NodePath, &'static str)>,
    datasets: Datasets,
}

fn manifest_diagnostics(manifest: &dyn Manifest, folder: &str) -> Result<Vec<Diagnostic>> {
    let faults = manifest.check(folder).block_on()?.into_iter();
    let absences = manifest.absent_files(folder).block_on()?.into_iter();
    let advice = absences
        .map(|it| Diagnostic::new(&rules::REFERENCES_ABSENT, it.message()).in_key(it.key()));
    Ok(faults.flat_map(|fault| diagnostics_of(&fault.into())).chain(advice).collect())
}

pub(super) fn check(
    start: &Site,
    validator: &Validator,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let archive = start.store().archive();
    let mut of_store: Vec<_> = archive.iter().flat_map(archive_problems).collect();
    let formats = formats(start, &mut of_store);
    let mut walk = Walk {
        start,
        validator,
        recorder,
        formats,
        pending: Vec::new(),
        of_store,
        is_archive: archive.is_some(),
        ome_nodes: OmeNodes::default(),
        has_met_node: false,
        reported: HashSet::new(),
        datasets: Datasets::default(),
    };
    let mut above = Rc::default();
    for path in start.path().ancestors() {
        above = below(&above, &mut Folder::read(start.at(path), &walk.formats).block_on());
    }
    walk.pending.push(Pending { path: start.path().clone(), above, similar: None, folder: None });
    let mut next = walk.next()?;
    let has_documents = |(_, folder): &(_, Folder)| {
        folder.nodes.iter().any(|it| it.document.is_some()) || !folder.all_consolidated.is_empty()
    };
    let has_faults = |(_, it): &(_, Folder)| !it.nodes.is_empty() || !it.problems.is_empty();
    if !next.as_ref().is_some_and(has_documents) {
        match start.detect().block_on() {
            Ok(Some(references)) => return check(&references, validator, walk.recorder),
            Ok(None) => {}
            // Some servers refuse whatever they lack, so the plain node's own faults say more.
            Err(error)
                if error.is_from_store(zarr_store::ErrorKind::PermissionDenied)
                    && next.as_ref().is_some_and(has_faults) => {}
            Err(error) => return walk.recorder.report_all(None, diagnostics_of(&error)),
        }
    }
    let is_unread = next
        .iter()
        .flat_map(|(_, it)| &it.problems)
        .any(|it| it.rule() == &rules::STORE_UNREADABLE);
    if let Some(store) = start.store().as_virtual() {
        let found = manifest_diagnostics(store.manifest().as_ref(), &start.path().key(""))
            .unwrap_or_else(|error| diagnostics_of(&error));
        walk.recorder.report_all(None, found)?;
    }
    while let Some((at, folder)) = next {
        walk.visit(&at, folder)?;
        next = walk.next()?;
    }
    walk.datasets.check(walk.recorder)?;
    walk.recorder.report_all(None, walk.of_store)?;
    if !is_unread && !walk.has_met_node && walk.recorder.summary.groups == 0 {
        let why = match start.store().as_virtual().map(|it| it.manifest().description()) {
            Some(what) => format!("the store is {what}, and has none there"),
            None => "no zarr.json, .zarray or .zgroup".into(),
        };
        let message = format!("there is no array or group at {}: {why}", start.path());
        walk.recorder.report(None, Diagnostic::new(&rules::NODE_MISSING, message))?;
    } else if walk.recorder.summary.arrays == 0
        && walk.recorder.summary.groups > 0
        && !start.store().capabilities().can_list()
    {
        let message = format!("no array was found in {}, so none has been checked", start.path());
        walk.recorder.report(None, Diagnostic::new(&rules::NO_ARRAY_FOUND, message))?;
    }
    Ok(())
}

/// The formats to look for. A store is in the draft if its `zarr.json` says so.
fn formats(site: &Site, problems: &mut Vec<Diagnostic>) -> Vec<Format> {
    let is_allowed = |format: &Format| site.config().format().is_none_or(|only| only == *format);
    let mut report = Report::default();
    match site.read_json(DraftEntryPoint::KEY, &mut report).block_on() {
        Ok(Some(json))
            if Format::of_zarr_json(&json) == Format::Draft && is_allowed(&Format::Draft) =>
        {
            let faults = DraftEntryPoint::from_json(json, &mut report).err();
            problems.extend(report);
            problems.extend(faults.iter().flat_map(|faults| faults.diagnostics()).cloned());
            vec![Format::Draft]
        }
        _ => [Format::V3, Format::V2].into_iter().filter(is_allowed).collect(),
    }
}

/// What lies above the children of `folder`. It takes the folder's consolidated metadata.
fn below(above: &Enclosing, folder: &mut Folder) -> Rc<Enclosing> {
    let node = Ancestor::new(folder.site.path(), &folder.nodes).map(Rc::new);
    let all_consolidated = above
        .all_consolidated
        .iter()
        .cloned()
        .chain(folder.all_consolidated.drain(..).map(Rc::new));
    Rc::new(Enclosing {
        node: node.or(above.node.clone()),
        all_consolidated: all_consolidated.collect(),
    })
}

impl Walk<'_, '_> {
    /// The next path and its folder, which is read in parallel with those that follow.
    fn next(&mut self) -> Result<Option<(Pending, Folder)>> {
        let (start, formats) = (self.start, &self.formats);
        let unread = self.pending.iter_mut().rev().take_while(|next| next.folder.is_none());
        let unread: Vec<_> =
            unread.take(BATCH).map(|next| (&next.path, &mut next.folder)).collect();
        let read_all = start.store().parallel(u64::MAX).map(unread, |(path, slot)| async move {
            let mut folder = Folder::read(start.at(path.clone()), formats).await;
            if let Some(&format) = formats.first() {
                folder.list(format).await;
            }
            *slot = Some(folder.into());
        });
        read_all.block_on();
        Ok(self.pending.pop().and_then(|mut next| next.folder.take().map(|folder| (next, *folder))))
    }

    fn visit(&mut self, at: &Pending, mut folder: Folder) -> Result<()> {
        let path = &at.path;
        if let Some(found) = folder.nodes.first().and_then(|node| placement::reserved(path, node)) {
            self.has_met_node |= path == self.start.path();
            return self.recorder.report(None, found);
        }
        let has_consolidated = !folder.all_consolidated.is_empty();
        self.compare_with_consolidated(&at.above, &mut folder);
        self.check_placement(at, &mut folder)?;
        self.recorder.report_all(None, folder.problems.drain(..))?;
        // In the draft, a group needs no document of its own.
        let is_implicit = path.is_root() || !folder.children.is_empty();
        if self.formats == [Format::Draft] && folder.nodes.is_empty() && is_implicit {
            self.recorder.summary.groups += 1;
        }
        let below = below(&at.above, &mut folder);
        folder.nodes.first().inspect(|node| self.datasets.add(path, node));
        for (rank, node) in folder.nodes.iter_mut().enumerate() {
            self.check_ome(&folder.site, node, &below);
            self.record(path, node, rank == 0, has_consolidated)?;
        }
        if self.validator.data
            && let Some(array) = folder.nodes.iter().find_map(|node| node.array.as_ref())
        {
            chunks::check(array, &folder.children, &self.validator.observer, self.recorder)?;
        }
        folder.children.extend(
            below.all_consolidated.iter().flat_map(|consolidated| consolidated.children(path)),
        );
        folder.children.extend(self.ome_nodes.children(path));
        self.descend(folder, &below)
    }

    fn check_ome(&mut self, site: &Site, node: &mut ParsedNode, below: &Enclosing) {
        let Some(document) = &node.document else { return };
        let copy_of = |path: &NodePath| {
            let mut all = below.all_consolidated.iter().filter(|it| it.format() == node.format);
            all.find_map(|consolidated| consolidated.get(path)).cloned()
        };
        let found = self.ome_nodes.check(site, document, copy_of);
        node.report.extend(found);
    }

    /// Notes what is stale. A node that is only in consolidated metadata is checked as it is there,
    /// since that is how it is read.
    fn compare_with_consolidated(&self, above: &Enclosing, folder: &mut Folder) {
        let Folder { site, nodes, all_consolidated, .. } = folder;
        for consolidated in above.all_consolidated.iter().map(Rc::as_ref).chain(&*all_consolidated)
        {
            let (format, path) = (consolidated.format(), site.path());
            match (nodes.iter_mut().find(|node| node.format == format), consolidated.get(path)) {
                (Some(node), _) => {
                    let own = node.document.as_ref();
                    node.report
                        .extend(own.and_then(|own| consolidated.compare(path, own, site.config())));
                }
                (None, Some(copy)) => {
                    let mut node = ParsedNode::new(format, None);
                    node.report.note(consolidated.extra(path, copy));
                    node.check(site, copy.clone()).block_on();
                    nodes.push(node);
                }
                (None, None) => {}
            }
        }
        nodes.sort_by_key(|node| node.format != Format::V3);
    }

    fn check_placement(&mut self, at: &Pending, folder: &mut Folder) -> Result<()> {
        let (path, above) = (&at.path, at.above.node.as_deref());
        let two_formats = placement::two_formats(path, &folder.nodes, above);
        // Of two formats, the one to judge is that of the group above.
        let listed =
            folder.nodes.iter().position(|node| above.is_some_and(|it| it.has(node.format)));
        let Some(node) = folder.nodes.get_mut(listed.unwrap_or(0)) else {
            return self.check_orphan(at, folder.orphan.as_deref());
        };
        node.report.extend(two_formats);
        node.report.extend(placement::name(path, node, at.similar.as_deref()));
        match placement::in_array(path, node, above) {
            Some(found) => node.report.note(found),
            None => {
                let missing = placement::missing_parents(path, node.format, above);
                let new = missing.filter(|(group, found)| {
                    self.reported.insert((group.clone(), found.rule().code()))
                });
                node.report.extend(new.map(|(_, found)| found));
            }
        }
        Ok(())
    }

    /// Reports keys that have lost their node, once for each folder directly in a group.
    fn check_orphan(&mut self, at: &Pending, key: Option<&str>) -> Result<()> {
        let above = at.above.node.as_deref();
        let Some(key) = key.filter(|_| above.is_none_or(Ancestor::is_group)) else { return Ok(()) };
        let depth = above.map_or(0, |above| above.depth() + 1);
        let top = at.path.ancestors().into_iter().nth(depth).unwrap_or(at.path.clone());
        if !self.reported.insert((top.clone(), rules::KEYS_WITHOUT_NODE.code())) {
            return Ok(());
        }
        let message =
            format!("this key seems to be a node's, but there is no array or group at {top}");
        self.recorder.report(None, Diagnostic::new(&rules::KEYS_WITHOUT_NODE, message).in_key(key))
    }

    /// Reports a node's problems and features. One that is in two formats counts once.
    fn record(
        &mut self,
        path: &NodePath,
        node: &mut ParsedNode,
        counts: bool,
        has_consolidated: bool,
    ) -> Result<()> {
        let node_id = (path.clone(), node.format);
        if !std::mem::replace(&mut self.has_met_node, true) {
            self.of_store.extend(self.unlistable(node));
            self.recorder.report_all(Some(&node_id), self.of_store.drain(..))?;
        }
        self.recorder.report_all(Some(&node_id), node.take_report())?;
        match node.kind.filter(|_| counts) {
            Some(NodeKind::Array) => self.recorder.summary.arrays += 1,
            Some(NodeKind::Group) => self.recorder.summary.groups += 1,
            None => {}
        }
        if let Some(document) = &node.document {
            let mut features =
                features::of_node(document, node.array.as_ref().map(|it| it.metadata()));
            features.extend(has_consolidated.then(|| Feature::new("store:consolidated", None)));
            features.extend(self.is_archive.then(|| Feature::new("store:zip", None)));
            self.recorder.note_features(&node_id, document.json(), features);
        }
        Ok(())
    }

    /// Says what a store that cannot list its keys may be hiding below its first node.
    fn unlistable(&self, node: &ParsedNode) -> Option<Diagnostic> {
        let hidden = match node.kind {
            _ if self.start.store().capabilities().can_list() => return None,
            Some(NodeKind::Array) if !self.validator.data => return None,
            Some(NodeKind::Array) => "stray keys cannot be found",
            _ => "only the nodes in consolidated metadata can be found",
        };
        Some(Diagnostic::new(
            &rules::STORE_UNLISTABLE,
            format!("the store cannot list its keys, so {hidden}"),
        ))
    }

    fn descend(&mut self, folder: Folder, above: &Rc<Enclosing>) -> Result<()> {
        let path = folder.site.path();
        if path.names().count() >= MAX_DEPTH && !folder.children.is_empty() {
            let message =
                format!("the folders below this one are past the limit of {MAX_DEPTH} levels");
            return self
                .recorder
                .report(None, Diagnostic::new(&rules::NOT_CHECKED, message).in_key(&path.key("")));
        }
        let mut names = HashMap::new();
        let children = folder.children.into_iter().map(|path| {
            let similar = names.insert(path.name().to_lowercase(), path.name().to_owned());
            Pending { path, above: above.clone(), similar, folder: None }
        });
        let children: Vec<_> = children.collect();
        self.pending.extend(children.into_iter().rev());
        Ok(())
    }
}
