//! The rules of OME-Zarr.

use zarr_json::Basis::{Limit, Practice};
use zarr_json::Class::{Invalid, Unsupported};
use zarr_json::Rule;

macro_rules! rules {
    ($($(#[$doc:meta])+ $name:ident = $code:literal, $class:expr, $basis:expr, $remedy:literal;)+) => {
        $($(#[$doc])+ pub static $name: Rule = Rule::new($code, $class, $basis, $remedy);)+

        /// Every rule of OME-Zarr.
        pub static ALL: &[&Rule] = &[$(&$name),+];
    };
}

rules! {
    /// An image has no multiscale or no level, or describes one wrongly.
    MULTISCALES = "ome-multiscales", Invalid, Practice,
        "List at least one level, each with the path of its array.";
    /// A coordinate transformation is malformed, or not allowed where it is.
    TRANSFORMATION = "ome-transformation", Invalid, Practice,
        "Give each level a scale and then, if it has one, a translation, with a number for each axis.";
    /// An array or group that the attributes list is not there.
    NODE_MISSING = "ome-node-missing", Invalid, Practice, "Restore it, or take it off the list.";
    /// The levels of an image do not fit its axes, or each other.
    LEVEL = "ome-level", Invalid, Practice,
        "Give each level a dimension for each axis, and list the largest first.";
    /// The result of a chore cannot be said in this version of OME-Zarr.
    INEXPRESSIBLE = "ome-inexpressible", Unsupported, Limit,
        "Keep the Zarr format, or bring the image to OME-Zarr 0.4 or 0.5 first.";
}
