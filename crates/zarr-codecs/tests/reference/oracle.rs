//! The pipeline's fast paths give what the reference gives.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Map, json};
use zarr_codecs::reference::{Chain, Element};
use zarr_codecs::{ChunkSpec, Coalescing, CodecError, Elements, Pipeline, Registry, Scratch};
use zarr_codecs::{Source, Target, Window};
use zarr_dtype::{DataType, Kind};
use zarr_fill::FillValue;
use zarr_json::{Limits, Report};

use crate::strategies::{Case, cases, elements, windows};
use crate::{bind, codec, combinations, flat_index, reordered};

impl Case {
    fn fill_value(&self) -> FillValue {
        FillValue::new(self.data_type.clone(), &reordered(&self.fill, &self.data_type)).unwrap()
    }

    fn try_pipeline(&self) -> Option<Pipeline> {
        let (codecs, chunk) =
            ((&self.codecs).into(), ChunkSpec::new(&self.shape, self.fill_value()));
        let (registry, limits) = (Registry::default(), Limits::default());
        Pipeline::from_v3(&codecs, chunk, &registry, &limits, &mut Report::default()).ok()
    }

    fn both(&self) -> (Chain, Pipeline) {
        (bind(&self.codecs, &self.shape, &self.fill_value()).unwrap(), self.try_pipeline().unwrap())
    }

    fn whole(&self) -> Window {
        Window::all(&self.shape).unwrap()
    }

    fn buffer(&self, elements: &[Element]) -> Elements {
        let mut buffer = Elements::new(&self.data_type);
        elements.iter().for_each(|it| buffer.push(&reordered(it, &self.data_type)).unwrap());
        buffer
    }

    /// The elements that `decode` puts in a target onto `window`.
    fn read(
        &self,
        window: Window,
        decode: impl FnOnce(Target<'_>, &mut Scratch) -> Result<(), CodecError>,
    ) -> Option<Vec<Element>> {
        let stale = vec![0x55; self.data_type.size().unwrap_or(1)];
        let mut buffer = self.buffer(&vec![stale; window.element_count() as usize]);
        decode(Target::new(window, &mut buffer).unwrap(), &mut Scratch::default()).ok()?;
        Some(buffer.view().iter().map(|it| reordered(it, &self.data_type)).collect())
    }

    fn encode_whole(&self, pipeline: &Pipeline) -> Option<Vec<u8>> {
        let buffer = self.buffer(&self.elements);
        let source = Source::new(self.whole(), buffer.view()).unwrap();
        pipeline
            .encode_always(None, &source, &mut Scratch::default(), |it| it.unwrap().to_vec())
            .ok()
    }
}

/// Decodes from just the ranges that the plan asks for.
fn by_plan(
    pipeline: &Pipeline,
    stored: &[u8],
    gap: u64,
    target: Target<'_>,
    scratch: &mut Scratch,
) -> Result<(), CodecError> {
    let mut requests = pipeline.plan(stored.len() as u64, target, Coalescing::new(gap, 1 << 10))?;
    while let Some(request) = requests.pop() {
        let bytes = &stored[request.range().start as usize..request.range().end as usize];
        requests.extend(request.answer_with(scratch, |buffer| {
            buffer.copy_from_slice(bytes);
            Ok::<_, CodecError>(())
        })?);
    }
    Ok(())
}

/// A case, and a window onto the part of its chunk that lies inside the array.
fn cases_with_windows() -> impl Strategy<Value = (Case, (Window, Vec<Vec<u64>>))> {
    cases().prop_flat_map(|case| {
        let inside = |&length: &u64| prop_oneof![3 => Just(length), 1 => 1..=length];
        let windows = Vec::from_iter(case.shape.iter().map(inside)).prop_flat_map(windows);
        (Just(case), windows)
    })
}

fn changes() -> impl Strategy<Value = (Case, Window, Vec<Vec<u64>>, Vec<Element>)> {
    cases_with_windows().prop_flat_map(|(case, (window, positions))| {
        let (count, fill) = (positions.len(), case.fill.clone());
        let values =
            prop_oneof![3 => vec(elements(&case.data_type), count), 1 => Just(vec![fill; count])];
        (Just(case), Just(window), Just(positions), values)
    })
}

/// `scale_offset` alone, on any type of number, with any settings and a run of any one value.
fn arithmetic() -> impl Strategy<Value = Case> {
    let numbers = DataType::named().filter(|it| matches!(it.kind(), Kind::Int(_) | Kind::Float(_)));
    let bits = || prop_oneof![any::<u64>(), 0..9_u64, (-9..0_i64).prop_map(i64::cast_unsigned)];
    let settings = [prop::option::of(bits()), prop::option::of(bits())];
    let parts = (select(Vec::from_iter(numbers)), settings, bits(), select(&[1, 1100][..]));
    parts.prop_map(|(data_type, [offset, scale], value, count)| {
        let element = |bits: u64| {
            let bits = match data_type.kind() {
                Kind::Int(format) => format.wrap(bits.into()),
                // What arithmetic does to a NaN's payload and sign is up to the processor.
                Kind::Float(format) if format.decode(bits).is_nan() => format.nan().unwrap(),
                Kind::Float(format) => bits & (u64::MAX >> (64 - format.bits())),
                _ => unreachable!(),
            };
            bits.to_le_bytes()[..data_type.size().unwrap()].to_vec()
        };
        let spelled =
            |bits| FillValue::new(data_type.clone(), &reordered(&element(bits), &data_type));
        let settings = [("offset", offset), ("scale", scale)].into_iter();
        let settings: Map<_, _> = settings
            .filter_map(|(name, bits)| {
                Some((name.into(), spelled(bits?).unwrap().to_v3().unwrap()))
            })
            .collect();
        let codecs = json!([
            codec("scale_offset", settings.into()),
            codec("bytes", json!({"endian": "little"}))
        ]);
        let (fill, elements) = (element(offset.unwrap_or(0)), vec![element(value); count]);
        Case { data_type: data_type.clone(), shape: vec![count as u64], codecs, fill, elements }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..Default::default() })]

    #[test]
    fn a_whole_chunk_is_encoded_to_the_same_bytes(case in cases()) {
        let (reference, pipeline) = case.both();
        let stored = reference.encode(case.elements.clone()).unwrap();
        prop_assert_eq!(&reference.decode(stored.clone()).unwrap(), &case.elements);
        prop_assert_eq!(&case.encode_whole(&pipeline).unwrap(), &stored);

        let again = pipeline.reencode(&stored, &mut Scratch::default(), |it| it.map(Vec::from));
        let is_fill = case.elements.iter().all(|it| *it == case.fill);
        prop_assert_eq!(again.unwrap(), (!is_fill).then_some(stored));
    }

    #[test]
    fn a_window_is_decoded_to_the_same_elements((case, (window, positions)) in cases_with_windows(), gap in 0..40_u64) {
        let (reference, pipeline) = case.both();
        let stored = reference.encode(case.elements.clone()).unwrap();
        let expected = Some(positions.iter().map(|at| case.elements[flat_index(at, &case.shape)].clone()).collect());
        prop_assert_eq!(&case.read(window.clone(), |target, scratch| pipeline.decode(&stored, target, scratch)), &expected);
        prop_assert_eq!(&case.read(window, |target, scratch| by_plan(&pipeline, &stored, gap, target, scratch)), &expected);
    }

    #[test]
    fn a_partial_write_changes_just_its_elements((case, window, positions, values) in changes(), is_stored: bool) {
        let (reference, pipeline) = case.both();
        let missing = vec![case.fill.clone(); case.elements.len()];
        let old = is_stored.then(|| reference.encode(case.elements.clone()).unwrap());
        let mut expected = if is_stored { case.elements.clone() } else { missing.clone() };
        for (at, value) in positions.iter().zip(&values) {
            expected[flat_index(at, &case.shape)] = value.clone();
        }

        let (buffer, inside) = (case.buffer(&values), combinations(window.array_shape().iter().map(|&it| 0..it)));
        let source = Source::new(window, buffer.view()).unwrap();
        let new = pipeline.encode(old.as_deref(), &source, &mut Scratch::default(), |it| it.map(Vec::from));
        let found = new.unwrap().map_or(missing, |stored| reference.decode(stored).unwrap());
        // What lies past the array's edge may be anything.
        for at in inside.iter().map(|at| flat_index(at, &case.shape)) {
            prop_assert_eq!(&found[at], &expected[at], "element {}", at);
        }
    }

    #[test]
    fn a_changed_chunk_is_refused_or_decoded_alike(case in cases(), at: Index, change in 0..10_u8) {
        let (reference, pipeline) = case.both();
        let mut stored = reference.encode(case.elements.clone()).unwrap();
        let at = at.index(stored.len());
        match change {
            0..8 => stored[at] ^= 1 << change,
            8 => stored.truncate(at),
            _ => stored.insert(at, 0),
        }
        let expected = reference.decode(stored.clone()).ok();
        prop_assert_eq!(&case.read(case.whole(), |target, scratch| pipeline.decode(&stored, target, scratch)), &expected);
        prop_assert_eq!(&case.read(case.whole(), |target, scratch| by_plan(&pipeline, &stored, 0, target, scratch)), &expected);
    }

    #[test]
    fn arithmetic_rounds_and_overflows_alike(case in arithmetic()) {
        let (reference, pipeline) = (bind(&case.codecs, &case.shape, &case.fill_value()).ok(), case.try_pipeline());
        prop_assert_eq!(pipeline.is_some(), reference.is_some());
        if let Some((reference, pipeline)) = reference.zip(pipeline) {
            prop_assert_eq!(case.encode_whole(&pipeline), reference.encode(case.elements.clone()).ok());
            let stored = case.elements.concat();
            let found = case.read(case.whole(), |target, scratch| pipeline.decode(&stored, target, scratch));
            prop_assert_eq!(found, reference.decode(stored).ok());
        }
    }
}
