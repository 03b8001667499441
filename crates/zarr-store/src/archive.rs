//! What is particular to a store that is one archive file.

/// The ways in which an archive's entries differ from its keys. See
/// [`Store::archive`](crate::Store::archive).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Archive {
    pub(crate) top_folder: Option<String>,
    pub(crate) duplicate_keys: Vec<String>,
}

impl Archive {
    /// The folder of the archive that keys are relative to, ending in `/`, if there is one.
    pub fn top_folder(&self) -> Option<&str> {
        self.top_folder.as_deref()
    }

    /// The keys that have more than one entry, in order. Some readers refuse such archives.
    pub fn duplicate_keys(&self) -> &[String] {
        &self.duplicate_keys
    }
}
