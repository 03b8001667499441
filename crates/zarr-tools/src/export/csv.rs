//! Values as [CSV](https://www.rfc-editor.org/rfc/rfc4180), with lines that end in a line feed.

use std::io::Write;

use zarr_array::array::combinations;
use zarr_array::{Result, Value};
use zarr_dtype::{DataType, Kind};

use super::{Exporter, Out};

pub(super) fn write(exporter: &Exporter, shape: &[u64], out: &mut Out<'_>) -> Result<()> {
    let mut table = Table { out, escape_controls: exporter.escape_controls, is_at_start: true };
    let data_type = exporter.array.data_type();
    let mut row_length = if let [_, .., last] = shape { *last } else { 1 };
    if let Kind::Struct(_) = data_type.kind() {
        table.header("", data_type)?;
        table.end_row()?;
        row_length = 1;
    }
    for (count, value) in (1..).zip(exporter.values(&exporter.tracker(1)?)?) {
        table.value(&value?, false)?;
        if count % row_length == 0 {
            table.end_row()?;
        }
    }
    Ok(())
}

struct Table<'a, 'b> {
    out: &'a mut Out<'b>,
    escape_controls: bool,
    is_at_start: bool,
}

impl Table<'_, '_> {
    /// A column for each number or string in a record: `id`, `place.x`, `matrix[0][1]`.
    fn header(&mut self, name: &str, data_type: &DataType) -> Result<()> {
        let Kind::Struct(fields) = data_type.kind() else { return self.text(name) };
        let dot = if name.is_empty() { "" } else { "." };
        for field in fields {
            for index in combinations(field.shape().iter().map(|&it| it as u64).collect()) {
                let index: String = index.iter().map(|index| format!("[{index}]")).collect();
                self.header(&format!("{name}{dot}{}{index}", field.name()), field.data_type())?;
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &Value, is_member: bool) -> Result<()> {
        match value {
            Value::Record(members) => members.iter().try_for_each(|(_, it)| self.value(it, true)),
            Value::List(items) if is_member => items.iter().try_for_each(|it| self.value(it, true)),
            Value::List(_) | Value::Json(_) => self.quoted(&value.json().to_string()),
            Value::String(text) => self.text(text),
            Value::Bytes(bytes) => self.text(&bytes.iter().map(spell_byte).collect::<String>()),
            _ => Ok(self.start_cell().and_then(|()| write!(self.out, "{value}"))?),
        }
    }

    /// A spreadsheet would run some text as a formula, but not after an apostrophe. Text that starts
    /// with an apostrophe gets one too, so that dropping the first always gives the text back.
    fn text(&mut self, text: &str) -> Result<()> {
        let is_guarded = text.starts_with(['\t', '\r', '\''])
            || text.trim_start().starts_with(['=', '+', '-', '@']);
        let text = if is_guarded { format!("'{text}") } else { text.to_owned() };
        self.quoted(&if self.escape_controls { zarr_json::escape(&text) } else { text })
    }

    /// An empty cell is quoted since readers skip a blank line, and a semicolon or a tab since some
    /// spreadsheets split on them.
    fn quoted(&mut self, text: &str) -> Result<()> {
        self.start_cell()?;
        if text.is_empty() || text.contains([',', '"', '\n', '\r', ';', '\t']) {
            return Ok(write!(self.out, "\"{}\"", text.replace('"', "\"\""))?);
        }
        Ok(self.out.write_all(text.as_bytes())?)
    }

    fn start_cell(&mut self) -> std::io::Result<()> {
        self.out.write_all(if std::mem::take(&mut self.is_at_start) { b"" } else { b"," })
    }

    fn end_row(&mut self) -> Result<()> {
        self.is_at_start = true;
        Ok(writeln!(self.out)?)
    }
}

fn spell_byte(&byte: &u8) -> String {
    match byte {
        b'"' | b'\'' => char::from(byte).into(),
        _ => byte.escape_ascii().to_string(),
    }
}
