//! Finding which of an array's manifests cover some cells, in time that hardly grows with their number.

use std::ops::{ControlFlow, Range};

use crate::format::ManifestRef;

/// So many manifests are tried one by one.
const FEW: usize = 8;

/// A tree of bounding boxes over the manifests, which it knows by their positions in their list.
pub(crate) enum ExtentTree {
    Leaf(Vec<usize>),
    Halves(Box<[(Vec<Range<u32>>, Self); 2]>),
}

impl ExtentTree {
    pub(crate) fn new(manifests: &[ManifestRef]) -> Self {
        Self::of(manifests, &mut Vec::from_iter(0..manifests.len()))
    }

    fn of(manifests: &[ManifestRef], positions: &mut [usize]) -> Self {
        if positions.len() <= FEW {
            return Self::Leaf(positions.into());
        }
        // Along this axis the most manifests would fit side by side.
        let (all, first) = (bounds(manifests, positions), &manifests[positions[0]].extents);
        let axis = (0..all.len()).max_by_key(|&axis| all[axis].len() / first[axis].len());
        positions.sort_by_key(|&at| axis.map(|axis| manifests[at].extents[axis].start));
        let halves = <[_; 2]>::from(positions.split_at_mut(positions.len() / 2));
        Self::Halves(halves.map(|half| (bounds(manifests, half), Self::of(manifests, half))).into())
    }

    /// The first two manifests found that have a cell in `wanted`, which gives a range for each axis.
    pub(crate) fn meeting(
        &self,
        manifests: &[ManifestRef],
        wanted: impl Fn(usize) -> Range<u32>,
    ) -> [Option<usize>; 2] {
        let meets = |extents: &[Range<u32>]| {
            let mut axes = extents.iter().enumerate().map(|(axis, own)| (own, wanted(axis)));
            axes.all(|(own, wanted)| own.start < wanted.end && wanted.start < own.end)
        };
        let mut found = [None; 2];
        _ = self.search(manifests, &meets, &mut found);
        found
    }

    fn search(
        &self,
        manifests: &[ManifestRef],
        meets: &impl Fn(&[Range<u32>]) -> bool,
        found: &mut [Option<usize>; 2],
    ) -> ControlFlow<()> {
        match self {
            Self::Leaf(positions) => {
                for &position in positions.iter().filter(|&&at| meets(&manifests[at].extents)) {
                    *found = [Some(position), found[0]];
                    if found[1].is_some() {
                        return ControlFlow::Break(());
                    }
                }
            }
            Self::Halves(halves) => {
                for (_, half) in halves.iter().filter(|(bounds, _)| meets(bounds)) {
                    half.search(manifests, meets, found)?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}

fn bounds(manifests: &[ManifestRef], positions: &[usize]) -> Vec<Range<u32>> {
    let mut bounds = manifests[positions[0]].extents.to_vec();
    for &position in positions {
        for (all, own) in bounds.iter_mut().zip(&manifests[position].extents) {
            *all = all.start.min(own.start)..all.end.max(own.end);
        }
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::ExtentTree;
    use crate::format::ManifestRef;
    use crate::id::ObjectId;

    #[test]
    fn each_cell_is_found_in_the_manifest_that_covers_it() {
        let tiles = (0..9).flat_map(|row| (0..7).map(move |column| (row * 4, column * 3)));
        let manifests: Vec<_> = tiles
            .filter(|(row, column)| (row + column) % 5 != 0)
            .map(|(row, column)| [row..row + 3, column..column + 3].into())
            .map(|extents| ManifestRef { id: ObjectId([0; 12]), extents })
            .collect();
        let tree = ExtentTree::new(&manifests);
        for cell in (0..40).flat_map(|row| (0..25).map(move |column| [row, column])) {
            let found = tree.meeting(&manifests, |axis| cell[axis]..cell[axis] + 1);
            assert_eq!(found, [manifests.iter().position(|it| it.covers(&cell)), None]);
        }
        assert!(tree.meeting(&manifests, |_| 0..9)[1].is_some());
    }
}
