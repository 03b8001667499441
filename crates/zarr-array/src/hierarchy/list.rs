//! Finding a group's children, in its consolidated metadata or by listing the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use zarr_json::Report;
use zarr_meta::{Consolidated, Format, NodePath};

use super::ConsolidatedMetadata;
use crate::{Error, ErrorKind, Node, Result, UseConsolidated};

/// The children of a group, each with its own outcome.
type Children = Result<Vec<Result<Node>>>;

impl Node {
    /// The children of this group, each with its own outcome.
    pub async fn find_children(&self) -> Result<Vec<Result<Node>>> {
        let site = &self.site;
        if let Some(consolidated) = self.consolidated_to_list().await? {
            let own = site.path.relative_to(&consolidated.base).unwrap_or_else(NodePath::root);
            let sites = consolidated
                .nodes
                .children(&own)
                .map(|(path, _)| site.at(consolidated.base.join(path)));
            return Ok(sites
                .filter_map(|site| site.find_in_consolidated(&consolidated))
                .map(Ok)
                .collect());
        }
        let find = |path| async {
            let node = site.at(path).find_in(self.format()).await.transpose()?;
            Some(node.map(|node| Self { was_listed: true, ..node }))
        };
        let found = site.look_up(site.child_paths(self.format()).await?, find).await;
        if found.is_empty() || found.iter().any(Option::is_none) {
            self.check_not_deleted().await?;
        }
        Ok(found.into_iter().flatten().collect())
    }

    /// A group's document goes before its members' do. So while that is there, none is missing.
    pub(super) async fn check_not_deleted(&self) -> Result<()> {
        let has_document =
            self.is_stored && self.consolidated.is_none() && self.format() != Format::Draft;
        if has_document && self.site.store.size(&self.key()).await?.is_none() {
            let message = "the group has been removed since it was opened, or is being replaced";
            return Err(Error::new(ErrorKind::Changed, message).in_key(&self.key()));
        }
        Ok(())
    }

    /// On a remote store, the children of this group and of those below it, a whole level at a time.
    /// It ends after this many `levels`, or with the first that has a failure.
    pub async fn list_ahead(&self, levels: usize) -> BTreeMap<NodePath, Children> {
        let mut listed = BTreeMap::new();
        let mut level = Vec::from_iter(self.site.store.is_remote().then(|| self.clone()));
        for _ in 0..levels {
            if level.is_empty() {
                break;
            }
            let found = self.site.look_up(&level, Self::find_children).await;
            let is_sound =
                found.iter().all(|all| all.as_ref().is_ok_and(|all| all.iter().all(Result::is_ok)));
            let nodes = found.iter().flatten().flatten().flatten();
            let needs_requests =
                |node: &&Self| is_sound && !node.is_array() && node.consolidated.is_none();
            let next = nodes.filter(needs_requests).cloned().collect();
            listed.extend(level.iter().map(|group| group.path().clone()).zip(found));
            level = next;
        }
        listed
    }

    pub(super) async fn consolidated_to_list(&self) -> Result<Option<Arc<ConsolidatedMetadata>>> {
        let (config, can_list) = (self.site.config(), self.site.store.capabilities().can_list());
        match config.consolidated {
            _ if self.consolidated.is_some() => Ok(self.consolidated.clone()),
            UseConsolidated::Always => self.site.read_consolidated(self.format()).await,
            UseConsolidated::WhenNeeded if !can_list => self.nearest_consolidated().await,
            // Here it only saves time, so one that cannot be read need not stop the listing.
            UseConsolidated::WhenNeeded if self.site.store.is_remote() => {
                Ok(self.nearest_consolidated().await.unwrap_or(None))
            }
            _ => Ok(None),
        }
    }

    /// The group's own consolidated metadata, or else the nearest above that describes it.
    async fn nearest_consolidated(&self) -> Result<Option<Arc<ConsolidatedMetadata>>> {
        let (site, format) = (&self.site, self.format());
        // In version 3 the document at hand shows whether there is one, but that may be outdated.
        let may_have_own = format != Format::V3
            || (!self.was_listed && !site.store.capabilities().can_list())
            || Consolidated::from_json(format, self.document.json(), &mut Report::default())?
                .is_some();
        if may_have_own && let Some(own) = site.read_consolidated(format).await? {
            return Ok(Some(own));
        }
        let above = if self.was_listed { Vec::new() } else { site.path.ancestors() };
        let all = site
            .look_up(above, |base| async { site.at(base).read_consolidated(format).await })
            .await;
        let describes_it = |consolidated: &Arc<ConsolidatedMetadata>| {
            site.find_in_consolidated(consolidated).is_some()
        };
        let mut found = all.into_iter().rev().filter_map(Result::transpose);
        found.find(|consolidated| consolidated.as_ref().map_or(true, describes_it)).transpose()
    }
}
