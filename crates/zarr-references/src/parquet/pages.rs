//! Decompressing the pages of a column.
//!
//! The `parquet` crate would allocate whatever a page claims to need, and bring a second zstd.

use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use zarr_store::Bytes;

use crate::compression::{decompressor, read_within};

/// The others allocate from the counts that they claim, and no writer of references uses them.
const ENCODINGS: [Encoding; 3] =
    [Encoding::PLAIN, Encoding::PLAIN_DICTIONARY, Encoding::RLE_DICTIONARY];

pub(super) struct Pages {
    stored: SerializedPageReader<Bytes>,
    compression: Compression,
    /// How many more bytes may be decompressed.
    room: u64,
}

impl Pages {
    pub(super) fn new(file: &Bytes, column: &ColumnChunkMetaData, limit: u64) -> Result<Self> {
        let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
        if start < 0 || column.compressed_size() < 0 {
            return Err(fault("a column has a negative offset or size"));
        }
        let plain = column.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
        let stored = SerializedPageReader::new(Arc::new(file.clone()), &plain.build()?, 0, None)?;
        Ok(Self { stored, compression: column.compression(), room: limit })
    }

    /// The first `kept` bytes of a page are not compressed.
    fn decompress(&mut self, page: &mut Bytes, kept: usize) -> Result<()> {
        let (levels, rest) = page.split_at_checked(kept).ok_or(fault("a page is too short"))?;
        let mut bytes = levels.to_vec();
        match self.compression {
            Compression::UNCOMPRESSED => return Ok(()),
            _ if rest.is_empty() => {}
            Compression::SNAPPY => {
                let length = snap::raw::decompress_len(rest).map_err(fault)?;
                // One byte of it gives at most 22.
                if length as u64 > self.room || length / 32 > rest.len() {
                    return Err(fault("a page claims too many bytes"));
                }
                bytes.extend(snap::raw::Decoder::new().decompress_vec(rest).map_err(fault)?);
            }
            Compression::GZIP(_) | Compression::ZSTD(_) => {
                let reader = decompressor(rest).ok_or(fault("a page is not compressed"))?;
                read_within(reader.map_err(fault)?, self.room, &mut bytes).map_err(fault)?;
            }
            other => return Err(ParquetError::NYI(format!("the compression {other}"))),
        }
        self.room = self.room.saturating_sub(bytes.len() as u64);
        *page = bytes.into();
        Ok(())
    }
}

pub(super) fn fault(message: impl ToString) -> ParquetError {
    ParquetError::General(message.to_string())
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.stored.get_next_page()? else { return Ok(None) };
        if !ENCODINGS.contains(&page.encoding()) {
            return Err(ParquetError::NYI(format!("the encoding {}", page.encoding())));
        }
        match &mut page {
            Page::DataPage { buf, .. } => self.decompress(buf, 0)?,
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                let levels = def_levels_byte_len.saturating_add(*rep_levels_byte_len);
                self.decompress(buf, levels as usize)?;
            }
            Page::DictionaryPage { buf, num_values, .. } => {
                self.decompress(buf, 0)?;
                if *num_values as usize > buf.len() / 4 {
                    return Err(fault("a dictionary claims more values than it has room for"));
                }
            }
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.stored.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
