//! Makes a value from a caller's type, through serde.

use serde::{Serialize, Serializer, ser};

use crate::{Diagnostic, Json, Limits, Report, Result, rules};

impl Json {
    /// Writes `value` as JSON, within the default [`Limits`].
    ///
    /// Where `serde_json` would turn a float into `null`, this writes the string `"NaN"`,
    /// `"Infinity"` or `"-Infinity"`, which [`deserialize`](Self::deserialize) reads back.
    pub fn serialize<T: Serialize + ?Sized>(value: &T) -> Result<Json> {
        let text = serde_json::to_vec(&Spelled(value)).map_err(|error| {
            Diagnostic::new(&rules::WRONG_TYPE, format!("the value has no JSON form: {error}"))
        })?;
        Self::parse("", &text, &Limits::default(), &mut Report::default())
    }
}

/// Wraps a value or a serializer, and passes everything on except floats that are not finite.
struct Spelled<T>(T);

impl<T: Serialize + ?Sized> Serialize for Spelled<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Spelled(serializer))
    }
}

/// Methods that take only plain arguments.
macro_rules! plain {
    ($($method:ident($($argument:ident: $type:ty),*);)+) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )+};
}

/// Methods that end with a nested value.
macro_rules! nested {
    ($($method:ident($($argument:ident: $type:ty),*);)+) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($argument: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument,)* &Spelled(value))
        }
    )+};
}

/// Methods that open a container.
macro_rules! containers {
    ($($method:ident($($argument:ident: $type:ty),*) -> $container:ident;)+) => {$(
        type $container = Spelled<S::$container>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$container, S::Error> {
            self.0.$method($($argument),*).map(Spelled)
        }
    )+};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Spelled<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        if value.is_finite() {
            self.0.serialize_f32(value)
        } else {
            self.serialize_f64(value.into())
        }
    }

    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        match value {
            f64::INFINITY => self.0.serialize_str("Infinity"),
            f64::NEG_INFINITY => self.0.serialize_str("-Infinity"),
            _ if value.is_nan() => self.0.serialize_str("NaN"),
            _ => self.0.serialize_f64(value),
        }
    }

    plain! {
        serialize_bool(value: bool); serialize_char(value: char);
        serialize_str(value: &str); serialize_bytes(value: &[u8]);
        serialize_i8(value: i8); serialize_i16(value: i16); serialize_i32(value: i32);
        serialize_i64(value: i64); serialize_i128(value: i128);
        serialize_u8(value: u8); serialize_u16(value: u16); serialize_u32(value: u32);
        serialize_u64(value: u64); serialize_u128(value: u128);
        serialize_none(); serialize_unit(); serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    nested! {
        serialize_some();
        serialize_newtype_struct(name: Name);
        serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    containers! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }
}

/// The containers themselves, whose methods each add a nested value.
macro_rules! entries {
    ($($container:ident: $($method:ident($($name:ident)?)),+;)+) => {$(
        impl<S: ser::$container> ser::$container for Spelled<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($name,)? &Spelled(value))
            })+

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )+};
}

entries! {
    SerializeSeq: serialize_element();
    SerializeMap: serialize_key(), serialize_value();
    SerializeTuple: serialize_element();
    SerializeStruct: serialize_field(name);
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStructVariant: serialize_field(name);
}
