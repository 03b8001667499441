//! `validate` and `diff`. Each gives what the command prints with `--json`.

use pyo3::prelude::*;
use zarrkit::json::Json;
use zarrkit::{DiffScope, Differ, ErrorKind, Node, Validator};

use crate::call::{Interruption, READING};
use crate::location::Threads;
use crate::reach::Route;

#[pyfunction]
pub(crate) fn validate(
    py: Python<'_>,
    location: Route,
    threads: &Threads,
    data: bool,
    strict: bool,
    readers: Vec<String>,
) -> PyResult<String> {
    let (location, interruption) = (location.location(&threads.0), Interruption::default());
    let validator = Validator::new(location).data(data).strict(strict).readers(readers);
    let validator = validator.on_progress(interruption.check());
    interruption.guard(py, READING, move || {
        let validation = validator.run()?;
        Ok(serde_json::to_string(&validation).expect("a report has only strings and numbers"))
    })
}

#[pyfunction]
pub(crate) fn diff(
    py: Python<'_>,
    locations: [Route; 2],
    threads: &Threads,
    scope: &str,
    tolerances: [f64; 2],
    examples: usize,
) -> PyResult<String> {
    let [left, right] = locations.map(|location| location.location(&threads.0));
    let scope = match scope {
        "values" => DiffScope::Values,
        "layout" => DiffScope::Layout,
        _ => DiffScope::Metadata,
    };
    let interruption = Interruption::default();
    let differ = Differ::new(&left, &right)
        .scope(scope)
        .tolerance(tolerances[0])
        .relative_tolerance(tolerances[1])
        .examples(examples)
        .on_progress(interruption.check());
    interruption.guard(py, READING, move || {
        let mut failures = [left, right].into_iter().filter_map(|it| Node::open(it).err());
        if let Some(missing) = failures.find(|error| error.kind() == ErrorKind::NotFound) {
            return Err(missing);
        }
        let differences = differ.run()?;
        Ok(Json::array(differences.iter().map(|(path, it)| it.to_json(path))).text().to_owned())
    })
}
