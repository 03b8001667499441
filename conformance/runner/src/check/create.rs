//! `create`: a store is written from a description, and kept as a case for readers.

use std::path::Path;
use std::{fs, io};

use serde::de::IgnoredAny;
use serde_json::json;
use tempfile::TempDir;

use crate::adapter::Adapter;
use crate::files;
use crate::outcome::{Checked, Failure, Fault, Verdict};
use crate::protocol::{Create, Message};
use crate::writers::{Description, Validator, check_settings};

/// Has the adapter write a store, which becomes the case in `folder`. An error ends the run.
pub(crate) fn create(
    adapter: &mut Adapter<'_>,
    description: &Description,
    folder: &Path,
    validator: Option<&Validator<'_>>,
) -> io::Result<(Checked, Option<Verdict>)> {
    let scratch = TempDir::new()?;
    let store = scratch.path().join("store");
    let without_scratch = |text: &str| text.replace(&*scratch.path().to_string_lossy(), "");
    let request = Message::Create(Create {
        store: store.clone(),
        format: description.format.clone(),
        nodes: description.nodes.clone(),
    });
    let written = adapter.require::<IgnoredAny>(&request);
    if let Err(failure) = written.and_then(|_| check_settings(description, &store)) {
        return Ok((Err(Failure { detail: without_scratch(&failure.detail), ..failure }), None));
    }

    let verdict = validator.map(|validator| validator.judge(&store)).transpose()?;
    let mut case = description.case.clone();
    case["writer"] = json!(format!("{} {}", adapter.hello.name, adapter.hello.version));
    files::copy(&store, &folder.join("store"))?;
    fs::write(folder.join("case.json"), format!("{case:#}\n")).map_err(files::about(folder))?;
    let checked = match &verdict {
        Some(Verdict { valid: false, message, .. }) => {
            Err(Fault::Invalid.because(without_scratch(message)))
        }
        _ => Ok(()),
    };
    Ok((checked, verdict))
}
