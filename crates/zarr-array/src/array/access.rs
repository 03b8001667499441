//! Reading and writing, generic over what holds the elements in memory.

use zarr_codecs::{Elements, ElementsRef, Source, Target, Window};
use zarr_dtype::DataType;

use super::Array;
use crate::schedule::BlockOn;
use crate::selection::Resolved;
use crate::{Data, DataRef, Error, Result, Selection};

/// What [`Array::read`] can return: a `Vec` of elements, an `ndarray` array, or [`Data`].
///
/// This trait is sealed.
pub trait Readable: ReadBuffer {}

impl<R: ReadBuffer> Readable for R {}

/// What [`Array::write`] can store: a slice of elements, an `ndarray` array, [`Data`] or a
/// [`DataRef`].
///
/// This trait is sealed.
pub trait Writable: WriteBuffer {}

impl<W: WriteBuffer> Writable for W {}

#[diagnostic::on_unimplemented(message = "an array cannot be read as `{Self}`")]
pub trait ReadBuffer: Sized {
    /// Checks that the elements fit this type. Gives zeros for them, if they can be decoded in place.
    fn zeroed(data_type: &DataType, selection: &Resolved) -> Result<Option<Zeros<Self>>>;

    /// The memory of such zeros.
    fn target(&mut self, window: Window, data_type: &DataType) -> Result<Target<'_>>;

    /// Converts the bytes that stood in for the elements of this `shape`.
    fn from_bytes(bytes: Vec<u8>, shape: &[u64]) -> Result<Self>;

    /// Converts elements that cannot be decoded in place.
    fn from_data(data: Data) -> Result<Self>;
}

#[diagnostic::on_unimplemented(message = "`{Self}` cannot be written to an array")]
pub trait WriteBuffer {
    fn element_count(&self) -> usize;

    /// If the elements are records that lack some fields, which of a record's bytes they have.
    fn byte_mask(&self, data_type: &DataType) -> Result<Option<Vec<bool>>>;

    /// Checks that the elements fill `selection`, and gives their bytes.
    fn to_bytes(&self, data_type: &DataType, selection: &Resolved) -> Result<ElementBytes<'_>>;
}

/// Memory that elements are about to be decoded into.
#[derive(Debug)]
pub enum Zeros<V> {
    Values(V),
    /// For `bool`s, which not every byte is.
    Bytes(Vec<u8>),
}

#[derive(Debug)]
pub enum ElementBytes<'a> {
    InPlace(ElementsRef<'a>),
    Converted(Elements),
}

impl ElementBytes<'_> {
    pub(super) fn view(&self) -> ElementsRef<'_> {
        match self {
            Self::InPlace(bytes) => *bytes,
            Self::Converted(bytes) => bytes.view(),
        }
    }
}

impl Array {
    /// Reads the selected elements, in C order, on all of the [threads](crate::Config::with_threads).
    ///
    /// Chunks that are not stored read as the fill value. A chunk that is damaged is an error that
    /// names its key.
    pub fn read<R: Readable>(&self, selection: impl Into<Selection>) -> Result<R> {
        self.read_resolved(selection.into().resolve(self.shape())?).block_on()
    }

    pub(crate) async fn read_resolved<R: Readable>(&self, selection: Resolved) -> Result<R> {
        let data_type = self.data_type();
        let Some(mut zeros) = R::zeroed(data_type, &selection)? else {
            return R::from_data(self.read_data(selection).await?);
        };
        let target = match &mut zeros {
            Zeros::Values(values) => values.target(selection.window, data_type)?,
            Zeros::Bytes(bytes) => Target::from_bytes(selection.window, bytes, data_type)?,
        };
        self.read_target(target.already_zeroed()).await?;
        match zeros {
            Zeros::Values(values) => Ok(values),
            Zeros::Bytes(bytes) => R::from_bytes(bytes, &selection.shape),
        }
    }

    pub(crate) async fn read_data(&self, Resolved { window, shape }: Resolved) -> Result<Data> {
        let mut elements = Elements::zeroed(self.data_type(), window.element_count())?;
        self.read_target(Target::new(window, &mut elements)?.already_zeroed()).await?;
        Ok(Data { shape, data_type: self.data_type().clone(), elements })
    }

    /// Writes the selected elements, given in C order. If one is selected twice, the last value wins.
    ///
    /// Each chunk is replaced atomically, but the write as a whole is not: after an error, some
    /// chunks are new and the rest are as they were. A chunk left with only the fill value is deleted,
    /// unless that could undo the work of another writer.
    pub fn write(&self, selection: impl Into<Selection>, elements: impl Writable) -> Result<()> {
        self.write_selection(selection.into(), elements).block_on()
    }

    pub(crate) async fn write_selection(
        &self,
        selection: Selection,
        elements: impl Writable,
    ) -> Result<()> {
        let selection = selection.resolve(self.shape())?;
        let mask = elements.byte_mask(self.data_type())?;
        let bytes = elements.to_bytes(self.data_type(), &selection)?;
        let source = Source::new(selection.window, bytes.view())?;
        self.write_source(source.with_byte_mask(mask.as_deref())?).await
    }
}

impl ReadBuffer for Data {
    fn zeroed(_: &DataType, _: &Resolved) -> Result<Option<Zeros<Self>>> {
        Ok(None)
    }

    fn from_bytes(bytes: Vec<u8>, shape: &[u64]) -> Result<Self> {
        Self::from_canonical(DataType::BOOL, shape, &bytes)
    }

    fn target(&mut self, window: Window, _: &DataType) -> Result<Target<'_>> {
        Ok(Target::new(window, &mut self.elements)?)
    }

    fn from_data(data: Data) -> Result<Self> {
        Ok(data)
    }
}

macro_rules! write_buffer {
    ($data:ty) => {
        impl WriteBuffer for $data {
            fn element_count(&self) -> usize {
                self.borrowed().elements.len()
            }

            fn byte_mask(&self, _: &DataType) -> Result<Option<Vec<bool>>> {
                Ok(None)
            }

            fn to_bytes(
                &self,
                data_type: &DataType,
                selection: &Resolved,
            ) -> Result<ElementBytes<'_>> {
                let data = self.borrowed();
                data.check_fits(data_type, selection).map(|()| ElementBytes::InPlace(data.elements))
            }
        }
    };
}

write_buffer!(Data);
write_buffer!(&Data);
write_buffer!(DataRef<'_>);

impl Data {
    fn borrowed(&self) -> DataRef<'_> {
        DataRef { shape: &self.shape, data_type: &self.data_type, elements: self.elements() }
    }
}

impl DataRef<'_> {
    fn borrowed(&self) -> Self {
        *self
    }

    fn check_fits(&self, stored: &DataType, selection: &Resolved) -> Result<()> {
        let given = self.data_type;
        if given != stored {
            let message = format_args!("the data is {given}, but the array is {stored}");
            return Err(Error::wrong_type(message));
        }
        selection.check_shape(self.shape)
    }
}

impl Resolved {
    /// Checks that elements of this shape fill the selection. Axes of length 1 make no difference.
    pub(crate) fn check_shape(&self, shape: &[u64]) -> Result<()> {
        let longer_than_one = |length: &&u64| **length != 1;
        if !self.shape.iter().filter(longer_than_one).eq(shape.iter().filter(longer_than_one)) {
            let selected = &self.shape;
            return Err(Error::usage(format_args!(
                "the data's shape is {shape:?}, but the selection's is {selected:?}"
            )));
        }
        Ok(())
    }
}
