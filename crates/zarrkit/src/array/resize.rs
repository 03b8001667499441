//! Changing an array's shape.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#resizing>

use zarr_codecs::{Elements, Indices, Scratch, Source, Window};
use zarr_json::Report;

use super::Array;
use crate::{Config, Error, Index, Node, Result, Selection, Writable};

impl Array {
    /// Gives the array another shape of the same rank.
    ///
    /// Elements that fall outside are erased, so that they read as the fill value if it grows again.
    pub fn resize(&mut self, shape: &[u64]) -> Result<()> {
        let current = self.node.reloaded()?.into_array()?;
        let resized = current.with_shape(shape)?;
        if shape.iter().zip(current.shape()).any(|(new, old)| new < old) {
            let cells = current.candidate_cells()?;
            let erase = |cell: Vec<u64>, scratch: &mut Scratch| {
                current.erase_outside(shape, &cell, scratch)
            };
            current
                .config()
                .run(|scratch| current.for_each_chunk(cells, u64::MAX, scratch, erase))?;
        }
        resized.save_as(self)
    }

    /// Adds `elements`, given in C order, to the end of `axis`. They span each other axis whole.
    ///
    /// The new shape is stored last, so readers never see the array longer but not yet written. Only
    /// one writer may append at a time.
    pub fn append(&mut self, axis: usize, elements: impl Writable) -> Result<()> {
        let current = self.node.reloaded()?.into_array()?;
        let mut shape = current.shape().to_vec();
        let Some(&start) = shape.get(axis) else {
            return Err(Error::usage(format_args!(
                "an array of shape {shape:?} has no axis {axis}"
            )));
        };
        shape[axis] = 1;
        let layer = shape.iter().fold(1_u64, |count, &length| count.saturating_mul(length));
        let count = elements.element_count() as u64;
        let layers = count.checked_div(layer).filter(|layers| layers * layer == count);
        shape[axis] = layers.and_then(|layers| start.checked_add(layers)).ok_or_else(|| {
            Error::usage(format_args!(
                "{count} elements are not a whole number of layers of shape {shape:?}"
            ))
        })?;
        let grown = current.with_shape(&shape)?;
        let added: Selection =
            (0..=axis).map(|n| Index::from(if n == axis { start.. } else { 0.. })).collect();
        grown.write(added, elements)?;
        grown.save_as(self)
    }

    /// The array as it would be with this shape.
    fn with_shape(&self, shape: &[u64]) -> Result<Self> {
        if shape.len() != self.shape().len() {
            return Err(Error::usage(format_args!(
                "the shape {shape:?} has another rank than {:?}",
                self.shape()
            )));
        }
        let document = self.metadata.with_shape(shape)?.document().clone();
        Node::unsaved(self.node.site.clone(), document).into_array()
    }

    /// Stores this shape, and keeps any attributes that were set while the chunks were changed.
    fn save_as(self, handle: &mut Self) -> Result<()> {
        let Config { types, limits, .. } = self.config();
        let document = handle.node.edit(&self.node.key(), |now| {
            let now = now.array(types, limits, &mut Report::default())?;
            Ok(now.with_shape(self.shape())?.document().clone())
        })?;
        *handle = Node::unsaved(self.node.site.clone(), document).into_array()?;
        Ok(())
    }

    /// Erases what the chunk at `cell` holds outside `shape`.
    fn erase_outside(&self, shape: &[u64], cell: &[u64], scratch: &mut Scratch) -> Result<()> {
        let (key, extent) = (self.chunk_key(cell), self.extent(cell));
        if extent.iter().zip(shape).any(|(extent, &length)| extent.start >= length) {
            return self.put_chunk(&key, None);
        }
        for axis in (0..shape.len()).filter(|&axis| extent[axis].end > shape[axis]) {
            if self.store().size(&key)?.is_none() {
                break;
            }
            let mut cut = extent.clone();
            cut[axis].start = shape[axis];
            let mut fill = Elements::new(self.data_type());
            fill.push(self.fill_value().bytes())?;
            let window = Window::new(self.shape(), cut.into_iter().map(Indices::range))?;
            self.write_with(&Source::repeating(window, fill.view())?, scratch)?;
        }
        Ok(())
    }
}
