//! `zarrkit stats`

use std::io::{self, Write};

use zarrkit::json::{Json, Limits, Report, escape};
use zarrkit::{Config, NodePath, Statistics, Summarizer, Value};

use crate::failure::Outcome;
use crate::print::{self, to_json};
use crate::progress;
use crate::source::Source;

/// Count each array's values, and find their minimum, maximum and mean
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit stats climate.zarr                a line for each array
  zarrkit stats climate.zarr/rain --json    one array, with every digit

Values are unpacked and masked as xarray shows them, and times are dates.")]
pub(crate) struct Stats {
    #[command(flatten)]
    source: Source,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

type Found = (NodePath, zarrkit::Result<Statistics>);

impl Stats {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let summarizer = Summarizer::new(self.source.location(config.clone()));
        let found = summarizer.on_progress(progress::bar("reading")).run();
        let found = found.map_err(|error| self.source.explain(error, config))?;
        let outcome = print::findings(found.iter().all(|(_, it)| it.is_ok()), |out| {
            if !self.json {
                return write_table(&found, out);
            }
            writeln!(out, "{}", print::json(&document(&found)))
        });
        for error in found.iter().filter_map(|(_, it)| it.as_ref().err()) {
            _ = writeln!(io::stderr(), "error: {error}");
        }
        outcome
    }
}

pub(crate) fn write_table(found: &[Found], out: &mut dyn Write) -> io::Result<()> {
    let row = |(path, statistics): &Found| {
        let it = statistics.as_ref().ok()?;
        let [min, max, mean] = [it.min(), it.max(), it.mean()].map(cell);
        let [count, missing] = [it.count(), it.missing()].map(|count| count.to_string());
        let units = escape(it.units().unwrap_or_default());
        Some([print::relative(path), count, missing, min, max, mean, units])
    };
    let header = ["array", "count", "missing", "min", "max", "mean", "units"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(found.iter().filter_map(row)).collect();
    let widths: [usize; 7] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    for [path, numbers @ .., units] in &rows {
        let numbers = numbers.iter().zip(&widths[1..]).map(|(it, &width)| format!("{it:>width$}"));
        let line = format!("{path:0$}  {1}  {units}", widths[0], print::joined(numbers, "  "));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A float has seven digits at most, and a date no quotes and no fraction of a second.
fn cell(value: Option<&Value>) -> String {
    match value {
        None => "-".into(),
        Some(Value::String(date)) => date.split('.').next().unwrap_or(date).into(),
        Some(Value::Float(float)) => {
            let rounded = format!("{:.6e}", float.to_f64()).parse::<f64>();
            rounded.map_or(Value::Float(*float), Value::from).to_string()
        }
        Some(value) => value.to_string(),
    }
}

pub(crate) fn document(found: &[Found]) -> Json {
    Json::object([("nodes", Json::array(found.iter().map(node_to_json)))])
}

fn node_to_json((path, statistics): &Found) -> Json {
    let known = statistics.as_ref().ok();
    let value = |get: fn(&Statistics) -> Option<&Value>| match known.and_then(get) {
        // A reader takes JSON's numbers for doubles, so a single needs all of its digits as one.
        Some(Value::Float(float)) => to_json(float.to_f64()),
        Some(value) => {
            let text = value.json().to_string();
            Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default())
                .expect("a value's JSON parses")
        }
        None => to_json(()),
    };
    Json::object([
        ("path", to_json(path.as_str())),
        ("count", to_json(known.map(Statistics::count))),
        ("missing", to_json(known.map(Statistics::missing))),
        ("min", value(Statistics::min)),
        ("max", value(Statistics::max)),
        ("mean", value(Statistics::mean)),
        ("units", to_json(known.and_then(Statistics::units))),
        ("error", to_json(statistics.as_ref().err().map(ToString::to_string))),
    ])
}
