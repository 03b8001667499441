//! Cutting the same region from every level of an image, so that each pixel stays where it was.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::json;
use zarr_json::{Json, Result};

use super::image::{Axis, AxisKind, Image, Level, Multiscale};

/// How far, in pixels, rounding in the attributes may have moved an edge.
const TOLERANCE: f64 = 1e-4;

/// The indices that are kept along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The first index.
    pub start: u64,
    /// The index before which to stop.
    pub stop: u64,
    /// The distance between indices; at least 1.
    pub step: u64,
}

impl Window {
    /// The number of indices.
    pub fn count(self) -> u64 {
        self.stop.saturating_sub(self.start).div_ceil(self.step)
    }
}

impl From<Range<u64>> for Window {
    fn from(range: Range<u64>) -> Self {
        Self { start: range.start, stop: range.end, step: 1 }
    }
}

/// A region of an image, given in the pixels of its largest level.
#[derive(Clone, Debug)]
pub struct Crop {
    /// By the name of the axis.
    cuts: HashMap<String, Cut>,
}

/// An image after a [`Crop`].
#[derive(Clone, Debug)]
pub struct Cropped {
    attributes: Json,
    windows: HashMap<String, Vec<Window>>,
}

/// The pixels of one level along one axis, and those of them that are kept.
#[derive(Clone, Copy, Debug)]
struct Cut {
    length: u64,
    scale: f64,
    translation: f64,
    window: Window,
}

impl Crop {
    /// Keeps a window along each axis of the first level of `multiscale`, which has this `shape`.
    pub fn new(
        multiscale: &Multiscale,
        shape: &[u64],
        windows: impl IntoIterator<Item = Window>,
    ) -> Self {
        let level = &multiscale.levels()[0];
        let axes = multiscale.axes().iter().zip(shape).zip(windows).enumerate();
        let cuts = axes.map(|(index, ((axis, &length), window))| {
            let (scale, translation) = (level.scale()[index], level.translation()[index]);
            (axis.name().to_owned(), Cut { length, scale, translation, window })
        });
        Self { cuts: cuts.collect() }
    }

    /// Cuts the region from `image`: the one that it was given for, or one of that one's label images.
    ///
    /// Each level keeps the pixels that overlap the region. Axes are matched by name. `shape_of` gives
    /// the shape of the array at a [level's path](Level::path).
    pub fn apply(
        &self,
        image: &Image,
        shape_of: impl Fn(&str) -> Option<Vec<u64>>,
    ) -> Result<Cropped> {
        image.require_placement()?;
        let (mut windows, mut multiscales) = (HashMap::new(), Vec::new());
        for multiscale in image.multiscales() {
            let shapes = multiscale.shapes(&shape_of)?;
            let by_axis: Vec<_> = (0..multiscale.axes().len())
                .map(|axis| self.windows_along(axis, multiscale, &shapes))
                .collect();
            let levels = multiscale.levels().iter().enumerate().map(|(index, level)| {
                // An array that two multiscales share is cut once.
                let kept: &Vec<Window> = windows
                    .entry(level.path().to_owned())
                    .or_insert_with(|| by_axis.iter().map(|levels| levels[index]).collect());
                let axes = kept.iter().zip(level.scale()).zip(level.translation());
                let (scale, translation): (Vec<_>, Vec<_>) = axes
                    .map(|((window, scale), translation)| {
                        (scale * window.step as f64, translation + scale * window.start as f64)
                    })
                    .unzip();
                level.placed(&scale, &translation)
            });
            multiscales.push(multiscale.json.with_member("datasets", Json::array(levels)));
        }
        let first = image.multiscale();
        let omero = image.member("omero");
        let omero = omero.map(|omero| crop_omero(omero, first, &windows[first.levels()[0].path()]));
        let members = [("multiscales", Json::array(multiscales))];
        let attributes =
            image.with_members(members.into_iter().chain(omero.map(|it| ("omero", it))));
        Ok(Cropped { attributes, windows })
    }

    /// The window of each level along one axis.
    fn windows_along(
        &self,
        axis: usize,
        multiscale: &Multiscale,
        shapes: &[Vec<u64>],
    ) -> Vec<Window> {
        let mut levels = multiscale.levels().iter().zip(shapes).map(|(level, shape)| Cut {
            length: shape[axis],
            scale: level.scale()[axis],
            translation: level.translation()[axis],
            window: Window::from(0..shape[axis]),
        });
        let Some(asked) = self.cuts.get(multiscale.axes()[axis].name()) else {
            return levels.map(|level| level.window).collect();
        };
        let first = levels.next().expect("a multiscale has a level");
        let first = Cut { window: asked.window_in(first), ..first };
        let mut windows = vec![first.window];
        for level in levels {
            // Rounding outwards must not make a level longer than the one before it.
            let (mut window, most) = (first.window_in(level), windows[windows.len() - 1].count());
            window.stop =
                window.stop.min(window.start.saturating_add(most.saturating_mul(window.step)));
            windows.push(window);
        }
        windows
    }
}

impl Cut {
    /// The pixels of `other` that overlap those kept here. There is one at least, if any is kept here.
    fn window_in(self, other: Cut) -> Window {
        let Window { start, stop, step } = self.window;
        if other.length == self.length {
            return self.window;
        }
        if (start, stop) == (0, self.length) || other.length <= 1 {
            return Window { step: if other.length <= 1 { 1 } else { step }, ..other.window };
        }
        // Levels of one scale and different lengths have not been given their true scale.
        let factor = match other.scale == self.scale && other.translation == self.translation {
            true => self.length as f64 / other.length as f64,
            false => other.scale / self.scale,
        };
        // Writers that give all levels one translation mean their corners to meet, not their centres.
        let offset = match other.translation == self.translation {
            true => 0.0,
            false => (other.translation - self.translation) / self.scale - (factor - 1.0) / 2.0,
        };
        let edge = |index: u64| (index as f64 - offset) / factor;
        let start = ((edge(start) + TOLERANCE).floor() as u64).min(other.length - 1);
        let stop = ((edge(stop) - TOLERANCE).ceil() as u64).clamp(start + 1, other.length);
        Window { start, stop, step }
    }
}

impl Multiscale {
    /// The index, along `axis` of the level with this number, of the pixel at `index` in the first
    /// level. `lengths` are those of the first level and of that one.
    pub fn index_in(&self, level: usize, axis: usize, index: u64, lengths: [u64; 2]) -> u64 {
        let cut = |level: &Level, length, window: Range<u64>| {
            let (scale, translation) = (level.scale()[axis], level.translation()[axis]);
            Cut { length, scale, translation, window: window.into() }
        };
        let first = cut(&self.levels()[0], lengths[0], index..index + 1);
        first.window_in(cut(&self.levels()[level], lengths[1], 0..lengths[1])).start
    }
}

/// Keeps the settings of the channels that are kept, and moves the plane that is shown first.
fn crop_omero(mut omero: Json, multiscale: &Multiscale, windows: &[Window]) -> Json {
    let is_space = |axis: &&Axis| axis.kind() == AxisKind::Space;
    let mut space_left = multiscale.axes().iter().filter(is_space).count();
    for (axis, window) in multiscale.axes().iter().zip(windows) {
        let default = match axis.kind() {
            AxisKind::Channel => {
                if let Some(channels) = omero.get("channels").and_then(|list| list.as_items()) {
                    let indices = (window.start..window.stop).step_by(window.step as usize);
                    let kept = indices.map_while(|index| channels.get(index as usize).cloned());
                    omero = omero.with_member("channels", Json::array(kept));
                }
                continue;
            }
            AxisKind::Time => "defaultT",
            AxisKind::Space if std::mem::take(&mut space_left) == 3 => "defaultZ",
            _ => continue,
        };
        if let Some(rendering) = omero.get("rdefs")
            && let Some(index) = rendering.get(default).and_then(|it| it.integer::<u64>().ok())
        {
            let moved = index.saturating_sub(window.start) / window.step;
            let moved = moved.min(window.count().saturating_sub(1));
            omero = omero.with_member("rdefs", rendering.with_member(default, json!(moved)));
        }
    }
    omero
}

impl Cropped {
    /// The group's attributes, with the levels moved and the channels cut.
    pub fn attributes(&self) -> &Json {
        &self.attributes
    }

    /// What the array at a [level's path](Level::path) keeps along each axis.
    pub fn windows(&self, path: &str) -> Option<&[Window]> {
        self.windows.get(path).map(Vec::as_slice)
    }
}
