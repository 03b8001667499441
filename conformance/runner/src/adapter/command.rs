//! A command that is started once for each array, and prints it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::printed::Form;
use crate::elements::{DataType, name_of};
use crate::outcome::{Checked, Fault};
use crate::process::{self, Finished};
use crate::protocol::{Hello, Hints, Place, Rejection, Reply, Values};
use crate::template::Template;
use crate::text::last_lines;

const PLACEHOLDERS: [&str; 9] =
    ["store", "node", "path", "format", "kind", "data_type", "element_size", "shape", "output"];
/// The status with which Automake's and Meson's tests say that they were skipped.
const UNSUPPORTED: i32 = 77;

/// How to understand a command that prints one array, and ends.
#[derive(Clone, Debug)]
pub struct Printer {
    form: Form,
    name: Option<String>,
    version: String,
    unsupported: Vec<String>,
}

impl Printer {
    /// A command that prints in this form.
    pub fn new(form: Form) -> Self {
        Self { form, name: None, version: String::new(), unsupported: Vec::new() }
    }

    /// Sets the implementation's name in reports; by default, the program's.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the implementation's version in reports.
    #[must_use]
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// Takes an error whose message has this text to mean that a feature is lacking.
    #[must_use]
    pub fn unsupported(mut self, text: impl Into<String>) -> Self {
        self.unsupported.push(text.into());
        self
    }
}

pub(super) struct Command<'a> {
    template: Template<'a>,
    printer: &'a Printer,
    timeout: Duration,
}

impl<'a> Command<'a> {
    pub(super) fn new(
        words: &'a [OsString],
        printer: &'a Printer,
        timeout: Duration,
    ) -> io::Result<(Self, Hello)> {
        let template = Template(words);
        template.check(&PLACEHOLDERS)?;
        if !(template.has("path") || template.has("store") && template.has("node")) {
            let advice =
                "the command needs {path}, or both {store} and {node}, to say what to read";
            return Err(io::Error::other(advice));
        }
        process::check_exists(&words[0])?;
        let program = Path::new(&words[0]).file_stem().unwrap_or_default().to_string_lossy();
        let hello = Hello {
            name: printer.name.clone().unwrap_or_else(|| program.into()),
            version: printer.version.clone(),
            supports: Vec::new(),
        };
        Ok((Self { template, printer, timeout }, hello))
    }

    pub(super) fn keeps_bits(&self, data_type: Option<&Value>) -> bool {
        self.printer.form.keeps_bits(data_type.map_or("", name_of))
    }

    pub(super) fn read(&self, place: &Place, hints: &Hints) -> Checked<Values> {
        let output = self.run(place, hints)?.granted()?;
        let Hints::Array { data_type, shape, .. } = hints else { return Ok(Values::default()) };
        self.printer.form.decode(output, data_type.as_ref(), shape)
    }

    /// Gives what the command printed, unless it refused.
    pub(super) fn run(&self, place: &Place, hints: &Hints) -> Checked<Reply<Vec<u8>>> {
        if let Some(message) = self.obstacle(hints) {
            return Ok(Reply::Unsupported { message });
        }
        let folder = self.template.has("output").then(TempDir::new).transpose()?;
        let file = folder.as_ref().map(|folder| folder.path().join(self.printer.form.file_name()));
        let words = self.words(place, hints, file.as_deref());
        let Finished { status, output, errors } =
            process::run(&words, file.as_deref(), self.timeout)?;
        if status.success() {
            return Ok(Reply::Ok(output));
        }
        let said = if errors.is_empty() { String::from_utf8_lossy(&output).into() } else { errors };
        let message = last_lines(&said);
        if is_crash(status) {
            let detail = format!("the command crashed ({status}) {message}");
            return Err(Fault::Crashed.because(detail.trim_end()));
        }
        let message = if message.is_empty() { status.to_string() } else { message };
        let lacks_feature = status.code() == Some(UNSUPPORTED)
            || self.printer.unsupported.iter().any(|text| said.contains(text));
        Ok(if lacks_feature {
            Reply::Unsupported { message }
        } else {
            Reply::Rejected(Rejection { message, rules: Vec::new() })
        })
    }

    /// Why the command would fail on this node whether or not the store is sound.
    fn obstacle(&self, hints: &Hints) -> Option<String> {
        match hints {
            Hints::Group if self.template.has("kind") => None,
            Hints::Group => Some("a command without {kind} does not open groups".into()),
            Hints::Array { data_type, element_size, .. } => {
                let (form, name) =
                    (self.printer.form, data_type.as_ref().map_or("this type", name_of));
                let holds =
                    form.holds(data_type.as_ref().and_then(DataType::new).as_ref(), *element_size);
                (!holds).then(|| format!("the form {form} cannot hold {name}"))
            }
        }
    }

    fn words(&self, place: &Place, hints: &Hints, output: Option<&Path>) -> Vec<OsString> {
        let (kind, data_type, size, shape) = match hints {
            Hints::Group => ("group", None, None, &[][..]),
            Hints::Array { data_type, element_size, shape } => {
                ("array", data_type.as_ref(), *element_size, &shape[..])
            }
        };
        let mut path = place.store.clone().into_os_string();
        if !place.node.is_empty() {
            path.extend([OsStr::new("/"), place.node.as_ref()]);
        }
        let size = size.map(|size| size.to_string()).unwrap_or_default();
        let shape = shape.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
        self.template.fill(&[
            ("store", place.store.as_os_str()),
            ("node", place.node.as_ref()),
            ("path", &path),
            ("format", place.format.as_ref()),
            ("kind", kind.as_ref()),
            ("data_type", data_type.map_or("", name_of).as_ref()),
            ("element_size", size.as_ref()),
            ("shape", shape.as_ref()),
            ("output", output.map(Path::as_os_str).unwrap_or_default()),
        ])
    }
}

/// A signal, a Rust panic, a shell's word for a command that did not start or was killed, or an
/// exception on Windows.
fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| matches!(code, 101 | 126 | 127 | 129..=159 | ..-255))
}
