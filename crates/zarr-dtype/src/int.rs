//! Two's complement integers of 2 to 64 bits.

/// The width and signedness of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntFormat {
    bits: u8,
    signed: bool,
}

impl IntFormat {
    /// A signed integer of 2 bits.
    pub const INT2: Self = Self { bits: 2, signed: true };
    /// A signed integer of 4 bits.
    pub const INT4: Self = Self { bits: 4, signed: true };
    /// A signed integer of 8 bits.
    pub const INT8: Self = Self { bits: 8, signed: true };
    /// A signed integer of 16 bits.
    pub const INT16: Self = Self { bits: 16, signed: true };
    /// A signed integer of 32 bits.
    pub const INT32: Self = Self { bits: 32, signed: true };
    /// A signed integer of 64 bits.
    pub const INT64: Self = Self { bits: 64, signed: true };
    /// An unsigned integer of 2 bits.
    pub const UINT2: Self = Self { bits: 2, signed: false };
    /// An unsigned integer of 4 bits.
    pub const UINT4: Self = Self { bits: 4, signed: false };
    /// An unsigned integer of 8 bits.
    pub const UINT8: Self = Self { bits: 8, signed: false };
    /// An unsigned integer of 16 bits.
    pub const UINT16: Self = Self { bits: 16, signed: false };
    /// An unsigned integer of 32 bits.
    pub const UINT32: Self = Self { bits: 32, signed: false };
    /// An unsigned integer of 64 bits.
    pub const UINT64: Self = Self { bits: 64, signed: false };

    /// The number of bits that hold the value.
    pub const fn bits(self) -> u32 {
        self.bits as u32
    }

    /// The number of bytes that one value takes.
    pub const fn size(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    /// Whether the type has negative values.
    pub const fn is_signed(self) -> bool {
        self.signed
    }

    /// The least value.
    pub const fn min(self) -> i128 {
        if self.signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    /// The greatest value.
    pub const fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    /// The value of a bit pattern. Bits above the type's width are ignored.
    #[inline]
    pub const fn decode(self, bits: u64) -> i128 {
        let value = (bits & self.mask()) as i128;
        if value > self.max() { value - (1 << self.bits) } else { value }
    }

    /// The bit pattern of a value, or `None` if it is out of range.
    #[inline]
    pub const fn encode(self, value: i128) -> Option<u64> {
        if self.min() <= value && value <= self.max() { Some(self.wrap(value)) } else { None }
    }

    /// The bit pattern of a value modulo 2<sup>bits</sup>.
    #[inline]
    pub const fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }
}
