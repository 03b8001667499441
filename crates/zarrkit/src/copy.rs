//! Copying a hierarchy from one store to another.

use zarr_codecs::Scratch;
use zarr_json::Report;

use crate::array::conforming;
use crate::hierarchy::Site;
use crate::{Array, Location, Node, Result};

/// Copies a node and all below it, in the same format and layout, a few chunks at a time.
#[derive(Clone, Debug)]
#[must_use]
pub struct Copier {
    source: Node,
    reencode: bool,
}

impl Copier {
    /// Starts a copy of `source`.
    pub fn new(source: Node) -> Self {
        Self { source, reencode: false }
    }

    /// Sets whether each chunk is decoded and encoded again, instead of being copied as bytes.
    pub fn reencode(self, reencode: bool) -> Self {
        Self { reencode, ..self }
    }

    /// Makes the copy at `destination`, which must not hold a node. Its metadata is in conforming form.
    pub fn copy_to(self, destination: impl Into<Location>) -> Result<()> {
        let mut nodes = vec![self.source.clone()];
        if !self.source.is_array() {
            nodes.extend(self.source.clone().into_group()?.descendants()?);
        }
        let root = destination.into().create()?;
        root.prepare(self.source.format(), false)?;
        for node in nodes {
            let relative = node.path().relative_to(self.source.path()).expect("it is a descendant");
            let site = root.at(root.path.join(&relative));
            if node.is_array() {
                self.copy_array(&node.into_array()?, site)?;
            } else {
                let group = node.document().group(&mut Report::default())?;
                site.save(group.without_consolidated().to_conforming(node.format())?.document())?;
            }
        }
        Ok(())
    }

    /// The metadata goes last, so that a copy that is cut short does not open with chunks missing.
    fn copy_array(&self, source: &Array, site: Site) -> Result<()> {
        let document = conforming(source.metadata(), source.config())?.document().clone();
        let copy = Node::unsaved(site.clone(), document.clone()).into_array()?;
        let copy_chunk = |cell: Vec<u64>, scratch: &mut Scratch| {
            let key = copy.chunk_key(&cell);
            let copied =
                source.with_stored_chunk(&source.chunk_key(&cell), scratch, |stored, scratch| {
                    if !self.reencode {
                        return copy.put_chunk(&key, Some(stored));
                    }
                    source
                        .pipeline(&cell)?
                        .reencode(stored, scratch, |encoded| copy.put_chunk(&key, encoded))?
                });
            copied.map(drop)
        };
        let cost = source.cost_of(source.metadata().grid().chunk_count().unwrap_or(u64::MAX));
        let cells = source.candidate_cells()?;
        source.config().run(|scratch| scratch.for_each(cells, cost, copy_chunk))?;
        site.save(&document)
    }
}
