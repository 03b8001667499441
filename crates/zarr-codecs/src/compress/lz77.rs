//! What the decoders of LZ4 and BloscLZ have in common.

/// Takes the rest of a length: the sum of the next bytes, up to the first that is under 255.
#[inline]
pub(crate) fn long_length(stream: &mut &[u8]) -> Option<usize> {
    let full = stream.iter().position(|byte| *byte < 255)?;
    let last = stream.split_off(..=full)?[full];
    // Neither format holds more than 2 GiB, and the limit keeps callers' sums from overflowing.
    full.checked_mul(255).filter(|len| *len <= i32::MAX as usize).map(|len| len + usize::from(last))
}

/// Continues `output` at `at` with `len` bytes that start `distance` earlier, and may overlap them.
#[inline]
pub(crate) fn repeat(output: &mut [u8], mut at: usize, distance: usize, len: usize) -> Option<()> {
    const SHORT: usize = 16;
    let from = at.checked_sub(distance).filter(|from| *from < at)?;
    let end = at.checked_add(len).filter(|end| *end <= output.len())?;
    if len <= SHORT.min(distance) && at + SHORT <= output.len() {
        // A fixed length is one instruction, and what follows overwrites the excess.
        output.copy_within(from..from + SHORT, at);
    } else if distance == 1 {
        let byte = output[from];
        output[at..end].fill(byte);
    } else {
        while at < end {
            let piece = (at - from).min(end - at);
            output.copy_within(from..from + piece, at);
            at += piece;
        }
    }
    Some(())
}
