//! Rechunking and sharding.

use std::ops::ControlFlow;
use std::sync::Mutex;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config as Runs, RngSeed};
use zarrkit::{ByteOrder, Compressor, ErrorKind, Format, Group};

use super::*;
use crate::elements::assert_refused;

fn source_layout(number: u8, builder: ArrayBuilder, chunks: &[u64]) -> ArrayBuilder {
    let shards: Vec<u64> = chunks.iter().map(|side| side * 2).collect();
    let runs = chunks.iter().map(|&side| [(side, 1), (3 * side, 9)]);
    match number {
        0 => builder.chunks(chunks),
        1 => builder.chunks(chunks).shards(&shards),
        2 => {
            builder.chunks(chunks).format(Format::V2).fortran_order(true).byte_order(ByteOrder::Big)
        }
        3 => builder.chunks(chunks).format(Format::Draft).shards(&shards),
        4 => builder.rectilinear(runs).compressor(Compressor::NONE),
        _ => builder.chunks(chunks).rectilinear(runs),
    }
}

proptest! {
    #![proptest_config(Runs { cases: 150, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Runs::default() })]

    #[test]
    fn any_layout_becomes_any_other(
        axes in vec((0..14_u64, 1..6_u64, 1..6_u64, 1..4_u64), 1..4),
        number in 0..6_u8,
        (rechunks, sharding, is_v2, reencodes) in (any::<bool>(), 0..3, any::<bool>(), any::<bool>()),
        (written, spare) in (0..4_u64, 0..3_u32),
    ) {
        let size: Vec<u64> = axes.iter().map(|axis| axis.0).collect();
        let old: Vec<u64> = axes.iter().map(|axis| axis.1).collect();
        let new: Vec<u64> = axes.iter().map(|axis| axis.2).collect();
        let (from, to) = (Watched::new(), Watched::new());
        let builder = source_layout(number, numbers(&size).fill_value(7), &old);
        let source = builder.create(from.root()).unwrap();
        // Only the first rows are written, so some arrays are sparse.
        let rows = if written == 0 { size[0].min(1) } else { size[0] };
        let mut expected = counting(&[&[rows], &size[1..]].concat(), 100);
        source.write(0..rows as i64, &expected[..]).unwrap();
        expected.resize(size.iter().product::<u64>() as usize, 7);

        let mut copy = copier(from.root()).reencode(reencodes);
        let chunks = if rechunks { &new } else { &old };
        let shards: Vec<u64> = chunks.iter().zip(&axes).map(|(side, axis)| side * axis.3).collect();
        if rechunks || number == 4 {
            copy = copy.chunks(ChunkShape::by_position(chunks));
        }
        copy = match sharding {
            0 => copy.format(Format::V3).shards(ChunkShape::by_position(&shards)),
            1 => copy.unshard(),
            _ => copy.format(if is_v2 { Format::V2 } else { Format::V3 }),
        };
        // The least memory that will do, or a few times that.
        let limits = (4..30).map(|bits| 1_u64 << bits);
        let mut plans = limits.filter_map(|limit| match copy.clone().max_memory(limit).start(Watched::new().root()) {
            Err(error) if error.kind() == ErrorKind::TooLarge => None,
            plan => plan.map(|_| Some(limit)).unwrap(),
        });
        copy.clone().max_memory(plans.next().unwrap() << spare).copy_to(to.root()).unwrap();

        prop_assert_eq!(values(to.root()), expected);
        match sharding {
            0 => prop_assert_eq!(layout(to.root()), (shards, Some(chunks.clone()))),
            1 => prop_assert_eq!(layout(to.root()), (chunks.clone(), None)),
            _ => {}
        }
        prop_assert!(to.contents().keys().all(|key| !key.contains("zarrkit")));
    }
}

/// The number of passes, and the most and the mean times that a source chunk is decoded.
fn decodes(size: &[u64], old: &[u64], new: &str, memory: u64) -> (usize, u32, f64) {
    let (from, to) = (Watched::new(), Watched::new());
    filled(numbers(size).chunks(old), from.root(), 1);
    let plan = copier(from.root()).chunks(shape(new)).max_memory(memory).start(to.root()).unwrap();
    let passes = plan.stages().len() - 1;
    from.reads.lock().unwrap().clear();
    plan.run().unwrap();

    let intermediate = to.reads.lock().unwrap().clone().into_iter();
    let mut intermediate = intermediate.filter(|(key, _)| key.starts_with(".zarrkit-copy/"));
    assert!(intermediate.all(|(_, count)| count <= 4));
    assert_eq!(values(to.root()), counting(size, 1));
    let reads = from.reads.lock().unwrap();
    let mean = f64::from(reads.values().sum::<u32>()) / reads.len() as f64;
    (passes, *reads.values().max().unwrap(), mean)
}

#[test]
fn time_slices_become_time_series_with_each_chunk_decoded_once() {
    let (size, slices) = ([64, 64, 64], [1, 64, 64]);
    assert_eq!(decodes(&size, &slices, "-1,8,8", 4 << 20), (1, 1, 1.0));
    assert_eq!(decodes(&size, &slices, "-1,8,8", 256 << 10), (2, 1, 1.0));
    // Here only two of the 64 slices fit at once.
    let (passes, most, _) = decodes(&size, &slices, "-1,8,8", 90 << 10);
    assert!(passes > 2 && most <= 2, "{passes} passes, {most} decodes");
}

#[test]
fn grids_that_do_not_line_up_cost_a_few_decodes() {
    let (_, most, mean) = decodes(&[61, 47, 53], &[1, 47, 53], "-1,7,5", 128 << 10);
    assert!(most <= 3 && mean <= 3.0, "{most} at most, {mean} on average");
    let (_, most, mean) = decodes(&[60, 60, 60], &[10, 10, 10], "7,7,7", 128 << 10);
    assert!(most <= 8 && mean <= 3.0, "{most} at most, {mean} on average");
}

#[test]
fn a_chunk_that_cannot_fit_is_refused_before_anything_is_written() {
    let (from, to) = (Watched::new(), Watched::new());
    filled(numbers(&[4, 4]).chunks(&[1, 4]), from.root().at("t"), 1);
    let copy = copier(from.root()).max_memory(1 << 20);
    let large = copy.clone().chunks(shape("1024,1024")).copy_to(to.root());
    assert_refused(large, &["t/zarr.json", "needs 11 MiB", "--max-memory is 1 MiB"]);
    assert_refused(copy.shards(shape("1024,1024")).copy_to(to.root()), &["chunk or shard"]);
    assert!(to.contents().is_empty());
}

fn dataset() -> Watched {
    let store = Watched::new();
    let root = Group::builder().create(store.root()).unwrap();
    let cube = numbers(&[6, 4, 4]).chunks(&[1, 4, 4]).dimension_names(["time", "y", "x"]);
    filled(cube, root.at("deep/cube"), 1);
    filled(numbers(&[4, 4]).chunks(&[4, 2]).dimension_names(["x", "y"]), root.at("mask"), 2);
    filled(numbers(&[6]).dimension_names(["time"]), root.at("time"), 3);
    filled(numbers(&[]), root.at("scalar"), 4);
    store
}

#[test]
fn a_shape_applies_to_the_arrays_that_it_fits() {
    let from = dataset();
    let cells = |copy: Copier| {
        let to = Watched::new().root();
        copy.copy_to(&to).unwrap();
        assert_eq!(values(to.at("deep/cube")), counting(&[6, 4, 4], 1));
        assert_eq!(values(to.at("scalar")), [4]);
        ["deep/cube", "mask", "time"].map(|path| layout(to.at(path)).0)
    };
    let copy = copier(from.root());
    assert_eq!(cells(copy.clone().chunks(shape("time=-1, x=1"))), [&[6, 4, 1][..], &[1, 2], &[6]]);
    assert_eq!(cells(copy.clone().chunks(shape("(3, 2, 2,)"))), [&[3, 2, 2][..], &[4, 2], &[6]]);
    assert_eq!(cells(copy.shards(shape("{'time': 4}"))), [&[4, 4, 4][..], &[4, 2], &[6]]);
}

#[test]
fn a_shape_that_fits_nothing_is_a_mistake() {
    let (copy, to) = (copier(dataset().root()), Watched::new());
    let attempt = |copy: Copier| copy.copy_to(to.root());
    assert_refused(attempt(copy.clone().chunks(shape("tiem=2"))), &["\"tiem\"", "\"time\", \"x\""]);
    assert_refused(attempt(copy.clone().chunks(shape("x=2,x=3"))), &["twice"]);
    assert_refused(attempt(copy.clone().chunks(shape("1,1,1,1"))), &["4 dimensions"]);
    assert_refused(attempt(copy.clone().chunks(ChunkShape::by_position(&[0]))), &["0"]);
    assert_refused(attempt(copy.clone().shards(shape("4,3"))), &["mask/zarr.json", "multiple"]);
    assert_refused(attempt(copy.shards(shape("4,4")).format(Format::V2)), &["no shards"]);
    assert!(to.contents().is_empty());
    for text in ["", "0", "1,,2", "x=1,2", "-2", "1.5", "x="] {
        assert!(text.parse::<ChunkShape>().is_err(), "{text}");
    }
}

#[test]
fn new_chunks_keep_shards_of_about_the_old_size() {
    let (from, to) = (Watched::new().root(), Watched::new().root());
    filled(numbers(&[16, 8]).chunks(&[1, 4]).shards(&[4, 8]), &from, 1);
    copier(&from).chunks(shape("-1,1")).copy_to(&to).unwrap();
    assert_eq!(layout(&to), (vec![16, 2], Some(vec![16, 1])));
}

#[test]
fn a_sparse_array_costs_what_is_stored() {
    let (from, far) = (Watched::new(), 999_999_999_000_i64);
    let size = [1_000_000_000_000; 2];
    let source = numbers(&size).chunks(&[1, 100]).fill_value(7).create(from.root()).unwrap();
    source.write((far, far..far + 3), &[1_u32, 2, 3][..]).unwrap();
    let copy = copier(from.root());
    let copies = [
        copy.clone(),
        copy.clone().shards(shape("4,400")),
        copy.clone().chunks(shape("30,7")),
        copy.chunks(shape("100,1")).max_memory(8 << 10),
    ];
    for copy in copies {
        let to = Watched::new();
        copy.clone().copy_to(to.root()).unwrap();
        let read = Array::open(to.root()).unwrap().read::<Vec<u32>>((far, far - 1..far + 4));
        assert_eq!(read.unwrap(), [7, 1, 2, 3, 7]);
        assert!(to.contents().len() <= 4);
        copy.resume(true).copy_to(to.root()).unwrap();
    }
}

#[test]
fn strings_go_through_an_intermediate_array() {
    let (from, to) = (Watched::new().root(), Watched::new().root());
    let texts: Vec<String> = (0..1024).map(|n| "é".repeat(n % 50)).collect();
    let source =
        Array::builder(&[32, 32], DataType::STRING).chunks(&[1, 32]).create(&from).unwrap();
    source.write(.., &texts[..]).unwrap();
    let plan = copier(&from).chunks(shape("-1,1")).max_memory(48 << 10).start(&to).unwrap();
    assert!(plan.stages().len() > 2);
    plan.run().unwrap();
    assert_eq!(Array::open(&to).unwrap().read::<Vec<String>>(..).unwrap(), texts);
}

#[test]
fn tasks_can_run_elsewhere_in_any_order_and_more_than_once() {
    let (from, to) = (Watched::new().root(), Watched::new().root());
    filled(numbers(&[32, 32]).chunks(&[1, 32]), from.at("t"), 1);
    let copy = copier(&from).chunks(shape("-1,1")).max_memory(2 << 10);
    assert_refused(copy.clone().join(&to), &["not under way"]);
    assert_refused(copy.clone().start(&to).unwrap().finish(), &["/t", "left to run"]);

    let plan = copy.clone().resume(true).start(&to).unwrap();
    let stages = copy.join(&to).unwrap();
    assert_eq!(stages.len(), plan.stages().len());
    assert!(stages.len() > 2 && stages.iter().all(|stage| stage.array().as_str() == "t"));
    for _ in 0..2 {
        for stage in &stages {
            stage.run_tasks(stage.task_count() / 2..stage.task_count()).unwrap();
            assert_refused(stage.run_tasks(stage.task_count()..u64::MAX), &["no task"]);
            (0..stage.task_count().div_ceil(2))
                .rev()
                .chain([0])
                .for_each(|task| stage.run_task(task).unwrap());
            assert_refused(stage.run_task(stage.task_count()), &["no task"]);
        }
    }
    plan.finish().unwrap();
    assert_eq!(values(to.at("t")), counting(&[32, 32], 1));
}

#[test]
fn progress_reaches_its_total_and_can_cancel() {
    let (copy, to) = (copier(dataset().root()), Watched::new().root());
    let stop = |progress: zarrkit::Progress| match progress.done() {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let error = copy.clone().on_progress(stop).copy_to(&to).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(Node::open(&to).is_err());

    let last = Arc::new(Mutex::new((0, 0)));
    let seen = last.clone();
    let follow = move |progress: zarrkit::Progress| {
        *seen.lock().unwrap() = (progress.done(), progress.total());
        ControlFlow::Continue(())
    };
    copy.resume(true).on_progress(follow).copy_to(&to).unwrap();
    let bytes = 4 * (96 + 16 + 6 + 1);
    assert_eq!(*last.lock().unwrap(), (bytes, bytes));
}

#[test]
fn a_remote_store_has_many_requests_in_flight_and_can_be_replaced() {
    use crate::mock::{Mock, Server};
    let (local, remote) = (Watched::new().root(), Mock::new(Server::Sound));
    filled(numbers(&[8, 8]).chunks(&[1, 8]), &local, 1);
    remote.assert_width("c/", 8, || copier(&local).copy_to(remote.client().at("t"))).unwrap();

    let back = Watched::new().root();
    copier(remote.client().at("t")).shards(shape("4,8")).copy_to(&back).unwrap();
    let rechunk = copier(&back).unshard().chunks(shape("-1,1")).max_memory(4 << 10).overwrite(true);
    rechunk.copy_to(remote.client().at("t")).unwrap();
    assert_eq!(values(remote.client().at("t")), counting(&[8, 8], 1));
    assert_eq!(layout(remote.client().at("t")).0, [8, 1]);
}
