//! The kernels of [`portable`] with AVX2, where the processor has it.
//!
//! Number the bytes of `N` 16-byte lanes in order. Zipping the first half of the lanes with the second
//! rotates the bits of each byte's number left by one. So `log2(N)` rounds turn planes into elements,
//! and four more complete the rotation, turning elements into planes. A register has two lanes, so each
//! step handles 32 elements.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m256i, _mm256_permute2x128_si256, _mm256_unpackhi_epi8, _mm256_unpacklo_epi8,
};

use bytemuck::cast;

use super::portable;

const STEP: usize = 32;

pub(super) fn split<const N: usize>(elements: &[u8], planes: [&mut [u8]; N]) {
    if !is_x86_feature_detected!("avx2") {
        return portable::split(elements, planes);
    }
    // SAFETY: the processor has AVX2.
    unsafe { split_avx2(elements, planes) }
}

pub(super) fn join<const N: usize>(planes: [&[u8]; N], elements: &mut [u8]) {
    if !is_x86_feature_detected!("avx2") {
        return portable::join(planes, elements);
    }
    // SAFETY: the processor has AVX2.
    unsafe { join_avx2(planes, elements) }
}

pub(super) fn transpose_bits(squares: &mut [[u8; 8]]) {
    if !is_x86_feature_detected!("avx2") {
        return portable::transpose_bits(squares);
    }
    // SAFETY: the processor has AVX2.
    unsafe { transpose_bits_avx2(squares) }
}

#[target_feature(enable = "avx2")]
fn split_avx2<const N: usize>(elements: &[u8], mut planes: [&mut [u8]; N]) {
    let steps = elements.as_chunks::<STEP>().0.as_chunks::<N>().0;
    let done = steps.len() * STEP;
    for (step, input) in steps.iter().enumerate() {
        let mut vectors: [__m256i; N] = [cast([0_u8; STEP]); N];
        for k in 0..N / 2 {
            // The first 16 elements go to the low lanes, and the rest to the high lanes.
            [vectors[2 * k], vectors[2 * k + 1]] =
                swap_lanes(cast(input[k]), cast(input[k + N / 2]));
        }
        for (plane, vector) in planes.iter_mut().zip(zip(zip(zip(zip(vectors))))) {
            plane.as_chunks_mut::<STEP>().0[step] = cast(vector);
        }
    }
    if done * N < elements.len() {
        portable::split(&elements[done * N..], planes.map(|plane| &mut plane[done..]));
    }
}

#[target_feature(enable = "avx2")]
fn join_avx2<const N: usize>(planes: [&[u8]; N], elements: &mut [u8]) {
    let steps = elements.as_chunks_mut::<STEP>().0.as_chunks_mut::<N>().0;
    let done = steps.len() * STEP;
    for (step, output) in steps.iter_mut().enumerate() {
        let mut vectors: [__m256i; N] = [cast([0_u8; STEP]); N];
        for (vector, plane) in vectors.iter_mut().zip(planes) {
            *vector = cast(plane.as_chunks::<STEP>().0[step]);
        }
        for _ in 0..N.ilog2() {
            vectors = zip(vectors);
        }
        for k in 0..N / 2 {
            let [first, second] = swap_lanes(vectors[2 * k], vectors[2 * k + 1]);
            (output[k], output[k + N / 2]) = (cast(first), cast(second));
        }
    }
    if done * N < elements.len() {
        portable::join(planes.map(|plane| &plane[done..]), &mut elements[done * N..]);
    }
}

#[target_feature(enable = "avx2")]
fn transpose_bits_avx2(squares: &mut [[u8; 8]]) {
    portable::transpose_bits(squares);
}

/// Alternates the bytes of the first half of the vectors with those of the second, lane by lane.
#[inline]
#[target_feature(enable = "avx2")]
fn zip<const N: usize>(vectors: [__m256i; N]) -> [__m256i; N] {
    let mut zipped = vectors;
    for k in 0..N / 2 {
        zipped[2 * k] = _mm256_unpacklo_epi8(vectors[k], vectors[k + N / 2]);
        zipped[2 * k + 1] = _mm256_unpackhi_epi8(vectors[k], vectors[k + N / 2]);
    }
    zipped
}

/// Both low lanes, and both high lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn swap_lanes(a: __m256i, b: __m256i) -> [__m256i; 2] {
    [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
}
