use std::collections::BTreeSet;

use zarrkit::codecs::Registry;
use zarrkit::{DataType, Limits};

const SUPPORT: &str = include_str!("../../support.md");
const LIMITS: &str = include_str!("../../limits.md");

/// The cells of each row of the tables under a heading.
fn rows<'a>(page: &'a str, heading: &str) -> impl Iterator<Item = Vec<&'a str>> {
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let lines = section.lines().filter(|line| line.starts_with("| "));
    lines.skip(2).map(|line| line.trim_matches('|').split('|').map(str::trim).collect())
}

/// Everything between backticks in one column of a table of docs/support.md.
fn names(heading: &str, column: usize) -> BTreeSet<&'static str> {
    rows(SUPPORT, heading).flat_map(|row| row[column].split('`').skip(1).step_by(2)).collect()
}

#[test]
fn the_codecs_are_those_of_the_registry() {
    let registry = Registry::default();
    let in_both = names("imagecodecs", 0);
    assert_eq!(&names("Codecs", 0) | &in_both, registry.v3_names().collect());
    assert_eq!(&names("Codecs", 1) | &in_both, registry.v2_ids().collect());
}

#[test]
fn the_plain_data_types_are_those_that_have_a_name() {
    let named: BTreeSet<String> = DataType::named().map(|known| known.name().into()).collect();
    assert_eq!(names("Data types with a name", 1), named.iter().map(String::as_str).collect());
}

#[test]
fn each_example_of_a_configured_type_has_its_name() {
    for row in rows(SUPPORT, "Data types with a configuration") {
        let [name, example] = [row[0], row[1]].map(|cell| cell.trim_matches('`'));
        assert_eq!(example.parse::<DataType>().unwrap().name(), name);
    }
}

#[test]
fn the_limits_are_the_defaults() {
    let limits = Limits::default();
    let stated: Vec<&str> = rows(LIMITS, "Adjustable limits").map(|row| row[1]).collect();
    let actual = [
        limits.json_depth().to_string(),
        limits.rank().to_string(),
        limits.nesting().to_string(),
        format!("{} GiB", limits.metadata_bytes() >> 30),
        format!("{} GiB", limits.chunk_bytes() >> 30),
        format!("{} MiB", limits.element_bytes() >> 20),
    ];
    assert_eq!(stated, actual);
}
