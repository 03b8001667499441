//! What a store promises beyond `get`.

/// What a store can do. The default is a store that only has [`get`](crate::Store::get).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    write: bool,
    list: bool,
    ranged_reads: bool,
    remote: bool,
    versions: bool,
    conditional_puts: bool,
    conditional_deletes: bool,
    undoable_deletes: bool,
    isolation: Isolation,
}

/// Which concurrent [`update`](crate::Store::update)s of one key all take effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isolation {
    /// None: of two updates that overlap in time, one may be lost.
    #[default]
    None,
    /// Those made through the same store value, from any thread.
    Threads,
    /// Those made from any process.
    Processes,
}

impl Capabilities {
    /// Whether values can be put and deleted.
    pub fn can_write(self) -> bool {
        self.write
    }

    /// Whether keys can be listed.
    pub fn can_list(self) -> bool {
        self.list
    }

    /// Whether reading part of a value can cost less than reading all of it.
    pub fn has_ranged_reads(self) -> bool {
        self.ranged_reads
    }

    /// Whether each call is a round trip, so that it pays to make few, and many at once.
    pub fn is_remote(self) -> bool {
        self.remote
    }

    /// Whether a [`Fetch`](crate::Fetch) may name a version. Answers may still lack one, as when a
    /// server sends no entity tag.
    pub fn has_versions(self) -> bool {
        self.versions
    }

    /// Whether [`put_if`](crate::AsyncStore::put_if) works, and updates rest on it.
    pub fn has_conditional_puts(self) -> bool {
        self.conditional_puts
    }

    /// Whether [`delete_if`](crate::AsyncStore::delete_if) works. With conditional puts but not
    /// these, an update that deletes its key can undo that of another process.
    pub fn has_conditional_deletes(self) -> bool {
        self.conditional_deletes
    }

    /// Whether an update that began before a deletion may bring the old value back, as on services
    /// that ignore the condition on a write once its key is gone.
    pub fn has_undoable_deletes(self) -> bool {
        self.undoable_deletes
    }

    /// Which concurrent updates are kept apart.
    pub fn isolation(self) -> Isolation {
        self.isolation
    }

    /// These, with what follows for an [`AsyncStore`](crate::AsyncStore) that has them: it is remote,
    /// and its isolation and ranged reads rest on its conditions and versions.
    #[must_use]
    pub fn of_async_store(self) -> Self {
        let isolation = match (self.write, self.conditional_puts) {
            (false, _) => Isolation::None,
            (true, false) => Isolation::Threads,
            (true, true) => Isolation::Processes,
        };
        Self { remote: true, ranged_reads: self.ranged_reads && self.versions, isolation, ..self }
    }

    /// Sets [`can_write`](Self::can_write).
    #[must_use]
    pub fn with_write(self, write: bool) -> Self {
        Self { write, ..self }
    }

    /// Sets [`can_list`](Self::can_list).
    #[must_use]
    pub fn with_list(self, list: bool) -> Self {
        Self { list, ..self }
    }

    /// Sets [`has_ranged_reads`](Self::has_ranged_reads).
    #[must_use]
    pub fn with_ranged_reads(self, ranged_reads: bool) -> Self {
        Self { ranged_reads, ..self }
    }

    /// Sets [`is_remote`](Self::is_remote).
    #[must_use]
    pub fn with_remote(self, remote: bool) -> Self {
        Self { remote, ..self }
    }

    /// Sets [`has_versions`](Self::has_versions).
    #[must_use]
    pub fn with_versions(self, versions: bool) -> Self {
        Self { versions, ..self }
    }

    /// Sets [`has_conditional_puts`](Self::has_conditional_puts).
    #[must_use]
    pub fn with_conditional_puts(self, conditional_puts: bool) -> Self {
        Self { conditional_puts, ..self }
    }

    /// Sets [`has_conditional_deletes`](Self::has_conditional_deletes).
    #[must_use]
    pub fn with_conditional_deletes(self, conditional_deletes: bool) -> Self {
        Self { conditional_deletes, ..self }
    }

    /// Sets [`has_undoable_deletes`](Self::has_undoable_deletes).
    #[must_use]
    pub fn with_undoable_deletes(self, undoable_deletes: bool) -> Self {
        Self { undoable_deletes, ..self }
    }

    /// Sets [`isolation`](Self::isolation).
    #[must_use]
    pub fn with_isolation(self, isolation: Isolation) -> Self {
        Self { isolation, ..self }
    }
}
