//! A compressor by itself on every core: from bytes in memory, into buffers that are already mapped.

use std::collections::BTreeMap;
use std::{fs, thread};

use serde::Deserialize;
use serde_json::Value;
use zarrkit::codecs::{ElementsRef, Pipeline, Registry, Scratch, Source, Target, V2Chain, Window};
use zarrkit::dtype::StoredType;
use zarrkit::json::{Json, Report};
use zarrkit::{ByteOrder, DataType, Limits};

use crate::{Result, timed};

#[derive(Deserialize)]
struct Plan {
    compressor: Option<Value>,
    width: usize,
    /// Each one's file, offset, length and decoded length.
    streams: Vec<(String, usize, usize, usize)>,
}

/// `direction` is `decode`, `encode` or `both`.
pub(crate) fn seconds(plan: &str, direction: &str) -> Result<f64> {
    let Plan { compressor, width, streams } = serde_json::from_slice(&fs::read(plan)?)?;
    let item = StoredType::new(DataType::raw(width)?, ByteOrder::Little);
    let chain: Vec<Json> = compressor.into_iter().map(Json::from).collect();
    let (mut files, mut pipelines) = (BTreeMap::new(), BTreeMap::new());
    for (file, .., size) in &streams {
        if !files.contains_key(file) {
            files.insert(file, fs::read(file)?);
        }
        if !pipelines.contains_key(size) {
            let (chain, shape) = (V2Chain::new(&item, None, &chain), [(size / width) as u64]);
            let (registry, limits) = (Registry::default(), Limits::default());
            let report = &mut Report::default();
            pipelines.insert(size, Pipeline::from_v2(&chain, &shape, &registry, &limits, report)?);
        }
    }

    let work = |share: &[(String, usize, usize, usize)]| -> Result<f64> {
        let mut buffer = zarrkit::codecs::zeroed_vec(**pipelines.keys().last().unwrap_or(&&0))?;
        let (scratch, mut best) = (&mut Scratch::default(), f64::INFINITY);
        for _ in 0..3 {
            let mut total = 0.0;
            for (file, offset, length, size) in share {
                let (pipeline, buffer) = (&pipelines[size], &mut buffer[..*size]);
                let stored = &files[file][*offset..][..*length];
                let decoding = timed(|| decode(pipeline, stored, buffer, scratch))?.0;
                if direction != "encode" {
                    total += decoding;
                }
                if direction != "decode" {
                    total += timed(|| encode(pipeline, buffer, scratch))?.0;
                }
            }
            best = best.min(total);
        }
        Ok(best)
    };
    let cores = thread::available_parallelism()?.get();
    let busy = thread::scope(|scope| {
        let shares = streams.chunks(streams.len().div_ceil(cores));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no job panics")).sum::<Result<f64>>()
    });
    Ok(busy? / cores as f64)
}

pub(crate) fn decode(
    pipeline: &Pipeline,
    stored: &[u8],
    into: &mut [u8],
    scratch: &mut Scratch,
) -> Result {
    let chunk = pipeline.chunk();
    let target = Target::from_bytes(Window::all(chunk.shape())?, into, chunk.data_type())?;
    Ok(pipeline.decode(stored, target, scratch)?)
}

pub(crate) fn encode(pipeline: &Pipeline, memory: &[u8], scratch: &mut Scratch) -> Result {
    let chunk = pipeline.chunk();
    let elements = ElementsRef::from_bytes(memory, chunk.data_type())?;
    // Without a compressor the bytes are only lent, where any store would have to copy them.
    let mut spare = std::mem::take(scratch.context::<Vec<u8>>());
    spare.clear();
    let source = Source::new(Window::all(chunk.shape())?, elements)?;
    pipeline.encode(None, &source, scratch, |bytes| spare.extend(bytes.unwrap_or_default()))?;
    *scratch.context() = spare;
    Ok(())
}
