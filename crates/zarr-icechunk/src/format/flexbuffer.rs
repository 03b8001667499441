//! Reading FlexBuffers as JSON values, in bounded depth and time.
//!
//! <https://flatbuffers.dev/internals/#flexbuffers>

use serde_json::Value;

use super::flatbuffer::Budget;

const MAX_DEPTH: usize = 128;

const NULL: u8 = 0;
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const KEY: u8 = 4;
const STRING: u8 = 5;
const INDIRECT_INT: u8 = 6;
const INDIRECT_FLOAT: u8 = 8;
const MAP: u8 = 9;
const VECTOR: u8 = 10;
/// Vectors of one type, from `INT` to `STRING`.
const VECTOR_INT: u8 = 11;
const VECTOR_STRING: u8 = 15;
/// Vectors of two, three and four numbers of one type, which have no length before them.
const VECTOR_INT2: u8 = 16;
const VECTOR_FLOAT4: u8 = 24;
const BLOB: u8 = 25;
const BOOL: u8 = 26;
const VECTOR_BOOL: u8 = 36;

/// `None` if `buffer` is malformed.
pub(super) fn parse(buffer: &[u8]) -> Option<Value> {
    let (body, &[packed_type, width]) = buffer.split_last_chunk()?;
    let root = Slot::new(body.len().checked_sub(width.into())?, width.into(), packed_type);
    Reader { buffer, budget: Budget::of(buffer) }.value(root, 0)
}

/// Where a scalar is, or the offset that leads back to any other value.
#[derive(Clone, Copy)]
struct Slot {
    position: usize,
    width: usize,
    kind: u8,
    /// The width of the items that the offset leads to.
    inner_width: usize,
}

impl Slot {
    fn new(position: usize, width: usize, packed_type: u8) -> Self {
        Self { position, width, kind: packed_type >> 2, inner_width: 1 << (packed_type & 3) }
    }
}

struct Reader<'a> {
    buffer: &'a [u8],
    budget: Budget,
}

impl Reader<'_> {
    fn value(&self, slot: Slot, depth: usize) -> Option<Value> {
        self.budget.spend(1).ok().filter(|()| depth < MAX_DEPTH)?;
        let bits = self.unsigned(slot.position, slot.width)?;
        let unused = 64 - 8 * slot.width;
        Some(match (slot.kind, slot.width) {
            (NULL, _) => Value::Null,
            (BOOL, _) => (bits != 0).into(),
            (INT, _) => ((bits << unused) as i64 >> unused).into(),
            (UINT, _) => bits.into(),
            (FLOAT, 4) => f32::from_bits(bits as u32).into(),
            (FLOAT, 8) => f64::from_bits(bits).into(),
            _ => {
                let start = slot.position.checked_sub(bits.try_into().ok()?)?;
                self.indirect(slot.kind, start, slot.inner_width, depth + 1)?
            }
        })
    }

    /// The value at `start`, whose items have this `width`.
    fn indirect(&self, kind: u8, start: usize, width: usize, depth: usize) -> Option<Value> {
        let before = |items| self.size(start.checked_sub(items * width)?, width);
        let typed = |kind: u8, count| self.items(start, width, count, |_| Some(kind << 2), depth);
        let mixed = |count: usize| {
            let types = self.buffer.get(start..)?.get(count.checked_mul(width)?..)?;
            self.items(start, width, count, |index| types.get(index).copied(), depth)
        };
        Some(match kind {
            KEY => self.text(self.buffer.get(start..)?.split(|&byte| byte == 0).next()?)?.into(),
            STRING => self.text(self.buffer.get(start..)?.get(..before(1)?)?)?.into(),
            INDIRECT_INT..=INDIRECT_FLOAT => typed(kind - INDIRECT_INT + INT, 1)?.pop()?,
            MAP => {
                let keys = start.checked_sub(3 * width)?.checked_sub(before(3)?)?;
                let keys = self.items(keys, before(2)?, before(1)?, |_| Some(KEY << 2), depth)?;
                let names = keys.iter().filter_map(Value::as_str);
                names.zip(mixed(before(1)?)?).collect()
            }
            VECTOR => mixed(before(1)?)?.into(),
            // The strings of such a vector are read as keys, since their widths are not recorded.
            VECTOR_INT..=VECTOR_STRING => {
                typed(KEY.min(kind - VECTOR_INT + INT), before(1)?)?.into()
            }
            VECTOR_INT2..=VECTOR_FLOAT4 => {
                let number = kind - VECTOR_INT2;
                typed(INT + number % 3, (2 + number / 3).into())?.into()
            }
            VECTOR_BOOL => typed(BOOL, before(1)?)?.into(),
            BLOB => self.items(start, 1, before(1)?, |_| Some(UINT << 2), depth)?.into(),
            _ => return None,
        })
    }

    fn items(
        &self,
        start: usize,
        width: usize,
        count: usize,
        packed_type: impl Fn(usize) -> Option<u8>,
        depth: usize,
    ) -> Option<Vec<Value>> {
        let item = |index: usize| {
            let position = start.checked_add(index.checked_mul(width)?)?;
            self.value(Slot::new(position, width, packed_type(index)?), depth)
        };
        (0..count).map(item).collect()
    }

    fn text(&self, bytes: &[u8]) -> Option<String> {
        self.budget.copy(str::from_utf8(bytes).ok()?).ok()
    }

    fn size(&self, position: usize, width: usize) -> Option<usize> {
        self.unsigned(position, width)?.try_into().ok()
    }

    fn unsigned(&self, position: usize, width: usize) -> Option<u64> {
        let bytes = self.buffer.get(position..)?.get(..width)?;
        let number = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        matches!(width, 1 | 2 | 4 | 8).then_some(number)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn a_map_has_its_keys_in_a_vector_of_their_own() {
        let keys = [b'b', b'a', b'r', 0, b'f', b'o', b'o', 0, 2, 9, 6];
        let map = [2, 1, 2, 14, 0xf3, 4, 4];
        let buffer = [&keys[..], &map, &[4, 36, 1]].concat();
        assert_eq!(parse(&buffer), Some(json!({"bar": 14, "foo": -13})));
    }

    #[test]
    fn a_vector_that_holds_itself_is_refused() {
        assert_eq!(parse(&[1, 0, 40, 2, 40, 1]), None);
    }
}
