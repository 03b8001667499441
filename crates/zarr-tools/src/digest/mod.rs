//! A hash of values that no change of chunks, codecs, byte order or format alters.
//!
//! `docs/tool.md` defines it. The definition can never change, since people keep digests.

mod remainder;
mod residue;

use std::fmt;
use std::ops::ControlFlow;

use sha2::{Digest as _, Sha256};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Location, Result};
use zarr_dtype::{DataType, Field, Kind};
use zarr_meta::NodePath;

use crate::diff::check_other_format;
use crate::progress::{ProgressCallback, ProgressTracker, with_own_room};
use crate::snapshot::read_unchanged;
use crate::survey::{is_small, relative_nodes};
use crate::{DiffScope, NodeInfo, Progress, ProgressUnit};

/// The hash of an array's type, shape and values, or of the names and digests of a group's children.
///
/// It displays as 64 hexadecimal digits. It detects accidents, not forgery: two arrays with one
/// digest can be made on purpose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

/// Computes the [`Digest`] of a node and of each below it, decoding every chunk once.
///
/// ```
/// use zarr_array::{Array, DataType, Format, Location, MemoryStore};
/// use zarr_tools::Digester;
///
/// let digest = |format, chunk| {
///     let store = Location::new(MemoryStore::new());
///     let builder = Array::builder(&[3], DataType::INT16).format(format).chunks(&[chunk]);
///     builder.create(&store)?.write(.., [1_i16, 2, 3])?;
///     Digester::new(store).run()?.remove(0).1
/// };
/// assert_eq!(digest(Format::V2, 1)?, digest(Format::V3, 2)?);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Digester {
    location: Location,
    observer: ProgressCallback,
}

impl Digester {
    /// Starts on the node at `location`.
    pub fn new(location: impl Into<Location>) -> Self {
        Self { location: with_own_room(location), observer: ProgressCallback::default() }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Gives each node's path from the first, and its digest, in the order of a
    /// [`Surveyor`](crate::Surveyor). Nodes that their groups do not list count too.
    ///
    /// A node that cannot be read, or that changes meanwhile, has an error in place of its digest,
    /// and the groups above it have that error too.
    pub fn run(self) -> Result<Vec<(NodePath, Result<Digest>)>> {
        let nodes = relative_nodes(self.location, |node| async move {
            check_other_format(&node, DiffScope::Values).await
        })?;
        let arrays = nodes.iter().filter_map(|(_, info)| info.array());
        let total = arrays.map(Array::bytes_in_all).fold(0, u64::saturating_add);
        let tracker = self.observer.start(total, ProgressUnit::Bytes)?;
        let mut small = of_small_arrays(&nodes, &tracker);
        let mut digests: Vec<(NodePath, Result<Digest>)> = Vec::new();
        // Going backwards, a group's children are the last ones done that no group has claimed.
        let mut unclaimed: Vec<(NodePath, Result<Digest>)> = Vec::new();
        for (path, info) in nodes.into_iter().rev() {
            let is_child = |(child, _): &(NodePath, _)| child.parent().as_ref() == Some(&path);
            let count = unclaimed.iter().rev().take_while(|it| is_child(it)).count();
            let children = unclaimed.split_off(unclaimed.len() - count);
            let mut digest = match (small.pop().flatten(), info.error(), info.array()) {
                (Some(digest), ..) => digest,
                (_, Some(error), _) => Err(error.clone()),
                (_, _, Some(array)) => of_array(array, &tracker).block_on(),
                _ => of_group(children),
            };
            // A store that has gone has no children to list.
            if path.is_root() {
                digest = digest.and_then(|digest| info.check_unchanged().map(|()| digest));
            }
            tracker.advance(0)?;
            unclaimed.push((path.clone(), digest.clone()));
            digests.push((path, digest));
        }
        digests.reverse();
        Ok(digests)
    }
}

/// For each node, its digest if it is a small array.
fn of_small_arrays(
    nodes: &[(NodePath, NodeInfo)],
    tracker: &ProgressTracker,
) -> Vec<Option<Result<Digest>>> {
    let Some(root) = nodes[0].1.node() else { return Vec::new() };
    let digests = root.site().look_up(nodes, |(_, info)| async move {
        let array =
            info.array().filter(|array| is_small(array)).filter(|_| info.error().is_none())?;
        Some(of_array(array, tracker).await)
    });
    digests.block_on()
}

async fn of_array(array: &Array, tracker: &ProgressTracker) -> Result<Digest> {
    tracker.advance(0)?;
    let read = |array, _| async move { remainder::remainder(&array, tracker).await };
    let remainder = read_unchanged(array, read).await?;
    let (data_type, shape) = (type_name(array.data_type()), joined(array.shape()));
    Ok(Digest(Sha256::digest(format!("array {data_type} [{shape}] {remainder}")).into()))
}

fn of_group(mut children: Vec<(NodePath, Result<Digest>)>) -> Result<Digest> {
    let mut text = String::from("group");
    children.sort_by(|(a, _), (b, _)| a.cmp(b));
    for (path, digest) in children {
        text += &format!(" {}={}", counted(path.name()), digest?);
    }
    Ok(Digest(Sha256::digest(text).into()))
}

/// One name for each type, however the metadata spells it.
fn type_name(data_type: &DataType) -> String {
    let field = |field: &Field| {
        let (name, data_type) = (counted(field.name()), type_name(field.data_type()));
        format!("{name}={data_type}[{}]", joined(field.shape()))
    };
    match data_type.kind() {
        Kind::Raw(size) => format!("r{}", 8 * size as u64),
        Kind::Struct(fields) => format!("struct{{{}}}", joined(fields.iter().map(field))),
        Kind::List(item) => format!("list[{}]", type_name(item)),
        // Whether strings are kept as JSON is a choice of codec.
        Kind::Json => DataType::STRING.to_string(),
        _ => data_type.to_string(),
    }
}

fn counted(name: &str) -> String {
    format!("{}:{name}", name.len())
}

fn joined(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
