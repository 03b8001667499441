//! No window that safe code can make leads outside its buffer.

use zarr_buffer::{Elements, ElementsRef, ErrorKind, Indices, Source, Swap, Target, Window};
use zarr_dtype::DataType;

/// The window of the last cell of `whole`, whose cells have this length. It needs no buffer to make.
fn last_part(whole: Window, length: u64) -> Window {
    let element = ElementsRef::from_bytes(&[0], &DataType::UINT8).unwrap();
    let grid = |_, index| if index < length { (0, 0..length) } else { (1, length..u64::MAX) };
    Source::repeating(whole, element).unwrap().split(grid).last().unwrap().1.window().clone()
}

#[test]
fn the_window_of_a_part_does_not_fit_a_buffer_of_its_own_size() {
    // Counted in bytes, this position wraps around to just before the buffer.
    let far = (usize::MAX / 8) as u64;
    let windows = [
        last_part(Window::all(&[far + 1]).unwrap(), far),
        last_part(Window::all(&[2]).unwrap(), 1),
        last_part(Window::new(&[9], [Indices::List(vec![0, 8])]).unwrap(), 5),
        last_part(Window::points(&[9], [[0], [8]]).unwrap(), 5),
    ];
    for window in windows {
        assert_eq!(window.element_count(), 1);
        let mut bytes = [0; 8];
        let error = Target::from_bytes(window.clone(), &mut bytes, &DataType::UINT64).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch);
        let element = ElementsRef::from_bytes(&bytes, &DataType::UINT64).unwrap();
        assert_eq!(Source::new(window, element).unwrap_err().kind(), ErrorKind::Mismatch);
    }
}

#[test]
fn a_target_takes_nothing_from_a_chunk_that_it_does_not_fit() {
    let mut buffer = [9; 4];
    let window = Window::new(&[2, 3], [Indices::range(0..2), Indices::List(vec![2, 1])]).unwrap();
    let mut target = Target::from_bytes(window, &mut buffer, &DataType::UINT8).unwrap();
    let chunk = [0, 1, 2, 3, 4, 5];
    let mut wide = Elements::zeroed(&DataType::UINT16, 6).unwrap();
    let refusals = [
        target.reborrow().copy_from(&chunk, &[6], 0, Swap::None),
        target.reborrow().copy_from(&chunk, &[3, 2], 0, Swap::None),
        target.reborrow().copy_from(&chunk[..5], &[2, 3], 0, Swap::None),
        target.reborrow().copy_from(&chunk[2..], &[2, 3], 2, Swap::None),
        target.reborrow().copy_from(&chunk, &[2, 3], usize::MAX, Swap::None),
        target.reborrow().copy_from(&chunk, &[2, 3], 0, Swap::Two),
        target.reborrow().take_from(&mut wide, &[2, 3]),
        target.reborrow().transposed(&[0, 0]).map(drop),
        target.reborrow().transposed(&[1]).map(drop),
    ];
    for refusal in refusals {
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Mismatch);
    }
    let error = target.reborrow().copy_from(&chunk, &[u64::MAX, 3], 0, Swap::None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    target.copy_from(&chunk[1..], &[2, 3], 1, Swap::None).unwrap();
    assert_eq!(buffer, [2, 1, 5, 4]);
}

#[test]
fn a_source_changes_nothing_in_a_chunk_of_another_size_or_type() {
    let mut words = Elements::new(&DataType::STRING);
    words.push(b"word").unwrap();
    let source = Source::new(Window::points(&[3], [[2]]).unwrap(), words.view()).unwrap();
    for (data_type, count) in [(DataType::STRING, 2), (DataType::UINT64, 3)] {
        let mut chunk = Elements::zeroed(&data_type, count).unwrap();
        assert_eq!(source.copy_to(&mut chunk, &[3]).unwrap_err().kind(), ErrorKind::Mismatch);
    }
    let mut chunk = Elements::zeroed(&DataType::STRING, 3).unwrap();
    source.copy_to(&mut chunk, &[3]).unwrap();
    assert_eq!(Vec::from_iter(chunk.view().iter()), [&b""[..], b"", b"word"]);
}
