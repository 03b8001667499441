//! Where files have no modes, a copy takes its permissions from the folder that it is in.

use std::path::Path;

use zarr_array::Result;

use crate::copy::job::Job;

pub(super) fn is_source_private(_: &Job, _: &Path) -> Result<bool> {
    Ok(false)
}

pub(super) fn mode(_: &Path) -> Result<u32> {
    Ok(0)
}

pub(super) fn shut(_: &Path) -> Result<()> {
    Ok(())
}

pub(super) fn settle_folder(_: &Path, _: Option<u32>, _: Option<&Path>, _: &Job) -> Result<()> {
    Ok(())
}

pub(super) fn settle_archive(_: &Path, _: &Path, _: &Job) -> Result<()> {
    Ok(())
}

pub(super) fn mirror(_: &Path, _: &Path) -> Result<()> {
    Ok(())
}
