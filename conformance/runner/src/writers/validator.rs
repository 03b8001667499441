//! Another program's verdict on a written store.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::outcome::Verdict;
use crate::process::{self, Finished};
use crate::template::Template;
use crate::text::last_lines;

pub(crate) struct Validator<'a> {
    template: Template<'a>,
    timeout: Duration,
}

impl<'a> Validator<'a> {
    pub(crate) fn new(words: &'a [OsString], timeout: Duration) -> io::Result<Self> {
        let template = Template(words);
        template.check(&["store"])?;
        if template.has("store") {
            process::check_exists(&words[0]).map(|()| Self { template, timeout })
        } else {
            Err(io::Error::other("the validator's command needs {store}, to say what to check"))
        }
    }

    /// An error means that the validator gave no verdict, which is not the writer's fault.
    pub(crate) fn judge(&self, store: &Path) -> io::Result<Verdict> {
        let failed =
            |how: String| io::Error::other(format!("the validator gave no verdict: {how}"));
        let words = self.template.fill(&[("store", store.as_os_str())]);
        let Finished { status, output, errors } =
            process::run(&words, None, self.timeout).map_err(|failure| failed(failure.detail))?;
        if !matches!(status.code(), Some(0 | 1)) {
            return Err(failed(format!("{status} {}", last_lines(&errors))));
        }
        let report: Value = serde_json::from_slice(&output).unwrap_or_default();
        let findings = report["findings"].as_array().into_iter().flatten();
        let findings: Vec<_> = findings.filter(|finding| finding["class"] != "advice").collect();
        let codes = findings.iter().filter_map(|finding| finding["code"].as_str());
        let message = match findings.first().and_then(|finding| finding["message"].as_str()) {
            Some(message) => message.into(),
            None if errors.is_empty() => last_lines(&String::from_utf8_lossy(&output)),
            None => last_lines(&errors),
        };
        let rules: BTreeSet<_> = codes.map(String::from).collect();
        Ok(Verdict { valid: status.success(), rules, message })
    }
}
