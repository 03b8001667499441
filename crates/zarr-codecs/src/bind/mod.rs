//! Building a pipeline from a list of codecs, each bound to what the one before produces.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#determination-of-encoded-representations>

mod opaque;
mod registry;
mod setup;

use zarr_json::rules::LIMIT_EXCEEDED;
use zarr_json::{Diagnostic, Error, Extension, Json, Limits, Report, Result, quote};

pub use self::registry::Registry;
pub(crate) use self::registry::Table;
pub(crate) use self::setup::Dialect;
pub use self::setup::Setup;
use crate::pipeline::{Chain, Spelling, Step};
use crate::spec::Representation;
use crate::{ByteSpec, BytesToBytes, ChunkSpec, Pipeline, Size, Stage, rules};

/// Each codec of a list costs a buffer and a stack frame while a chunk passes through.
const MAX_CODECS: usize = 64;

impl Pipeline {
    /// Binds the `codecs` list of a v3 array to its chunks.
    ///
    /// The error holds every fault that was found. Deviations go to `report`.
    pub fn from_v3(
        codecs: &Json,
        chunk: ChunkSpec,
        registry: &Registry,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Self> {
        Binder::new(registry, limits, report).v3(codecs, chunk)
    }
}

/// What building needs besides the metadata.
#[derive(Debug)]
pub(crate) struct Binder<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) limits: &'a Limits,
    pub(crate) report: &'a mut Report,
    /// How many codecs this list is nested in.
    pub(crate) depth: usize,
    /// Whether the codecs follow the transposition that stands for v2's F order.
    pub(crate) is_fortran_order: bool,
    /// Whether the floats that the next codec is given stand for their bits, as integers.
    pub(crate) has_bit_patterns: bool,
}

impl<'a> Binder<'a> {
    pub(crate) fn new(registry: &'a Registry, limits: &'a Limits, report: &'a mut Report) -> Self {
        Self {
            registry,
            limits,
            report,
            depth: 0,
            is_fortran_order: false,
            has_bit_patterns: false,
        }
    }

    fn reborrow(&mut self) -> Binder<'_> {
        Binder { report: self.report, ..*self }
    }

    /// The binder for codecs that are nested in the settings at `place`.
    pub(crate) fn deeper(&mut self, place: &Json) -> Result<Binder<'_>> {
        let (depth, limit) = (self.depth + 1, self.limits.nesting());
        if depth > limit {
            let message = format!("codecs are nested past the limit of {limit} levels");
            return Err(place.diagnose(&LIMIT_EXCEEDED, message).into());
        }
        Ok(Binder { depth, ..self.reborrow() })
    }

    pub(crate) fn v3(mut self, codecs: &Json, chunk: ChunkSpec) -> Result<Pipeline> {
        let mut chain = Chain::new(chunk);
        self.extend(&mut chain, &codecs.items()?, Dialect::V3)?;
        chain.finish(self.limits, true).ok_or_else(|| {
            let message = "none of the codecs turns the array into bytes";
            codecs.diagnose(&rules::CODEC_ORDER, message).into()
        })
    }

    /// Binds each of `codecs`, which are v2's or v3's, to the end of `chain`.
    pub(crate) fn extend(
        &mut self,
        chain: &mut Chain,
        codecs: &[Json],
        format: Dialect,
    ) -> Result<()> {
        check_length(codecs)?;
        let mut has_stand_in = false;
        for (position, json) in codecs.iter().enumerate() {
            self.has_bit_patterns = chain.has_bit_patterns();
            let bound = self.bind(json, format, chain.current()).or_else(|error| {
                has_stand_in = has_stand_in || self.stands_in_for(&error);
                if has_stand_in { self.stand_in(json, format, chain.current()) } else { Err(error) }
            });
            match bound {
                Ok((name, stage)) => chain.push(&name, stage).map_err(|problem| {
                    json.diagnose(&rules::CODEC_ORDER, format!("the codec {name} {problem}"))
                })?,
                Err(mut error) => {
                    self.check_rest(&codecs[position + 1..], format, &mut error);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// After a fault, later codecs have no known input, but their names and settings can be checked.
    fn check_rest(&mut self, codecs: &[Json], format: Dialect, faults: &mut Error) {
        let unknown = Representation::Bytes(ByteSpec::opaque(Size::AtMost(u64::MAX)));
        let holds_for_any_input = |fault: &&Diagnostic| {
            [
                &rules::CODEC_UNKNOWN,
                &rules::CODEC_FEATURE_OFF,
                &rules::SETTING_INVALID,
                &rules::SETTING_UNKNOWN,
            ]
            .contains(&fault.rule())
        };
        for error in codecs.iter().filter_map(|json| self.bind(json, format, &unknown).err()) {
            let found = error.diagnostics().iter().filter(holds_for_any_input);
            found.for_each(|fault| faults.merge(fault.clone().into()));
        }
    }

    /// Builds one v3 codec from bytes to bytes. Gives its name, what it produces and its spelling too.
    pub(crate) fn bytes_to_bytes(
        &mut self,
        json: &Json,
        input: &ByteSpec,
    ) -> Result<(String, Box<dyn BytesToBytes>, ByteSpec, Spelling)> {
        match self.bind(json, Dialect::V3, &Representation::Bytes(input.clone()))? {
            (
                name,
                Stage {
                    step: Step::Wrap(codec),
                    encoded: Representation::Bytes(encoded),
                    spelling,
                    ..
                },
            ) => Ok((name, codec, encoded, spelling)),
            (name, _) => {
                let message = format!("the codec {name} does not take bytes to bytes");
                Err(json.diagnose(&rules::CODEC_ORDER, message).into())
            }
        }
    }

    /// Builds one codec, and gives its name too.
    pub(crate) fn bind(
        &mut self,
        json: &Json,
        format: Dialect,
        input: &Representation,
    ) -> Result<(String, Stage)> {
        let is_v2 = format == Dialect::V2;
        let codec = if is_v2 { Extension::from_v2(json) } else { Extension::from_v3(json) }?;
        let (name, registry) = (codec.name(), self.registry);
        // Even one that need not be understood is refused: skipping a codec gives wrong values.
        let found = if is_v2 { registry.find_v2(name) } else { registry.find_v3(name) };
        let (build, dialect) = found.ok_or_else(|| {
            json.diagnose(&rules::CODEC_UNKNOWN, format!("the codec {} is unknown", quote(name)))
        })?;
        let mut setup =
            Setup { binder: self.reborrow(), codec: &codec, dialect, input, asked: Vec::new() };
        let mut stage = build(&mut setup)?;
        let conforming = setup.check_unasked()?;
        setup.note_defaults(&stage);
        codec.note_if_bare(self.report);
        let as_read = if is_v2 { &mut stage.spelling.v2 } else { &mut stage.spelling.v3 };
        as_read.get_or_insert_with(|| conforming.to_value());
        Ok((name.to_owned(), stage))
    }
}

pub(crate) fn check_length(codecs: &[Json]) -> Result<()> {
    if let Some(extra) = codecs.get(MAX_CODECS) {
        let message = format!("the list is past the limit of {MAX_CODECS} codecs");
        return Err(extra.diagnose(&LIMIT_EXCEEDED, message).into());
    }
    Ok(())
}
