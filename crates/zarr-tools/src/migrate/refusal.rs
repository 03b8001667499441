//! Why a store cannot be migrated, and what can be done instead.

use std::fmt::Write;

use zarr_array::{Array, Error, ErrorKind, Node, Result};
use zarr_dtype::Kind;
use zarr_meta::NodePath;

const RECODE: &str = "`zarrkit copy STORE DEST --zarr-format 3` writes the same values in version \
                      3, with other codecs";
const AS_STRINGS: &str = "if each JSON value is a string, `zarrkit copy STORE DEST --zarr-format 3` \
                          writes them as version 3's strings";
const STAY: &str = "no other codec helps where the data type is missing. `zarrkit copy STORE DEST` \
                    copies such an array in version 2, and with `--node PATH --zarr-format 3` any other node in \
                    version 3";
const RENAME: &str = "`zarrkit copy STORE DEST --node PATH --zarr-format 3` copies the node under \
                      another name. Or, if no attribute or program refers to it by name, rename its \
                      folder and migrate again";
const ANNDATA: &str = "old releases of anndata keep categories in __categories, and the columns' \
                       attributes hold paths into it, so leave it as it is. In Python, \
                       `anndata.read_zarr(STORE).write_zarr(DEST)` writes today's layout; migrate \
                       DEST if it is not in version 3 already";
const NEW_FILL: &str = "`zarrkit copy STORE DEST --zarr-format 3` gives such a raster a fill value that \
                        no pixel has";
const OME: &str = "OME-Zarr readers would not open the result. Mend the metadata, or bring it to \
                   version 0.4, and migrate again";
const CHOOSE: &str = "one of the two versions has been edited. `--prefer 3` keeps each zarr.json, \
                      and `--prefer 2` writes them again from the version 2 documents";
const ONE_BY_ONE: &str = "the array has grown in the other version. Give it that one's shape, or \
                          migrate it alone with `--node PATH` and the other `--prefer`";

/// Why one node cannot be migrated.
#[derive(Debug)]
pub(super) struct Refusal {
    error: Error,
    remedy: Option<&'static str>,
}

impl Refusal {
    /// Version 3 lacks the array's data type, or one of its codecs.
    pub(super) fn array(array: &Array, error: Error) -> Self {
        let remedy = match array.data_type().kind() {
            Kind::Json => AS_STRINGS,
            _ if array.data_type().to_v3().is_ok() => RECODE,
            _ => STAY,
        };
        Self { error: Error::new(ErrorKind::Unsupported, error), remedy: Some(remedy) }
    }

    /// The raster would need another fill value, and so its absent chunks would have to be stored.
    pub(super) fn no_nodata(array: &Array) -> Self {
        let message = "the raster has no nodata value, and in version 3 GDAL would mask its zeros";
        let error = Error::new(ErrorKind::Unsupported, message).in_key(&array.node().key());
        Self { error, remedy: Some(NEW_FILL) }
    }

    /// The group's OME metadata has no form in version 0.5.
    pub(super) fn ome(error: Error) -> Self {
        Self { error, remedy: Some(OME) }
    }

    pub(super) fn name(node: &Node, fault: zarr_json::Error) -> Self {
        let message = format_args!("{}, which version 3 forbids", fault.diagnostics()[0].message());
        let is_anndata = node.path().names().any(|name| name == "__categories");
        Self {
            error: Error::new(ErrorKind::Unsupported, message).in_key(&node.key()),
            remedy: Some(if is_anndata { ANNDATA } else { RENAME }),
        }
    }

    pub(super) fn disagreement(path: &NodePath, member: &str) -> Self {
        let member = zarr_json::quote(member);
        let message = format_args!("{member} is not what the version 2 documents say");
        let error = Error::new(ErrorKind::AlreadyExists, message).in_key(&path.key("zarr.json"));
        Self { error, remedy: Some(CHOOSE) }
    }

    pub(super) fn hidden_chunks(kept: &Array, dropped: &Array) -> Self {
        let message = format_args!(
            "its shape {:?} leaves out chunks that are stored under the shape {:?} of version {}",
            kept.shape(),
            dropped.shape(),
            dropped.node().format()
        );
        let error = Error::new(ErrorKind::AlreadyExists, message).in_key(&kept.node().key());
        Self { error, remedy: Some(ONE_BY_ONE) }
    }

    pub(super) fn unreadable_other_format(error: &Error) -> Self {
        let remedy = "`--prefer 2` writes each zarr.json again from the version 2 documents";
        Self { error: error.clone(), remedy: Some(remedy) }
    }
}

/// A node that cannot be read. No copy can do anything with that either.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, remedy: None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Refusals(Vec<Refusal>);

impl Refusals {
    pub(super) fn add(&mut self, refusal: Refusal) {
        self.0.push(refusal);
    }

    /// An error of the first one's kind, which lists them all and then each remedy once.
    pub(super) fn into_result(self) -> Result<()> {
        let Some(first) = self.0.first() else { return Ok(()) };
        let nodes = if self.0.len() == 1 { "node" } else { "nodes" };
        let mut message =
            format!("{} {nodes} cannot be migrated, so nothing is changed", self.0.len());
        let mut remedies = Vec::new();
        for Refusal { error, remedy } in &self.0 {
            error.to_string().lines().for_each(|line| _ = write!(message, "\n  {line}"));
            remedies.extend(remedy.filter(|remedy| !remedies.contains(remedy)));
        }
        remedies.iter().for_each(|remedy| _ = write!(message, "\nhelp: {remedy}"));
        Err(Error::new(first.error.kind(), message))
    }
}

pub(super) fn of_draft() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        "the store is in the 2022 draft of version 3, whose chunks are under keys that version 3 \
         cannot name, so nothing is changed\n\
         help: `zarrkit copy STORE DEST --zarr-format 3` writes it in version 3",
    )
}
