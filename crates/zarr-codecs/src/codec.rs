//! The three kinds of codec.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#codecs>
//!
//! A codec is bound to its input when an array opens, so its methods see only data. They do no
//! I/O, leave their input unchanged, and take it at any alignment.

use std::fmt::Debug;
use std::io::Read;

use crate::{CodecError, Elements, ElementsRef, Output, Scratch, Size};

/// A codec from one array of fixed-size elements to another.
///
/// Both buffers hold a whole chunk, in C order and native byte order.
pub trait ArrayToArray: Debug + Send + Sync + 'static {
    /// Encodes `input`, overwriting all of `output`.
    fn encode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Decodes `input`, overwriting all of `output`.
    fn decode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;
}

/// A codec from an array to a string of bytes.
pub trait ArrayToBytes: Debug + Send + Sync + 'static {
    /// Encodes a whole chunk, given in C order.
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Decodes a whole chunk, in C order.
    ///
    /// For a fixed-size type, overwrite all of [`Elements::bytes_mut`]. For a variable-length
    /// type, `chunk` starts empty: [`push`](Elements::push) each element.
    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// As [`BytesToBytes::check_framing`].
    fn check_framing(&self, input: &[u8]) -> Result<bool, CodecError> {
        let _ = input;
        Ok(false)
    }

    /// As [`BytesToBytes::check_encodes`].
    fn check_encodes(&self) -> Result<(), CodecError> {
        Ok(())
    }
}

/// A codec from one string of bytes to another.
pub trait BytesToBytes: Debug + Send + Sync + 'static {
    /// Encodes `input`.
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Encodes the parts of `input` as one string if that beats joining them, and says whether it did.
    ///
    /// The pipeline asks this for large chunks. The default is `Ok(false)`, upon which it calls
    /// [`encode`](Self::encode).
    fn encode_parts(
        &self,
        input: &[&[u8]],
        output: &mut Output<'_>,
        scratch: &mut Scratch,
    ) -> Result<bool, CodecError> {
        let _ = (input, output, scratch);
        Ok(false)
    }

    /// Decodes `input`. The pipeline checks the length of the result.
    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Checks, without decoding it, that `input` is a whole stream of this codec's that holds
    /// `decoded` bytes, and not something else or only its start.
    ///
    /// The default is `Ok(false)`, which says that only decoding can tell.
    /// [`Pipeline::check`](crate::Pipeline::check) then decodes it.
    fn check_framing(&self, input: &[u8], decoded: Size) -> Result<bool, CodecError> {
        let _ = (input, decoded);
        Ok(false)
    }

    /// Fails if the codec only decodes, so that a write is refused before it changes anything.
    fn check_encodes(&self) -> Result<(), CodecError> {
        Ok(())
    }

    /// A reader of the `size` bytes that `input` should decode to, if they can be had in order
    /// while holding only a small part of them.
    ///
    /// The pipeline asks this for large chunks. The default is `None`, upon which it calls
    /// [`decode`](Self::decode). A failure to read counts as damage, unless it wraps a [`CodecError`].
    fn reader<'a>(
        &self,
        input: &'a [u8],
        size: u64,
        scratch: &'a mut Scratch,
    ) -> Option<Box<dyn Read + 'a>> {
        let _ = (input, size, scratch);
        None
    }
}
