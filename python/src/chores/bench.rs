//! `zarrkit.bench`

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use pyo3::prelude::*;
use zarrkit::{Array, Data};

use super::select::Selector;
use crate::call::{READING, interruptible};
use crate::location::Threads;
use crate::reach::Route;

/// The bytes decoded, and the seconds taken. Without a selection, it goes chunk by chunk.
#[pyfunction]
pub(crate) fn bench(
    py: Python<'_>,
    route: Route,
    threads: &Threads,
    select: Option<Selector>,
) -> PyResult<(u64, f64)> {
    let location = route.location(&threads.0);
    interruptible(py, READING, move |call| {
        let (start, bytes) = (Instant::now(), AtomicU64::new(0));
        let array = Array::open(location.with_cancellation(call))?;
        let count = |more| _ = bytes.fetch_add(more, Relaxed);
        match select {
            Some(it) => count(array.read::<Data>(it.in_array(&array)?)?.elements().byte_count()),
            None => array.for_each_block(|block| {
                count(block.elements().byte_count());
                zarrkit::Result::<()>::Ok(())
            })?,
        }
        Ok((bytes.into_inner(), start.elapsed().as_secs_f64()))
    })
}
