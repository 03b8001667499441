//! Comparing the files that are no chunk or document, byte for byte.

use std::collections::BTreeMap;

use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Node, Result};
use zarr_meta::NodePath;
use zarr_store::Blob;

use super::{Difference, ReadOutcome, both, on_side};
use crate::NodeInfo;
use crate::progress::ProgressTracker;
use crate::snapshot::{Contents, changed};

/// How much of each file is in memory at a time.
const PIECE_BYTES: u64 = 1 << 20;

/// The differences among the files in the folders of two nodes, which are at `path`.
pub(super) fn compare(
    path: &NodePath,
    nodes: [&NodeInfo; 2],
    contents: [Contents; 2],
    tracker: &ProgressTracker,
) -> Result<Vec<(NodePath, Difference)>> {
    let [Some(left), Some(right)] = nodes.map(NodeInfo::node) else { return Ok(Vec::new()) };
    let (nodes, mut found) = ([left, right], Vec::new());
    let mut listed = BTreeMap::<String, [bool; 2]>::new();
    for (side, contents) in contents.into_iter().enumerate() {
        let prefix = folder(nodes[side]);
        for (key, _) in contents.files {
            listed.entry(key[prefix.len()..].into()).or_default()[side] = true;
        }
        if let Some(file) = contents.unnamed {
            let message = format!("{file:?} cannot be compared, since its name is not UTF-8");
            let unreadable = on_side::<()>(side, Err(Error::new(ErrorKind::Unsupported, message)));
            found.extend(unreadable.err().map(|difference| (path.clone(), *difference)));
        }
    }
    for (name, is_listed) in listed {
        let difference = compare_file(nodes, &name, is_listed).unwrap_or_else(|it| Some(*it));
        let path = path.child(&name)?;
        found.extend(difference.map(|difference| (path, difference)));
        tracker.advance(0)?;
    }
    Ok(found)
}

/// What comes before the name in the key of one of the node's files.
fn folder(node: &Node) -> String {
    if node.is_array() { node.format().chunk_prefix(node.path()) } else { node.path().key("") }
}

fn compare_file(
    nodes: [&Node; 2],
    name: &str,
    is_listed: [bool; 2],
) -> ReadOutcome<Option<Difference>> {
    let open = |side: usize| {
        let store = &nodes[side].site().store();
        // A store that cannot list its keys is asked for the files that the other has.
        if !is_listed[side] && store.capabilities().can_list() {
            return Ok(None);
        }
        match store.open(&(folder(nodes[side]) + name)).block_on()? {
            None if is_listed[side] => Err(changed(nodes[side])),
            blob => Ok(blob),
        }
    };
    match both([0, 1].map(open))? {
        [Some(left), Some(right)] => match first_difference([&left, &right]) {
            Ok(offset) => Ok(offset.map(Difference::File)),
            Err((side, error)) => on_side(side, Err(error)),
        },
        [Some(_), None] => Ok(Some(Difference::OnlyLeft)),
        [None, _] => Ok(Some(Difference::OnlyRight)),
    }
}

/// The offset at which two values first differ, or one ends. An error comes with its value's side.
pub(crate) fn first_difference(blobs: [&dyn Blob; 2]) -> Result<Option<u64>, (usize, Error)> {
    let shared = blobs[0].size().min(blobs[1].size());
    let mut pieces = [Vec::new(), Vec::new()];
    for start in (0..shared).step_by(PIECE_BYTES as usize) {
        for (side, piece) in pieces.iter_mut().enumerate() {
            piece.resize((shared - start).min(PIECE_BYTES) as usize, 0);
            blobs[side].read_at(start, piece).map_err(|error| (side, error.into()))?;
        }
        if pieces[0] != pieces[1] {
            let alike = pieces[0].iter().zip(&pieces[1]).take_while(|(a, b)| a == b).count();
            return Ok(Some(start + alike as u64));
        }
    }
    Ok((blobs[0].size() != blobs[1].size()).then_some(shared))
}
