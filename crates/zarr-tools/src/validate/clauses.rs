//! Links to the clauses that rules cite.

/// An id and a link on each line. A test derives it from the conformance catalogue.
const LINKS: &str = include_str!("clauses.tsv");

/// A rule that both versions share cites version 3. These clauses of version 2 say the same.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("blosc.cname", "v2.array.compressor"),
    ("gzip.format", "v2.chunk.encoding"),
    ("v3.array.attributes", "v2.attributes.document"),
    ("v3.array.chunk-key-encoding", "v2.chunk.key"),
    ("v3.array.fill-value", "v2.array.fill-value"),
    ("v3.array.required-keys", "v2.array.required-keys"),
    ("v3.array.shape", "v2.array.shape"),
    ("v3.array.zarr-format", "v2.array.zarr-format"),
    ("v3.chunk-key.default.separator", "v2.array.dimension-separator"),
    ("v3.codecs.decode", "v2.chunk.encoding"),
    ("v3.codecs.order", "v2.filters.order"),
    ("v3.extension.configuration", "v2.array.compressor-id"),
    ("v3.fill.integer", "v2.array.fill-value"),
    ("v3.grid.regular.positive", "v2.array.chunks"),
    ("v3.grid.regular.rank", "v2.array.chunks"),
    ("v3.group.document", "v2.group.ancestors"),
    ("v3.hierarchy.tree", "v2.group.members"),
    ("v3.key.metadata", "v2.path.prefix"),
    ("v3.metadata.json", "v2.array.document"),
    ("v3.name.reserved-prefix", "v2.path.normalize"),
    ("zstd.format", "v2.chunk.encoding"),
];

/// The clause of version 2 that says what `id` does, if there is one.
pub(super) fn in_v2(id: &'static str) -> Option<&'static str> {
    let counterpart = COUNTERPARTS.iter().find(|(shared, _)| *shared == id);
    counterpart.map(|(_, own)| *own).or(id.starts_with("v2.").then_some(id))
}

pub(super) fn link(id: &str) -> Option<&'static str> {
    LINKS.lines().find_map(|line| line.strip_prefix(id)?.strip_prefix('\t'))
}

#[test]
fn every_counterpart_has_a_link() {
    for (shared, own) in COUNTERPARTS {
        assert!(link(shared).is_some() && link(own).is_some(), "{shared} or {own}");
    }
}
