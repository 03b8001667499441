//! Selections. The header lays out an array, and the body is a selection as people type it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use zarrkit::{
    Array, Compressor, Config, Data, DataType, ExportFormat, Exporter, Location, MemoryStore,
    Selection,
};

use crate::{accepted, choices, join, limits, split, suite};

const MOST_ELEMENTS: u64 = 4096;
const MOST_CHUNKS: u64 = 64;

const TEXTS: [&str; 12] = [
    "",
    "...",
    "0",
    "-1, ...",
    "..., 1:",
    "::-1",
    "1:-1, ::2",
    " :2 , -1::-2 ,",
    "[1, 0, -1, 0]",
    "..., [0,], :",
    "[], 0:0",
    "-18446744073709551615:18446744073709551615:9223372036854775807",
];

#[derive(Deserialize, Serialize)]
struct Layout {
    shape: Vec<u64>,
    chunks: Vec<u64>,
    shards: Option<Vec<u64>>,
    /// The size of an element.
    width: u8,
    fortran_order: bool,
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let layout = |(turn, (_, array)): (usize, (_, Array))| {
        let outer = array.metadata().grid().regular_shape()?.to_vec();
        let inner = array.inner_chunk_shape();
        let layout = Layout {
            shape: array.shape().to_vec(),
            shards: inner.is_some().then(|| outer.clone()),
            chunks: inner.unwrap_or(outer),
            width: array.data_type().size()?.try_into().ok()?,
            fortran_order: turn % 5 < 2,
        };
        Some(join(json!(layout), TEXTS[turn % TEXTS.len()]))
    };
    suite::arrays().enumerate().filter_map(layout).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let (header, text) = split(input);
    let (layout, text): (Layout, _) =
        (serde_json::from_slice(header).ok()?, str::from_utf8(text).ok()?);
    let selection: Selection = accepted(text.parse())?;
    let (found, axes) = (accepted(selection.shape_in(&layout.shape)), numpy(text, &layout.shape));
    assert!(found.is_none() || axes.is_some(), "NumPy refuses it");
    let axes = axes?;
    let shape: Vec<u64> = axes.iter().filter_map(Axis::length).collect();
    match &found {
        Some(found) => assert_eq!(*found, shape),
        None => assert!(text.contains(':'), "only a slice past the end is refused here alone"),
    }

    (product(&shape) <= MOST_ELEMENTS).then_some(())?;
    let (array, width) = (layout.create()?, usize::from(layout.width));
    let mut rng = choices(input);
    let mut noise = |shape: &[u64]| {
        let mut bytes = vec![0; product(shape) as usize * width];
        rng.fill(&mut bytes);
        Data::from_canonical(array.data_type().clone(), shape, &bytes).unwrap()
    };
    let whole = noise(&layout.shape);
    accepted(array.write(.., &whole))?;
    let positions = positions(&axes, &layout.shape);
    let expected: Vec<&[u8]> = positions.iter().flat_map(|&at| whole.elements().get(at)).collect();

    let mut exported = Vec::new();
    Exporter::new(&array, ExportFormat::Raw).select(&selection).write_to(&mut exported).unwrap();
    assert_eq!(exported, expected.concat());
    found?;
    assert_eq!(array.read::<Data>(&selection).unwrap().elements().bytes(), exported);

    let (new, mut expected) = (noise(&shape), whole.elements().bytes().to_vec());
    array.write(&selection, &new).unwrap();
    for (at, element) in positions.iter().zip(new.elements().iter()) {
        expected[at * width..][..width].copy_from_slice(element);
    }
    assert_eq!(array.read::<Data>(..).unwrap().elements().bytes(), expected);
    Some(())
}

fn product(lengths: &[u64]) -> u64 {
    lengths.iter().copied().fold(1, u64::saturating_mul)
}

impl Layout {
    /// An empty array, if it is small enough to be quick.
    fn create(&self) -> Option<Array> {
        let span = self.shape.iter().zip(self.shards.as_ref().unwrap_or(&self.chunks));
        let span: Option<Vec<_>> =
            span.map(|(length, outer)| length.max(&1).checked_next_multiple_of(*outer)).collect();
        let elements = product(&span?);
        (elements <= MOST_ELEMENTS && elements.checked_div(product(&self.chunks))? <= MOST_CHUNKS)
            .then_some(())?;
        let mut builder = Array::builder(&self.shape, DataType::raw(self.width.into()).ok()?)
            .chunks(&self.chunks)
            .compressor(Compressor::NONE)
            .fortran_order(self.fortran_order);
        if let Some(shards) = &self.shards {
            builder = builder.shards(shards);
        }
        let config = Config::default().with_limits(limits()).with_threads(1);
        accepted(builder.create(Location::new(MemoryStore::new()).with_config(config)))
    }
}

/// What NumPy takes along one axis.
enum Axis {
    One(i128),
    List(Vec<i128>),
    Slice { first: i128, step: i128, count: i128 },
}

impl Axis {
    fn new(text: &str, length: i128) -> Option<Self> {
        let number = |text: &str| text.trim().parse::<i128>().ok();
        let from_start = |index: i128| if index < 0 { index + length } else { index };
        let element = |text| number(text).map(from_start).filter(|at| (0..length).contains(at));
        if let Some(list) = text.strip_prefix('[') {
            let items = list.strip_suffix(']')?.trim().split_terminator(',');
            return items.map(element).collect::<Option<_>>().map(Self::List);
        }
        if !text.contains(':') {
            return element(text).map(Self::One);
        }
        let mut parts = text.split(':').map(number);
        let [start, stop, step] = [(); 3].map(|()| parts.next().flatten());
        let step = Some(step.unwrap_or(1)).filter(|&step| step != 0)?;
        let (near, far) = if step > 0 { (0, length) } else { (length - 1, -1) };
        let clamp = |index| from_start(index).clamp(near.min(far), near.max(far));
        let (first, stop) = (start.map_or(near, clamp), stop.map_or(far, clamp));
        let count = ((stop - first + step - step.signum()) / step).max(0);
        Some(Self::Slice { first, step, count })
    }

    /// Its length in the result, if it has one.
    fn length(&self) -> Option<u64> {
        match self {
            Self::One(_) => None,
            Self::List(list) => Some(list.len() as u64),
            Self::Slice { count, .. } => Some(*count as u64),
        }
    }

    fn indices(&self) -> Vec<i128> {
        match *self {
            Self::One(index) => vec![index],
            Self::List(ref list) => list.clone(),
            Self::Slice { first, step, count } => (0..count).map(|k| first + k * step).collect(),
        }
    }
}

/// The meaning of a selection that is known to parse, with lists as in `ix_`.
fn numpy(text: &str, shape: &[u64]) -> Option<Vec<Axis>> {
    let mut parts = Vec::<String>::new();
    for piece in text.trim().split_terminator(',') {
        match parts.last_mut().filter(|last| last.contains('[') && !last.contains(']')) {
            Some(list) => *list += &format!(",{}", piece.trim()),
            None => parts.push(piece.trim().replace('…', "...")),
        }
    }
    let gap = parts.iter().position(|part| part == "...").unwrap_or(parts.len());
    parts.retain(|part| part != "...");
    parts.splice(gap..gap, vec![":".into(); shape.len().checked_sub(parts.len())?]);
    parts.iter().zip(shape).map(|(part, &length)| Axis::new(part, length.into())).collect()
}

/// Where each selected element lies in C order.
fn positions(axes: &[Axis], shape: &[u64]) -> Vec<usize> {
    if axes.iter().any(|axis| axis.length() == Some(0)) {
        return Vec::new();
    }
    axes.iter().zip(shape).fold(vec![0], |outer, (axis, &length)| {
        let indices = axis.indices();
        let row = |at: usize| indices.iter().map(move |&it| at * length as usize + it as usize);
        outer.into_iter().flat_map(row).collect()
    })
}
