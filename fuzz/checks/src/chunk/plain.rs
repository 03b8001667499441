//! The formats of shards and of variable-length elements, read in the plainest way.

use serde_json::{Value, json};

use super::bound::{Chunk, Values, lengths};

/// The chunk's codec, if it has only one.
pub(super) fn only_codec(given: &Value) -> Option<&Value> {
    given["codecs"].as_array().filter(|codecs| codecs.len() == 1)?.first()
}

/// A count, then each element after its length.
pub(super) fn vlen(chunk: &Chunk, mut stored: &[u8]) -> Option<Option<Values>> {
    let given = chunk.given();
    let codec = only_codec(&given).filter(|_| given["order"] != "F")?;
    let name = codec[if given.get("dtype").is_some() { "id" } else { "name" }].as_str()?;
    ["vlen-utf8", "vlen-bytes"].contains(&name).then_some(())?;
    let word = |rest: &mut &[u8]| Some(u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?));
    let mut read = || {
        let count =
            word(&mut stored).filter(|&it| u64::from(it) == chunk.spec().element_count())?;
        let element = |_| {
            let len = word(&mut stored)? as usize;
            let bytes = stored.split_off(..len)?;
            (name == "vlen-bytes" || str::from_utf8(bytes).is_ok()).then(|| bytes.to_vec())
        };
        let all = (0..count).map(element).collect::<Option<_>>()?;
        stored.is_empty().then_some(Values::Varying(all))
    };
    Some(read())
}

/// An index of little-endian pairs with no checksum. Each inner chunk is decoded as a chunk by itself.
pub(super) fn shard(chunk: &Chunk, stored: &[u8]) -> Option<Option<Values>> {
    let mut given = chunk.given();
    let settings = only_codec(&given)?.get("configuration")?.clone();
    (settings["index_codecs"] == bare_index() && given.get("dtype").is_none()).then_some(())?;
    let inner_shape = lengths(&(&settings["chunk_shape"]).into())?;
    (given["shape"], given["codecs"]) = (json!(inner_shape), settings["codecs"].clone());
    let mut inner = Chunk::bind(given.to_string().as_bytes())?;
    let spec = chunk.spec();
    (inner.spec().fill_value() == spec.fill_value()).then_some(())?;

    let index_len = 16 * (spec.element_count() / inner.spec().element_count()) as usize;
    let Some(rest) = stored.len().checked_sub(index_len) else { return Some(None) };
    let (index, body) = match settings["index_location"] == "start" {
        true => (&stored[..index_len], index_len..stored.len()),
        false => (&stored[rest..], 0..rest),
    };
    let decode = |&[offset, len]: &[[u8; 8]; 2]| {
        let [offset, len] = [offset, len].map(u64::from_le_bytes);
        if [offset, len] == [u64::MAX; 2] {
            return Some(None);
        }
        let range = offset as usize..offset.checked_add(len)? as usize;
        (body.start <= range.start && range.end <= body.end).then_some(())?;
        inner.decode(&stored[range], &inner.all(), 0).map(Some)
    };
    let chunks: Option<Vec<_>> = index.as_chunks().0.as_chunks().0.iter().map(decode).collect();
    Some(chunks.map(|chunks| {
        let element = |position: u64| {
            let (mut cell, mut within, mut stride) = (0, 0, spec.element_count());
            for (outer, inner) in spec.shape().iter().zip(&inner_shape) {
                stride /= outer;
                let index = position / stride % outer;
                (cell, within) =
                    (cell * (outer / inner) + index / inner, within * inner + index % inner);
            }
            chunks[cell as usize]
                .as_ref()
                .map_or(spec.fill_value().bytes(), |it| it.get(within as usize))
        };
        Values::new(spec.data_type().size(), (0..spec.element_count()).map(element))
    }))
}

/// The codecs of an index that a mutation can change without breaking a checksum.
pub(super) fn bare_index() -> Value {
    json!([{"name": "bytes", "configuration": {"endian": "little"}}])
}
