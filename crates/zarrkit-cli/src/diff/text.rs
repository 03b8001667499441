//! Differences for people.

use std::io::{self, Write};

use zarrkit::json::{Json, abbreviate, escape};
use zarrkit::{Difference, ElementDifference, NodePath, ValueDifferences};

use crate::print::{joined, json_line, relative};

pub(crate) fn write(differences: &[(NodePath, Difference)], out: &mut dyn Write) -> io::Result<()> {
    for (path, difference) in differences {
        write!(out, "{}: ", relative(path))?;
        match difference {
            Difference::OnlyLeft => writeln!(out, "only in the first store")?,
            Difference::OnlyRight => writeln!(out, "only in the second store")?,
            Difference::LeftUnreadable(error) => {
                writeln!(out, "unreadable in the first store: {error}")?
            }
            Difference::RightUnreadable(error) => {
                writeln!(out, "unreadable in the second store: {error}")?
            }
            Difference::Metadata(item) => {
                let side = |it: Option<&Json>| {
                    it.map_or("nothing".into(), |it| abbreviate(&json_line(it)))
                };
                let name = escape(&item.pointer()[1..]);
                writeln!(out, "{name}: {} != {}", side(item.left()), side(item.right()))?;
            }
            Difference::Values(values) => write_values(values, out)?,
            Difference::File(offset) => writeln!(out, "the files differ, first at byte {offset}")?,
            other => writeln!(out, "{other:?}")?,
        }
    }
    Ok(())
}

fn write_values(values: &ValueDifferences, out: &mut dyn Write) -> io::Result<()> {
    let (count, total) = (values.count(), values.total());
    writeln!(out, "{count} of {total} elements {}", if count == 1 { "differs" } else { "differ" })?;
    for difference in values.first() {
        writeln!(out, "  {}", element(difference))?;
    }
    if let Some((largest, distance)) = values.largest().and_then(|it| Some((it, it.distance()?))) {
        writeln!(out, "  largest distance {distance}, at {}", element(largest))?;
    }
    Ok(())
}

fn element(difference: &ElementDifference) -> String {
    let index = joined(difference.index(), ", ");
    format!("[{index}]: {} != {}", difference.left(), difference.right())
}
