//! What the pages refer to exists.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README and each page of the manual, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let with_text = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    pages.chain([root().join("README.md")]).map(with_text).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    headings.map(|line| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
    })
}

#[test]
fn every_link_within_the_repository_leads_somewhere() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&path).unwrap()).any(|it| it == anchor);
            assert!(path.exists() && (anchor.is_empty() || has_anchor()), "{page:?}: {link}");
        }
    }
}

#[test]
fn every_page_is_in_the_readme_and_has_its_rust_run() {
    let (readme, doctests) = (include_str!("../../../README.md"), include_str!("lib.rs"));
    for (page, text) in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "{name}");
        assert!(!text.contains("```rust") || doctests.contains(&format!("/{name}\"")), "{name}");
        assert!(!text.contains("```rust,"), "{name} has an example that is not run");
    }
}

#[test]
fn the_traps_name_real_cases_and_mark_those_that_are_misread() {
    let files = fs::read_dir(root().join("conformance/results")).unwrap();
    let files = files.filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let results: Vec<Value> = files.filter_map(|text| serde_json::from_slice(&text).ok()).collect();

    let pieces: Vec<&str> = include_str!("../../implementers.md").split('`').collect();
    let is_case =
        |pair: &&[&str]| ["v2/", "v3/", "draft/"].iter().any(|it| pair[0].starts_with(it));
    let cases: Vec<_> = pieces.windows(2).filter(is_case).collect();
    assert!(cases.len() > 80);
    for pair in cases {
        let (case, is_marked) = (pair[0], pair[1].starts_with('†'));
        assert!(root().join("conformance/stores").join(case).join("case.json").exists(), "{case}");
        let is_misread = results.iter().any(|it| it["cases"][case]["outcome"] == "wrong-value");
        assert_eq!(is_marked, is_misread, "{case}");
    }
}
