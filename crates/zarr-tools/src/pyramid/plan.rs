//! The levels that an image and its labels are to get, and the steps of adding them.

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, Result};
use zarr_conventions::ome::Pyramid;
use zarr_json::Json;

use super::level::{self, NewLevel};
use super::pixels::Reduction;
use super::place;
use crate::boxes::chunk_shape;
use crate::images::StoredImage;
use crate::progress::ProgressTracker;
use crate::snapshot::{Recheck, Snapshot, changed};

/// Unless told otherwise, levels are added until a plane is no longer than this.
const SMALL_PLANE: u64 = 256;

pub(super) struct ImagePlan {
    /// The image's own, and then those of each of its label images.
    pub(super) parts: Vec<NewLevels>,
}

/// What one group with multiscales is to get.
pub(super) struct NewLevels {
    pub(super) image: StoredImage,
    /// The levels that it has.
    old: Vec<Array>,
    pub(super) levels: Vec<NewLevel>,
    attributes: Json,
}

impl ImagePlan {
    /// `count` is the number of levels in all.
    pub(super) fn new(image: StoredImage, count: Option<usize>) -> Result<Self> {
        let (old, mut pyramid) = open(&image)?;
        let (path, has) = (image.group.path(), old.len());
        if let Some(count) = count.filter(|&count| count < has) {
            return Err(Error::usage(format_args!(
                "the image {path} has {has} levels already, which is more than {count}; none is removed"
            )));
        }
        let (chunk, plane) = (chunk_shape(&old[has - 1]), pyramid.plane_axes());
        let is_enough = |shapes: &[Vec<u64>]| match (count, &shapes[shapes.len() - 1]) {
            (Some(count), _) => shapes.len() == count,
            (None, last) => plane.iter().all(|&axis| last[axis] <= chunk[axis].min(SMALL_PLANE)),
        };
        let mut factors = Vec::new();
        while !is_enough(pyramid.shapes()) {
            let most = pyramid.levels().len();
            factors.push(pyramid.halve().ok_or_else(|| {
                Error::usage(format_args!(
                    "the image {path} can have at most {most} levels: the last is a single pixel"
                ))
            })?);
        }
        let (labels, is_label) = (image.labels()?, image.is_label());
        let mut parts = vec![NewLevels::new(image, old, &pyramid, factors, is_label)?];
        for label in labels {
            let (old, mut own) = open(&label)?;
            let factors = std::iter::from_fn(|| own.follow(&pyramid)).collect();
            parts.push(NewLevels::new(label, old, &own, factors, true)?);
        }
        Ok(Self { parts })
    }
}

fn open(image: &StoredImage) -> Result<(Vec<Array>, Pyramid)> {
    let levels = image.levels()?;
    let pyramid = Pyramid::new(image.image.clone(), |path| image.shape_among(&levels, path))?;
    Ok((levels, pyramid))
}

impl NewLevels {
    /// `factors` has one entry for each of the last levels of `pyramid`, which are new.
    fn new(
        image: StoredImage,
        old: Vec<Array>,
        pyramid: &Pyramid,
        factors: Vec<Vec<u64>>,
        is_label: bool,
    ) -> Result<Self> {
        let (group, model) = (image.group.node(), &old[old.len() - 1]);
        let refuse = |problem: &str| {
            Err(Error::new(ErrorKind::Unsupported, format!("the image {} {problem}", group.path())))
        };
        if group.format() == Format::Draft {
            return refuse("is in the draft of format 3: `zarrkit copy` makes one that is not");
        }
        if !factors.is_empty() && group.in_other_format().block_on()?.is_some() {
            return refuse(
                "is in both formats, and one would go out of date: run `zarrkit migrate --remove-v2` first",
            );
        }
        let described = pyramid.levels().iter().zip(pyramid.shapes()).skip(old.len());
        let mut levels = Vec::new();
        for ((level, shape), factors) in described.zip(factors) {
            let mut listed = image.image.multiscales().iter().flat_map(|it| it.levels());
            let site = image.group.at(level.path()).open()?.fresh();
            place::check_free(&site, group.format(), listed.any(|it| it.path() == level.path()))?;
            let array = level::like(model, site, shape, image.image.multiscale())?;
            let reduction = Reduction::new(model, factors, is_label)?;
            levels.push(NewLevel { array, reduction });
        }
        Ok(Self { image, old, levels, attributes: pyramid.attributes() })
    }

    fn smallest_old(&self) -> &Array {
        &self.old[self.old.len() - 1]
    }

    /// The work, as progress counts it.
    pub(super) fn bytes(&self) -> u64 {
        let arrays = self.levels.iter().map(|level| &level.array);
        let sources = [self.smallest_old()].into_iter().chain(arrays).take(self.levels.len());
        sources.map(Array::bytes_in_all).fold(0, u64::saturating_add)
    }

    /// Fails if the group's attributes are no longer those that the plan started from.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        let group = self.image.group.node();
        let now = group.site().fresh().find_in(group.format()).block_on()?;
        match now.is_some_and(|now| now.document().attributes() == group.document().attributes()) {
            true => Ok(()),
            false => Err(changed(group)),
        }
    }

    pub(super) fn write_chunks(&self, tracker: &ProgressTracker) -> Result<()> {
        let Some(first) = self.levels.first() else { return Ok(()) };
        let source = self.smallest_old();
        for level in &self.levels {
            place::claim(&level.array, source)?;
        }
        // Times that have changed may or may not mean other values, so those are read again.
        let mut attempts = 0..2;
        let mut occupied = loop {
            attempts.next().ok_or_else(|| changed(source.node()))?;
            let (snapshot, _) = Snapshot::take(source).block_on()?;
            let stored = level::occupied(source, &snapshot.stored);
            let written = first.write(&snapshot.guard(source)?, stored, tracker);
            let written = written.map_err(|error| snapshot.explain(source, error).block_on())?;
            if snapshot.check(source).block_on()? == Recheck::Same {
                break written;
            }
            place::claim(&first.array, source)?;
        };
        for pair in self.levels.windows(2) {
            occupied = pair[1].write(&pair[0].array, occupied, tracker)?;
        }
        Ok(())
    }

    /// Puts the new levels in the group's attributes.
    pub(super) fn list(&self) -> Result<()> {
        let mut group = self.image.group.node().clone();
        if !self.levels.is_empty() {
            let old = group.document().attributes().clone();
            let members = self.attributes.members()?.into_iter();
            let changes = members.filter(|(name, value)| old.get(name).as_ref() != Some(value));
            group.change_attributes(changes.map(|(name, value)| (name, Some(value))))?;
        }
        // An earlier run may have been cut short just here.
        self.old
            .iter()
            .chain(self.levels.iter().map(|level| &level.array))
            .try_for_each(place::release)
    }
}
