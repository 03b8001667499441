//! A shuffle with the `elementsize` 0, which is the item size to netCDF-C and no shuffle to numcodecs.
//!
//! In netCDF-C's plain Zarr mode, the only sign of it is an attribute of the root group.

use zarr_json::{Diagnostic, Json, Report};
use zarr_meta::{ArrayMetadata, NodeDocument, NodePath};

use super::Node;
use crate::schedule::BlockOn;
use crate::site::Site;
use crate::{ErrorKind, Result, rules};

/// Links can lead in a circle.
const MOST_FOLDERS_ABOVE: usize = 256;

impl Node {
    /// This node, such that [`into_array`](Self::into_array) has nothing more to read.
    pub async fn with_writer_known(mut self) -> Self {
        if self.is_array()
            && self.is_from_netcdf.is_none()
            && with_size(&self.document, 1).is_some()
        {
            self.is_from_netcdf = Some(Box::pin(self.find_netcdf()).await);
        }
        self
    }

    /// The array's `metadata`, with the item size in place of 0 if that is what its writer meant.
    pub(crate) fn with_shuffle_size(&mut self, metadata: ArrayMetadata) -> Result<ArrayMetadata> {
        let size = metadata.data_type().size().filter(|&size| size > 1);
        let Some(document) = size.and_then(|size| with_size(&self.document, size)) else {
            return Ok(metadata);
        };
        let known = self.is_from_netcdf.take().unwrap_or_else(|| self.find_netcdf().block_on());
        let (key, config) = (self.key(), self.site.config());
        match self.is_from_netcdf.insert(known) {
            Ok(false) => Ok(metadata),
            Ok(true) => {
                let message = "netCDF-C wrote the store, so the shuffle's elementsize of 0 stands \
                               for the item size";
                let rule = &zarr_codecs::rules::SETTING_SPELLING;
                self.report.note(Diagnostic::new(rule, message).in_key(&key));
                Ok(document.array(&config.types, &config.limits, &mut Report::default())?)
            }
            Err(cause) => {
                let message = format!(
                    "a shuffle with the elementsize 0 is by the item size if netCDF-C wrote the \
                     store, and otherwise none; the root group tells which, and cannot be read: {cause}"
                );
                let fault = Diagnostic::new(&rules::SHUFFLE_SIZE_AMBIGUOUS, message).in_key(&key);
                Err(zarr_json::Error::from(fault).into())
            }
        }
    }

    /// Whether this node or a group above it, in its store or outside, has netCDF-C's signs.
    async fn find_netcdf(&self) -> Result<bool> {
        if has_netcdf_signs(&self.document) {
            return Ok(true);
        }
        let roots_above = |site: &Site| site.folders_above_root().into_iter().map(|(root, _)| root);
        let mut outside: Vec<Site> = roots_above(&self.site).collect();
        let mut inside: Vec<NodePath> = self.path().ancestors();
        let mut outcome = Ok(false);
        for _ in 0..inside.len() + MOST_FOLDERS_ABOVE {
            let (site, is_outside) = match inside.pop() {
                Some(path) => (self.site.at(path), false),
                None => match outside.pop() {
                    Some(site) => (site, true),
                    None => break,
                },
            };
            match site.open_node().await {
                Ok(group) if has_netcdf_signs(&group.document) => return Ok(true),
                Ok(_) if is_outside => outside.extend(roots_above(&site)),
                Err(error) if error.kind() != ErrorKind::NotFound => outcome = Err(error),
                _ => {}
            }
        }
        outcome
    }
}

/// Earlier releases of netCDF-C put their own members in the main document, and in upper case.
fn has_netcdf_signs(document: &NodeDocument) -> bool {
    let members = [document.attributes(), document.json()].into_iter().filter_map(Json::as_members);
    members.flatten().any(|(name, _)| {
        name == "_NCProperties" || name.to_ascii_lowercase().starts_with("_nczarr_")
    })
}

/// `document` with `size` for each shuffle's `elementsize` of 0, if it has one.
fn with_size(document: &NodeDocument, size: usize) -> Option<NodeDocument> {
    let sized = |settings: &Json| {
        let old: u8 = settings.get("elementsize")?.lenient_integer(&mut Report::default()).ok()?;
        (old == 0).then(|| settings.with_member("elementsize", serde_json::Value::from(size)))
    };
    document.with_codecs(&|codec| match codec.get("id").or_else(|| codec.get("name"))?.as_str()? {
        "shuffle" => sized(codec),
        "numcodecs.shuffle" => {
            Some(codec.with_member("configuration", sized(&codec.get("configuration")?)?))
        }
        _ => None,
    })
}
