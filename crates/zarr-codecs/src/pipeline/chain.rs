//! Putting a pipeline together, one stage at a time.

use std::sync::Arc;

use zarr_json::Limits;

use super::{Codecs, Encoding, Link, Named, Pipeline, Rearrangement, Serializer, Stage, Step};
use crate::spec::Representation;
use crate::{BytesToBytes, ChunkSpec};

/// A pipeline in the making.
pub(crate) struct Chain {
    current: Representation,
    /// The last array, and each earlier one with the step that leads on from it.
    chunk: ChunkSpec,
    rearrangements: Vec<(ChunkSpec, Named<Rearrangement>)>,
    serializer: Option<Encoding<Serializer>>,
    wrappers: Vec<Encoding<Box<dyn BytesToBytes>>>,
    has_bit_patterns: bool,
}

impl Chain {
    pub(crate) fn new(chunk: ChunkSpec) -> Self {
        let current = Representation::Array(chunk.clone());
        Self {
            current,
            chunk,
            rearrangements: Vec::new(),
            serializer: None,
            wrappers: Vec::new(),
            has_bit_patterns: false,
        }
    }

    /// What the codecs so far produce.
    pub(crate) fn current(&self) -> &Representation {
        &self.current
    }

    /// The last array.
    pub(crate) fn chunk(&self) -> &ChunkSpec {
        &self.chunk
    }

    /// See [`Stage::has_bit_patterns`].
    pub(crate) fn has_bit_patterns(&self) -> bool {
        self.has_bit_patterns
    }

    pub(crate) fn push(&mut self, name: &str, stage: Stage) -> Result<(), &'static str> {
        let Stage { step, encoded, spelling, has_bit_patterns } = stage;
        if !matches!(step, Step::Rearrange(Rearrangement::Transpose(_) | Rearrangement::Reshape)) {
            self.has_bit_patterns = has_bit_patterns;
        }
        let name = name.to_owned();
        match (step, encoded.clone(), &self.serializer) {
            (Step::Rearrange(step), Representation::Array(next), None) => {
                let chunk = std::mem::replace(&mut self.chunk, next);
                self.rearrangements.push((chunk, Named { name, spelling, step }));
            }
            (Step::Serialize(step), Representation::Bytes(produces), None) => {
                self.serializer =
                    Some(Encoding { codec: Named { name, spelling, step }, produces });
            }
            (Step::Wrap(step), Representation::Bytes(produces), Some(_)) => {
                self.wrappers.push(Encoding { codec: Named { name, spelling, step }, produces });
            }
            _ => return Err("does not take what the codecs before it produce"),
        }
        self.current = encoded;
        Ok(())
    }

    /// `None` if the chain does not end in bytes.
    pub(crate) fn finish(self, limits: &Limits, omits_fill: bool) -> Option<Pipeline> {
        let limit = limits.chunk_bytes();
        let link = |chunk, codecs| Pipeline(Arc::new(Link { chunk, codecs, limit, omits_fill }));
        let last = link(self.chunk, Codecs::Serialized(self.serializer?, self.wrappers));
        let steps = self.rearrangements.into_iter();
        Some(steps.rfold(last, |rest, (chunk, step)| link(chunk, Codecs::Rearranged(step, rest))))
    }
}
