//! A paragraph for each node.

use std::io::{self, Write};

use indicatif::BinaryBytes;
use zarrkit::NodeInfo;
use zarrkit::json::{Json, escape};
use zarrkit::meta::ArrayMetadata;

use super::words;
use crate::print::{self, joined, json_line, tuple};

/// An attribute that is longer than this is set out on several lines.
const LONGEST_LINE: usize = 80;

pub(crate) fn write(nodes: &[NodeInfo], list_chunks: bool, out: &mut dyn Write) -> io::Result<()> {
    for (index, info) in nodes.iter().enumerate() {
        let kind = info.node().map(|it| format!("{}, Zarr {}", it.document().kind(), it.format()));
        let title = [Some(info.path().to_string()), kind, words::fault(info).map(str::to_owned)];
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{}", joined(title.into_iter().flatten(), "  "))?;
        for (label, text) in rows(info, list_chunks) {
            for (number, line) in text.lines().enumerate() {
                writeln!(out, "  {:12}{line}", if number == 0 { label } else { "" })?;
            }
        }
    }
    Ok(())
}

/// Each label with its lines, of which there may be none.
fn rows(info: &NodeInfo, list_chunks: bool) -> Vec<(&'static str, String)> {
    let description = info.to_json();
    let mut rows = info.metadata().map_or(Vec::new(), |it| array_rows(info, it, &description));
    rows.extend(words::storage(info).map(|text| ("stored", text)));
    if let Some(storage) = info.storage().filter(|_| list_chunks) {
        let chunks = storage.chunks().iter();
        let lines =
            chunks.map(|chunk| format!("{}  {}", tuple(chunk.cell()), BinaryBytes(chunk.size())));
        rows.push(("", joined(lines, "\n")));
    }
    let attributes = description.get("attributes").and_then(|it| it.as_members());
    rows.push(("attributes", joined(attributes.iter().flatten().map(attribute), "\n")));
    rows
}

fn array_rows(
    info: &NodeInfo,
    metadata: &ArrayMetadata,
    description: &Json,
) -> Vec<(&'static str, String)> {
    let word = |name| description.get(name).and_then(|it| it.as_str().map(escape));
    let stored_as = word("stored_type").map(|it| format!(", stored as {it}")).unwrap_or_default();
    let order = word("order").map(|it| format!(", in {it} order")).unwrap_or_default();
    let size = metadata.element_count().zip(metadata.data_type().size());
    let size = size.and_then(|(count, size)| count.checked_mul(size as u64)).map(BinaryBytes);
    let fill = info.fill_value().map_or("none".into(), |value| value.to_string());
    let codecs = words::codecs(description.get("codecs")).into_iter().map(words::codec);
    vec![
        ("shape", words::shape(metadata)),
        ("type", format!("{}{stored_as}", metadata.data_type())),
        ("size", joined(size, "")),
        ("fill value", fill),
        ("chunks", words::chunks(info, metadata) + &order),
        ("codecs", joined(codecs, "\n")),
    ]
}

fn attribute((name, value): &(String, Json)) -> String {
    let line = json_line(value);
    format!(
        "{}: {}",
        escape(name),
        if line.len() > LONGEST_LINE { print::json(value) } else { line }
    )
}
