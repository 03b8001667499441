//! The `Selector` of `zarrkit/_chores/select.py`.

use pyo3::prelude::*;
use zarrkit::{Array, Copier, Index, NamedSelection, Result, Selection};
use zarrkit_cli::select;

#[derive(FromPyObject)]
pub(crate) enum Selector {
    /// As `--select` takes it.
    Text(String),
    /// Each name with the text of its index, since a name may hold any character.
    ByName(Vec<(String, String)>),
}

impl Selector {
    pub(crate) fn in_array(&self, array: &Array) -> Result<Selection> {
        match self {
            Self::Text(text) => select::in_array(text, array),
            Self::ByName(indices) => by_name(indices)?.in_array(array),
        }
    }

    pub(crate) fn apply(&self, copier: Copier) -> Result<Copier> {
        match self {
            Self::Text(text) => select::in_copy(text, copier),
            Self::ByName(indices) => Ok(copier.select(by_name(indices)?)),
        }
    }
}

fn by_name(indices: &[(String, String)]) -> Result<NamedSelection> {
    indices.iter().try_fold(NamedSelection::new(), |selection, (name, index)| {
        Ok(selection.with(name, index.parse::<Index>()?))
    })
}
