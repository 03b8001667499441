//! The address of a referenced file, taken apart so that it can be compared name by name.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What cannot stand for itself in the path of a web URL.
const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#').add(b'\\').add(b'/');

/// Why an address cannot be used. It never quotes the address, which may hold secrets.
pub(super) type Fault = &'static str;

/// An absolute path or a URL, with no `.` or `..` left in it. It displays without its secrets.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct FileUrl {
    /// Empty for a path.
    pub(super) scheme: String,
    /// The host or bucket. Of a path, any drive or share.
    pub(super) host: String,
    /// On the web these are spelt as they will be sent, and elsewhere as they are stored.
    pub(super) names: Vec<String>,
    pub(super) login: Option<String>,
    pub(super) query: Option<String>,
}

impl FileUrl {
    /// A relative path starts from `base`. If `is_encoded`, so are the names in a bucket.
    pub(super) fn parse(text: &str, base: &Self, is_encoded: bool) -> Result<Self, Fault> {
        let Some((scheme, rest)) = split_scheme(text) else {
            return Self::of_path(text, base);
        };
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "file" | "local" => {
                let path = rest.strip_prefix("localhost").filter(|it| it.starts_with('/'));
                let path = decode(path.unwrap_or(rest));
                let on_drive = path.strip_prefix('/').filter(|it| split_drive(it).is_some());
                return Self::of_path(on_drive.unwrap_or(&path), base);
            }
            "s3a" => "s3".into(),
            "gcs" => "gs".into(),
            "azure" | "abfs" | "abfss" => "az".into(),
            other => other.to_owned(),
        };
        let mut url = Self { scheme, ..Self::root("") };
        let rest = if url.is_web() { rest.split('#').next().unwrap_or_default() } else { rest };
        let (rest, query) = match rest.split_once('?') {
            Some((rest, query)) if url.is_web() || url.scheme == "az" => (rest, Some(query)),
            _ => (rest, None),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        // To a web client a backslash is a slash, and a tab is nothing.
        if url.is_web() && rest.contains(|c: char| c == '\\' || c.is_control()) {
            return Err("it has a backslash or a control character");
        }
        // Azure's "container@account" is no login.
        let (login, host) = match authority.rsplit_once('@') {
            Some((login, host)) if url.scheme != "az" => (Some(login), host),
            _ => (None, authority),
        };
        let usual_port = if url.scheme == "https" { ":443" } else { ":80" };
        url.host = match url.is_web() {
            true => host.strip_suffix(usual_port).unwrap_or(host).to_ascii_lowercase(),
            false => host.into(),
        };
        (url.login, url.query) = (login.map(String::from), query.map(String::from));
        for name in path.split_terminator('/') {
            url.step(if is_encoded && !url.is_web() { decode(name) } else { name.into() })?;
        }
        Ok(url)
    }

    /// The working directory, or else the root.
    pub(super) fn working_directory() -> Self {
        Self::of_folder(&std::env::current_dir().unwrap_or_default())
    }

    /// An absolute `path`.
    pub(super) fn of_folder(path: &Path) -> Self {
        let text = path.to_string_lossy();
        let text = text.strip_prefix(r"\\?\").unwrap_or(&text);
        let text = text.strip_prefix(r"UNC\").map_or(text.into(), |share| format!(r"\\{share}"));
        Self::of_path(&text, &Self::root("")).unwrap_or_else(|_| Self::root(""))
    }

    fn root(drive: &str) -> Self {
        let (scheme, names, login, query) = Default::default();
        Self { scheme, host: drive.to_ascii_uppercase(), names, login, query }
    }

    fn of_path(text: &str, base: &Self) -> Result<Self, Fault> {
        let (mut url, rest) = match split_drive(text) {
            Some((drive, rest)) => (Self::root(drive), rest),
            None if text.starts_with('/') => (Self::root(""), text),
            None => (base.clone(), text),
        };
        let is_of_windows = url.is_local() && !url.host.is_empty();
        for name in rest.split(|c| c == '/' || (is_of_windows && c == '\\')) {
            if !name.is_empty() {
                url.step(url.spelt(name))?;
            }
        }
        Ok(url)
    }

    /// Goes to `name`, which is spelt as this URL's names are.
    fn step(&mut self, name: Cow<'_, str>) -> Result<(), Fault> {
        match &*self.meaning(&name) {
            "." => {}
            ".." => _ = self.names.pop().ok_or("its \"..\" leads above the top")?,
            other if other.split(['/', '\\']).any(|part| part == "..") => {
                return Err("a name in it has \"..\" beside a slash");
            }
            _ => self.names.push(name.to_string()),
        }
        Ok(())
    }

    fn meaning<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.is_web() { decode(name) } else { name.into() }
    }

    fn spelt<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.is_web() { utf8_percent_encode(name, RESERVED).into() } else { name.into() }
    }

    /// The file under `key` in this folder.
    pub(super) fn join(&self, key: &str) -> Result<Self, Fault> {
        let mut url = self.clone();
        key.split_terminator('/').try_for_each(|name| url.step(self.spelt(name)))?;
        Ok(url)
    }

    pub(super) fn is_relative(text: &str) -> bool {
        split_scheme(text).is_none() && split_drive(text).is_none() && !text.starts_with('/')
    }

    pub(super) fn is_local(&self) -> bool {
        self.scheme.is_empty()
    }

    pub(super) fn is_web(&self) -> bool {
        matches!(self.scheme.as_str(), "http" | "https")
    }

    /// Whether it is only a scheme, which stands for every host.
    pub(super) fn is_bare_scheme(&self) -> bool {
        !self.is_local() && self.host.is_empty()
    }

    pub(super) fn starts_with(&self, prefix: &Self) -> bool {
        let is_same = |(a, b): (&String, &String)| self.meaning(a) == self.meaning(b);
        self.scheme == prefix.scheme
            && (self.host == prefix.host || prefix.is_bare_scheme())
            && self.names.len() >= prefix.names.len()
            && self.names.iter().zip(&prefix.names).all(is_same)
    }

    /// The same file, if what was at `prefix` is now at `place`. It keeps none of its secrets.
    pub(super) fn moved(&self, prefix: &Self, place: &Self) -> Result<Self, Fault> {
        let host = prefix.is_bare_scheme().then_some(&self.host);
        let mut names = host.into_iter().chain(&self.names[prefix.names.len()..]);
        let mut moved = place.clone();
        if moved.is_bare_scheme() {
            return Err("the place to read it from has no host or bucket");
        }
        names.try_for_each(|name| {
            let meaning = self.meaning(name);
            if matches!(&*meaning, "." | "..") {
                return Err("its host is no name");
            }
            let name =
                if self.is_web() && place.is_web() { name.into() } else { place.spelt(&meaning) };
            moved.step(name)
        })?;
        Ok(moved)
    }

    pub(super) fn to_path(&self) -> PathBuf {
        self.to_string().into()
    }

    /// The text to open it with.
    #[cfg(feature = "_remote")]
    pub(super) fn with_secrets(&self) -> String {
        let login = self.login.as_ref().map(|login| format!("{login}@")).unwrap_or_default();
        let query = self.query.as_ref().map(|query| format!("?{query}")).unwrap_or_default();
        self.to_string().replacen("://", &format!("://{login}"), 1) + &query
    }
}

impl fmt::Display for FileUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.is_local() { "" } else { "://" };
        write!(f, "{}{separator}{}/{}", self.scheme, self.host, self.names.join("/"))
    }
}

impl fmt::Debug for FileUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"+-.:".contains(&c);
    // One letter is a drive on Windows.
    text.split_once("://").filter(|(scheme, _)| scheme.len() > 1 && scheme.bytes().all(is_allowed))
}

/// A path of Windows, split after its drive or server. Another system can still map it to a place.
fn split_drive(text: &str) -> Option<(&str, &str)> {
    match text.as_bytes() {
        [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => Some(text.split_at(2)),
        [b'\\', b'\\', ..] => Some(text.split_at(2 + text[2..].find(['\\', '/'])?)),
        _ => None,
    }
}

fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8().unwrap_or(text.into())
}
