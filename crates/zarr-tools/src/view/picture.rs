//! Values as greys.

use zarr_array::NodePath;

/// A plane in 256 greys, from black for its least value to white for its greatest.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// `None` where the value is masked.
    greys: Vec<Option<u8>>,
    width: usize,
    range: Option<(f64, f64)>,
    path: NodePath,
    indices: Vec<Option<u64>>,
}

impl Picture {
    pub(super) fn new(
        values: &[f64],
        width: usize,
        path: NodePath,
        indices: Vec<Option<u64>>,
    ) -> Self {
        let finite = values.iter().filter(|value| value.is_finite()).map(|&value| (value, value));
        let range = finite.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = range.unwrap_or_default();
        let grey = |&value: &f64| {
            // Halves, since the difference of two floats may be too large for one.
            let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
            // A plane of one value is neither black nor white.
            let share = if share.is_nan() { 0.5 } else { share };
            (!value.is_nan()).then_some((share * 255.0).round() as u8)
        };
        Self { greys: values.iter().map(grey).collect(), width, range, path, indices }
    }

    /// The number of pixels across.
    pub fn width(&self) -> u32 {
        self.width as u32
    }

    /// The number of pixels down.
    pub fn height(&self) -> u32 {
        (self.greys.len() / self.width) as u32
    }

    /// The grey of each pixel, or `None` if it is masked. The top row comes first.
    pub fn rows(&self) -> impl Iterator<Item = &[Option<u8>]> {
        self.greys.chunks(self.width)
    }

    /// The values that black and white stand for, unless none is finite and unmasked.
    pub fn range(&self) -> Option<(f64, f64)> {
        self.range
    }

    /// The array that was read. Of an image, it is one of the levels.
    pub fn path(&self) -> &NodePath {
        &self.path
    }

    /// Where the plane is along each axis of the [selected array](crate::Viewer::array), with `None`
    /// for its own two.
    pub fn indices(&self) -> &[Option<u64>] {
        &self.indices
    }

    /// The picture as a PNG file, in which masked pixels are transparent.
    #[cfg(feature = "png")]
    pub fn to_png(&self) -> Vec<u8> {
        let (color, pixels) = match self.greys.iter().copied().collect::<Option<Vec<u8>>>() {
            Some(greys) => (png::ColorType::Grayscale, greys),
            None => {
                let pixels = self.greys.iter().flat_map(|it| it.map_or([0; 2], |grey| [grey, 255]));
                (png::ColorType::GrayscaleAlpha, pixels.collect())
            }
        };
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width(), self.height());
        encoder.set_color(color);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(&pixels)?;
            writer.finish()
        });
        written.expect("the picture is not empty, and memory takes every write");
        file
    }
}
