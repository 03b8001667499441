//! The plain chain against the conformance suite, and the pipeline against the plain chain.

mod clauses;
mod oracle;
mod stores;
mod strategies;
mod vectors;

use serde_json::{Value, json};
use zarr_codecs::reference::{Chain, Element, Error, Representation};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;

const CODECS: [&str; 7] =
    ["bytes", "crc32c", "scale_offset", "sharding_indexed", "transpose", "vlen-bytes", "vlen-utf8"];

/// The v3 form of a v2 array's type, order and codecs, if it has one among [`CODECS`].
fn lowered(stored: &StoredType, order: Option<Vec<usize>>, codecs: &[Value]) -> Option<Value> {
    let mut chain = Vec::from_iter(order.map(|it| codec("transpose", json!({"order": it}))));
    if stored.size().is_some() {
        let endian = if stored.uniform_order()? == ByteOrder::Big { "big" } else { "little" };
        chain.push(codec("bytes", json!({"endian": endian})));
    }
    for v2 in codecs {
        let is_as_in_v3 = v2["location"] != "start" && CODECS.iter().any(|name| v2["id"] == *name);
        chain.push(is_as_in_v3.then(|| v2["id"].clone())?);
    }
    Some(chain.into())
}

fn codec(name: &str, settings: Value) -> Value {
    json!({"name": name, "configuration": settings})
}

/// The elements in the suite's canonical bytes.
fn split(mut canonical: &[u8], data_type: &DataType) -> Vec<Element> {
    let mut elements = Vec::new();
    while !canonical.is_empty() {
        let size = data_type.size().unwrap_or_else(|| {
            u32::from_le_bytes(canonical.split_off(..4).unwrap().try_into().unwrap()) as usize
        });
        elements.push(canonical.split_off(..size).unwrap().to_vec());
    }
    elements
}

/// The canonical bytes of elements.
fn join(elements: &[Element], data_type: &DataType) -> Vec<u8> {
    let prefixed = |it: &Element| [&(it.len() as u32).to_le_bytes()[..], it].concat();
    if data_type.size().is_some() {
        elements.concat()
    } else {
        elements.iter().flat_map(prefixed).collect()
    }
}

/// An element in the other of native and little-endian order, which differ only on some machines.
fn reordered(element: &[u8], data_type: &DataType) -> Element {
    let mut other = element.to_vec();
    if ByteOrder::NATIVE == ByteOrder::Big && data_type.has_byte_order() {
        StoredType::new(data_type.clone(), ByteOrder::Little).to_memory(element, &mut other);
    }
    other
}

fn fill_element(fill: &FillValue) -> Element {
    reordered(fill.bytes(), fill.data_type())
}

/// Each combination of one index from each list, in C order.
fn combinations(axes: impl IntoIterator<Item: IntoIterator<Item = u64> + Clone>) -> Vec<Vec<u64>> {
    axes.into_iter().fold(vec![vec![]], |starts, axis| {
        let longer =
            |start: Vec<u64>| axis.clone().into_iter().map(move |it| [&start[..], &[it]].concat());
        starts.into_iter().flat_map(longer).collect()
    })
}

fn flat_index(position: &[u64], shape: &[u64]) -> usize {
    position.iter().zip(shape).fold(0, |flat, (index, length)| flat * length + index) as usize
}

fn bind(codecs: &Value, shape: &[u64], fill: &FillValue) -> Result<Chain, Error> {
    let shape: Vec<_> = shape.iter().map(|&it| it.try_into().unwrap_or(usize::MAX)).collect();
    Chain::new(codecs, Representation::new(&shape, fill.data_type().clone(), fill_element(fill))?)
}
