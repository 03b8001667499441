//! From a codec's name to the function that builds it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use zarr_json::Result;

use crate::{Dialect, Setup, Stage};

/// Built-in codecs by name.
pub(crate) type Table = &'static [(&'static str, fn(&mut Setup<'_>) -> Result<Stage>)];

/// zarr-python gives each v2 codec a v3 name by putting this before its id.
const NUMCODECS: &str = "numcodecs.";

type Build = Arc<dyn Fn(&mut Setup<'_>) -> Result<Stage> + Send + Sync>;

/// The codecs that metadata may name. The default holds every built-in one.
///
/// Clones are cheap, and independent: adding to one leaves the others as they were.
#[derive(Clone)]
pub struct Registry {
    v2: Arc<BTreeMap<String, Build>>,
    v3: Arc<BTreeMap<String, Build>>,
    pub(super) has_stand_ins: bool,
}

impl Registry {
    pub(crate) fn from_tables(v2: &[Table], v3: &[Table]) -> Self {
        let index = |tables: &[Table]| {
            let entries = tables.iter().copied().flatten();
            Arc::new(
                entries.map(|&(name, build)| (name.into(), Arc::new(build) as Build)).collect(),
            )
        };
        Self { v2: index(v2), v3: index(v3), has_stand_ins: false }
    }

    /// Adds or replaces the v3 codec `name`.
    #[must_use]
    pub fn with_v3(
        mut self,
        name: &str,
        build: impl Fn(&mut Setup<'_>) -> Result<Stage> + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.v3).insert(name.to_owned(), Arc::new(build));
        self
    }

    /// Adds or replaces the v2 codec `id`, which v3 then knows as `numcodecs.<id>`.
    #[must_use]
    pub fn with_v2(
        mut self,
        id: &str,
        build: impl Fn(&mut Setup<'_>) -> Result<Stage> + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.v2).insert(id.to_owned(), Arc::new(build));
        self
    }

    /// Lets a codec bind though it, or one of its settings, is unknown or unsupported.
    ///
    /// Such a pipeline neither decodes nor encodes, but it can [check](crate::Pipeline::check) a
    /// chunk as far as the codecs after that one go. That is enough to copy the chunk.
    #[must_use]
    pub fn with_stand_ins(self) -> Self {
        Self { has_stand_ins: true, ..self }
    }

    /// The ids of the v2 codecs, in order.
    pub fn v2_ids(&self) -> impl Iterator<Item = &str> {
        self.v2.keys().map(String::as_str)
    }

    /// The names of the v3 codecs, in order, without those of the form `numcodecs.<id>`.
    pub fn v3_names(&self) -> impl Iterator<Item = &str> {
        self.v3.keys().map(String::as_str)
    }

    pub(crate) fn find_v2(&self, id: &str) -> Option<(&Build, Dialect)> {
        Some((self.v2.get(id)?, Dialect::V2))
    }

    pub(crate) fn find_v3(&self, name: &str) -> Option<(&Build, Dialect)> {
        match self.v3.get(name) {
            Some(build) => Some((build, Dialect::V3)),
            None => Some((self.v2.get(name.strip_prefix(NUMCODECS)?)?, Dialect::Numcodecs)),
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("v2", &self.v2.keys())
            .field("v3", &self.v3.keys())
            .finish()
    }
}
