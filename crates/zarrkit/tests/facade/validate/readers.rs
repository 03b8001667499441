//! What is said about other readers, against what they were measured to do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use serde_json::Value;
use zarrkit::{ErrorKind, Finding, Validator};

use super::blame::{self, Outcome, Trial};
use super::cases::{CASES, Case};
use super::{V3_ARRAY, V3_GROUP, conformance, contents, read_json, store};

/// Each other reader's name and results, from this folder of the suite.
fn results(folder: &str) -> Vec<(String, Value)> {
    let files = contents(&conformance().join(folder));
    let files = files.iter().filter(|file| file.extension().is_some_and(|it| it == "json"));
    let named =
        files.map(|file| (file.file_stem().unwrap().to_str().unwrap().to_owned(), read_json(file)));
    named.filter(|(name, _)| name != "zarrkit").collect()
}

/// What became of reading a store that can be read, if that was measured.
fn outcome(result: &Value) -> Option<Outcome<'_>> {
    match result["outcome"].as_str()? {
        "skipped" => None,
        "passed" => Some(Outcome::Read),
        "wrong-value" | "wrong-metadata" => Some(Outcome::Misread),
        // The detail starts with the node that was being read.
        _ => result["detail"]
            .as_str()
            .map(|it| Outcome::Refused(it.split_once(": ").map_or(it, |it| it.1))),
    }
}

/// A store that every reader was given: a case, or a description as zarrkit wrote it.
struct Subject {
    name: String,
    /// Its tags, and the rules that it breaks: a reader may fail on either.
    features: BTreeSet<String>,
    arrays: usize,
}

impl Subject {
    fn of_case(case: &Case) -> Self {
        let summary = case.validation.summary();
        let rules = case.codes().into_iter().map(|code| format!("rule:{code}"));
        let features = summary.features().map(str::to_owned).chain(rules).collect();
        Self { name: case.name.clone(), features, arrays: summary.arrays() as usize }
    }

    fn of_description(description: &Value) -> Self {
        let nodes = description["nodes"].as_array().unwrap();
        Self {
            name: format!("zarrkit/{}", description["name"].as_str().unwrap()),
            features: serde_json::from_value(description["features"].clone()).unwrap(),
            arrays: nodes.iter().filter(|node| node["kind"] == "array").count(),
        }
    }

    fn trial<'a>(&'a self, results: [&'a Value; 2]) -> Option<Trial<'a>> {
        Some(Trial {
            features: self.features.iter().map(String::as_str).collect(),
            outcome: outcome(results.into_iter().find_map(|it| it["cases"].get(&self.name))?)?,
            has_several_arrays: self.arrays > 1,
        })
    }
}

#[test]
fn the_table_follows_from_the_results() {
    let [results, read_back] = ["results", "results/read-back"].map(results);
    assert!(results.iter().map(|(name, _)| name).eq(read_back.iter().map(|(name, _)| name)));
    let descriptions = read_json(&conformance().join("runner/descriptions.json"));
    let written = descriptions.as_array().unwrap().iter().map(Subject::of_description);
    let cases = CASES.iter().filter(|case| !case.is_refused()).map(Subject::of_case);
    let subjects: Vec<_> = cases.chain(written).collect();

    let mut table = String::from(
        "# Derived from conformance/results by `cargo xtask conformance --matrix`, or without measuring again by\n\
         # UPDATE_EXPECT=1 cargo test --workspace --all-features --test facade validate::readers::the_table\n",
    );
    let names: Vec<_> = results.iter().map(|(name, _)| name.as_str()).collect();
    let versions: Vec<_> = results.iter().map(|(_, it)| it["version"].as_str().unwrap()).collect();
    table += &format!("format\tfeature\t{}\n-\t-\t{}\n", names.join("\t"), versions.join("\t"));
    for format in ["draft", "v2", "v3"] {
        let tag = format!("format:{format}");
        let subjects: Vec<_> = subjects.iter().filter(|it| it.features.contains(&tag)).collect();
        let mut rows = BTreeMap::new();
        for (column, ((_, of_cases), (_, of_written))) in results.iter().zip(&read_back).enumerate()
        {
            let trials = subjects.iter().filter_map(|it| it.trial([of_cases, of_written]));
            for (feature, cell) in blame::cells(&trials.collect::<Vec<_>>()) {
                rows.entry(feature).or_insert_with(|| vec!["?".to_owned(); names.len()])[column] =
                    cell;
            }
        }
        table.extend(
            rows.iter().map(|(feature, row)| format!("{format}\t{feature}\t{}\n", row.join("\t"))),
        );
    }
    expect_file!["../../../../zarr-tools/src/validate/readers.tsv"].assert_eq(&table);
}

#[test]
fn no_case_that_a_reader_read_fails_and_most_of_its_failures_are_foretold() {
    let results = results("results");
    let mut tallies = vec![[0; 5]; results.len()];
    for case in CASES.iter().filter(|case| !case.is_refused()) {
        let readers = results.iter().map(|(name, _)| name);
        let validation = Validator::new(&case.store).data(true).readers(readers).run().unwrap();
        for ((name, results), tally) in results.iter().zip(&mut tallies) {
            let about_it = validation.findings().iter().filter(|found| {
                found.reader() == Some(name) && found.feature() != Some("store:root-array")
            });
            let codes: Vec<_> = about_it.map(|found| found.diagnostic().rule().code()).collect();
            let is_certain =
                codes.contains(&"reader-refuses") || codes.contains(&"reader-misreads");
            let index = match outcome(&results["cases"][&case.name]) {
                None => continue,
                Some(Outcome::Read) => {
                    assert!(!is_certain, "{name} reads {}", case.name);
                    usize::from(!codes.is_empty())
                }
                Some(_) if is_certain => 2,
                Some(_) => 3 + usize::from(codes.is_empty()),
            };
            tally[index] += 1;
        }
    }
    for ((name, _), [quiet, doubted, foretold, warned, missed]) in results.iter().zip(tallies) {
        println!(
            "{name}: read {quiet} + {doubted} doubted; failed {foretold} + {warned} warned + {missed} missed"
        );
        assert!(
            missed * 4 <= foretold + warned + missed,
            "{name}: {missed} failures are not foretold"
        );
    }
}

#[test]
fn a_feature_is_reported_once_where_it_is_first_used() {
    let packed = V3_ARRAY
        .replace("uint8", "bool")
        .replace("\"bytes\"", "\"packbits\"")
        .replace(": 0", ": false");
    let root =
        store(&[("zarr.json", V3_GROUP), ("a/zarr.json", &packed), ("b/zarr.json", &packed)]);
    assert!(Validator::new(&root).run().unwrap().summary().passed());

    let validation = Validator::new(&root).readers([" Zarrita", "zarrita"]).run().unwrap();
    assert!(!validation.summary().passed());
    let [finding] = validation.findings() else { panic!("{validation:?}") };
    assert_eq!((finding.reader(), finding.feature()), (Some("zarrita"), Some("codec:packbits")));
    let found = finding.diagnostic();
    assert_eq!((found.key(), found.pointer()), (Some("a/zarr.json"), Some("/codecs/0/name")));
    assert!(found.message().contains("refuses codec:packbits, in /a and 1 other node"), "{found}");
}

/// What these readers are said to do with a store: each finding's reader, code and feature.
fn verdicts(store: &Path, readers: &[&str]) -> Vec<String> {
    let validation = Validator::new(store).readers(readers.iter().copied()).run().unwrap();
    let verdict = |found: &Finding| {
        let code = found.diagnostic().rule().code();
        Some(format!("{} {code} {}", found.reader()?, found.feature()?))
    };
    validation.findings().iter().filter_map(verdict).collect()
}

fn case(name: &str) -> PathBuf {
    conformance().join("stores").join(name).join("store")
}

#[test]
fn a_reader_that_needs_a_group_is_doubted_on_an_array_without_one() {
    assert_eq!(
        verdicts(&case("v2/types/zarr2-int32"), &["GDAL", "netCDF-C", "z5py", "cpp-zarr"]),
        ["netcdf-c reader-unreliable store:root-array", "z5py reader-unreliable store:root-array"]
    );
    assert_eq!(verdicts(&case("v2/hierarchy/zarr2-names"), &["z5py"]), [""; 0]);
    assert_eq!(verdicts(&case("v3/types/zarr3-int32"), &["z5py"]), [""; 0]);
}

/// zarrs fails every v2 store with dimension names that the suite has, each for another reason.
#[test]
fn a_feature_that_only_comes_with_troubles_does_not_fail_a_store() {
    let array = r#"{"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "<i4", "order": "C",
        "fill_value": 0, "compressor": null, "filters": null}"#;
    let root = store(&[(".zarray", array), (".zattrs", r#"{"_ARRAY_DIMENSIONS": ["x"]}"#)]);
    assert!(Validator::new(&root).readers(["zarrs"]).run().unwrap().summary().passed());
}

#[test]
fn an_unknown_reader_is_an_error_that_lists_the_known_ones() {
    let error = Validator::new(store(&[])).readers(["zarr-python"]).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.to_string().contains("zarr-python-2, zarr-python-3"), "{error}");
}
