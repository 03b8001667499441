//! `zarrkit attrs`

use std::io::{self, Write};

use zarrkit::Config;
use zarrkit::json::{Json, Limits, Report, quote};

use crate::failure::{Failure, Outcome};
use crate::print;
use crate::source::Source;

/// Print, set or delete a node's attributes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit attrs climate.zarr/rain                                   print them as JSON
  zarrkit attrs climate.zarr/rain --set units=mm                    text needs no quotes
  zarrkit attrs climate.zarr/rain --set 'valid_range=[0, 500]'      anything else is JSON
  zarrkit attrs climate.zarr --set title=Rain --delete history      both in one step")]
pub(crate) struct Attrs {
    #[command(flatten)]
    source: Source,

    /// Set an attribute. The value is JSON if it reads as JSON, and otherwise text
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, Json)>,

    /// Delete an attribute
    #[arg(long, value_name = "NAME")]
    delete: Vec<String>,

    /// Print the attributes after the change too
    #[arg(long)]
    json: bool,
}

impl Attrs {
    pub(crate) fn run(self, config: Config) -> Outcome {
        if let Some((name, _)) = self.set.iter().find(|(name, _)| self.delete.contains(name)) {
            return Err(Failure::Usage(format!("{} is both set and deleted", quote(name))));
        }
        let mut node = self.source.node(config.clone())?;
        let is_edit = !self.set.is_empty() || !self.delete.is_empty();
        if is_edit {
            for name in
                self.delete.iter().filter(|it| node.document().attributes().get(it).is_none())
            {
                _ = writeln!(io::stderr(), "warning: there is no attribute {}", quote(name));
            }
            let set = self.set.into_iter().map(|(name, value)| (name, Some(value)));
            let changes = set.chain(self.delete.into_iter().map(|name| (name, None)));
            node = zarrkit::change_attributes(self.source.location(config), changes)?;
        }
        if self.json || !is_edit {
            writeln!(io::stdout(), "{}", print::json(node.document().attributes()))?;
        }
        Ok(())
    }
}

fn assignment(text: &str) -> Result<(String, Json), String> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = parts.ok_or("it must be a name, an equals sign and a value")?;
    let value = match Json::parse("", value.as_bytes(), &Limits::default(), &mut Report::default())
    {
        Ok(json) => json,
        Err(error) if value.trim_start().starts_with(['[', '{', '"']) => {
            return Err(format!(
                "it starts as JSON does, but {error}; to keep it as text, quote it"
            ));
        }
        Err(_) => print::to_json(value),
    };
    Ok((name.to_owned(), value))
}
