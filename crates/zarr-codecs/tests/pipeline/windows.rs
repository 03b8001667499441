//! No window that safe code can make leads outside its buffer.

use zarr_codecs::{CodecErrorKind, ElementsRef, Indices, Source, Target, Window};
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
        assert_eq!(error.kind(), CodecErrorKind::Mismatch);
        let element = ElementsRef::from_bytes(&bytes, &DataType::UINT64).unwrap();
        assert_eq!(Source::new(window, element).unwrap_err().kind(), CodecErrorKind::Mismatch);
    }
}
