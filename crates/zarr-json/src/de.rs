//! Reads a value into a caller's type, through serde.

use std::fmt;

use serde::{
    de::{
        self, DeserializeOwned, IntoDeserializer, Visitor,
        value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use crate::{Json, Result, abbreviate, document::Kind, json::is_non_finite, rules};

impl Json {
    /// Reads this value as a `T`. An error points at the innermost value that does not fit.
    ///
    /// A float takes `NaN`, `Infinity` and `-Infinity`, bare or quoted. A type that takes anything,
    /// such as `serde_json::Value`, gets them as strings.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(Reader::Value(self.clone())).map_err(|mismatch| {
            let value = mismatch.value.as_ref().unwrap_or(self);
            value.diagnose(&rules::WRONG_TYPE, mismatch.message).into()
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Mismatch {
    message: String,
    value: Option<Json>,
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), value: None }
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(format_args!("expected {expected}, found {}", abbreviate(&found.to_string())))
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}

enum Reader {
    Value(Json),
    /// A member's name, which may stand for a number, as in a map with integer keys.
    Name(String),
}

impl Reader {
    /// Runs `read`, and points its error here unless it already points further in.
    fn located<T>(&self, read: impl FnOnce() -> Result<T, Mismatch>) -> Result<T, Mismatch> {
        read().map_err(|mismatch| match self {
            Self::Value(json) if mismatch.value.is_none() => {
                Mismatch { value: Some(json.clone()), ..mismatch }
            }
            _ => mismatch,
        })
    }

    fn number(&self) -> Option<&str> {
        match self {
            Self::Value(json) => {
                json.as_number().or(json.as_str().filter(|text| is_non_finite(text.as_bytes())))
            }
            Self::Name(name) => Some(name),
        }
    }
}

fn entries<'de>(
    json: &Json,
) -> MapDeserializer<'de, impl Iterator<Item = (Reader, Reader)> + use<>, Mismatch> {
    let members = json.as_members().into_iter().flatten();
    MapDeserializer::new(members.map(|(name, value)| (Reader::Name(name), Reader::Value(value))))
}

fn visit_number<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value, Mismatch> {
    if let Ok(integer) = text.parse() {
        visitor.visit_u64(integer)
    } else if let Ok(integer) = text.parse() {
        visitor.visit_i64(integer)
    } else if let Some(float) = text.parse().ok().filter(|float: &f64| float.is_finite()) {
        visitor.visit_f64(float)
    } else {
        visitor.visit_str(text)
    }
}

/// Parses the exact text straight to the type that is asked for.
macro_rules! numbers {
    ($($method:ident $visit:ident),+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self.number().and_then(|text| text.parse().ok()) {
                Some(number) => self.located(|| visitor.$visit(number)),
                None => self.deserialize_any(visitor),
            }
        }
    )+};
}

impl<'de> de::Deserializer<'de> for Reader {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let json = match &self {
            Self::Value(json) => json,
            Self::Name(name) => return visitor.visit_str(name),
        };
        self.located(|| match json.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool(value) => visitor.visit_bool(value),
            Kind::Number => visit_number(json.text(), visitor),
            Kind::String(_) => visitor.visit_str(json.as_str().unwrap_or_default()),
            Kind::Array(_) => {
                let items = json.as_items().into_iter().flatten().map(Self::Value);
                SeqDeserializer::new(items).deserialize_any(visitor)
            }
            Kind::Object(_) => entries(json).deserialize_any(visitor),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self {
            Self::Value(json) if json.is_null() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match &self {
            Self::Name(name) => visitor.visit_enum(name.as_str().into_deserializer()),
            Self::Value(json) => match (json.as_str(), json.as_members().as_deref()) {
                (Some(name), _) => self.located(|| visitor.visit_enum(name.into_deserializer())),
                (_, Some([_])) => {
                    self.located(|| visitor.visit_enum(MapAccessDeserializer::new(entries(json))))
                }
                _ => self.deserialize_any(visitor),
            },
        }
    }

    numbers!(
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
        deserialize_u64 visit_u64, deserialize_u128 visit_u128,
        deserialize_f32 visit_f32, deserialize_f64 visit_f64
    );

    forward_to_deserialize_any! {
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

impl IntoDeserializer<'_, Mismatch> for Reader {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
