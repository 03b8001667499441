//! Expected dates and values are those of cftime and xarray, or of the conventions' text.

use serde_json::{Value, json};
use zarr_conventions::cf::Number::{Float, Integer};
use zarr_conventions::cf::{Calendar, Date, Packing, TimeUnits, Variables};
use zarr_conventions::dtype::DataType;
use zarr_conventions::fill::FillValue;
use zarr_conventions::meta::{ArrayMetadata, ArrayMetadataBuilder, Format, NodePath};
use zarr_conventions::{gdal, xarray};

fn array(format: Format, data_type: DataType, axes: &[(&str, u64)]) -> ArrayMetadataBuilder {
    let shape: Vec<_> = axes.iter().map(|axis| axis.1).collect();
    ArrayMetadataBuilder::new(format, &shape, data_type)
        .chunk_shape(&shape)
        .dimension_names(axes.iter().map(|axis| Some(axis.0)))
}

fn packing(data_type: DataType, attributes: Value) -> Packing {
    let array = array(Format::V3, data_type, &[]).attributes(attributes).build().unwrap();
    Packing::of(&array).unwrap().unwrap()
}

fn units(text: &str, calendar: &str) -> TimeUnits {
    TimeUnits::new(text, calendar.parse().unwrap()).unwrap()
}

#[test]
fn counts_are_dates_and_back() {
    for (text, calendar, count, date) in [
        ("days since 0001-01-01", "standard", Integer(-1), "-0001-12-31T00:00:00"),
        ("days since 0001-01-01", "proleptic_gregorian", Integer(-1), "0000-12-31T00:00:00"),
        ("days since -0001-01-01", "julian", Integer(366), "0001-01-01T00:00:00"),
        ("days since 1900-02-28", "julian", Integer(1), "1900-02-29T00:00:00"),
        ("days since 1900-02-28", "Gregorian", Integer(1), "1900-03-01T00:00:00"),
        ("days since 1582-10-04", "standard", Integer(1), "1582-10-15T00:00:00"),
        ("days since 1582-10-15", "standard", Integer(-1), "1582-10-04T00:00:00"),
        ("hours since 1-1-1 00:00:0.0", "standard", Integer(17_000_000), "1940-05-07T08:00:00"),
        ("days since 2000-01-01", "standard", Float(1e5 + 1.0 / 3.0), "2273-10-16T08:00:00"),
        ("months since 2000-01-01", "360_day", Float(1.5), "2000-02-16T00:00:00"),
        ("days since 2000-02-28", "365_day", Integer(1), "2000-03-01T00:00:00"),
        ("days since 2001-02-28", "all_leap", Integer(1), "2001-02-29T00:00:00"),
        ("s since 1992-10-8 15:15:42.5 -6:00", "standard", Integer(0), "1992-10-08T21:15:42.500"),
        ("ns since 19700101T000000Z", "tai", Integer(1 << 60), "2006-07-14T23:58:24.606846976"),
        ("seconds since 2016-12-31 23:59:58", "utc", Integer(2), "2016-12-31T23:59:60"),
        ("seconds since 2016-12-31 23:59:58 UTC", "utc", Integer(4), "2017-01-01T00:00:01"),
    ] {
        let units = units(text, calendar);
        assert_eq!(units.decode(count).unwrap().to_string(), date, "{text}");
        let date = Date::parse(date, calendar.parse().unwrap()).unwrap();
        assert_eq!(units.encode(date).unwrap(), count, "{text}");
    }
}

#[test]
fn what_is_no_date_is_refused() {
    for text in [
        "months since 2000-01-01",
        "days since 2001-02-29",
        "days since 1582-10-10",
        "days since 0000-01-01",
        "days since 2000-200-200",
        "days since 2000-01-01 25:00",
        "days since 99999999999999999-01-01",
        "days since é",
    ] {
        assert!(TimeUnits::new(text, Calendar::Standard).is_err(), "{text}");
    }
    let days = units("days since 2000-01-01", "standard");
    for count in [Float(1e36), Float(f64::INFINITY), Integer(i64::MAX.into())] {
        assert!(days.decode(count).is_err());
    }
    assert!(days.encode(units("days since 2000-01-01", "noleap").epoch()).is_err());
    assert_eq!(days.encode(units("days since 2000-01-01", "julian").epoch()), Ok(Integer(13)));
}

#[test]
fn values_are_unpacked_and_packed() {
    let attributes =
        json!({"_Unsigned": "true", "_FillValue": -1, "missing_value": [7], "scale_factor": [0.5]});
    let bytes = packing(DataType::INT8, attributes);
    assert_eq!([200, 255, 7].map(|it| bytes.unpack(&[it])), [Some(Float(100.0)), None, None]);
    let pack = |value: Option<f64>| {
        let mut element = [0];
        bytes.pack(value.map(Float), &mut element).ok().map(|()| element[0])
    };
    let values = [Some(100.1), None, Some(3.5), Some(128.0), Some(-1.0)];
    assert_eq!(values.map(pack), [Some(200), Some(255), None, None, None]);

    let floats = packing(DataType::FLOAT32, json!({"missing_value": 1e20}));
    assert_eq!(floats.unpack(&1e20_f32.to_ne_bytes()), None);
    assert!(packing(DataType::UINT8, json!({})).pack(None, &mut [0]).is_err());
}

#[test]
fn each_reader_has_its_own_mask() {
    let [zero, nine] = [0, 9].map(|it| FillValue::new(DataType::UINT8, &[it]).ok());
    let masks = |format, fill: &Option<FillValue>, attributes: Value| {
        let array = array(format, DataType::UINT8, &[("x", 1)]).fill_value(fill.clone());
        let array = array.attributes(attributes).build().unwrap();
        [xarray::mask(&array), gdal::nodata(&array)]
    };
    let declared = || json!({"_FillValue": 9});
    assert_eq!(masks(Format::V2, &zero, declared()), [zero.clone(), zero.clone()]);
    assert_eq!(masks(Format::V2, &None, declared()), [nine.clone(), None]);
    assert_eq!(masks(Format::V3, &zero, declared()), [nine, zero.clone()]);
    assert_eq!(masks(Format::V3, &zero, json!({})), [None, zero.clone()]);
}

type Described<'a> = (&'a str, &'a [(&'a str, u64)], Value);

fn variables(arrays: &[Described<'_>]) -> Variables {
    let mut variables = Variables::default();
    for (name, axes, attributes) in arrays {
        let array: ArrayMetadata =
            array(Format::V3, DataType::INT8, axes).attributes(attributes).build().unwrap();
        variables.insert(path(name), &array);
    }
    variables
}

fn path(text: &str) -> NodePath {
    NodePath::new(text).unwrap()
}

#[test]
fn a_variable_needs_what_it_names() {
    let time = json!({"units": "days since 2000-01-01", "calendar": "noleap", "bounds": "edges"});
    let rain = json!({"grid_mapping": "crs: ../lat", "cell_measures": "other: area", "ancillary_variables": "flag"});
    let variables = variables(&[
        ("time", &[("time", 2)], time),
        ("edges", &[("time", 2), ("side", 2)], json!({})),
        ("crs", &[], json!({})),
        ("lat", &[("x", 3)], json!({})),
        ("depth", &[("depth", 3)], json!({})),
        ("run/rain", &[("time", 2), ("x", 3)], rain),
        ("run/area", &[("x", 3)], json!({})),
        ("run/flag", &[("x", 3)], json!({})),
        ("run/other", &[("x", 3)], json!({})),
    ]);
    let needed = ["crs", "edges", "lat", "run/area", "run/flag", "run/rain", "time"];
    assert_eq!(variables.with_needed([path("run/rain")]), needed.map(path).into());
    let coordinates = ["crs", "depth", "edges", "lat", "run/area", "time"];
    assert_eq!(variables.coordinates(), coordinates.map(path).into());
    let inherited = variables.time_units(&path("edges"));
    assert_eq!(inherited, Ok(Some(units("days since 2000-01-01", "noleap"))));
}

#[test]
fn only_a_dataset_has_one_length_for_each_name() {
    let levels = variables(&[("0", &[("x", 4)], json!({})), ("1", &[("x", 2)], json!({}))]);
    assert!(levels.length_conflicts().is_empty() && levels.in_datasets().is_empty());
    let torn = variables(&[("a", &[("x", 4)], json!({})), ("x", &[("x", 2)], json!({}))]);
    let [conflict] = &torn.length_conflicts()[..] else { panic!() };
    assert_eq!((&conflict.found, &conflict.expected), (&(path("a"), 4), &(path("x"), 2)));
}
