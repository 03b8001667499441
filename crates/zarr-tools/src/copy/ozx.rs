//! What a copy must be to go in an OME-Zarr zip file. The zip store itself sees to the file's layout.
//!
//! <https://ngff.openmicroscopy.org/rfc/9/>

use std::path::Path;

use zarr_array::{Error, ErrorKind, Format, Location, Node, Result};
use zarr_conventions::ome::Group;
use zarr_json::quote;

use super::Copier;
use super::source::Source;

pub(super) fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ozx"))
}

fn is_ome(node: &Node) -> bool {
    Group::new(node.path(), node.document(), &|_| None).is_some()
}

fn refusal(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, problem)
}

impl Copier {
    /// These settings, with what follows from a `destination` that makes OME-Zarr a `.ozx` file.
    pub(super) fn fitted_to(self, destination: &Location) -> Result<Self> {
        let path = destination.as_path()?.map(|(path, _)| path);
        let path = path.filter(|path| is_named(path) && !path.is_dir() && self.append.is_none());
        let Some(path) = path else { return Ok(self) };
        let root = Node::open(&self.source)?;
        if !is_ome(&root) {
            return Ok(self);
        }
        if self.format == Some(Format::V2) {
            return Err(Error::usage(
                "a .ozx file is in format 3: for format 2, end the name in .zip",
            ));
        }
        if root.format() == Format::V3 && root.document().attributes().get("ome").is_none() {
            let problem = "a .ozx file has its metadata under \"ome\": copy to format 2 first";
            return Err(refusal(problem).in_key(&root.key()));
        }
        let path = std::path::absolute(&path).unwrap_or(path);
        let is_in_ome = |folder: &&Path| Node::open(*folder).is_ok_and(|group| is_ome(&group));
        if let Some(folder) = path.ancestors().filter(|it| it.is_dir()).find(is_in_ome) {
            return Err(refusal(format_args!(
                "a .ozx file cannot be inside the OME-Zarr {folder:?}"
            )));
        }
        Ok(Self { format: self.format.or(Some(Format::V3)), is_ozx: true, ..self })
    }
}

/// Refuses a `source` that holds a `.ozx` file, and so cannot go in one.
pub(super) fn check_not_nested(source: &Source) -> Result<()> {
    match source.files.iter().find(|key| is_named(Path::new(key))) {
        Some(key) => {
            Err(refusal(format_args!("a .ozx file cannot hold another, such as {}", quote(key))))
        }
        None => Ok(()),
    }
}
