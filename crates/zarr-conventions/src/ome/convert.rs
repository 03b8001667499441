//! From OME-Zarr 0.4 to 0.5 and back, which goes with a change of the Zarr format.
//!
//! The two say the same things. In 0.4 each is an attribute, with a `version` of its own. In 0.5 they
//! are all under `ome`, with one `version`, and the dimensions of each level are named after the axes.

use std::collections::HashMap;

use serde_json::json;
use zarr_json::{Error, Json, Result, quote};
use zarr_meta::{ArrayMetadata, Format, NodePath};

use super::group::Group;
use super::image::{Image, relative_path};
use super::metadata::{NAMESPACE, Version, optional, text};
use super::rules;

/// The members that have a `version` in 0.4, besides each multiscale.
const VERSIONED: [&str; 3] = ["image-label", "plate", "well"];

/// A group's OME metadata in the other Zarr format.
#[derive(Clone, Debug)]
pub struct Converted {
    attributes: Json,
    levels: Vec<(NodePath, Vec<String>)>,
}

impl Converted {
    /// All of the group's attributes.
    pub fn attributes(&self) -> &Json {
        &self.attributes
    }

    /// The path of each of an image's arrays, and the names of its axes.
    pub fn levels(&self) -> &[(NodePath, Vec<String>)] {
        &self.levels
    }
}

impl Group<'_> {
    /// The metadata in the version of OME-Zarr that goes with `format`. It is an error if there is
    /// no such version, or if the levels could not be valid in it.
    pub fn to_format(&self, format: Format) -> Result<Converted> {
        let attributes = match (self.loose.is_empty(), format) {
            (false, Format::V3) => self.gathered()?,
            (true, Format::V2) => self.scattered()?,
            // It has been in the wrong format, and now is in the right one.
            _ => self.attributes.clone(),
        };
        Ok(Converted { attributes, levels: self.levels()? })
    }

    /// From 0.4 to 0.5.
    fn gathered(&self) -> Result<Json> {
        self.loose_versions().iter().try_for_each(|version| require(version, "0.4", "0.5"))?;
        if let Some(other) = self.attributes.get(NAMESPACE) {
            return Err(refusal(&other, "OME-Zarr 0.5 needs this attribute's name for itself"));
        }
        let bare = with_versions(&self.attributes, None, |name| self.loose.contains(&name));
        let members = self.loose.iter().filter_map(|&name| Some((name, bare.get(name)?)));
        let ome = Json::object([("version", json!("0.5").into())].into_iter().chain(members));
        let removed = self.loose.iter().map(|&name| (name, None));
        Ok(self.attributes.with_members(removed.chain([(NAMESPACE, Some(ome))])))
    }

    /// From 0.5 to 0.4.
    fn scattered(&self) -> Result<Json> {
        let ome = self.attributes.required(NAMESPACE)?;
        self.member("version").iter().try_for_each(|version| require(version, "0.5", "0.4"))?;
        if let Some((name, other)) = clash(&self.attributes, &ome) {
            let message = format!("OME-Zarr 0.4 needs the attribute {} for itself", quote(&name));
            return Err(refusal(&other, &message));
        }
        Ok(spread(&self.attributes, &with_versions(&ome, Some("0.4"), |_| true)))
    }

    fn levels(&self) -> Result<Vec<(NodePath, Vec<String>)>> {
        let Some(image) = Image::read(&self.attributes)? else { return Ok(Vec::new()) };
        let mut levels = HashMap::new();
        for multiscale in image.multiscales() {
            let axes: Vec<_> = multiscale.axes().iter().map(|it| it.name().to_owned()).collect();
            multiscale.shapes(|path| Some(self.array(path)?.shape().to_vec()))?;
            for level in multiscale.levels() {
                let array = self.array(level.path());
                let names = array.as_ref().and_then(ArrayMetadata::dimension_names);
                let mut named = names.into_iter().flatten().zip(&axes);
                let path = self.path.join(&relative_path(level.path()).unwrap_or_default());
                if named.any(|(name, axis)| name.as_ref().is_some_and(|name| name != axis))
                    || *levels.entry(path).or_insert_with(|| axes.clone()) != axes
                {
                    let path = quote(level.path());
                    let message =
                        format!("the dimensions of {path} have other names than the axes");
                    return Err(level.json.diagnose(&rules::DIMENSION_NAMES, message).into());
                }
            }
        }
        Ok(levels.into_iter().collect())
    }
}

/// A group's attributes without what tells OME-Zarr 0.4 from 0.5, so that the two can be compared.
pub fn unversioned(attributes: &Json) -> Json {
    let is_0_5 =
        |ome: &Json| ome.is_object() && text(ome, "version").is_none_or(|version| version == "0.5");
    let loose = match attributes.get(NAMESPACE).filter(is_0_5) {
        Some(ome) if clash(attributes, &ome).is_none() => spread(attributes, &ome),
        _ => attributes.clone(),
    };
    with_versions(&loose, None, |_| true)
}

fn require(version: &Json, convertible: &str, other: &str) -> Result<()> {
    if version.as_str() == Some(convertible) {
        return Ok(());
    }
    let message = format!(
        "this is OME-Zarr {}, and only {convertible} can become the {other} that the other Zarr \
         format needs",
        version.describe()
    );
    Err(refusal(version, &message))
}

fn refusal(at: &Json, message: &str) -> Error {
    at.diagnose(&rules::INEXPRESSIBLE, message).into()
}

/// An attribute that has the name of a member of `ome`, and another value.
fn clash(attributes: &Json, ome: &Json) -> Option<(String, Json)> {
    let mut members = ome.as_members()?.into_iter().filter(|(name, _)| name != "version");
    members.find_map(|(name, value)| {
        attributes.get(&name).filter(|other| *other != value).map(|other| (name, other))
    })
}

/// `attributes` with the members of `ome` in its place.
fn spread(attributes: &Json, ome: &Json) -> Json {
    let members = ome.as_members().into_iter().flatten().filter(|(name, _)| name != "version");
    let members = members.map(|(name, value)| (name, Some(value)));
    attributes.with_members([(NAMESPACE.to_owned(), None)].into_iter().chain(members))
}

/// `object` with this `version`, or none, in each of its parts that `is_ome`.
fn with_versions(object: &Json, version: Option<&str>, is_ome: impl Fn(&str) -> bool) -> Json {
    let set = |part: &Json, version: Option<&str>| {
        let old = optional(part, "version");
        let is_ours = |old: Json| old.as_str().and_then(Version::parse).is_some();
        match part.is_object() && old.is_none_or(is_ours) {
            true => part.with_members([("version", version.map(|it| json!(it).into()))]),
            false => part.clone(),
        }
    };
    let changes = object.as_members().into_iter().flatten().filter_map(|(name, value)| {
        let changed = match name.as_str() {
            name if !is_ome(name) => return None,
            "multiscales" => Json::array(value.as_items()?.iter().map(|it| set(it, version))),
            "omero" => set(&value, None),
            name if VERSIONED.contains(&name) => set(&value, version),
            _ => return None,
        };
        Some((name, Some(changed)))
    });
    object.with_members(changes)
}
