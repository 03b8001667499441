//! Records against the bytes that NumPy and HDF5 lay out. The fixtures, and the formulas that are
//! repeated here, come from conformance/generators/record_fixtures.py.

// The derived code must be usable under this.
#![forbid(unsafe_code)]

use std::array::from_fn;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use zarrkit::{Array, Data, Element, Format, Location, MemoryStore, Record, Value, Writable};

use crate::elements::{assert_refused, canonical, create};

#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Clone, Debug, PartialEq, Record)]
struct Surveyor {
    track: [Point; 2],
    #[record(rename = "id")]
    number: u16,
    valid: bool,
    #[record(data_type = "U4")]
    name: String,
    #[record(data_type = "S3")]
    tag: Vec<u8>,
    #[record(data_type = "M8[s]")]
    seen: i64,
    cube: [[[u64; 2]; 1]; 2],
    matrix: [[f32; 3]; 2],
    counts: [i8; 3],
    centre: Point,
}

fn surveys() -> [Surveyor; 5] {
    from_fn(|n| Surveyor {
        track: from_fn(|i| Point { x: (2 * n + i) as f64, y: (20 * n + 10 * i) as f64 }),
        number: 1000 + n as u16,
        valid: n % 2 == 1,
        name: "é𝄞ab".chars().take(n).collect(),
        tag: [&b""[..], b"a", b"a", b"a\0c", b"a\0c"][n].to_vec(),
        seen: 86_401 * n as i64,
        cube: from_fn(|i| [from_fn(|k| u64::MAX - (4 * n + 2 * i + k) as u64)]),
        matrix: from_fn(|i| from_fn(|j| (6 * n + 3 * i + j) as f32 / 4.0)),
        counts: from_fn(|i| (3 * n + i) as i8 - 7),
        centre: Point { x: n as f64 + 0.5, y: -1.0 - n as f64 },
    })
}

type Tuple = (i8, f64, [[u16; 1]; 3], (u8, f32), i16);

fn compounds() -> [Tuple; 5] {
    from_fn(|n| {
        let grid = from_fn(|i| [(300 + 3 * n + i) as u16]);
        (-(n as i8), n as f64 / 8.0, grid, (200 + n as u8, n as f32 * 1.5), -1000 * n as i16)
    })
}

/// A struct of the compound type's members, with the layout that the attribute gives it.
macro_rules! compound {
    ($name:ident, $probe:ident, #[$layout:meta]) => {
        #[derive(Clone, Copy, Debug, PartialEq, Record)]
        #[$layout]
        struct $probe {
            kind: u8,
            gain: f32,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Record)]
        #[$layout]
        struct $name {
            flag: i8,
            value: f64,
            grid: [[u16; 1]; 3],
            probe: $probe,
            last: i16,
        }

        impl From<Tuple> for $name {
            fn from((flag, value, grid, (kind, gain), last): Tuple) -> Self {
                Self { flag, value, grid, probe: $probe { kind, gain }, last }
            }
        }
    };
}

compound!(Padded, PaddedProbe, #[repr(C)]);
compound!(Packed, PackedProbe, #[repr(C, packed)]);

fn folder(fixture: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/records").join(fixture)
}

fn open(fixture: &str) -> Array {
    Array::open(folder(fixture)).unwrap()
}

/// A copy of a fixture's files, to write to.
fn copy(fixture: &str, files: &[&str]) -> (tempfile::TempDir, Array) {
    let copy = tempfile::tempdir().unwrap();
    for file in files {
        fs::copy(folder(fixture).join(file), copy.path().join(file)).unwrap();
    }
    let array = Array::open(copy.path()).unwrap();
    (copy, array)
}

#[track_caller]
fn assert_writes(fixture: &str, values: impl Writable) {
    let (copy, array) = copy(fixture, &[".zarray"]);
    array.write(.., values).unwrap();
    let chunk = |folder: &Path| fs::read(folder.join("0")).unwrap();
    assert_eq!(chunk(copy.path()), chunk(&folder(fixture)));
}

#[test]
fn structs_match_numpy_by_name() {
    assert_eq!(open("numpy").read::<Vec<Surveyor>>(..).unwrap(), surveys());
    assert_writes("numpy", surveys());
}

#[test]
fn every_layout_matches_the_padded_bytes_of_hdf5() {
    let (padded, packed) = (compounds().map(Padded::from), compounds().map(Packed::from));
    for array in [open("hdf5"), open("hdf5-dirty-padding")] {
        assert_eq!(array.read::<Vec<Tuple>>(..).unwrap(), compounds());
        assert_eq!(array.read::<Vec<Padded>>(..).unwrap(), padded);
        assert_eq!(array.read::<Vec<Packed>>(..).unwrap(), packed);
        let mut buffer = [packed[0]; 2];
        array.read_into(3..5, &mut buffer).unwrap();
        assert_eq!(buffer, packed[3..]);
    }
    assert_writes("hdf5", compounds());
    assert_writes("hdf5", padded);
    assert_writes("hdf5", packed);
}

#[test]
fn maps_lists_and_values_match_both() {
    let array = open("hdf5");
    let maps: Vec<BTreeMap<String, Value>> = array.read(..).unwrap();
    let lists: Vec<Vec<Value>> = array.read(..).unwrap();
    assert_eq!([&maps[2]["last"], &lists[2][4]], [&Value::from(-2000); 2]);
    assert_eq!(maps[2]["probe"].member("gain").and_then(Value::as_f64), Some(3.0));

    for fixture in ["numpy", "hdf5"] {
        let array = open(fixture);
        assert_writes(fixture, array.read::<Vec<BTreeMap<String, Value>>>(..).unwrap());
        assert_writes(fixture, array.read::<Vec<HashMap<String, Value>>>(..).unwrap());
        assert_writes(fixture, array.read::<Vec<Vec<Value>>>(..).unwrap());
        let mut values: Vec<Value> = array.read(..).unwrap();
        let Value::Record(members) = &mut values[1] else { panic!("{fixture} holds records") };
        members.reverse();
        assert_writes(fixture, values);
    }
}

#[test]
fn records_as_text() {
    let data: Data = open("hdf5").read(..).unwrap();
    let values: Vec<Value> = data.values().map(Result::unwrap).collect();
    assert_eq!(
        values[1].to_string(),
        "{flag: -1, value: 0.125, grid: [[303], [304], [305]], probe: {kind: 201, gain: 1.5}, last: -1000}"
    );
}

#[test]
fn a_struct_of_some_fields_leaves_the_others() {
    #[derive(Debug, PartialEq, Record)]
    struct Northing {
        y: f64,
    }
    #[derive(Debug, PartialEq, Record)]
    struct Part {
        name: String,
        track: [Northing; 2],
    }
    let part =
        |name: &str, ys: [f64; 2]| Part { name: name.into(), track: ys.map(|y| Northing { y }) };

    let (_copy, array) = copy("numpy", &[".zarray", "0"]);
    assert_eq!(array.read::<Vec<Part>>(4..5).unwrap(), [part("é𝄞ab", [80.0, 90.0])]);
    array.write(4..5, [part("z", [1.0, 2.0])]).unwrap();

    let mut expected = surveys();
    expected[4].name = "z".into();
    (expected[4].track[0].y, expected[4].track[1].y) = (1.0, 2.0);
    assert_eq!(array.read::<Vec<Surveyor>>(..).unwrap(), expected);
}

#[test]
fn a_writer_of_some_fields_keeps_what_is_written_to_the_others_meanwhile() {
    #[derive(Record)]
    struct Easting {
        x: f64,
    }
    #[derive(Record)]
    struct Northing {
        y: f64,
    }
    for is_sharded in [false, true] {
        let builder = Array::builder(&[4], Point::data_type().unwrap()).chunks(&[2]);
        let builder = if is_sharded { builder.shards(&[4]) } else { builder };
        let array = builder.create(Location::new(MemoryStore::new())).unwrap();
        let mut writer = array.writer(0, ..).unwrap();
        writer.write([Easting { x: 1.0 }]).unwrap();
        array.write(.., [5.0, 6.0, 7.0, 8.0].map(|y| Northing { y })).unwrap();
        writer.write([2.0, 3.0].map(|x| Easting { x })).unwrap();
        writer.write([Point { x: 4.0, y: 9.0 }]).unwrap();
        let found: Vec<(f64, f64)> = writer.finish().unwrap().read(..).unwrap();
        assert_eq!(found, [(1.0, 5.0), (2.0, 6.0), (3.0, 7.0), (4.0, 9.0)]);
    }
}

#[test]
fn fields_as_columns() {
    let (array, all) = (open("numpy"), surveys());
    assert_eq!(array.read_field::<u16>(1..3, &["id"]).unwrap(), [1001, 1002]);
    assert_eq!(array.read_field::<String>(1..3, &["name"]).unwrap(), ["é", "é𝄞"]);
    assert_eq!(array.read_field::<f64>(0..2, &["centre", "y"]).unwrap(), [-1.0, -2.0]);
    assert_eq!(array.read_field::<[f64; 2]>(1..2, &["track", "y"]).unwrap(), [[20.0, 30.0]]);
    assert_eq!(array.read_field::<Vec<i8>>(0..1, &["counts"]).unwrap(), [[-7, -6, -5]]);
    let matrices = array.read_field::<[[f32; 3]; 2]>(.., &["matrix"]).unwrap();
    assert_eq!(matrices, all.each_ref().map(|survey| survey.matrix));
    let centres = array.read_field::<Point>(.., &["centre"]).unwrap();
    assert_eq!(centres, all.each_ref().map(|survey| survey.centre));

    let column = array.read::<Data>(..).unwrap().field(&["matrix"]).unwrap();
    assert_eq!(column.shape(), [5, 2, 3]);
    assert_eq!(column.to_vec::<f32>().unwrap(), matrices.as_flattened().as_flattened());

    assert_refused(array.read_field::<f64>(.., &["centre", "z"]), &["\"centre.z\"", "not a field"]);
    assert_refused(
        array.read_field::<f32>(.., &["centre", "x"]),
        &["\"centre.x\"", "float64", "f32"],
    );
    assert_refused(array.read_field::<f64>(.., &[]), &["at least one name"]);
}

#[test]
fn a_mismatch_names_the_member() {
    #[derive(Debug, Record)]
    struct Matrix<T> {
        matrix: T,
    }
    #[derive(Debug, Record)]
    struct Track<T> {
        track: [T; 2],
    }
    let array = open("numpy");
    let stored = "the member \"matrix\" of each element is float32[2, 3]";
    assert_refused(array.read::<Vec<Matrix<[[f64; 3]; 2]>>>(..), &[stored, "[[f64; 3]; 2]"]);
    assert_refused(array.read::<Vec<Matrix<[[f32; 2]; 3]>>>(..), &[stored, "[[f32; 2]; 3]"]);
    assert_refused(array.read::<Vec<Matrix<[f32; 6]>>>(..), &[stored, "[f32; 6]"]);
    assert_refused(array.read::<Vec<Matrix<[[[f32; 1]; 3]; 2]>>>(..), &[stored]);
    assert_refused(array.read::<Vec<Matrix<f32>>>(..), &[stored]);
    assert_refused(array.read::<Vec<Track<(f64, i64)>>>(..), &["\"track.y\"", "float64", "i64"]);
    assert_refused(array.read::<Vec<Point>>(..), &["\"x\"", "not a field"]);
    assert_refused(array.read::<Vec<(u16, bool)>>(..), &["struct{id: uint16", "(u16, bool)"]);

    let (_copy, array) = copy("numpy", &[".zarray"]);
    let ragged = Matrix { matrix: vec![vec![0.0_f32; 3], vec![0.0; 2]] };
    assert_refused(array.write(0..1, [ragged]), &["\"matrix\" of element 0", "length of 2"]);
    let mut long = surveys();
    long[3].name = "abcde".into();
    assert_refused(array.write(.., long), &["\"name\" of element 3", "5 code points"]);
}

#[test]
fn maps_and_values_must_name_every_field_once() {
    let array = create(&[1], Point::data_type().unwrap(), Format::V3);
    for (names, fault) in [(&["x"][..], "\"y\""), (&["x", "y", "z"], "\"z\"")] {
        let members = names.iter().map(|name| (name.to_string(), Value::from(1.0)));
        assert_refused(array.write(.., [BTreeMap::from_iter(members.clone())]), &[fault]);
        assert_refused(array.write(.., [Value::Record(members.collect())]), &[fault]);
    }
    let twice = Value::Record(["x", "y", "x"].map(|name| (name.into(), 1.0.into())).into());
    assert_refused(array.write(.., [twice]), &["\"x\"", "given twice"]);
}

#[test]
fn structs_of_equal_size_are_not_taken_for_each_other() {
    #[derive(Debug, PartialEq, Record)]
    #[repr(C)]
    struct Swapped {
        y: f64,
        x: f64,
    }
    #[derive(Debug, PartialEq, Record)]
    struct Pair(f64, f64);

    let array = create(&[1], Point::data_type().unwrap(), Format::V3);
    array.write(.., [Swapped { y: 2.0, x: 1.0 }]).unwrap();
    assert_eq!(canonical(&array), [1.0_f64, 2.0].map(f64::to_le_bytes).as_flattened());
    assert_eq!(array.read::<Vec<Swapped>>(..).unwrap(), [Swapped { y: 2.0, x: 1.0 }]);
    assert_eq!(array.read::<Vec<Point>>(..).unwrap(), [Point { x: 1.0, y: 2.0 }]);
    assert_eq!(array.read::<Vec<Pair>>(..).unwrap(), [Pair(1.0, 2.0)]);
    assert_eq!(array.read::<Vec<[f64; 2]>>(..).unwrap(), [[1.0, 2.0]]);
    assert_eq!(array.read::<Vec<Vec<f64>>>(..).unwrap(), [[1.0, 2.0]]);
}

#[test]
fn a_struct_gives_the_data_type_of_a_new_array() {
    let (data_type, stored) = (Surveyor::data_type().unwrap(), open("numpy").data_type().clone());
    for name in
        ["id", "valid", "name", "tag", "seen", "counts", "matrix", "cube", "centre", "track"]
    {
        let (own, numpy) = (data_type.field(name).unwrap(), stored.field(name).unwrap());
        assert_eq!((own.data_type(), own.shape()), (numpy.data_type(), numpy.shape()));
    }
    let array = create(&[5], data_type, Format::V2);
    array.write(.., surveys()).unwrap();
    assert_eq!(array.read::<Vec<Surveyor>>(..).unwrap(), surveys());
    assert_eq!(
        <(u8, [f32; 2])>::data_type().unwrap().to_string(),
        "struct{f0: uint8, f1: float32[2]}"
    );
}

#[test]
fn only_equal_layouts_without_padding_or_bools_are_copied() {
    #[derive(Record)]
    #[repr(C)]
    struct Flagged {
        r#type: u8,
        flag: bool,
    }
    fn is_copied<T: Element>(data_type: &zarrkit::DataType) -> bool {
        zarrkit::derive_support::Binding::bound::<T>(data_type, &[]).unwrap().plain::<T>().is_some()
    }
    let compound = open("hdf5");
    assert!(is_copied::<Packed>(compound.data_type()));
    assert!(!is_copied::<Padded>(compound.data_type()));
    assert!(is_copied::<Point>(&Point::data_type().unwrap()));
    assert!(is_copied::<[f64; 2]>(&Point::data_type().unwrap()));
    let flagged = Flagged::data_type().unwrap();
    assert_eq!(flagged.to_string(), "struct{type: uint8, flag: bool}");
    assert!(!is_copied::<Flagged>(&flagged));
}
