//! The adapter for zarrkit. It never answers `unsupported`: every error is a rejection.
//!
//! Given a URL, it reaches every store through that. With `--read-only` after it, it writes none.

mod create;
mod mirror;

use std::path::Path;
use std::{env, io};

use serde_json::{Value, json};
use zarr_array::schedule::BlockOn;
use zarr_conformance::protocol::{
    self, Axis, Description, Hello, Message, NewNode, Place, Rejection, Reply, Request, Values,
};
use zarrkit::{Array, Data, Diagnostic, Group, Index, Location, Node, Result, Selection};

use crate::mirror::Mirror;

fn main() -> io::Result<()> {
    let mut mirror = env::args().nth(1).map(Mirror::new);
    let writes = !env::args().any(|argument| argument == "--read-only");
    protocol::serve_messages(|message| match answer(message, mirror.as_mut(), writes) {
        Ok(answer) => Reply::Ok(answer),
        Err(error) => Reply::Rejected(Rejection {
            message: error.to_string(),
            rules: codes(&error.diagnostics()),
        }),
    })
}

fn answer(message: Message, mut mirror: Option<&mut Mirror>, writes: bool) -> Result<Value> {
    let request = match message {
        // The hints are not used, since zarrkit needs none.
        Message::Request { request, .. } => request,
        Message::Create(new) => {
            return fill(&new.store, mirror, |store| create::create(store, &new));
        }
    };
    let mut node_at = |place: &Place| match &mut mirror {
        Some(mirror) => mirror.open(&place.store, &place.node),
        None => open(&place.store, &place.node),
    };
    Ok(match request {
        Request::Hello { .. } => json!(Hello {
            name: "zarrkit".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            supports: ["selections", "describe"]
                .into_iter()
                .chain(["write", "create"].into_iter().filter(|_| writes))
                .map(String::from)
                .collect(),
        }),
        Request::Read { place, selection } => json!(read(node_at(&place)?, selection)?),
        Request::Describe(place) => json!(describe(node_at(&place)?)?),
        Request::Write { store, like, nodes, .. } => {
            fill(&store, mirror, |store| nodes.iter().try_for_each(|new| write(store, &like, new)))?
        }
    })
}

/// Has `write` make a store, at its URL if it has one.
fn fill(
    store: &Path,
    mirror: Option<&mut Mirror>,
    write: impl Fn(&Path) -> Result<()>,
) -> Result<Value> {
    mirror.map_or_else(|| write(store), |mirror| mirror.write(store, &write))?;
    Ok(json!({}))
}

/// The format that the runner states is not used, so that detecting it is tested too.
fn open(store: &Path, node: &str) -> Result<Node> {
    Node::open(Location::from(store).at(node))
}

fn read(node: Node, selection: Option<protocol::Selection>) -> Result<Values> {
    if !node.is_array() {
        return node.into_group().map(|_| Values::default());
    }
    let selection = match selection {
        None => Selection::all(),
        Some(protocol::Selection::Points(points)) => Selection::points(points),
        Some(protocol::Selection::Axes(axes)) => axes.into_iter().map(index).collect(),
    };
    let data: Data = node.into_array()?.read(selection)?;
    let mut bytes = Vec::new();
    data.write_canonical(&mut bytes).expect("a Vec takes any bytes");
    Ok(Values { shape: data.shape().into(), bytes })
}

fn index(axis: Axis) -> Index {
    match axis {
        Axis::Index(index) => index.into(),
        Axis::List(list) => list.into(),
        Axis::Slice { start, stop, step } => Index::from(start..stop).step(step.cast_signed()),
    }
}

fn describe(node: Node) -> Result<Description> {
    let common = Description { attributes: node.attributes().ok(), ..Description::default() };
    if node.is_array() {
        let array = node.into_array()?;
        if array.metadata().with_nested_keys().is_some() {
            // Only the keys show this deviation.
            array.check_all_keys().block_on()?;
        }
        return Ok(Description {
            data_type: array.data_type().to_v3().ok().map(with_usual_names),
            dimension_names: array.metadata().dimension_names().map(|names| json!(names)),
            deviations: Some(codes(array.deviations())),
            ..common
        });
    }
    let group = node.into_group()?;
    let name = |child: &Node| child.path().as_str().rsplit('/').next().map(String::from);
    let children = match group.children() {
        // A web server has no listing, and not every group has consolidated metadata.
        Err(error) if cannot_list(&error) => None,
        children => Some(children?.iter().filter_map(name).collect()),
    };
    Ok(Description { children, deviations: Some(codes(group.node().deviations())), ..common })
}

fn cannot_list(error: &zarrkit::Error) -> bool {
    error.store_error().is_some_and(|error| error.kind() == zarrkit::store::ErrorKind::Unsupported)
}

/// The cases give raw bytes under one name, whichever the store uses.
fn with_usual_names(mut data_type: Value) -> Value {
    if data_type["name"] == "raw_bytes" {
        let length = data_type["configuration"]["length_bytes"].as_u64().unwrap_or_default();
        return json!(format!("r{}", 8 * length));
    }
    let fields = data_type.pointer_mut("/configuration/fields").and_then(Value::as_array_mut);
    for field in fields.into_iter().flatten() {
        field["data_type"] = with_usual_names(field["data_type"].take());
    }
    data_type
}

fn write(store: &Path, like: &Path, new: &NewNode) -> Result<()> {
    let (model, location) = (open(like, &new.node)?, Location::from(store).at(&new.node));
    if !model.is_array() {
        let attributes: Value = model.attributes()?;
        return Group::builder()
            .format(model.format())
            .attributes(attributes)
            .create(location)
            .map(drop);
    }
    let array = model.into_array()?.create_like(location)?;
    let mut parts = new.parts.iter();
    parts
        .try_for_each(|part| write_box(&array, &part.start, &part.values.shape, &part.values.bytes))
}

fn write_box(array: &Array, start: &[u64], shape: &[u64], bytes: &[u8]) -> Result<()> {
    let region: Selection =
        start.iter().zip(shape).map(|(&start, length)| start..start + length).collect();
    array.write(region, &Data::from_canonical(array.data_type().clone(), shape, bytes)?)
}

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().map(|diagnostic| diagnostic.rule().code().into()).collect()
}
