//! What a format of references implements.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::reference::{Content, Reference};
use crate::{Error, Listing, Page, StoreFuture};

/// A fixed map from [keys](crate::key) to bytes or references, for a [`VirtualStore`](crate::VirtualStore).
///
/// It reads its own files through a [`ReferencedFiles`](crate::ReferencedFiles). Its futures need no
/// runtime, and do long work in [`unblock`](crate::ReferencedFiles::unblock).
pub trait Manifest: Any + Debug + Send + Sync {
    /// What the store is, such as `"a set of kerchunk references"`.
    fn description(&self) -> &str;

    /// What to use to change it, as a lower-case clause.
    fn how_to_write(&self) -> &str;

    /// The value of `key`. `None` means that it certainly has none.
    fn find<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Content>>;

    /// What is directly under `folder`, which is empty or ends in a slash.
    fn list<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Listing>;

    /// The first page of the keys under `folder`, at any depth.
    fn walk(self: Arc<Self>, folder: String) -> StoreFuture<'static, Page>;

    /// References that show which folders the store refers to: one to each file or, if `is_thorough`
    /// is false, those that are quick to find.
    fn references(&self, is_thorough: bool) -> StoreFuture<'_, Vec<Reference>>;

    /// Reads those of its own files that describe the keys under `folder`, and gives each fault.
    fn check<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        let _ = folder;
        Box::pin(async { Ok(Vec::new()) })
    }

    /// A remark on each array under `folder` that lacks files which may never have been written.
    fn absent_files<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        let _ = folder;
        Box::pin(async { Ok(Vec::new()) })
    }
}
