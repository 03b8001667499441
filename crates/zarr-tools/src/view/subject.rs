//! What a node has to draw, and what its elements mean.

use serde_json::json;
use zarr_array::{Array, DataType, Error, ErrorKind, Node, Result};
use zarr_conventions::cf::{Packing, Variables};
use zarr_conventions::gdal;
use zarr_conventions::ome::Multiscale;

use crate::images::StoredImage;
use crate::named::is_level;

#[derive(Clone, Debug)]
pub(super) struct Subject {
    /// From the largest. A plain array is the only one.
    pub(super) levels: Vec<Array>,
    pub(super) multiscale: Option<Multiscale>,
}

/// Gives the value of an element, or NaN if it is masked.
type ValueReader = Box<dyn Fn(&[u8]) -> f64>;

impl Subject {
    pub(super) fn find(node: Node) -> Result<Self> {
        let plain = |array| Self { levels: vec![array], multiscale: None };
        if node.is_array() {
            return node.into_array().map(plain);
        }
        let several = |count: usize, what: &str| {
            let message = format!("{} is a group with {count} {what}", node.path());
            Err(Error::new(ErrorKind::WrongKind, message))
        };
        match &StoredImage::find(node.clone())?[..] {
            [] => {}
            [only] => {
                let multiscale = Some(only.image.multiscale().clone());
                return Ok(Self { levels: only.levels()?, multiscale });
            }
            images => {
                return several(
                    images.len(),
                    &format!("images, such as {}", images[0].group.path()),
                );
            }
        }
        let children = node.clone().into_group()?.children()?.into_iter().filter(Node::is_array);
        let mut arrays = children.map(Node::into_array).collect::<Result<Vec<_>>>()?;
        let mut variables = Variables::default();
        variables.insert_group(node.path().clone(), node.document().attributes());
        arrays.iter().for_each(|array| variables.insert(array.path().clone(), array.metadata()));
        let coordinates = variables.coordinates();
        arrays.retain(|array| array.shape().len() >= 2 && !coordinates.contains(array.path()));
        match arrays.len() {
            1 => Ok(plain(arrays.remove(0))),
            count => several(count, "variables of two or more dimensions"),
        }
    }

    pub(super) fn value_reader(&self, array: &Array) -> Result<ValueReader> {
        let (data_type, key) = (array.data_type(), array.node().key());
        if *data_type == DataType::BOOL {
            return Ok(Box::new(|element| f64::from(element[0] != 0)));
        }
        // OME's readers mask nothing, though xarray would take an image's fill value for a mask.
        let metadata = match self.multiscale.is_some() || is_level(array) {
            true => array.metadata().with_attributes(json!({}))?,
            false => array.metadata().clone(),
        };
        let packing = Packing::of(&metadata)
            .map_err(|error| Error::new(ErrorKind::Invalid, error).in_key(&key))?;
        let packing = packing.ok_or_else(|| {
            let message =
                format!("only real numbers can be drawn, and the elements are {data_type}");
            Error::new(ErrorKind::Unsupported, message).in_key(&key)
        })?;
        let nodata = gdal::nodata(&metadata).filter(|_| gdal::is_raster(&metadata));
        Ok(Box::new(move |element| {
            let is_nodata = nodata.as_ref().is_some_and(|nodata| nodata.bytes() == element);
            packing.unpack(element).filter(|_| !is_nodata).map_or(f64::NAN, |value| value.to_f64())
        }))
    }
}
