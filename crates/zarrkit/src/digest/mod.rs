//! A hash of values that no change of chunks, codecs, byte order or format alters.
//!
//! `docs/tool.md` defines it. The definition can never change, since people keep digests.

mod remainder;
mod residue;

use std::fmt;
use std::ops::ControlFlow;

use sha2::{Digest as _, Sha256};
use zarr_dtype::{DataType, Field, Kind};
use zarr_meta::NodePath;

use crate::progress::{Meter, Observer};
use crate::snapshot::Snapshot;
use crate::survey::relative_nodes;
use crate::{Array, Location, NodeInfo, Progress, ProgressUnit, Result};

/// The hash of an array's type, shape and values, or of the names and digests of a group's children.
///
/// It displays as 64 hexadecimal digits. It detects accidents, not forgery: two arrays with one
/// digest can be made on purpose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

/// Computes the [`Digest`] of a node and of each below it, decoding every chunk once.
///
/// ```
/// use zarrkit::{Array, DataType, Digester, Format, Location, MemoryStore};
///
/// let digest = |format, chunk| {
///     let store = Location::new(MemoryStore::new());
///     let builder = Array::builder(&[3], DataType::INT16).format(format).chunks(&[chunk]);
///     builder.create(&store)?.write(.., [1_i16, 2, 3])?;
///     Digester::new(store).run()?.remove(0).1
/// };
/// assert_eq!(digest(Format::V2, 1)?, digest(Format::V3, 2)?);
/// # Ok::<(), zarrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Digester {
    location: Location,
    observer: Observer,
}

impl Digester {
    /// Starts on the node at `location`.
    pub fn new(location: impl Into<Location>) -> Self {
        Self { location: location.into(), observer: Observer::default() }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Observer::new(callback), ..self }
    }

    /// Gives each node's path from the first, and its digest, in the order of a
    /// [`Surveyor`](crate::Surveyor). Nodes that their groups do not list count too.
    ///
    /// A node that cannot be read, or that changes meanwhile, has an error in place of its digest,
    /// and the groups above it have that error too.
    pub fn run(self) -> Result<Vec<(NodePath, Result<Digest>)>> {
        let nodes = relative_nodes(self.location)?;
        let arrays = nodes.iter().filter_map(|(_, info)| info.array());
        let total = arrays.map(Array::bytes_in_all).fold(0, u64::saturating_add);
        let meter = self.observer.start(total, ProgressUnit::Bytes)?;
        let mut digests: Vec<(NodePath, Result<Digest>)> = Vec::new();
        // Going backwards, a group's children are the last ones done that no group has claimed.
        let mut unclaimed: Vec<(NodePath, Result<Digest>)> = Vec::new();
        for (path, info) in nodes.into_iter().rev() {
            let is_child = |(child, _): &(NodePath, _)| child.parent().as_ref() == Some(&path);
            let count = unclaimed.iter().rev().take_while(|it| is_child(it)).count();
            let mut digest = of_node(&info, unclaimed.split_off(unclaimed.len() - count), &meter);
            // A store that has gone has no children to list.
            if path.is_root() {
                digest = digest.and_then(|digest| info.check_unchanged().map(|()| digest));
            }
            meter.advance(0)?;
            unclaimed.push((path.clone(), digest.clone()));
            digests.push((path, digest));
        }
        digests.reverse();
        Ok(digests)
    }
}

fn of_node(
    info: &NodeInfo,
    mut children: Vec<(NodePath, Result<Digest>)>,
    meter: &Meter,
) -> Result<Digest> {
    if let Some(error) = info.error() {
        return Err(error.clone());
    }
    let mut text = String::new();
    if let Some(array) = info.array() {
        let (data_type, shape) = (type_name(array.data_type()), joined(array.shape()));
        let (snapshot, _) = Snapshot::take(array)?;
        let remainder = remainder::remainder(&snapshot.guard(array)?, meter);
        let remainder = remainder.map_err(|error| snapshot.explain(array, error))?;
        snapshot.check(array)?;
        text = format!("array {data_type} [{shape}] {remainder}");
    } else {
        text += "group";
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (path, digest) in children {
            text += &format!(" {}={}", counted(path.name()), digest?);
        }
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
