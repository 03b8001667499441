#![doc = include_str!("../README.md")]

mod arguments;
mod attrs;
mod bench;
mod cat;
mod completions;
mod consolidate;
mod copy;
mod diff;
mod digest;
mod failure;
mod hints;
mod inside;
mod log;
mod look;
mod migrate;
mod print;
mod progress;
mod pyramid;
mod report;
mod revision;
pub mod select;
mod source;
mod stats;
mod validate;
mod view;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use zarrkit::Config;

pub use self::report::Report;

/// Look at, check and copy Zarr stores.
#[derive(Debug, Parser)]
#[command(name = "zarrkit", bin_name = "zarrkit", version)]
#[command(after_help = "Examples:
  zarrkit tree climate.zarr                      what is in it
  zarrkit cat climate.zarr/rain --select 0,:5    some values
  zarrkit diff climate.zarr climate.zarr.zip     whether two stores hold the same
  zarrkit help cat                               a command's options and examples

Exit status: 0 success; 1 a store is invalid, damaged, unsupported, unreachable or different;
2 wrong usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<usize>,

    #[command(flatten)]
    access: source::Access,
}

#[derive(Debug, Subcommand)]
enum Command {
    Tree(look::Tree),
    Info(look::Info),
    Cat(cat::Cat),
    Stats(stats::Stats),
    Attrs(attrs::Attrs),
    View(view::View),
    Digest(digest::DigestCommand),
    Diff(diff::Diff),
    Log(log::Log),
    Copy(copy::Copy),
    Pyramid(pyramid::Pyramid),
    Migrate(migrate::Migrate),
    Consolidate(consolidate::Consolidate),
    Validate(validate::Validate),
    Bench(bench::Bench),
    Completions(completions::Completions),
}

/// Runs the command with these arguments, the first of which is the program's name, and gives its
/// exit status. It prints to the process's standard output and standard error, and never exits.
pub fn run(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    let given: Vec<_> = arguments.into_iter().map(Into::into).collect();
    let Arguments { command, threads, access } = match arguments::parse(&given) {
        Ok(arguments) => arguments,
        Err(message) => {
            _ = message.print();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    let config = match access.apply(Config::default().with_threads(threads.unwrap_or(0))) {
        Ok(config) => config,
        Err(failure) => return failure.report(),
    };
    let outcome = match command {
        Command::Tree(tree) => tree.run(config),
        Command::Info(info) => info.run(config),
        Command::Cat(cat) => cat.run(config),
        Command::Stats(stats) => stats.run(config),
        Command::Attrs(attrs) => attrs.run(config),
        Command::View(view) => view.run(config),
        Command::Digest(digest) => digest.run(config),
        Command::Diff(diff) => diff.run(config),
        Command::Log(log) => log.run(config),
        Command::Copy(copy) => copy.run(config),
        Command::Pyramid(pyramid) => pyramid.run(config),
        Command::Migrate(migrate) => migrate.run(config),
        Command::Consolidate(consolidate) => consolidate.run(config),
        Command::Validate(validate) => validate.run(config),
        Command::Bench(bench) => bench.run(config),
        Command::Completions(completions) => completions.run(),
    };
    outcome.map_or_else(failure::Failure::report, |()| 0)
}
