//! The extension module of the `zarrkit` package. It is private: `zarrkit/_native.pyi` describes it.

mod buffer;
mod call;
mod chores;
mod copy;
mod create;
mod data_type;
mod described;
mod elements;
mod location;
mod node;
mod python_store;
mod reach;
mod selection;
mod store;
mod strings;
mod values;
mod writer;

use pyo3::prelude::*;

/// Runs the `zarrkit` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> PyResult<u8> {
    call::detached(py, || {
        let status = zarrkit_cli::run(arguments);
        std::io::Write::flush(&mut std::io::stdout()).map(|()| status).or(Ok(status))
    })
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        call::panic,
        chores::{
            attrs::attrs, bench::bench, cat::cat, consolidate::consolidate, diff::diff,
            digest::digest, log::log, migrate::migrate, pyramid::pyramid, stats::stats,
            survey::survey, validate::validate, view::view,
        },
        command,
        copy::{Plan, Stages, size},
        create::{create, create_in, resolve_type},
        described::open_described,
        elements::{read, write},
        location::{Threads, check_follow, check_snapshot},
        node::Node,
        store::Store,
        writer::Writer,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
