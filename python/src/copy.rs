//! A copy, whole or as tasks for other processes.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use zarrkit::{Cancellation, ChunkShape, Config, Copier, CopyPlan, CopyStage, Location};

use crate::call::{WRITING, detached, exception};
use crate::chores::select::Selector;
use crate::chores::watch::Watch;
use crate::location::Threads;
use crate::reach::Route;

/// The `Settings` of `zarrkit/_copy.py`.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    source: Route,
    is_import: bool,
    destination: Route,
    select: Option<Selector>,
    only: Vec<String>,
    drop: Vec<String>,
    chunks: Vec<Shape>,
    shards: Vec<Shape>,
    compressor: Option<String>,
    zarr_format: Option<String>,
    reencode: bool,
    max_memory: u64,
    overwrite: bool,
    resume: bool,
    append: Option<String>,
    round: bool,
    update: bool,
    durable: bool,
}

#[derive(FromPyObject)]
enum Shape {
    Text(String),
    ByPosition(Vec<u64>),
    ByName(Vec<(String, u64)>),
}

impl Shape {
    fn parse(&self) -> zarrkit::Result<ChunkShape> {
        match self {
            Self::Text(text) => text.parse(),
            Self::ByPosition(lengths) => Ok(ChunkShape::by_position(lengths)),
            Self::ByName(lengths) => Ok(ChunkShape::by_name(lengths.iter().cloned())),
        }
    }

    /// One shape that has each of these, for the arrays that it suits.
    fn join(shapes: &[Self]) -> zarrkit::Result<Option<ChunkShape>> {
        let shapes = shapes.iter().map(Self::parse).collect::<zarrkit::Result<Vec<_>>>()?;
        Ok(shapes.into_iter().reduce(ChunkShape::and))
    }

    fn is(&self, word: &str) -> bool {
        matches!(self, Self::Text(text) if text.trim().eq_ignore_ascii_case(word))
    }
}

/// The bytes in a size such as `256MiB`.
#[pyfunction]
pub(crate) fn size(py: Python<'_>, text: &str) -> PyResult<u64> {
    parse_size::parse_size(text.trim()).map_err(|_| {
        let message = format!("{text:?} is neither a number of bytes nor a size such as 256MiB");
        exception(py, "ArgumentError", &message, None)
    })
}

impl Settings {
    /// Only reading the source can be cancelled, so that the destination is always left in order.
    fn prepare(&self, config: &Config, call: &Cancellation) -> zarrkit::Result<(Copier, Location)> {
        let is_npy = |path: &Path| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy")) && path.is_file()
        };
        let mut copier = match &self.source {
            Route::Own(file) if is_npy(&file.store) && file.node.is_empty() => {
                Copier::from_npy(&file.store, config.clone())?
            }
            source if self.is_import => Copier::import(source.location(config)),
            source => Copier::new(source.location(config).with_cancellation(call)),
        };
        if let Some(selector) = &self.select {
            copier = selector.apply(copier)?;
        }
        copier = Shape::join(&self.chunks)?.into_iter().fold(copier, Copier::chunks);
        copier = match &self.shards[..] {
            [only] if only.is("none") => copier.unshard(),
            [only] if only.is("auto") => copier.auto_shards(),
            shapes => Shape::join(shapes)?.into_iter().fold(copier, Copier::shards),
        };
        if let Some(text) = &self.compressor {
            copier = copier.compressor(text.parse()?);
        }
        if let Some(text) = &self.zarr_format {
            copier = copier.format(text.parse()?);
        }
        let copier = (self.append.iter().fold(copier, Copier::append))
            .only(&self.only)
            .without(&self.drop)
            .round(self.round)
            .update(self.update)
            .reencode(self.reencode)
            .max_memory(self.max_memory);
        let destination = self.destination.location(&config.clone().with_durable(self.durable));
        Ok((copier.overwrite(self.overwrite).resume(self.resume), destination))
    }
}

/// Each stage's array and number of tasks.
fn outline(stages: &[CopyStage]) -> Vec<(String, u64)> {
    stages.iter().map(|stage| (stage.array().as_str().into(), stage.task_count())).collect()
}

/// A copy that has claimed its destination.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Plan {
    plan: Mutex<Option<CopyPlan>>,
    watch: Watch,
    #[pyo3(get)]
    warnings: Vec<String>,
    #[pyo3(get)]
    outline: Vec<(String, u64)>,
}

impl Plan {
    fn end(
        &self,
        observer: &Bound<'_, PyAny>,
        end: fn(CopyPlan) -> zarrkit::Result<()>,
    ) -> PyResult<()> {
        let plan = self.plan.lock().unwrap_or_else(PoisonError::into_inner).take();
        let plan = plan.ok_or_else(|| PyValueError::new_err("the copy has ended"))?;
        self.watch.run(observer, WRITING, move || end(plan))
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(settings: Settings, threads: &Threads, observer: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (config, watch) = (threads.0.clone(), Watch::default());
        let (callback, call) = (watch.callback(), watch.cancellation().clone());
        let plan = watch.run(observer, WRITING, move || {
            let (copier, destination) = settings.prepare(&config, &call)?;
            copier.on_progress(callback).start(destination)
        })?;
        let (warnings, outline) =
            (plan.warnings().map(String::from).collect(), outline(plan.stages()));
        Ok(Self { plan: Mutex::new(Some(plan)), watch, warnings, outline })
    }

    fn run(&self, observer: &Bound<'_, PyAny>) -> PyResult<()> {
        self.end(observer, CopyPlan::run)
    }

    fn finish(&self, observer: &Bound<'_, PyAny>) -> PyResult<()> {
        self.end(observer, CopyPlan::finish)
    }

    /// Gives up the claim now, since a traceback can keep this object for long.
    fn close(&self, py: Python<'_>) {
        let plan = self.plan.lock().unwrap_or_else(PoisonError::into_inner).take();
        py.detach(|| drop(plan));
    }
}

/// The stages of a copy that another process has started.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Stages(Vec<CopyStage>);

#[pymethods]
impl Stages {
    #[new]
    fn new(py: Python<'_>, settings: Settings, threads: &Threads) -> PyResult<Self> {
        detached(py, || {
            let (copier, destination) = settings.prepare(&threads.0, &Cancellation::default())?;
            copier.join(destination).map(Self)
        })
    }

    #[getter]
    fn outline(&self) -> Vec<(String, u64)> {
        outline(&self.0)
    }

    fn run(&self, py: Python<'_>, stage: usize, start: u64, stop: u64) -> PyResult<()> {
        detached(py, || self.0[stage].run_tasks(start..stop))
    }
}
