//! Telling an array's chunks from the other keys under it, and guessing where those came from.

use zarr_array::hierarchy::OwnedKeys;
use zarr_array::lock::is_lock_name;
use zarr_json::{Diagnostic, quote};
use zarr_meta::ArrayMetadata;

use crate::rules;
use crate::snapshot::is_document;

const FILE_MANAGERS: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

pub(super) enum Key {
    Chunk(Vec<u64>),
    Metadata,
    Stray(Diagnostic),
}

/// What the key `name`, which is relative to the array, is.
pub(super) fn classify(array: &ArrayMetadata, name: &str) -> Key {
    let (rule, message) = match (array.parse_chunk_key(name), indices(name)) {
        _ if is_document(name) || is_lock_name(name) || name == OwnedKeys::JOURNAL => {
            return Key::Metadata;
        }
        (Some(cell), _) => {
            let counts = array.grid().cell_counts();
            if cell.iter().zip(counts).all(|(index, count)| index < count) {
                return Key::Chunk(cell);
            }
            let message = format!(
                "the chunk lies outside the grid of {counts:?} chunks: the array may have shrunk"
            );
            (&rules::CHUNK_OUTSIDE_ARRAY, message)
        }
        (None, Some(indices)) => (&rules::CHUNK_MISNAMED, misnaming(array, name, &indices)),
        (None, None) => (&rules::STRAY_KEY, origin(array, name).to_owned()),
    };
    Key::Stray(Diagnostic::new(rule, message))
}

/// Whether some array could have a chunk, or a folder of chunks, of this name.
pub(super) fn is_chunk_like(name: &str) -> bool {
    indices(name).is_some()
}

/// The indices in a name that is a chunk's under any encoding and separator.
fn indices(name: &str) -> Option<Vec<u64>> {
    if name == "c" {
        return Some(Vec::new());
    }
    let numbers = ["c/", "c.", "c"].iter().find_map(|lead| name.strip_prefix(lead)).unwrap_or(name);
    let index = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
    numbers.split(['/', '.']).map(index).collect()
}

fn misnaming(array: &ArrayMetadata, name: &str, indices: &[u64]) -> String {
    let rank = array.shape().len();
    let cell = if rank == 0 && indices == [0] { &[] } else { indices };
    if cell.len() != rank {
        return format!(
            "the key is that of a chunk of rank {}, and the array has rank {rank}",
            cell.len()
        );
    }
    let mut expected = String::new();
    array.write_chunk_key(cell, &mut expected);
    let separator = array.key_encoding().separator().as_str();
    let other = if separator == "/" { "." } else { "/" };
    let cause = if name.starts_with('c') != expected.starts_with('c') {
        "is in another chunk key encoding than the metadata gives".to_owned()
    } else if name.contains(other) {
        format!("has the separator \"{other}\", and the metadata gives \"{separator}\"")
    } else {
        "spells its indices in another way".to_owned()
    };
    format!("the key {cause}: readers look for {}", quote(&expected))
}

fn origin(array: &ArrayMetadata, name: &str) -> &'static str {
    let last = name.rsplit('/').next().unwrap_or(name);
    let mut stems =
        name.match_indices(['.', '~', ' ', '_', '-']).take(80).map(|(end, _)| &name[..end]);
    if FILE_MANAGERS.contains(&last) || last.starts_with("._") {
        "the key is no chunk, and was probably left by a file manager"
    } else if is_document(last) {
        "the key is no chunk, but the document of a node that was written inside the array"
    } else if stems.any(|stem| array.parse_chunk_key(stem).is_some() || is_document(stem)) {
        "the key is no chunk, and is probably a backup, a lock or an unfinished write"
    } else {
        "the key is neither a chunk nor metadata"
    }
}
