//! Reading into vectors and buffers, and writing from slices.

use zarr_codecs::{Elements, ElementsRef, Source, Target};
use zarr_dtype::DataType;

use super::fault::collect;
use super::{Decode, Element, Encode, Fault, Place, Value};
use crate::selection::Resolved;
use crate::{Array, Data, Error, ErrorKind, Readable, Result, Selection, Writable};

pub(crate) fn refuse_objects(data_type: &DataType) -> Result<()> {
    if data_type.has_objects() {
        let message = "the elements hold pickled Python objects, and pickle is never run";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

pub(super) fn bind<T: Encode>(data_type: &DataType, shape: &[usize]) -> Result<Place> {
    refuse_objects(data_type)?;
    Place::bound::<T>(data_type, shape).map_err(|fault| fault.of("each element"))
}

#[cold]
fn at(index: usize, fault: Fault) -> Error {
    fault.of(format_args!("element {index}"))
}

/// A window holds no more elements than an `isize` counts.
fn count(selection: &Resolved) -> usize {
    selection.window.element_count() as usize
}

fn check_count(given: usize, selection: &Resolved) -> Result<()> {
    let (wanted, shape) = (count(selection), &selection.shape);
    if given != wanted {
        return Err(Error::usage(format!(
            "the selection has {wanted} elements, in the shape {shape:?}, and the buffer has {given}"
        )));
    }
    Ok(())
}

/// Converts `count` elements, whose bytes `element` gives.
pub(super) fn load_all<'a, T: Decode>(
    place: &Place,
    count: usize,
    element: impl Fn(usize) -> &'a [u8],
) -> Result<Vec<T>> {
    let mut reached = 0;
    let values = collect(count, |index| {
        reached = index;
        T::load(place, element(index))
    });
    values.map_err(|fault| at(reached, fault))
}

fn to_vec<T: Decode>(place: &Place, elements: ElementsRef<'_>) -> Result<Vec<T>> {
    match place.plain::<T>() {
        Some(plain) => plain.copied(elements.bytes()),
        None => load_all(place, elements.len(), |index| elements.get(index).unwrap_or_default()),
    }
}

fn read_elements(array: &Array, selection: &Resolved) -> Result<Elements> {
    let mut elements = Elements::zeroed(array.data_type(), selection.window.element_count())?;
    array.read_target(Target::new(selection.window.clone(), &mut elements)?.already_zeroed())?;
    Ok(elements)
}

pub(super) fn read_vec<T: Element>(array: &Array, selection: &Resolved) -> Result<Vec<T>> {
    let place = bind::<T>(array.data_type(), &[])?;
    let Some(plain) = place.plain::<T>() else {
        return to_vec(&place, read_elements(array, selection)?.view());
    };
    plain.filled(count(selection), &mut |bytes| {
        let target = Target::from_bytes(selection.window.clone(), bytes, array.data_type())?;
        array.read_target(target.already_zeroed())
    })
}

pub(super) fn write_slice<T: Encode>(
    values: &[T],
    array: &Array,
    selection: Resolved,
) -> Result<()> {
    let Some(plain) = bind::<T>(array.data_type(), &[])?.plain::<T>() else {
        return write_each(values.iter(), array, selection);
    };
    check_count(values.len(), &selection)?;
    let elements = ElementsRef::from_bytes(plain.bytes(values), array.data_type())?;
    array.write_source(Source::new(selection.window, elements)?)
}

pub(super) fn write_each<'a, T: Encode + 'a>(
    values: impl ExactSizeIterator<Item = &'a T>,
    array: &Array,
    selection: Resolved,
) -> Result<()> {
    let data_type = array.data_type();
    let place = bind::<T>(data_type, &[])?;
    check_count(values.len(), &selection)?;
    let mut elements;
    if let Some(size) = data_type.size() {
        elements = match place.is_partial {
            true => read_elements(array, &selection)?,
            false => Elements::zeroed(data_type, values.len() as u64)?,
        };
        for (index, (value, slot)) in
            values.zip(elements.bytes_mut().chunks_exact_mut(size)).enumerate()
        {
            value.store(&place, slot).map_err(|fault| at(index, fault))?;
        }
    } else {
        elements = Elements::new(data_type);
        let mut spare = Vec::new();
        for (index, value) in values.enumerate() {
            spare.clear();
            elements.push(value.payload(&place, &mut spare).map_err(|fault| at(index, fault))?)?;
        }
    }
    array.write_source(Source::new(selection.window, elements.view())?)
}

impl Array {
    /// Reads a selection into a buffer with just as many elements, in C order.
    ///
    /// Numbers, and records whose layout is the stored one, are decoded straight into it. After an
    /// error it may hold some old values and some new.
    pub fn read_into<T: Element>(
        &self,
        selection: impl Into<Selection>,
        buffer: &mut [T],
    ) -> Result<()> {
        let selection = selection.into().resolve(self.shape())?;
        let place = bind::<T>(self.data_type(), &[])?;
        check_count(buffer.len(), &selection)?;
        if let Some(bytes) = place.plain::<T>().and_then(|plain| plain.bytes_mut(buffer)) {
            return self.read_target(Target::from_bytes(
                selection.window,
                bytes,
                self.data_type(),
            )?);
        }
        let elements = read_elements(self, &selection)?;
        for (index, (value, bytes)) in buffer.iter_mut().zip(elements.view().iter()).enumerate() {
            *value = T::load(&place, bytes).map_err(|fault| at(index, fault))?;
        }
        Ok(())
    }
}

impl Data {
    /// The elements as `T`s, in C order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        to_vec(&bind::<T>(self.data_type(), &[])?, self.elements())
    }

    /// The element at this position in C order.
    pub fn value(&self, index: usize) -> Result<Value> {
        let elements = self.elements();
        let bytes = elements.get(index).ok_or_else(|| {
            Error::usage(format!("there is no element {index} among {}", elements.len()))
        })?;
        Value::load(&bind::<Value>(self.data_type(), &[])?, bytes).map_err(|fault| at(index, fault))
    }

    /// Each element, in C order. An element that is no value of its type, such as a string that is
    /// not Unicode, is an error.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Result<Value>> {
        (0..self.elements().len()).map(|index| self.value(index))
    }
}

impl<T: Element> Readable for Vec<T> {
    fn read_selection(array: &Array, selection: Resolved) -> Result<Self> {
        read_vec(array, &selection)
    }
}

macro_rules! writable {
    ($values:ty $(, const $length:ident)?) => {
        impl<T: Encode $(, const $length: usize)?> Writable for $values {
            fn element_count(&self) -> usize {
                self.len()
            }

            fn write_selection(self, array: &Array, selection: Resolved) -> Result<()> {
                write_slice(&self[..], array, selection)
            }
        }
    };
}

writable!(&[T]);
writable!(Vec<T>);
writable!(&Vec<T>);
writable!([T; N], const N);
writable!(&[T; N], const N);
