//! Open arrays and groups. A handle never changes: an edit gives another.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::json;
use zarr_array::hierarchy::non_finite::keep_non_finite;
use zarrkit::json::{Json, Report};
use zarrkit::{Array, Cancellation, Config, DataRef, Format, Group, Limits, UseConsolidated};

use crate::call::{READING, WRITING, detached, interruptible, raise};
use crate::location::Threads;
use crate::reach::Route;
use crate::values::Values;

/// The `Settings` of `zarrkit/_node.py`.
#[derive(FromPyObject)]
pub(crate) struct Settings<'py> {
    budget: Bound<'py, Threads>,
    cache: u64,
    zarr_format: Option<u8>,
    use_consolidated: Option<bool>,
}

impl Settings<'_> {
    pub(crate) fn config(&self) -> Config {
        let consolidated = match self.use_consolidated {
            Some(true) => UseConsolidated::Always,
            Some(false) => UseConsolidated::Never,
            None => UseConsolidated::WhenNeeded,
        };
        let config = self.budget.get().0.clone().with_chunk_cache_bytes(self.cache);
        config.with_format(self.zarr_format.map(format)).with_consolidated(consolidated)
    }
}

pub(crate) fn format(number: u8) -> Format {
    if number == 2 { Format::V2 } else { Format::V3 }
}

pub(crate) fn parse_json(name: &str, text: &str) -> zarrkit::Result<Json> {
    let parsed = Json::parse(name, text.as_bytes(), &Limits::default(), &mut Report::default());
    parsed.map_err(zarrkit::Error::usage)
}

/// Python's `NaN` and `Infinity` stay numbers, in JSON's own spelling where it has one.
pub(crate) fn parse_attributes(text: &str) -> zarrkit::Result<Json> {
    parse_json("attributes", text).map(|given| keep_non_finite(&given.to_conforming(), &given))
}

#[pyclass(frozen, module = "zarrkit._native")]
#[derive(Clone)]
pub(crate) struct Node(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Array(Arc<Array>),
    Group(Arc<Group>),
}

impl From<Array> for Node {
    fn from(array: Array) -> Self {
        Self(Kind::Array(array.into()))
    }
}

impl Node {
    pub(crate) fn checked(node: zarrkit::Node) -> zarrkit::Result<Self> {
        Ok(match node.is_array() {
            true => node.into_array()?.into(),
            false => Self(Kind::Group(node.into_group()?.into())),
        })
    }

    pub(crate) fn node(&self) -> &zarrkit::Node {
        match &self.0 {
            Kind::Array(array) => array.node(),
            Kind::Group(group) => group.node(),
        }
    }

    pub(crate) fn array(&self, cancellation: &Cancellation) -> zarrkit::Result<Array> {
        match &self.0 {
            Kind::Array(array) => Ok(array.with_cancellation(cancellation)),
            Kind::Group(group) => group.node().clone().into_array(),
        }
    }

    fn group(&self, cancellation: &Cancellation) -> zarrkit::Result<Group> {
        self.node().clone().with_cancellation(cancellation).into_group()
    }

    /// Does `work` as a call that Ctrl-C can stop.
    pub(crate) fn call<T: Send + 'static>(
        &self,
        py: Python<'_>,
        grace: Duration,
        work: impl FnOnce(Self, &Cancellation) -> zarrkit::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let this = self.clone();
        interruptible(py, grace, move |cancellation| work(this, cancellation))
    }

    /// Looks up one child, which in a local store takes less time than to start a thread.
    fn with_child<T: Send + 'static>(
        &self,
        py: Python<'_>,
        path: String,
        then: fn(zarrkit::Node) -> zarrkit::Result<T>,
    ) -> PyResult<T> {
        match &self.0 {
            Kind::Group(group) if !group.node().site().store().is_remote() => {
                detached(py, || then(group.child(path)?))
            }
            _ => self.call(py, READING, move |this, call| then(this.group(call)?.child(path)?)),
        }
    }
}

#[pymethods]
impl Node {
    #[new]
    fn new(py: Python<'_>, route: Route, settings: Settings<'_>) -> PyResult<Self> {
        let location = route.location(&settings.config());
        interruptible(py, READING, |call| {
            Self::checked(zarrkit::Node::open(location.with_cancellation(call))?)
        })
    }

    /// The node as it is stored now, with the same connections and cache.
    fn reopened(&self, py: Python<'_>) -> PyResult<Self> {
        self.call(py, READING, |this, call| {
            Self::checked(zarrkit::Node::open(this.node().location().with_cancellation(call))?)
        })
    }

    /// Why its store cannot be written, if it cannot.
    #[getter]
    fn refusal(&self) -> Option<String> {
        let store = self.node().site().store();
        let refusal = store.refuse_virtual().err().map(|error| error.to_string());
        refusal.or((!store.capabilities().can_write()).then(|| "the store is read-only".into()))
    }

    /// The id of the Icechunk snapshot that it is in, if it is in one.
    #[getter]
    fn snapshot(&self) -> Option<String> {
        Some(self.node().site().store().as_snapshot()?.id().to_string())
    }

    #[getter]
    fn format(&self) -> Option<u8> {
        [2, 3].into_iter().find(|&number| format(number) == self.node().format())
    }

    fn child(&self, py: Python<'_>, path: String) -> PyResult<Self> {
        self.with_child(py, path, Self::checked)
    }

    /// Fails unless there is a node at `path`, which need not be one that can be opened.
    fn find(&self, py: Python<'_>, path: String) -> PyResult<()> {
        self.with_child(py, path, |_| Ok(()))
    }

    /// Each child's name, whether it is an array, and the child unless it cannot be opened.
    fn children(&self, py: Python<'_>, opens: bool) -> PyResult<Vec<(String, bool, Option<Self>)>> {
        let describe = move |child: zarrkit::Node| {
            let (name, is_array) = (child.path().name().to_owned(), child.is_array());
            (name, is_array, opens.then(|| Self::checked(child).ok()).flatten())
        };
        self.call(py, READING, move |this, call| {
            Ok(this.group(call)?.children()?.into_iter().map(describe).collect())
        })
    }

    fn remove(&self, py: Python<'_>, path: String) -> PyResult<()> {
        self.call(py, WRITING, |this, call| this.group(call)?.remove(path))
    }

    fn attributes(&self) -> &str {
        self.node().document().attributes().text()
    }

    /// Sets the attributes in the JSON object `new`, and drops those `removed`, or with `None` all others.
    fn edit_attributes(
        &self,
        py: Python<'_>,
        new: &str,
        removed: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let new = parse_attributes(new).map_err(|error| raise(py, error))?;
        let new = new.as_members().unwrap_or_default();
        self.call(py, WRITING, move |this, call| {
            let mut node = this.node().clone().with_cancellation(call);
            let all_others = || -> zarrkit::Result<Vec<String>> {
                let stored = zarrkit::Node::open(&node)?.document().attributes().as_members();
                let kept: HashSet<_> = new.iter().map(|(name, _)| name).collect();
                let names = stored.into_iter().flatten().map(|(name, _)| name);
                Ok(names.filter(|name| !kept.contains(name)).collect())
            };
            let removed = removed.map_or_else(all_others, Ok)?.into_iter().map(|name| (name, None));
            let changes = removed.chain(new.into_iter().map(|(name, value)| (name, Some(value))));
            if node.is_array() {
                let mut array = this.array(call)?;
                return array.change_attributes(changes).map(|()| array.into());
            }
            node.change_attributes(changes).and_then(|()| Self::checked(node))
        })
    }

    /// Its main document, with what the store has shown about an array.
    fn metadata(&self) -> &str {
        match &self.0 {
            Kind::Array(array) => array.metadata().document().json().text(),
            Kind::Group(group) => group.node().document().json().text(),
        }
    }

    /// What an array is like, as JSON, and the bytes of its fill value. A group has neither.
    fn description(&self) -> Option<(String, Option<&[u8]>)> {
        let Kind::Array(array) = &self.0 else { return None };
        let metadata = array.metadata();
        let description = json!({
            "shape": array.shape(),
            "type": crate::data_type::describe(array.data_type()),
            "chunks": array.chunk_shape(),
            "shards": array.shard_shape(),
            "dimension_names": metadata.dimension_names(),
        });
        Some((description.to_string(), metadata.fill_value().map(|fill| fill.bytes())))
    }

    /// The indices from the start to the end of the stored chunk or shard at `index` along an axis.
    fn cell_at(&self, axis: usize, index: u64) -> Option<(u64, u64)> {
        let Kind::Array(array) = &self.0 else { return None };
        let grid = array.metadata().grid();
        let extent = (index < *array.shape().get(axis)?).then(|| grid.locate(axis, index));
        extent.map(|cell| grid.extent(axis, cell)).map(|extent| (extent.start, extent.end))
    }

    fn resize(&self, py: Python<'_>, shape: Vec<u64>) -> PyResult<Self> {
        self.call(py, WRITING, move |this, call| {
            let mut array = this.array(call)?;
            array.resize(&shape).map(|()| array.into())
        })
    }

    fn append(&self, axis: usize, values: &Bound<'_, PyAny>, shape: Vec<u64>) -> PyResult<Self> {
        let py = values.py();
        let array = self.array(&Cancellation::default()).map_err(|error| raise(py, error))?;
        let values = Values::new(values, array.data_type())?;
        interruptible(py, WRITING, move |call| {
            let (mut grown, data_type) = (array.with_cancellation(call), array.data_type());
            grown.append(axis, DataRef::new(data_type, &shape, values.view(data_type)?)?)?;
            Ok(grown.into())
        })
    }
}
