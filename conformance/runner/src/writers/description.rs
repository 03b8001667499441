//! A store to write, and the case that it then makes.

use std::io;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::elements::{DataType, coordinates};
use crate::protocol::{DescribedArray, DescribedKind, DescribedNode};

/// An entry of `descriptions.json`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Description {
    pub name: String,
    about: String,
    features: Vec<String>,
    pub format: String,
    pub nodes: Vec<DescribedNode>,
    /// The `case.json` of a store that is written from this.
    #[serde(skip)]
    pub case: Value,
}

impl Description {
    /// The descriptions that the runner carries.
    pub(crate) fn all() -> io::Result<Vec<Self>> {
        let all: Vec<Self> = serde_json::from_str(include_str!("../../descriptions.json"))?;
        let complete = |description: Self| {
            let error = format!("the values of the description {} do not fit", description.name);
            description.completed().ok_or_else(|| io::Error::other(error))
        };
        all.into_iter().map(complete).collect()
    }

    /// Adds the canonical bytes of each part, and the case.
    fn completed(mut self) -> Option<Self> {
        let (mut groups, mut arrays) = (Map::new(), Map::new());
        for DescribedNode { node, attributes, kind } in &mut self.nodes {
            let (nodes, mut answer) = match kind {
                DescribedKind::Group => (&mut groups, json!({})),
                DescribedKind::Array(array) => (&mut arrays, answer(array)?),
            };
            answer["attributes"] = json!(attributes);
            nodes.insert(node.clone(), answer);
        }
        let Self { about, features, .. } = &self;
        self.case = json!({
            "about": about, "features": features, "described": true,
            "practice": "The values are those that the writer was given.", "groups": groups, "arrays": arrays,
        });
        Some(self)
    }
}

/// What a reader must find in the array: its fill value, and over that each part in turn.
fn answer(array: &mut DescribedArray) -> Option<Value> {
    let data_type = DataType::new(&json!(array.data_type))?;
    let count = |shape: &[u64]| shape.iter().product::<u64>() as usize;
    let mut elements = vec![data_type.encode_json(&array.fill_value)?; count(&array.shape)];
    for part in &mut array.parts {
        if part.values.len() != count(&part.shape) {
            return None;
        }
        for (position, value) in (0..).zip(&part.values) {
            let offsets = coordinates(position, &part.shape);
            let mut axes = offsets.iter().zip(&part.start).zip(&array.shape);
            let position = axes.try_fold(0, |position, ((offset, start), &length)| {
                (start + offset < length).then_some(position * length + start + offset)
            })?;
            let element = data_type.encode_json(value)?;
            part.bytes.extend(&element);
            elements[position as usize] = element;
        }
    }
    let bytes = elements.concat();
    let mut answer = json!({
        "shape": array.shape, "data_type": array.data_type, "element_size": data_type.size(),
        "hex": hex::encode(&bytes), "sha256": hex::encode(Sha256::digest(&bytes)),
    });
    if let Some(names) = &array.dimension_names {
        answer["dimension_names"] = json!(names);
    }
    Some(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_no_part_covers_is_the_fill_value() {
        let all = Description::all().unwrap();
        assert!(all.is_sorted_by(|a, b| a.name < b.name));
        let sparse = all.iter().find(|description| description.name == "v2/fill/integer").unwrap();
        let values: [i32; 15] = [11, -12, 13, -7, -7, -14, 15, -16, -7, -7, -7, -7, -7, -7, 17];
        assert_eq!(
            sparse.case["arrays"]["a"]["hex"],
            hex::encode(values.map(i32::to_le_bytes).concat())
        );
    }
}
