//! Finding, listing, storing and deleting nodes: all of the I/O that is not for chunks.
//!
//! Most programs need only [`Location`](crate::Location), [`Node`] and [`Group`](crate::Group). What
//! is here is for tools that work on documents and keys, or on a store which does not open. They
//! start from a [`Site`].
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#stored-representation>

mod archive;
mod consolidated;
mod edit;
mod erase;
mod find;
mod identity;
mod insert;
mod list;
pub(crate) mod location;
pub mod names;
mod netcdf;
pub(crate) mod node;
pub mod non_finite;
#[cfg(feature = "icechunk")]
mod pipeline;
#[cfg_attr(not(unix), path = "no_privacy.rs")]
mod privacy;
mod save;
pub(crate) mod secrets;
mod url;

pub use self::archive::archive_problems;
pub use self::consolidated::ConsolidatedGroups;
pub(crate) use self::edit::{AttributeEdit, Edited, attributes_json};
pub use self::erase::{Entries, Entry, EntryKind, Inventory, OwnedKeys, deletion_turn};
pub(crate) use self::find::ConsolidatedMetadata;
pub use self::identity::FileIdentity;
use self::node::Node;
#[cfg(unix)]
pub use self::privacy::Access;
pub use self::privacy::Privacy;
pub use crate::site::Site;
