//! The rules of array, group and consolidated metadata.
//!
//! A rule that several versions share cites its clause in version 3.

use zarr_json::{
    Basis::{Clause, Limit, Practice},
    Class::{Advice, Deviation, Invalid, Unsupported},
    Rule,
};

macro_rules! rules {
    ($($(#[$doc:meta])+ $name:ident = $code:literal, $class:expr, $basis:expr, $remedy:literal;)+) => {
        $($(#[$doc])+ pub(crate) static $name: Rule = Rule::new($code, $class, $basis, $remedy);)+

        /// Every rule of this crate.
        pub static ALL: &[&Rule] = &[$(&$name),+];
    };
}

rules! {
    /// `zarr_format` is not the version that the document's key implies.
    ZARR_FORMAT = "zarr-format", Invalid, Clause("v3.array.zarr-format"),
        "Use 2 in .zarray and .zgroup, and 3 in zarr.json.";
    /// `node_type` is unknown, or the node is not of the kind asked for.
    NODE_TYPE = "node-type", Invalid, Clause("v3.array.node-type"),
        "A node is an \"array\" or a \"group\", and must be opened as what it is.";
    /// `shape` is not a list of lengths.
    SHAPE = "shape", Invalid, Clause("v3.array.shape"),
        "Give one non-negative integer for each dimension.";
    /// The chunk shape is not a list of positive lengths.
    CHUNK_LENGTH = "chunk-length", Invalid, Clause("v3.grid.regular.positive"),
        "Give chunk lengths of at least 1.";
    /// The chunk shape and the array differ in rank.
    CHUNK_RANK = "chunk-rank", Invalid, Clause("v3.grid.regular.rank"),
        "Give one entry for each dimension of the array.";
    /// An empty axis has the chunk length 0.
    CHUNK_LENGTH_ZERO = "chunk-length-zero", Deviation, Clause("v3.grid.regular.positive"),
        "Use a chunk length of at least 1, even on an empty axis.";
    /// The last chunk of an axis ends past the largest 64-bit index.
    GRID_OVERFLOW = "grid-overflow", Unsupported, Limit,
        "Keep the end of the last chunk under 2^64.";
    /// The chunk grid has an unknown name.
    CHUNK_GRID_UNKNOWN = "chunk-grid-unknown", Unsupported, Clause("v3.extension.must-understand"),
        "Use the regular or the rectilinear grid.";
    /// The `kind` of a rectilinear grid is not `inline`.
    RECTILINEAR_KIND = "rectilinear-kind", Invalid, Clause("rectilinear.kind"),
        "Set kind to \"inline\".";
    /// A run of edges is not a pair, or has no positive count.
    RECTILINEAR_RUN = "rectilinear-run", Invalid, Clause("rectilinear.run-length"),
        "Write a run as [length, count], with a count of at least 1.";
    /// The edges of a rectilinear axis end before the array does.
    RECTILINEAR_TOO_SHORT = "rectilinear-too-short", Invalid, Clause("rectilinear.covers"),
        "Add edge lengths until they cover the axis.";
    /// The edges of a rectilinear axis go on past the array.
    RECTILINEAR_PAST_SHAPE = "rectilinear-past-shape", Advice, Clause("rectilinear.overflow"),
        "Make the edge lengths add up to the axis's length, if a reader needs that.";
    /// The chunk key encoding has an unknown name.
    CHUNK_KEY_ENCODING_UNKNOWN = "chunk-key-encoding-unknown", Unsupported,
        Clause("v3.extension.must-understand"), "Use the default or the v2 encoding.";
    /// A separator is neither `/` nor `.`.
    SEPARATOR = "separator", Invalid, Clause("v3.chunk-key.default.separator"),
        "Use \"/\" or \".\", whichever the stored keys have.";
    /// The array needs a storage transformer that is unknown.
    STORAGE_TRANSFORMER_UNKNOWN = "storage-transformer-unknown", Unsupported,
        Clause("v3.extension.must-understand"), "Copy the array with a reader that has it.";
    /// An unknown member or extension is not marked as ignorable.
    MUST_UNDERSTAND = "must-understand", Unsupported, Clause("v3.extension.must-understand"),
        "If readers can ignore it, make it an object with \"must_understand\": false.";
    /// An unknown member or extension is marked as ignorable, and is ignored.
    IGNORED_EXTENSION = "ignored-extension", Advice, Clause("v3.extension.ignorable"),
        "Nothing, unless you rely on its effect.";
    /// A data type, chunk grid or key encoding claims to be ignorable.
    ALWAYS_UNDERSTOOD = "always-understood", Deviation, Clause("v3.extension.always-understood"),
        "Remove must_understand.";
    /// `codecs` is empty.
    CODECS_EMPTY = "codecs-empty", Deviation, Clause("v3.array.codecs-nonempty"),
        "List at least an array-to-bytes codec, such as bytes.";
    /// `dimension_names` does not have one string or null for each dimension.
    DIMENSION_NAMES = "dimension-names", Invalid, Clause("v3.array.dimension-names"),
        "Give one string or null for each dimension.";
    /// Two dimensions have one name.
    DIMENSION_NAME_REPEATED = "dimension-name-repeated", Advice,
        Clause("v3.array.dimension-names-distinct"), "Give each dimension its own name.";
    /// xarray's `_ARRAY_DIMENSIONS` attribute does not fit the array.
    ARRAY_DIMENSIONS_ATTRIBUTE = "array-dimensions-attribute", Advice, Practice,
        "Give one string for each dimension.";
    /// The attributes are not an object.
    ATTRIBUTES = "attributes", Invalid, Clause("v3.array.attributes"),
        "Make the attributes a JSON object.";
    /// An optional member is null.
    NULL_MEMBER = "null-member", Deviation, Practice, "Leave it out.";
    /// `consolidated_metadata` is null.
    CONSOLIDATED_NULL = "consolidated-null", Deviation, Clause("v3.group.consolidated-metadata"),
        "Leave the member out.";
    /// Consolidated metadata is malformed.
    CONSOLIDATED_METADATA = "consolidated-metadata", Invalid, Clause("v3.group.consolidated-metadata"),
        "Consolidate the hierarchy again.";
    /// A key in `.zmetadata` has backslashes for slashes, and is read as if it had slashes.
    CONSOLIDATED_BACKSLASH = "consolidated-backslash", Deviation, Practice,
        "Consolidate the hierarchy again.";
    /// `.zmetadata` is that of kerchunk's references in Parquet, which are not opened as such.
    CONSOLIDATED_REFERENCES = "consolidated-references", Unsupported, Practice,
        "Open the folder that holds it by its own path or URL, with the Cargo feature `parquet`.";
    /// `order` is neither `C` nor `F`.
    V2_ORDER = "v2-order", Invalid, Clause("v2.array.order"), "Use \"C\" or \"F\".";
    /// `filters` or `compressor` is absent.
    V2_OMITTED_MEMBER = "v2-omitted-member", Deviation, Clause("v2.array.required-keys"),
        "Add the member, as null.";
    /// A string type of length 0 has a `vlen-utf8` or `vlen-bytes` filter, and is read as an object type.
    V2_EMPTY_STRING_TYPE = "v2-empty-string-type", Deviation, Practice, "Use the dtype \"|O\".";
    /// `filters` is an empty list.
    V2_EMPTY_FILTERS = "v2-empty-filters", Deviation, Clause("v2.array.filters"),
        "Write null when there are no filters.";
    /// A compressor is among the filters, or a checksum is the compressor.
    V2_MISPLACED_CODEC = "v2-misplaced-codec", Advice, Practice,
        "Keep compressors out of filters, and other codecs out of compressor.";
    /// `.zarray` has a member that the specification lacks.
    V2_EXTRA_ARRAY_MEMBER = "v2-extra-array-member", Deviation, Clause("v2.array.extra-keys"),
        "Move the member to .zattrs.";
    /// `.zgroup` has a member that the specification lacks.
    V2_EXTRA_GROUP_MEMBER = "v2-extra-group-member", Deviation, Clause("v2.group.extra-keys"),
        "Move the member to .zattrs.";
    /// A draft store uses an option that zarr-python 2 never wrote.
    DRAFT_FEATURE = "draft-feature", Unsupported, Practice,
        "Copy the store with the program that wrote it.";
    /// A draft array gives two different separators.
    DRAFT_SEPARATORS = "draft-separators", Deviation, Practice, "Remove dimension_separator.";
    /// A path has a `.` or `..` segment.
    PATH_SEGMENT = "path-segment", Invalid, Clause("v2.path.dot-segments"),
        "Name each group from the root down.";
    /// A node's name is not allowed.
    NODE_NAME = "node-name", Invalid, Clause("v3.name.reserved-prefix"), "Choose another name.";
    /// The format cannot express what was asked for.
    METADATA_INEXPRESSIBLE = "metadata-inexpressible", Unsupported, Limit, "Choose another format version or setting.";
}
