//! Reading into vectors and buffers, and writing from slices.

use zarr_codecs::{Elements, ElementsRef, Target, Window};
use zarr_dtype::DataType;

use super::fault::collect;
use super::{Binding, Decode, Element, Encode, Fault, Value};
use crate::array::{ElementBytes, ReadBuffer, WriteBuffer, Zeros};
use crate::schedule::BlockOn;
use crate::selection::Resolved;
use crate::{Array, Data, Error, ErrorKind, Result, Selection};

/// Fails if elements of this type are pickled Python objects, which have bytes but no values.
pub fn refuse_objects(data_type: &DataType) -> Result<()> {
    if data_type.has_objects() {
        let message = "the elements hold pickled Python objects, and pickle is never run";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

pub(super) fn bind<T: Encode>(data_type: &DataType, shape: &[usize]) -> Result<Binding> {
    refuse_objects(data_type)?;
    Binding::bound::<T>(data_type, shape).map_err(|fault| fault.of("each element"))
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
    binding: &Binding,
    count: usize,
    element: impl Fn(usize) -> &'a [u8],
) -> Result<Vec<T>> {
    let mut reached = 0;
    let values = collect(count, |index| {
        reached = index;
        T::load(binding, element(index))
    });
    values.map_err(|fault| at(reached, fault))
}

fn to_vec<T: Decode>(binding: &Binding, elements: ElementsRef<'_>) -> Result<Vec<T>> {
    match binding.plain::<T>() {
        Some(plain) => plain.copied(elements.bytes()),
        None => load_all(binding, elements.len(), |index| elements.get(index).unwrap_or_default()),
    }
}

/// The bytes of `values`, if they can be decoded in place.
pub(super) fn target_in<'a, T: Element>(
    values: &'a mut [T],
    window: Window,
    data_type: &DataType,
) -> Result<Target<'a>> {
    let bytes = T::plain().and_then(|plain| plain.bytes_mut(values)).unwrap_or_default();
    Ok(Target::from_bytes(window, bytes, data_type)?)
}

fn is_read_in_place<T: Element>(binding: &Binding) -> bool {
    binding.plain::<T>().is_some_and(|plain| plain.bytes_mut(&mut []).is_some())
}

pub(super) fn slice_to_bytes<'a, T: Encode>(
    values: &'a [T],
    data_type: &DataType,
    selection: &Resolved,
) -> Result<ElementBytes<'a>> {
    let Some(plain) = bind::<T>(data_type, &[])?.plain::<T>() else {
        return each_to_bytes(values.iter(), data_type, selection);
    };
    check_count(values.len(), selection)?;
    Ok(ElementBytes::InPlace(ElementsRef::from_bytes(plain.bytes(values), data_type)?))
}

pub(super) fn each_to_bytes<'a, T: Encode + 'a>(
    values: impl ExactSizeIterator<Item = &'a T>,
    data_type: &DataType,
    selection: &Resolved,
) -> Result<ElementBytes<'a>> {
    let binding = bind::<T>(data_type, &[])?;
    check_count(values.len(), selection)?;
    let mut elements;
    if let Some(size) = data_type.size() {
        elements = Elements::zeroed(data_type, values.len() as u64)?;
        for (index, (value, slot)) in
            values.zip(elements.bytes_mut().chunks_exact_mut(size)).enumerate()
        {
            value.store(&binding, slot).map_err(|fault| at(index, fault))?;
        }
    } else {
        elements = Elements::new(data_type);
        let mut spare = Vec::new();
        for (index, value) in values.enumerate() {
            spare.clear();
            elements
                .push(value.payload(&binding, &mut spare).map_err(|fault| at(index, fault))?)?;
        }
    }
    Ok(ElementBytes::Converted(elements))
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
        self.read_to_buffer(selection.into(), buffer).block_on()
    }

    pub(crate) async fn read_to_buffer<T: Element>(
        &self,
        selection: Selection,
        mut buffer: impl AsMut<[T]>,
    ) -> Result<()> {
        let selection = selection.resolve(self.shape())?;
        let binding = bind::<T>(self.data_type(), &[])?;
        check_count(buffer.as_mut().len(), &selection)?;
        if is_read_in_place::<T>(&binding) {
            let target = target_in(buffer.as_mut(), selection.window, self.data_type())?;
            return self.read_target(target).await;
        }
        let elements = self.read_data(selection).await?.elements;
        let buffer = buffer.as_mut();
        for (index, (value, bytes)) in buffer.iter_mut().zip(elements.view().iter()).enumerate() {
            *value = T::load(&binding, bytes).map_err(|fault| at(index, fault))?;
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

impl<T: Element> ReadBuffer for Vec<T> {
    fn zeroed(data_type: &DataType, selection: &Resolved) -> Result<Option<Zeros<Self>>> {
        let plain = bind::<T>(data_type, &[])?.plain::<T>();
        plain.map(|plain| plain.zeroed(count(selection))).transpose()
    }

    fn from_bytes(bytes: Vec<u8>, _: &[u64]) -> Result<Self> {
        Ok(T::plain().map_or_else(Vec::new, |plain| plain.values(Zeros::Bytes(bytes))))
    }

    fn target(&mut self, window: Window, data_type: &DataType) -> Result<Target<'_>> {
        target_in(self, window, data_type)
    }

    fn from_data(data: Data) -> Result<Self> {
        data.to_vec()
    }
}

macro_rules! writable {
    ($values:ty $(, const $length:ident)?) => {
        impl<T: Encode $(, const $length: usize)?> WriteBuffer for $values {
            fn element_count(&self) -> usize {
                self.len()
            }

            fn byte_mask(&self, data_type: &DataType) -> Result<Option<Vec<bool>>> {
                Ok(bind::<T>(data_type, &[])?.byte_mask())
            }

            fn to_bytes(
                &self,
                data_type: &DataType,
                selection: &Resolved,
            ) -> Result<ElementBytes<'_>> {
                slice_to_bytes(&self[..], data_type, selection)
            }
        }
    };
}

writable!(&[T]);
writable!(Vec<T>);
writable!(&Vec<T>);
writable!([T; N], const N);
writable!(&[T; N], const N);
