//! The JSON of `tree` and `info`, which `docs/tool.md` sets out. Members may be added, never changed.

use zarrkit::json::Json;
use zarrkit::{NodeInfo, StorageInfo, StoredChunk};

use crate::print::to_json;

pub(crate) fn document(nodes: &[NodeInfo], list_chunks: bool) -> Json {
    Json::object([("nodes", Json::array(nodes.iter().map(|info| node(info, list_chunks))))])
}

fn node(info: &NodeInfo, list_chunks: bool) -> Json {
    let mut members = vec![("path".to_owned(), to_json(info.path().as_str()))];
    members.extend(info.to_json().as_members().unwrap_or_default());
    if let Some((stored, metadata)) = info.storage().zip(info.metadata()) {
        members
            .push(("storage".into(), storage(stored, metadata.grid().chunk_count(), list_chunks)));
    }
    members.push(("error".into(), to_json(info.error().map(ToString::to_string))));
    Json::object(members)
}

fn storage(storage: &StorageInfo, total_chunks: Option<u64>, list_chunks: bool) -> Json {
    let chunk = |chunk: &StoredChunk| {
        Json::object([("index", to_json(chunk.cell())), ("bytes", to_json(chunk.size()))])
    };
    let members = [
        ("total_chunks", to_json(total_chunks)),
        ("stored_chunks", to_json(storage.chunks().len())),
        ("stored_bytes", to_json(storage.stored_bytes())),
        ("decoded_bytes", to_json(storage.decoded_bytes())),
        ("compression_ratio", to_json(storage.compression_ratio())),
    ];
    let chunks = list_chunks.then(|| ("chunks", Json::array(storage.chunks().iter().map(chunk))));
    Json::object(members.into_iter().chain(chunks))
}
