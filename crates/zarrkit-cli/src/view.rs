//! `zarrkit view`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use console::Term;
use zarrkit::{Config, ErrorKind, Picture, Viewer};

use crate::failure::{Failure, Outcome};
use crate::source::Source;
use crate::{print, progress, select};

/// From dark to light, for where there are no colours.
const SHADES: &[u8] = b".:-=+*#%@";

/// Draw a plane of an array or an image, as a PNG file or in the terminal
///
/// Row 0 is on top. Black is the least value and white the greatest; masked cells are transparent.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit view climate.zarr/rain --select time=-1                    in the terminal
  zarrkit view nuclei.ome.zarr --select c=1,z=1 --output nuclei.png  from the level that fits")]
pub(crate) struct View {
    #[command(flatten)]
    source: Source,

    /// The PNG file to write, or - for standard output [default: draw in the terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The plane, as in NumPy or by name: 5,:,100:200 or z=5,x=100:200 [default: the first]
    #[arg(long, value_name = "SELECTION", allow_hyphen_values = true)]
    select: Option<String>,

    /// The most pixels along a side [default: 1024, or what the terminal holds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(Viewer::LARGEST_SIZE)))]
    size: Option<u32>,
}

impl View {
    pub(crate) fn run(self, config: Config) -> Outcome {
        self.output.as_deref().map_or(Ok(()), check_output)?;
        let node = self.source.node(config)?;
        let mut viewer = Viewer::open(&node).map_err(|error| match error.kind() {
            ErrorKind::WrongKind if !node.is_array() => self.source.pick_array(&error, &node),
            _ => error.into(),
        })?;
        if let Some(text) = &self.select {
            let selection = select::in_array(text, viewer.array())?;
            viewer = viewer.select(selection);
        }
        viewer = match (self.size, &self.output) {
            (Some(size), _) => viewer.size(size, size),
            (None, Some(_)) => viewer,
            (None, None) => {
                // A character is two pixels high. The caption and the prompt each take a line.
                let (lines, columns) = Term::stdout().size();
                viewer.size(columns.into(), 2 * u32::from(lines.saturating_sub(2)))
            }
        };
        let picture = viewer.on_progress(progress::late_bar("reading")).draw()?;
        match &self.output {
            Some(path) if is_stdout(path) => io::stdout().write_all(&picture.to_png())?,
            Some(path) => std::fs::write(path, picture.to_png())
                .map_err(|error| zarrkit::Error::of_path("write", path, error))?,
            None => print::findings(true, |out| draw(&picture, console::colors_enabled(), out))?,
        }
        _ = writeln!(io::stderr(), "{}", caption(&picture));
        Ok(())
    }
}

fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Only a picture is ever replaced, since a slip of the hand could name any file.
fn check_output(path: &Path) -> Outcome {
    let problem = match path.extension() {
        _ if is_stdout(path) && io::stdout().is_terminal() => {
            "a PNG is binary: send it to a file or a pipe"
        }
        _ if is_stdout(path) => return Ok(()),
        Some(extension) if extension.eq_ignore_ascii_case("png") => return Ok(()),
        _ => "the picture is a PNG, so its name must end in .png",
    };
    Err(Failure::Usage(problem.into()))
}

fn caption(picture: &Picture) -> String {
    let indices =
        picture.indices().iter().map(|it| it.map_or(":".into(), |index| index.to_string()));
    let greys = match picture.range() {
        Some((low, high)) if low == high => format!("every value is {low:?}"),
        Some((low, high)) => format!("black is {low:?} and white {high:?}"),
        None => "no value is finite and unmasked".into(),
    };
    let (path, indices) = (print::relative(picture.path()), print::joined(indices, ", "));
    format!("[{indices}] from {path}, {} x {} pixels; {greys}", picture.width(), picture.height())
}

/// Two rows to a line: in colour as the halves of each character, and otherwise as their mean.
fn draw(picture: &Picture, has_colour: bool, out: &mut dyn Write) -> io::Result<()> {
    // The 24 greys of a terminal's 256 colours.
    let colour = |grey: u8| 232 + u16::from(grey) * 24 / 256;
    for pair in picture.rows().collect::<Vec<_>>().chunks(2) {
        for (column, &upper) in pair[0].iter().enumerate() {
            match (upper, pair.get(1).and_then(|row| row[column])) {
                (None, None) => write!(out, " "),
                (upper, lower) if !has_colour => {
                    let sum: usize = [upper.or(lower), lower.or(upper)]
                        .into_iter()
                        .flatten()
                        .map(usize::from)
                        .sum();
                    out.write_all(&[SHADES[sum * SHADES.len() / 512]])
                }
                (Some(upper), Some(lower)) => {
                    write!(out, "\x1b[38;5;{};48;5;{}m▀\x1b[0m", colour(upper), colour(lower))
                }
                (Some(upper), None) => write!(out, "\x1b[38;5;{}m▀\x1b[0m", colour(upper)),
                (None, Some(lower)) => write!(out, "\x1b[38;5;{}m▄\x1b[0m", colour(lower)),
            }?;
        }
        writeln!(out)?;
    }
    Ok(())
}
