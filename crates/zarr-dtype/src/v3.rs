//! The `data_type` of v3 metadata.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#data-type>
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/data-types>

use serde_json::{Value, json};
use zarr_json::{Extension, Json, Limits, Report, Result, collect_all, quote};

use crate::data_type::{RawName, Record, Repr, Spelling};
use crate::names::{self, NameStatus};
use crate::violation::{Violation, check_nesting, check_size};
use crate::{DataType, Field, TimeScale, TimeUnit, Types, rules, typestr};

impl DataType {
    /// Reads a name, or an object with a name and a configuration.
    pub fn from_v3(
        json: &Json,
        types: &Types,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Self> {
        Reader { types, limits, report }.data_type(json, 0)
    }

    /// The type as v3 metadata holds it. Sub-array fields, lists, JSON values and Python objects
    /// exist only in v2, and are errors.
    pub fn to_v3(&self) -> Result<Value> {
        let configuration = match &self.0 {
            Repr::Raw(size, Spelling(RawName::Bytes)) | Repr::FixedBytes(size) => {
                json!({"length_bytes": size})
            }
            Repr::FixedUtf32(code_points) => json!({"length_bytes": 4 * code_points}),
            Repr::DateTime(scale) | Repr::TimeDelta(scale) => {
                json!({"unit": scale.unit().symbol(), "scale_factor": scale.factor()})
            }
            Repr::Struct(record) => {
                json!({"fields": record.fields.iter().map(write_field).collect::<Result<Value>>()?})
            }
            Repr::Extension(extension) if !extension.configuration().is_empty() => {
                extension.configuration().into()
            }
            Repr::List(_) | Repr::Json | Repr::Object => {
                let message = format!("Zarr v3 has no data_type for {self}");
                return Err(Violation::new(&rules::INEXPRESSIBLE, message).into());
            }
            _ => return Ok(self.name().into()),
        };
        Ok(json!({"name": self.name(), "configuration": configuration}))
    }
}

fn write_field(field: &Field) -> Result<Value> {
    if !field.shape().is_empty() {
        let message =
            format!("Zarr v3 has no data_type for the sub-array field {}", quote(field.name()));
        return Err(Violation::new(&rules::INEXPRESSIBLE, message).into());
    }
    Ok(json!({"name": field.name(), "data_type": field.data_type().to_v3()?}))
}

/// The type that a name identifies without any configuration, if there is one.
pub(crate) fn bare(name: &str) -> Option<Result<(DataType, NameStatus), Violation>> {
    let Some(bits) = name.strip_prefix('r').and_then(typestr::number) else {
        return names::find(name).map(Ok);
    };
    let raw = DataType::sized(Repr::Raw(bits.div_ceil(8), Spelling(RawName::Bits)));
    Some(raw.and_then(|raw| match bits % 8 {
        0 => Ok((raw, NameStatus::Core)),
        _ => Err(Violation::new(&rules::RAW_BITS, format!("{bits} bits are not whole bytes"))),
    }))
}

struct Reader<'a> {
    types: &'a Types,
    limits: &'a Limits,
    report: &'a mut Report,
}

impl Reader<'_> {
    fn data_type(&mut self, json: &Json, depth: usize) -> Result<DataType> {
        let extension = Extension::from_v3(json)?;
        let data_type = match self.types.parse(&extension) {
            Some(parsed) => parsed?,
            None => {
                let (data_type, status) = self.built_in(&extension, depth)?;
                self.note_standing(&extension, &data_type, status, depth);
                data_type
            }
        };
        check_size(data_type.size(), self.limits).map_err(|violation| violation.at(json))?;
        Ok(data_type)
    }

    fn built_in(&mut self, extension: &Extension, depth: usize) -> Result<(DataType, NameStatus)> {
        use NameStatus::{Legacy, Registered, Unregistered};

        let locate = |violation: Violation| violation.at(extension.json());
        let sized = |repr| DataType::sized(repr).map_err(locate);
        Ok(match extension.name() {
            "fixed_length_utf32" => (sized(Repr::FixedUtf32(length(extension, 4)?))?, Registered),
            "null_terminated_bytes" => {
                (sized(Repr::FixedBytes(length(extension, 1)?))?, Unregistered)
            }
            "raw_bytes" => {
                (sized(Repr::Raw(length(extension, 1)?, Spelling(RawName::Bytes)))?, Unregistered)
            }
            "numpy.datetime64" => (DataType::datetime(time_scale(extension)?), Registered),
            "numpy.timedelta64" => (DataType::timedelta(time_scale(extension)?), Registered),
            "struct" => (self.record(extension, depth)?, Registered),
            "structured" => (self.record(extension, depth)?, Legacy),
            name => {
                let unknown = || {
                    Violation::new(
                        &rules::UNKNOWN,
                        format!("the data type {} is unknown", quote(name)),
                    )
                };
                let found = bare(name).unwrap_or_else(|| Err(unknown())).map_err(locate)?;
                extension.only_settings(&[])?;
                found
            }
        })
    }

    fn note_standing(
        &mut self,
        extension: &Extension,
        data_type: &DataType,
        status: NameStatus,
        depth: usize,
    ) {
        let (json, name) = (extension.json(), extension.name());
        let (rule, message) = match status {
            // The schema of `struct` lets its fields use the object form.
            NameStatus::Core if depth == 0 && json.as_str().is_none() => {
                (&rules::CORE_AS_OBJECT, format!("the core type {name:?} should be a string"))
            }
            NameStatus::Legacy => (
                &rules::LEGACY_NAME,
                format!("{name:?} is a former name of {:?}", data_type.name()),
            ),
            NameStatus::Unregistered => {
                (&rules::UNREGISTERED, format!("{name:?} is not registered in zarr-extensions"))
            }
            NameStatus::Core | NameStatus::Registered => return,
        };
        self.report.note(json.diagnose(rule, message));
    }

    fn record(&mut self, extension: &Extension, depth: usize) -> Result<DataType> {
        check_nesting(depth, self.limits).map_err(|violation| violation.at(extension.json()))?;
        extension.only_settings(&["fields"])?;
        let list = extension.required("fields")?;
        let entries = list.items()?;
        if extension.name() == "struct" && entries.iter().any(|entry| entry.as_items().is_some()) {
            let message = "fields as [name, type] belong to the former type \"structured\"";
            self.report.note(list.diagnose(&rules::FIELD_FORM, message));
        }
        let fields = collect_all(entries.iter().map(|entry| self.field(entry, depth)))?;
        Record::pack(fields).map_err(|violation| violation.at(&list))
    }

    fn field(&mut self, json: &Json, depth: usize) -> Result<Field> {
        let (name, data_type) = match json.as_items().as_deref() {
            Some([name, data_type]) => (name.clone(), data_type.clone()),
            _ => {
                json.only_members(&["name", "data_type"])?;
                (json.required("name")?, json.required("data_type")?)
            }
        };
        Ok(Field::new(name.string()?, self.data_type(&data_type, depth + 1)?))
    }
}

/// `length_bytes`, as a number of units of `unit` bytes.
fn length(extension: &Extension, unit: usize) -> Result<usize> {
    extension.only_settings(&["length_bytes"])?;
    let json = extension.required("length_bytes")?;
    match json.integer::<usize>()? {
        0 => Err(json.diagnose(&rules::LENGTH, "the length must be positive").into()),
        bytes if bytes % unit != 0 => {
            let message = format!("the length must be a multiple of {unit}, and is {bytes}");
            Err(json.diagnose(&rules::LENGTH, message).into())
        }
        bytes => Ok(bytes / unit),
    }
}

fn time_scale(extension: &Extension) -> Result<TimeScale> {
    extension.only_settings(&["unit", "scale_factor"])?;
    let (symbol, factor) = (extension.required("unit")?, extension.required("scale_factor")?);
    let unit = TimeUnit::parse(symbol.string()?).map_err(|violation| violation.at(&symbol))?;
    TimeScale::checked(unit, factor.integer()?).map_err(|violation| violation.at(&factor))
}
