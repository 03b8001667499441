//! OME-Zarr's rules and edits, on hierarchies of documents alone.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zarr_conventions::dtype::DataType;
use zarr_conventions::meta::{ArrayMetadataBuilder, Format, GroupMetadata, NodeDocument, NodePath};
use zarr_conventions::ome::{Crop, Group, Image, Pyramid, Window, unversioned};

/// Groups by their paths. Each has the arrays `0` and `1` below it, of 8 by 8 and 4 by 4.
struct Hierarchy(BTreeMap<NodePath, NodeDocument>);

impl Hierarchy {
    fn new(format: Format, groups: &[(&str, Value)]) -> Self {
        let mut nodes = BTreeMap::new();
        for (path, attributes) in groups {
            let path = NodePath::new(path).unwrap();
            for (name, length) in [("0", 8), ("1", 4)] {
                let array = ArrayMetadataBuilder::new(format, &[length; 2], DataType::UINT8);
                let array = array.dimension_names([Some("y"), Some("x")]).build().unwrap();
                nodes.insert(path.child(name).unwrap(), array.document().clone());
            }
            let group = GroupMetadata::new(format).with_attributes(attributes).unwrap();
            nodes.insert(path, group.document().clone());
        }
        Self(nodes)
    }

    fn codes(&self) -> Vec<&'static str> {
        let nodes = |path: &NodePath| self.0.get(path).cloned();
        let groups = self.0.iter().filter_map(|(path, node)| Group::new(path, node, &nodes));
        let mut codes: Vec<_> =
            groups.flat_map(|it| it.check()).map(|it| it.rule().code()).collect();
        codes.dedup();
        codes
    }

    fn root_in(&self, format: Format) -> Result<Value, String> {
        let (root, nodes) = (NodePath::root(), |path: &NodePath| self.0.get(path).cloned());
        let converted = Group::new(&root, &self.0[&root], &nodes).unwrap().to_format(format);
        converted.map(|it| it.attributes().to_value()).map_err(|error| error.to_string())
    }
}

fn axes() -> Value {
    json!([{"name": "y", "type": "space"}, {"name": "x", "type": "space"}])
}

fn image() -> Value {
    let level = |path, size| json!({"path": path, "coordinateTransformations": [{"type": "scale", "scale": [size, size]}]});
    json!({"multiscales": [{"axes": axes(), "datasets": [level("0", 1), level("1", 2)]}]})
}

fn image_0_6(link: Value) -> Value {
    let level = |path, size| {
        let mapping = json!({"type": "scale", "scale": [size, size], "input": {"path": path}, "output": {"name": "own"}});
        json!({"path": path, "coordinateTransformations": [mapping]})
    };
    let link =
        with(with(link, "/input", json!({"name": "own"})), "/output", json!({"name": "atlas"}));
    json!({"ome": {"version": "0.6", "multiscales": [{
        "coordinateSystems": [{"name": "own", "axes": axes()}, {"name": "atlas", "axes": axes()}],
        "datasets": [level("0", 1), level("1", 2)],
        "coordinateTransformations": [link],
    }]}})
}

/// `json` with the member at `pointer` set.
fn with(mut json: Value, pointer: &str, value: Value) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    json.pointer_mut(parent).unwrap()[name] = value;
    json
}

fn in_0_5(members: Value) -> Value {
    json!({"ome": with(members, "/version", json!("0.5"))})
}

#[test]
fn each_fault_of_an_image_has_its_rule_in_both_versions() {
    let window = json!({"min": 0, "max": 1, "start": 0, "end": 1});
    let steps = "/multiscales/0/datasets/1/coordinateTransformations";
    let faults = [
        ("/multiscales/0/name", json!("sound"), vec![]),
        ("/multiscales/0/datasets", json!([]), vec!["ome-multiscales"]),
        ("/multiscales/0/datasets/1/path", json!("2"), vec!["ome-node-missing"]),
        ("/multiscales/0/axes/1/type", json!("time"), vec!["ome-axes"]),
        (steps, json!([{"type": "scale", "scale": [2]}]), vec!["ome-transformation"]),
        (
            steps,
            json!([{"type": "translation", "translation": [2, 2]}]),
            vec!["ome-transformation"],
        ),
        (steps, json!([{"type": "scale", "scale": [0.5, 0.5]}]), vec!["ome-level"]),
        ("/omero", json!({"channels": [{"color": "red", "window": window}]}), vec!["ome-omero"]),
        (
            "/omero",
            json!({"channels": [{"color": "#FF0000", "window": window}]}),
            vec!["ome-spelling"],
        ),
        ("/omero", json!({"channels": [{"color": "FF0000"}]}), vec!["ome-incomplete"]),
        (
            "/image-label",
            json!({"colors": [{"label-value": 1}, {"label-value": 1}]}),
            vec!["ome-label"],
        ),
    ];
    for (pointer, value, expected) in faults {
        let members = with(image(), pointer, value);
        assert_eq!(
            Hierarchy::new(Format::V2, &[("", members.clone())]).codes(),
            expected,
            "{members}"
        );
        assert_eq!(
            Hierarchy::new(Format::V3, &[("", in_0_5(members))]).codes(),
            expected,
            "{pointer}"
        );
    }
}

#[test]
fn a_version_goes_with_its_format() {
    assert_eq!(Hierarchy::new(Format::V3, &[("", image())]).codes(), ["ome-version"]);
    assert_eq!(Hierarchy::new(Format::V2, &[("", in_0_5(image()))]).codes(), ["ome-version"]);
    let early = json!({"multiscales": [{"version": "0.2", "datasets": [{"path": "0"}]}]});
    assert_eq!(Hierarchy::new(Format::V2, &[("", early)]).codes(), ["ome-not-checked"]);
}

#[test]
fn everyday_names_do_not_make_a_group_omes() {
    let attributes = json!({
        "labels": ["cat", "dog"], "series": ["a"], "plate": {"rows": 8}, "well": {"depth": 120},
        "omero": {}, "ome": "no", "multiscales": [{"datasets": [{"path": "9"}], "type": "reduce"}],
    });
    let hierarchy = Hierarchy::new(Format::V2, &[("", attributes)]);
    let root = NodePath::root();
    assert!(
        Group::new(&root, &hierarchy.0[&root], &|path| hierarchy.0.get(path).cloned()).is_none()
    );
}

#[test]
fn a_plate_agrees_with_its_wells() {
    let plate = json!({"plate": {
        "acquisitions": [{"id": 1}], "rows": [{"name": "A"}], "columns": [{"name": "1"}],
        "wells": [{"path": "A/1", "rowIndex": 0, "columnIndex": 0}],
    }});
    let well = json!({"well": {"images": [{"path": "f", "acquisition": 1}]}});
    let codes = |plate: &Value, well: &Value| {
        let groups = [("", plate.clone()), ("A/1", well.clone()), ("A/1/f", image())];
        Hierarchy::new(Format::V2, &groups).codes()
    };
    assert_eq!(codes(&plate, &well), [""; 0]);
    assert_eq!(
        codes(&with(plate.clone(), "/plate/wells/0/rowIndex", json!(1)), &well),
        ["ome-plate"]
    );
    assert_eq!(
        codes(&plate, &with(well.clone(), "/well/images/0/acquisition", json!(2))),
        ["ome-well"]
    );
    assert_eq!(
        codes(&plate, &with(well.clone(), "/well/images/0/path", json!("g"))),
        ["ome-node-missing"]
    );
}

#[test]
fn a_transformation_of_0_6_fits_the_axes_that_it_maps() {
    let part = |axis| json!({"inputAxes": [0], "outputAxes": [axis], "transformation": {"type": "scale", "scale": [2]}});
    let links = [
        (json!({"type": "rotation", "rotation": [[0, 1], [-1, 0]]}), true),
        (json!({"type": "rotation", "rotation": [[0, 1], [1, 0]]}), false),
        (json!({"type": "affine", "affine": [[1, 2, 3], [4, 5, 6]]}), true),
        (json!({"type": "affine", "affine": [[1, 2], [4, 5]]}), false),
        (json!({"type": "affine", "path": "1"}), false),
        (json!({"type": "mapAxis", "mapAxis": [1, 0]}), true),
        (json!({"type": "mapAxis", "mapAxis": [1, 1]}), false),
        (json!({"type": "projectAxis", "droppedInputs": [0], "createdOutputs": [1]}), true),
        (json!({"type": "projectAxis", "createdOutputs": [0]}), false),
        (json!({"type": "byDimension", "transformations": [part(1), part(0)]}), true),
        (json!({"type": "byDimension", "transformations": [part(1), part(1)]}), false),
        (
            json!({"type": "sequence", "transformations": [{"type": "scale", "scale": [1, 2, 3]}]}),
            false,
        ),
        (json!({"type": "bijection", "forward": {"type": "identity"}}), false),
    ];
    for (link, is_sound) in links {
        let expected = if is_sound { vec![] } else { vec!["ome-transformation"] };
        assert_eq!(
            Hierarchy::new(Format::V3, &[("", image_0_6(link.clone()))]).codes(),
            expected,
            "{link}"
        );
    }
    let unlinked =
        with(image_0_6(json!({})), "/ome/multiscales/0/coordinateTransformations", json!(null));
    assert_eq!(Hierarchy::new(Format::V3, &[("", unlinked)]).codes(), ["ome-transformation"]);
}

#[test]
fn a_conversion_moves_only_what_is_omes() {
    let own = |json| with(json, "/labels", json!(["the user's own"]));
    let (old, new) =
        (own(with(image(), "/multiscales/0/version", json!("0.4"))), own(in_0_5(image())));
    assert_eq!(
        Hierarchy::new(Format::V2, &[("", old.clone())]).root_in(Format::V3),
        Ok(new.clone())
    );
    assert_eq!(
        Hierarchy::new(Format::V3, &[("", new.clone())]).root_in(Format::V2),
        Ok(old.clone())
    );
    assert_eq!(unversioned(&old.into()), unversioned(&new.into()));
}

#[test]
fn what_cannot_be_converted_is_refused() {
    let refusals = [
        (Format::V2, with(image(), "/multiscales/0/version", json!("0.3")), "0.3"),
        (Format::V2, with(image(), "/ome", json!("taken")), "/ome"),
        (Format::V2, with(image(), "/multiscales/0/axes/0/name", json!("row")), "other names"),
        (Format::V2, with(image(), "/multiscales/0/datasets/1/path", json!("2")), "no array"),
        (Format::V3, with(in_0_5(image()), "/multiscales", json!({})), "multiscales"),
        (Format::V3, image_0_6(json!({"type": "identity"})), "0.6"),
    ];
    for (format, attributes, expected) in refusals {
        let other = if format == Format::V2 { Format::V3 } else { Format::V2 };
        let error = Hierarchy::new(format, &[("", attributes)]).root_in(other).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

fn shape_of(path: &str) -> Option<Vec<u64>> {
    Some(vec![if path == "0" { 8 } else { 4 }; 2])
}

#[test]
fn a_crop_keeps_what_overlaps_it_in_its_place() {
    let image = Image::read(&image_0_6(json!({"type": "identity"})).into()).unwrap().unwrap();
    let crop = Crop::new(
        image.multiscale(),
        &[8, 8],
        [Window::from(3..7), Window { start: 2, stop: 8, step: 2 }],
    );
    let cropped = crop.apply(&image, shape_of).unwrap();
    assert_eq!(
        cropped.windows("1").unwrap(),
        [Window::from(1..4), Window { start: 1, stop: 4, step: 2 }]
    );
    let moved = Image::read(cropped.attributes()).unwrap().unwrap();
    let level = &moved.multiscale().levels()[1];
    assert_eq!((level.scale(), level.translation()), (&[2.0, 4.0][..], &[2.0, 2.0][..]));
    assert_eq!(
        Hierarchy::new(Format::V3, &[("", cropped.attributes().to_value())]).codes(),
        [""; 0]
    );
}

#[test]
fn planes_are_merged_once_they_are_as_close_as_pixels() {
    let axes = ["z", "y", "x"].map(|name| json!({"name": name, "type": "space"}));
    let level = json!({"path": "res09/raw", "coordinateTransformations": [{"type": "scale", "scale": [2.0, 0.5, 0.5]}]});
    let image = Image::read(&json!({"multiscales": [{"axes": axes, "datasets": [level]}]}).into());
    let mut pyramid = Pyramid::new(image.unwrap().unwrap(), |_| Some(vec![9, 9, 2])).unwrap();
    let factors: Vec<_> = std::iter::from_fn(|| pyramid.halve()).collect();
    assert_eq!(factors, [[1, 2, 2], [1, 2, 1], [2, 2, 1], [2, 2, 1], [2, 1, 1], [2, 1, 1]]);
    let level = &pyramid.levels()[3];
    assert_eq!((level.path(), level.translation()), ("3", &[1.0, 1.75, 0.25][..]));
}
