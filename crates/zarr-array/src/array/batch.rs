//! Reading several selections in one call.

use std::vec;

use zarr_codecs::{Cell, Elements, Target};

use super::Array;
use crate::schedule::BlockOn;
use crate::{Data, Readable, Result, Selection};

type Split<'a> = Box<dyn ExactSizeIterator<Item = (Cell, Target<'a>)> + Send + 'a>;

/// Splits that follow one another, and still know their length.
pub(super) struct Parts<'a> {
    splits: vec::IntoIter<Split<'a>>,
    left: usize,
}

impl<'a> Iterator for Parts<'a> {
    type Item = (Cell, Target<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(part) = self.splits.as_mut_slice().first_mut()?.next() {
                self.left -= 1;
                return Some(part);
            }
            self.splits.next();
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Parts<'_> {}

impl Array {
    /// Reads each of the `selections`, as a training loop wants them.
    ///
    /// It is faster than a [`read`](Self::read) for each: they share the threads, the requests in
    /// flight and one look at the metadata. Where they overlap in many chunks, each is decoded once.
    ///
    /// ```
    /// use zarr_array::{Array, DataType, Location, MemoryStore};
    ///
    /// let array = Array::builder(&[6], DataType::UINT8).create(Location::new(MemoryStore::new()))?;
    /// array.write(.., [1_u8, 2, 3, 4, 5, 6])?;
    /// assert_eq!(array.read_batch::<Vec<u8>>([4..6, 0..2])?, [[5, 6], [1, 2]]);
    /// # Ok::<(), zarr_array::Error>(())
    /// ```
    pub fn read_batch<R: Readable>(
        &self,
        selections: impl IntoIterator<Item: Into<Selection>>,
    ) -> Result<Vec<R>> {
        let (mut windows, mut batch) = (Vec::new(), Vec::new());
        for selection in selections {
            let selection = selection.into().resolve(self.shape())?;
            let elements = Elements::zeroed(self.data_type(), selection.window.element_count())?;
            let data_type = self.data_type().clone();
            batch.push(Data { shape: selection.shape, data_type, elements });
            windows.push(selection.window);
        }
        let targets = windows.into_iter().zip(&mut batch);
        let targets = targets.map(|(window, data)| Target::new(window, &mut data.elements));
        self.read_into_targets(targets.collect::<Result<_, _>>()?)?;
        batch.into_iter().map(R::from_data).collect()
    }

    /// As [`read_batch`](Self::read_batch), into the caller's memory, which may be one buffer in parts.
    pub fn read_into_targets(&self, mut targets: Vec<Target<'_>>) -> Result<()> {
        targets.iter().try_for_each(|target| self.check_window(target.window()))?;
        self.read_targets(&mut targets).block_on()
    }

    /// The part of each target in each cell, in an order that suits so many `threads`.
    pub(super) fn split_all<'a>(
        &'a self,
        targets: &'a mut [Target<'_>],
        threads: usize,
    ) -> Parts<'a> {
        let split =
            |target: &'a mut Target<'_>| target.reborrow().split_among(self.grid(), threads);
        let splits: Vec<Split<'a>> =
            targets.iter_mut().map(|it| Box::new(split(it)) as _).collect();
        Parts { left: splits.iter().map(|it| it.len()).sum(), splits: splits.into_iter() }
    }

    pub(super) fn reach_of_all(&self, targets: &[Target<'_>]) -> Vec<u64> {
        let mut furthest = vec![0; self.shape().len()];
        for target in targets {
            let axes = furthest.iter_mut().zip(target.window().reach());
            axes.for_each(|(furthest, reach)| *furthest = reach.max(*furthest));
        }
        furthest
    }

    pub(super) fn bytes_wanted(&self, targets: &[Target<'_>]) -> u64 {
        let counts = targets.iter().map(|target| target.window().element_count());
        counts.fold(0, u64::saturating_add).saturating_mul(self.element_size())
    }
}
