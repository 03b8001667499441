//! Records as tuples and as maps. Structs get the same from `#[derive(Record)]`.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use zarr_dtype::{DataType, Field};

use super::binding::stored_field;
use super::{Binding, Decode, Encode, Fault};
use crate::Result;

/// A new field for a `T`. Its data type may be given as text, where `T` does not settle it.
pub fn field<T: Decode>(name: &str, data_type: Option<&str>) -> Result<Field> {
    let data_type = match data_type {
        Some(text) => text.parse()?,
        None => T::member_type()?,
    };
    Ok(Field::new(name, data_type).with_shape(T::member_shape()))
}

/// A new field for a `T` that has only a position.
pub(super) fn numbered<T: Decode>(index: usize) -> Result<Field> {
    field::<T>(&format!("f{index}"), None)
}

/// The record of these fields.
pub fn structure(fields: impl IntoIterator<Item = Result<Field>>) -> Result<DataType> {
    Ok(DataType::structure(fields.into_iter().collect::<Result<Vec<_>>>()?)?)
}

/// For members that are named by each value, and so must be checked for each.
pub(super) fn check_names<'a>(
    record: &DataType,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), Fault> {
    names.try_for_each(|name| stored_field(record, name).map(drop))
}

pub(super) fn missing(name: &str) -> Fault {
    Fault::wrong_type("is given no value").in_member(name)
}

macro_rules! tuple {
    ($($member:ident $index:tt)+) => {
        impl<$($member: Encode),+> Encode for ($($member,)+) {
            fn bind(binding: &mut Binding) -> Result<(), Fault> {
                binding.expect_fields::<Self>([$($index),+].len())?;
                $(binding.bind_next::<$member>(std::mem::offset_of!(Self, $index))?;)+
                Ok(())
            }

            fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
                $(binding.store_member($index, &self.$index, slot)?;)+
                Ok(())
            }
        }

        impl<$($member: Decode),+> Decode for ($($member,)+) {
            fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
                Ok(($(binding.load_member($index, bytes)?,)+))
            }

            fn element_type() -> Result<DataType> {
                structure([$(numbered::<$member>($index)),+])
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

macro_rules! map {
    ($map:ty $(, $hasher:ident)?) => {
        impl<T: Encode $(, $hasher: BuildHasher)?> Encode for $map {
            fn bind(binding: &mut Binding) -> Result<(), Fault> {
                binding.bind_all::<Self, T>()
            }

            fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
                if self.len() != binding.parts.len() {
                    check_names(&binding.data_type, self.keys())?;
                }
                binding.parts.iter().enumerate().try_for_each(|(index, member)| {
                    let value = self.get(&member.name).ok_or_else(|| missing(&member.name))?;
                    binding.store_member(index, value, slot)
                })
            }
        }

        impl<T: Decode $(, $hasher: BuildHasher + Default)?> Decode for $map {
            fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
                let entry = |(index, member): (usize, &Binding)| {
                    Ok((member.name.clone(), binding.load_member(index, bytes)?))
                };
                binding.parts.iter().enumerate().map(entry).collect()
            }
        }
    };
}

map!(BTreeMap<String, T>);
map!(HashMap<String, T, S>, S);
