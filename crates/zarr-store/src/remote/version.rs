//! What a [`Version`] holds, and the record of conditional writes that each value carries.
//!
//! A writer whose response is lost cannot tell from the value whether its write took effect, since
//! others may have built on it. So each conditional write has a random token, and stores it in the
//! object's metadata ahead of the tokens of the writes that led up to it. A multipart upload
//! starts a new record.

use std::hash::{BuildHasher, RandomState};

use object_store::{Attribute, Attributes, PutMode, UpdateVersion};

use super::response::{Response, header};
use crate::Version;

/// The name of the metadata entry, and the headers that it comes back in.
const METADATA: &str = "zarrkit";
const HEADERS: [&str; 3] = ["x-amz-meta-zarrkit", "x-goog-meta-zarrkit", "x-ms-meta-zarrkit"];
const TOKEN_LENGTH: usize = 12;
/// These take 768 bytes of the 2,048 that S3 allows for metadata.
pub(super) const TOKENS_KEPT: usize = 64;

/// How a service wants an entity tag in `If-Match`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TagForm {
    /// As it was given, which is in quotes.
    Quoted,
    /// Ceph compares the header with the tag that it has stored, which has none.
    Bare,
}

/// One state of a key. The default is that of an absent key.
#[derive(Default)]
pub(super) struct ObjectVersion {
    tag: String,
    /// Google's conditions are on this, and not on the entity tag.
    generation: String,
    tokens: String,
}

impl ObjectVersion {
    /// `None` if the response has no strong validator.
    pub(super) fn of(response: &Response) -> Option<Self> {
        let text = |text: Option<&str>| text.unwrap_or_default().to_owned();
        let tag = text(header(response, "etag").filter(|tag| !tag.starts_with("W/")));
        let generation = text(header(response, "x-goog-generation"));
        let tokens = text(HEADERS.iter().find_map(|name| header(response, name)));
        (!tag.is_empty() || !generation.is_empty()).then_some(Self { tag, generation, tokens })
    }

    pub(super) fn into_version(self) -> Version {
        Version::new([self.tag, self.generation, self.tokens].join("\n"))
    }

    pub(super) fn from_version(version: Option<&Version>) -> Self {
        let mut lines = version.map_or("", Version::as_str).lines();
        // A caller may make up a version, and a header cannot hold just any text.
        let mut next = || lines.next().unwrap_or_default().replace(char::is_control, "?");
        Self { tag: next(), generation: next(), tokens: next() }
    }

    /// The condition on a write that replaces this state.
    pub(super) fn condition(&self, form: TagForm) -> PutMode {
        let tag = if form == TagForm::Bare { self.tag.trim_matches('"') } else { &self.tag };
        let (e_tag, version) = (Some(tag.into()), Some(self.generation.clone()));
        PutMode::Update(UpdateVersion { e_tag, version })
    }

    /// A state that no key has.
    pub(super) fn imaginary() -> Self {
        Self { tag: format!("\"{:032}\"", 1), generation: "1".into(), tokens: String::new() }
    }

    /// Its writes, newest first. A state that no conditional write made is named by its validator.
    pub(super) fn history(&self) -> History {
        if !self.tokens.is_empty() && self.tokens.len().is_multiple_of(TOKEN_LENGTH) {
            return History(self.tokens.clone());
        }
        let letters = self.tag.chars().chain(self.generation.chars()).rev();
        let letters = letters.filter(char::is_ascii_alphanumeric).chain(std::iter::repeat('0'));
        History(letters.take(TOKEN_LENGTH).collect())
    }
}

/// The strong entity tag in `version`, if it has one.
pub(crate) fn entity_tag(version: &Version) -> Option<&str> {
    version.as_str().lines().next().filter(|tag| !tag.is_empty())
}

/// One or more tokens, end to end.
pub(super) struct History(String);

impl History {
    /// The history of a new write on top of this one.
    pub(super) fn extended(&self) -> Self {
        let random = RandomState::new().hash_one(std::process::id()) >> (64 - 4 * TOKEN_LENGTH);
        let earlier = self.0.chars().take((TOKENS_KEPT - 1) * TOKEN_LENGTH);
        Self(format!("{random:0TOKEN_LENGTH$x}").chars().chain(earlier).collect())
    }

    /// Whether the newest write of `other` is one of these.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.tokens().any(|token| Some(token) == other.tokens().next())
    }

    /// The metadata that stores it.
    pub(super) fn attributes(&self) -> Attributes {
        Attributes::from_iter([(Attribute::Metadata(METADATA.into()), self.0.clone())])
    }

    fn tokens(&self) -> impl Iterator<Item = &[u8]> {
        self.0.as_bytes().chunks(TOKEN_LENGTH)
    }
}
