//! NumPy files as the source. The interop step has those that NumPy itself writes.

use zarrkit::{Data, Format};

use super::*;
use crate::elements::assert_refused;

fn file(version: u8, header: &[u8], elements: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], header, elements]
        .concat()
}

fn import(bytes: &[u8]) -> zarrkit::Result<Array> {
    let (file, to) = (tempfile::NamedTempFile::new().unwrap(), Watched::new().root());
    std::fs::write(&file, bytes).unwrap();
    Copier::from_npy(&file, Config::default())?.copy_to(&to)?;
    Array::open(to)
}

#[test]
fn either_order_of_axes_and_of_bytes_is_read() {
    // Long enough for the file to be read in several runs, the last of them short.
    let (rows, columns) = (301, 499);
    let c: Vec<u8> = (0..rows * columns).flat_map(u32::to_le_bytes).collect();
    let fortran = (0..columns).flat_map(|column| (0..rows).map(move |row| row * columns + column));
    let fortran: Vec<u8> = fortran.flat_map(u32::to_be_bytes).collect();
    for bytes in [
        file(1, b"{'descr': '<u4', 'fortran_order': False, 'shape': (301L, 499L), }  \n", &c),
        file(2, b"{'shape': (301, 499), 'fortran_order': True, \"descr\": u'>u4'}\n", &fortran),
    ] {
        let array = import(&bytes).unwrap();
        assert_eq!(array.node().format(), Format::V3);
        assert_eq!(array.read::<Vec<u32>>(..).unwrap(), counting(&[301, 499], 0));
    }
}

#[test]
fn records_lose_their_padding_and_keep_their_names() {
    let header = |name: &[u8]| {
        [
            b"{'descr': [('",
            name,
            br"', '>u2'), ('', '|V1'), ('it\'s\x21', '|u1')], 'fortran_order': False, 'shape': ()}",
        ]
        .concat()
    };
    for (version, name) in [(1, &b"\xe9"[..]), (3, "é".as_bytes())] {
        let array = import(&file(version, &header(name), &[1, 2, 0xff, 3])).unwrap();
        let fields = &array.data_type().to_v3().unwrap()["configuration"]["fields"];
        assert_eq!([&fields[0]["name"], &fields[1]["name"]], ["é", "it's!"]);
        assert_eq!(array.read::<Data>(..).unwrap().elements().bytes(), [2, 1, 3]);
    }
    let subarray = b"{'descr': [('a', '|u1', (2,))], 'fortran_order': False, 'shape': (1,)}";
    assert_eq!(import(&file(1, subarray, &[1, 2])).unwrap().node().format(), Format::V2);
}

#[test]
fn a_bad_file_is_refused_for_its_cause() {
    let header = |descr: &str, shape: &str| {
        let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}");
        file(1, text.as_bytes(), &[0; 8])
    };
    assert_refused(import(&header("'|O'", "(1,)")), &["pickle"]);
    assert_refused(import(&header("[('a', [('b', '|O')])]", "(1,)")), &["pickle"]);
    assert_refused(import(&header("'<u4'", "(3,)")), &["cut short"]);
    assert_refused(import(&header("'<u4'", "(4294967296, 4294967296)")), &["cut short"]);
    assert_refused(import(&header("'<u4'", "(-1,)")), &["shape"]);
    assert_refused(import(&header("print('hello')", "(1,)")), &["header"]);
    assert_refused(import(&header("'<u4'", "(1,)")[..20]), &["ends within its header"]);
    assert_refused(import(&file(4, b"{}", &[])), &["version 4.0"]);
    assert_refused(import(b"PK\x03\x04 and so on"), &["does not start"]);
}
