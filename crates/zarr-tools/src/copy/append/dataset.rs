//! The dataset that is appended to, and which of its arrays go with which of the source's.

use std::collections::{BTreeMap, BTreeSet};

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, Node, NodePath, Result};
use zarr_conventions::cf::Variables;
use zarr_conventions::nczarr;
use zarr_json::{Json, quote};

use super::pair::{Pair, Side, blame, misfit};
use crate::copy::destination::Existing;
use crate::copy::job::Job;
use crate::copy::role::Levels;
use crate::copy::scan::for_each_node;
use crate::named::{ancestors, axis_names, unknown_dimension};

/// Paths start from its root.
#[derive(Debug)]
pub(super) struct Dataset {
    root: Node,
    arrays: BTreeMap<NodePath, (Array, Vec<Option<String>>)>,
    pub(super) groups: BTreeMap<NodePath, Json>,
    variables: Variables,
}

impl Dataset {
    pub(super) fn read(existing: &Existing) -> Result<Self> {
        let (mut arrays, mut groups) = (BTreeMap::new(), BTreeMap::new());
        let (mut variables, mut levels) = (Variables::default(), Levels::default());
        for_each_node(&existing.root, |path, node| {
            check_can_grow(node).map_err(|error| blame(&path, error))?;
            if node.is_array() {
                let array = node.clone().with_writer_known().block_on().into_array()?;
                array.sample_keys().block_on()?;
                variables.insert(path.clone(), array.metadata());
                let names = levels.names_of(&path, &array);
                arrays.insert(path, (array, names));
            } else {
                levels.add_image(&path, node.document().attributes())?;
                groups.insert(path, node.document().attributes().clone());
            }
            Ok(())
        })?;
        Ok(Self { root: existing.root.clone(), arrays, groups, variables })
    }

    /// A pair for each array of the source. Every array along `dimension` must be in one.
    pub(super) fn pair_with(&self, job: &Job, dimension: &str, rounds: bool) -> Result<Vec<Pair>> {
        let source = &job.source;
        if source.root.is_array() != self.root.is_array() {
            return Err(Error::usage("an array is appended to an array, and a group to a group"));
        }
        let mut axes = self.axes(dimension)?;
        if self.root.is_array() {
            self.check_alone(dimension)?;
        }
        let (variables, mut pairs) = (source.variables()?, Vec::new());
        for (number, array) in source.arrays.iter().enumerate() {
            let path = &array.path;
            let Some((old, names)) = self.arrays.get(path) else {
                return Err(blame(path, misfit("the destination lacks it: --drop leaves it out")));
            };
            let (guarded, time) = (source.guarded(array)?, variables.time_units(path));
            let from = Side { array: &guarded, names: &array.role.names, time };
            let to = Side { array: old, names, time: self.variables.time_units(path) };
            let pair = Pair::new(number, array, from, to, axes.remove(path), rounds);
            pairs.push(pair.map_err(|error| blame(path, error))?);
        }
        if let Some(path) = axes.keys().next() {
            let why = format!("it runs along {}, and the source lacks it", quote(dimension));
            return Err(blame(path, misfit(why)));
        }
        self.check_lengths(&pairs, dimension)?;
        Ok(pairs)
    }

    /// The axis that is `dimension`, in each array that has it. A lone array's may be given by number.
    fn axes(&self, dimension: &str) -> Result<BTreeMap<NodePath, usize>> {
        let mut axes = BTreeMap::new();
        for (path, (_, names)) in &self.arrays {
            let mut own =
                (0..names.len()).filter(|&axis| names[axis].as_deref() == Some(dimension));
            let by_number = dimension.parse().ok().filter(|&it| path.is_root() && it < names.len());
            axes.extend(own.next().or(by_number).map(|axis| (path.clone(), axis)));
            if own.next().is_some() {
                return Err(blame(path, misfit(format!("it has {} twice", quote(dimension)))));
            }
        }
        if axes.is_empty() {
            let names = self.arrays.values().flat_map(|(_, names)| names.iter().flatten());
            let known: BTreeSet<_> = names.map(String::as_str).collect();
            let unknown = unknown_dimension(dimension, &known);
            return Err(Error::usage(format_args!("the append is along {unknown}")));
        }
        Ok(axes)
    }

    /// Refuses to grow one array of a dataset or an image without those beside it.
    fn check_alone(&self, dimension: &str) -> Result<()> {
        let Some((above, own)) = ancestors(self.root.site()).next() else { return Ok(()) };
        let group = above.open_node().block_on().and_then(Node::into_group);
        let children = group.and_then(|group| group.children()).unwrap_or_default();
        let others = children.into_iter().filter(|child| child.path().name() != own.name());
        let has_dimension =
            |array: &Array| axis_names(array).iter().flatten().any(|it| it == dimension);
        let Some(other) = others.flat_map(Node::into_array).find(has_dimension) else {
            return Ok(());
        };
        Err(misfit(format!(
            "the array shares {} with {}, which would stay as it is: append to their group",
            quote(dimension),
            quote(other.path().name())
        )))
    }

    /// The arrays of a group, or of all of an image, must have one length before and one after.
    fn check_lengths(&self, pairs: &[Pair], dimension: &str) -> Result<()> {
        let mut first_in = BTreeMap::new();
        for (pair, grown) in pairs.iter().filter_map(|pair| Some((pair, pair.grown()?))) {
            let is_pyramid = |path: &NodePath| self.groups.get(path).is_some_and(Levels::are_in);
            let scope = pair.path.ancestors().into_iter().find(is_pyramid).or(pair.path.parent());
            let (other, old, new) =
                *first_in.entry(scope).or_insert((&pair.path, grown.old, grown.new));
            let side = match (old == grown.old, new == grown.new) {
                (true, true) => continue,
                (true, false) => "source",
                (false, _) => "destination",
            };
            let (dimension, other) = (quote(dimension), quote(other.as_str()));
            let why = format!("in the {side}, its length along {dimension} is not that of {other}");
            return Err(blame(&pair.path, misfit(why)));
        }
        Ok(())
    }
}

fn check_can_grow(node: &Node) -> Result<()> {
    let why = if node.format() == Format::Draft {
        "it is in the draft format"
    } else if node.is_array() && node.consolidated_key().is_some() {
        "it is only in consolidated metadata"
    } else if nczarr::has_lists_outside_attributes(node.document()) {
        "an early netCDF-C wrote it"
    } else {
        return node.check_formats_agree().block_on();
    };
    Err(Error::new(ErrorKind::Unsupported, format_args!("{why}: append to a copy of it")))
}
