//! Reading the cells of one column, whichever type its writer gave it.

use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use zarr_store::Bytes;

use super::pages::{Pages, fault};

/// How many rows are decoded at a time.
const BATCH: usize = 4096;

/// A value that is not null.
pub(super) enum Cell<'a> {
    Bytes(&'a [u8]),
    Integer(i64),
}

pub(super) struct Columns {
    file: Bytes,
    metadata: ParquetMetaData,
    limit: u64,
}

impl Columns {
    /// No column may decompress to more than `limit` bytes.
    pub(super) fn new(file: Bytes, limit: u64) -> Result<Self> {
        Ok(Self { metadata: ParquetMetaDataReader::new().parse_and_finish(&file)?, file, limit })
    }

    /// How many rows the file says that it has.
    pub(super) fn rows(&self) -> u64 {
        let counts = self.metadata.row_groups().iter().map(|group| group.num_rows().unsigned_abs());
        counts.fold(0, u64::saturating_add)
    }

    /// Gives `visit` each cell of the first `rows` that is not null, with its row. The result is
    /// whether there is such a column.
    pub(super) fn read(
        &self,
        name: &str,
        rows: usize,
        mut visit: impl FnMut(usize, Cell<'_>) -> Result<()>,
    ) -> Result<bool> {
        let columns = self.metadata.file_metadata().schema_descr().columns();
        let Some(at) = columns.iter().position(|it| it.path().parts() == [name]) else {
            return Ok(false);
        };
        let mut start = 0;
        for group in self.metadata.row_groups() {
            let count = group.num_rows().unsigned_abs().min((rows - start) as u64) as usize;
            let column = group.columns().get(at).ok_or(fault("a row group lacks a column"))?;
            let mut visit = |row: usize, cell: Cell<'_>| visit(start + row, cell);
            match column.column_type() {
                _ if count == 0 => {}
                Type::BYTE_ARRAY => self.values::<ByteArrayType>(column, count, |row, bytes| {
                    visit(row, Cell::Bytes(bytes.data()))
                })?,
                Type::INT64 => self.values::<Int64Type>(column, count, |row, number| {
                    visit(row, Cell::Integer(*number))
                })?,
                // A column of nothing but nulls has this type, whatever it is for.
                Type::INT32 => self.values::<Int32Type>(column, count, |row, number| {
                    visit(row, Cell::Integer((*number).into()))
                })?,
                // pandas makes floats of whole numbers that have gaps.
                Type::DOUBLE => {
                    self.values::<DoubleType>(column, count, |row, number| match *number {
                        number if number.is_nan() => Ok(()),
                        number if number.fract() == 0.0 => visit(row, Cell::Integer(number as i64)),
                        _ => Err(fault(format!("the column {name} has a fraction"))),
                    })?
                }
                other => return Err(fault(format!("the column {name} has the type {other}"))),
            }
            start += count;
        }
        Ok(true)
    }

    fn values<T: DataType>(
        &self,
        column: &ColumnChunkMetaData,
        count: usize,
        mut visit: impl FnMut(usize, &T::T) -> Result<()>,
    ) -> Result<()> {
        let description = column.column_descr_ptr();
        let is_optional = description.max_def_level() > 0;
        if description.max_rep_level() > 0 {
            return Err(fault("a column is of lists"));
        }
        let pages = Box::new(Pages::new(&self.file, column, self.limit)?);
        let mut reader = ColumnReaderImpl::<T>::new(description, pages);
        let (mut levels, mut values, mut start) = (Vec::new(), Vec::new(), 0);
        while start < count {
            levels.clear();
            values.clear();
            let wanted = BATCH.min(count - start);
            let (read, ..) = reader.read_records(wanted, Some(&mut levels), None, &mut values)?;
            if read == 0 {
                return Err(fault("a column has fewer rows than the file"));
            }
            let present = (0..read).filter(|&row| !is_optional || levels.get(row) == Some(&1));
            present.zip(&values).try_for_each(|(row, value)| visit(start + row, value))?;
            start += read;
        }
        Ok(())
    }
}
