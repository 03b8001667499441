//! A cap on one allocation. Memory that is never touched would escape libFuzzer's own cap.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// Far more than any input can justify under the limits that the checks set.
const CAP: usize = 64 << 20;

/// The system's allocator, which aborts when it is asked for more than 64 MiB at once.
#[derive(Debug)]
pub struct Capped;

fn check(size: usize) {
    if size > CAP {
        eprintln!("{size} bytes were asked for at\n{}", std::backtrace::Backtrace::force_capture());
        std::process::abort();
    }
}

// SAFETY: every call goes to `System` as it is.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        // SAFETY: as above, and `old` came from `System`.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}
