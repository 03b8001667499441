//! Finding, listing, storing and deleting nodes: all of the I/O that is not for chunks.
//!
//! Most programs need only [`Location`], [`Node`] and [`Group`](crate::Group). The rest is for tools that must
//! overlook no data, or that work on a store which does not open.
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
mod location;
pub mod names;
mod node;
pub mod non_finite;
#[cfg_attr(not(unix), path = "no_privacy.rs")]
mod privacy;
mod save;
mod secrets;
mod url;

pub use self::archive::archive_problems;
pub use self::consolidated::ConsolidatedGroups;
pub(crate) use self::edit::{AttributeEdit, Edited, attributes_json};
pub use self::erase::{Entries, Entry, EntryKind, Inventory, OwnedKeys, deletion_turn};
pub(crate) use self::find::ConsolidatedMetadata;
pub use self::identity::FileIdentity;
pub use self::location::Location;
pub use self::node::Node;
#[cfg(unix)]
pub use self::privacy::Access;
pub use self::privacy::Privacy;
pub use self::secrets::without_secrets;
pub use crate::site::Site;
