//! Telling whether the array in the store is still the one that a handle describes.

use std::sync::Mutex;
use std::time::Instant;

use zarr_json::Report;
use zarr_meta::{ArrayMetadata, Codecs, Format, NodeDocument};
use zarr_store::{Blob, ByteRange, Fetched, Version};

use super::Array;
use crate::hierarchy::{FileIdentity, Site};
use crate::{Error, ErrorKind, Node, Result};

/// A remote document of up to this size costs no more to fetch than to ask after.
const SMALL_DOCUMENT_BYTES: usize = 16 << 10;

/// What each read and write compares with the stored metadata.
#[derive(Debug)]
pub(super) struct MetadataCheck {
    /// Whether the handle's own metadata came from the store. If not, only the layout counts.
    is_stored: bool,
    /// It tells of a replacement that has the very same metadata.
    folder: Option<FileIdentity>,
    /// The locks are only ever tried, so a forked child cannot hang on one.
    last: Mutex<Option<CheckedDocument>>,
    /// The version of a local document that has passed a check for all of the handle's elements.
    passed: Mutex<Option<Version>>,
}

/// A stored document that has been found to agree with the handle.
#[derive(Clone, Debug)]
pub(super) struct CheckedDocument {
    /// `None` if the array is only in consolidated metadata.
    document: Option<Fetched>,
    shape: Vec<u64>,
}

impl CheckedDocument {
    pub(super) fn is_only_consolidated(&self) -> bool {
        self.document.is_none()
    }

    /// Whether the document was stored anew between two checks.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.document.as_ref());
        own.zip(other).is_some_and(|(own, other)| {
            let versions = own.version().zip(other.version());
            let times = own.modified().zip(other.modified());
            own.bytes() != other.bytes()
                || versions.is_some_and(|(own, other)| own != other)
                || times.is_some_and(|(own, other)| own != other)
        })
    }

    pub(super) fn is_older_than(&self, moment: Instant) -> bool {
        self.document.as_ref().and_then(Fetched::stored_by).is_some_and(|stored| stored < moment)
    }

    /// Whether it says something else than `before`, and still has all of its elements.
    pub(super) fn may_be_edit_of(&self, before: &Self) -> bool {
        let [own, other] = [self, before].map(|it| it.document.as_ref().map(Fetched::bytes));
        own != other && self.shape.iter().zip(&before.shape).all(|(own, it)| own >= it)
    }
}

impl MetadataCheck {
    pub(super) fn new(node: &Node, is_stored: bool) -> Self {
        // In the draft, a node has a folder only while it is locked.
        let has_folder = is_stored && node.format() != Format::Draft;
        let folder = has_folder.then(|| FileIdentity::of_folder(&node.site)).flatten();
        Self { is_stored, folder, last: Mutex::default(), passed: Mutex::default() }
    }

    fn last(&self) -> Option<CheckedDocument> {
        self.last.try_lock().ok()?.clone()
    }

    fn remember(&self, seen: CheckedDocument) -> CheckedDocument {
        if let Ok(mut last) = self.last.try_lock() {
            *last = Some(seen.clone());
        }
        seen
    }
}

impl Array {
    pub(super) fn checks_reads(&self) -> bool {
        self.check.is_some() && self.config().checked_reads
    }

    /// Whether its reads are checked against the very document that it was opened from.
    pub(super) fn is_checked_as_stored(&self) -> bool {
        self.check.as_ref().is_some_and(|check| check.is_stored) && self.config().checked_reads
    }

    /// Fails if the array has been removed, or replaced by one whose chunks mean something else, or
    /// has shrunk to less than `reach`.
    pub(super) async fn check_current(&self, reach: &[u64]) -> Result<Option<CheckedDocument>> {
        if self.checks_reads() { self.look(&self.node.site, reach).await } else { Ok(None) }
    }

    /// As [`check_current`](Self::check_current), before a change. It gives the stored shape if that
    /// is known.
    pub(super) async fn current_shape(&self, reach: &[u64]) -> Result<Option<Vec<u64>>> {
        Ok(self.look(&self.node.site.fresh(), reach).await?.map(|seen| seen.shape))
    }

    async fn look(&self, site: &Site, reach: &[u64]) -> Result<Option<CheckedDocument>> {
        let Some(check) = &self.check else { return Ok(None) };
        let seen = self.stored_state(check, site).await?;
        if check
            .folder
            .is_some_and(|folder| folder.differs_from(FileIdentity::of_folder(&self.node.site)))
        {
            return Err(self.changed("has been replaced"));
        }
        match seen.filter(|_| check.is_stored) {
            Some(CheckedDocument { shape, .. })
                if reach.iter().zip(&shape).any(|(it, length)| it > length) =>
            {
                Err(self.changed(format_args!("has shrunk to {shape:?}")))
            }
            seen => Ok(seen),
        }
    }

    /// The stored document as this handle last saw it.
    pub(super) fn last_checked(&self) -> CheckedDocument {
        self.check.as_ref().and_then(|check| check.last()).unwrap_or_else(|| {
            let own = self.node.document.json().stored_text().to_owned();
            CheckedDocument {
                document: Some(Fetched::whole(own.into())),
                shape: self.shape().to_vec(),
            }
        })
    }

    /// The check that ends a read, since the metadata goes first when an array is replaced. Before the
    /// read, the document was this file, or as a `first` check saw it. It tells whether it is that file still.
    pub(super) async fn check_after_read(
        &self,
        before: Option<FileIdentity>,
        first: Option<&CheckedDocument>,
        reach: &[u64],
    ) -> Result<bool> {
        self.check_current_since(reach, first).await?;
        let after = before.and_then(|_| self.document_identity());
        self.check_not_swapped(before, after).await?;
        Ok(before == after)
    }

    /// The version of a document in a folder. While that lasts, one check holds for every read.
    pub(super) async fn document_version(&self) -> Option<Version> {
        // Outside a folder, to open it would be to read it once more.
        self.check.as_ref()?.folder?;
        self.store().open(&self.node.key()).await.ok()??.version()
    }

    pub(super) fn passed_version(&self) -> Option<Version> {
        self.check.as_ref()?.passed.try_lock().ok()?.clone()
    }

    /// Notes `version` if the document, which has that version now, passes a check.
    pub(super) async fn note_if_passing(&self, version: Option<Version>) {
        let has_passed = version.is_some() && self.check_current(self.shape()).await.is_ok();
        if let Some(mut passed) = self.check.as_ref().and_then(|it| it.passed.try_lock().ok()) {
            *passed = version.filter(|_| has_passed);
        }
    }

    /// That the array has been replaced is the cause of any other failure.
    pub(super) fn explain<T, E: From<Error>>(
        &self,
        outcome: Result<T, E>,
        checked: Result<()>,
    ) -> Result<T, E> {
        match checked {
            Err(error) if outcome.is_ok() || error.kind() == ErrorKind::Changed => {
                Err(error.into())
            }
            _ => outcome,
        }
    }

    pub(super) async fn check_current_since(
        &self,
        reach: &[u64],
        first: Option<&CheckedDocument>,
    ) -> Result<Option<CheckedDocument>> {
        let last = self.check_current(reach).await?;
        self.check_not_stored_again(first, last.as_ref()).map(|()| last)
    }

    /// An edit changes the text, so in a bucket the old text with a new time is that of another array.
    /// On the web, each mirror may have a time of its own.
    pub(super) fn check_not_stored_again(
        &self,
        first: Option<&CheckedDocument>,
        last: Option<&CheckedDocument>,
    ) -> Result<()> {
        let [first, last] = [first, last].map(|seen| seen?.document.as_ref());
        let is_stored_again = first.zip(last).is_some_and(|(first, last)| {
            first.modified() != last.modified() && first.bytes() == last.bytes()
        });
        match is_stored_again && self.store().capabilities().can_write() {
            true => Err(self.changed("has been replaced")),
            false => Ok(()),
        }
    }

    /// In a folder, the same goes for a new file.
    async fn check_not_swapped(
        &self,
        before: Option<FileIdentity>,
        after: Option<FileIdentity>,
    ) -> Result<()> {
        let (site, own) = (&self.node.site, self.node.document.json().stored_text());
        if before.is_some_and(|before| before.differs_from(after))
            && site.read_document(&self.node.key()).await?.is_some_and(|now| now == own)
        {
            return Err(self.changed("has been replaced"));
        }
        Ok(())
    }

    /// The file of its metadata, if it is in a folder and its reads are checked.
    pub fn document_identity(&self) -> Option<FileIdentity> {
        self.is_checked_as_stored().then(|| FileIdentity::of_document(&self.node))?
    }

    async fn stored_state(
        &self,
        check: &MetadataCheck,
        site: &Site,
    ) -> Result<Option<CheckedDocument>> {
        let (key, last) = (self.node.key(), check.last());
        let known = last.as_ref().and_then(|last| last.document.as_ref());
        let Some(document) = self.fetch_document(&key, known, site).await? else {
            return match self.node.in_consolidated_now(site).await? {
                Some(node) => {
                    let shape = self.shape_of(node.document)?;
                    Ok(Some(check.remember(CheckedDocument { document: None, shape })))
                }
                None if !check.is_stored => Ok(None),
                None => Err(self.changed("has been removed")),
            };
        };
        let text = document.bytes();
        let shape = match &last {
            _ if text == self.node.document.json().stored_text() => self.shape().to_vec(),
            Some(last) if known.is_some_and(|known| known.bytes() == text) => last.shape.clone(),
            _ => {
                let (format, limits) = (self.node.format(), self.config().limits());
                let get = |wanted: &str| (wanted == key).then_some(text);
                let report = &mut Report::default();
                let document = NodeDocument::from_stored(format, self.path(), get, limits, report)?;
                self.shape_of(document.expect("its document is at hand"))?
            }
        };
        Ok(Some(check.remember(CheckedDocument { document: Some(document), shape })))
    }

    /// All of the document under `key`, which may still be the `known` one.
    async fn fetch_document(
        &self,
        key: &str,
        known: Option<&Fetched>,
        site: &Site,
    ) -> Result<Option<Fetched>> {
        if !site.store.is_remote() {
            return Ok(site.read_document(key).await?.map(Fetched::whole));
        }
        if let Some(known) = known
            && known.version().is_some()
            && known.bytes().len() > SMALL_DOCUMENT_BYTES
            && let Some(now) = site.fetch(key, ByteRange::Span(0..0)).await?
            && now.version() == known.version()
        {
            return Ok(Some(
                known.clone().with_modified(now.modified()).with_stored_by(now.stored_by()),
            ));
        }
        let Some(whole) = site.fetch(key, ByteRange::All).await? else { return Ok(None) };
        whole.slice(key, &ByteRange::All)?;
        Ok(Some(whole))
    }

    fn shape_of(&self, document: NodeDocument) -> Result<Vec<u64>> {
        let now = self.same_array(Node::unsaved(self.node.site.clone(), document))?;
        Ok(now.shape().to_vec())
    }

    /// The array that `stored` is, provided that its chunks mean what this one's do.
    pub(super) fn same_array(&self, stored: Node) -> Result<Self> {
        if !stored.is_array() {
            return Err(self.changed("has been replaced by a group"));
        }
        let now = self.reopened(stored)?;
        let difference = self.difference_in_layout(&now);
        match difference.or_else(|| (!self.has_codecs_of(&now)).then_some("list of codecs")) {
            Some(what) => Err(self.changed(format_args!("has been given another {what}"))),
            None => Ok(now),
        }
    }

    /// What, other than the codecs, gives the chunks of `other` another place or meaning.
    fn difference_in_layout(&self, other: &Self) -> Option<&'static str> {
        let (own, theirs) = (self.metadata(), other.metadata());
        if self.data_type() != other.data_type() {
            Some("data type")
        } else if !have_one_grid(own, theirs) {
            Some("chunk grid")
        } else if own.key_encoding() != theirs.key_encoding()
            // One of the two may not have looked at its keys yet.
            && self.metadata.key_encoding() != other.metadata.key_encoding()
        {
            Some("chunk key encoding")
        } else if !self.has_fill_of(other) {
            Some("fill value")
        } else {
            None
        }
    }

    /// A writer may know the bits of a NaN, and store only "NaN".
    fn has_fill_of(&self, other: &Self) -> bool {
        let is_nan = |array: &Self| array.fill_value().as_float().is_some_and(f64::is_nan);
        self.fill_value() == other.fill_value() || is_nan(self) && is_nan(other)
    }

    fn has_codecs_of(&self, other: &Self) -> bool {
        let (own, theirs) = (self.first_pipeline(), other.first_pipeline());
        match (self.metadata.codecs(), other.metadata.codecs()) {
            (Codecs::V2(a), Codecs::V2(b)) => {
                (a.stored_type(), a.is_fortran_order(), a.chunks_per_shard())
                    == (b.stored_type(), b.is_fortran_order(), b.chunks_per_shard())
                    && (a.chain() == b.chain() || is_same(own.to_v2(), theirs.to_v2()))
            }
            (Codecs::V3(a), Codecs::V3(b)) if a == b => true,
            _ => is_same(own.to_v3(), theirs.to_v3()),
        }
    }

    pub(super) fn changed(&self, how: impl std::fmt::Display) -> Error {
        let message = format_args!("the array {how} since it was opened; open it again");
        Error::new(ErrorKind::Changed, message).in_key(&self.node.key())
    }
}

fn is_same<T: PartialEq, E>(a: Result<T, E>, b: Result<T, E>) -> bool {
    matches!((a, b), (Ok(a), Ok(b)) if a == b)
}

/// Whether each cell that both arrays use spans the same indices in both.
fn have_one_grid(a: &ArrayMetadata, b: &ArrayMetadata) -> bool {
    let agree_along = |axis: usize| {
        let (a, b) = (a.grid(), b.grid());
        let count = a.cell_counts()[axis].min(b.cell_counts()[axis]);
        let are_even = a.edge_lengths(axis).len() == 1 && b.edge_lengths(axis).len() == 1;
        // Edges come in runs, and one may stand for billions of cells.
        let compared = if are_even { count.min(1) } else { count.min(1 << 16) };
        let mut cells = (0..compared).chain(count.checked_sub(1));
        cells.all(|cell| a.extent(axis, cell) == b.extent(axis, cell))
    };
    match (a.grid().regular_shape(), b.grid().regular_shape()) {
        (Some(a), Some(b)) => a == b,
        _ => a.shape().len() == b.shape().len() && (0..a.shape().len()).all(agree_along),
    }
}

impl Node {
    /// Refuses an array whose documents in versions 2 and 3 describe different arrays. Nothing tells
    /// which is the newer, and going by either may lose what was written through the other.
    pub async fn check_formats_agree(&self) -> Result<()> {
        if !self.is_array() {
            return Ok(());
        }
        let Some(other) = self.in_other_format().await? else { return Ok(()) };
        let own = self.clone().with_writer_known().await.into_array()?;
        let other = other.with_writer_known().await.into_array()?;
        if own.metadata.key_encoding() != other.metadata.key_encoding() {
            (if self.format() == Format::V2 { &own } else { &other }).sample_keys().await?;
        }
        let difference = (own.shape() != other.shape()).then_some("shape");
        let Some(what) = difference.or_else(|| own.difference_in_layout(&other)) else {
            return Ok(());
        };
        let message = format!(
            "the array's documents in formats 2 and 3 differ in its {what}, so one is out of date: \
         `zarrkit migrate` with --prefer 2, or with --prefer 3 --remove-v2, settles which"
        );
        Err(Error::new(ErrorKind::Invalid, message).in_key(&self.key()))
    }
}
