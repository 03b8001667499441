//! Copying part of a source. `conformance/interop/subsets.py` has other readers judge the result.

use serde_json::{Value, json};
use zarrkit::{Compressor, Format, Group, Index, NamedSelection, Selection};

use super::*;
use crate::elements::assert_refused;

fn select(text: &str) -> NamedSelection {
    text.parse().unwrap()
}

fn memory() -> Location {
    Location::new(MemoryStore::new())
}

fn attributes(location: impl Into<Location>) -> Value {
    Node::open(location).unwrap().attributes().unwrap()
}

fn members(location: impl Into<Location>) -> Vec<String> {
    let nodes = Group::open(location).unwrap().descendants().unwrap();
    nodes.iter().map(|node| node.path().as_str().to_owned()).collect()
}

fn random_index(random: &mut fastrand::Rng, length: u64, chunk: u64) -> (Index, Vec<u64>) {
    let start = match random.bool() {
        true => random.u64(..length) / chunk * chunk,
        false => random.u64(..length),
    };
    let end = random.u64(start + 1..=length);
    match random.u8(..8) {
        0 => (start.into(), vec![start]),
        1 => (Index::from(start..end).step(2), (start..end).step_by(2).collect()),
        2 => (Index::from(start..).step(-3), (0..=start).rev().step_by(3).collect()),
        3 => {
            let list: Vec<_> = (0..4).map(|_| random.u64(..length)).collect();
            (list.clone().into(), list)
        }
        4 => ((..).into(), (0..length).collect()),
        _ => ((start..end).into(), (start..end).collect()),
    }
}

#[test]
fn any_selection_from_any_layout_has_the_elements_that_it_names() {
    let random = &mut fastrand::Rng::with_seed(17);
    for round in 0..300 {
        let (size, is_sparse) = ([random.u64(1..30), random.u64(1..30)], random.u8(..4) == 0);
        let chunks = [random.u64(1..5), random.u64(1..5)];
        let builder = match random.u8(..4) {
            0 => numbers(&size).chunks(&chunks).shards(&chunks.map(|it| 2 * it)),
            1 => numbers(&size).chunks(&chunks).format(Format::V2),
            2 => numbers(&size).rectilinear(size.map(|it| [(1, 1), (3, it.div_ceil(3))])),
            _ => numbers(&size).chunks(&chunks),
        };
        let source = builder.fill_value(7_u32).create(memory()).unwrap();
        let mut model = counting(&size, 100);
        if is_sparse {
            let at = [random.u64(..size[0]), random.u64(..size[1])];
            model.fill(7);
            model[(at[0] * size[1] + at[1]) as usize] = 1;
        }
        source.write(.., &model[..]).unwrap();
        let [(rows, ys), (columns, xs)] =
            [0, 1].map(|it| random_index(random, size[it], chunks[it]));
        let copy = copier(&source).select_by_position(Selection::from([rows, columns]));
        let copy = match random.u8(..6) {
            0 => copy.chunks(shape("-1,1")).max_memory(if source.shard_shape().is_some() {
                1 << 20
            } else {
                1500
            }),
            1 => copy.format(Format::V3).auto_shards(),
            2 => copy.unshard(),
            3 => copy.reencode(true),
            _ => copy,
        };
        let to = memory();
        copy.clone().copy_to(&to).unwrap_or_else(|error| panic!("round {round}: {error}"));
        let at = |y: u64, x: u64| model[(y * size[1] + x) as usize];
        let expected: Vec<_> = ys.iter().flat_map(|&y| xs.iter().map(move |&x| at(y, x))).collect();
        assert_eq!(Array::open(&to).unwrap().shape(), [ys.len() as u64, xs.len() as u64]);
        assert_eq!(values(&to), expected, "round {round}");
        copy.resume(true).copy_to(&to).unwrap();
    }
}

#[test]
fn whole_chunks_keep_their_bytes_and_cut_ones_hold_nothing_that_was_left_out() {
    let plain = numbers(&[12]).chunks(&[2]).dimension_names(["x"]).compressor(Compressor::gzip(1));
    for builder in [plain.clone(), plain.shards(&[4])] {
        let (from, to) = (Watched::new(), Watched::new());
        filled(builder, from.root(), 1);
        // No encoder makes this: the byte of gzip's header that names the system is changed.
        let marked = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0];
        let is_header = |bytes: &[u8]| bytes.starts_with(&marked);
        for (key, bytes) in from.contents().into_iter().filter(|(key, _)| key.starts_with("c/")) {
            let mut bytes = bytes.to_vec();
            let headers: Vec<_> = (0..bytes.len()).filter(|&at| is_header(&bytes[at..])).collect();
            headers.into_iter().for_each(|at| bytes[at + 9] = 0x55);
            from.inner.insert(&key, bytes).unwrap();
        }
        copier(from.root()).select(select("x=2:9")).copy_to(to.root()).unwrap();
        assert_eq!(values(to.root()), counting(&[7], 3));
        let count =
            |bytes: &Bytes| bytes.windows(10).filter(|it| is_header(it) && it[9] == 0x55).count();
        assert_eq!(to.contents().values().map(count).sum::<usize>(), 3);

        let longer = Array::open(to.root()).unwrap().metadata().with_shape(&[8]).unwrap();
        let longer = Array::from_document(to.root(), longer.document().clone()).unwrap();
        assert_eq!(longer.read::<Vec<u32>>(7..).unwrap(), [0]);
    }
}

#[test]
fn a_different_selection_is_a_different_job() {
    let (from, to) = (Watched::new(), Watched::new());
    filled(numbers(&[8]).chunks(&[1]).dimension_names(["x"]), from.root(), 1);
    let copy = |text| copier(from.root()).select(select(text));
    to.allow_writes(4);
    copy("x=0:4").copy_to(to.root()).unwrap_err();
    to.allow_writes(i64::MAX);
    assert_refused(copy("x=4:8").resume(true).copy_to(to.root()), &["different"]);
    copy("x=0:4").resume(true).copy_to(to.root()).unwrap();
    assert_refused(copy("x=4:8").resume(true).copy_to(to.root()), &["different"]);
    assert_eq!(values(to.root()), [1, 2, 3, 4]);
}

fn dataset(group: Value, arrays: &[(&str, &[&str], Value)]) -> Location {
    let root = memory();
    Group::builder().attributes(group).create(&root).unwrap();
    for (path, names, attributes) in arrays {
        let builder = numbers(&vec![4; names.len()]).dimension_names(names.iter().copied());
        filled(builder.attributes(attributes), root.at(path), 0);
    }
    root
}

#[test]
fn only_brings_what_its_variables_need_and_drop_leaves_no_name_behind() {
    let none = || json!({});
    let from = dataset(
        none(),
        &[
            ("time", &["time"], json!({"bounds": "edges"})),
            ("edges", &["time", "side"], none()),
            ("depth", &["depth"], none()),
            ("height", &[], none()),
            ("crs", &[], none()),
            ("sea/salt", &["depth"], none()),
            ("air/rain", &["time"], json!({"coordinates": "height step", "grid_mapping": "crs"})),
            ("air/step", &["time"], none()),
            ("air/wind", &["time"], none()),
        ],
    );
    // What is left out need not be readable.
    let broken = Node::open(from.at("sea/salt")).unwrap();
    let text = broken.document().json().text().replace("uint32", "unheard-of");
    pollster::block_on(broken.site().store().put("sea/salt/zarr.json", text.as_bytes())).unwrap();

    let (only, dropped) = (memory(), memory());
    copier(&from).only(["air/rain"]).copy_to(&only).unwrap();
    assert_eq!(members(&only), ["air", "air/rain", "air/step", "crs", "edges", "height", "time"]);
    copier(&from).only(["air"]).without(["air/step", "edges"]).copy_to(&dropped).unwrap();
    assert_eq!(members(&dropped), ["air", "air/rain", "air/wind", "crs", "height", "time"]);
    assert_eq!(attributes(dropped.at("air/rain"))["coordinates"], "height");

    assert_refused(copier(&from).only(["snow"]).copy_to(memory()), &["nothing called \"snow\""]);
    assert_refused(copier(&from).without(["/"]).copy_to(memory()), &["nothing called"]);
    assert_refused(copier(&from).only(["air/rain"]).without(["air"]).copy_to(memory()), &["both"]);
}

#[test]
fn what_a_cut_would_make_untrue_is_moved_or_refused() {
    let lists =
        json!({"_nczarr_group": {"dimensions": {"y": 4, "x": 4}, "arrays": ["a", "b", "crs"]}});
    let from = dataset(
        lists,
        &[
            ("a", &["x", "y"], json!({"grid_mapping": "crs"})),
            ("b", &["land"], json!({"compress": "row column"})),
            ("crs", &[], json!({"GeoTransform": "10 2 0 50 0 -1"})),
        ],
    );
    let to = memory();
    copier(&from).select(select("x=1:3,y=2:")).without(["b"]).copy_to(&to).unwrap();
    assert_eq!(attributes(to.at("crs"))["GeoTransform"], "12.0 2.0 0.0 48.0 0.0 -1.0");
    let lists = json!({"dimensions": {"y": 2, "x": 2}, "arrays": ["a", "crs"]});
    assert_eq!(attributes(&to)["_nczarr_group"], lists);

    let refusal = |text| copier(&from).select(select(text)).copy_to(memory());
    assert_refused(refusal("x=[0,1,3]"), &["/crs", "GeoTransform"]);
    assert_refused(refusal("z=0"), &["unknown dimension \"z\""]);
    filled(numbers(&[4]).dimension_names(["row"]), from.at("row"), 0);
    assert_refused(refusal("row=1:"), &["/b", "compress"]);
    filled(numbers(&[5]).dimension_names(["land"]), from.at("c"), 0);
    assert_refused(refusal("land=1:"), &["/c", "length 5"]);
    let site = from.clone().open().unwrap();
    pollster::block_on(site.store().put("pam.aux.xml", b"<PAMDataset/>")).unwrap();
    assert_refused(refusal("x=1:"), &["pam.aux.xml", "--drop"]);
    copier(&from).select(select("x=1:")).without(["pam.aux.xml"]).copy_to(memory()).unwrap();
    assert_refused(copier(&from).select_by_position(1..).copy_to(memory()), &["names"]);
}

/// An image of OME-Zarr 0.4, whose arrays have no names for their axes.
fn image() -> Location {
    let level = |path, size| json!({"path": path, "coordinateTransformations": [{"type": "scale", "scale": [size, size]}]});
    let axes = json!([{"name": "y", "type": "space"}, {"name": "x", "type": "space"}]);
    let multiscale =
        json!({"version": "0.4", "axes": axes, "datasets": [level("0", 1), level("1", 4)]});
    let (root, group) = (memory(), Group::builder().format(Format::V2));
    group.attributes(json!({"multiscales": [multiscale]})).create(&root).unwrap();
    filled(numbers(&[16, 16]), root.at("0"), 0);
    filled(numbers(&[4, 4]), root.at("1"), 0);
    root
}

#[test]
fn an_images_levels_are_cut_dropped_and_chunked_as_a_whole() {
    let (from, cut, one_level, chunked) = (image(), memory(), memory(), memory());
    copier(&from).select(select("y=4:8,x=8:")).copy_to(&cut).unwrap();
    assert_eq!(values(cut.at("1")), [6, 7]);
    assert_refused(copier(&from).select(select("x=::-1")).copy_to(memory()), &["axis \"x\""]);

    copier(&from).without(["0"]).copy_to(&one_level).unwrap();
    assert_eq!(attributes(&one_level)["multiscales"][0]["datasets"].as_array().unwrap().len(), 1);
    assert_refused(copier(&from).without(["0", "1"]).copy_to(memory()), &["none of its levels"]);

    copier(&from).chunks(shape("y=8,x=2")).copy_to(&chunked).unwrap();
    assert_eq!(["0", "1"].map(|it| layout(chunked.at(it)).0), [[8, 2], [4, 2]]);
}

#[test]
fn a_plate_lists_only_the_wells_that_it_keeps() {
    let (from, to) = (memory(), memory());
    let group = |path, ome: Value| {
        Group::builder().attributes(json!({"ome": ome})).create(from.at(path)).unwrap();
    };
    group("", json!({"plate": {"wells": [{"path": "A/1"}, {"path": "A/2"}]}}));
    group("OME", json!({"series": ["A/1/0", "A/2/0"]}));
    ["A/1", "A/2"].into_iter().for_each(|well| group(well, json!({})));
    assert_refused(copier(&from).without(["A/1"]).copy_to(memory()), &["/OME", "--drop"]);
    copier(&from).only(["A/2"]).copy_to(&to).unwrap();
    assert_eq!(attributes(&to)["ome"]["plate"]["wells"], json!([{"path": "A/2"}]));
}

#[test]
fn each_rank_has_its_chunks_and_a_coordinate_stays_in_one() {
    let none = || json!({});
    let arrays: [(_, &[_], _); 4] = [
        ("time", &["time"], none()),
        ("level", &["time"], none()),
        ("map", &["y", "x"], none()),
        ("cube", &["time", "y", "x"], none()),
    ];
    let (from, to, sharded) = (dataset(none(), &arrays), memory(), memory());
    let chunks = shape("2,2").and(shape("4,3,3")).and(shape("time=1"));
    copier(&from).chunks(chunks.clone()).copy_to(&to).unwrap();
    let cells = arrays.each_ref().map(|(name, ..)| layout(to.at(name)).0);
    assert_eq!(cells, [vec![4], vec![1], vec![2, 2], vec![1, 3, 3]]);
    assert_refused(copier(&from).chunks(chunks.and(shape("1,1"))).copy_to(memory()), &["twice"]);

    copier(&to).auto_shards().copy_to(&sharded).unwrap();
    assert_eq!(layout(sharded.at("cube")), (vec![4, 6, 6], Some(vec![1, 3, 3])));
    assert_eq!(layout(sharded.at("time")), (vec![4], None));
    assert_eq!(values(sharded.at("cube")), counting(&[4, 4, 4], 0));
}

#[test]
fn automatic_shards_hold_at_most_64_mib_or_4096_chunks() {
    for (chunks, shards) in [([256, 256], [4096, 4096]), ([4, 4], [256, 256])] {
        let (from, to) =
            (numbers(&[1 << 20, 1 << 20]).chunks(&chunks).create(memory()).unwrap(), memory());
        copier(&from).auto_shards().copy_to(&to).unwrap();
        assert_eq!(layout(&to), (shards.into(), Some(chunks.into())));
    }
}
