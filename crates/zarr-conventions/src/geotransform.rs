//! The attributes that put a raster's pixels on a map by their indices, and so must follow a cut.
//!
//! They are GDAL's `GeoTransform`, which rioxarray keeps with the grid mapping, rasterio's
//! `transform`, and those of the [spatial convention](https://github.com/zarr-conventions/spatial).

use serde_json::json;
use zarr_json::Json;

const GDAL_TRANSFORM: &str = "GeoTransform";
/// Where each of GDAL's coefficients is in the usual order.
const GDAL_ORDER: [usize; 6] = [2, 0, 1, 5, 3, 4];
const TRANSFORMS: [&str; 4] = ["spatial:transform", "proj:transform", GDAL_TRANSFORM, "transform"];
const SHAPES: [&str; 2] = ["spatial:shape", "proj:shape"];
const BOXES: [&str; 2] = ["spatial:bbox", "proj:bbox"];
/// Control points and polynomials, which no affine transform stands for.
const MODELS: [&str; 2] = ["gcps", "rpcs"];

const ROW_NAMES: [&str; 5] = ["y", "lat", "latitude", "rlat", "northing"];
const COLUMN_NAMES: [&str; 5] = ["x", "lon", "longitude", "rlon", "easting"];

/// Evenly spaced rows or columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    /// The first index.
    pub first: u64,
    /// The distance to the next.
    pub step: i64,
    /// How many there are.
    pub count: u64,
}

/// An attribute that would be untrue after a cut, and cannot be made true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the attribute {0} places the pixels, and cannot be made to follow this selection")]
pub struct Unmovable(&'static str);

/// The names and values of those among `attributes` that place pixels.
pub fn placing(attributes: &Json) -> impl Iterator<Item = (&'static str, Json)> {
    // Outside rasterio's output, `transform` may mean anything.
    let is_rasterios = attributes.get("crs").or_else(|| attributes.get("res")).is_some();
    let names = TRANSFORMS.into_iter().chain(SHAPES).chain(BOXES).chain(MODELS);
    let names = names.filter(move |name| *name != "transform" || is_rasterios);
    names.filter_map(|name| Some((name, attributes.get(name)?)))
}

/// Which of the axes with these `names` are those that `attributes` place, rows before columns.
///
/// It is `None` if the names do not tell. GDAL then takes the last two.
pub fn named_axes(attributes: &Json, names: &[Option<String>]) -> Option<Vec<usize>> {
    let find = |is_it: &dyn Fn(&str) -> bool| {
        names.iter().position(|name| name.as_deref().is_some_and(is_it))
    };
    if let Some(stated) = attributes.get("spatial:dimensions").and_then(|it| it.as_items()) {
        return stated.iter().map(|it| find(&|name| it.as_str() == Some(name))).collect();
    }
    let among = |known: [&str; 5]| find(&|name| known.contains(&&*name.to_ascii_lowercase()));
    Some(vec![among(ROW_NAMES)?, among(COLUMN_NAMES)?])
}

/// `attributes` for a raster that keeps only these rows and columns, each with its centre where it was.
///
/// An axis is `None` if what it keeps is not evenly spaced.
pub fn cut(attributes: &Json, axes: &[Option<Stride>]) -> Result<Json, Unmovable> {
    let is_stated = |name, value| attributes.get(name).map(|it| it.as_str() == Some(value));
    let is_affine = is_stated("spatial:transform_type", "affine").unwrap_or(true);
    // How far a pixel's centre is from the point that its indices are mapped to.
    let centre = if is_stated("spatial:registration", "node") == Some(true) { 0.0 } else { 0.5 };
    let (mut changes, mut first_transform) = (Vec::new(), None);
    for (name, value) in placing(attributes) {
        let (&[Some(rows), Some(columns)], true) = (axes, is_affine) else {
            return Err(Unmovable(name));
        };
        let moved = if TRANSFORMS.contains(&name) {
            let old = Affine::read(name, &value).ok_or(Unmovable(name))?;
            let new = old.cut(rows, columns, centre);
            first_transform.get_or_insert(new);
            if name == "transform" && attributes.get("res").is_some() {
                changes.push(("res", Some(json!([new.0[0].abs(), new.0[4].abs()]).into())));
            }
            new.spelled_as(name, &value)
        } else if SHAPES.contains(&name) {
            json!([rows.count, columns.count]).into()
        } else {
            let transform = first_transform.filter(|_| BOXES.contains(&name));
            let [height, width] = [rows, columns].map(|it| it.count as f64 - 1.0 + 2.0 * centre);
            json!(transform.ok_or(Unmovable(name))?.bounds(height, width)).into()
        };
        changes.push((name, Some(moved)));
    }
    Ok(attributes.with_members(changes))
}

/// `[a, b, c, d, e, f]`, where `x = a * column + b * row + c` and `y = d * column + e * row + f`.
#[derive(Clone, Copy, Debug)]
struct Affine([f64; 6]);

impl Affine {
    fn read(name: &str, value: &Json) -> Option<Self> {
        let numbers: Vec<f64> = match value.as_str() {
            Some(text) => {
                let words = text.split([' ', ',']).filter(|word| !word.is_empty());
                words.map(|word| word.parse().ok()).collect::<Option<_>>()?
            }
            None => value.deserialize().ok()?,
        };
        // The matrix may come with its last row.
        let (given, [] | [0.0, 0.0, 1.0]) = numbers.split_first_chunk::<6>()? else { return None };
        let mut usual = *given;
        if name == GDAL_TRANSFORM {
            GDAL_ORDER.iter().zip(given).for_each(|(&place, number)| usual[place] = *number);
        }
        usual.iter().all(|number| number.is_finite()).then_some(Self(usual))
    }

    /// In the order and the form that the attribute `name` had in `old`.
    fn spelled_as(self, name: &str, old: &Json) -> Json {
        let numbers = if name == GDAL_TRANSFORM { GDAL_ORDER.map(|at| self.0[at]) } else { self.0 };
        match old.as_items() {
            Some(old) => {
                let numbers = numbers.into_iter().map(|number| Json::from(json!(number)));
                Json::array(numbers.chain(old.into_iter().skip(6)))
            }
            None => json!(numbers.map(|number| format!("{number:?}")).join(" ")).into(),
        }
    }

    fn at(self, row: f64, column: f64) -> [f64; 2] {
        let [a, b, c, d, e, f] = self.0;
        [a * column + b * row + c, d * column + e * row + f]
    }

    fn cut(self, rows: Stride, columns: Stride, centre: f64) -> Self {
        let start = |kept: Stride| kept.first as f64 + centre * (1.0 - kept.step as f64);
        let ([a, b, _, d, e, _], [c, f]) = (self.0, self.at(start(rows), start(columns)));
        let (down, across) = (rows.step as f64, columns.step as f64);
        // Adding zero turns -0.0 into 0.0.
        Self([a * across, b * down, c, d * across, e * down, f].map(|number| number + 0.0))
    }

    /// `[xmin, ymin, xmax, ymax]`
    fn bounds(self, height: f64, width: f64) -> [f64; 4] {
        let corners = [(0.0, 0.0), (0.0, width), (height, 0.0), (height, width)];
        let corners = corners.map(|(row, column)| self.at(row, column));
        let extreme = |axis: usize, pick: fn(f64, f64) -> f64| {
            corners.iter().map(|corner| corner[axis]).fold(f64::NAN, pick)
        };
        [extreme(0, f64::min), extreme(1, f64::min), extreme(0, f64::max), extreme(1, f64::max)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: Option<Stride> = Some(Stride { first: 2, step: 1, count: 3 });
    const COLUMNS: Option<Stride> = Some(Stride { first: 1, step: 2, count: 2 });

    #[test]
    fn each_form_keeps_the_centres_of_its_pixels() {
        // Column 1 has its centre at 115, and row 2 at 475.
        let old = json!({
            "GeoTransform": "100 10 0 500 0 -10",
            "spatial:transform": [10, 0, 100, 0, -10, 500],
            "spatial:shape": [9, 9],
            "spatial:bbox": [100, 410, 190, 500],
            "transform": "log",
        });
        let new = json!({
            "GeoTransform": "105.0 20.0 0.0 480.0 0.0 -10.0",
            "spatial:transform": [20.0, 0.0, 105.0, 0.0, -10.0, 480.0],
            "spatial:shape": [3, 2],
            "spatial:bbox": [105.0, 450.0, 145.0, 480.0],
            "transform": "log",
        });
        assert_eq!(cut(&old.into(), &[ROWS, COLUMNS]).unwrap().to_value(), new);
    }

    #[test]
    fn a_grid_of_nodes_is_placed_by_its_centres() {
        let old = json!({
            "spatial:registration": "node",
            "spatial:transform": [10, 0, 100, 0, -10, 500],
            "spatial:bbox": [100, 420, 180, 500],
        });
        let new = cut(&old.into(), &[ROWS, COLUMNS]).unwrap().to_value();
        assert_eq!(new["spatial:transform"], json!([20.0, 0.0, 110.0, 0.0, -10.0, 480.0]));
        assert_eq!(new["spatial:bbox"], json!([110.0, 460.0, 130.0, 480.0]));
    }

    #[test]
    fn what_cannot_follow_is_refused() {
        for (attributes, columns, name) in [
            (json!({"GeoTransform": "0 1 0 0 0 1"}), None, "GeoTransform"),
            (json!({"GeoTransform": "0 1 0"}), COLUMNS, "GeoTransform"),
            (json!({"spatial:bbox": [0, 0, 1, 1]}), COLUMNS, "spatial:bbox"),
            (json!({"gcps": {}}), COLUMNS, "gcps"),
        ] {
            assert_eq!(cut(&attributes.into(), &[ROWS, columns]), Err(Unmovable(name)));
        }
    }
}
