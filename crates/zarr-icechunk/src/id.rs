//! The ids of snapshots, manifests and chunk files, which are also their names.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#common-types>

use std::fmt;

/// Crockford's base 32.
const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 20;
/// The zero bits that follow the id's 96, to fill the last digit.
const PADDING: u32 = 4;

/// Twelve bytes, which display as 20 characters such as `1CECHNKREP0F1RSTCMT0`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) [u8; 12]);

impl ObjectId {
    /// The id that displays as `text`, in either letter case.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() != LENGTH {
            return None;
        }
        let bits = text.bytes().try_fold(0_u128, |bits, character| {
            let value = DIGITS.iter().position(|digit| digit.eq_ignore_ascii_case(&character))?;
            Some(bits << 5 | value as u128)
        })?;
        let bytes = (bits >> PADDING).to_be_bytes();
        (bits.trailing_zeros() >= PADDING).then_some(Self(*bytes.last_chunk()?))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits =
            self.0.iter().fold(0_u128, |bits, &byte| bits << 8 | u128::from(byte)) << PADDING;
        let text: [u8; LENGTH] =
            std::array::from_fn(|at| DIGITS[(bits >> (5 * (LENGTH - 1 - at))) as usize & 31]);
        f.pad(str::from_utf8(&text).expect("the digits are ASCII"))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::ObjectId;

    #[test]
    fn the_first_snapshot_has_the_name_that_the_specification_gives() {
        let id = ObjectId([0x0b, 0x1c, 0xc8, 0xd6, 0x78, 0x75, 0x80, 0xf0, 0xe3, 0x3a, 0x65, 0x34]);
        assert_eq!(id.to_string(), "1CECHNKREP0F1RSTCMT0");
        assert_eq!(ObjectId::parse("1CECHNKREP0F1RSTCMT0"), Some(id));
        assert_eq!(ObjectId::parse("1cechnkrep0f1rstcmt0"), Some(id));
    }

    #[test]
    fn other_text_is_no_id() {
        for text in ["", "1CECHNKREP0F1RSTCMT", "1CECHNKREP0F1RSTCMT1", "1CECHNKREP0F1RSTC/T0"] {
            assert_eq!(ObjectId::parse(text), None, "{text}");
        }
    }
}
