//! The rules of OME-Zarr. Its specification is not in the catalogue of clauses, so none cites one.

use zarr_json::Basis::{Limit, Practice};
use zarr_json::Class::{Advice, Deviation, Invalid, Unsupported};
use zarr_json::Rule;

macro_rules! rules {
    ($($(#[$doc:meta])+ $name:ident = $code:literal, $class:expr, $basis:expr, $remedy:literal;)+) => {
        $($(#[$doc])+ pub static $name: Rule = Rule::new($code, $class, $basis, $remedy);)+

        /// Every rule of OME-Zarr.
        pub static ALL: &[&Rule] = &[$(&$name),+];
    };
}

rules! {
    /// The version is missing, does not go with the Zarr format, or differs within a hierarchy.
    VERSION = "ome-version", Invalid, Practice,
        "Use 0.4 in Zarr version 2. In version 3, put the metadata and its version under \"ome\".";
    /// The metadata is of a version before 0.4, a draft or a dialect, so it is not checked.
    NOT_CHECKED = "ome-not-checked", Advice, Limit, "Check it with the program that wrote it.";
    /// An image has no multiscale or no level, or describes one wrongly.
    MULTISCALES = "ome-multiscales", Invalid, Practice,
        "List at least one level, each with the path of its array.";
    /// The axes or coordinate systems are malformed, or wrong in their number, kinds or order.
    AXES = "ome-axes", Invalid, Practice,
        "List at most one axis of time, at most one of channels, and two or three of space, each with its own name.";
    /// A coordinate transformation is malformed, or not allowed where it is.
    TRANSFORMATION = "ome-transformation", Invalid, Practice,
        "Give each level a scale and then, if it has one, a translation, with a number for each axis.";
    /// An array or group that the attributes list is not there.
    NODE_MISSING = "ome-node-missing", Invalid, Practice, "Restore it, or take it off the list.";
    /// The levels of an image do not fit its axes, or each other.
    LEVEL = "ome-level", Invalid, Practice,
        "Give each level a dimension for each axis, and list the largest first.";
    /// The dimension names of a level are not those of the image's axes.
    DIMENSION_NAMES = "ome-dimension-names", Invalid, Practice,
        "Name each dimension of the array after its axis.";
    /// The settings for showing the channels are malformed.
    OMERO = "ome-omero", Invalid, Practice,
        "Give each channel a color of six hexadecimal digits, and a window with min, max, start and end.";
    /// A label image is malformed, is not of integers, or has other levels than its image.
    LABEL = "ome-label", Invalid, Practice,
        "Store labels as integers, in as many levels as the image has, and describe each value once.";
    /// A plate's rows, columns, wells or acquisitions are malformed, or disagree.
    PLATE = "ome-plate", Invalid, Practice,
        "Name each row and column once, in letters and digits, and give each well the path row/column.";
    /// A well's list of images is malformed, or does not fit the plate's acquisitions.
    WELL = "ome-well", Invalid, Practice,
        "List each image once, with the id of one of the plate's acquisitions.";
    /// The layout or the series of a bioformats2raw collection is malformed.
    COLLECTION = "ome-collection", Invalid, Practice,
        "Set bioformats2raw.layout to 3, and give series as a list of paths.";
    /// Something is left out that readers can do without, such as a channel's window or a listed well.
    INCOMPLETE = "ome-incomplete", Deviation, Practice, "Add what is missing.";
    /// A colour starts with `#`, or a well's path has its column before its row.
    SPELLING = "ome-spelling", Deviation, Practice,
        "Write a color as RRGGBB, and a well's path as row/column.";
    /// The result of a chore cannot be said in OME-Zarr, or not by zarrkit in this version of it.
    INEXPRESSIBLE = "ome-inexpressible", Unsupported, Limit,
        "Keep the Zarr format, or bring the metadata to OME-Zarr 0.4 or 0.5 first.";
}
