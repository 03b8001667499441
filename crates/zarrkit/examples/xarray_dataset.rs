//! `xarray_dataset write|read FOLDER`: one dataset in xarray's conventions, as `2.zarr` and
//! `3.zarr`. What it reads may be its own or xarray's.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use zarrkit::{Array, DataType, Element, Format, Group, Result, Writable};

const DAYS: [i64; 3] = [0, 59, 365];
const STATIONS: [&str; 2] = ["Säntis", "Zugspitze"];
const TEMPERATURE: [f32; 6] = [-8.5, -11.0, 0.0, f32::NAN, 4.25, 1.5];

#[derive(Serialize, Deserialize)]
struct Time {
    units: String,
    calendar: String,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (task, folder) = (arguments.next().unwrap(), PathBuf::from(arguments.next().unwrap()));
    for format in [Format::V2, Format::V3] {
        let path = folder.join(format!("{format}.zarr"));
        if task == "write" { write(&path, format)? } else { read(&path, format)? }
    }
    Ok(())
}

fn write(path: &Path, format: Format) -> Result<()> {
    let dataset = Group::builder().format(format).attributes(json!({"title": "Summits"}));
    let dataset = dataset.overwrite(true).create(path)?;

    let time = Time { units: "days since 2000-01-01".into(), calendar: "noleap".into() };
    coordinate(&dataset, "time", DataType::INT64, &DAYS)?.update_attributes(time)?;
    coordinate(&dataset, "station", String::data_type()?, &STATIONS)?;

    let mut temperature = Array::builder(&[0, 2], DataType::FLOAT32)
        .chunks(&[2, 2])
        .fill_value(f32::NAN)
        .dimension_names(["time", "station"])
        .attributes(json!({"units": "degC"}))
        .create(dataset.at("temperature"))?;
    TEMPERATURE.chunks(2).try_for_each(|day| temperature.append(0, day))?;
    zarrkit::consolidate(&dataset).map(drop)
}

fn coordinate<T>(dataset: &Group, name: &str, data_type: DataType, labels: &[T]) -> Result<Array>
where
    for<'a> &'a [T]: Writable,
{
    let builder = Array::builder(&[labels.len() as u64], data_type).dimension_names([name]);
    let array = builder.create(dataset.at(name))?;
    array.write(.., labels)?;
    Ok(array)
}

fn read(path: &Path, format: Format) -> Result<()> {
    let dataset = Group::open(path)?;
    assert_eq!(dataset.node().format(), format);
    assert_eq!(dataset.attributes::<serde_json::Value>()?["title"], "Summits");
    let children = dataset.children()?;
    let names: Vec<_> = children.iter().map(|node| node.path().name()).collect();
    assert_eq!(names, ["station", "temperature", "time"]);

    let time = dataset.array("time")?;
    assert_eq!(time.read::<Vec<i64>>(..)?, DAYS);
    assert_eq!(time.attributes::<Time>()?.calendar, "noleap");

    let temperature = dataset.array("temperature")?;
    let dimensions = temperature.metadata().dimension_names().unwrap();
    assert_eq!(dimensions, [Some("time".into()), Some("station".into())]);
    let stations: Vec<String> = dataset.array("station")?.read(..)?;
    let zugspitze = stations.iter().position(|name| name == "Zugspitze").unwrap();
    let series: Vec<f32> = temperature.read((.., zugspitze))?;
    assert!(matches!(series[..], [-11.0, gap, 1.5] if gap.is_nan()));
    Ok(())
}
