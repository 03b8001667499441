//! Which references may be followed, and to where.

use super::file_url::{Fault, FileUrl};
use crate::{Error, ErrorKind, Result};

/// The addresses that a store's references may lead to.
///
/// A reference is a stranger's address: it could name a private file, or a server to be sent
/// credentials. So by default only relative paths that stay in the folder which holds the store are
/// followed. A prefix matches whole names, and neither `..` nor a symbolic link leads out of it. Where
/// several match, the longest counts.
///
/// ```
/// use zarr_store::Follow;
///
/// let follow = Follow::default()
///     .with_prefix("https://data.example.org/rain/")?
///     .with_place("s3://archive/", "/mnt/archive")?;
/// let same = Follow::default().with("https://data.example.org/rain/")?.with("s3://archive/=/mnt/archive")?;
/// assert_eq!(follow, same);
/// # Ok::<(), zarr_store::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Follow {
    rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rule {
    prefix: FileUrl,
    /// The prefix as it was given, if that is a relative path.
    relative: Option<String>,
    place: Option<FileUrl>,
}

/// Where a reference is read from.
pub(super) struct Destination {
    pub(super) url: FileUrl,
    /// Whether that is not its original address.
    pub(super) is_moved: bool,
}

impl Follow {
    /// Adds `PREFIX` or `PREFIX=PLACE`, as the command line has them.
    ///
    /// The text is split at its first `/=`, or else at its first `=`. In the prefix, `%3D` stands for
    /// an `=`.
    pub fn with(self, rule: &str) -> Result<Self> {
        let rule = rule.trim();
        let is_in_query = |at: &usize| rule.contains("://") && rule[..*at].contains('?');
        let after_slash = rule.find("/=").map(|at| at + 1);
        let at = after_slash.or_else(|| rule.find('=')).filter(|at| !is_in_query(at));
        let prefix = rule[..at.unwrap_or(rule.len())].split_inclusive('?').enumerate();
        let unescaped = |(part, text): (usize, &str)| match part {
            0 => text.replace("%3D", "="),
            _ => text.to_owned(),
        };
        self.with_rule(&prefix.map(unescaped).collect::<String>(), at.map(|at| &rule[at + 1..]))
    }

    /// Allows the references that start with `prefix`, which is a URL or a path. Any login or query in
    /// it is sent with their requests.
    pub fn with_prefix(self, prefix: &str) -> Result<Self> {
        self.with_rule(prefix, None)
    }

    /// Reads the references that start with `prefix` from `place`, which is a URL or a path. That is
    /// the caller's word that the files are the same, so no [`Checksum`](crate::Checksum) is compared.
    pub fn with_place(self, prefix: &str, place: &str) -> Result<Self> {
        self.with_rule(prefix, Some(place))
    }

    fn with_rule(mut self, prefix: &str, place: Option<&str>) -> Result<Self> {
        let parse = |what: &str, text: &str| {
            parse_given(text).map_err(|fault| {
                let message = format!("cannot follow the {what} that was given: {fault}");
                Error::new(ErrorKind::InvalidSetting, "", message)
            })
        };
        self.rules.push(Rule {
            relative: FileUrl::is_relative(prefix).then(|| prefix.into()),
            prefix: parse("prefix", prefix)?,
            place: place.map(|place| parse("place", place)).transpose()?,
        });
        Ok(self)
    }

    /// Adds what makes a relative prefix match the references in `folder` that are spelt as it is.
    pub(super) fn in_folder(&self, folder: &FileUrl) -> Self {
        let as_spelt = self.rules.iter().filter_map(|rule| {
            let prefix = FileUrl::parse(rule.relative.as_ref()?, folder, false).ok()?;
            Some(Rule { prefix, relative: None, place: Some(rule.place.clone()?) })
        });
        Self { rules: as_spelt.chain(self.rules.clone()).collect() }
    }

    /// The paths and URLs that files may be read from.
    pub(super) fn places(&self) -> impl Iterator<Item = &FileUrl> {
        self.rules.iter().map(|rule| rule.place.as_ref().unwrap_or(&rule.prefix))
    }

    /// `None` if no prefix matches.
    pub(super) fn destination(&self, url: &FileUrl) -> Option<Result<Destination, Fault>> {
        let matching = self.rules.iter().filter(|rule| url.starts_with(&rule.prefix));
        let Rule { prefix, place, .. } =
            matching.max_by_key(|rule| (rule.prefix.names.len(), rule.prefix.host.len()))?;
        let url = match place {
            Some(place) => url.moved(prefix, place),
            None => Ok(FileUrl {
                login: prefix.login.clone().or(url.login.clone()),
                query: [&url.query, &prefix.query].into_iter().flatten().cloned().reduce(join),
                ..url.clone()
            }),
        };
        Some(url.map(|url| Destination { url, is_moved: place.is_some() }))
    }
}

fn join(query: String, more: String) -> String {
    if query == more { query } else { format!("{query}&{more}") }
}

fn parse_given(text: &str) -> Result<FileUrl, Fault> {
    // No shell expands the "~" after an "=".
    let in_home = text.strip_prefix("~/").zip(std::env::home_dir());
    let url = match in_home {
        _ if text.is_empty() => return Err("it is empty"),
        Some((rest, home)) => FileUrl::parse(rest, &FileUrl::of_folder(&home), false)?,
        None => FileUrl::parse(text, &FileUrl::working_directory(), false)?,
    };
    // An Azure URL may name any account, and a secret is for one host.
    let needs_host = url.scheme == "az" || url.login.is_some() || url.query.is_some();
    match url.is_bare_scheme() && (needs_host || !url.names.is_empty()) {
        true => Err("it needs a host or a bucket"),
        false => Ok(url),
    }
}
