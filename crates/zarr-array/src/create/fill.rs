//! A fill value as a caller writes it, before the array's type gives it bits.

use serde_json::Value;
use zarr_dtype::{ByteOrder, DataType};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};

use crate::{Error, Result};

/// A fill value for [`ArrayBuilder::fill_value`](crate::ArrayBuilder::fill_value).
///
/// Make it from a number, a `bool`, a string, a [`FillValue`], or JSON in the form that v3 gives the
/// type, such as `json!([1.5, "NaN"])` for a complex number. `json!(null)` is v2's "none".
#[derive(Clone, Debug)]
pub struct Fill(Form);

#[derive(Clone, Debug)]
enum Form {
    Json(Value),
    Exact(FillValue),
}

impl Fill {
    pub(super) fn resolve(self, data_type: &DataType) -> Result<Option<FillValue>> {
        match self.0 {
            Form::Exact(value) => Ok(Some(value)),
            Form::Json(Value::Null) => Ok(None),
            Form::Json(value) => FillValue::from_v3(
                &Json::from(value),
                data_type,
                ByteOrder::Little,
                &mut Report::default(),
            )
            .map(Some)
            .map_err(Error::usage),
        }
    }
}

impl From<FillValue> for Fill {
    fn from(value: FillValue) -> Self {
        Self(Form::Exact(value))
    }
}

impl From<f64> for Fill {
    fn from(number: f64) -> Self {
        match number {
            f64::INFINITY => "Infinity".into(),
            f64::NEG_INFINITY => "-Infinity".into(),
            _ if number.is_nan() => "NaN".into(),
            _ => Value::from(number).into(),
        }
    }
}

impl From<f32> for Fill {
    fn from(number: f32) -> Self {
        f64::from(number).into()
    }
}

macro_rules! from_json {
    ($($source:ty),*) => {$(
        impl From<$source> for Fill {
            fn from(value: $source) -> Self {
                Self(Form::Json(value.into()))
            }
        }
    )*};
}
from_json!(Value, bool, i8, i16, i32, i64, u8, u16, u32, u64, &str, String);
