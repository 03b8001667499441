//! The options that name a version of an Icechunk repository.

use zarrkit::Revision;
use zarrkit::icechunk::ObjectId;

#[derive(Clone, Debug, clap::Args)]
#[group(multiple = false)]
pub(crate) struct RevisionOptions {
    /// The branch of an Icechunk repository to read [default: main]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// The tag of an Icechunk repository to read
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,

    /// The snapshot of an Icechunk repository to read
    #[arg(long, value_name = "ID", value_parser = snapshot_id)]
    snapshot: Option<ObjectId>,
}

/// The same for the second store of a command.
#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub(crate) struct OtherRevisionOptions {
    /// The branch to read of the other store [default: main]
    #[arg(long, value_name = "NAME")]
    other_branch: Option<String>,

    /// The tag to read of the other store
    #[arg(long, value_name = "NAME")]
    other_tag: Option<String>,

    /// The snapshot to read of the other store
    #[arg(long, value_name = "ID", value_parser = snapshot_id)]
    other_snapshot: Option<ObjectId>,
}

impl RevisionOptions {
    pub(crate) fn revision(&self) -> Option<Revision> {
        let Self { branch, tag, snapshot } = self.clone();
        branch.map(Revision::Branch).or(tag.map(Revision::Tag)).or(snapshot.map(Revision::Snapshot))
    }
}

impl From<OtherRevisionOptions> for RevisionOptions {
    fn from(other: OtherRevisionOptions) -> Self {
        Self { branch: other.other_branch, tag: other.other_tag, snapshot: other.other_snapshot }
    }
}

fn snapshot_id(text: &str) -> Result<ObjectId, &'static str> {
    ObjectId::parse(text.trim()).ok_or("expected the 20 characters that `zarrkit log` shows")
}
