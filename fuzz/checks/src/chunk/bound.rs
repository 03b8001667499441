//! The codecs that a header gives, bound to its chunk.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::Value;
use zarrkit::codecs::{
    ChunkSpec, Coalescing, CodecError, Elements, ElementsRef, Indices, Pipeline, Registry, Scratch,
    Source, Target, V2Chain, Window,
};
use zarrkit::dtype::StoredType;
use zarrkit::fill::FillValue;
use zarrkit::json::{Json, Report};
use zarrkit::{ByteOrder, DataType, Limits};

use super::Family;
use crate::{accepted, limits, types};

const MOST_ELEMENTS: u64 = 16 << 10;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::default);

pub(super) struct Chunk {
    given: Json,
    pipeline: Pipeline,
    scratch: Scratch,
}

/// Some elements of a chunk, with where each lies in C order.
#[derive(Debug)]
pub(super) struct Part {
    window: Window,
    pub(super) positions: Vec<usize>,
}

/// Elements that can be compared.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Values {
    Fixed { size: usize, bytes: Vec<u8> },
    Varying(Vec<Vec<u8>>),
}

impl Values {
    pub(super) fn new<'a>(size: Option<usize>, all: impl Iterator<Item = &'a [u8]>) -> Self {
        match size {
            Some(size) => Self::Fixed { size, bytes: all.collect::<Vec<_>>().concat() },
            None => Self::Varying(all.map(<[u8]>::to_vec).collect()),
        }
    }

    fn of(size: Option<usize>, elements: ElementsRef<'_>) -> Self {
        match size {
            Some(size) => Self::Fixed { size, bytes: elements.bytes().to_vec() },
            None => Self::new(None, elements.iter()),
        }
    }

    pub(super) fn get(&self, at: usize) -> &[u8] {
        match self {
            Self::Fixed { size, bytes } => &bytes[at * size..][..*size],
            Self::Varying(all) => &all[at],
        }
    }

    pub(super) fn pick(&self, positions: &[usize]) -> Self {
        let size = if let Self::Fixed { size, .. } = self { Some(*size) } else { None };
        Self::new(size, positions.iter().map(|&at| self.get(at)))
    }

    /// These elements, but those of `other` at some positions.
    pub(super) fn with(&self, positions: &[usize], other: &Self) -> Self {
        let mut mixed = self.clone();
        for &at in positions {
            match &mut mixed {
                Self::Fixed { size, bytes } => {
                    bytes[at * *size..][..*size].copy_from_slice(other.get(at));
                }
                Self::Varying(all) => all[at] = other.get(at).to_vec(),
            }
        }
        mixed
    }
}

pub(super) fn lengths(json: &Json) -> Option<Vec<u64>> {
    json.deserialize().ok().filter(|lengths: &Vec<u64>| lengths.len() <= 8 && !lengths.contains(&0))
}

impl Chunk {
    pub(super) fn bind(header: &[u8]) -> Option<Self> {
        Self::bind_within(header, MOST_ELEMENTS, limits())
    }

    pub(super) fn bind_within(header: &[u8], most_elements: u64, limits: Limits) -> Option<Self> {
        let (given, report) = (types::parse(header)?, &mut Report::default());
        let (shape, stored) = (lengths(&given.get("shape")?)?, types::read(&given, report)?);
        let (data_type, codecs) = (stored.data_type(), given.get("codecs")?);
        let count = shape.iter().copied().fold(1, u64::saturating_mul);
        let size = data_type.size().unwrap_or(1) as u64;
        (count <= most_elements && count * size <= limits.chunk_bytes()).then_some(())?;
        let pipeline = if given.get("dtype").is_some() {
            let codecs = codecs.as_items()?;
            let counts = given.get("chunks_per_shard").and_then(|counts| lengths(&counts));
            // The draft's metadata gives the shape of an inner chunk, so that always divides.
            let divides = |counts: &Vec<u64>| {
                counts.len() == shape.len() && shape.iter().zip(counts).all(|(a, b)| a % b == 0)
            };
            let counts = counts.filter(divides);
            let chain = V2Chain::new(&stored, None, &codecs)
                .with_fortran_order(given.get("order").is_some_and(|it| it.as_str() == Some("F")))
                .with_chunks_per_shard(counts.as_deref());
            Pipeline::from_v2(&chain, &shape, &REGISTRY, &limits, report)
        } else {
            let fill = given.get("fill_value");
            let fill = fill.and_then(|it| FillValue::from_scalar(&it, data_type, report).ok());
            let chunk = ChunkSpec::new(&shape, fill.unwrap_or_else(|| FillValue::zero(data_type)));
            Pipeline::from_v3(&codecs, chunk, &REGISTRY, &limits, report)
        };
        Some(Self { given, pipeline: accepted(pipeline)?, scratch: Scratch::default() })
    }

    pub(super) fn given(&self) -> Value {
        self.given.to_value()
    }

    pub(super) fn spec(&self) -> &ChunkSpec {
        self.pipeline.chunk()
    }

    pub(super) fn data_type(&self) -> &DataType {
        self.spec().data_type()
    }

    pub(super) fn family(&self) -> Family {
        match self.data_type().size() {
            _ if self.pipeline.inner_shape().is_some() => Family::Shard,
            None => Family::Vlen,
            Some(_) if self.given.text().contains("imagecodecs_") => Family::Imagecodecs,
            Some(_) => Family::Other,
        }
    }

    /// Every element. Their positions are left out.
    pub(super) fn all(&self) -> Part {
        Part { window: Window::all(self.spec().shape()).unwrap(), positions: Vec::new() }
    }

    /// A few elements: a run in either direction or a list, along each axis.
    pub(super) fn part(&self, rng: &mut Rng) -> Part {
        let (mut axes, mut positions) = (Vec::new(), vec![0]);
        for &length in self.spec().shape() {
            let (first, step) = (rng.u64(..length), [1, 1, 1, 2, 3, -1, -2][rng.usize(..7)]);
            let run = (0..rng.i64(1..=40)).map(|k| first.wrapping_add_signed(k * step));
            let mut indices: Vec<u64> = run.take_while(|&index| index < length).collect();
            axes.push(if rng.u8(..4) == 0 {
                indices.fill_with(|| rng.u64(..length));
                Indices::List(indices.clone())
            } else {
                Indices::Run { first, step, count: indices.len() as u64 }
            });
            let row = |at: usize| indices.iter().map(move |&it| at * length as usize + it as usize);
            positions = positions.into_iter().flat_map(row).collect();
        }
        Part { window: Window::new(self.spec().shape(), axes).unwrap(), positions }
    }

    /// A chunk's worth of elements out of any bytes, if their size is fixed.
    pub(super) fn made_of(&self, bytes: &[u8]) -> Option<Values> {
        let size = self.data_type().size()?;
        let len = size * self.spec().element_count() as usize;
        let (raw, mut bytes) = (bytes.repeat(len.checked_div(bytes.len())? + 1), vec![0; len]);
        StoredType::new(self.data_type().clone(), ByteOrder::NATIVE)
            .to_memory(&raw[..len], &mut bytes);
        Some(Values::Fixed { size, bytes })
    }

    /// What `fill` puts in memory that held `stale` bytes.
    fn filled(
        &mut self,
        part: &Part,
        stale: u8,
        fill: impl FnOnce(&Pipeline, Target<'_>, &mut Scratch) -> Result<(), CodecError>,
    ) -> Option<Values> {
        let mut elements =
            accepted(Elements::zeroed(self.data_type(), part.window.element_count()))?;
        elements.bytes_mut().fill(stale);
        let target = Target::new(part.window.clone(), &mut elements).unwrap();
        accepted(fill(&self.pipeline, target, &mut self.scratch))?;
        Some(Values::of(self.data_type().size(), elements.view()))
    }

    /// All of the elements, from the pieces in which the pipeline lends them.
    pub(super) fn visit(&mut self, stored: &[u8]) -> Option<Values> {
        let (size, mut all) = (self.data_type().size(), None);
        let visited = self.pipeline.visit(stored, &mut self.scratch, |_, piece| {
            match &mut all {
                Some(Values::Fixed { bytes, .. }) => bytes.extend(piece.bytes()),
                _ => all = Some(Values::of(size, piece)),
            }
            ControlFlow::<()>::Continue(())
        });
        accepted(visited).and(all)
    }

    /// `Some(None)` is a chunk that need not be stored.
    pub(super) fn reencode(&mut self, stored: &[u8]) -> Option<Option<Vec<u8>>> {
        accepted(self.pipeline.reencode(stored, &mut self.scratch, |new| new.map(<[u8]>::to_vec)))
    }

    pub(super) fn decode(&mut self, stored: &[u8], part: &Part, stale: u8) -> Option<Values> {
        self.filled(part, stale, |pipeline, target, scratch| {
            pipeline.decode(stored, target, scratch)
        })
    }

    /// Decodes from only the ranges of bytes that the pipeline asks for.
    pub(super) fn fetch(&mut self, stored: &[u8], part: &Part, rng: &mut Rng) -> Option<Values> {
        let coalescing = Coalescing::new(rng.u64(..64), rng.u64(1..1024));
        self.filled(part, 0xCC, |pipeline, target, scratch| {
            let mut requests = pipeline.plan(stored.len() as u64, target, coalescing)?;
            while let Some(request) = requests.pop() {
                let bytes = &stored[request.range().start as usize..request.range().end as usize];
                requests.extend(match rng.bool() {
                    true => request.answer(bytes, scratch)?,
                    false => request.answer_with(scratch, |buffer| copy(bytes, buffer))?,
                });
            }
            Ok(())
        })
    }

    pub(super) fn verifies(&mut self, stored: &[u8]) -> bool {
        let read = |offset, buffer: &mut [u8]| copy(&stored[offset as usize..], buffer);
        accepted(self.pipeline.verify(stored.len() as u64, read, &mut self.scratch)).is_some()
    }

    pub(super) fn encode(
        &mut self,
        old: Option<&[u8]>,
        part: &Part,
        values: &Values,
    ) -> Option<Vec<u8>> {
        let mut list = Elements::new(self.data_type());
        let elements = match values {
            Values::Fixed { bytes, .. } => {
                ElementsRef::from_bytes(bytes, self.data_type()).unwrap()
            }
            Values::Varying(all) => {
                all.iter().for_each(|element| list.push(element).unwrap());
                list.view()
            }
        };
        let source = Source::new(part.window.clone(), elements).unwrap();
        let keep = |stored: Option<&[u8]>| stored.unwrap().to_vec();
        accepted(self.pipeline.encode_always(old, &source, &mut self.scratch, keep))
    }
}

fn copy(from: &[u8], buffer: &mut [u8]) -> Result<(), CodecError> {
    buffer.copy_from_slice(&from[..buffer.len()]);
    Ok(())
}
