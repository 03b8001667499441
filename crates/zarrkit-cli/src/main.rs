//! The `zarrkit` command. It parses arguments and prints; the work is the library's.

mod bench;
mod cat;
mod copy;
mod failure;
mod source;

use std::process::ExitCode;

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

fn main() -> ExitCode {
    let Arguments { command, threads } = Arguments::parse();
    let config = Config::default().with_threads(threads.unwrap_or(0));
    let outcome = match command {
        Command::Cat(cat) => cat.run(config),
        Command::Copy(copy) => copy.run(config),
        Command::Bench(bench) => bench.run(config),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
