//! `zarrkit-jobs JOB STORE ARGUMENT` prints the seconds that a job took, and a check of its result.

mod bare;
mod kernels;

use std::time::Instant;
use std::{env, fs};

use zarrkit::{Array, Data, FileStore, Group, Index, Selection, Store};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [job, store, argument] = &arguments[..] else {
        return Err("usage: JOB STORE ARGUMENT".into());
    };
    match job.as_str() {
        "select" => select(&Array::open(store)?, argument),
        "write" => {
            let array = Array::open(store)?;
            let values: Data = array.read(..)?;
            let (seconds, ()) = timed(|| Ok(array.create_like(argument)?.write(.., &values)?))?;
            report(seconds, "")
        }
        "column" => {
            let read = || Ok(Array::open(store)?.read_field::<f32>(.., &[argument])?);
            let (seconds, values) = timed(read)?;
            let bytes: Vec<u8> = values.into_iter().flat_map(f32::to_ne_bytes).collect();
            report(seconds, crc32fast::hash(&bytes))
        }
        "list" => {
            let (seconds, count) = timed(|| open_all(store))?;
            report(seconds, count)
        }
        "files" => {
            let files = FileStore::new(store)?;
            let read =
                || Ok(files.walk("").try_for_each(|entry| files.get(entry?.key()).map(drop))?);
            report(best_of(3, read)?, "")
        }
        "bare" => report(bare::seconds(store, argument)?, ""),
        "kernels" => kernels::rates(),
        "byte-arrays" => kernels::byte_arrays(&fs::read(store)?, argument.parse()?),
        _ => Err(format!("there is no job {job}").into()),
    }
}

/// Reads each selection of a file, which `harness/selections.py` writes, in a call of its own.
fn select(array: &Array, file: &str) -> Result {
    let calls: Vec<(String, Vec<Vec<u64>>)> = serde_json::from_slice(&fs::read(file)?)?;
    let (mut total, mut sum) = (0.0, crc32fast::Hasher::new());
    for (kind, lists) in calls {
        let (seconds, values) = timed(|| Ok(array.read::<Data>(selection(&kind, lists)?)?))?;
        total += seconds;
        sum.update(values.elements().bytes());
    }
    report(total, sum.finalize())
}

fn selection(kind: &str, lists: Vec<Vec<u64>>) -> Result<Selection> {
    match kind {
        "box" => Ok(lists.iter().map(|ends| ends[0]..ends[1]).collect()),
        "rows" => Ok(lists.into_iter().map(Index::from).collect()),
        "points" => Ok(Selection::points(lists)),
        _ => Err(format!("there is no selection of the kind {kind}").into()),
    }
}

fn open_all(store: &str) -> Result<usize> {
    let nodes = Group::open(store)?.descendants()?;
    let count = nodes.len();
    for node in nodes.into_iter().filter(|node| node.is_array()) {
        node.into_array()?;
    }
    Ok(count)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let outcome = std::hint::black_box(work()?);
    Ok((start.elapsed().as_secs_f64(), outcome))
}

fn best_of<T>(rounds: usize, mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..rounds).try_fold(f64::INFINITY, |best, _| Ok(best.min(timed(&mut work)?.0)))
}

fn report(seconds: f64, check: impl std::fmt::Display) -> Result {
    println!("{seconds} {check}");
    Ok(())
}
