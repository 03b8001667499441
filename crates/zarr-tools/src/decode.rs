//! From stored elements to the values and dates that xarray shows.

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, DataType, Error, ErrorKind, FloatValue, Node, Result, Value};
use zarr_conventions::cf::{self, Calendar, Date, Number, Packing, TimeUnits, Variables};
use zarr_conventions::xarray;
use zarr_dtype::{FloatFormat, IntFormat, Kind, Rounding, TimeScale, TimeUnit};
use zarr_json::Report;
use zarr_meta::NodePath;

use crate::named::parent;

/// How the elements of an array of numbers are decoded.
#[derive(Clone, Debug)]
pub(crate) struct Decoder {
    packing: Packing,
    form: Form,
    /// Of the array's document, for errors.
    key: String,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Bool,
    Int(IntFormat),
    Float(FloatFormat),
    DateText(TimeUnits),
    /// NumPy's `datetime64[ns]`.
    DateTime(TimeUnits),
}

impl Decoder {
    /// It is `None` unless the array holds integers or floats. Dates are text unless `is_binary`.
    pub(crate) fn of(array: &Array, is_binary: bool) -> Result<Option<Self>> {
        let (metadata, key) = (array.metadata(), array.node().key());
        let Some(packing) = Packing::of(metadata).map_err(|it| undecodable(it, &key))? else {
            return Ok(None);
        };
        let (variables, path) = with_coordinates(array)?;
        let units = variables.time_units(&path).map_err(|it| undecodable(it, &key))?;
        let is_bool =
            metadata.attributes().get("dtype").is_some_and(|it| it.as_str() == Some("bool"));
        let is_plain = packing.missing().is_empty() && !packing.is_scaled();
        let form = match (units, packing.int_format(), array.data_type().kind()) {
            (Some(units), ..) if is_binary => Form::DateTime(units),
            (Some(units), ..) => Form::DateText(units),
            (_, Some(_), _) if is_plain && is_bool => Form::Bool,
            (_, Some(format), _) if is_plain => Form::Int(format),
            _ if packing.is_scaled() => Form::Float(FloatFormat::FLOAT64),
            (_, Some(format), _) if format.bits() <= 16 => Form::Float(FloatFormat::FLOAT32),
            (.., Kind::Float(format)) if format.nan().is_some() => Form::Float(format),
            _ => Form::Float(FloatFormat::FLOAT64),
        };
        Ok(Some(Self { packing, form, key }))
    }

    /// The type that holds what [`decode`](Self::decode) gives.
    pub(crate) fn data_type(&self) -> DataType {
        match self.form {
            Form::Bool => DataType::BOOL,
            Form::Int(format) => DataType::int(format),
            Form::Float(format) => DataType::float(format),
            Form::DateText(_) => DataType::STRING,
            Form::DateTime(_) => DataType::datetime(TimeUnit::Nanosecond),
        }
    }

    /// A missing element is NaN, or `NaT` among dates.
    pub(crate) fn decode(&self, element: &[u8]) -> Result<Value> {
        let number = self.packing.unpack(element);
        let integer = || number.and_then(Number::to_integer).unwrap_or_default();
        let date = |units: TimeUnits| {
            number.map(|it| units.decode(it)).transpose().map_err(|it| undecodable(it, &self.key))
        };
        Ok(match self.form {
            Form::Bool => Value::Bool(integer() != 0),
            Form::Int(_) => Value::Int(integer()),
            Form::Float(format) => float(number.map_or(f64::NAN, Number::to_f64), format),
            Form::DateText(units) => date(units)?.map_or("NaT".into(), |it| it.to_string().into()),
            Form::DateTime(units) => {
                let count = date(units)?.map_or(Ok(TimeScale::NAT), unix_nanoseconds)?;
                Value::DateTime(count, TimeUnit::Nanosecond.into())
            }
        })
    }
}

/// `value` in `format`, or as it is if that has no room for it.
pub(crate) fn float(value: f64, format: FloatFormat) -> Value {
    let bits = format.encode(value, Rounding::NearestEven);
    bits.map_or(value.into(), |bits| FloatValue::from_bits(bits, format).into())
}

pub(crate) fn undecodable(error: cf::Error, key: &str) -> Error {
    Error::new(ErrorKind::Invalid, error).in_key(key)
}

fn unix_nanoseconds(date: Date) -> Result<i64> {
    let epoch = Date::parse("1970-01-01", Calendar::ProlepticGregorian).ok();
    let count = epoch.and_then(|epoch| date.nanoseconds_since(epoch)?.try_into().ok());
    count.filter(|_| date.calendar() != Calendar::Julian).ok_or_else(|| {
        let message = format!("NumPy's datetime64[ns] cannot hold {date:?}; JSON and CSV can");
        Error::new(ErrorKind::Unsupported, message)
    })
}

/// The array and its path among the variables that could give it units of time. Only bounds take
/// those from another.
pub(crate) fn with_coordinates(array: &Array) -> Result<(Variables, NodePath)> {
    let (site, metadata) = (array.node().site(), array.metadata());
    let dimensions = xarray::dimensions(metadata).filter(|_| array.shape().last() == Some(&2));
    let (group, name) = dimensions.as_ref().and_then(|_| parent(site)).unzip();
    let mut variables = Variables::default();
    for node in
        group.zip(dimensions).map_or(Ok(vec![]), |(group, names)| siblings(&group, &names))?
    {
        let (config, report) = (site.config(), &mut Report::default());
        if let Ok(sibling) = node.document().array(config.types(), config.limits(), report) {
            variables.insert(NodePath::from_key(node.path().name())?, &sibling);
        }
    }
    let path = NodePath::from_key(&name.unwrap_or_default())?;
    variables.insert(path.clone(), metadata);
    Ok((variables, path))
}

/// The nodes in `group` or, where those cannot be listed, the coordinates of these `dimensions`.
fn siblings(group: &Site, dimensions: &[String]) -> Result<Vec<Node>> {
    // What lies above an array may be anything, and anyone's.
    let Ok(node) = group.open_node().block_on() else { return Ok(Vec::new()) };
    let found = node.find_children().block_on().unwrap_or_else(|_| {
        let paths = dimensions.iter().filter_map(|name| group.path().child(name).ok());
        paths.map(|path| group.at(path).open_node().block_on()).collect()
    });
    // A sibling that is absent or broken says nothing, but a store that fails may be hiding one.
    let counts = |found: &Result<Node>| match found {
        Ok(node) => node.is_array(),
        Err(error) => error.kind() == ErrorKind::Store && !error.may_mean_absence(),
    };
    found.into_iter().filter(counts).collect()
}
