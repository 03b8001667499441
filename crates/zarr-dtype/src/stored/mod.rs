//! A data type as it lies in a chunk.

mod convert;

use std::sync::Arc;

use zarr_json::Result;

use self::convert::{Direction, Plan};
use crate::data_type::{Record, Spelling};
use crate::violation::{MAX_SIZE, Violation, too_large};
use crate::{DataType, Field, Kind};

pub use convert::Conversion;

/// The order of the bytes within a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

impl ByteOrder {
    /// The order of the machine that the program runs on.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// A [`DataType`] with a byte order for each field, and any padding: what NumPy calls a dtype.
///
/// ```
/// use zarr_dtype::{ByteOrder, DataType, StoredType};
///
/// let stored = StoredType::new(DataType::UINT16, ByteOrder::Big);
/// assert_eq!(stored.to_v2()?, ">u2");
///
/// let mut chunk = [0; 2];
/// stored.to_stored(&0x0102_u16.to_ne_bytes(), &mut chunk);
/// assert_eq!(chunk, [1, 2]);
/// # Ok::<(), zarr_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct StoredType {
    data_type: DataType,
    pub(crate) layout: Layout,
    /// `None` for a type without a fixed size.
    pub(crate) plan: Option<Arc<Plan>>,
    /// Whether v2 metadata called the type by its v3 name.
    pub(crate) by_name: Spelling<bool>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Little where the order is irrelevant.
    Scalar(ByteOrder),
    /// One member for each field, and the padding after the last.
    Record(Arc<[Member]>, usize),
    List(Arc<StoredType>),
}

/// How one field of a record is stored.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Member {
    pub(crate) padding_before: usize,
    pub(crate) stored: StoredType,
}

impl StoredType {
    /// The type without padding, and with every field in one byte order.
    pub fn new(data_type: DataType, order: ByteOrder) -> Self {
        let inner = |data_type: &DataType| Self::new(data_type.clone(), order);
        let member = |field: &Field| Member { padding_before: 0, stored: inner(field.data_type()) };
        let layout = match data_type.kind() {
            Kind::Struct(fields) => Layout::Record(fields.iter().map(member).collect(), 0),
            Kind::List(item) => Layout::List(Arc::new(inner(item))),
            _ if data_type.has_byte_order() => Layout::Scalar(order),
            _ => Layout::Scalar(ByteOrder::Little),
        };
        Self::with_layout(data_type, layout)
    }

    pub(crate) fn record(
        fields: Vec<Field>,
        members: Vec<Member>,
        padding_after: usize,
    ) -> Result<Self, Violation> {
        let data_type = Record::pack(fields)?;
        let stored = Self::with_layout(data_type, Layout::Record(members.into(), padding_after));
        if stored.size().is_some_and(|size| size > MAX_SIZE) {
            return Err(too_large());
        }
        Ok(stored)
    }

    pub(crate) fn list(item: Self) -> Result<Self, Violation> {
        let data_type = DataType::checked_list(item.data_type.clone())?;
        Ok(Self::with_layout(data_type, Layout::List(Arc::new(item))))
    }

    fn with_layout(data_type: DataType, layout: Layout) -> Self {
        let plan = Plan::new(&data_type, &layout).map(Arc::new);
        Self { data_type, layout, plan, by_name: Spelling(false) }
    }

    /// What the elements are.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The bytes that one stored element takes, with its padding. `None` as for
    /// [`DataType::size`].
    pub fn size(&self) -> Option<usize> {
        self.plan.as_ref().map(|plan| plan.stored_size)
    }

    /// How the items are stored, if the type is a list.
    pub fn item(&self) -> Option<&Self> {
        match &self.layout {
            Layout::List(item) => Some(item),
            _ => None,
        }
    }

    /// The order with which [`new`](Self::new) makes this type: `Little` if the order is
    /// irrelevant, and `None` if fields mix orders or there is padding.
    pub fn uniform_order(&self) -> Option<ByteOrder> {
        [ByteOrder::Little, ByteOrder::Big].into_iter().find(|order| self.is_packed_in(*order))
    }

    fn is_packed_in(&self, order: ByteOrder) -> bool {
        match &self.layout {
            Layout::Scalar(own) => *own == order || !self.data_type.has_byte_order(),
            Layout::Record(members, padding_after) => {
                let fits = |m: &Member| m.padding_before == 0 && m.stored.is_packed_in(order);
                *padding_after == 0 && members.iter().all(fits)
            }
            Layout::List(item) => item.is_packed_in(order),
        }
    }

    /// What lies between the stored form and the memory form. For a list, that of its items.
    pub fn conversion(&self) -> Conversion {
        match (&self.plan, self.item()) {
            (Some(plan), _) => plan.conversion(),
            (None, Some(item)) => item.conversion(),
            (None, None) => Conversion::None,
        }
    }

    /// Converts stored elements to their memory form. For a list, converts items.
    ///
    /// # Panics
    /// If the slices do not hold the same number of whole elements.
    pub fn to_memory(&self, stored: &[u8], memory: &mut [u8]) {
        self.convert(Direction::ToMemory, stored, memory);
    }

    /// Converts elements in memory to their stored form, with zeros for padding. For a list,
    /// converts items.
    ///
    /// # Panics
    /// If the slices do not hold the same number of whole elements.
    pub fn to_stored(&self, memory: &[u8], stored: &mut [u8]) {
        self.convert(Direction::ToStored, memory, stored);
    }

    fn convert(&self, direction: Direction, from: &[u8], to: &mut [u8]) {
        match (&self.plan, self.item()) {
            (Some(plan), _) => plan.run(direction, from, to),
            (None, Some(item)) => item.convert(direction, from, to),
            (None, None) => to.copy_from_slice(from),
        }
    }
}
