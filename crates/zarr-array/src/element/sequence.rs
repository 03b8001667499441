//! Fixed arrays, vectors and slices: as sub-arrays, lists, byte strings, or records by position.

use zarr_dtype::{DataType, Kind};

use super::fault::{collect, grow};
use super::record::{numbered, structure};
use super::{Binding, Decode, Encode, Fault, Plain};
use crate::Result;

/// Binds the sequence `S` of `T`s, which has this `length` if its type gives it one.
fn bind<S, T: Encode>(binding: &mut Binding, length: Option<usize>) -> Result<(), Fault> {
    let (item, shape, stored_length) = match (binding.shape.split_first(), binding.data_type.kind())
    {
        (Some((&length, rest)), _) => (&binding.data_type, rest, Some(length)),
        (None, Kind::Struct(_)) => {
            length.map_or(Ok(()), |length| binding.expect_fields::<S>(length))?;
            return binding.bind_all::<S, T>();
        }
        (None, Kind::List(item)) => (item, &[][..], None),
        (None, Kind::Bytes) if T::IS_BYTE => (&DataType::UINT8, &[][..], None),
        (None, Kind::Raw(size) | Kind::FixedBytes(size)) if T::IS_BYTE => {
            (&DataType::UINT8, &[][..], Some(size))
        }
        _ => return Err(binding.mismatch::<S>()),
    };
    if length.is_some() && length != stored_length {
        return Err(binding.mismatch::<S>());
    }
    // Unless a member is to blame, the whole shape says more than the axis that failed.
    let item = Binding::bound::<T>(item, shape)
        .map_err(|fault| if fault.names_a_member() { fault } else { binding.mismatch::<S>() })?;
    binding.parts = vec![item];
    Ok(())
}

#[inline]
fn load_item<T: Decode>(binding: &Binding, index: usize, bytes: &[u8]) -> Result<T, Fault> {
    match binding.item() {
        Some(item) => T::load(item, &bytes[index * item.size()..][..item.size()]),
        None => binding.load_member(index, bytes),
    }
}

/// Writes items over the start of `slot`.
fn store_items<T: Encode>(items: &[T], binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
    let mut numbered = items.iter().enumerate();
    match binding.item() {
        Some(item) => numbered.try_for_each(|(index, value)| {
            value.store(item, &mut slot[index * item.size()..][..item.size()])
        }),
        None => numbered.try_for_each(|(index, value)| binding.store_member(index, value, slot)),
    }
}

/// The number of items that a binding of fixed size has.
fn fixed_length(binding: &Binding) -> usize {
    match (binding.shape.first(), binding.item()) {
        (Some(&length), _) => length,
        (None, Some(_)) => binding.size(),
        (None, None) => binding.parts.len(),
    }
}

fn is_padded(binding: &Binding) -> bool {
    binding.shape.is_empty() && matches!(binding.data_type.kind(), Kind::FixedBytes(_))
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
            fn bind(binding: &mut Binding) -> Result<(), Fault> {
                bind::<Self, T>(binding, None)
            }

            fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
                check_length(self.len(), fixed_length(binding), is_padded(binding))?;
                if is_padded(binding) {
                    slot.fill(0);
                }
                store_items(self, binding, slot)
            }

            fn payload<'a>(
                &'a self,
                binding: &Binding,
                spare: &'a mut Vec<u8>,
            ) -> Result<&'a [u8], Fault> {
                list_payload(self, binding, spare)
            }
        }
    };
}

list!(Vec<T>);
list!(&[T]);

fn list_payload<'a, T: Encode>(
    items: &'a [T],
    binding: &Binding,
    spare: &'a mut Vec<u8>,
) -> Result<&'a [u8], Fault> {
    let item = &binding.parts[0];
    if let Some(plain) = item.plain::<T>() {
        return Ok(plain.bytes(items));
    }
    if item.is_partial {
        return Err(Fault::wrong_type("is a list, whose records must be written with every field"));
    }
    grow(spare, items.len().saturating_mul(item.size()))?;
    store_items(items, binding, spare)?;
    Ok(spare)
}

impl<T: Decode> Decode for Vec<T> {
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        let length = match binding.data_type.size() {
            Some(_) if is_padded(binding) => without_padding(bytes).len(),
            Some(_) => fixed_length(binding),
            None => list_length(bytes, binding.parts[0].size())?,
        };
        let Some((item, plain)) = binding.item().and_then(|item| Some((item, item.plain::<T>()?)))
        else {
            return collect(length, |index| load_item(binding, index, bytes));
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
    fn bind(binding: &mut Binding) -> Result<(), Fault> {
        bind::<Self, T>(binding, Some(N))
    }

    fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
        store_items(self, binding, slot)
    }

    fn plain() -> Option<Plain<Self>> {
        Plain::array()
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        // `array::try_from_fn` is not stable.
        let mut fault = None;
        let items = std::array::from_fn(|index| {
            load_item(binding, index, bytes).map_err(|found| fault.get_or_insert(found)).ok()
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
