//! A shape of chunk or shard, said once for arrays that differ in rank.

use std::collections::BTreeSet;
use std::str::FromStr;

use zarr_array::{Error, Result};
use zarr_json::quote;

use super::source::SourceArray;
use crate::named::unknown_dimension;

/// The lengths that a [`Copier`](crate::Copier) gives to chunks or shards.
///
/// As text it is `64,64,64` or `time=-1,lat=10`, where `-1` or `full` is the whole axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkShape {
    /// A list for each rank.
    by_position: Vec<Vec<u64>>,
    by_name: Vec<(String, u64)>,
}

impl ChunkShape {
    /// The length that stands for the whole axis.
    pub const WHOLE: u64 = u64::MAX;

    /// A length for each axis. It applies to the arrays that have this many.
    pub fn by_position(lengths: &[u64]) -> Self {
        Self { by_position: vec![lengths.to_vec()], by_name: Vec::new() }
    }

    /// Lengths for the dimensions with these names, in every array. Other axes keep theirs.
    pub fn by_name<S: Into<String>>(lengths: impl IntoIterator<Item = (S, u64)>) -> Self {
        let by_name = lengths.into_iter().map(|(name, length)| (name.into(), length)).collect();
        Self { by_position: Vec::new(), by_name }
    }

    /// These lengths and those of `other`, which is for another rank or other names. Where a name
    /// and a position both apply to an axis, the name wins.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.by_position.extend(other.by_position);
        self.by_name.extend(other.by_name);
        self
    }

    pub(super) fn has_names(&self) -> bool {
        !self.by_name.is_empty()
    }

    /// Whether it has a length for the dimension with this name.
    pub(super) fn names(&self, dimension: &str) -> bool {
        self.by_name.iter().any(|(name, _)| name == dimension)
    }

    /// The length that this gives each axis of an array whose axes have these `names`, if it gives one.
    pub(super) fn lengths(&self, names: &[Option<String>]) -> Vec<Option<u64>> {
        let by_position = self.by_position.iter().find(|lengths| lengths.len() == names.len());
        let of_axis = |(axis, own): (usize, &Option<String>)| {
            let by_name = self.by_name.iter().find(|(name, _)| Some(name) == own.as_ref());
            by_name.map(|&(_, length)| length).or(by_position.map(|lengths| lengths[axis]))
        };
        names.iter().enumerate().map(of_axis).collect()
    }

    /// Refuses lengths that apply to none of `arrays`, since that is a slip. `what` they are of.
    pub(super) fn check(&self, what: &str, arrays: &[SourceArray]) -> Result<()> {
        let problem = self.check_positions(arrays).or_else(|| self.check_names(arrays));
        problem.map_or(Ok(()), |problem| Err(Error::usage(format_args!("the {what} {problem}"))))
    }

    fn check_positions(&self, arrays: &[SourceArray]) -> Option<String> {
        let mut ranks = BTreeSet::new();
        self.by_position.iter().find_map(|lengths| {
            let count = lengths.len();
            match arrays {
                _ if lengths.contains(&0) => Some(HAS_ZERO.into()),
                _ if !ranks.insert(count) => {
                    Some(format!("are given twice for {count} dimensions"))
                }
                _ if arrays.iter().any(|array| array.shape.len() == count) => None,
                [only] => {
                    Some(format!("have {count} dimensions, but the shape is {:?}", only.shape))
                }
                _ => Some(format!("have {count} dimensions, but no array has that many")),
            }
        })
    }

    fn check_names(&self, arrays: &[SourceArray]) -> Option<String> {
        let names = arrays.iter().flat_map(|array| array.role.names.iter().flatten());
        let (known, mut seen) =
            (names.map(String::as_str).collect::<BTreeSet<_>>(), BTreeSet::new());
        self.by_name.iter().find_map(|(name, length)| {
            if !seen.insert(name) {
                return Some(format!("name the dimension {} twice", quote(name)));
            }
            if !known.contains(name.as_str()) {
                return Some(format!("name {}", unknown_dimension(name, &known)));
            }
            (*length == 0).then(|| HAS_ZERO.into())
        })
    }
}

const HAS_ZERO: &str = "have a length of 0";

impl FromStr for ChunkShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Shapes get pasted from Python, with their brackets and a trailing comma.
        let list = text.trim().trim_matches(['(', ')', '[', ']', '{', '}']).trim();
        let items = list.strip_suffix(',').unwrap_or(list).split(',');
        let (mut by_position, mut by_name) = (Vec::new(), Vec::new());
        for item in items {
            match item.rsplit_once(['=', ':']) {
                Some((name, text)) => {
                    by_name.push((name.trim().trim_matches(['"', '\'']), length(text)?));
                }
                None => by_position.push(length(item)?),
            }
        }
        match (by_position.is_empty(), by_name.is_empty()) {
            (_, true) => Ok(Self::by_position(&by_position)),
            (true, _) => Ok(Self::by_name(by_name)),
            _ => Err(Error::usage("give every length a dimension's name, or none")),
        }
    }
}

fn length(text: &str) -> Result<u64> {
    match text.trim() {
        "-1" | "full" => Ok(ChunkShape::WHOLE),
        text => text.parse().ok().filter(|&length| length > 0).ok_or_else(|| {
            let text = quote(text);
            Error::usage(format_args!(
                "a length is 1 or more, or -1 for the whole axis, not {text}"
            ))
        }),
    }
}
