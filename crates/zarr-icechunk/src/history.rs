//! A repository's commits, branches and tags.

use std::collections::{BTreeMap, BinaryHeap, HashMap};

use futures_util::future::try_join;
use zarr_store::{Error, ErrorKind, Result};

use crate::commit::Commit;
use crate::format::SnapshotFile;
use crate::id::ObjectId;
use crate::refs::RefKind;
use crate::repository::{REPO, Repository, lost, snapshot_key};
use crate::revision::Revision;

/// Some or all of a repository's commits, and its branches and tags.
#[derive(Clone, Debug)]
pub struct History {
    commits: Vec<Commit>,
    branches: BTreeMap<String, ObjectId>,
    tags: BTreeMap<String, ObjectId>,
    has_all_refs: bool,
}

impl History {
    /// The newest first, and each before its parent whatever their clocks said.
    pub fn commits(&self) -> &[Commit] {
        &self.commits
    }

    /// Each branch, with its latest commit.
    pub fn branches(&self) -> &BTreeMap<String, ObjectId> {
        &self.branches
    }

    /// Each tag that has not been deleted, with its commit.
    pub fn tags(&self) -> &BTreeMap<String, ObjectId> {
        &self.tags
    }

    /// False for format version 1 on a web server, where `main` is the only name that can be found.
    pub fn has_all_refs(&self) -> bool {
        self.has_all_refs
    }
}

impl Repository {
    /// The commit of the snapshot `tip`, and those before it. With `None`, those of every branch and
    /// tag. In format version 1 each commit takes a request.
    pub async fn history(&self, tip: Option<ObjectId>) -> Result<History> {
        let (branches, tags) =
            try_join(self.refs(RefKind::Branch), self.refs(RefKind::Tag)).await?;
        let (has_all_refs, tags) = (branches.is_some(), tags.unwrap_or_default());
        let branches = match branches {
            Some(branches) => branches,
            None => [("main".into(), self.resolve(&Revision::default()).await?)].into(),
        };
        let tips = match tip {
            Some(tip) => vec![tip],
            None => branches.values().chain(tags.values()).copied().collect(),
        };
        let commits = newest_first(self.ancestry(tips).await?)?;
        Ok(History { commits, branches, tags, has_all_refs })
    }

    async fn ancestry(&self, mut pending: Vec<ObjectId>) -> Result<HashMap<ObjectId, Commit>> {
        let listed = self.repo_file().map(|repo| repo.commits()).transpose();
        let listed = listed.map_err(|fault| fault.in_file(REPO))?;
        let mut listed: Option<HashMap<_, _>> =
            listed.map(|commits| commits.into_iter().map(|it| (it.id, it)).collect());
        let mut found = HashMap::new();
        while let Some(id) = pending.pop() {
            if found.contains_key(&id) {
                continue;
            }
            let commit = match &mut listed {
                Some(listed) => listed.remove(&id).ok_or_else(|| lost(&snapshot_key(id)))?,
                None => self.read_snapshot(id, SnapshotFile::commit).await?,
            };
            pending.extend(commit.parent);
            found.insert(id, commit);
        }
        Ok(found)
    }
}

/// `commits` has the parent of each of them.
fn newest_first(mut commits: HashMap<ObjectId, Commit>) -> Result<Vec<Commit>> {
    let mut children = HashMap::<ObjectId, usize>::new();
    commits
        .values()
        .filter_map(|it| it.parent)
        .for_each(|id| *children.entry(id).or_default() += 1);
    let childless = commits.values().filter(|commit| !children.contains_key(&commit.id));
    let mut ready: BinaryHeap<_> = childless.map(|it| (it.microseconds, it.id)).collect();
    let mut sorted = Vec::with_capacity(commits.len());
    while let Some(commit) = ready.pop().and_then(|(_, id)| commits.remove(&id)) {
        if let Some(parent) = commit.parent.and_then(|id| commits.get(&id))
            && let Some(left) = children.get_mut(&parent.id)
        {
            *left -= 1;
            ready.extend((*left == 0).then_some((parent.microseconds, parent.id)));
        }
        sorted.push(commit);
    }
    let circle = |id| format!("the history is damaged: it goes round in a circle at snapshot {id}");
    match commits.keys().min() {
        Some(id) => Err(Error::new(ErrorKind::Damaged, "", circle(id))),
        None => Ok(sorted),
    }
}
