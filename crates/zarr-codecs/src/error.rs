//! Why a chunk could not be decoded or encoded.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A fault met while decoding or encoding one chunk.
///
/// Faults in a codec's settings are found earlier, and are [`zarr_json::Error`]s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", codec.as_ref().map(|name| format!("codec {name}: ")).unwrap_or_default())]
pub struct CodecError {
    kind: CodecErrorKind,
    codec: Option<String>,
    message: String,
}

/// The kinds of [`CodecError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodecErrorKind {
    /// The stored bytes are not what the metadata describes.
    Damaged,
    /// The chunk may be sound, but uses something that this library does not do.
    Unsupported,
    /// A value does not fit the type or range that a codec converts it to.
    Unrepresentable,
    /// The chunk is larger than a limit, or than the memory to be had.
    TooLarge,
    /// The caller's window or buffer does not fit the chunk.
    Mismatch,
}

impl CodecError {
    fn new(kind: CodecErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, codec: None, message: message.to_string() }
    }

    /// An error of kind [`CodecErrorKind::Damaged`].
    pub fn damaged(message: impl fmt::Display) -> Self {
        Self::new(CodecErrorKind::Damaged, message)
    }

    /// An error of kind [`CodecErrorKind::Unsupported`].
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(CodecErrorKind::Unsupported, message)
    }

    /// An error of kind [`CodecErrorKind::Unrepresentable`].
    pub fn unrepresentable(message: impl fmt::Display) -> Self {
        Self::new(CodecErrorKind::Unrepresentable, message)
    }

    /// An error of kind [`CodecErrorKind::TooLarge`].
    pub fn too_large(message: impl fmt::Display) -> Self {
        Self::new(CodecErrorKind::TooLarge, message)
    }

    /// The error for a write in a `format` that is only decoded.
    #[allow(dead_code, reason = "a build may have no such codec")]
    pub(crate) fn read_only(format: &str) -> Self {
        Self::unsupported(format_args!(
            "writing {format} is unsupported; to change the array, copy it with another compressor"
        ))
    }

    /// Runs another crate's decoder, and counts a panic in it as damage.
    #[allow(dead_code, reason = "a build may have no such codec")]
    pub(crate) fn catch(decode: impl FnOnce() -> Result<(), Self>) -> Result<(), Self> {
        // What it was writing to is discarded with the error.
        catch_unwind(AssertUnwindSafe(decode))
            .unwrap_or_else(|_| Err(Self::damaged("the decoder failed on this stream")))
    }

    pub(crate) fn mismatch(message: impl fmt::Display) -> Self {
        Self::new(CodecErrorKind::Mismatch, message)
    }

    /// Names the codec at fault, unless one nested in it has been named already.
    pub(crate) fn in_codec(mut self, name: &str) -> Self {
        self.codec.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Says which part of the chunk was being worked on.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{} (in {place})", self.message);
        self
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> CodecErrorKind {
        self.kind
    }

    /// The name of the codec that met the fault, as the metadata spells it.
    pub fn codec(&self) -> Option<&str> {
        self.codec.as_deref()
    }

    /// The rule that the chunk breaks.
    pub fn rule(&self) -> &'static zarr_json::Rule {
        match self.kind {
            CodecErrorKind::Damaged | CodecErrorKind::Mismatch => &crate::rules::CHUNK_DAMAGED,
            CodecErrorKind::Unsupported => &crate::rules::CHUNK_UNSUPPORTED,
            CodecErrorKind::Unrepresentable => &crate::rules::VALUE_UNREPRESENTABLE,
            CodecErrorKind::TooLarge => &zarr_json::rules::LIMIT_EXCEEDED,
        }
    }
}

impl From<zarr_buffer::Error> for CodecError {
    #[cold]
    fn from(error: zarr_buffer::Error) -> Self {
        let kind = match error.kind() {
            zarr_buffer::ErrorKind::Damaged => CodecErrorKind::Damaged,
            zarr_buffer::ErrorKind::TooLarge => CodecErrorKind::TooLarge,
            _ => CodecErrorKind::Mismatch,
        };
        Self::new(kind, error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_decoder_is_damage() {
        let error = CodecError::catch(|| panic!("a decoder's own fault")).unwrap_err();
        assert_eq!(error.kind(), CodecErrorKind::Damaged);
    }
}
