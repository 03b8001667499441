//! Making the arrays of a dataset longer, such that readers see all of them grow or none.
//!
//! The new elements are written outside the stored shapes. Each array's document then gets its new
//! shape, and the consolidated metadata gets them all in one write. A dataset that has none is given
//! a [`Pin`] meanwhile.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use zarr_array::hierarchy::Site;
use zarr_array::lock::{LockKind, NodeLock};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, NodePath, Result};
use zarr_conventions::nczarr;
use zarr_json::{Report, quote};
use zarr_meta::{Consolidated, NodeDocument, NodeKind};
use zarr_store::Change;

use super::pin::Pin;
use super::{Pending, Place, Sample, disk, keys, unfinished};
use crate::copy::array::resized;
use crate::copy::job::Job;
use crate::copy::source::SourceState;

/// A store that has been migrated may have documents in both.
const FORMATS: [Format; 2] = [Format::V2, Format::V3];

/// An append, as its journal has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::copy) struct Growth {
    job: String,
    source: SourceState,
    dimension: String,
    arrays: Vec<Grown>,
    pin: Option<Pin>,
    /// Whether all the new elements are stored, so that it is to be finished and not undone.
    pub(in crate::copy) is_written: bool,
}

/// The lengths of one axis of the array at a path from the destination.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::copy) struct Grown {
    pub(in crate::copy) path: String,
    pub(in crate::copy) axis: usize,
    pub(in crate::copy) old: u64,
    pub(in crate::copy) new: u64,
    /// Some of the new elements, once they are stored. There is none if all are the fill value.
    pub(in crate::copy) sample: Option<Sample>,
}

impl Growth {
    pub(in crate::copy) fn new(job: &Job, dimension: &str, arrays: Vec<Grown>) -> Self {
        Self {
            job: job.id.clone(),
            source: job.source.state.clone(),
            dimension: dimension.to_owned(),
            arrays,
            pin: None,
            is_written: false,
        }
    }

    /// Whether it is of the same source as `job`, in the same state, and along `dimension`.
    pub(in crate::copy) fn is_for(&self, job: &Job, dimension: &str) -> bool {
        self.job == job.id
            && self.dimension == dimension
            && job.source.check_same_as(&self.source).is_ok()
    }

    /// Keeps other changes of the arrays' shapes away.
    pub(in crate::copy) fn lock(&self, place: &Place) -> Result<Vec<NodeLock>> {
        let lock = |array: &Grown| array.site(place)?.lock(LockKind::Reshaping).block_on();
        self.arrays.iter().map(lock).collect()
    }

    /// Has `write` store the new elements and give each array's sample, and then makes them part of
    /// the dataset. After a failure the dataset is as it was, or else the error says how to go on.
    pub(in crate::copy) fn run(
        mut self,
        place: &Place,
        write: impl FnOnce() -> Result<Vec<Option<Sample>>>,
    ) -> Result<()> {
        if let Err(error) = self.grow(place, write) {
            // What is not undone here is settled by the next run.
            _ = self.undo(place);
            return Err(if self.is_written { unfinished(error) } else { error });
        }
        self.publish(place).map_err(unfinished)?;
        Ok(place.site.store().flush().block_on()?)
    }

    fn grow(
        &mut self,
        place: &Place,
        write: impl FnOnce() -> Result<Vec<Option<Sample>>>,
    ) -> Result<()> {
        self.record(place)?;
        place.open_work()?;
        // A program that shrinks an array need not erase what it cuts off.
        self.erase(place)?;
        self.arrays.iter_mut().zip(write()?).for_each(|(array, sample)| array.sample = sample);
        if self.arrays.len() > 1
            && let Some((pin, consolidated)) = Pin::plan(&place.site)?
        {
            self.pin = Some(pin.clone());
            self.record(place)?;
            pin.set(&place.site, consolidated)?;
        }
        disk::sync(&place.site)?;
        self.is_written = true;
        self.record(place)?;
        self.reshape(place, |array| (array.old, array.new))
    }

    /// Finishes it if it can be finished, and otherwise undoes it.
    pub(super) fn settle(mut self, place: &Place) -> Result<Self> {
        let _locks = self.lock(place)?;
        if !self.is_written {
            self.undo(place)?;
        } else if let Some(changed) = self.first_changed(place)? {
            self.give_up(place, changed)?;
        } else {
            self.reshape(place, |array| (array.old, array.new))?;
            self.publish(place)?;
        }
        Ok(self)
    }

    /// The first array that another writer has left without its new elements.
    fn first_changed(&self, place: &Place) -> Result<Option<Grown>> {
        for array in &self.arrays {
            let Some((length, stored)) = array.stored(place)? else { continue };
            let has_sample = array.sample.as_ref().map_or(Ok(true), |it| it.is_in(&stored))?;
            if !has_sample || length != array.old && length < array.new {
                return Ok(Some(array.clone()));
            }
        }
        Ok(None)
    }

    /// Whether its arrays have all grown, or none, or have all been resized alike by others.
    pub(super) fn is_whole(&self, place: &Place) -> Result<bool> {
        let mut gains = BTreeSet::new();
        for array in self.arrays.iter().filter(|it| self.is_written && it.old != it.new) {
            let Some((length, _)) = array.stored(place)? else { continue };
            gains.insert((length != array.new).then(|| length.wrapping_sub(array.old)));
        }
        Ok(gains.len() <= 1)
    }

    /// Leaves the arrays as long as others have made them, since they have `changed` one.
    fn give_up(&mut self, place: &Place, changed: Grown) -> Result<()> {
        if !self.is_whole(place)? {
            let (path, dimension) = (quote(&changed.path), quote(&self.dimension));
            let message = format!(
                "an interrupted append cannot be finished, since {path} has been changed after it: \
                 first resize the arrays along {dimension} to one length, such as their old {}",
                changed.old
            );
            return Err(Error::new(ErrorKind::Changed, message));
        }
        self.erase(place)?;
        for array in &mut self.arrays {
            array.new = array.stored(place)?.map_or(array.old, |(length, _)| length);
        }
        self.is_written = false;
        self.publish(place)
    }

    fn undo(&mut self, place: &Place) -> Result<()> {
        if self.is_written {
            self.reshape(place, |array| (array.new, array.old))?;
            let unwritten = Self { is_written: false, ..self.clone() };
            unwritten.record(place)?;
            *self = unwritten;
        }
        self.erase(place)?;
        self.close(place)
    }

    /// The journal goes last, since a run that fails after that would be done a second time.
    fn close(&self, place: &Place) -> Result<()> {
        self.pin.iter().try_for_each(|pin| pin.remove(&place.site))?;
        keys::wipe(&place.work(), &[])?;
        place.close()
    }

    fn record(&self, place: &Place) -> Result<()> {
        place.record(&Pending::Append(self.clone()))
    }

    /// Erases whatever lies where the new elements go, but outside the shapes that are stored now.
    fn erase(&self, place: &Place) -> Result<()> {
        for array in &self.arrays {
            let Some((length, stored)) = array.stored(place)? else { continue };
            let mut kept = stored.shape().to_vec();
            kept[array.axis] = length;
            stored.erase_outside(&kept).block_on()?;
        }
        Ok(())
    }

    /// Gives each array that has the first of its `lengths` the second. They go side by side, so
    /// that the shapes disagree for as short a time as can be.
    fn reshape(&self, place: &Place, lengths: fn(&Grown) -> (u64, u64)) -> Result<()> {
        let mut documents = Vec::new();
        for array in &self.arrays {
            let site = array.site(place)?;
            for format in FORMATS {
                let is_there = site.find_in(format).block_on()?.is_some_and(|it| it.is_array());
                documents.extend(is_there.then(|| (site.clone(), format, array)));
            }
        }
        let all = place.site.look_up(documents, |(site, format, array)| async move {
            set_length(&site, format, array.axis, lengths(array)).await
        });
        all.block_on().into_iter().collect()
    }

    /// Brings all that repeats the arrays' shapes up to date, and ends the append.
    fn publish(&self, place: &Place) -> Result<()> {
        let paths = self.arrays.iter().map(|array| NodePath::from_key(&array.path));
        let paths = paths.collect::<Result<Vec<_>, _>>()?;
        let above: BTreeSet<_> = paths.iter().flat_map(NodePath::ancestors).collect();
        above.iter().try_for_each(|group| self.resize_dimension(&node_at(place, group)))?;
        for format in FORMATS {
            let (arrays, groups) =
                (documents(place, format, &paths)?, documents(place, format, &above)?);
            // In version 2 a group's attributes are repeated in its own consolidated metadata too.
            let changed = groups.iter().filter(|_| format == Format::V2).cloned().chain(arrays);
            let changed: Vec<_> = changed.collect();
            for (group, _) in groups.iter().rev() {
                let [groups, changed] = [&groups, &changed].map(|nodes| seen_from(group, nodes));
                edit_consolidated(&node_at(place, group), format, &groups, &changed)?;
            }
            place.listed.add_to_consolidated(&changed).block_on()?;
        }
        self.close(place)
    }

    /// netCDF-C goes by the length that a group gives the dimension.
    fn resize_dimension(&self, group: &Site) -> Result<()> {
        let Some(node) = group.find_in(Format::V2).block_on()? else { return Ok(()) };
        let old = node.document().attributes();
        let new = nczarr::with_lengths(old, |name, length| {
            let grown = self.arrays.iter().find(|it| name == self.dimension && it.old == length);
            grown.map_or(length, |array| array.new)
        });
        if new != *old {
            let (key, bytes) =
                node.document().with_attributes(new)?.documents(group.path()).remove(0);
            group.store().put(&key, &bytes).block_on()?;
        }
        Ok(())
    }
}

impl Grown {
    fn site(&self, place: &Place) -> Result<Site> {
        Ok(node_at(place, &NodePath::from_key(&self.path)?))
    }

    /// The array's length as it is stored now, and the array with room for the new elements.
    fn stored(&self, place: &Place) -> Result<Option<(u64, Array)>> {
        let node = self.site(place)?.find().block_on()?;
        let Some(node) = node.filter(|it| it.is_array()) else { return Ok(None) };
        let now = node.with_writer_known().block_on().into_array()?;
        now.sample_keys().block_on()?;
        let mut shape = now.shape().to_vec();
        let Some(&length) = shape.get(self.axis) else { return Ok(None) };
        shape[self.axis] = self.new.max(length);
        Ok(Some((length, resized(&now, &shape)?)))
    }
}

type Nodes = Vec<(NodePath, NodeDocument)>;

fn node_at(place: &Place, path: &NodePath) -> Site {
    place.site.at(place.site.path().join(path)).fresh()
}

/// The documents in `format` of those of the nodes at `paths` that have any.
fn documents<'a>(
    place: &Place,
    format: Format,
    paths: impl IntoIterator<Item = &'a NodePath>,
) -> Result<Nodes> {
    let document = |path: &NodePath| {
        let node = node_at(place, path).find_in(format).block_on();
        node.map(|node| node.map(|node| (path.clone(), node.into_document()))).transpose()
    };
    paths.into_iter().filter_map(document).collect()
}

fn seen_from(group: &NodePath, nodes: &Nodes) -> Nodes {
    nodes.iter().filter_map(|(path, it)| Some((path.relative_to(group)?, it.clone()))).collect()
}

/// Changes nothing else in the array's document, whatever others have done to it meanwhile.
async fn set_length(
    site: &Site,
    format: Format,
    axis: usize,
    (from, to): (u64, u64),
) -> Result<()> {
    let (key, config) = (format.document_key(site.path(), NodeKind::Array), site.config());
    let edit = |stored: Option<&[u8]>| {
        let (get, report) =
            (|wanted: &str| stored.filter(|_| wanted == key), &mut Report::default());
        let document =
            NodeDocument::from_stored(format, site.path(), get, config.limits(), report)?;
        let Some(document) = document else { return Ok(Change::Keep) };
        let metadata = document.array(config.types(), config.limits(), report)?;
        let mut shape = metadata.shape().to_vec();
        match shape.get_mut(axis) {
            Some(length) if *length == from => *length = to,
            _ => return Ok(Change::Keep),
        }
        let (_, main) =
            metadata.with_shape(&shape)?.documents(site.path()).pop().unwrap_or_default();
        Ok::<_, Error>(Change::Put(main))
    };
    site.store().update(&key, edit).await
}

/// Puts `nodes` in the consolidated metadata of `group`, if it has any, with the `groups` they are in.
fn edit_consolidated(group: &Site, format: Format, groups: &Nodes, nodes: &Nodes) -> Result<()> {
    let Some(key) = format.consolidated_key(group.path()) else { return Ok(()) };
    let below: Vec<_> = groups.iter().filter(|(path, _)| !path.is_root()).cloned().collect();
    let edit = |old: Option<&[u8]>| {
        // What nobody can read misleads nobody.
        let json = old.and_then(|old| group.parse_document(&key, old, &mut Report::default()).ok());
        let Some(json) = json.filter(|json| Consolidated::is_in(format, json)) else {
            return Ok(Change::Keep);
        };
        let new = Consolidated::edit(format, &json, None, &below, nodes)?;
        Ok::<_, Error>(new.filter(|new| Some(&new[..]) != old).map_or(Change::Keep, Change::Put))
    };
    group.store().update(&key, edit).block_on()
}
