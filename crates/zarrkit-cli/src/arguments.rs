//! Parsing a command line so that no message can quote a URL's login or query.
//!
//! A store's URL is shown without them wherever it goes. Any other argument may be quoted by whatever
//! finds fault with it, so none that holds them is let through.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{ArgMatches, Error, Parser};

pub(crate) fn parse<T: Parser>(given: &[OsString]) -> Result<T, Error> {
    let shown: Vec<_> = given.iter().map(without_secrets).collect();
    if shown == given {
        return T::try_parse_from(given);
    }
    let mut command = T::command();
    let harmless = command.try_get_matches_from_mut(shown)?;
    let refusal = |what: &str| {
        Error::raw(ErrorKind::ValueValidation, format!("{what} cannot have a login or a query\n"))
    };
    let matches = command.try_get_matches_from_mut(given).map_err(|_| refusal("this argument"))?;
    if let Some(((name, real), (_, harmless))) = matches.subcommand().zip(harmless.subcommand()) {
        let arguments = command.find_subcommand(name).into_iter().flat_map(|it| it.get_arguments());
        for (id, long) in arguments.filter_map(|it| Some((it.get_id().as_str(), it.get_long()?))) {
            // It names stores too, and is never quoted.
            if long != "follow" && values(real, id) != values(harmless, id) {
                return Err(refusal(&format!("the value of --{long}")));
            }
        }
    }
    T::from_arg_matches(&matches)
}

fn without_secrets(argument: &OsString) -> OsString {
    let text = argument.to_string_lossy();
    let value = text.find('=').filter(|_| text.starts_with("--")).map_or(0, |at| at + 1);
    let (option, value) = text.split_at(value);
    match zarrkit::without_secrets(value) {
        shown if shown == value => argument.clone(),
        shown => format!("{option}{shown}").into(),
    }
}

fn values<'a>(matches: &'a ArgMatches, id: &str) -> Vec<&'a std::ffi::OsStr> {
    matches.try_get_raw(id).ok().flatten().into_iter().flatten().collect()
}
