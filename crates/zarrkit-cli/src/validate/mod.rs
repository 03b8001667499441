//! `zarrkit validate`

mod excerpt;
mod text;

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use zarrkit::{Config, Finding, ValidationSummary, Validator};

use self::text::Text;
use crate::failure::{Failure, Outcome};
use crate::progress;
use crate::source::Source;

/// Check a hierarchy against the specifications, and report every problem
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit validate climate.zarr                    the metadata
  zarrkit validate climate.zarr --data             and every stored chunk
  zarrkit validate climate.zarr --strict --json    for a script, failing on deviations too")]
pub(crate) struct Validate {
    #[command(flatten)]
    source: Source,

    /// Also decode every stored chunk, count the missing ones and look for stray keys
    #[arg(long)]
    data: bool,

    /// Fail on deviations too
    #[arg(long)]
    strict: bool,

    #[arg(long = "for", value_name = "READER,..", value_delimiter = ',', help = readers_help())]
    readers: Vec<String>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

fn readers_help() -> String {
    let names: Vec<_> = Validator::known_readers().map(|(name, _)| name).collect();
    format!("Say which features these readers refuse or misread: {}", names.join(", "))
}

impl Validate {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let mut style = if self.json {
            Style::Json { has_begun: false }
        } else {
            Style::Text(Text::new().into())
        };
        let validator = Validator::new(self.source.location(config))
            .data(self.data)
            .strict(self.strict)
            .readers(self.readers.iter().filter(|name| !name.trim().is_empty()))
            .on_progress(progress::bar("decoding"));
        let shares_terminal = self.data && io::stdout().is_terminal() && io::stderr().is_terminal();
        let mut printed = Ok(());
        let summary = validator.stream(|finding| {
            if shares_terminal {
                // Wipes the progress bar, which then draws itself again below.
                _ = write!(io::stderr(), "\r\x1b[K");
            }
            printed = print(&style.finding(&finding));
            if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        printed?;
        let summary = summary?;
        print(&style.summary(&summary, self.strict))?;
        if summary.passed() { Ok(()) } else { Err(Failure::Reported) }
    }
}

/// The exit status is the verdict, even if the reader of the output has left, as `head` does.
fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Either form is printed a finding at a time, since there may be millions.
enum Style {
    Text(Box<Text>),
    Json { has_begun: bool },
}

impl Style {
    fn finding(&mut self, finding: &Finding) -> String {
        match self {
            Self::Text(text) => text.finding(finding),
            Self::Json { has_begun } => {
                let lead = if std::mem::replace(has_begun, true) { "," } else { JSON_OPENING };
                format!("{lead}\n{}", to_json(finding))
            }
        }
    }

    fn summary(&self, summary: &ValidationSummary, strict: bool) -> String {
        match self {
            Self::Text(text) => text.summary(summary, strict),
            Self::Json { has_begun } => {
                let lead = if *has_begun { "\n" } else { JSON_OPENING };
                format!("{lead}],\"summary\":{}}}\n", to_json(summary))
            }
        }
    }
}

const JSON_OPENING: &str = r#"{"findings":["#;

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("a report has only strings and numbers")
}
