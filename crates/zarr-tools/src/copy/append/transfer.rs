//! How an array's elements get into one that exists, and has its own type, layout and codecs.

use std::sync::Arc;

use zarr_array::{Array, Error, ErrorKind, Result};
use zarr_codecs::Elements;

use crate::copy::array::ArrayCopy;
use crate::copy::encoding::Encoding;
use crate::copy::mapping::Mapping;
use crate::copy::method::{Method, splits_chunks};
use crate::copy::recode::Recoding;
use crate::copy::stored::StoredCells;

impl ArrayCopy {
    pub(super) fn into_existing(
        source: Array,
        stored: StoredCells,
        target: Array,
        mapping: Mapping,
        recoding: Option<Arc<Recoding>>,
    ) -> Self {
        // Some readers leave an absent chunk undefined under a `null` fill value.
        let fills_gaps = !has_same_fill(&source, &target, recoding.as_deref())
            || target.metadata().fill_value().is_none() && !stored.is_vastly_sparse(&source);
        let has_checksum = |array| Encoding::of(array).is_ok_and(|it| it.has_checksum());
        let method = match recoding.is_some() || has_checksum(&target) && !has_checksum(&source) {
            true => Method::Values,
            false => Method::between(&source, &target, &mapping).filling_gaps(fills_gaps, &target),
        };
        let (is_lossy, warnings) = (false, Vec::new());
        Self { source, stored, target, mapping, recoding, method, fills_gaps, is_lossy, warnings }
    }

    /// The same elements, for another `target` of the same kind.
    pub(super) fn onto(&self, target: Array, mapping: Mapping) -> Self {
        let (source, stored) = (self.source.clone(), self.stored.clone());
        Self::into_existing(source, stored, target, mapping, self.recoding.clone())
    }

    /// Refuses a target whose codecs cannot take the new values, or could change the old ones.
    pub(super) fn check_appendable(&self) -> Result<()> {
        if self.method != Method::Values
            && !self.fills_gaps
            && !splits_chunks(&self.source, &self.mapping)
        {
            return Ok(());
        }
        self.target.first_pipeline().check_encodes()?;
        let lossy = Encoding::of(&self.target)?.lossy_codecs(&self.target).join(" and ");
        if lossy.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{lossy} could change values, so it takes only whole chunks that have its own codecs"
        );
        Err(Error::new(ErrorKind::Unrepresentable, message))
    }
}

/// Whether what an absent chunk of `source` holds becomes what one of `target` does.
fn has_same_fill(source: &Array, target: &Array, recoding: Option<&Recoding>) -> bool {
    let (old, new) = (source.fill_value().bytes(), target.fill_value().bytes());
    let Some(recoding) = recoding else { return old == new };
    let mut fill = Elements::new(source.data_type());
    fill.push(old).is_ok() && recoding.apply(fill.view()).is_ok_and(|it| it.view().are_all(new))
}
