//! Describing further levels of an image.

use zarr_json::{Json, Result};
use zarr_meta::NodePath;

use super::image::{AxisKind, Image, Level};

/// The levels of an image's first multiscale, to which more can be added.
#[derive(Clone, Debug)]
pub struct Pyramid {
    image: Image,
    levels: Vec<Level>,
    shapes: Vec<Vec<u64>>,
}

impl Pyramid {
    /// The levels that `image` has. `shape_of` gives the shape of the array at a
    /// [level's path](Level::path).
    pub fn new(image: Image, shape_of: impl Fn(&str) -> Option<Vec<u64>>) -> Result<Self> {
        image.require_placement()?;
        let shapes = image.multiscale().shapes(shape_of)?;
        Ok(Self { levels: image.multiscale().levels().to_vec(), shapes, image })
    }

    /// The levels, old and new.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The shape of each level.
    pub fn shapes(&self) -> &[Vec<u64>] {
        &self.shapes
    }

    /// The axes of the image's plane: those of space, without the one along which planes are stacked.
    pub fn plane_axes(&self) -> Vec<usize> {
        let (axes, mut space) = (self.image.multiscale().axes(), self.space_axes());
        if space.len() > 2 {
            let z = space.iter().position(|&axis| axes[axis].name().eq_ignore_ascii_case("z"));
            space.remove(z.unwrap_or(0));
        }
        space
    }

    fn space_axes(&self) -> Vec<usize> {
        let axes = self.image.multiscale().axes();
        let space: Vec<_> =
            (0..axes.len()).filter(|&it| axes[it].kind() == AxisKind::Space).collect();
        // An axis need not give its type, and those of space come last.
        if space.is_empty() { (axes.len().saturating_sub(2)..axes.len()).collect() } else { space }
    }

    /// Adds a level with half as many pixels across the plane, and gives by how much each axis has
    /// shrunk. Planes are merged too, if that brings a pixel nearer to a cube.
    ///
    /// It gives `None` if the smallest level has a single pixel in space.
    pub fn halve(&mut self) -> Option<Vec<u64>> {
        let last = self.levels.len() - 1;
        let (shape, scale) = (&self.shapes[last], self.levels[last].scale());
        let plane: Vec<_> = self.plane_axes().into_iter().filter(|&axis| shape[axis] > 1).collect();
        let coarsest = plane.iter().map(|&axis| scale[axis].abs()).reduce(f64::max);
        let mut factors = vec![1; shape.len()];
        for axis in self.space_axes().into_iter().filter(|&axis| shape[axis] > 1) {
            let is_fine = |coarsest: f64| scale[axis].abs() < coarsest * std::f64::consts::SQRT_2;
            if plane.contains(&axis) || coarsest.is_none_or(is_fine) {
                factors[axis] = 2;
            }
        }
        let smaller = shape.iter().zip(&factors).map(|(length, &by)| length.div_ceil(by)).collect();
        factors.contains(&2).then(|| {
            self.push(&factors, smaller);
            factors
        })
    }

    /// For a label image: adds the level that goes with the next of its `image`, and gives by how
    /// much each axis has shrunk. It gives `None` once there are as many levels as the image has.
    pub fn follow(&mut self, image: &Self) -> Option<Vec<u64>> {
        let next = self.levels.len();
        image.levels.get(next)?;
        let axes = self.image.multiscale().axes().iter().zip(&self.shapes[next - 1]);
        let (factors, shape): (Vec<_>, Vec<_>) = axes
            .map(|(axis, &length)| {
                let theirs = image.image.multiscale().axes().iter();
                match theirs.map(|it| it.name()).position(|name| name == axis.name()) {
                    Some(theirs) if length > 1 => image.shrinking(next, theirs, length),
                    _ => (1, length),
                }
            })
            .unzip();
        self.push(&factors, shape);
        Some(factors)
    }

    /// The whole factor by which `axis` shrinks into this `level`, and what that leaves of `length`.
    fn shrinking(&self, level: usize, axis: usize, length: u64) -> (u64, u64) {
        let [before, after] = [level - 1, level].map(|level| self.shapes[level][axis]);
        let [fine, coarse] = [level - 1, level].map(|level| self.levels[level].scale()[axis]);
        let whole = |ratio: f64| (ratio.round() as u64).max(1);
        // Some writers keep a last pixel that is not full, and some drop it.
        let explains = |factor: &u64| [before / factor, before.div_ceil(*factor)].contains(&after);
        let factor = Some(whole(coarse / fine)).filter(explains);
        let factor = factor.unwrap_or_else(|| whole(before as f64 / after.max(1) as f64));
        (
            factor,
            if length == before && explains(&factor) { after } else { length.div_ceil(factor) },
        )
    }

    /// A pixel of the new level is a block of the last one's, so its centre is the block's.
    fn push(&mut self, factors: &[u64], shape: Vec<u64>) {
        let last = &self.levels[self.levels.len() - 1];
        let axes = factors.iter().zip(last.scale()).zip(last.translation());
        let (scale, translation) = axes
            .map(|((&factor, scale), translation)| {
                (scale * factor as f64, translation + scale * (factor - 1) as f64 / 2.0)
            })
            .unzip();
        let level = last.like(next_path(last.path(), self.levels.len()), scale, translation);
        self.levels.push(level);
        self.shapes.push(shape);
    }

    /// The image's attributes, with all of the levels.
    pub fn attributes(&self) -> Json {
        let mut multiscales: Vec<_> =
            self.image.multiscales().iter().map(|multiscale| multiscale.json.clone()).collect();
        let datasets = Json::array(self.levels.iter().map(|level| level.json.clone()));
        multiscales[0] = multiscales[0].with_member("datasets", datasets);
        self.image.with_members([("multiscales", Json::array(multiscales))])
    }
}

/// The path of the level with this `number`, named as the one before it is: `s3` after `s2`.
fn next_path(last: &str, number: usize) -> NodePath {
    let runs = last.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let spans = runs.scan(0, |end, run| Some(std::mem::replace(end, *end + run.len())..*end));
    let numbers: Vec<_> =
        spans.filter_map(|span| Some((last[span.clone()].parse::<usize>().ok()?, span))).collect();
    // A series need not start at 0, as when its largest levels have been left out.
    let counter = numbers.iter().find(|(value, _)| *value == number - 1);
    let counter = counter.or(numbers.first().filter(|(_, span)| span.start <= 1));
    let path = counter.map_or(number.to_string(), |(value, span)| {
        let (next, width) = (value.saturating_add(1), span.len());
        format!("{}{next:0width$}{}", &last[..span.start], &last[span.end..])
    });
    NodePath::from_key(&path).expect("only digits have changed")
}
