//! [Extension definitions](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#extension-definition),
//! and the codec objects of version 2.

use crate::{Json, Report, Result, all, quote, rules};

/// A name with optional settings: a codec, data type, chunk grid, key encoding or transformer.
#[derive(Clone, Debug)]
pub struct Extension {
    json: Json,
    name: String,
    settings: Settings,
    must_understand: bool,
}

#[derive(Clone, Debug)]
enum Settings {
    None,
    Configuration(Json),
    BesideId,
}

impl Extension {
    /// Reads `{"name": .., "configuration": {..}, "must_understand": ..}`, or a bare name.
    pub fn from_v3(json: &Json) -> Result<Self> {
        let (name, settings, must_understand) = match json.as_str() {
            Some(name) => (name.to_owned(), Settings::None, true),
            None if json.is_object() => {
                let settings = match json.get("configuration") {
                    Some(object) if object.is_object() => Ok(Settings::Configuration(object)),
                    Some(other) if !other.is_null() => Err(other.expected("an object")),
                    _ => Ok(Settings::None),
                };
                let (name, settings, must_understand, ()) = all((
                    name_in(json, "name"),
                    settings,
                    json.get("must_understand").map_or(Ok(true), |flag| flag.boolean()),
                    json.only_members(&["name", "configuration", "must_understand"]),
                ))?;
                (name, settings, must_understand)
            }
            None => return Err(json.expected("a name, or an object with a \"name\"")),
        };
        Ok(Self { json: json.clone(), name, settings, must_understand })
    }

    /// Reads `{"id": .., "setting": ..}`.
    pub fn from_v2(json: &Json) -> Result<Self> {
        let name = name_in(json, "id")?;
        Ok(Self { json: json.clone(), name, settings: Settings::BesideId, must_understand: true })
    }

    /// The name, or the `id` in version 2.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole definition.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// False only if the definition says that a reader may ignore it.
    pub fn must_understand(&self) -> bool {
        self.must_understand
    }

    /// Gives advice if the definition is a bare name, which few readers take for a codec or a chunk
    /// key encoding.
    pub fn note_if_bare(&self, report: &mut Report) {
        if self.json.as_str().is_some() {
            let message = format!("{} is a bare name, which few readers take", quote(&self.name));
            report.note(self.json.diagnose(&rules::EXTENSION_BARE_NAME, message));
        }
    }

    /// One setting.
    pub fn setting(&self, name: &str) -> Option<Json> {
        match &self.settings {
            Settings::Configuration(configuration) => configuration.get(name),
            Settings::BesideId if name != "id" => self.json.get(name),
            _ => None,
        }
    }

    /// The checked form of [`setting`](Self::setting).
    pub fn required(&self, name: &str) -> Result<Json> {
        self.setting(name).ok_or_else(|| {
            let message = format!("{} needs the setting {}", quote(&self.name), quote(name));
            self.json.diagnose(&rules::MISSING_MEMBER, message).into()
        })
    }

    /// Every setting, in source order. Version 2's `id` is not one.
    pub fn settings(&self) -> Vec<(String, Json)> {
        match &self.settings {
            Settings::None => Vec::new(),
            Settings::Configuration(configuration) => {
                configuration.as_members().unwrap_or_default()
            }
            Settings::BesideId => self
                .json
                .as_members()
                .into_iter()
                .flatten()
                .filter(|(name, _)| name != "id")
                .collect(),
        }
    }

    /// Refuses each setting whose name is not in `known`.
    pub fn only_settings(&self, known: &[&str]) -> Result<()> {
        match &self.settings {
            Settings::None => Ok(()),
            Settings::Configuration(configuration) => configuration.only_members(known),
            Settings::BesideId => self.json.only_members(&[known, &["id"]].concat()),
        }
    }
}

fn name_in(json: &Json, member: &str) -> Result<String> {
    json.required(member)?.string().map(str::to_owned)
}
