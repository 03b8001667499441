//! Why a value cannot be decoded or encoded.

/// An attribute that makes no sense, or a value that an encoding cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);
