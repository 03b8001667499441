//! Adding smaller levels to OME-Zarr images, in place.
//!
//! Each level is made from the one before it. An image's attributes are changed last, once all of its
//! new levels and those of its labels are whole.

mod level;
mod pixels;
mod place;
mod plan;

use std::ops::ControlFlow;

use zarr_array::lock::LockKind;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Location, Node, Result, UseConsolidated};

use self::plan::{ImagePlan, NewLevels};
use crate::images::StoredImage;
use crate::progress::{ProgressCallback, ProgressTracker, with_own_room};
use crate::{Progress, ProgressUnit};

/// Adds levels of lower resolution to an OME-Zarr image and to its labels, or to each image of a plate.
///
/// A new pixel is the mean of those that it covers or, in labels, the commonest of them. A run that
/// fails or is killed leaves each image with whole levels only, and the next run finishes the job.
///
/// ```
/// use serde_json::json;
/// use zarr_array::{Array, DataType, Group, Location, MemoryStore};
/// use zarr_tools::Downsampler;
///
/// let image = Location::new(MemoryStore::new());
/// let attributes = json!({"ome": {"version": "0.5", "multiscales": [{
///     "axes": [{"name": "y", "type": "space"}, {"name": "x", "type": "space"}],
///     "datasets": [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1]}]}],
/// }]}});
/// Group::builder().attributes(attributes).create(&image)?;
/// let full = Array::builder(&[2, 4], DataType::UINT8).dimension_names(["y", "x"]);
/// full.create(image.at("0"))?.write(.., [1_u8, 3, 10, 10, 5, 7, 20, 20])?;
///
/// let added = Downsampler::new(&image).levels(2).run()?;
/// assert_eq!(added[0].path().as_str(), "1");
/// assert_eq!(added[0].read::<Vec<u8>>(..)?, [4, 15]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Downsampler {
    location: Location,
    levels: Option<usize>,
    observer: ProgressCallback,
}

impl Downsampler {
    /// Starts on the image at `location`, or on all those below it. A path may name a zip file, which
    /// is then replaced whole.
    pub fn new(location: impl Into<Location>) -> Self {
        Self { location: with_own_room(location), levels: None, observer: Default::default() }
    }

    /// Sets how many levels an image is to have in all. By default they go on until a plane fits in
    /// one chunk, and in 256 by 256 pixels.
    pub fn levels(self, count: usize) -> Self {
        Self { levels: Some(count), ..self }
    }

    /// Reports the bytes of pixels that have been read. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Makes the levels, and gives their arrays. Whatever cannot be done is refused before any is made.
    pub fn run(self) -> Result<Vec<Array>> {
        let top = self.open()?;
        let images = StoredImage::find(top.clone())?;
        if images.is_empty() {
            let message =
                format!("there is no OME-Zarr image at {}: no group has multiscales", top.path());
            return Err(Error::new(ErrorKind::WrongKind, message));
        }
        let plans = images.into_iter().map(|image| ImagePlan::new(image, self.levels));
        let plans = plans.collect::<Result<Vec<_>>>()?;
        let parts = plans.iter().flat_map(|plan| &plan.parts);
        let total = parts.map(NewLevels::bytes).fold(0, u64::saturating_add);
        let tracker = self.observer.start(total, ProgressUnit::Bytes)?;
        let mut added = Vec::new();
        for plan in &plans {
            added.extend(carry_out(plan, &tracker)?);
        }
        top.site().store().flush().block_on()?;
        Ok(added)
    }

    fn open(&self) -> Result<Node> {
        let config = self.location.config().clone().with_consolidated(UseConsolidated::Never);
        let location = self.location.clone().with_config(config);
        let is_zip = location.as_path()?.is_some_and(|(path, _)| path.is_file());
        let site = if is_zip { location.open_to_edit() } else { location.open() }?;
        if !site.store().capabilities().can_write() {
            let message = "the store is read-only: `zarrkit copy` makes one that can be changed";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        site.fresh().open_node().block_on()
    }
}

fn carry_out(plan: &ImagePlan, tracker: &ProgressTracker) -> Result<Vec<Array>> {
    let mut locks = Vec::new();
    for part in plan.parts.iter().filter(|part| !part.levels.is_empty()) {
        let site = part.image.group.node().site();
        locks.push(site.try_lock(LockKind::Copying).block_on()?.ok_or_else(|| {
            let message = format!("another process is adding to the image {}", site.path());
            Error::new(ErrorKind::AlreadyExists, message)
        })?);
        part.check_unchanged()?;
    }
    for part in &plan.parts {
        part.write_chunks(tracker)?;
    }
    locks.iter().try_for_each(|lock| lock.check().block_on())?;
    plan.parts.iter().try_for_each(NewLevels::check_unchanged)?;
    let mut added = Vec::new();
    for level in plan.parts.iter().flat_map(|part| &part.levels) {
        added.push(place::save(&level.array)?);
    }
    // The image is last, so that none has a level which its labels lack.
    plan.parts.iter().rev().try_for_each(NewLevels::list)?;
    Ok(added)
}
