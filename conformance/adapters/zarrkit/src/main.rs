//! The adapter for zarrkit. It never answers `unsupported`: every error is a rejection.

use std::io;
use std::path::Path;

use serde_json::{Value, json};
use zarr_conformance::protocol::{
    self, Axis, Description, Hello, NewNode, Place, Rejection, Reply, Request, Values,
};
use zarrkit::{Data, Diagnostic, Group, Index, Location, Node, Result, Selection};

fn main() -> io::Result<()> {
    protocol::serve(|request| match answer(request) {
        Ok(answer) => Reply::Ok(answer),
        Err(error) => Reply::Rejected(Rejection {
            message: error.to_string(),
            rules: codes(&error.diagnostics()),
        }),
    })
}

fn answer(request: Request) -> Result<Value> {
    Ok(match request {
        Request::Hello { .. } => json!(Hello {
            name: "zarrkit".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            supports: ["selections", "describe", "write"].map(String::from).into(),
        }),
        Request::Read { place, selection } => json!(read(&place, selection)?),
        Request::Describe(place) => json!(describe(&place)?),
        Request::Write { store, like, nodes, .. } => {
            nodes.iter().try_for_each(|new| write(&store, &like, new))?;
            json!({})
        }
    })
}

/// The format that the runner states is not used, so that detecting it is tested too.
fn open(store: &Path, node: &str) -> Result<Node> {
    Node::open(Location::from(store).at(node))
}

fn read(place: &Place, selection: Option<protocol::Selection>) -> Result<Values> {
    let node = open(&place.store, &place.node)?;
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

fn describe(place: &Place) -> Result<Description> {
    let node = open(&place.store, &place.node)?;
    let common = Description { attributes: node.attributes().ok(), ..Description::default() };
    if node.is_array() {
        let array = node.into_array()?;
        return Ok(Description {
            data_type: array.data_type().to_v3().ok().map(with_usual_names),
            dimension_names: array.metadata().dimension_names().map(|names| json!(names)),
            deviations: Some(codes(array.deviations())),
            ..common
        });
    }
    let group = node.into_group()?;
    let name = |child: &Node| child.path().as_str().rsplit('/').next().map(String::from);
    Ok(Description {
        children: Some(group.children()?.iter().filter_map(name).collect()),
        deviations: Some(codes(group.node().deviations())),
        ..common
    })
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
    new.parts.iter().try_for_each(|part| {
        let Values { shape, bytes } = &part.values;
        let region: Selection =
            part.start.iter().zip(shape).map(|(&start, length)| start..start + length).collect();
        array.write(region, &Data::from_canonical(array.data_type().clone(), shape, bytes)?)
    })
}

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().map(|diagnostic| diagnostic.rule().code().into()).collect()
}
