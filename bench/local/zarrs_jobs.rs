//! zarrs's side of the jobs that its own tools have no command for. It is built in the workspace of
//! the zarrs adapter, and speaks as `zarrkit-jobs` does.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use zarrs::array::{Array, ArrayBytes, ArraySubset};
use zarrs::filesystem::FilesystemStore;
use zarrs::node::Node;

fn main() -> Result<(), Box<dyn std::error::Error>> {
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
    let boxes: Vec<Vec<Range<u64>>> = serde_json::from_slice(&fs::read(argument)?)?;
    let start = Instant::now();
    let read = |ranges: &Vec<_>| array.retrieve_array_subset(&ArraySubset::new_with_ranges(ranges));
    let values = boxes.iter().map(read).collect::<Result<Vec<ArrayBytes>, _>>()?;
    let (seconds, mut sum) = (start.elapsed().as_secs_f64(), crc32fast::Hasher::new());
    for bytes in values {
        sum.update(&bytes.into_fixed()?);
    }
    println!("{seconds} {}", sum.finalize());
    Ok(())
}

fn descendants(node: &Node) -> usize {
    node.children().iter().map(|child| 1 + descendants(child)).sum()
}
