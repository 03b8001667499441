//! Loops that the compiler vectorises, built for AVX2 too and chosen at run time.
#![allow(unsafe_code)]

use bytemuck::Pod;

/// Maps each `A` of `input` to a `B` of `output`, and says whether `each` was sure of them all.
#[inline]
pub(crate) fn map<A: Pod, B: Pod>(
    input: &[u8],
    output: &mut [u8],
    each: impl Fn(A) -> (B, bool),
) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, which is all that the function asks.
        return unsafe { map_avx2(input, output, each) };
    }
    map_anywhere(input, output, each)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn map_avx2<A: Pod, B: Pod>(
    input: &[u8],
    output: &mut [u8],
    each: impl Fn(A) -> (B, bool),
) -> bool {
    map_anywhere(input, output, each)
}

#[inline(always)]
fn map_anywhere<A: Pod, B: Pod>(
    input: &[u8],
    output: &mut [u8],
    each: impl Fn(A) -> (B, bool),
) -> bool {
    let mut all_sure = true;
    let slots = output.chunks_exact_mut(size_of::<B>());
    for (value, slot) in input.chunks_exact(size_of::<A>()).zip(slots) {
        let (result, is_sure) = each(bytemuck::pod_read_unaligned(value));
        slot.copy_from_slice(bytemuck::bytes_of(&result));
        all_sure &= is_sure;
    }
    all_sure
}

/// Evaluates `$body` with `$T` as the processor's type for an `IntFormat`, if it has one.
macro_rules! with_integer {
    ($format:expr, $T:ident => $body:expr, else $otherwise:expr) => {
        with_integer!(@ $format, $T, $body, $otherwise,
            INT8 i8, INT16 i16, INT32 i32, INT64 i64, UINT8 u8, UINT16 u16, UINT32 u32, UINT64 u64)
    };
    (@ $format:expr, $T:ident, $body:expr, $otherwise:expr, $($name:ident $type:ty),*) => {
        match $format {
            $(zarr_dtype::IntFormat::$name => {
                type $T = $type;
                $body
            })*
            _ => $otherwise,
        }
    };
}

/// Evaluates `$body` with `$T` as the processor's type for a `FloatFormat`, if it has one.
macro_rules! with_float {
    ($format:expr, $T:ident => $body:expr, else $otherwise:expr) => {
        match $format {
            zarr_dtype::FloatFormat::FLOAT32 => {
                type $T = f32;
                $body
            }
            zarr_dtype::FloatFormat::FLOAT64 => {
                type $T = f64;
                $body
            }
            _ => $otherwise,
        }
    };
}

pub(crate) use {with_float, with_integer};
