//! The `zarrkit` command. It parses arguments and prints; the work is the library's.

mod bench;
mod cat;
mod copy;
mod failure;
mod progress;
mod source;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use zarrkit::Config;

/// Look at, check and copy Zarr stores.
#[derive(Debug, Parser)]
#[command(name = "zarrkit", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Cat(cat::Cat),
    Copy(copy::Copy),
    Bench(bench::Bench),
}

/// Runs the command with these arguments, the first of which is the program's name, and gives its
/// exit status. It prints to the process's standard output and standard error, and never exits.
pub fn run(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    let Arguments { command, threads } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(message) => {
            _ = message.print();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    let config = Config::default().with_threads(threads.unwrap_or(0));
    let outcome = match command {
        Command::Cat(cat) => cat.run(config),
        Command::Copy(copy) => copy.run(config),
        Command::Bench(bench) => bench.run(config),
    };
    outcome.map_or_else(failure::Failure::report, |()| 0)
}
