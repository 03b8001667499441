//! Where stores are, and the threads that work on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use pyo3::prelude::*;
use zarrkit::icechunk::ObjectId;
use zarrkit::{Config, Follow, Location, RemoteOptions, Revision};

use crate::call::raise;

/// A budget of threads and their scratch memory, which calls share.
#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Threads(pub(crate) Config);

#[pymethods]
impl Threads {
    #[new]
    fn new(count: usize) -> Self {
        // So the limits on requests and bytes in flight are the process's, whatever the count.
        static SHARED: LazyLock<Config> = LazyLock::new(Config::default);
        Self(SHARED.clone().with_threads(count))
    }
}

/// A `zarrkit.Location`.
#[derive(FromPyObject)]
pub(crate) struct PyLocation {
    pub(crate) store: PathBuf,
    pub(crate) node: String,
    #[pyo3(from_py_with = follow)]
    follow: Follow,
    branch: Option<String>,
    tag: Option<String>,
    #[pyo3(from_py_with = snapshot)]
    snapshot: Option<ObjectId>,
    anonymous: bool,
    forbidden_is_missing: bool,
    variables: BTreeMap<String, String>,
    profile: Option<String>,
    endpoint_url: Option<String>,
    retries: Option<u32>,
    timeout: Option<f64>,
}

/// Each prefix, with any place to read it from.
fn follow(rules: &Bound<'_, PyAny>) -> PyResult<Follow> {
    let given: Vec<(String, Option<String>)> = rules.extract()?;
    let follow = given.iter().try_fold(Follow::default(), |follow, (prefix, place)| match place {
        Some(place) => follow.with_place(prefix, place),
        None => follow.with_prefix(prefix),
    });
    follow.map_err(|error| raise(rules.py(), error))
}

fn snapshot(given: &Bound<'_, PyAny>) -> PyResult<Option<ObjectId>> {
    let parse = |text: String| {
        let fault = || zarrkit::Error::usage(format!("{text:?} is not the id of a snapshot"));
        ObjectId::parse(text.trim()).ok_or_else(|| raise(given.py(), fault()))
    };
    given.extract::<Option<String>>()?.map(parse).transpose()
}

/// Fails unless `rules` are fit for a location's `follow`.
#[pyfunction]
pub(crate) fn check_follow(rules: &Bound<'_, PyAny>) -> PyResult<()> {
    follow(rules).map(drop)
}

/// Fails unless `given` is fit for a location's `snapshot`.
#[pyfunction]
pub(crate) fn check_snapshot(given: &Bound<'_, PyAny>) -> PyResult<()> {
    snapshot(given).map(drop)
}

impl PyLocation {
    pub(crate) fn options(&self) -> RemoteOptions {
        let options = RemoteOptions::default()
            .with_anonymous(self.anonymous)
            .with_forbidden_is_missing(self.forbidden_is_missing);
        let options = self.retries.into_iter().fold(options, RemoteOptions::with_retries);
        let options = self
            .timeout
            .into_iter()
            .map(Duration::from_secs_f64)
            .fold(options, RemoteOptions::with_timeout);
        let named = [("AWS_PROFILE", &self.profile), ("AWS_ENDPOINT_URL_S3", &self.endpoint_url)];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let variables = self.variables.iter().map(|(name, value)| (name.as_str(), value));
        variables
            .chain(named)
            .fold(options, |options, (name, value)| options.with_variable(name, value))
    }

    pub(crate) fn location(&self, config: &Config) -> Location {
        let config = config.clone().with_remote(self.options()).with_follow(self.follow.clone());
        let revision = (self.branch.clone().map(Revision::Branch))
            .or(self.tag.clone().map(Revision::Tag))
            .or(self.snapshot.map(Revision::Snapshot));
        let location = Location::from(&self.store).with_config(config).at(&self.node);
        revision.into_iter().fold(location, Location::with_revision)
    }
}
