//! The version 3 document that one node is to have.

use serde_json::Value;
use zarr_array::array::conforming;
use zarr_array::create::checksum::set_zstd_checksum;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Node, Result, StoredChunks};
use zarr_conventions::xarray;
use zarr_json::{Json, quote};
use zarr_meta::{Format, NodeDocument};

use super::Migrator;
use super::refusal::Refusal;
use crate::consolidate::Folder;
use crate::convert::masks::overruled_mask;
use crate::convert::ome::OmeConversion;
use crate::convert::{self, nodata, non_finite_attributes, quote_non_finite};

impl Migrator {
    /// The stored `zarr.json` if that is to stay, and otherwise a new one.
    pub(super) fn decide(
        &self,
        folder: &Folder,
        ome: &OmeConversion<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<NodeDocument, Refusal> {
        let (v2, v3) = match (folder.v2.node.clone(), folder.v3.node.clone()) {
            (Some(v2), Some(v3)) => (v2, v3),
            (Some(v2), None) => return self.convert(v2?, ome, warnings),
            (None, v3) => return Ok(v3.expect("the folder holds a node")?.into_document()),
        };
        match (self.prefer, &v2, &v3) {
            (Some(Format::V2), Ok(v2), Ok(v3)) => check_overruling(v2, v3, warnings)?,
            (Some(Format::V3), Ok(v2), Ok(v3)) if self.remove_v2 => {
                check_overruling(v3, v2, warnings)?;
            }
            _ => {}
        }
        let stored = v3.and_then(|node| Ok((essence(&node)?, node.into_document())));
        match (self.prefer, stored) {
            (Some(Format::V3), stored) => Ok(stored?.1),
            (_, Err(error)) if error.kind() == ErrorKind::Store => Err(error.into()),
            (Some(_), stored) => {
                let mut noted = Vec::new();
                let wanted = self.convert(v2?, ome, &mut noted)?;
                match stored {
                    Ok((_, stored)) if members(&stored) == members(&wanted) => Ok(stored),
                    _ => {
                        warnings.extend(noted);
                        Ok(wanted)
                    }
                }
            }
            (None, stored) => {
                let path = folder.site.path();
                let (has, stored) =
                    stored.map_err(|error| Refusal::unreadable_other_format(&error))?;
                let wanted =
                    Node::unsaved(folder.site.clone(), self.convert(v2?, ome, &mut vec![])?);
                let wants = essence(&wanted)?;
                let differs = |name: &&String| has.get(*name) != wants.get(*name);
                match has.keys().chain(wants.keys()).find(differs) {
                    Some(member) => Err(Refusal::disagreement(path, member)),
                    None => Ok(stored),
                }
            }
        }
    }

    fn convert(
        &self,
        node: Node,
        ome: &OmeConversion<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<NodeDocument, Refusal> {
        let path = node.path().clone();
        let kept = path.names().try_for_each(|name| convert::check_name_kept(Format::V3, name));
        kept.map_err(|fault| Refusal::name(&node, fault))?;
        let document = if node.is_array() {
            let array = node.into_array()?;
            // Version 3 must name the separator, for every chunk.
            match array.metadata().with_nested_keys() {
                Some(_) => array.check_all_keys().block_on(),
                None => array.sample_keys().block_on(),
            }?;
            if let Some(mask) = overruled_mask(array.metadata()) {
                warnings.push(format!(
                    "{path}: the attribute _FillValue was {}, and becomes the array's fill value, \
                     which is what xarray masks",
                    mask.describe()
                ));
            }
            let new = convert::to_v3(&array).map_err(|error| Refusal::array(&array, error))?;
            let masks_zero = xarray::declared_mask(array.metadata()).as_ref() == new.fill_value();
            if nodata::is_lacking(array.metadata()) && !masks_zero && !nodata::is_unused(&array, 0)?
            {
                return Err(Refusal::no_nodata(&array));
            }
            ome.level(&path)
                .map_or(Ok(new.document().clone()), |level| level.adapt(new.document()))?
        } else {
            let group = ome.group(&path, node.into_document()).map_err(Refusal::ome)?;
            convert::group_in(Format::V3, &group)?
        };
        let names: Vec<_> =
            non_finite_attributes(document.attributes()).map(|(name, _)| quote(&name)).collect();
        if names.is_empty() {
            return Ok(document);
        }
        if self.quote_non_finite {
            let quoted = document.with_attributes(quote_non_finite(document.attributes()));
            return Ok(quoted.map_err(Error::from)?);
        }
        warnings.push(format!(
            "{path}: NaN or Infinity stays a number in the attribute {}. Python reads that, but \
             some JSON parsers do not; --quote-non-finite makes it a string",
            names.join(", ")
        ));
        Ok(document)
    }
}

/// Refuses to drop the only documents under which some chunks can be read. One choice holds for the
/// whole store, in which some arrays may have grown in one version and some in the other.
fn check_overruling(
    kept: &Node,
    dropped: &Node,
    warnings: &mut Vec<String>,
) -> Result<(), Refusal> {
    let (Ok(kept), Ok(dropped)) = (kept.clone().into_array(), dropped.clone().into_array()) else {
        return Ok(());
    };
    if kept.shape().iter().zip(dropped.shape()).all(|(kept, dropped)| kept >= dropped) {
        return Ok(());
    }
    let [inner, outer] = [&kept, &dropped].map(|array| array.metadata().grid().cell_counts());
    let stored = StoredChunks::new(kept.node().site(), kept.metadata()).within(outer);
    for cell in stored.all_cells().block_on()? {
        if cell.iter().zip(inner).any(|(at, count)| at >= count) {
            return Err(Refusal::hidden_chunks(&kept, &dropped));
        }
    }
    let (path, old, new) = (kept.path(), dropped.shape(), kept.shape());
    warnings.push(format!("{path} keeps the shape {new:?}, and not the longer {old:?}"));
    Ok(())
}

/// A document's members, other than its consolidated metadata.
fn members(document: &NodeDocument) -> Json {
    document.json().without_member("consolidated_metadata")
}

/// What a version 3 node says, however its writer spells it.
fn essence(node: &Node) -> Result<serde_json::Map<String, Value>> {
    let document = if node.is_array() {
        let array = node.clone().into_array()?;
        conforming(array.metadata(), array.config())?.document().clone()
    } else {
        convert::group_in(Format::V3, node.document())?
    };
    let mut members = members(&document).to_value().as_object().cloned().unwrap_or_default();
    members.retain(|name, value| name != "dimension_names" || value != &Value::Array(vec![]));
    // A frame says for itself whether it has a checksum.
    let codecs = members.get_mut("codecs").and_then(Value::as_array_mut);
    codecs.into_iter().flatten().for_each(|codec| set_zstd_checksum(codec, false));
    let attributes = quote_non_finite(node.document().attributes());
    members.insert("attributes".to_owned(), attributes.to_value());
    Ok(members)
}
