//! Fixed arrays, vectors and slices: as sub-arrays, lists, byte strings, or records by position.

use zarr_dtype::{DataType, Kind};

use super::fault::{collect, grow};
use super::record::{numbered, structure};
use super::{Decode, Encode, Fault, Place, Plain};
use crate::Result;

/// Binds the sequence `S` of `T`s, which has this `length` if its type gives it one.
fn bind<S, T: Encode>(place: &mut Place, length: Option<usize>) -> Result<(), Fault> {
    let (item, shape, stored_length) = match (place.shape.split_first(), place.data_type.kind()) {
        (Some((&length, rest)), _) => (&place.data_type, rest, Some(length)),
        (None, Kind::Struct(_)) => {
            length.map_or(Ok(()), |length| place.expect_fields::<S>(length))?;
            return place.bind_all::<S, T>();
        }
        (None, Kind::List(item)) => (item, &[][..], None),
        (None, Kind::Bytes) if T::IS_BYTE => (&DataType::UINT8, &[][..], None),
        (None, Kind::Raw(size) | Kind::FixedBytes(size)) if T::IS_BYTE => {
            (&DataType::UINT8, &[][..], Some(size))
        }
        _ => return Err(place.mismatch::<S>()),
    };
    if length.is_some() && length != stored_length {
        return Err(place.mismatch::<S>());
    }
    // Unless a member is to blame, the whole shape says more than the axis that failed.
    let item = Place::bound::<T>(item, shape)
        .map_err(|fault| if fault.names_a_member() { fault } else { place.mismatch::<S>() })?;
    place.parts = vec![item];
    Ok(())
}

/// The place of every item, or `None` if the items are a record's members.
#[inline]
fn item_of(place: &Place) -> Option<&Place> {
    place.parts.first().filter(|part| part.name.is_empty())
}

#[inline]
fn load_item<T: Decode>(place: &Place, index: usize, bytes: &[u8]) -> Result<T, Fault> {
    match item_of(place) {
        Some(item) => T::load(item, &bytes[index * item.size()..][..item.size()]),
        None => place.load_member(index, bytes),
    }
}

/// Writes items over the start of `slot`.
fn store_items<T: Encode>(items: &[T], place: &Place, slot: &mut [u8]) -> Result<(), Fault> {
    let mut numbered = items.iter().enumerate();
    match item_of(place) {
        Some(item) => numbered.try_for_each(|(index, value)| {
            value.store(item, &mut slot[index * item.size()..][..item.size()])
        }),
        None => numbered.try_for_each(|(index, value)| place.store_member(index, value, slot)),
    }
}

/// The number of items that a place of fixed size has.
fn fixed_length(place: &Place) -> usize {
    match (place.shape.first(), item_of(place)) {
        (Some(&length), _) => length,
        (None, Some(_)) => place.size(),
        (None, None) => place.parts.len(),
    }
}

fn is_padded(place: &Place) -> bool {
    place.shape.is_empty() && matches!(place.data_type.kind(), Kind::FixedBytes(_))
}

pub(super) fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// Checks that `given` items fill `room`, or leave only padding.
pub(super) fn check_length(given: usize, room: usize, is_padded: bool) -> Result<(), Fault> {
    if is_padded && given > room {
        Err(Fault::unrepresentable(format_args!("has {given} bytes, and its type holds {room}")))
    } else if !is_padded && given != room {
        Err(Fault::wrong_type(format_args!("has a length of {given}, and its type of {room}")))
    } else {
        Ok(())
    }
}

macro_rules! list {
    ($list:ty) => {
        impl<T: Encode> Encode for $list {
            fn bind(place: &mut Place) -> Result<(), Fault> {
                bind::<Self, T>(place, None)
            }

            fn store(&self, place: &Place, slot: &mut [u8]) -> Result<(), Fault> {
                check_length(self.len(), fixed_length(place), is_padded(place))?;
                if is_padded(place) {
                    slot.fill(0);
                }
                store_items(self, place, slot)
            }

            fn payload<'a>(
                &'a self,
                place: &Place,
                spare: &'a mut Vec<u8>,
            ) -> Result<&'a [u8], Fault> {
                list_payload(self, place, spare)
            }
        }
    };
}

list!(Vec<T>);
list!(&[T]);

fn list_payload<'a, T: Encode>(
    items: &'a [T],
    place: &Place,
    spare: &'a mut Vec<u8>,
) -> Result<&'a [u8], Fault> {
    let item = &place.parts[0];
    if let Some(plain) = item.plain::<T>() {
        return Ok(plain.bytes(items));
    }
    if item.is_partial {
        return Err(Fault::wrong_type("is a list, whose records must be written with every field"));
    }
    grow(spare, items.len().saturating_mul(item.size()))?;
    store_items(items, place, spare)?;
    Ok(spare)
}

impl<T: Decode> Decode for Vec<T> {
    fn load(place: &Place, bytes: &[u8]) -> Result<Self, Fault> {
        let length = match place.data_type.size() {
            Some(_) if is_padded(place) => without_padding(bytes).len(),
            Some(_) => fixed_length(place),
            None => list_length(bytes, place.parts[0].size())?,
        };
        let Some((item, plain)) = item_of(place).and_then(|item| Some((item, item.plain::<T>()?)))
        else {
            return collect(length, |index| load_item(place, index, bytes));
        };
        plain.copied(&bytes[..length * item.size()]).map_err(|_| Fault::out_of_memory())
    }

    fn element_type() -> Result<DataType> {
        if T::IS_BYTE { Ok(DataType::BYTES) } else { Ok(DataType::list(T::element_type()?)?) }
    }
}

pub(super) fn list_length(bytes: &[u8], item_size: usize) -> Result<usize, Fault> {
    let size = bytes.len();
    size.checked_div(item_size).filter(|length| length * item_size == size).ok_or_else(|| {
        Fault::damaged(format_args!("has {size} bytes, which are not whole items of {item_size}"))
    })
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn bind(place: &mut Place) -> Result<(), Fault> {
        bind::<Self, T>(place, Some(N))
    }

    fn store(&self, place: &Place, slot: &mut [u8]) -> Result<(), Fault> {
        store_items(self, place, slot)
    }

    fn plain() -> Option<Plain<Self>> {
        Plain::array()
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn load(place: &Place, bytes: &[u8]) -> Result<Self, Fault> {
        // `array::try_from_fn` is not stable.
        let mut fault = None;
        let items = std::array::from_fn(|index| {
            load_item(place, index, bytes).map_err(|found| fault.get_or_insert(found)).ok()
        });
        match fault {
            Some(fault) => Err(fault),
            None => Ok(items.map(|item| item.expect("no item has failed"))),
        }
    }

    fn element_type() -> Result<DataType> {
        if T::IS_BYTE { Ok(DataType::raw(N)?) } else { structure((0..N).map(numbered::<T>)) }
    }

    fn member_type() -> Result<DataType> {
        T::member_type()
    }

    fn member_shape() -> Vec<usize> {
        [vec![N], T::member_shape()].concat()
    }
}
