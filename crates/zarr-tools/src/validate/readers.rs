//! What other readers make of a store's features, as the conformance suite measured it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use zarr_array::{Error, Result};
use zarr_json::{Diagnostic, Rule, quote};
use zarr_meta::{Format, NodePath};

use super::features::format_name;
use super::finding::NodeId;
use crate::{Finding, rules};

/// `cargo xtask conformance --matrix` derives this from the suite's results. After comments come the
/// readers' names, their versions, and a row for each format and feature. A reader's cell is:
///
/// - `ok` if the feature is not to blame for failures;
/// - `refused/misread/cases`, in numbers of cases, if it is;
/// - `?` if it failed every case that has this feature, but another may be the cause.
const TABLE: &str = include_str!("readers.tsv");

/// The format and the feature come before the readers' columns.
const FIRST_COLUMN: usize = 2;

/// These rules each cover many forms, so a reader that failed every case may yet take another.
const VARIED: [&str; 6] = [
    "rule:codec-setting-defaulted",
    "rule:codec-setting-omitted",
    "rule:codec-setting-spelling",
    "rule:fill-spelling",
    "rule:node-name-unportable",
    "rule:v2-omitted-member",
];

/// These find a version 2 array only as a member of a group, so they were measured on arrays in one.
const NEED_A_GROUP: [&str; 2] = ["netcdf-c", "z5py"];

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    TABLE.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reader {
    pub(crate) name: &'static str,
    pub(super) version: &'static str,
    column: usize,
}

impl Reader {
    /// Whether it failed every measured case in `format` that has the feature `tag`.
    pub(crate) fn fails(&self, format: Format, tag: &str) -> bool {
        self.verdict(format_name(format), tag).is_some_and(|verdict| verdict.is_certain(tag))
    }

    fn verdict(&self, format: &str, tag: &str) -> Option<Verdict> {
        static ROWS: LazyLock<BTreeMap<(&str, &str), Vec<&str>>> =
            LazyLock::new(|| rows().map(|row| ((row[0], row[1]), row)).collect());
        let rows: &BTreeMap<(&str, &str), _> = &ROWS;
        Verdict::of(rows.get(&(format, tag)).map_or("?", |row| row[self.column]))
    }
}

pub(crate) fn all() -> impl Iterator<Item = Reader> {
    let mut heads = rows();
    let [names, versions] = [(); 2].map(|()| heads.next().unwrap_or_default());
    let columns = names.into_iter().zip(versions).enumerate().skip(FIRST_COLUMN);
    columns.map(|(column, (name, version))| Reader { name, version, column })
}

/// The readers with these names, each once.
pub(super) fn named(names: &[String]) -> Result<Vec<Reader>> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut readers = Vec::new();
    for name in names {
        let reader = all().find(|reader| plain(reader.name) == plain(name)).ok_or_else(|| {
            let known = all().map(|reader| reader.name).collect::<Vec<_>>().join(", ");
            Error::usage(format_args!("the reader {} is none of {known}", quote(name)))
        })?;
        if !readers.contains(&reader) {
            readers.push(reader);
        }
    }
    Ok(readers)
}

/// The features that a store has, by format and tag.
#[derive(Default)]
pub(super) struct Uses(BTreeMap<(&'static str, String), Use>);

struct Use {
    first: NodeId,
    /// Where the first node shows the feature. Only its position matters.
    position: Diagnostic,
    latest: NodePath,
    others: u64,
}

impl Uses {
    /// `locate` makes a diagnostic at the place that shows the feature.
    pub(super) fn add(
        &mut self,
        node_id: &NodeId,
        tag: &str,
        locate: impl FnOnce(&'static Rule, String) -> Diagnostic,
    ) {
        let (path, format) = node_id;
        let known = self.0.entry((format_name(*format), tag.to_owned())).or_insert_with(|| Use {
            first: node_id.clone(),
            position: locate(&rules::READER_UNMEASURED, String::new()),
            latest: path.clone(),
            others: 0,
        });
        if known.latest != *path {
            known.latest = path.clone();
            known.others += 1;
        }
    }

    /// A finding for each feature that `reader` is not known to read.
    pub(super) fn troubles(&self, reader: &Reader) -> Vec<Finding> {
        let troubles = self
            .0
            .iter()
            .filter_map(|((format, tag), used)| Some((tag, used, reader.verdict(format, tag)?)));
        let troubles: Vec<_> = troubles.collect();
        let is_worth_saying = |(tag, used, verdict): &&(&String, &Use, Verdict)| {
            let is_lost = troubles
                .iter()
                .any(|(tag, other, verdict)| other.first == used.first && verdict.is_certain(tag));
            // Most advice is on things that no reader looks at.
            *verdict != Verdict::Unmeasured || !(is_lost || tag.starts_with("rule:"))
        };
        let finding = |(tag, used, verdict): &(&String, &Use, Verdict)| {
            let (rule, message) = verdict.describe(reader, tag, used);
            Finding::new(used.position.restated(rule, message), Some(used.first.clone()))
                .about_reader(reader.name, tag)
        };
        troubles.iter().filter(is_worth_saying).map(finding).chain(self.no_group(reader)).collect()
    }

    /// Only a warning, since the folder above the store may be a group.
    fn no_group(&self, reader: &Reader) -> Option<Finding> {
        let Reader { name, version, .. } = reader;
        let used = |tag: &str| self.0.get(&("v2", tag.to_owned()));
        let array = used("format:v2").filter(|it| it.first.0.is_root())?;
        (NEED_A_GROUP.contains(name) && used("store:hierarchy").is_none()).then(|| {
            let message = format!("{name} {version} opens an array only as a member of a group");
            let found = array.position.restated(&rules::READER_UNRELIABLE, message);
            Finding::new(found, Some(array.first.clone())).about_reader(name, "store:root-array")
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Failed { refused: u32, misread: u32, cases: u32 },
    Unmeasured,
}

impl Verdict {
    /// `None` if all is well.
    fn of(cell: &str) -> Option<Self> {
        let counts: Vec<u32> = cell.split('/').flat_map(str::parse).collect();
        match counts[..] {
            [refused, misread, cases] => Some(Self::Failed { refused, misread, cases }),
            _ => (cell != "ok").then_some(Self::Unmeasured),
        }
    }

    fn is_certain(self, tag: &str) -> bool {
        !VARIED.contains(&tag)
            && matches!(self, Self::Failed { refused, misread, cases } if refused + misread == cases)
    }

    fn describe(self, reader: &Reader, tag: &str, used: &Use) -> (&'static Rule, String) {
        let Reader { name, version, .. } = reader;
        let feature = match tag.strip_prefix("rule:") {
            Some(code) => format!("the form {code}"),
            None => tag.to_owned(),
        };
        let nodes = match used.others {
            0 => format!("in {}", used.first.0),
            1 => format!("in {} and 1 other node", used.first.0),
            others => format!("in {} and {others} other nodes", used.first.0),
        };
        let Self::Failed { refused, misread, cases } = self else {
            let message =
                format!("{name} {version} has not been measured on {feature} alone, {nodes}");
            return (&rules::READER_UNMEASURED, message);
        };
        let (rule, verb) = match (self.is_certain(tag), misread) {
            (true, 0) => (&rules::READER_REFUSES, "refuses"),
            (true, _) => (&rules::READER_MISREADS, "misreads"),
            (false, 0) => (&rules::READER_UNRELIABLE, "may refuse"),
            (false, _) => (&rules::READER_UNRELIABLE, "may misread"),
        };
        let evidence = match (refused, misread) {
            (_, 0) => format!("{refused} refused"),
            (0, _) => format!("{misread} misread"),
            _ => format!("{refused} refused and {misread} misread"),
        };
        (
            rule,
            format!("{name} {version} {verb} {feature}, {nodes} ({evidence} of {cases} measured)"),
        )
    }
}
