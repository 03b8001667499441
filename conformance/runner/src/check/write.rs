//! `write`: the store is made again from its values, then read back.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::read::elements;
use super::{Trial, layout};
use crate::case::Array;
use crate::elements::DataType;
use crate::files;
use crate::outcome::{Checked, Fault};
use crate::protocol::{Message, NewNode, Part, Reply, Request, Values};

impl Trial<'_, '_> {
    /// Writes the store whole and in parts, and copies the second to `keep`.
    pub(crate) fn writing(&mut self, keep: Option<&Path>) -> Checked {
        if !self.asks_for("write") || self.url.is_some() || self.case.described {
            return Ok(());
        }
        self.rewrite("whole", whole).map_err(|failure| failure.during("written whole"))?;
        let store = self
            .rewrite("parts", in_parts)
            .map_err(|failure| failure.during("written in parts"))?;
        self.unwritable()?;
        Ok(keep.map_or(Ok(()), |folder| files::copy(&store, folder))?)
    }

    fn rewrite(&mut self, name: &str, parts: fn(&Array) -> Checked<Vec<Part>>) -> Checked<PathBuf> {
        let store = self.scratch.path().join(name);
        let mut nodes = Vec::new();
        for node in self.case.nodes() {
            nodes.push(NewNode {
                node: node.into(),
                parts: self.case.arrays.get(node).map_or(Ok(Vec::new()), parts)?,
            });
        }
        self.adapter.require::<IgnoredAny>(&self.write_request(&store, nodes))?;
        self.values(&store)?;
        self.descriptions(
            &store,
            self.case.deviates.is_some() && self.case.lacks_conforming_form(),
        )?;
        if self.strict && self.store.is_dir() {
            layout::compare(self.case, &store)?;
        }
        Ok(store)
    }

    fn unwritable(&mut self) -> Checked {
        let arrays = self.case.arrays.iter();
        let attempts = arrays.flat_map(|(node, array)| {
            array.unwritable.iter().map(move |value| (node, array, value))
        });
        for (number, (node, array, value)) in attempts.enumerate() {
            let rank = array.shape.len();
            let part = Part {
                start: vec![0; rank],
                values: Values { shape: vec![1; rank], bytes: value.0.clone() },
            };
            let store = self.scratch.path().join(format!("element-{number}"));
            let request =
                self.write_request(&store, vec![NewNode { node: node.clone(), parts: vec![part] }]);
            let fault = match self.adapter.ask::<IgnoredAny>(&request)? {
                Reply::Rejected(_) => continue,
                Reply::Ok(_) => Fault::Accepted,
                Reply::Unsupported { .. } => Fault::Unsupported,
            };
            let data_type = array.data_type.as_ref().and_then(DataType::new);
            let shown = data_type.unwrap_or(DataType::Raw(0)).show(&value.0);
            return Err(fault.because(format!("writing {shown} to /{node} must be refused")));
        }
        Ok(())
    }

    fn write_request(&self, store: &Path, nodes: Vec<NewNode>) -> Message {
        Request::Write {
            store: store.into(),
            format: self.case.format().into(),
            like: self.store.clone(),
            nodes,
        }
        .into()
    }
}

fn whole(array: &Array) -> Checked<Vec<Part>> {
    let bytes = array.input_hex.as_ref().unwrap_or(&array.hex).0.clone();
    Ok(vec![Part {
        start: vec![0; array.shape.len()],
        values: Values { shape: array.shape.clone(), bytes },
    }])
}

fn in_parts(array: &Array) -> Checked<Vec<Part>> {
    // Each write to a lossy chunk may lose more, so only a single write has a known result.
    if array.input_hex.is_some() { whole(array) } else { Ok(elements(array)?.uneven_parts()) }
}
