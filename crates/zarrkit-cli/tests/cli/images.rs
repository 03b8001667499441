//! `pyramid` and `view`, and what the other commands do for OME-Zarr.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use zarr_testbed::Bucket;
use zarrkit::{
    Array, ArrayBuilder, Config, DataType, Downsampler, ErrorKind, FileStore, Format, Group,
    Location, MemoryStore, Result, Store, Viewer,
};

use crate::support::{folder_holding, zarrkit};

/// An image of one level, whose axes are the last of `c`, `z`, `y` and `x`.
fn image(
    place: impl Into<Location>,
    format: Format,
    level: ArrayBuilder,
    rank: usize,
) -> Result<Array> {
    let names = &["c", "z", "y", "x"][4 - rank..];
    let axis =
        |name: &&str| json!({"name": name, "type": if *name == "c" { "channel" } else { "space" }});
    let scale = json!([{"type": "scale", "scale": vec![1; rank]}]);
    let multiscales = json!([{
        "axes": Vec::from_iter(names.iter().map(axis)),
        "datasets": [{"path": "0", "coordinateTransformations": scale}],
    }]);
    let (attributes, level) = match format {
        Format::V2 => (json!({"multiscales": multiscales}), level),
        _ => (
            json!({"ome": {"version": "0.5", "multiscales": multiscales}}),
            level.dimension_names(names.iter().copied()),
        ),
    };
    level.create(Group::builder().format(format).attributes(attributes).create(place)?.at("0"))
}

/// What the manual calls `nuclei.ome.zarr`: blurred spots in OME-Zarr 0.4, and a label for each.
pub(crate) fn nuclei(path: &Path) -> Result<()> {
    const SHAPE: [u64; 4] = [2, 2, 256, 512];
    let (mut pixels, mut labels) = (vec![100_u16; 4 << 17], vec![0_u16; 2 << 17]);
    for number in 1..=32_usize {
        let (row, column) = (
            (number - 1) / 8 * 64 + 22 + number * 13 % 21,
            (number - 1) % 8 * 64 + 22 + number * 29 % 21,
        );
        let radius = (9 + number * 5 % 7) as f32;
        for (y, x) in
            (row - 22..row + 22).flat_map(|y| (column - 22..column + 22).map(move |x| (y, x)))
        {
            let reach = (y as f32 - row as f32).hypot(x as f32 - column as f32) / radius;
            let light = (1500 + number * 977 % 2000) as f32 / (1.0 + reach.powi(10));
            (0..4).for_each(|plane| pixels[plane << 17 | y << 9 | x] += light as u16);
            (0..2)
                .filter(|_| reach < 1.0)
                .for_each(|plane| labels[plane << 17 | y << 9 | x] = number as u16);
        }
    }
    let level = |skipped| {
        Array::builder(&SHAPE[skipped..], DataType::UINT16).chunks(&[1, 1, 128, 128][skipped..])
    };
    image(path, Format::V2, level(0), 4)?.write(.., pixels)?;
    let list = Group::builder().format(Format::V2).attributes(json!({"labels": ["nuclei"]}));
    image(list.create(Location::from(path).at("labels"))?.at("nuclei"), Format::V2, level(1), 3)?
        .write(.., labels)
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let store = FileStore::new(folder).unwrap();
    let keys = store.walk("").map(|entry| entry.unwrap().key().to_owned());
    keys.map(|key| (key.clone(), fs::read(folder.join(key)).unwrap())).collect()
}

fn halved<T: zarrkit::Element>(data_type: DataType, shape: [u64; 2], pixels: Vec<T>) -> Vec<T> {
    let place = Location::new(MemoryStore::new());
    image(&place, Format::V3, Array::builder(&shape, data_type), 2)
        .unwrap()
        .write(.., pixels)
        .unwrap();
    Downsampler::new(place).levels(2).run().unwrap()[0].read(..).unwrap()
}

#[test]
fn a_mean_is_rounded_to_even_and_never_overflows() {
    assert_eq!(halved(DataType::INT8, [1, 7], vec![1_i8, 2, 2, 3, -1, -2, -128]), [2, 2, -2, -128]);
    assert_eq!(
        halved(DataType::UINT64, [2, 2], vec![u64::MAX, u64::MAX, u64::MAX, u64::MAX - 4]),
        [u64::MAX - 1]
    );
    assert_eq!(
        halved(DataType::FLOAT64, [3, 2], vec![f64::MAX, f64::MAX, f64::MAX, f64::NAN, 1.0, 2.0]),
        [f64::MAX, 1.5]
    );
    assert_eq!(halved(DataType::BOOL, [2, 2], vec![false, true, true, true]), [true]);
}

#[test]
fn a_pyramid_that_is_cut_short_anywhere_leaves_the_image_and_is_finished_by_the_next() {
    let make = || {
        let folder = tempfile::tempdir().unwrap();
        let level = Array::builder(&[8, 8], DataType::UINT8).chunks(&[2, 2]);
        image(folder.path(), Format::V2, level, 2)
            .unwrap()
            .write(.., Vec::from_iter(1..=64_u8))
            .unwrap();
        folder
    };
    let whole = make();
    zarrkit!("pyramid", whole.path(), "--levels", "3").success();
    for allowed in 0..6 {
        let (folder, calls) = (make(), AtomicUsize::new(0));
        let before = files(folder.path());
        let downsampler = Downsampler::new(
            Location::from(folder.path()).with_config(Config::default().with_threads(1)),
        );
        let cancel = move |_| match calls.fetch_add(1, Ordering::Relaxed) < allowed {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        assert_eq!(
            downsampler.levels(3).on_progress(cancel).run().unwrap_err().kind(),
            ErrorKind::Cancelled
        );
        let left = files(folder.path());
        assert!(
            before.iter().all(|(key, value)| left[key] == *value)
                && !left.contains_key("1/.zarray")
        );
        zarrkit!("pyramid", folder.path(), "--levels", "3").success();
        assert_eq!(files(folder.path()), files(whole.path()));
    }
}

#[test]
fn a_pyramid_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    nuclei(path).unwrap();
    Array::builder(&[1], DataType::UINT8)
        .create(Location::from(path).at("labels/nuclei/2"))
        .unwrap();
    let before = files(path);
    assert!(
        zarrkit!("pyramid", path, "--levels", "3")
            .failure(1)
            .contains("labels/nuclei/2 is in the way")
    );
    assert!(zarrkit!("pyramid", path, "--levels", "11").failure(2).contains("at most 10 levels"));
    assert!(zarrkit!("pyramid", path.join("0")).failure(1).contains("no OME-Zarr image"));
    assert_eq!(files(path), before);
}

#[test]
fn a_label_image_is_known_by_the_list_above_it() {
    let folder = tempfile::tempdir().unwrap();
    let list = Group::builder().format(Format::V2).attributes(json!({"labels": ["cells"]}));
    let place = list.create(folder.path()).unwrap().at("cells");
    let level = image(place, Format::V2, Array::builder(&[2, 2], DataType::UINT8), 2).unwrap();
    level.write(.., [0_u8, 90, 90, 4]).unwrap();
    let added = Downsampler::new(folder.path().join("cells")).levels(2).run().unwrap();
    assert_eq!(added[0].read::<Vec<u8>>(..).unwrap(), [90]);
}

#[test]
fn a_vast_sparse_image_takes_time_only_for_its_chunks() {
    let place = Location::new(MemoryStore::new());
    let level = Array::builder(&[1 << 30; 2], DataType::UINT8).chunks(&[4, 4]);
    let corner = (1_u64 << 30) - 2..1 << 30;
    image(&place, Format::V3, level, 2)
        .unwrap()
        .write([corner.clone(), corner], [64_u8; 4])
        .unwrap();
    let added = Downsampler::new(&place).levels(4).run().unwrap();
    assert_eq!(added[2].read::<Vec<u8>>((-1, -1)).unwrap(), [4]);
    assert_eq!(Viewer::open(&place).unwrap().size(8, 8).draw().unwrap().path().as_str(), "3");
}

#[cfg(unix)]
#[test]
fn new_levels_are_as_private_as_the_old() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    image(folder.path(), Format::V2, Array::builder(&[2, 2], DataType::UINT8), 2).unwrap();
    fs::set_permissions(folder.path().join("0/.zarray"), fs::Permissions::from_mode(0o600))
        .unwrap();
    zarrkit!("pyramid", folder.path(), "--levels", "2").success();
    assert_eq!(folder.path().join("1").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_picture_has_row_0_on_top_and_leaves_out_what_is_masked() {
    let builder = Array::builder(&[2, 4, 3], DataType::INT16).dimension_names(["time", "y", "x"]);
    let values = [[0_i16; 12], [0, 0, -99, 0, 0, -99, 8, 4, 8, 8, 4, -99]].concat();
    let folder = folder_holding(builder.attributes(json!({"_FillValue": -99})), values);
    let run = zarrkit!("view", folder.path(), "--select", "time=1");
    assert_eq!(run.stderr, "[1, :, :] from ., 3 x 4 pixels; black is 0.0 and white 8.0\n");
    assert_eq!(run.success(), ".. \n@+@\n");
    assert_eq!(zarrkit!("view", folder.path(), "--select", "1,::-1,0").success(), "@\n.\n");
    assert!(
        zarrkit!("view", folder.path(), "--output", folder.path().join("zarr.json"))
            .failure(2)
            .contains(".png")
    );
}

#[test]
fn a_picture_is_from_the_smallest_level_that_is_large_enough() {
    let folder = tempfile::tempdir().unwrap();
    nuclei(folder.path()).unwrap();
    Downsampler::new(folder.path()).levels(4).run().unwrap();
    let drawn = |selection: &str, size| {
        let viewer = Viewer::open(folder.path()).unwrap().size(size, size);
        let picture =
            viewer.select(selection.parse::<zarrkit::Selection>().unwrap()).draw().unwrap();
        (picture.path().as_str().to_owned(), picture.width(), picture.height())
    };
    assert_eq!(drawn("", 1024), ("0".into(), 512, 256));
    assert_eq!(drawn("", 129), ("1".into(), 129, 65));
    assert_eq!(drawn("", 128), ("2".into(), 128, 64));
    assert_eq!(drawn("1,1,:128,:128", 64), ("1".into(), 64, 64));
}

#[test]
fn an_image_on_a_web_server_is_found_by_its_attributes() {
    let (folder, bucket) = (tempfile::tempdir().unwrap(), Bucket::default());
    nuclei(folder.path()).unwrap();
    files(folder.path())
        .into_iter()
        .for_each(|(key, value)| bucket.insert(&format!("a/{key}"), value));
    let server = bucket.serve();
    let report = zarrkit!("validate", server.url("/bucket/a"), "--json").success();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["summary"]["arrays"], 2);
    assert!(zarrkit!("pyramid", server.url("/bucket/a")).failure(1).contains("read-only"));
}

#[test]
fn stale_consolidated_metadata_does_not_hide_a_lost_level() {
    let folder = tempfile::tempdir().unwrap();
    image(folder.path(), Format::V3, Array::builder(&[2, 2], DataType::UINT8), 2).unwrap();
    zarrkit!("consolidate", folder.path()).success();
    fs::remove_dir_all(folder.path().join("0")).unwrap();
    let run = zarrkit!("validate", folder.path());
    assert!(run.status == 1 && run.to_string().contains("ome-node-missing"), "{run}");
}

#[test]
fn an_ozx_file_is_in_format_3_and_in_no_other_image() {
    let folder = tempfile::tempdir().unwrap();
    let [source, other, archive] = ["a", "b", "a.ozx"].map(|name| folder.path().join(name));
    for path in [&source, &other] {
        image(path, Format::V2, Array::builder(&[2, 2], DataType::UINT8), 2).unwrap();
    }
    fs::write(other.join("old.ozx"), "").unwrap();
    let before = files(folder.path());
    assert!(zarrkit!("copy", source, archive, "--zarr-format", "2").failure(2).contains(".zip"));
    assert!(zarrkit!("copy", source, other.join("a.ozx")).failure(1).contains("inside"));
    assert!(zarrkit!("copy", other, archive).failure(1).contains("old.ozx"));
    assert_eq!(files(folder.path()), before);
}

#[test]
fn an_image_that_cannot_change_its_version_keeps_its_format() {
    let folder = tempfile::tempdir().unwrap();
    let [source, copy] = ["old", "new"].map(|name| folder.path().join(name));
    let multiscale = json!({"version": "0.3", "axes": ["y", "x"], "datasets": [{"path": "0"}]});
    let group =
        Group::builder().format(Format::V2).attributes(json!({"multiscales": [multiscale]}));
    Array::builder(&[2, 2], DataType::UINT8)
        .create(group.create(&source).unwrap().at("0"))
        .unwrap();
    let before = files(folder.path());
    assert!(zarrkit!("copy", source, copy, "--zarr-format", "3").failure(1).contains("0.3"));
    assert!(zarrkit!("migrate", source).failure(1).contains("0.3"));
    assert_eq!(files(folder.path()), before);
    zarrkit!("copy", source, copy).success();
}
