//! Listing, a page at a time, so that a failure costs only its page.

use std::collections::HashSet;

use object_store::list::PaginatedListOptions;

use super::backend::Backend;
use super::client::Client;
use super::failure::Failure;
use super::list_response::{ListResponse, Object};
use super::probe::is_probe;
use super::transport::mark;
use crate::{Entry, ErrorKind, Listing, key};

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
    fn after(mut self, page: &ListResponse) -> Result<Option<Self>, Failure> {
        self.token = page.token.clone();
        let last = page.objects.last().map(|object| object.key.clone());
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
        let (response, _) = self.retry(|| self.attempt(call)).await?;
        let page = ListResponse::parse(response.body()).map_err(unusable)?;
        let next = cursor.after(&page)?;
        if delimiter.is_none() && !page.prefixes.is_empty() {
            return Err(unusable("it has folders in place of the keys in them"));
        }

        // No key leads to a name such as "a//b", or to the "a/" that consoles mark a folder with.
        let key_of = |name: &str| {
            let key = name.starts_with(folder).then(|| &name[self.url.root.len()..])?;
            (key::check(key).is_ok() && !is_probe(key)).then(|| key.to_owned())
        };
        let entries =
            page.objects.into_iter().filter_map(|Object { key, size, last_modified, tag }| {
                let stamp = tag.map(|tag| format!("{tag} {last_modified}"));
                Some(Entry::new(key_of(&key)?, Some(size)).with_stamp(stamp))
            });
        let prefixes = page.prefixes.iter();
        let prefixes =
            prefixes.filter_map(|name| Some(key_of(name.strip_suffix('/').unwrap_or(name))? + "/"));
        Ok(ListPage { entries: entries.collect(), prefixes: prefixes.collect(), next })
    }
}

fn unusable(cause: &str) -> Failure {
    Failure::Final(ErrorKind::Io, format!("the server's listing is unusable: {cause}"))
}
