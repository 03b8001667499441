//! Metadata. An input is documents with a byte 1 between them, each after a line that holds its key.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use walkdir::WalkDir;
use zarrkit::json::{Json, Report};
use zarrkit::meta::{ArrayMetadata, Consolidated, NodeDocument, NodeMetadata};
use zarrkit::{
    Array, Config, Data, Diagnostic, Digester, Format, Location, MemoryStore, Migrator, NodePath,
    Selection, Surveyor, Validator,
};

use crate::{INPUT_BYTES, accepted, choices, limits, printable, suite};

const SEPARATOR: u8 = 1;
/// The limit on the length of a number.
const MOST_DIGITS: usize = 4300;
const FORMATS: [Format; 3] = [Format::V2, Format::V3, Format::Draft];

type Documents<'a> = BTreeMap<&'a str, &'a [u8]>;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let entry = |key: &str, text: &[u8]| {
        let compact = serde_json::from_slice(text).map(|json: Value| json.to_string());
        // Text that is not plain JSON is what its case is about.
        [key.as_bytes(), b"\n", compact.as_ref().map_or(text, String::as_bytes)].concat()
    };
    let stores = suite::stores().map(|store| {
        let document = |file: walkdir::DirEntry| {
            let key = file.path().strip_prefix(&store).ok()?.to_str()?;
            let name = file.file_name().to_str()?;
            (name.ends_with(".json") || name.starts_with(".z")).then_some(())?;
            Some(entry(key, &suite::small_file(file.path())?))
        };
        WalkDir::new(&store)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter_map(document)
            .collect()
    });
    let vectors = suite::vectors().filter_map(|given| {
        let text = |json: &Value| json.as_str().map_or(json.to_string(), Into::into);
        let documents = given.get("documents")?.as_object()?.iter();
        Some(documents.map(|(key, json)| entry(key, text(json).as_bytes())).collect())
    });
    let seeds = stores.chain(vectors).map(|entries: Vec<Vec<u8>>| entries.join(&SEPARATOR));
    seeds.filter(|seed| seed.len() <= INPUT_BYTES).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let entries = input.split(|&byte| byte == SEPARATOR).filter_map(|entry| {
        let (key, text) = entry.split_at(entry.iter().position(|&byte| byte == b'\n')?);
        Some((str::from_utf8(key).ok()?, &text[1..]))
    });
    let (documents, store): (Documents, _) = (entries.collect(), MemoryStore::new());
    for (key, text) in &documents {
        accepted(store.insert(key, text.to_vec()))?;
        let json = check_json(key, text)?;
        for format in FORMATS {
            if let Some((path, _)) = format.parse_document_key(key) {
                check_node(format, &path, &documents);
            }
            if format.consolidated_key(&NodePath::root()).as_deref() == Some(key) {
                check_consolidated(format, &json);
            }
        }
    }
    let config = Config::default().with_limits(limits()).with_threads(1);
    let root = Location::new(store).with_config(config);
    // One job an input keeps the fuzzer quick.
    match choices(input).u8(..5) {
        0 => {
            let validation = accepted(Validator::new(root).data(true).run())?;
            validation.findings().iter().for_each(|finding| is_placed(finding.diagnostic()));
        }
        1 => accepted(accepted(Migrator::new(root).plan())?.run())?,
        2 => drop(accepted(Digester::new(root).run())?),
        _ => {
            let nodes = accepted(Surveyor::new(root).storage(true).run())?;
            nodes.iter().filter_map(|node| node.error()).for_each(printable);
            nodes.iter().filter_map(|node| node.array()).try_for_each(reads_as_its_fill_value)?;
        }
    }
    Some(())
}

/// A document is kept byte for byte, and means what serde_json takes it to mean.
fn check_json(key: &str, text: &[u8]) -> Option<Json> {
    let mut report = Report::default();
    let ours = placed(Json::parse(key, text, &limits(), &mut report));
    report.iter().for_each(is_placed);
    match (&ours, serde_json::from_slice::<Value>(text)) {
        (Some(ours), Ok(theirs)) => assert_eq!(ours.to_value(), theirs),
        (None, Ok(theirs)) => assert!(text.len() > MOST_DIGITS, "{theirs} is refused"),
        (Some(_), Err(error)) => {
            let is_its_limit =
                ["range", "recursion"].iter().any(|it| error.to_string().contains(it));
            assert!(is_its_limit || !report.is_empty(), "accepted despite: {error}");
        }
        (None, Err(_)) => {}
    }
    ours.inspect(|json| assert_eq!(json.stored_text().as_bytes(), text))
}

fn check_node(format: Format, path: &NodePath, documents: &Documents) -> Option<()> {
    let (get, report) = (|key: &str| documents.get(key), &mut Report::default());
    let node = placed(NodeDocument::from_stored(format, path, get, &limits(), report))??;
    for (key, text) in node.documents(path) {
        assert_eq!(documents[&*key], text);
    }
    let attributes = json!({"é": [1, {"\n": null}]});
    let edited = node.with_attributes(&attributes).unwrap();
    assert_eq!(read_back(&edited).attributes().to_value(), attributes);

    let metadata = placed(node.metadata(&vector_harness::types(), &limits(), report));
    report.iter().for_each(is_placed);
    if let NodeMetadata::Array(array) = metadata? {
        check_grid(&array);
        let builder = array.to_builder().types(vector_harness::types()).limits(limits());
        let conforming = read_back(placed(builder.build())?.document());
        let again = conforming.array(&vector_harness::types(), &limits(), report).unwrap();
        assert_eq!((again.shape(), again.data_type()), (array.shape(), array.data_type()));
        assert_eq!(again.grid().cell_counts(), array.grid().cell_counts());
        assert_eq!(again.key_encoding(), array.key_encoding());
        assert!(array.data_type().has_objects() || again.fill_value() == array.fill_value());
        let grown: Vec<u64> = array.shape().iter().map(|length| length.saturating_add(7)).collect();
        check_grid(&placed(array.with_shape(&grown))?);
    }
    Some(())
}

fn read_back(node: &NodeDocument) -> NodeDocument {
    let root = NodePath::root();
    let written: BTreeMap<_, _> = node.documents(&root).into_iter().collect();
    let (get, report) = (|key: &str| written.get(key), &mut Report::default());
    NodeDocument::from_stored(node.format(), &root, get, &limits(), report).unwrap().unwrap()
}

fn last_element(shape: &[u64]) -> Option<Vec<u64>> {
    shape.iter().map(|length| length.checked_sub(1)).collect()
}

/// The last element lies in the last cell, whose key names it.
fn check_grid(array: &ArrayMetadata) {
    let (grid, Some(last)) = (array.grid(), last_element(array.shape())) else { return };
    let cell: Vec<u64> = last.iter().enumerate().map(|(axis, &at)| grid.locate(axis, at)).collect();
    assert_eq!(last_element(grid.cell_counts()).as_ref(), Some(&cell));
    for (axis, index) in last.iter().enumerate() {
        assert!(grid.extent(axis, cell[axis]).contains(index));
    }
    let mut key = String::new();
    array.write_chunk_key(&cell, &mut key);
    assert_eq!(array.parse_chunk_key(&key), Some(cell));
}

fn check_consolidated(format: Format, json: &Json) -> Option<()> {
    let report = &mut Report::default();
    let first = placed(Consolidated::from_json(format, json, report))??;
    let written = placed(Json::parse("", &placed(first.to_bytes())?, &limits(), report))?;
    let second = Consolidated::from_json(format, &written, report).unwrap().unwrap();
    let outline = |all: &Consolidated| -> Vec<_> {
        all.iter().map(|(path, node)| (path.clone(), node.kind())).collect()
    };
    assert_eq!(outline(&first), outline(&second));
    Some(())
}

/// No input has chunks, and writing one shows that the codecs that were bound can work.
fn reads_as_its_fill_value(array: &Array) -> Option<()> {
    let Some(last) = last_element(array.shape()) else { return Some(()) };
    let selection = Selection::from_iter(last);
    let data: Data = accepted(array.read(&selection))?;
    assert_eq!(data.elements().get(0), Some(array.fill_value().bytes()));
    accepted(array.write(&selection, &data))
}

fn placed<T>(result: zarrkit::json::Result<T>) -> Option<T> {
    result.map_err(|error| error.diagnostics().iter().for_each(is_placed)).ok()
}

/// A diagnostic can be printed with the text that it points at.
fn is_placed(diagnostic: &Diagnostic) {
    printable(diagnostic);
    if let Some((span, text)) = diagnostic.span().zip(diagnostic.source_text()) {
        assert!(text.get(span).is_some(), "{diagnostic}");
    }
}
