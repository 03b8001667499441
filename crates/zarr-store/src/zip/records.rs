//! The records that frame an archive's entries. Section numbers are those of PKWARE's APPNOTE.TXT.
//!
//! `rawzip`'s writer puts each entry's sizes after its data, in a form that tensorstore cannot
//! read. Here they are known beforehand, and go in the header.

use bytes::BufMut;
use rawzip::CompressionMethod;

use super::value::Value;

const ZIP64_FIELD_ID: u16 = 1;
const VERSION_ZIP64: u16 = 45;
const MADE_BY_UNIX: u16 = 3 << 8 | VERSION_ZIP64;
const FLAG_UTF8_NAME: u16 = 1 << 11;
/// Every entry has the first date in the format, so equal stores give equal files.
const DATE_1980_01_01: u16 = 1 << 5 | 1;
const REGULAR_FILE_MODE: u32 = 0o100_644;

/// The header that precedes an entry's data (4.3.7).
pub(super) fn local_header(key: &str, value: &Value, always_zip64: bool) -> Vec<u8> {
    let extra = zip64_field(&[value.size, value.stored_size], always_zip64);
    let mut record = b"PK\x03\x04".to_vec();
    put_shared_fields(&mut record, key, value, &extra);
    record.put_slice(key.as_bytes());
    record.put_slice(&extra);
    record
}

/// The directory's record of an entry whose local header is at `offset` (4.3.12).
pub(super) fn directory_record(
    key: &str,
    value: &Value,
    offset: u64,
    always_zip64: bool,
) -> Vec<u8> {
    let extra = zip64_field(&[value.size, value.stored_size, offset], always_zip64);
    let mut record = b"PK\x01\x02".to_vec();
    record.put_u16_le(MADE_BY_UNIX);
    put_shared_fields(&mut record, key, value, &extra);
    record.put_bytes(0, 6); // Comment length, disk number and internal attributes.
    record.put_u32_le(REGULAR_FILE_MODE << 16);
    record.put_u32_le(if extra.is_empty() { offset as u32 } else { u32::MAX });
    record.put_slice(key.as_bytes());
    record.put_slice(&extra);
    record
}

/// What follows a directory of `count` records and `size` bytes at `offset` (4.3.14 to 4.3.16).
pub(super) fn end_records(
    count: u64,
    size: u64,
    offset: u64,
    comment: &[u8],
    always_zip64: bool,
) -> Vec<u8> {
    let mut records = Vec::new();
    if always_zip64 || count >= u16::MAX.into() || size.max(offset) >= u32::MAX.into() {
        records.put_slice(b"PK\x06\x06");
        records.put_u64_le(44); // The length of the rest of this record.
        records.put_u16_le(MADE_BY_UNIX);
        records.put_u16_le(VERSION_ZIP64);
        records.put_bytes(0, 8); // Disk numbers.
        [count, count, size, offset].into_iter().for_each(|number| records.put_u64_le(number));

        records.put_slice(b"PK\x06\x07");
        records.put_u32_le(0); // Disk number.
        records.put_u64_le(offset + size);
        records.put_u32_le(1); // Number of disks.
    }
    records.put_slice(b"PK\x05\x06");
    records.put_bytes(0, 4); // Disk numbers.
    for number in [count, count] {
        records.put_u16_le(number.try_into().unwrap_or(u16::MAX));
    }
    for number in [size, offset] {
        records.put_u32_le(number.try_into().unwrap_or(u32::MAX));
    }
    records.put_u16_le(comment.len() as u16);
    records.put_slice(comment);
    records
}

fn put_shared_fields(record: &mut Vec<u8>, key: &str, value: &Value, zip64_field: &[u8]) {
    let is_zip64 = !zip64_field.is_empty();
    record.put_u16_le(version_needed(value.method).max(if is_zip64 { VERSION_ZIP64 } else { 0 }));
    record.put_u16_le(FLAG_UTF8_NAME | value.method_flags);
    record.put_u16_le(value.method.as_u16());
    record.put_u16_le(0); // Midnight.
    record.put_u16_le(DATE_1980_01_01);
    record.put_u32_le(value.crc);
    for size in [value.stored_size, value.size] {
        record.put_u32_le(if is_zip64 { u32::MAX } else { size as u32 });
    }
    record.put_u16_le(key.len() as u16);
    record.put_u16_le(zip64_field.len() as u16);
}

/// The version of the format that brought `method` (4.4.3).
fn version_needed(method: CompressionMethod) -> u16 {
    match method {
        CompressionMethod::STORE | CompressionMethod::DEFLATE => 20,
        CompressionMethod::DEFLATE64 => 21,
        CompressionMethod::BZIP2 => 46,
        _ => 63,
    }
}

/// The extra field that holds all of `numbers` (4.5.3), or nothing if each fits in 32 bits
/// and it is not `always` wanted.
fn zip64_field(numbers: &[u64], always: bool) -> Vec<u8> {
    let mut field = Vec::new();
    if always || numbers.iter().any(|&number| number >= u32::MAX.into()) {
        field.put_u16_le(ZIP64_FIELD_ID);
        field.put_u16_le(size_of_val(numbers) as u16);
        numbers.iter().for_each(|&number| field.put_u64_le(number));
    }
    field
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::{index::Index, value::Storage};
    use super::*;
    use crate::file::{read::FileBlob, sys};

    /// The first entry's data is a hole in the file, so the test writes only a few bytes.
    #[test]
    fn sizes_and_offsets_past_32_bits_read_back() {
        let value = |size, crc| Value {
            storage: Storage::Link,
            method: CompressionMethod::STORE,
            method_flags: 0,
            stored_size: size,
            size,
            crc,
        };
        let (large, small) = (value(5 << 30, 0), value(9, 0xCBF4_3926));
        let head = local_header("large", &large, false);
        let offset = head.len() as u64 + large.size;
        let entry = [&local_header("small", &small, false)[..], b"123456789"].concat();
        let directory = [
            directory_record("large", &large, 0, false),
            directory_record("small", &small, offset, false),
        ];
        let directory = directory.concat();
        let end = end_records(2, directory.len() as u64, offset + entry.len() as u64, b"", false);

        let file = tempfile::tempfile().unwrap();
        sys::write_at(&file, 0, &head).unwrap();
        sys::write_at(&file, offset, &[entry, directory, end].concat()).unwrap();
        let index = Index::read(Arc::new(FileBlob::new("", file).unwrap())).unwrap();
        assert_eq!(index.values["large"].open("large", 0).unwrap().size(), 5 << 30);
        assert_eq!(index.values["small"].read("small", 0).unwrap(), b"123456789");
    }
}
