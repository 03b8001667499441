//! OME-Zarr: images at several resolutions, their labels, and plates of them.
//!
//! <https://ngff.openmicroscopy.org/specifications/>
//!
//! ```
//! use serde_json::json;
//! use zarr_conventions::ome::{Crop, Image, Window};
//!
//! let level = |path, size| json!({
//!     "path": path,
//!     "coordinateTransformations": [{"type": "scale", "scale": [size, size]}],
//! });
//! let attributes = json!({"ome": {"version": "0.5", "multiscales": [{
//!     "axes": [{"name": "y", "type": "space"}, {"name": "x", "type": "space"}],
//!     "datasets": [level("full", 0.5), level("half", 1.0)],
//! }]}});
//! let image = Image::read(&attributes.into())?.expect("these are an image's attributes");
//! assert_eq!(image.multiscale().axes()[1].name(), "x");
//!
//! let crop = Crop::new(image.multiscale(), &[8, 8], [Window::from(0..8), Window::from(4..8)]);
//! let cropped = crop.apply(&image, |path| Some(vec![if path == "full" { 8 } else { 4 }; 2]))?;
//! assert_eq!(cropped.windows("half"), Some(&[Window::from(0..4), Window::from(2..4)][..]));
//! let moved = Image::read(cropped.attributes())?.unwrap();
//! assert_eq!(moved.multiscale().levels()[1].translation(), [0.0, 2.0]);
//! # Ok::<(), zarr_json::Error>(())
//! ```

mod check;
mod convert;
mod crop;
mod group;
mod image;
mod metadata;
mod prune;
mod pyramid;
pub mod rules;

pub use self::convert::{Converted, unversioned};
pub use self::crop::{Crop, Cropped, Window};
pub use self::group::Group;
pub use self::image::{Axis, AxisKind, Image, Level, Multiscale};
pub use self::metadata::{LABELS_GROUP, Version, label_paths};
pub use self::prune::pruned;
pub use self::pyramid::Pyramid;
