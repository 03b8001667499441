//! The phrases that `tree` and `info` describe an array in.

use indicatif::BinaryBytes;
use zarrkit::json::{Json, escape};
use zarrkit::meta::ArrayMetadata;
use zarrkit::{Array, ErrorKind, NodeInfo};

use crate::print::{counted, joined, json_line, tuple};

/// `float32 (time: 12, x: 40)`
pub(crate) fn summary(info: &NodeInfo) -> Option<String> {
    info.metadata().map(|metadata| format!("{} {}", metadata.data_type(), shape(metadata)))
}

/// `(time: 12, x: 40)`
pub(super) fn shape(metadata: &ArrayMetadata) -> String {
    let names = metadata.dimension_names().unwrap_or_default();
    tuple(metadata.shape().iter().enumerate().map(|(axis, length)| match names.get(axis) {
        Some(Some(name)) if !name.is_empty() => format!("{}: {length}", escape(name)),
        _ => length.to_string(),
    }))
}

/// `(5, 20)`, `(5..9, 20)` where lengths vary, or `(5, 20) in shards (10, 40)`.
pub(super) fn chunks(info: &NodeInfo, metadata: &ArrayMetadata) -> String {
    let stored = tuple((0..metadata.shape().len()).map(|axis| {
        match &metadata.grid().edge_lengths(axis)[..] {
            [least, .., most] => format!("{least}..{most}"),
            only => joined(only, ""),
        }
    }));
    match info.array().and_then(Array::inner_chunk_shape) {
        Some(inner) => format!("{} in shards {stored}", tuple(inner)),
        None => stored,
    }
}

/// Each codec's name and settings, from a list in either of version 3's spellings.
pub(super) fn codecs(list: Option<Json>) -> Vec<(String, Vec<(String, Json)>)> {
    let codec = |codec: Json| {
        let name = codec.get("name").unwrap_or_else(|| codec.clone());
        let settings = codec.get("configuration").and_then(|settings| settings.as_members());
        (escape(name.as_str().unwrap_or("?")), settings.unwrap_or_default())
    };
    list.and_then(|list| list.as_items()).into_iter().flatten().map(codec).collect()
}

/// `blosc(cname=lz4, clevel=5)`
pub(super) fn codec((name, settings): (String, Vec<(String, Json)>)) -> String {
    let setting = |(name, value): (String, Json)| {
        let text = match value.as_str() {
            _ if name.ends_with("codecs") && value.is_array() => {
                format!("[{}]", joined(codecs(Some(value)).into_iter().map(codec), ", "))
            }
            Some(text) => escape(text),
            None => json_line(&value),
        };
        format!("{}={text}", escape(&name))
    };
    if settings.is_empty() { name } else { name + &tuple(settings.into_iter().map(setting)) }
}

/// `1.20 MiB in 3 of 8 chunks, ratio 2.50`
pub(super) fn storage(info: &NodeInfo) -> Option<String> {
    let (storage, grid) = (info.storage()?, info.metadata()?.grid());
    let noun =
        if info.array().and_then(Array::inner_chunk_shape).is_some() { "shard" } else { "chunk" };
    let total = match grid.chunk_count().and_then(|count| count.try_into().ok()) {
        Some(count) => counted(count, noun).to_string(),
        None => format!("{} {noun}s", joined(grid.cell_counts(), " x ")),
    };
    let ratio = storage.compression_ratio().map(|ratio| format!(", ratio {ratio:.2}"));
    let (bytes, count) = (BinaryBytes(storage.stored_bytes()), storage.chunks().len());
    Some(format!("{bytes} in {count} of {total}{}", ratio.unwrap_or_default()))
}

/// One word for a node's error, the whole of which goes to standard error.
pub(super) fn fault(info: &NodeInfo) -> Option<&'static str> {
    Some(match info.error()?.kind() {
        ErrorKind::Invalid => "[invalid]",
        ErrorKind::Unsupported | ErrorKind::TooLarge => "[unsupported]",
        _ => "[unreadable]",
    })
}
