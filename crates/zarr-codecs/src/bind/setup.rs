//! What a codec is told when it is built: its settings and its input.

use std::fmt::Display;
use std::ops::RangeInclusive;

use zarr_json::{Error, Extension, Json, Limits, Report, Result, Rule, collect_all, quote};

use super::Binder;
use crate::spec::Representation;
use crate::{ByteSpec, ChunkSpec, Pipeline, Registry, rules};

/// No codec's output means something else for the threads that made it.
const THREAD_SETTINGS: [&str; 6] =
    ["nthreads", "threads", "numthreads", "numThreads", "num_threads", "nbWorkers"];

/// The compressors whose streams say all that is needed to decode them, given their own settings.
const COMPRESSORS: [&str; 8] = ["blosc", "bz2", "gzip", "lz4", "lzma", "pcodec", "zlib", "zstd"];

/// What writers pass to any of those, though it is one compressor's way to trade time for size.
const EFFORT_SETTINGS: &[&str] = &[
    "acceleration",
    "blockSize",
    "blocksize",
    "clevel",
    "compression_level",
    "compressionLevel",
    "compresslevel",
    "level",
    "preset",
    "strategy",
];

/// Whose conventions a codec's settings follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// A v2 filter or compressor, as numcodecs defines it.
    V2,
    /// A v3 codec with a specification of its own.
    V3,
    /// A v3 codec named `numcodecs.<id>`, with the settings of the v2 codec.
    Numcodecs,
}

/// One codec's settings and input, from which it builds a [`Stage`](crate::Stage).
///
/// A setting that the codec never asks for is refused, since it might change what the bytes mean.
/// A count of threads cannot, and is only a deviation. A setting of `null` counts as absent.
#[derive(Debug)]
pub struct Setup<'a> {
    pub(crate) binder: Binder<'a>,
    pub(crate) codec: &'a Extension,
    pub(crate) dialect: Dialect,
    pub(crate) input: &'a Representation,
    pub(crate) asked: Vec<String>,
}

/// The codec and its place in the chain.
impl Setup<'_> {
    /// The codec's metadata, to locate a diagnostic at.
    pub fn json(&self) -> &Json {
        self.codec.json()
    }

    /// The codec's name or id, as the metadata spells it.
    pub fn name(&self) -> &str {
        self.codec.name()
    }

    /// Whose conventions the settings follow.
    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        self.binder.limits
    }

    /// The registry that the codec was found in.
    pub(crate) fn registry(&self) -> &Registry {
        self.binder.registry
    }

    /// Where to note deviations.
    pub fn report(&mut self) -> &mut Report {
        self.binder.report
    }

    /// The codec's input, which must be an array.
    pub fn array(&self) -> Result<ChunkSpec> {
        match self.input {
            Representation::Array(chunk) => Ok(chunk.clone()),
            Representation::Bytes(_) => Err(self.refuse(
                &rules::CODEC_ORDER,
                "takes an array, but an earlier one of the codecs has turned it into bytes",
            )),
        }
    }

    /// The codec's input, which must be bytes.
    pub fn bytes(&self) -> Result<ByteSpec> {
        match self.input {
            Representation::Bytes(bytes) => Ok(bytes.clone()),
            Representation::Array(_) => Err(self.refuse(
                &rules::CODEC_ORDER,
                "takes bytes, but no earlier one of the codecs turns the array into bytes",
            )),
        }
    }

    /// Builds a list of v3 codecs that is nested in this codec's settings.
    pub fn nested(&mut self, codecs: &Json, chunk: ChunkSpec) -> Result<Pipeline> {
        self.binder.deeper(codecs)?.v3(codecs, chunk)
    }

    /// An error at this codec. `problem` continues a sentence that starts with the codec's name.
    pub fn refuse(&self, rule: &'static Rule, problem: impl Display) -> Error {
        self.json().diagnose(rule, format!("the codec {} {problem}", self.name())).into()
    }

    /// The error for a codec that cannot work on elements of its input's type.
    pub fn refuse_type(&self, data_type: &zarr_dtype::DataType) -> Error {
        self.refuse(&rules::CODEC_DATA_TYPE, format_args!("does not take elements of {data_type}"))
    }

    /// The error for a codec that was left out of this build.
    #[allow(dead_code, reason = "a build may have every feature")]
    pub(crate) fn refuse_without_feature(&self, feature: &str) -> Error {
        let problem = format_args!("needs the Cargo feature `{feature}`, which is off");
        self.refuse(&rules::CODEC_FEATURE_OFF, problem)
    }
}

/// The settings.
impl Setup<'_> {
    /// A setting of any type.
    pub fn setting(&mut self, name: &str) -> Option<Json> {
        self.asked.push(name.to_owned());
        self.codec.setting(name).filter(|value| !value.is_null())
    }

    /// A setting that has no default.
    pub fn required(&mut self, name: &str) -> Result<Json> {
        self.asked.push(name.to_owned());
        self.codec.required(name)
    }

    /// Notes a deviation for each of these that a v3 codec omits though its specification asks
    /// for it. Use it for settings with one obvious default.
    pub(crate) fn expect_in_v3(&mut self, names: &[&str]) {
        for name in names {
            if self.dialect == Dialect::V3 && self.setting(name).is_none() {
                let message = format!("the codec {} lacks its setting {name}", self.name());
                self.deviate(&self.json().clone(), &rules::SETTING_OMITTED, message);
            }
        }
    }

    /// A whole number in `range`. One in quotes is read, as a deviation.
    pub fn integer<T>(&mut self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let Some(json) = self.setting(name) else { return Ok(None) };
        match json.lenient_integer(self.report()).ok() {
            Some(number) if range.contains(&number) => Ok(Some(number)),
            _ => {
                let (least, most) = range.into_inner();
                Err(self.refuse_setting(&json, format_args!("an integer from {least} to {most}")))
            }
        }
    }

    /// Any number. One in quotes is read, as a deviation.
    pub fn float(&mut self, name: &str) -> Result<Option<f64>> {
        let Some(json) = self.setting(name) else { return Ok(None) };
        let number = json.as_number().or(json.as_str()).and_then(|text| text.parse().ok());
        let number = number.ok_or_else(|| self.refuse_setting(&json, "a number"))?;
        if json.as_str().is_some() {
            self.deviate(&json, &rules::SETTING_SPELLING, "this number is in quotes");
        }
        Ok(Some(number))
    }

    /// `true` or `false`.
    pub fn boolean(&mut self, name: &str) -> Result<Option<bool>> {
        self.setting(name).map(|json| json.boolean()).transpose()
    }

    /// One of several words, as the value paired with it.
    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(json) = self.setting(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| json.as_str() == Some(word));
        chosen.map(|&(_, value)| Some(value)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| word).collect();
            self.refuse_setting(&json, format_args!("one of {words:?}"))
        })
    }

    /// The error for a setting that is not what the codec `expected`.
    pub fn refuse_setting(&self, setting: &Json, expected: impl Display) -> Error {
        let message =
            format!("the codec {} expects {expected}, not {}", self.name(), setting.describe());
        setting.diagnose(&rules::SETTING_INVALID, message).into()
    }

    /// Notes that `json` breaks `rule`, but has one obvious meaning.
    pub(crate) fn deviate(&mut self, json: &Json, rule: &'static Rule, message: impl Into<String>) {
        self.report().note(json.diagnose(rule, message));
    }

    /// Notes the settings that numcodecs would have written for `stage`, and that are left out.
    pub(crate) fn note_defaults(&mut self, stage: &crate::Stage) {
        let written = stage.spelling.v2.as_ref().and_then(serde_json::Value::as_object);
        let omitted: Vec<&str> = (written.into_iter().flatten())
            .filter(|(name, value)| *name != "id" && !value.is_null())
            .map(|(name, _)| name.as_str())
            .filter(|name| self.dialect != Dialect::V3 && self.codec.setting(name).is_none())
            .collect();
        if !omitted.is_empty() {
            let message = format!("the codec {} leaves out {}", self.name(), omitted.join(", "));
            self.binder.report.note(self.codec.json().diagnose(&rules::SETTING_DEFAULTED, message));
        }
    }

    /// Refuses the settings that the codec has not asked for, but for those that cannot affect
    /// decoding. Gives the codec's metadata without these.
    pub(crate) fn check_unasked(&mut self) -> Result<Json> {
        let id = self.name().trim_start_matches("numcodecs.");
        let effort = if COMPRESSORS.contains(&id) { EFFORT_SETTINGS } else { &[] };
        let (ignored, unknown): (Vec<_>, Vec<_>) = (self.codec.settings().into_iter())
            .filter(|(name, _)| !self.asked.contains(name))
            .partition(|(name, _)| THREAD_SETTINGS.contains(&&**name) || effort.contains(&&**name));
        let lacks =
            |name| format!("the codec {} has no setting {}", self.codec.name(), quote(name));
        for (name, json) in &ignored {
            let message = format!("{}; decoding does not depend on it", lacks(name));
            self.binder.report.note(json.diagnose(&rules::SETTING_IGNORED, message));
        }
        collect_all(unknown.iter().map(|(name, json)| {
            Err::<(), _>(json.diagnose(&rules::SETTING_UNKNOWN, lacks(name)).into())
        }))?;
        let without = |json: &Json| json.with_members(ignored.iter().map(|(name, _)| (name, None)));
        Ok(match self.json().get("configuration") {
            _ if ignored.is_empty() => self.json().clone(),
            Some(settings) => self.json().with_member("configuration", without(&settings)),
            None => without(self.json()),
        })
    }
}
