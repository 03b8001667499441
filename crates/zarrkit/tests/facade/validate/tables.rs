//! The tables that are derived from the rules and the clause catalogue. After a change to either:
//! `UPDATE_EXPECT=1 cargo test --workspace --all-features --test facade validate::tables`

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use expect_test::expect_file;
use zarrkit::json::{Basis, Rule};

use super::{conformance, contents, read_json};

/// A heading, a crate and its rules.
const CRATES: [(&str, &str, &[&Rule]); 7] = [
    ("JSON and any member", "zarr-json", zarrkit::json::rules::ALL),
    ("Data types", "zarr-dtype", zarrkit::dtype::rules::ALL),
    ("Fill values", "zarr-fill", zarrkit::fill::rules::ALL),
    ("Array and group metadata", "zarr-meta", zarrkit::meta::rules::ALL),
    ("Codecs and chunks", "zarr-codecs", zarrkit::codecs::rules::ALL),
    ("Stores, hierarchies and other readers", "zarr-tools", zarrkit::rules::ALL),
    ("OME-Zarr", "zarr-conventions", zarrkit::rules::ome::ALL),
];

const INTRODUCTION: &str = "\
# Rules

Every problem that zarrkit reports, when reading or in [`zarrkit validate`](validate.md), has one of
these codes. A code never changes its meaning.

| Class | Meaning | Reading | `validate` |
| --- | --- | --- | --- |
| invalid | Breaks a specification, and has no obvious meaning | Refuses it | Fails |
| unsupported | May be valid, but is beyond zarrkit, or a reader named with `--for` | Refuses it | Fails |
| deviation | Breaks a specification or contradicts itself, and has one obvious meaning | Reads it | Fails with `--strict` |
| advice | Valid, but likely to cause trouble | Reads it | Passes |

A rule rests on a [clause](../conformance/clauses/README.md), on what writers do (*practice*) or on
one of zarrkit's [limits](limits.md) (*limit*). A rule that both versions share cites version 3 here;
for a version 2 node, `validate` cites version 2. OME-Zarr's rules come from its
[specification](https://ngff.openmicroscopy.org/specifications/), which is not among the clauses, and never stop the reading of an array.

The tables are derived from each crate's `rules.rs`. To write them again:

    UPDATE_EXPECT=1 cargo test --workspace --all-features --test facade validate::tables
";

fn links() -> BTreeMap<String, String> {
    let mut links = BTreeMap::new();
    let files = contents(&conformance().join("clauses"));
    for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let json = read_json(file);
        let [repository, commit] =
            ["repository", "commit"].map(|name| json[name].as_str().unwrap());
        for clause in json["clauses"].as_array().unwrap() {
            let [id, path] = ["id", "path"].map(|name| clause[name].as_str().unwrap());
            let (first, last) = (&clause["lines"][0], &clause["lines"][1]);
            links.insert(
                id.into(),
                format!("{repository}/blob/{commit}/{path}?plain=1#L{first}-L{last}"),
            );
        }
    }
    links
}

/// Each rule's documentation comment by its code, which is the first string after the comment.
fn meanings(crate_name: &str) -> BTreeMap<String, String> {
    let module = if crate_name == "zarr-conventions" { "ome/rules" } else { "rules" };
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../{crate_name}/src/{module}.rs"));
    let (mut meanings, mut comment) = (BTreeMap::new(), Vec::new());
    for line in fs::read_to_string(file).unwrap().lines().map(str::trim) {
        if let Some(text) = line.strip_prefix("/// ") {
            comment.push(text.replace("[`Limits`](crate::Limits)", "[limits](limits.md)"));
        } else if let (Some(code), false) = (line.split('"').nth(1), comment.is_empty()) {
            meanings.insert(code.to_owned(), std::mem::take(&mut comment).join(" "));
        } else if line.is_empty() {
            comment.clear();
        }
    }
    meanings
}

#[test]
fn the_manual_lists_every_rule() {
    let (links, mut page, mut codes) = (links(), INTRODUCTION.to_owned(), BTreeSet::new());
    for (heading, crate_name, rules) in CRATES {
        let mut meanings = meanings(crate_name);
        if crate_name == "zarr-tools" {
            meanings.extend(self::meanings("zarr-array"));
        }
        assert_eq!(meanings.len(), rules.len(), "{crate_name} leaves a rule out of ALL");
        page += &format!(
            "\n## {heading}\n\n| Code | Class | Meaning | Rests on |\n| --- | --- | --- | --- |\n"
        );
        for rule in rules {
            let (code, class) = (rule.code(), rule.class());
            assert!(codes.insert(code), "two rules have the code {code}");
            let basis = match rule.basis() {
                Basis::Clause(id) => format!("[{id}]({})", links.get(id).expect(id)),
                Basis::Limit => "limit".into(),
                _ => "practice".into(),
            };
            page += &format!(
                "| `{code}` | {class} | {} | {basis} |\n",
                meanings[code].replace('|', "\\|")
            );
        }
    }
    expect_file!["../../../../../docs/rules.md"].assert_eq(&page);
}

#[test]
fn the_library_has_a_link_for_every_clause_that_it_cites() {
    let rules = CRATES.iter().flat_map(|(.., rules)| *rules);
    let is_cited = |id: &str| {
        let cites = |rule: &&Rule| matches!(rule.basis(), Basis::Clause(cited) if cited == id);
        id.starts_with("v2.") || rules.clone().any(cites)
    };
    let cited = links().into_iter().filter(|(id, _)| is_cited(id));
    let table: String = cited.map(|(id, link)| format!("{id}\t{link}\n")).collect();
    expect_file!["../../../../zarr-tools/src/validate/clauses.tsv"].assert_eq(&table);
}
