//! Open arrays and groups.

use pyo3::prelude::*;
use serde_json::json;
use zarrkit::{Array, Group};

use crate::call::detached;
use crate::location::{PyLocation, Threads};

#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Node(pub(crate) Kind);

pub(crate) enum Kind {
    Array(Array),
    Group(Group),
}

impl Node {
    fn checked(node: zarrkit::Node) -> zarrkit::Result<Self> {
        Ok(Self(match node.is_array() {
            true => Kind::Array(node.into_array()?),
            false => Kind::Group(node.into_group()?),
        }))
    }

    pub(crate) fn node(&self) -> &zarrkit::Node {
        match &self.0 {
            Kind::Array(array) => array.node(),
            Kind::Group(group) => group.node(),
        }
    }

    fn group(&self) -> zarrkit::Result<Group> {
        match &self.0 {
            Kind::Array(array) => array.node().clone().into_group(),
            Kind::Group(group) => Ok(group.clone()),
        }
    }
}

#[pymethods]
impl Node {
    #[new]
    fn new(py: Python<'_>, location: PyLocation, threads: &Threads) -> PyResult<Self> {
        detached(py, || Self::checked(zarrkit::Node::open(location.location(&threads.0))?))
    }

    fn child(&self, py: Python<'_>, path: &str) -> PyResult<Self> {
        detached(py, || Self::checked(self.group()?.child(path)?))
    }

    /// Fails unless there is a node at `path`, which need not be one that can be opened.
    fn find(&self, py: Python<'_>, path: &str) -> PyResult<()> {
        detached(py, || self.group()?.child(path).map(drop))
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let name = |child: &zarrkit::Node| child.path().name().to_owned();
        detached(py, || Ok(self.group()?.children()?.iter().map(name).collect()))
    }

    fn attributes(&self) -> &str {
        self.node().document().attributes().text()
    }

    /// What an array is like, as JSON, and the bytes of its fill value. A group has neither.
    fn array(&self) -> Option<(String, Option<&[u8]>)> {
        let Kind::Array(array) = &self.0 else { return None };
        let metadata = array.metadata();
        let (cells, inner) = (metadata.grid().regular_shape(), array.inner_chunk_shape());
        let description = json!({
            "shape": array.shape(),
            "type": crate::data_type::describe(array.data_type()),
            "chunks": inner.as_deref().or(cells),
            "shards": inner.as_ref().and(cells),
            "dimension_names": metadata.dimension_names(),
        });
        Some((description.to_string(), metadata.fill_value().map(|fill| fill.bytes())))
    }
}
