//! One element in memory form.

use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_json::{Diagnostic, Result, Rule};

use crate::rules;

/// The bit pattern that up to 8 bytes in native order hold.
pub(crate) fn load(bytes: &[u8]) -> u64 {
    let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    match ByteOrder::NATIVE {
        ByteOrder::Little => bytes.iter().rev().fold(0, append),
        ByteOrder::Big => bytes.iter().fold(0, append),
    }
}

/// The low `size` bytes of a bit pattern, in native order.
pub(crate) fn store(bits: u64, size: usize) -> Vec<u8> {
    match ByteOrder::NATIVE {
        ByteOrder::Little => bits.to_le_bytes()[..size].to_vec(),
        ByteOrder::Big => bits.to_be_bytes()[8 - size..].to_vec(),
    }
}

/// Refuses bytes that are not a value of the type.
pub(crate) fn check(
    data_type: &DataType,
    bytes: &[u8],
    diagnose: impl Fn(&'static Rule, String) -> Diagnostic,
) -> Result<()> {
    let whole_elements = match data_type.kind() {
        Kind::List(item) => item.size().is_some_and(|size| bytes.len().is_multiple_of(size)),
        _ => data_type.size().is_none_or(|size| bytes.len() == size),
    };
    if !whole_elements {
        let message = format!("a fill_value of {} bytes does not fit {data_type}", bytes.len());
        return Err(diagnose(&rules::LENGTH, message).into());
    }
    let mut canonical = vec![0; bytes.len()];
    StoredType::new(data_type.clone(), ByteOrder::NATIVE).to_memory(bytes, &mut canonical);
    if canonical != bytes || (data_type.kind() == Kind::String && str::from_utf8(bytes).is_err()) {
        let message = format!("the bytes of the fill_value are not a value of {data_type}");
        return Err(diagnose(&rules::OUT_OF_RANGE, message).into());
    }
    Ok(())
}
