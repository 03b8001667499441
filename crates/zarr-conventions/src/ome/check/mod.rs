//! Holding a group's OME metadata to its version's specification, and to the nodes that it lists.
//!
//! Where the specification's text and its JSON schemas differ, the text decides.

mod axes;
mod findings;
mod images;
mod labels;
mod mappings;
mod plates;
mod transformations;

use zarr_json::Diagnostic;
use zarr_meta::Format;

use self::findings::Findings;
use super::group::{Group, LAYOUT, SERIES_GROUP};
use super::image::version_of_image;
use super::metadata::{NAMESPACE, Version, namespace};
use super::rules;

impl Group<'_> {
    /// Every way in which the group breaks the [`rules`].
    pub fn check(&self) -> Vec<Diagnostic> {
        let found = &mut Findings::default();
        let version = match self.loose.is_empty() {
            true => self.check_version(found),
            false => self.check_loose_versions(found),
        };
        if let Some(version) = version {
            images::check(self, version, found);
            labels::check(self, found);
            plates::check(self, version, found);
            transformations::check_scene(self, version, found);
            self.check_collection(found);
        }
        found.take()
    }

    /// The version to hold the metadata under `ome` to, if any.
    fn check_version(&self, found: &mut Findings) -> Option<Version> {
        let ome = self.attributes.get(NAMESPACE)?;
        if self.format != Format::V3 {
            found.note(&rules::VERSION, &ome, "metadata under \"ome\" needs version 3 of Zarr");
        }
        let Some(stated) = self.member("version") else {
            // ome-zarr-py leaves it out of a list of labels.
            let only_lists =
                self.member("labels").is_some() && self.member("multiscales").is_none();
            let rule = if only_lists { &rules::INCOMPLETE } else { &rules::VERSION };
            found.note(rule, &ome, "the member \"version\" is missing");
            return only_lists.then_some(Version::V0_5);
        };
        match found.keep(&rules::VERSION, stated.string())? {
            "0.5" => Some(Version::V0_5),
            "0.6" | "0.6rc0" => Some(Version::V0_6),
            other if Version::parse(other).is_some_and(|version| version < Version::V0_5) => {
                found.note(&rules::VERSION, &stated, "metadata under \"ome\" is of 0.5 or later");
                None
            }
            _ => found.unchecked(&stated),
        }
    }

    /// The same for attributes that are not under `ome`.
    fn check_loose_versions(&self, found: &mut Findings) -> Option<Version> {
        let has_0_4_form = matches!(version_of_image(&self.attributes), Ok(Some(Version::V0_4)));
        for stated in self.loose_versions() {
            match (stated.as_str(), stated.as_str().and_then(Version::parse)) {
                (Some("0.4"), _) => {}
                (_, Some(Version::Early)) if !has_0_4_form => return found.unchecked(&stated),
                (_, Some(Version::V0_4)) => return found.unchecked(&stated),
                _ => found.expected(&rules::VERSION, &stated, "\"0.4\""),
            }
        }
        if self.format == Format::V3 {
            let message = "in version 3 of Zarr, OME-Zarr readers look for this under \"ome\"";
            found.note(&rules::VERSION, &self.member(self.loose[0])?, message);
        }
        Some(Version::V0_4)
    }

    fn check_collection(&self, found: &mut Findings) {
        if let Some(layout) = self.member(LAYOUT) {
            let series = self.group(SERIES_GROUP).and_then(|it| namespace(&it).get("series"));
            if !matches!(layout.as_number(), Some("3" | "3.0")) {
                found.expected(&rules::COLLECTION, &layout, "3");
            } else if series.is_none() && self.member("plate").is_none() {
                found.listed_image(self, &layout, "0");
            }
        }
        let series = self.member("series");
        for path in
            series.and_then(|it| found.keep(&rules::COLLECTION, it.items())).iter().flatten()
        {
            // The paths start from the group above, which may lie outside the store.
            if let Some(text) = found.keep(&rules::COLLECTION, path.string())
                && self.above(1).is_some()
            {
                found.listed_image(self, path, &format!("../{text}"));
            }
        }
    }
}
