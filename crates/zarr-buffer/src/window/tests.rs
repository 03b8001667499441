//! The fast copy against its plain version.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Indices, Window, regular_grid};
use crate::copy::{Loop, LoopNest, Swap, copy_into};

const SHAPES: [&[u64]; 7] =
    [&[], &[300], &[70, 131], &[3, 5, 7], &[17, 2, 67], &[66, 3, 9], &[2, 3, 4, 5, 3]];
const ELEMENTS: [(usize, Swap); 11] = [
    (1, Swap::None),
    (2, Swap::None),
    (2, Swap::Two),
    (3, Swap::None),
    (4, Swap::None),
    (4, Swap::Two),
    (4, Swap::Four),
    (8, Swap::Four),
    (8, Swap::Eight),
    (12, Swap::Four),
    (16, Swap::Eight),
];

/// Runs of consecutive indices, which may overlap.
fn runs(length: u64) -> impl Strategy<Value = Vec<u64>> {
    let run =
        (0..length, 1..30_u64).prop_map(move |(first, count)| first..length.min(first + count));
    prop::collection::vec(run, 0..5).prop_map(|runs| runs.into_iter().flatten().collect())
}

fn indices(length: u64) -> impl Strategy<Value = Indices> {
    let run = (0..length, prop_oneof![-3..0_i64, 1..4_i64]).prop_map(move |(first, step)| {
        let room = if step > 0 { length - first } else { first + 1 };
        Indices::Run { first, step, count: room.div_ceil(step.unsigned_abs()) }
    });
    let list = prop::collection::vec(0..length, 0..6).prop_map(Indices::List);
    prop_oneof![6 => Just(Indices::range(0..length)), 2 => run, 1 => list, 1 => runs(length).prop_map(Indices::List)]
}

fn windows() -> impl Strategy<Value = (Window, Vec<usize>)> {
    prop::sample::select(&SHAPES[..]).prop_flat_map(|shape| {
        let axes: Vec<_> = shape.iter().map(|&length| indices(length)).collect();
        let order = Just((0..shape.len()).collect::<Vec<_>>()).prop_shuffle();
        (axes.prop_map(|axes| Window::new(shape, axes).unwrap()), order)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..Default::default() })]

    #[test]
    fn the_kernel_copies_what_the_plain_loops_do(
        (window, order) in windows(),
        (width, swap) in prop::sample::select(&ELEMENTS[..]),
        is_write: bool,
        is_fill in prop::bool::weighted(0.15),
        misalignment in 0..8_usize,
    ) {
        let window = window.transposed(&order).unwrap();
        let mut sizes = [window.bounds.iter().product(), window.element_count()].map(|n: u64| n as usize * width);
        let mut nest = window.loops(&window.bounds).unwrap();
        if is_write {
            nest = nest.reversed();
            sizes.reverse();
        }
        if is_fill {
            nest = nest.repeating_first();
        }
        let source: Vec<u8> = (0..sizes[0] + misalignment).map(|n| (n * 31 + n / 251) as u8).collect();
        let source = &source[misalignment..];

        let mut expected = vec![0xAA; sizes[1]];
        nest.for_each(|from, to| {
            let element = &mut expected[to * width..][..width];
            element.copy_from_slice(&source[from * width..][..width]);
            element.chunks_mut(swap as usize).for_each(<[u8]>::reverse);
        });
        let mut actual = vec![0xAA; sizes[1] + misalignment];
        copy_into(nest, source, &mut actual[misalignment..], width, swap).unwrap();
        prop_assert!(actual[misalignment..] == expected);
    }

    #[test]
    fn a_list_keeps_each_index_in_its_place_and_its_repeats_in_order(list in runs(40), side in 1..50_u64) {
        let window = Window::new(&[40], [Indices::List(list.clone())]).unwrap();
        prop_assert_eq!(window.is_complete(), (0..40).all(|index| list.contains(&index)));
        prop_assert_eq!(window.reach(), [list.iter().max().map_or(0, |index| index + 1)]);
        let (cell, mut found) = ([side], Vec::new());
        let parts = window.split(regular_grid(&cell), 1);
        prop_assert!(parts.len() as u64 <= window.most_cells(&cell));
        for (at, part) in parts {
            part.loops(&cell).unwrap().for_each(|from, to| found.push((at[0] * side + from as u64, to)));
        }
        let mut expected: Vec<_> = list.into_iter().zip(0..).collect();
        expected.sort_by_key(|(index, _)| index / side);
        prop_assert_eq!(found, expected);
    }

    /// Writing from many threads is sound only because of this.
    #[test]
    fn the_parts_of_a_window_have_each_position_once((window, _) in windows(), side in 1..40_u64, runs in 1..9_usize) {
        let cell = vec![side; window.bounds.len()];
        let mut uses = vec![0; window.element_count() as usize];
        for (_, part) in window.split(regular_grid(&cell), runs) {
            part.loops(&cell).unwrap().for_each(|_, to| uses[to] += 1);
        }
        prop_assert!(uses.iter().all(|&count| count == 1));
    }
}

#[test]
fn a_copy_whose_end_would_wrap_around_to_its_start_is_not_followed() {
    let loops = [Loop::even(5, 0, isize::MAX / 2 + 1)].into_iter().collect();
    assert!(copy_into(LoopNest { from: 0, to: 0, loops }, &[1], &mut [0], 1, Swap::None).is_err());
}

#[test]
fn a_target_in_the_other_byte_order_gets_it_from_any_source() {
    let (kind, shape) = (zarr_dtype::DataType::UINT16, [2]);
    let filled = |fill: &dyn Fn(crate::Target<'_>)| {
        let mut bytes = [0; 4];
        let target = crate::Target::from_bytes(Window::all(&shape).unwrap(), &mut bytes, &kind);
        fill(target.unwrap().with_swap(Swap::Two).unwrap());
        bytes
    };
    assert_eq!(
        filled(&|it| it.copy_from(&[1, 2, 3, 4], &shape, 0, Swap::None).unwrap()),
        [2, 1, 4, 3]
    );
    assert_eq!(
        filled(&|it| it.copy_from(&[1, 2, 3, 4], &shape, 0, Swap::Two).unwrap()),
        [1, 2, 3, 4]
    );
    let value = zarr_fill::FillValue::new(kind.clone(), &[1, 2]).unwrap();
    assert_eq!(filled(&|it| it.fill(&value).unwrap()), [2, 1, 2, 1]);
    filled(&|mut it| assert!(it.memory_for(&shape, 0..2).is_none()));
}
