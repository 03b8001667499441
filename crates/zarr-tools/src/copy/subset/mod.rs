//! Copying part of a hierarchy: some of its nodes, and some indices along their dimensions.
//!
//! Whatever describes the part is made to fit it, or the copy is refused.

mod cut;
mod images;
mod nodes;
mod rasters;

use zarr_array::{Error, ErrorKind, NodePath, Result};
use zarr_json::{Json, escape};

pub(super) use self::cut::Wanted;
pub(super) use self::nodes::LeftOut;
use super::source::Source;

impl Source {
    /// Has each group's copy take the attributes that `edit` makes of those it would have had.
    fn edit_groups(
        &mut self,
        mut edit: impl FnMut(&Self, &NodePath, &Json) -> Result<Json>,
    ) -> Result<()> {
        for number in 0..self.groups.len() {
            let group = &self.groups[number];
            let document = self.unpack(&group.path, &group.document)?;
            let attributes = edit(self, &group.path, document.attributes())?;
            if attributes != *document.attributes() {
                self.groups[number].document =
                    self.packer.pack(&document.with_attributes(attributes)?);
            }
        }
        Ok(())
    }

    /// The same for each array, which `edit` gets by its number.
    fn edit_arrays(
        &mut self,
        mut edit: impl FnMut(&Self, usize, &Json) -> Result<Json>,
    ) -> Result<()> {
        for number in 0..self.arrays.len() {
            let array = &self.arrays[number];
            let document = self.unpack(&array.path, &array.document)?;
            let old = document.attributes().with_members(array.edits.iter().cloned());
            let new = edit(self, number, &old)?;
            let names = [&old, &new].into_iter().flat_map(|it| it.as_members()).flatten();
            let changed = names.map(|(name, _)| name).filter(|it| old.get(it) != new.get(it));
            let edits = changed.map(|name| (name.clone(), new.get(&name)));
            self.arrays[number].edits.extend(edits);
            self.arrays[number].edits.dedup();
        }
        Ok(())
    }

    /// The refusal to copy part of the node at `path`.
    fn cannot_subset(&self, path: &NodePath, why: impl std::fmt::Display) -> Error {
        let path = escape(&self.root.path().join(path).to_string());
        Error::new(ErrorKind::Unsupported, format_args!("{path}: {why}"))
    }
}
