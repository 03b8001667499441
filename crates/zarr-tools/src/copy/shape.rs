//! A shape of chunk or shard, said once for arrays that differ in rank.

use std::str::FromStr;

use zarr_array::{Error, Result};
use zarr_json::quote;
use zarr_meta::ArrayMetadata;

/// The lengths that a [`Copier`](crate::Copier) gives to chunks or shards.
///
/// As text it is `64,64,64` or `time=-1,lat=10`, where `-1` or `full` is the whole axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkShape(Lengths);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Lengths {
    ByPosition(Vec<u64>),
    ByName(Vec<(String, u64)>),
}

impl ChunkShape {
    /// The length that stands for the whole axis.
    pub const WHOLE: u64 = u64::MAX;

    /// A length for each axis. It applies to the arrays that have this many.
    pub fn by_position(lengths: &[u64]) -> Self {
        Self(Lengths::ByPosition(lengths.to_vec()))
    }

    /// Lengths for the dimensions with these names, in every array. Other axes keep theirs.
    pub fn by_name<S: Into<String>>(lengths: impl IntoIterator<Item = (S, u64)>) -> Self {
        Self(Lengths::ByName(lengths.into_iter().map(|(name, n)| (name.into(), n)).collect()))
    }

    /// The length that this gives each axis of `array`, if it gives one.
    pub(super) fn lengths(&self, array: &ArrayMetadata) -> Vec<Option<u64>> {
        let rank = array.shape().len();
        let of_axis = |axis: usize| match &self.0 {
            Lengths::ByPosition(lengths) => (lengths.len() == rank).then(|| lengths[axis]),
            Lengths::ByName(lengths) => {
                let own = array.dimension_names()?[axis].as_ref()?;
                lengths.iter().find(|(name, _)| name == own).map(|&(_, length)| length)
            }
        };
        (0..rank).map(of_axis).collect()
    }

    /// Refuses lengths that apply to none of `arrays`, since that is a slip. `what` they are of.
    pub(super) fn check(&self, what: &str, arrays: &[&ArrayMetadata]) -> Result<()> {
        let problem = match &self.0 {
            Lengths::ByPosition(lengths) => check_positions(lengths, arrays),
            Lengths::ByName(lengths) => check_names(lengths, arrays),
        };
        problem.map_or(Ok(()), |problem| Err(Error::usage(format_args!("the {what} {problem}"))))
    }
}

const HAS_ZERO: &str = "have a length of 0";

fn check_positions(lengths: &[u64], arrays: &[&ArrayMetadata]) -> Option<String> {
    let count = lengths.len();
    match arrays {
        _ if lengths.contains(&0) => Some(HAS_ZERO.into()),
        _ if arrays.iter().any(|array| array.shape().len() == count) => None,
        [only] => Some(format!("have {count} dimensions, but the shape is {:?}", only.shape())),
        _ => Some(format!("have {count} dimensions, but no array has that many")),
    }
}

fn check_names(lengths: &[(String, u64)], arrays: &[&ArrayMetadata]) -> Option<String> {
    let names = arrays.iter().filter_map(|array| array.dimension_names()).flatten().flatten();
    let known: std::collections::BTreeSet<&String> = names.collect();
    lengths.iter().enumerate().find_map(|(position, (name, length))| {
        if lengths[..position].iter().any(|(earlier, _)| earlier == name) {
            return Some(format!("name the dimension {} twice", quote(name)));
        }
        if !known.contains(name) {
            let list = known.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ");
            let others = if list.is_empty() { "none has a name" } else { "there are " };
            return Some(format!("name the unknown dimension {}: {others}{list}", quote(name)));
        }
        (*length == 0).then(|| HAS_ZERO.into())
    })
}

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
