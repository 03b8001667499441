//! `zarrkit migrate`

use std::io::{self, Write};

use zarrkit::json::escape;
use zarrkit::{Config, Format, Migrator};

use crate::failure::Outcome;
use crate::progress;
use crate::source::Source;

const V2_READERS: &str = "zarr-python 2, zarr.js and netCDF-C read only version 2, so they cannot open \
                          the store without its documents. For them, leave out --remove-v2, or run \
                          `zarrkit copy STORE DEST --zarr-format 2`";

/// Turn a version 2 store into version 3 in place, without touching its chunks
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit migrate climate.zarr --dry-run               check it, and list the changes
  zarrkit migrate climate.zarr                         add the version 3 documents
  zarrkit migrate climate.zarr --remove-v2             and delete the version 2 ones
  zarrkit migrate climate.zarr --remove-v2 --prefer 3  the same, after edits in version 3")]
pub(crate) struct Migrate {
    #[command(flatten)]
    source: Source,

    /// Check every node and list the changes, but make none
    #[arg(long)]
    dry_run: bool,

    /// Delete the version 2 documents once every node is in version 3
    #[arg(long)]
    remove_v2: bool,

    /// Which is right where a node is in both versions and they disagree
    #[arg(long, value_name = "2|3")]
    prefer: Option<Format>,

    /// Write NaN and Infinity in attributes as strings, which every JSON parser takes
    #[arg(long)]
    quote_non_finite: bool,
}

impl Migrate {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let migrator = Migrator::new(self.source.location(config))
            .remove_v2(self.remove_v2)
            .quote_non_finite(self.quote_non_finite)
            .on_progress(progress::bar("migrating"));
        let migration = self.prefer.into_iter().fold(migrator, Migrator::prefer).plan()?;
        for warning in migration.warnings() {
            _ = writeln!(io::stderr(), "warning: {warning}");
        }
        let (writes, deletions) = (migration.writes().count(), migration.deletions().count());
        if deletions > 0 {
            _ = writeln!(io::stderr(), "note: {V2_READERS}");
        }
        let mut output = io::stdout().lock();
        if writes + deletions == 0 {
            _ = writeln!(io::stderr(), "nothing to do: every node is in version 3");
        } else if self.dry_run {
            migration.writes().try_for_each(|key| writeln!(output, "write  {}", escape(key)))?;
            migration.deletions().try_for_each(|key| writeln!(output, "delete {}", escape(key)))?;
        } else {
            migration.run()?;
            let old = match self.remove_v2 {
                true => format!("{deletions} of version 2 deleted"),
                false => "version 2's are kept, and will not follow later edits".to_owned(),
            };
            writeln!(output, "documents: {writes} of version 3 written; {old}")?;
        }
        Ok(())
    }
}
