//! Which transformations may stand where, and what they must connect.

use std::collections::{HashMap, HashSet};

use zarr_json::{Json, Result, quote};

use super::axes;
use super::findings::Findings;
use super::mappings::{self, Rank};
use crate::ome::group::Group;
use crate::ome::image::{TRANSFORMATIONS, output_name};
use crate::ome::metadata::{Version, items, namespace, optional, text};
use crate::ome::rules::{self, TRANSFORMATION};

/// The names of the axes of each coordinate system, by its name.
type Systems = HashMap<String, Option<Vec<String>>>;

fn kinds(transformations: &[Json]) -> Vec<String> {
    transformations.iter().map(|json| text(json, "type").unwrap_or_default()).collect()
}

fn is_scale_then_translation(transformations: &[Json]) -> bool {
    kinds(transformations) == ["scale", "translation"]
}

/// Before version 0.6, a `list` is a scale and perhaps a translation, each for `rank` axes.
pub(super) fn check_placement(list: Result<Json>, rank: Rank, found: &mut Findings) {
    let Some(list) = found.keep(&TRANSFORMATION, list) else { return };
    let steps = found.items(&TRANSFORMATION, Ok(list.clone()));
    // SpatialData has written a draft of version 0.6 here.
    if !steps.is_empty() && steps.iter().all(|step| step.get("output").is_some()) {
        let message =
            "transformations between coordinate systems are not checked before version 0.6";
        return found.note(&rules::NOT_CHECKED, &list, message);
    }
    if !steps.is_empty() && kinds(&steps) != ["scale"] && !is_scale_then_translation(&steps) {
        return found.note(
            &TRANSFORMATION,
            &list,
            "expected a scale, and at most a translation after it",
        );
    }
    for (step, kind) in steps.iter().zip(kinds(&steps)) {
        if step.get(&kind).is_none() && text(step, "path").is_some() {
            continue;
        }
        let length = found.keep(&TRANSFORMATION, mappings::vector(step, &kind));
        if let Some((length, rank)) = length.zip(rank).filter(|(length, rank)| length != rank) {
            found.note(
                &TRANSFORMATION,
                step,
                format!("the {kind} has {length} numbers, for {rank} axes"),
            );
        }
    }
}

/// The transformations of a `multiscale` of version 0.6.
pub(super) fn check_image(
    group: &Group<'_>,
    multiscale: &Json,
    datasets: &[Json],
    systems: &Systems,
    found: &mut Findings,
) {
    let intrinsic = datasets.first().and_then(output_name);
    for dataset in datasets {
        let list = found.items(&TRANSFORMATION, dataset.required(TRANSFORMATIONS));
        if let Some(extra) = list.get(1) {
            found.note(&TRANSFORMATION, extra, "a level has only one transformation");
        }
        let Some(mapping) = list.first() else { continue };
        if !matches!(text(mapping, "type").as_deref(), Some("scale" | "identity"))
            && !is_placement(mapping)
        {
            let message =
                "expected a scale, an identity, or a sequence of a scale and a translation";
            found.note(&TRANSFORMATION, mapping, message);
        }
        if let Some(input) = found.keep(&TRANSFORMATION, mapping.required("input"))
            && let Some((at, path)) = found.string(&TRANSFORMATION, &input, "path")
            && text(dataset, "path").is_some_and(|own| own != path)
        {
            found.note(&TRANSFORMATION, &at, "the input is not the level's own path");
        }
        let output = End::of(group, mapping, "output", systems, found);
        if output.as_ref().is_some_and(|end| Some(&end.name) != intrinsic.as_ref()) {
            found.note(&TRANSFORMATION, mapping, "the output is not that of the first level");
        }
        mappings::check(group, mapping, [output.and_then(|end| end.rank); 2], found);
    }
    let list =
        optional(multiscale, TRANSFORMATIONS).map(|list| found.items(&TRANSFORMATION, Ok(list)));
    let links = check_links(group, &list.unwrap_or_default(), systems, found);
    for (mapping, ends) in links.iter().flatten() {
        if !ends.iter().any(|end| end.path.is_none() && Some(&end.name) == intrinsic.as_ref()) {
            found.note(
                &TRANSFORMATION,
                mapping,
                "neither end is the coordinate system of the levels",
            );
        }
        let is_simple = is_placement(mapping)
            || matches!(
                text(mapping, "type").as_deref(),
                Some("identity" | "scale" | "translation")
            );
        if ends.iter().any(|end| end.path.is_some()) && !is_simple {
            found.note(
                &TRANSFORMATION,
                mapping,
                "labels are placed only by a scale and a translation",
            );
        }
    }
    if let Some(links) = &links {
        check_connected(multiscale, systems, links, found);
    }
}

fn is_placement(mapping: &Json) -> bool {
    text(mapping, "type").is_some_and(|kind| kind == "sequence")
        && is_scale_then_translation(&items(mapping, "transformations"))
}

pub(super) fn check_scene(group: &Group<'_>, version: Version, found: &mut Findings) {
    if version < Version::V0_6 {
        return;
    }
    if let Some(systems) = group.member("coordinateSystems") {
        found.note(&rules::AXES, &systems, "coordinate systems belong in a scene or a multiscale");
    }
    let Some(scene) = group.member("scene") else { return };
    let systems = found.optional(&rules::AXES, &scene, "coordinateSystems", Json::items);
    let systems = axes::check_systems(&systems.unwrap_or_default(), found);
    let list = found.items(&TRANSFORMATION, scene.required(TRANSFORMATIONS));
    if let Some(links) = &check_links(group, &list, &systems, found) {
        check_connected(&scene, &systems, links, found);
    }
}

/// The coordinate system at one end of a transformation.
struct End {
    name: String,
    /// The group that has it, if that is another.
    path: Option<String>,
    rank: Rank,
}

impl End {
    fn of(
        group: &Group<'_>,
        mapping: &Json,
        end: &str,
        systems: &Systems,
        found: &mut Findings,
    ) -> Option<Self> {
        let json = found.keep(&TRANSFORMATION, mapping.required(end))?;
        let (at, name) = found.string(&TRANSFORMATION, &json, "name")?;
        found.strings(&TRANSFORMATION, &json, &["path"]);
        let path = text(&json, "path").filter(|path| !path.is_empty());
        let rank = match &path {
            None => systems.get(&name).map(|axes| axes.as_ref().map(Vec::len)),
            Some(path) => {
                let Some(other) = group.group(path).map(|it| namespace(&it)) else {
                    found.note(
                        &rules::NODE_MISSING,
                        &json,
                        format!("there is no group at {}", quote(path)),
                    );
                    return None;
                };
                let holders = items(&other, "multiscales").into_iter().chain(other.get("scene"));
                let mut theirs = holders.flat_map(|holder| items(&holder, "coordinateSystems"));
                let system = theirs.find(|system| text(system, "name").as_ref() == Some(&name));
                system.map(|system| Some(items(&system, "axes").len()))
            }
        };
        if rank.is_none() {
            found.note(
                &TRANSFORMATION,
                &at,
                format!("there is no coordinate system {}", quote(&name)),
            );
        }
        Some(Self { name, path, rank: rank? })
    }

    /// What it is in the graph of systems. Those of another group are connected among themselves.
    fn node(&self) -> (bool, &str) {
        (self.path.is_some(), self.path.as_deref().unwrap_or(&self.name))
    }
}

type Link = (Json, [End; 2]);

/// Each of a `list` of transformations with its ends, if all of those are known.
fn check_links(
    group: &Group<'_>,
    list: &[Json],
    systems: &Systems,
    found: &mut Findings,
) -> Option<Vec<Link>> {
    let links = list.iter().map(|mapping| {
        let [input, output] =
            ["input", "output"].map(|end| End::of(group, mapping, end, systems, found));
        mappings::check(group, mapping, [&input, &output].map(|end| end.as_ref()?.rank), found);
        Some((mapping.clone(), [input?, output?]))
    });
    links.collect::<Vec<_>>().into_iter().collect()
}

fn check_connected(holder: &Json, systems: &Systems, links: &[Link], found: &mut Findings) {
    let mut neighbours: HashMap<_, Vec<_>> =
        systems.keys().map(|name| ((false, name.as_str()), Vec::new())).collect();
    for (_, [input, output]) in links {
        neighbours.entry(input.node()).or_default().push(output.node());
        neighbours.entry(output.node()).or_default().push(input.node());
    }
    let mut pending = Vec::from_iter(neighbours.keys().next());
    let mut reached = HashSet::new();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(&neighbours[node]);
        }
    }
    if reached.len() < neighbours.len() {
        found.note(
            &TRANSFORMATION,
            holder,
            "the transformations do not connect all coordinate systems",
        );
    }
}
