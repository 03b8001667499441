//! Data types that the caller defines.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#extension-definition>

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::{Map, Value};
use zarr_json::{Extension, Json, Result};

use crate::DataType;

/// A v3 data type that is not built in. Two are equal if their names and configurations are.
///
/// ```
/// use serde_json::{Value, json};
/// use zarr_dtype::{DataType, ExtensionType, Types};
/// use zarr_json::{Json, Limits, Report, Result};
///
/// #[derive(Debug)]
/// struct Cents;
///
/// impl ExtensionType for Cents {
///     fn name(&self) -> &str { "example.cents" }
///     fn size(&self) -> Option<usize> { Some(4) }
///     fn swap_unit(&self) -> usize { 4 }
///     fn read_scalar(&self, json: &Json) -> Result<Vec<u8>> {
///         Ok(json.integer::<i32>()?.to_ne_bytes().to_vec())
///     }
///     fn write_scalar(&self, bytes: &[u8]) -> Result<Value> {
///         Ok(i32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into())
///     }
/// }
///
/// let types = Types::default().with("example.cents", |_| DataType::extension(Cents));
/// let json = Json::from(json!("example.cents"));
/// let cents = DataType::from_v3(&json, &types, &Limits::default(), &mut Report::default())?;
/// assert_eq!(cents.size(), Some(4));
/// # Ok::<(), zarr_json::Error>(())
/// ```
pub trait ExtensionType: Any + fmt::Debug + Send + Sync {
    /// The type's name in metadata.
    fn name(&self) -> &str;

    /// The type's configuration in metadata.
    fn configuration(&self) -> Map<String, Value> {
        Map::new()
    }

    /// The bytes that one element takes, or `None` if elements vary in length.
    fn size(&self) -> Option<usize>;

    /// How many bytes at a time are reversed when the byte order changes.
    fn swap_unit(&self) -> usize {
        1
    }

    /// Reads a fill value, and gives its bytes in native order.
    fn read_scalar(&self, json: &Json) -> Result<Vec<u8>>;

    /// Writes one element, whose bytes are in native order, as a fill value.
    fn write_scalar(&self, bytes: &[u8]) -> Result<Value>;
}

impl PartialEq for dyn ExtensionType {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.configuration() == other.configuration()
    }
}

impl Eq for dyn ExtensionType {}

impl Hash for dyn ExtensionType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

type Parser = dyn Fn(&Extension) -> Result<DataType> + Send + Sync;

/// The caller's own data types, by name. The default has none; built-in types are always known.
#[derive(Clone, Default)]
pub struct Types {
    parsers: BTreeMap<String, Arc<Parser>>,
}

impl Types {
    /// Has `parse` read the type called `name`, in place of any other of that name. It may return
    /// a [`DataType::extension`], or a built-in type for which the name is an alias.
    #[must_use]
    pub fn with(
        mut self,
        name: impl Into<String>,
        parse: impl Fn(&Extension) -> Result<DataType> + Send + Sync + 'static,
    ) -> Self {
        self.parsers.insert(name.into(), Arc::new(parse));
        self
    }

    pub(crate) fn parse(&self, extension: &Extension) -> Option<Result<DataType>> {
        self.parsers.get(extension.name()).map(|parse| parse(extension))
    }
}

impl fmt::Debug for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.parsers.keys()).finish()
    }
}
