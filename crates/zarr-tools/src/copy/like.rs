//! A new array that is stored as another is, for other values.

use zarr_array::{Array, Node, Result};
use zarr_meta::ArrayMetadataBuilder;

use super::encoding::Encoding;
use super::layout::Layout;

/// An array with the type, fill value, keys, dimension names and codecs of `model`, but no attributes.
///
/// Codecs that would change values, or that are only read, give way to plain ones.
pub(crate) fn encoded_like(
    model: &Array,
    shape: &[u64],
    chunks: Vec<u64>,
    shards: Option<Vec<u64>>,
) -> Result<ArrayMetadataBuilder> {
    let (metadata, config, format) = (model.metadata(), model.config(), model.node().format());
    let layout = Layout { chunks, shards, keeps_grid: false };
    let mut builder = ArrayMetadataBuilder::new(format, shape, model.data_type().clone())
        .types(config.types().clone())
        .limits(*config.limits())
        .fill_value(metadata.fill_value().cloned())
        .key_encoding(metadata.key_encoding())
        .chunk_shape(layout.cells());
    if let Some(names) = metadata.dimension_names() {
        builder = builder.dimension_names(names.iter().cloned());
    }
    let encoded = |encoding: Encoding| -> Result<_> {
        let builder = encoding.apply(builder.clone(), format, model, &layout)?;
        let document = builder.clone().build()?.document().clone();
        let array = Node::unsaved(model.node().site().clone(), document).into_array()?;
        array.first_pipeline().check_encodes()?;
        Ok(builder)
    };
    let own = Encoding::of(model)?;
    let exact = own.lossy_codecs(model).is_empty().then(|| encoded(own.clone()).ok()).flatten();
    exact.map_or_else(|| encoded(own.without_filters(model, format)?), Ok)
}
