//! Writing an array's values for people and for other programs.

mod csv;
mod json;
mod npy;
mod text;

use std::io::{BufWriter, Write};
use std::ops::ControlFlow;

use zarr_array::{
    Array, Data, DataType, Result, Selection, Value, refuse_objects, write_canonical,
};
use zarr_codecs::ElementsRef;

use crate::decode::Decoder;
use crate::progress::{ProgressCallback, ProgressTracker};
use crate::{Progress, ProgressUnit};

/// Writes an array's elements as text or in a file format, in bounded memory.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::{ExportFormat, Exporter};
///
/// let array = Array::builder(&[2, 2], DataType::FLOAT32).create(Location::new(MemoryStore::new()))?;
/// array.write(.., [0.1_f32, 2.0, 3.0, f32::NAN])?;
///
/// let mut csv = Vec::new();
/// Exporter::new(&array, ExportFormat::Csv).write_to(&mut csv)?;
/// assert_eq!(csv, b"0.1,2.0\n3.0,NaN\n");
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Exporter {
    array: Array,
    format: ExportFormat,
    selection: Selection,
    abbreviate: bool,
    escape_controls: bool,
    decode: bool,
    /// Found when the writing starts.
    decoder: Option<Decoder>,
    observer: ProgressCallback,
}

/// The forms that an [`Exporter`] writes. [`Value`] tells how each element is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// Nested brackets and aligned columns, as NumPy prints.
    Text,
    /// Nested arrays of strict JSON.
    Json,
    /// A line for each row along the last axis or, under a header, for each record.
    Csv,
    /// NumPy's `.npy`. A type that NumPy lacks is widened to one that holds each value exactly.
    Npy,
    /// The canonical bytes. See [`Data`].
    Raw,
}

impl Exporter {
    /// Starts an export of all of `array`.
    pub fn new(array: &Array, format: ExportFormat) -> Self {
        let (array, selection, observer) =
            (array.clone(), Selection::all(), ProgressCallback::default());
        Self {
            array,
            format,
            selection,
            abbreviate: false,
            escape_controls: false,
            decode: false,
            decoder: None,
            observer,
        }
    }

    /// Sets the elements to write. A slice that reaches past the array is cut short, as in NumPy.
    pub fn select(self, selection: impl Into<Selection>) -> Self {
        Self { selection: selection.into().clamped(self.array.shape()), ..self }
    }

    /// Sets whether text of more than 1,000 elements shows, and reads, only the ends of each axis.
    pub fn abbreviate(self, abbreviate: bool) -> Self {
        Self { abbreviate, ..self }
    }

    /// Sets whether CSV has its control characters escaped, for a terminal. Text and JSON always do.
    pub fn escape_controls(self, escape_controls: bool) -> Self {
        Self { escape_controls, ..self }
    }

    /// Sets whether numbers are written as xarray shows them: unpacked by `scale_factor` and
    /// `add_offset`, NaN where they are masked, and as dates where their units count from an epoch.
    ///
    /// Dates are ISO 8601 strings in any CF calendar. In `.npy` and raw bytes they are
    /// `datetime64[ns]`, and those that it cannot hold are an error.
    pub fn decode(self, decode: bool) -> Self {
        Self { decode, ..self }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Writes and flushes. After an error, `writer` may hold the start of the output.
    pub fn write_to(mut self, mut writer: impl Write) -> Result<()> {
        if self.decode {
            let is_binary = matches!(self.format, ExportFormat::Npy | ExportFormat::Raw);
            self.decoder = Decoder::of(&self.array, is_binary)?;
        }
        let out = &mut BufWriter::with_capacity(64 << 10, &mut writer as &mut dyn Write);
        let shape = self.selection.shape_in(self.array.shape())?;
        // No element of these can be read, even where none is selected.
        refuse_objects(self.array.data_type())?;
        let document = self.array.document_identity();
        match self.format {
            ExportFormat::Text => text::write(&self, &shape, out)?,
            ExportFormat::Json => json::write(&shape, &mut self.values(&self.tracker(1)?)?, out)?,
            ExportFormat::Csv => csv::write(&self, &shape, out)?,
            ExportFormat::Npy => npy::write(&self, &shape, out)?,
            ExportFormat::Raw => self.write_raw(&self.data_type(), &self.tracker(1)?, out)?,
        }
        // Each slab has been checked, but the array may have been replaced between two.
        if document.is_some_and(|then| then.differs_from(self.array.document_identity())) {
            return Err(crate::snapshot::changed(self.array.node()));
        }
        Ok(out.flush()?)
    }

    /// Writes the canonical bytes of the values in `data_type`, which must hold each exactly.
    fn write_raw(
        &self,
        data_type: &DataType,
        tracker: &ProgressTracker,
        out: &mut Out<'_>,
    ) -> Result<()> {
        if self.decoder.is_none() && data_type == self.array.data_type() {
            return self.slabs(tracker)?.try_for_each(|slab| Ok(slab?.write_canonical(&mut *out)?));
        }
        let mut slot = zarr_codecs::zeroed_vec(data_type.size().unwrap_or_default())?;
        self.values(tracker)?.try_for_each(|value| {
            value?.to_bytes(data_type, &mut slot)?;
            Ok(write_canonical(ElementsRef::from_bytes(&slot, data_type)?, data_type, &mut *out)?)
        })
    }

    /// The type of the values that are written.
    fn data_type(&self) -> DataType {
        self.decoder.as_ref().map_or_else(|| self.array.data_type().clone(), Decoder::data_type)
    }

    fn value(&self, element: &[u8]) -> Result<Value> {
        match &self.decoder {
            Some(decoder) => decoder.decode(element),
            None => Value::from_bytes(self.array.data_type(), element),
        }
    }

    /// The tracker for this many passes over the selection.
    fn tracker(&self, passes: u64) -> Result<ProgressTracker> {
        let lengths = self.selection.shape_in(self.array.shape())?.into_iter();
        let total = lengths.fold(passes * self.array.element_size(), u64::saturating_mul);
        self.observer.start(total, ProgressUnit::Bytes)
    }

    fn slabs(&self, tracker: &ProgressTracker) -> Result<impl Iterator<Item = Result<Data>>> {
        Ok(self.array.read_slabs(&self.selection)?.map(move |slab| {
            let slab = slab?;
            tracker.advance(slab.len() as u64 * self.array.element_size()).map(|()| slab)
        }))
    }

    fn values(&self, tracker: &ProgressTracker) -> Result<impl Iterator<Item = Result<Value>>> {
        Ok(self.slabs(tracker)?.flat_map(move |slab| {
            let count = slab.as_ref().map_or(1, Data::len);
            (0..count).map(move |index| {
                let slab = slab.as_ref().map_err(Clone::clone)?;
                self.value(slab.elements().get(index).expect("the index is below the length"))
            })
        }))
    }
}

type Out<'a> = BufWriter<&'a mut dyn Write>;

/// The selected elements, in C order.
type Values<'a> = dyn Iterator<Item = Result<Value>> + 'a;

fn next(values: &mut Values<'_>) -> Result<Value> {
    values.next().expect("a selection gives as many elements as its shape holds")
}
