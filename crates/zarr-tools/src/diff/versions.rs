//! Sparing the chunks that two versions of an Icechunk repository share.

use zarr_array::Array;
#[cfg(feature = "icechunk")]
use zarr_array::schedule::BlockOn;

/// The only cells at which the two arrays can differ, if that can be told with no chunk fetched.
#[cfg(feature = "icechunk")]
pub(super) fn changed_cells(arrays: [&Array; 2]) -> Option<Vec<Vec<u64>>> {
    let [left, right] = arrays;
    let snapshots = arrays.map(|array| array.store().as_snapshot());
    let [Some(old), Some(new)] = snapshots else { return None };
    // Only then do equal references stand for equal elements.
    let encoding = |array: &Array| {
        let document = array.node().document().json();
        document.without_member("attributes").without_member("dimension_names")
    };
    let is_alike = left.store().address().is_some_and(|it| Some(it) == right.store().address())
        && left.config().follow() == right.config().follow()
        && super::metadata::is_same(&encoding(left), &encoding(right))
        && left.fill_value().bytes() == right.fill_value().bytes();
    // If a manifest cannot be read, the comparison of every chunk says on which side.
    let changed = old.changed_chunks(left.path().as_str(), new, right.path().as_str());
    is_alike.then(|| changed.block_on().ok().flatten())?
}

#[cfg(not(feature = "icechunk"))]
pub(super) fn changed_cells(_: [&Array; 2]) -> Option<Vec<Vec<u64>>> {
    None
}
