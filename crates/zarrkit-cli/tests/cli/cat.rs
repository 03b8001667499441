//! `cat`. `conformance/interop/tool.py` holds its output to NumPy.

use insta::assert_snapshot;
use zarrkit::{Array, DataType};

use crate::support::{folder_holding, folder_of, store, zarrkit};

fn counting(shape: &[u64]) -> tempfile::TempDir {
    let values: Vec<_> = (0..shape.iter().product::<u64>() as u16).collect();
    folder_holding(Array::builder(shape, DataType::UINT16), values)
}

#[test]
fn selections_are_read_as_users_type_them() {
    let array = counting(&[3, 4]);
    for (selection, expected) in [
        ("1,2", "6"),
        (" [ 1 , -2 ] ", "6"),
        ("(1, 2)", "6"),
        ("-1", "[8,9,10,11]"),
        ("..., 0", "[0,4,8]"),
        ("[..., 0]", "[0,4,8]"),
        ("[0, ::-2]", "[3,1]"),
        ("0, 2:99", "[2,3]"),
        ("0, -99:2", "[0,1]"),
        ("0, 99:-99:-1", "[3,2,1,0]"),
        ("0, -99::-1", "[]"),
        ("0, 99:", "[]"),
        ("[2,0],0", "[8,0]"),
        ("[[2,0],0]", "[8,0]"),
        ("[2],[1]", "[[9]]"),
        ("[[1]]", "[[4,5,6,7]]"),
        ("1:,:0", "[[],\n []]"),
    ] {
        let json = zarrkit!("cat", array.path(), "--format=json", "--select", selection).success();
        assert_eq!(json.trim_end(), expected, "{selection}");
    }
    for (selection, cause) in
        [("3", "out of bounds"), ("::0", "step"), ("a", "not an index"), ("[0,1,2]", "[[0,1,2]]")]
    {
        let message = zarrkit!("cat", array.path(), "--select", selection).failure(2);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn dimensions_are_selected_by_name() {
    let builder = Array::builder(&[3, 4], DataType::UINT16).dimension_names(["time", "place"]);
    let array = folder_holding(builder, (0..12).collect::<Vec<u16>>());
    for (selection, expected) in [
        ("place=2,time=1", "6"),
        (" time = -1 , place = 1:99 ,", "[9,10,11]"),
        ("[place=[3,0],time=0]", "[3,0]"),
        ("place=0,time=[2,1]", "[8,4]"),
        ("('place'=1)", "[1,5,9]"),
    ] {
        let json = zarrkit!("cat", array.path(), "--format=json", "--select", selection).success();
        assert_eq!(json.trim_end(), expected, "{selection}");
    }
    for (selection, cause) in [
        ("lat=0", r#"unknown dimension "lat": there are "place", "time""#),
        ("place=4", r#"out of bounds for "place", of length 4"#),
        ("time=0,time=1", "twice"),
        ("time=0,1", "lacks a dimension's name"),
    ] {
        let message = zarrkit!("cat", array.path(), "--select", selection).failure(2);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_axes_of_an_image_name_the_dimensions_of_its_levels() {
    let image = r#"{"multiscales": [{"version": "0.4", "axes": [{"name": "y"}, {"name": "x"}],
        "datasets": [{"path": "s0/image"}]}]}"#;
    let folder = folder_of(&[(".zgroup", r#"{"zarr_format": 2}"#), (".zattrs", image)]);
    let level = folder.path().join("s0/image");
    let builder = Array::builder(&[2, 2], DataType::UINT8).format(zarrkit::Format::V2);
    builder.create(&level).unwrap().write(.., [1_u8, 2, 3, 4]).unwrap();
    assert_eq!(zarrkit!("cat", level, "--select=x=1").success(), "[2, 4]\n");
    let by_node = zarrkit!("cat", folder.path(), "--node=s0/image", "--select=y=1");
    assert_eq!(by_node.success(), "[3, 4]\n");
}

#[test]
fn text_is_abbreviated_unless_all_is_asked_for() {
    let array = counting(&[2, 9, 60]);
    assert_snapshot!(zarrkit!("cat", array.path()));
    assert_snapshot!(zarrkit!("cat", array.path(), "--select=1,:2,:30"));
    let all = zarrkit!("cat", array.path(), "--all").success();
    let numbers = all.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<u16>().ok());
    assert!(numbers.eq(0..1080));
}

#[test]
fn each_kind_of_element_in_each_format() {
    let mut shown = String::new();
    for (case, selection) in [
        ("v3/types/zarr3-float32", ":2"),
        ("v3/types/zarr3-complex64", ":1"),
        ("v2/types/zarr2-datetime-big", ":2"),
        ("v2/types/zarr2-timedelta-big", ":2"),
        ("v2/types/zarr2-byte-string", ":2"),
        ("v2/types/zarr2-struct-text-and-time", ":2"),
        ("v2/types/zarr2-struct-sub-array", ":2"),
        ("v2/objects/zarr2-json2-values", ":"),
        ("v2/objects/zarr2-vlen-array-int32", ":3"),
        ("v2/shapes/zarr2-scalar", ""),
    ] {
        for format in ["text", "json", "csv"] {
            let run = zarrkit!("cat", store(case), "--select", selection, "--format", format);
            shown += &format!("# {case} as {format}\n{}", run.success());
        }
    }
    assert_snapshot!(shown);
}

#[test]
fn strings_stay_text() {
    let strings = ["=1+1", " @x", "'a", "a,\"b\"\n", "", "\x1b[2J\u{202e}"];
    let array = folder_holding(Array::builder(&[6], DataType::STRING), strings);
    let cat = |format| zarrkit!("cat", array.path(), "--format", format).success();
    assert_eq!(cat("csv"), "'=1+1\n' @x\n''a\n\"a,\"\"b\"\"\n\"\n\"\"\n\x1b[2J\u{202e}\n");
    assert_eq!(serde_json::from_str::<Vec<String>>(&cat("json")).unwrap(), strings);
    for format in ["text", "json"] {
        assert!(cat(format).contains(r"\u001b[2J\u202e"), "{}", cat(format));
    }
}

#[test]
fn binary_formats() {
    let array = counting(&[2, 2]);
    let cat = |format| zarrkit!("cat", array.path(), "--select=::-1", "--format", format).stdout;
    let elements = [2, 0, 3, 0, 0, 0, 1, 0];
    assert_eq!(cat("raw"), elements);
    let header = format!("{:117}\n", "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 2), }");
    assert_eq!(cat("npy"), [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &elements].concat());

    let lists = zarrkit!("cat", store("v2/objects/zarr2-vlen-array-int32"), "--format=npy");
    assert!(lists.stdout.is_empty() && lists.failure(1).contains("JSON can"));
}
