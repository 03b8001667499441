//! The adapter for zarrs.

mod create;

use std::error::Error;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rlimit::Resource;
use serde_json::{Value, json};
use zarr_conformance::protocol::{
    self, Axis, Description, Hello, Message, Place, Rejection, Reply, Request, Selection, Values,
};
use zarrs::array::{Array, ArrayBytes, ArraySubset, DataType};
use zarrs::config::MetadataRetrieveVersion;
use zarrs::filesystem::FilesystemStore;
use zarrs::group::Group;
use zarrs::plugin::ExtensionName;
use zarrs::storage::{ReadableListableStorage, ReadableListableStorageTraits, StoreKey};
use zarrs_zip::ZipStorageAdapter;

/// Some stores claim sizes that a reader would try to allocate. That should fail it, not the machine.
const MEMORY_LIMIT: u64 = 8 << 30;

enum Node {
    Array(Box<Array<dyn ReadableListableStorageTraits>>),
    Group(Box<Group<dyn ReadableListableStorageTraits>>),
}

enum Refusal {
    Rejected(Box<dyn Error>),
    Unsupported(&'static str),
}

impl<E: Error + 'static> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Rejected(error.into())
    }
}

fn main() -> io::Result<()> {
    Resource::DATA.set(MEMORY_LIMIT, MEMORY_LIMIT)?;
    protocol::serve_messages(|message| match answer(message) {
        Ok(answer) => Reply::Ok(answer),
        Err(Refusal::Rejected(error)) => {
            Reply::Rejected(Rejection { message: error.to_string(), rules: Vec::new() })
        }
        Err(Refusal::Unsupported(feature)) => Reply::Unsupported { message: feature.into() },
    })
}

fn answer(message: Message) -> Result<Value, Refusal> {
    let request = match message {
        Message::Request { request, .. } => request,
        Message::Create(request) => return create::create(request).map(|()| json!({})),
    };
    Ok(match request {
        Request::Hello { .. } => json!(Hello {
            name: "zarrs".into(),
            version: zarrs::version::version_str().into(),
            supports: ["selections", "describe", "create"].map(String::from).into(),
        }),
        Request::Read { place, selection } => json!(read(&place, selection)?),
        Request::Describe(place) => json!(describe(&place)?),
        Request::Write { .. } => return Err(Refusal::Unsupported("rewriting a case")),
    })
}

fn storage(path: &Path) -> Result<ReadableListableStorage, Refusal> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_file() => {
            let folder = Arc::new(FilesystemStore::new(folder)?);
            Ok(Arc::new(ZipStorageAdapter::new(folder, StoreKey::new(name.to_string_lossy())?)?))
        }
        _ => Ok(Arc::new(FilesystemStore::new(path)?)),
    }
}

fn open(place: &Place) -> Result<Node, Refusal> {
    let version = match place.format.as_str() {
        "v2" => MetadataRetrieveVersion::V2,
        "v3" => MetadataRetrieveVersion::V3,
        _ => return Err(Refusal::Unsupported("the 2022 draft of v3")),
    };
    let (storage, path) = (storage(&place.store)?, format!("/{}", place.node));
    match Array::open_opt(storage.clone(), &path, &version) {
        Ok(array) => Ok(Node::Array(array.into())),
        Err(error) => {
            Ok(Node::Group(Group::open_opt(storage, &path, &version).or(Err(error))?.into()))
        }
    }
}

fn read(place: &Place, selection: Option<Selection>) -> Result<Values, Refusal> {
    let Node::Array(array) = open(place)? else { return Ok(Values::default()) };
    let (subset, shape) = match selection {
        None => (array.subset_all(), array.shape().into()),
        Some(Selection::Axes(axes)) => as_box(&axes)?,
        Some(Selection::Points(_)) => return Err(Refusal::Unsupported("points")),
    };
    let bytes = canonical(array.retrieve_array_subset(&subset)?, array.data_type())?;
    Ok(Values { shape, bytes })
}

/// The box that these axes select, and its shape without the axes that an index drops.
fn as_box(axes: &[Axis]) -> Result<(ArraySubset, Vec<u64>), Refusal> {
    let (mut ranges, mut shape) = (Vec::new(), Vec::new());
    for axis in axes {
        match *axis {
            Axis::Index(index) => ranges.push(index..index + 1),
            Axis::Slice { start, stop, step: 1 } => {
                ranges.push(start..stop);
                shape.push(stop - start);
            }
            _ => return Err(Refusal::Unsupported("steps and lists of indices")),
        }
    }
    Ok((ArraySubset::new_with_ranges(&ranges), shape))
}

fn canonical(elements: ArrayBytes<'_>, data_type: &DataType) -> Result<Vec<u8>, Refusal> {
    const { assert!(cfg!(target_endian = "little"), "zarrs gives elements in native order") };
    if data_type.is_fixed() {
        let mask = value_bits(&data_type.name_v3().unwrap_or_default());
        return Ok(elements.into_fixed()?.iter().map(|byte| byte & mask).collect());
    }
    let (bytes, offsets) = elements.into_variable()?.into_parts();
    let items = offsets.windows(2).map(|ends| &bytes[ends[0]..ends[1]]);
    Ok(items.flat_map(|item| [&(item.len() as u32).to_le_bytes(), item].concat()).collect())
}

/// The bits of each byte that carry a value of this type.
fn value_bits(name: &str) -> u8 {
    match name.trim_start_matches("complex_").split('_').next() {
        Some("int2" | "uint2") => 0x03,
        Some("int4" | "uint4" | "float4") => 0x0f,
        Some("float6") => 0x3f,
        _ => 0xff,
    }
}

fn describe(place: &Place) -> Result<Description, Refusal> {
    Ok(match open(place)? {
        Node::Array(array) => Description {
            attributes: Some(json!(array.attributes())),
            dimension_names: array.dimension_names().as_ref().map(|names| json!(names)),
            ..Description::default()
        },
        Node::Group(group) => Description {
            attributes: Some(json!(group.attributes())),
            children: Some(
                group.children(false)?.iter().map(|child| child.name().to_string()).collect(),
            ),
            ..Description::default()
        },
    })
}
