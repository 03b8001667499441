//! The axes and levels of an image.
//!
//! Reading asks only for what it needs to place each pixel, and lets other faults pass.
//!
//! <https://ngff.openmicroscopy.org/0.5/#multiscale-md>

use serde_json::json;
use zarr_json::{Json, Result, collect_all, quote};
use zarr_meta::NodePath;

use super::metadata::{NAMESPACE, Version, items, namespace, text, with_namespace};
use super::rules;

pub(super) const TRANSFORMATIONS: &str = "coordinateTransformations";

/// A group with `multiscales`.
#[derive(Clone, Debug)]
pub struct Image {
    attributes: Json,
    version: Version,
    multiscales: Vec<Multiscale>,
}

/// One series of arrays that show the same thing, from the largest to the smallest.
#[derive(Clone, Debug)]
pub struct Multiscale {
    pub(super) json: Json,
    axes: Vec<Axis>,
    levels: Vec<Level>,
}

/// A dimension of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    name: String,
    kind: AxisKind,
}

/// What an axis measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AxisKind {
    /// Time.
    Time,
    /// Stains, wavelengths and the like.
    Channel,
    /// Space.
    Space,
    /// Something else, or nothing that is stated.
    Other,
}

/// One array of an image. The centre of its pixel `i` is at `translation + i * scale`.
#[derive(Clone, Debug)]
pub struct Level {
    pub(super) json: Json,
    path: NodePath,
    scale: Vec<f64>,
    translation: Vec<f64>,
}

impl Image {
    /// Reads a group's attributes, which give `None` if they are not an OME image's.
    pub fn read(attributes: &Json) -> Result<Option<Self>> {
        let Some(version) = version_of_image(attributes)? else { return Ok(None) };
        let list = namespace(attributes).required("multiscales")?;
        let multiscales =
            collect_all(non_empty(&list)?.iter().map(|json| Multiscale::read(json, version)))?;
        Ok(Some(Self { attributes: attributes.clone(), version, multiscales }))
    }

    /// The version of OME-Zarr.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The first multiscale, which is the one that readers show.
    pub fn multiscale(&self) -> &Multiscale {
        &self.multiscales[0]
    }

    /// Every multiscale. There is seldom more than one.
    pub fn multiscales(&self) -> &[Multiscale] {
        &self.multiscales
    }

    /// Whether the attributes say that the pixels are labels. Those in a
    /// [`LABELS_GROUP`](super::LABELS_GROUP) need not say so.
    pub fn is_label(&self) -> bool {
        self.member("image-label").is_some()
    }

    pub(super) fn member(&self, name: &str) -> Option<Json> {
        namespace(&self.attributes).get(name)
    }

    /// The group's attributes, with these members of the OME metadata set.
    pub(super) fn with_members<'a>(
        &self,
        members: impl IntoIterator<Item = (&'a str, Json)>,
    ) -> Json {
        let changes = members.into_iter().map(|(name, value)| (name, Some(value)));
        with_namespace(&self.attributes, namespace(&self.attributes).with_members(changes))
    }

    /// Refuses an image that has nowhere to say where its pixels are.
    pub(super) fn require_placement(&self) -> Result<()> {
        if self.version > Version::Early {
            return Ok(());
        }
        let message = "OME-Zarr before 0.4 cannot give the size and place of a level's pixels";
        Err(self.multiscale().json.diagnose(&rules::INEXPRESSIBLE, message).into())
    }
}

/// The version of an image's attributes, or `None` if they are not an image's.
///
/// Other conventions have an attribute `multiscales` too, so outside `ome` it must look like OME's.
pub(super) fn version_of_image(attributes: &Json) -> Result<Option<Version>> {
    if let Some(ome) = attributes.get(NAMESPACE).filter(Json::is_object) {
        if ome.get("multiscales").is_none() {
            return Ok(None);
        }
        let Some(stated) = ome.get("version") else { return Ok(Some(Version::V0_5)) };
        return stated.as_str().and_then(Version::parse).map(Some).ok_or_else(|| {
            let message = format!("OME-Zarr {} is unknown", stated.describe());
            stated.diagnose(&rules::INEXPRESSIBLE, message).into()
        });
    }
    let version = |multiscale: &Json| {
        let is_placed =
            items(multiscale, "datasets").iter().any(|level| level.get(TRANSFORMATIONS).is_some());
        if is_placed || items(multiscale, "axes").iter().any(Json::is_object) {
            return Some(Version::V0_4);
        }
        Some(Version::parse(&text(multiscale, "version")?)?.min(Version::V0_4))
    };
    Ok(items(attributes, "multiscales").iter().find_map(version))
}

fn non_empty(list: &Json) -> Result<Vec<Json>> {
    let items = list.items()?;
    if items.is_empty() {
        return Err(list.diagnose(&rules::MULTISCALES, "the list is empty").into());
    }
    Ok(items)
}

impl Multiscale {
    fn read(json: &Json, version: Version) -> Result<Self> {
        let datasets = non_empty(&json.required("datasets")?)?;
        let axes = match json.get("axes") {
            _ if json.get("coordinateSystems").is_some() => intrinsic_axes(json, &datasets[0])?,
            None if version == Version::Early => json!(["t", "c", "z", "y", "x"]).into(),
            _ => json.required("axes")?,
        };
        let axes = collect_all(axes.items()?.iter().map(Axis::read))?;
        let levels = collect_all(datasets.iter().map(|json| Level::read(json, axes.len())))?;
        Ok(Self { json: json.clone(), axes, levels })
    }

    /// One axis for each dimension of the arrays.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The levels, from the largest. There is at least one.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The shape that `shape_of` gives for each [level's path](Level::path), checked against the axes.
    pub fn shapes(&self, shape_of: impl Fn(&str) -> Option<Vec<u64>>) -> Result<Vec<Vec<u64>>> {
        collect_all(self.levels.iter().map(|level| {
            let (path, rank) = (quote(level.path()), self.axes.len());
            let (rule, message) = match shape_of(level.path()) {
                Some(shape) if shape.len() == rank => return Ok(shape),
                Some(shape) => (
                    &rules::LEVEL,
                    format!("{path} has {} dimensions, for {rank} axes", shape.len()),
                ),
                None => (&rules::NODE_MISSING, format!("there is no array at {path}")),
            };
            Err(level.json.diagnose(rule, message).into())
        }))
    }
}

/// The name of the coordinate system that a level of version 0.6 is mapped to.
pub(super) fn output_name(level: &Json) -> Option<String> {
    let output = items(level, TRANSFORMATIONS).first()?.get("output")?;
    // Drafts gave the name alone.
    text(&output, "name").or_else(|| output.as_str().map(str::to_owned))
}

fn intrinsic_axes(multiscale: &Json, level: &Json) -> Result<Json> {
    let (systems, name) = (items(multiscale, "coordinateSystems"), output_name(level));
    let system = systems.iter().find(|system| text(system, "name") == name).ok_or_else(|| {
        let message = "the level's output is not one of the coordinateSystems";
        level.diagnose(&rules::TRANSFORMATION, message)
    })?;
    system.required("axes")
}

impl Axis {
    pub(super) fn read(json: &Json) -> Result<Self> {
        // Version 0.3 has only names, each with a fixed meaning.
        let (name, kind) = match json.as_str() {
            Some(name @ "t") => (name.to_owned(), AxisKind::Time),
            Some(name @ "c") => (name.to_owned(), AxisKind::Channel),
            Some(name) => (name.to_owned(), AxisKind::Space),
            None => {
                let kind = match text(json, "type").as_deref() {
                    Some("time") => AxisKind::Time,
                    Some("channel") => AxisKind::Channel,
                    Some("space") => AxisKind::Space,
                    _ => AxisKind::Other,
                };
                (json.required("name")?.string()?.to_owned(), kind)
            }
        };
        Ok(Self { name, kind })
    }

    /// The name, such as `x`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the axis measures.
    pub fn kind(&self) -> AxisKind {
        self.kind
    }
}

impl Level {
    fn read(json: &Json, rank: usize) -> Result<Self> {
        let path = json.required("path")?;
        let path = relative_path(path.string()?).ok_or_else(|| {
            let message = format!("{} is not a path below the image", path.describe());
            path.diagnose(&rules::MULTISCALES, message)
        })?;
        let (mut scale, mut translation) = (vec![1.0; rank], vec![0.0; rank]);
        let steps = items(json, TRANSFORMATIONS).into_iter().flat_map(|outer| {
            outer.get("transformations").and_then(|inner| inner.as_items()).unwrap_or(vec![outer])
        });
        for step in steps {
            match step.required("type")?.string()? {
                "identity" => {}
                "scale" => {
                    for (axis, factor) in vector(&step, "scale", rank)?.into_iter().enumerate() {
                        scale[axis] *= factor;
                        translation[axis] *= factor;
                    }
                }
                "translation" => {
                    let shifts = vector(&step, "translation", rank)?;
                    translation.iter_mut().zip(shifts).for_each(|(place, shift)| *place += shift);
                }
                other => {
                    let message = format!("a level cannot be placed by {}", quote(other));
                    return Err(step.diagnose(&rules::TRANSFORMATION, message).into());
                }
            }
        }
        Ok(Self { json: json.clone(), path, scale, translation })
    }

    /// The path of the array, from the image's group.
    pub fn path(&self) -> &str {
        self.path.as_str()
    }

    /// The size of a pixel along each axis. It is 1 if the image does not say.
    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    /// The centre of the first pixel along each axis.
    pub fn translation(&self) -> &[f64] {
        &self.translation
    }

    /// The level's entry in `datasets`, with another scale and translation.
    pub(super) fn placed(&self, scale: &[f64], translation: &[f64]) -> Json {
        if scale == self.scale && translation == self.translation {
            return self.json.clone();
        }
        let steps = Json::array([
            Json::object([("type", json!("scale").into()), ("scale", json!(scale).into())]),
            Json::object([
                ("type", json!("translation").into()),
                ("translation", json!(translation).into()),
            ]),
        ]);
        let transformations = match items(&self.json, TRANSFORMATIONS).first() {
            Some(mapping) if mapping.get("output").is_some() => Json::array([mapping
                .with_members([
                    ("type", Some(json!("sequence").into())),
                    ("scale", None),
                    ("transformations", Some(steps)),
                ])]),
            _ => steps,
        };
        self.json.with_member(TRANSFORMATIONS, transformations)
    }

    /// A level that is described as this one is, at another `path` and with other pixels.
    pub(super) fn like(&self, path: NodePath, scale: Vec<f64>, translation: Vec<f64>) -> Self {
        let spelled = Json::from(json!(path.as_str()));
        let steps = items(&self.placed(&scale, &translation), TRANSFORMATIONS);
        let steps = steps.into_iter().map(|step| match step.get("input") {
            Some(input) => {
                let input = match input.is_object() {
                    true => input.with_member("path", spelled.clone()),
                    false => spelled.clone(),
                };
                // No two transformations may have one name.
                step.with_members([("input", Some(input)), ("name", None)])
            }
            None => step,
        });
        let steps = Json::array(steps);
        let json = Json::object([("path", spelled), (TRANSFORMATIONS, steps)]);
        Self { json, path, scale, translation }
    }
}

/// A path that the attributes give, if it leads to a node below their group.
pub(super) fn relative_path(text: &str) -> Option<NodePath> {
    NodePath::new(text.trim_start_matches("./")).ok().filter(|path| !path.is_root())
}

/// A finite number.
pub(super) fn number(json: &Json) -> Result<f64> {
    let value = json.as_number().and_then(|text| text.parse().ok());
    value.filter(|value: &f64| value.is_finite()).ok_or_else(|| json.expected("a number"))
}

/// The member `name` of a transformation, which has a number for each of `rank` axes.
fn vector(transformation: &Json, name: &str, rank: usize) -> Result<Vec<f64>> {
    let list = transformation.required(name)?;
    let numbers = collect_all(list.items()?.iter().map(number))?;
    if numbers.len() != rank {
        let message = format!("expected a number for each of {rank} axes, found {}", numbers.len());
        return Err(list.diagnose(&rules::TRANSFORMATION, message).into());
    }
    Ok(numbers)
}
