//! zarrs's side of the jobs that its own tools have no command for. It is built in the workspace of
//! the zarrs adapter, and speaks as `zarrkit-jobs` does.

use std::sync::Arc;
use std::time::Instant;
use std::{env, fs, iter};

use rayon::prelude::*;
use zarrs::array::{
    Array, ArrayBytes, ArrayError, ArrayShardedReadableExt, ArrayShardedReadableExtCache,
    ArraySubset, CodecOptions,
};
use zarrs::filesystem::FilesystemStore;
use zarrs::node::Node;

type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [job, store, argument] = &arguments[..] else {
        return Err("usage: JOB STORE ARGUMENT".into());
    };
    let store = Arc::new(FilesystemStore::new(store)?);
    if job == "list" {
        let start = Instant::now();
        let root = Node::open(&store, "/")?;
        println!("{} {}", start.elapsed().as_secs_f64(), descendants(&root));
        return Ok(());
    }
    let array = Array::open(store, "/")?;
    if job == "write" {
        let values: ArrayBytes = array.retrieve_array_subset(&array.subset_all())?;
        let values = values.into_fixed()?;
        let start = Instant::now();
        let destination = Arc::new(FilesystemStore::new(argument)?);
        let copy = Array::new_with_metadata(destination, "/", array.metadata().clone())?;
        copy.store_metadata()?;
        copy.store_array_subset(&copy.subset_all(), ArrayBytes::new_flen(&*values))?;
        println!("{}", start.elapsed().as_secs_f64());
        return Ok(());
    }
    select(&array, argument)
}

/// zarrs keeps the shards' indexes, and the boxes of one call share the cores.
fn select(array: &Array<FilesystemStore>, file: &str) -> Result {
    let calls: Vec<(String, Vec<Vec<u64>>)> = serde_json::from_slice(&fs::read(file)?)?;
    let (indexes, options) = (ArrayShardedReadableExtCache::new(array), CodecOptions::default());
    let read = |part: &ArraySubset| -> Result<ArrayBytes, ArrayError> {
        array.retrieve_array_subset_sharded_opt(&indexes, part, &options)
    };
    let (mut total, mut sum) = (0.0, crc32fast::Hasher::new());
    for (kind, lists) in calls {
        let start = Instant::now();
        let parts = match &boxes(&kind, &lists, array.shape())?[..] {
            [only] => vec![read(only)?],
            many => many.par_iter().map(read).collect::<Result<_, _>>()?,
        };
        total += start.elapsed().as_secs_f64();
        for bytes in parts {
            sum.update(&bytes.into_fixed()?);
        }
    }
    println!("{total} {}", sum.finalize());
    Ok(())
}

/// An array of zarrs reads only boxes, so there is one for each point and for each run of rows.
fn boxes(kind: &str, lists: &[Vec<u64>], shape: &[u64]) -> Result<Vec<ArraySubset>> {
    let rows = |run: &[u64]| {
        let first_axis = run[0]..run[0] + run.len() as u64;
        let others = shape[1..].iter().map(|&length| 0..length);
        ArraySubset::from(iter::once(first_axis).chain(others))
    };
    let point = |at: &Vec<u64>| ArraySubset::from(at.iter().map(|&index| index..index + 1));
    match kind {
        "box" => Ok(vec![ArraySubset::from(lists.iter().map(|ends| ends[0]..ends[1]))]),
        "rows" => Ok(lists[0].chunk_by(|row, next| row + 1 == *next).map(rows).collect()),
        "points" => Ok(lists.iter().map(point).collect()),
        _ => Err(format!("there is no selection of the kind {kind}").into()),
    }
}

fn descendants(node: &Node) -> usize {
    node.children().iter().map(|child| 1 + descendants(child)).sum()
}
