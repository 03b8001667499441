//! `zarrkit completions`

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Arguments;
use crate::failure::Outcome;

/// Print the script that completes zarrkit's arguments in a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  source <(zarrkit completions bash)                                  in ~/.bashrc
  zarrkit completions zsh > ~/.zfunc/_zarrkit                         in a folder on $fpath
  zarrkit completions fish > ~/.config/fish/completions/zarrkit.fish")]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Outcome {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "zarrkit", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
