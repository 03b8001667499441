//! The keys under which a snapshot shows its nodes and chunks, as a Zarr store.
//!
//! Icechunk takes only the default chunk key encoding: `c/1/2`, and `c` for a scalar.

use std::fmt::Write;

pub(crate) const DOCUMENT: &str = "zarr.json";
const CHUNKS: &str = "c";

/// The folder of the node whose document is at `key`.
pub(crate) fn parse_document(key: &str) -> Option<&str> {
    key.strip_suffix(DOCUMENT).filter(|folder| is_folder(folder))
}

/// The folder of an array and the indices that follow, if `key` is a chunk's or leads to chunks.
pub(crate) fn parse_chunk(key: &str) -> Option<(&str, Vec<u32>)> {
    let (mut rest, mut cell) = (key, Vec::new());
    while let Some((before, index)) = rest.rsplit_once('/').filter(|&(_, name)| name != CHUNKS) {
        let is_canonical = index == "0" || !index.starts_with(['0', '+']);
        cell.push(index.parse().ok().filter(|_| is_canonical)?);
        rest = before;
    }
    cell.reverse();
    Some((rest.strip_suffix(CHUNKS).filter(|folder| is_folder(folder))?, cell))
}

pub(crate) fn of_chunk(folder: &str, cell: impl IntoIterator<Item = u32>) -> String {
    let mut key = String::with_capacity(folder.len() + 32) + folder + CHUNKS;
    for index in cell {
        write!(key, "/{index}").expect("a string takes any text");
    }
    key
}

fn is_folder(text: &str) -> bool {
    text.is_empty() || text.ends_with('/')
}

#[cfg(test)]
mod tests {
    use super::parse_chunk;

    #[test]
    fn nodes_may_be_named_as_chunks_are() {
        assert_eq!(parse_chunk("c"), Some(("", vec![])));
        assert_eq!(parse_chunk("c/0/c/1/20"), Some(("c/0/", vec![1, 20])));
        for key in ["abc/0", "a/c/01", "a/c/+1", "a/c/4294967296", "a/0", "a/c.0", "0"] {
            assert_eq!(parse_chunk(key), None, "{key}");
        }
    }
}
