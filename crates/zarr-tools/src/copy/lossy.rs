//! Whether a lossy compressor would change which elements of an array are missing.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use zarr_array::{Error, ErrorKind, Result};
use zarr_codecs::Source;
use zarr_conventions::cf::Packing;

use super::array::ArrayCopy;
use super::memory::Budget;
use super::pass::ArrayPass;
use crate::convert::masks::{is_nan, meant_mask};
use crate::progress::ProgressTracker;

/// Tries the copy in memory, a box at a time. Such a codec may turn a NaN or a mask value into a
/// number, or a number into the mask value, and only the data can tell.
pub(super) fn keeps_masks(copy: &ArrayCopy, budget: Budget) -> Result<bool> {
    let target = copy.target.metadata();
    let packing = Packing::of(target).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
    let Some(packing) = packing else { return Ok(true) };
    let mask = meant_mask(target).filter(|mask| !is_nan(mask));
    let has_mask_value = mask.is_some() || !packing.missing().is_empty();
    let is_missing = |element: &[u8]| {
        packing.unpack(element).is_none() || mask.as_ref().is_some_and(|it| it.bytes() == element)
    };
    // A box is held as it was, and as it is read back.
    let Some(pass) = ArrayPass::direct(copy, 2, budget)? else { return Ok(true) };
    let are_kept = &AtomicBool::new(true);
    pass.for_all_tasks(&ProgressTracker::silent(), |transfer, cells| async move {
        if !are_kept.load(Relaxed) {
            return Ok(());
        }
        let extent = transfer.extent_of(&cells);
        let before = transfer.read(&extent).await?;
        let has_missing = before.view().iter().any(is_missing);
        if !has_mask_value && !has_missing {
            return Ok(());
        }
        let trial = transfer.in_memory()?.to;
        match trial.write_box(&Source::new(trial.window_onto(&extent)?, before.view())?).await {
            // Some codecs refuse a NaN.
            Err(_) if has_missing => {
                are_kept.store(false, Relaxed);
                return Ok(());
            }
            written => written?,
        }
        let after = trial.read_box(&extent).await?;
        let mut pairs = before.view().iter().zip(after.view().iter());
        are_kept.fetch_and(pairs.all(|(old, new)| is_missing(old) == is_missing(new)), Relaxed);
        Ok(())
    })?;
    Ok(are_kept.load(Relaxed))
}
