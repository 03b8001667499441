//! Listing, a page at a time, so that a failure costs only its page.

use object_store::list::{PaginatedListOptions, PaginatedListResult};

use super::backend::Backend;
use super::client::Client;
use super::failure::{Failure, root_cause};
use super::transport::{Response, mark};
use crate::{Entry, ErrorKind, Listing};

/// Keys and prefixes, from the root of the store.
pub(super) struct Found {
    pub(super) entries: Vec<Entry>,
    pub(super) prefixes: Vec<String>,
    /// What to ask for the next page with, if there is one.
    pub(super) token: Option<String>,
}

impl Client {
    pub(super) async fn list(&self, folder: &str) -> Result<Listing, Failure> {
        let mut all = self.page(folder, Some("/"), None).await?;
        while let Some(token) = all.token {
            let page = self.page(folder, Some("/"), Some(token)).await?;
            all.entries.extend(page.entries);
            all.prefixes.extend(page.prefixes);
            all.token = page.token;
        }
        // Azure may end one page and start the next with the same prefix.
        all.prefixes.dedup();
        Ok(Listing::new(all.entries, all.prefixes))
    }

    pub(super) async fn page(
        &self,
        folder: &str,
        delimiter: Option<&'static str>,
        token: Option<String>,
    ) -> Result<Found, Failure> {
        let options = PaginatedListOptions {
            delimiter: delimiter.map(Into::into),
            page_token: token.clone(),
            extensions: mark(u64::MAX),
            ..PaginatedListOptions::default()
        };
        let call = |backend: Backend| {
            let (listing, options) =
                (backend.listing.expect("a store that lists"), options.clone());
            let prefix = Some(folder).filter(|folder| !folder.is_empty());
            async move { listing.list_paginated(prefix, options).await }
        };
        let (response, page) = self.persist(|| self.attempt(call)).await?;
        let unusable = |cause| {
            Failure::Final(ErrorKind::Io, format!("the server's listing is unusable: {cause}"))
        };
        let page = page.map_err(|error| unusable(root_cause(&error)))?;
        let found = self.found(folder, &response, page);
        // Any well-formed page, such as a login form, would otherwise pass for an empty listing.
        if !["ListBucketResult", "EnumerationResults"]
            .iter()
            .any(|name| text(&response).contains(name))
        {
            return Err(unusable("it is some other document".into()));
        }
        if found.token.is_some() && found.token == token {
            return Err(unusable("it gives the same page again".into()));
        }
        Ok(found)
    }

    fn found(&self, folder: &str, response: &Response, page: PaginatedListResult) -> Found {
        let key_of = |name: &str| {
            (name.starts_with(folder) && name != folder)
                .then(|| name[self.place.root.len()..].to_owned())
        };
        // Consoles mark a folder with an object named "a/". It is no key, but `object_store` drops
        // the slash, so only the response itself tells it from "a".
        let mut names = text(response).split("</Key>");
        let objects = page.result.objects.iter();
        let objects = objects.filter(|_| !names.next().is_some_and(|name| name.ends_with('/')));
        let entries = objects.filter_map(|object| {
            Some(Entry::new(key_of(object.location.as_ref())?, Some(object.size)))
        });
        let prefixes = page.result.common_prefixes.iter();
        Found {
            entries: entries.collect(),
            prefixes: prefixes.filter_map(|prefix| key_of(&format!("{prefix}/"))).collect(),
            token: page.page_token.filter(|token| !token.is_empty()),
        }
    }
}

fn text(response: &Response) -> &str {
    str::from_utf8(response.body()).unwrap_or_default()
}
