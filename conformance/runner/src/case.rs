//! A case, as `conformance/case.schema.json` defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use serde::Deserialize;
use serde_json::Value;

use crate::elements::DataType;
use crate::files::about;
use crate::hints;
use crate::known::KnownFailures;
use crate::protocol::{Hints, Selection};

static LEFT_OPEN: LazyLock<KnownFailures> =
    LazyLock::new(|| KnownFailures::parse(include_str!("../left-open.txt")));

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Case {
    /// `format/topic/name`.
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub store: PathBuf,
    pub about: String,
    pub features: Vec<String>,
    #[serde(default)]
    pub clauses: Vec<String>,
    pub deviates: Option<String>,
    #[serde(default)]
    pub groups: BTreeMap<String, Group>,
    #[serde(default)]
    pub arrays: BTreeMap<String, Array>,
    pub refuse: Option<String>,
    #[serde(default)]
    pub node: String,
    pub fault: Option<String>,
    pub limit: Option<String>,
    pub rule: Option<String>,
    /// Whether a writer made the store from a description, and so may have added to it.
    #[serde(default)]
    pub described: bool,
}

/// What a case asks of a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Valid,
    Deviating,
    Refused,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Group {
    pub attributes: Option<Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Array {
    pub shape: Vec<u64>,
    pub data_type: Option<Value>,
    pub element_size: Option<usize>,
    pub attributes: Option<Value>,
    pub dimension_names: Option<Value>,
    pub sha256: String,
    pub hex: Hex,
    pub input_hex: Option<Hex>,
    #[serde(default)]
    pub unwritable: Vec<Hex>,
    #[serde(default)]
    pub selections: Vec<Selected>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Selected {
    #[serde(flatten)]
    pub selection: Selection,
    pub shape: Vec<u64>,
    pub sha256: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Hex(#[serde(with = "hex")] pub Vec<u8>);

impl Case {
    pub(crate) fn load(id: String, folder: &Path) -> io::Result<Self> {
        let path = folder.join("case.json");
        let read = || -> io::Result<Self> {
            let case: Self = serde_json::from_slice(&fs::read(&path)?)?;
            if case.refuse.is_some() == case.nodes().is_empty() {
                Ok(case)
            } else {
                Err(io::Error::other("a case has either nodes to read or a refusal"))
            }
        };
        let store = ["store", "store.zip"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|path| path.exists());
        let store =
            store.ok_or_else(|| about(folder)(io::Error::other("the case has no store")))?;
        Ok(Self { id, store, ..read().map_err(about(&path))? })
    }

    pub(crate) fn format(&self) -> &str {
        self.features.iter().find_map(|tag| tag.strip_prefix("format:")).unwrap_or_default()
    }

    pub(crate) fn kind(&self) -> Kind {
        match (&self.refuse, &self.deviates) {
            (Some(_), _) => Kind::Refused,
            (_, Some(_)) => Kind::Deviating,
            _ => Kind::Valid,
        }
    }

    pub(crate) fn hints(&self, node: &str) -> Hints {
        match self.arrays.get(node) {
            Some(array) => Hints::Array {
                data_type: self.data_type(node, array),
                element_size: array.element_size,
                shape: array.shape.clone(),
            },
            None if self.refuse.is_some() => hints::claimed(&self.store, self.format(), node),
            None => Hints::Group,
        }
    }

    /// The array's type. Where the case does not state it, the store's metadata does, or a tag.
    pub(crate) fn data_type(&self, node: &str, array: &Array) -> Option<Value> {
        let fits = |spelling: &Value| {
            DataType::new(spelling).is_some_and(|known| known.size() == array.element_size)
        };
        let only_tag = || {
            let mut tags = self.features.iter().filter_map(|tag| tag.strip_prefix("type:"));
            tags.next().filter(|_| tags.next().is_none()).map(Value::from)
        };
        array.data_type.clone().or_else(|| {
            let document = hints::array_document(&self.store, self.format(), node);
            document.as_ref().map_or_else(only_tag, hints::data_type).filter(fits)
        })
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|tag| tag == feature)
    }

    /// The path of every group and array, parents first.
    pub(crate) fn nodes(&self) -> BTreeSet<&str> {
        self.groups.keys().chain(self.arrays.keys()).map(String::as_str).collect()
    }

    /// Whether this is a v2 store of a type that NumPy lacks, and so v2 has no spelling for.
    pub(crate) fn lacks_conforming_form(&self) -> bool {
        const TYPES: [&str; 8] =
            ["bfloat16", "float8_", "float6_", "float4_", "int2", "int4", "uint2", "uint4"];
        let mut types = self.features.iter().filter_map(|tag| tag.strip_prefix("type:"));
        self.format() == "v2" && types.any(|name| TYPES.iter().any(|start| name.starts_with(start)))
    }

    /// Whether it has a group of the draft without a document, which only a listing can show.
    pub(crate) fn needs_listing(&self) -> bool {
        let is_implicit = |group: &String| {
            !group.is_empty() && !self.store.join(format!("meta/root/{group}.group.json")).exists()
        };
        self.format() == "draft" && self.store.is_dir() && self.groups.keys().any(is_implicit)
    }

    /// Why the specifications allow another answer than this case's, if they do.
    pub(crate) fn left_open(&self) -> Option<&str> {
        match self.fault.as_deref() {
            Some("unsafe") => Some("A reader decides what is safe to read."),
            fault if fault == Some("limit") || self.limit.is_some() => {
                Some("A reader sets its own limits.")
            }
            _ => LEFT_OPEN.0.get(&self.id).map(String::as_str),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_that_is_left_open_exists_and_has_a_reason() {
        let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("stores");
        for (id, reason) in &LEFT_OPEN.0 {
            let case = Case::load(id.clone(), &stores.join(id)).unwrap();
            assert!(!reason.is_empty() && case.left_open() == Some(reason), "{id}");
        }
    }
}
