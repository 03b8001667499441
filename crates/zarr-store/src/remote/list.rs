//! Listing, a page at a time, so that a failure costs only its page.

use std::collections::HashSet;

use object_store::list::{PaginatedListOptions, PaginatedListResult};

use super::backend::Backend;
use super::client::Client;
use super::failure::{Failure, root_cause};
use super::probe::is_probe;
use super::transport::mark;
use crate::{Entry, ErrorKind, Listing};

/// A service may give an empty page while it skips deleted keys, but not without end.
const MOST_EMPTY_PAGES: u32 = 10_000;

/// Keys and prefixes, from the root of the store.
pub(super) struct ListPage {
    pub(super) entries: Vec<Entry>,
    pub(super) prefixes: Vec<String>,
    /// Where the next page starts, if there is one.
    pub(super) next: Option<Cursor>,
}

/// How far a listing has come. The default is its start.
#[derive(Default)]
pub(super) struct Cursor {
    token: Option<String>,
    /// Of each page so far, its token and its last key. Neither comes twice in a listing that ends.
    tokens: HashSet<String>,
    last_keys: HashSet<String>,
    /// How many pages in a row have had no key.
    empty_pages: u32,
}

impl Cursor {
    fn after(mut self, page: &PaginatedListResult) -> Result<Option<Self>, Failure> {
        self.token = page.page_token.clone().filter(|token| !token.is_empty());
        // With its size, since a folder's mark "a/" has the same path as the key "a".
        let last = page.result.objects.last().map(|it| format!("{} {}", it.size, it.location));
        self.empty_pages = if last.is_some() { 0 } else { self.empty_pages + 1 };
        let Some(token) = self.token.clone() else { return Ok(None) };
        if !self.tokens.insert(token) || last.is_some_and(|key| !self.last_keys.insert(key)) {
            return Err(unusable("it gives the same page again"));
        }
        if self.empty_pages > MOST_EMPTY_PAGES {
            return Err(unusable(&format!("{MOST_EMPTY_PAGES} pages in a row have no key")));
        }
        Ok(Some(self))
    }
}

impl Client {
    pub(super) async fn list(&self, folder: &str) -> Result<Listing, Failure> {
        let (mut entries, mut prefixes) = (Vec::new(), Vec::new());
        let start = folder.len() - self.url.root.len();
        let mut next = Some(Cursor::default());
        while let Some(cursor) = next {
            let page = self.page(folder, Some("/"), cursor).await?;
            prefixes.extend(page.prefixes);
            for entry in page.entries {
                // A service that ignores the delimiter lists the keys further down too.
                match entry.key()[start..].find('/') {
                    Some(slash) => prefixes.push(entry.key()[..=start + slash].to_owned()),
                    None => entries.push(entry),
                }
            }
            next = page.next;
        }
        // Azure may end one page and start the next with the same prefix.
        prefixes.sort_unstable();
        prefixes.dedup();
        Ok(Listing::new(entries, prefixes))
    }

    pub(super) async fn page(
        &self,
        folder: &str,
        delimiter: Option<&'static str>,
        cursor: Cursor,
    ) -> Result<ListPage, Failure> {
        let options = PaginatedListOptions {
            delimiter: delimiter.map(Into::into),
            page_token: cursor.token.clone(),
            extensions: mark(u64::MAX),
            ..PaginatedListOptions::default()
        };
        let call = |backend: Backend| {
            let options = options.clone();
            let prefix = Some(folder).filter(|folder| !folder.is_empty());
            async move { backend.bucket().list_paginated(prefix, options).await }
        };
        let (response, page) = self.retry(|| self.attempt(call)).await?;
        let page = page.map_err(|error| unusable(&root_cause(&error)))?;
        let text = str::from_utf8(response.body()).unwrap_or_default();
        let next = cursor.after(&page)?;
        check_is_whole(text, next.is_some())?;
        if delimiter.is_none() && !page.result.common_prefixes.is_empty() {
            return Err(unusable("it has folders in place of the keys in them"));
        }

        let key_of = |name: &str| {
            (name.starts_with(folder) && name != folder && !is_probe(name))
                .then(|| name[self.url.root.len()..].to_owned())
        };
        // Consoles mark a folder with an object named "a/". It is no key, but `object_store` drops
        // the slash, so only the response itself tells it from "a".
        let mut names = text.split("</Key>");
        let objects = page.result.objects.iter();
        let objects = objects.filter(|_| !names.next().is_some_and(|name| name.ends_with('/')));
        let entries = objects.filter_map(|object| {
            let stamp = object.e_tag.as_ref().map(|tag| format!("{tag} {}", object.last_modified));
            Some(Entry::new(key_of(object.location.as_ref())?, Some(object.size)).with_stamp(stamp))
        });
        let prefixes = page.result.common_prefixes.iter();
        let prefixes = prefixes.filter_map(|prefix| key_of(&format!("{prefix}/"))).collect();
        Ok(ListPage { entries: entries.collect(), prefixes, next })
    }
}

/// Looks at what `object_store` passes over. To it, any well-formed page is a whole listing.
fn check_is_whole(text: &str, has_token: bool) -> Result<(), Failure> {
    // A key cannot hold a bare "<", so these find only elements.
    let value = |name: &str| {
        let mut tags = text.split('<').filter_map(|rest| rest.split_once('>'));
        let is_named = |tag: &str| {
            !tag.starts_with('/')
                && tag.split(' ').next().and_then(|it| it.rsplit(':').next()) == Some(name)
        };
        tags.find(|(tag, _)| is_named(tag)).map(|(_, value)| value.trim().to_ascii_lowercase())
    };
    let has_more = || {
        value("IsTruncated").is_some_and(|value| !matches!(&*value, "false" | "0" | ""))
            || (value("IsTruncated").is_none()
                && value("NextMarker").is_some_and(|it| !it.is_empty()))
    };
    if value("ListBucketResult").or_else(|| value("EnumerationResults")).is_none() {
        Err(unusable("it is some other document"))
    } else if !has_token && has_more() {
        Err(unusable("it is truncated, and has no token to ask for the rest with"))
    } else if value("EncodingType").is_some_and(|encoding| encoding == "url")
        && text.contains(['%', '+'])
    {
        Err(unusable("its keys are URL-encoded, though that was not asked for"))
    } else {
        Ok(())
    }
}

fn unusable(cause: &str) -> Failure {
    Failure::Final(ErrorKind::Io, format!("the server's listing is unusable: {cause}"))
}
