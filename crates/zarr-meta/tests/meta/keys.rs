use zarr_meta::{
    ChunkKeyEncoding::{Default, Draft, V2},
    Separator::{Dot, Slash},
};

use crate::*;

#[test]
fn chunk_keys_round_trip() {
    for (encoding, cube, scalar) in [
        (Default(Slash), "c/1/23/0", "c"),
        (Default(Dot), "c.1.23.0", "c"),
        (V2(Slash), "1/23/0", "0"),
        (V2(Dot), "1.23.0", "0"),
        (Draft(Slash), "c1/23/0", "c0"),
        (Draft(Dot), "c1.23.0", "c0"),
    ] {
        for (cell, expected) in [(&[1, 23, 0][..], cube), (&[], scalar)] {
            let mut key = "a/".to_owned();
            encoding.write(cell, &mut key);
            assert_eq!(key, format!("a/{expected}"));
            assert_eq!(encoding.parse(expected, cell.len()).unwrap(), cell);
        }
    }
}

#[test]
fn stray_keys_name_no_chunk() {
    for key in [
        "c/1",
        "c/1/2/3",
        "c/01/2",
        "c/+1/2",
        "c/-1/2",
        "c/1/",
        "c.1.2",
        "1/2",
        "c/1/18446744073709551616",
    ] {
        assert_eq!(Default(Slash).parse(key, 2), None, "{key}");
    }
}

#[test]
fn paths_are_normalised() {
    assert_eq!(path("//a\\b//é/").as_str(), "a/b/é");
    assert_eq!(path("a/b").ancestors(), [ROOT, path("a")]);
    assert_eq!(path("a/b").relative_to(&path("a")), Some(path("b")));
    assert_eq!(path("ab").relative_to(&path("a")), None);
    assert_eq!(path("a").child("b\\c").unwrap().name(), "b\\c");
    assert_eq!(
        (path("/").to_string(), path("a\n").to_string()),
        ("/".to_owned(), "/a\\n".to_owned())
    );
    for text in [".", "a/../b", "a\\.."] {
        assert_eq!(codes(NodePath::new(text).unwrap_err().diagnostics()), ["path-segment"]);
    }
}

#[test]
fn each_format_has_its_own_names() {
    for (name, allowed) in [
        ("a-1_b.c", [true, true, true]),
        ("é", [true, true, false]),
        ("__a", [true, false, true]),
        ("...", [true, false, true]),
        ("zarr.json", [true, false, true]),
        (".zarray", [false, true, true]),
        ("", [false; 3]),
        ("a/b", [false; 3]),
    ] {
        let found =
            [Format::V2, Format::V3, Format::Draft].map(|format| format.check_name(name).is_ok());
        assert_eq!(found, allowed, "{name}");
    }
}

#[test]
fn document_keys_round_trip() {
    for (format, node, kind, key, chunks) in [
        (Format::V2, "", NodeKind::Group, ".zgroup", ""),
        (Format::V2, "a/b", NodeKind::Array, "a/b/.zarray", "a/b/"),
        (Format::V3, "a", NodeKind::Array, "a/zarr.json", "a/"),
        (Format::Draft, "", NodeKind::Array, "meta/root.array.json", "data/root/"),
        (Format::Draft, "a/b.c", NodeKind::Group, "meta/root/a/b.c.group.json", "data/root/a/b.c/"),
    ] {
        assert_eq!(format.document_key(&path(node), kind), key);
        assert_eq!(format.chunk_prefix(&path(node)), chunks);
        assert_eq!(
            format.parse_document_key(key),
            Some((path(node), (format != Format::V3).then_some(kind)))
        );
    }
    assert_eq!(Format::Draft.parse_document_key("meta/rooted.array.json"), None);
}
