//! The validator on every conformance case.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;
use zarrkit::json::Class;
use zarrkit::{NodePath, Validation, Validator};

use super::{conformance, contents, read_json};

pub(super) struct Case {
    pub(super) name: String,
    pub(super) json: Value,
    pub(super) store: PathBuf,
    pub(super) validation: Validation,
}

impl Case {
    pub(super) fn is_refused(&self) -> bool {
        self.json.get("refuse").is_some()
    }

    pub(super) fn codes(&self) -> BTreeSet<&'static str> {
        let findings = self.validation.findings().iter();
        findings.map(|finding| finding.diagnostic().rule().code()).collect()
    }
}

/// Each case, validated with its data.
pub(super) static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let root = conformance().join("stores");
    let below = |folders: Vec<PathBuf>| {
        folders.iter().filter(|it| it.is_dir()).flat_map(|it| contents(it)).collect()
    };
    let folders: Vec<PathBuf> = below(below(contents(&root)));
    assert!(folders.len() > 1000);
    let case = |folder: PathBuf| {
        let name = folder.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let store = ["store", "store.zip"]
            .map(|it| folder.join(it))
            .into_iter()
            .find(|it| it.exists())
            .unwrap();
        let validation = Validator::new(&store)
            .data(true)
            .run()
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        Case { name, json: read_json(&folder.join("case.json")), store, validation }
    };
    // Some cases ask for a path that is no path, which is a fault of the request and not of the store.
    let is_about_store =
        |case: &Case| case.json["node"].as_str().is_none_or(|it| NodePath::new(it).is_ok());
    folders.into_iter().map(case).filter(is_about_store).collect()
});

/// Fails with what `fault` says of each case.
#[track_caller]
fn assert_none(fault: impl Fn(&Case) -> Option<String>) {
    let faults = CASES.iter().filter_map(|case| Some(format!("{}: {}", case.name, fault(case)?)));
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{} cases:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_cases_to_refuse_fail_and_the_rest_pass() {
    assert_none(|case| {
        (case.validation.summary().passed() == case.is_refused())
            .then(|| format!("{:?}", case.codes()))
    });
}

#[test]
fn a_fault_has_the_cases_rule_and_word() {
    assert_none(|case| {
        let findings = case.validation.findings().iter();
        let text: String = findings.map(|finding| finding.diagnostic().to_string()).collect();
        let lacks_word = |word: &str| !text.to_lowercase().contains(&word.to_lowercase());
        let is_wrong = case.json["refuse"].as_str().is_some_and(lacks_word)
            || case.json["rule"].as_str().is_some_and(|rule| !case.codes().contains(rule));
        is_wrong.then(|| format!("{:?} {text}", case.codes()))
    });
}

#[test]
fn strictness_fails_the_deviating_cases_and_no_valid_one() {
    assert_none(|case| {
        let strictly =
            (!case.is_refused()).then(|| Validator::new(&case.store).strict(true).run())?.unwrap();
        // It is sound Zarr, but its writer leaves out the version that OME asks of a group of labels.
        let deviates =
            case.json.get("deviates").is_some() || case.name == "v3/wild/ome-zarr-05-sharded";
        (strictly.summary().passed() == deviates).then(|| format!("{:?}", case.codes()))
    });
}

#[test]
fn every_node_is_counted() {
    assert_none(|case| {
        let count = |kind: &str| case.json[kind].as_object().map_or(0, |nodes| nodes.len() as u64);
        let summary = case.validation.summary();
        let is_wrong = (summary.arrays(), summary.groups()) != (count("arrays"), count("groups"));
        (is_wrong && !case.is_refused()).then(|| format!("{summary:?}"))
    });
}

/// The tags of an edited case are those of the store before the edit, so it is no evidence.
#[test]
fn the_features_are_the_tags_that_the_case_carries() {
    let is_as_written =
        |case: &Case| !case.is_refused() && !case.json["writer"].to_string().contains("edited");
    assert!(CASES.iter().filter(|case| is_as_written(case)).count() > 600);
    assert_none(|case| {
        let tags = case.json["features"].as_array()?.iter().filter_map(Value::as_str);
        let mut tags: BTreeSet<_> = tags.collect();
        let found: BTreeSet<_> = case.validation.summary().features().collect();
        // A case counts absent inner chunks too, and the validator counts keys.
        if found.contains("codec:sharding_indexed") && !found.contains("chunks:missing") {
            tags.remove("chunks:missing");
        }
        // Stores that were not generated here are tagged only from the names in their metadata.
        let is_collected = case.name.contains("/wild/") || case.name.contains("/reports/");
        let is_compared = |tag: &&&str| {
            let kinds = ["chunks:", "endian:", "store:dimension-names"];
            !(is_collected && kinds.iter().any(|kind| tag.starts_with(kind)))
        };
        let differing: Vec<_> = tags.symmetric_difference(&found).filter(is_compared).collect();
        (is_as_written(case) && !differing.is_empty()).then(|| format!("{differing:?}"))
    });
}

/// The forms that real writers produce, each with a case that has it and the rule that reports it.
#[test]
fn every_form_that_writers_produce_is_reported() {
    const DEVIATIONS: &[(&str, &str)] = &[
        ("v2/deviations/spec-attributes-bare-nan", "json-bare-non-finite"),
        ("v3/deviations/spec-fill-bare-infinity", "json-bare-non-finite"),
        ("v3/deviations/spec-byte-order-mark", "json-byte-order-mark"),
        ("v3/deviations/spec-attributes-lone-surrogate", "json-lone-surrogate"),
        ("v2/deviations/spec-array-extra-key", "v2-extra-array-member"),
        ("v2/deviations/spec-group-extra-key", "v2-extra-group-member"),
        ("v3/deviations/spec-consolidated-null", "consolidated-null"),
        ("v2/deviations/spec-fill-float-for-integer", "fill-spelling"),
        ("v2/deviations/spec-fill-quoted-integer", "fill-spelling"),
        ("v3/deviations/spec-fill-zero-for-false", "fill-spelling"),
        ("v2/deviations/spec-fill-number-for-complex", "fill-spelling"),
        ("v2/deviations/spec-fill-short-base64", "fill-short-base64"),
        ("v2/deviations/spec-fill-zero-for-string", "fill-zero-for-empty"),
        ("v3/deviations/spec-fill-null", "fill-null"),
        ("v2/deviations/spec-order-on-uint8", "dtype-byte-order-irrelevant"),
        ("v2/types/tensorstore-bfloat16", "dtype-name-in-v2"),
        ("v3/deviations/spec-structured", "dtype-legacy-name"),
        ("v3/objects/zarr3-vlen-bytes", "dtype-legacy-name"),
        ("v2/deviations/spec-quoted-level", "integer-spelling"),
        ("v2/deviations/spec-filters-empty", "v2-empty-filters"),
        ("v2/deviations/spec-filters-omitted", "v2-omitted-member"),
        ("v3/deviations/spec-zstd-level-omitted", "codec-setting-omitted"),
        ("v3/deviations/spec-endian-codec", "codec-renamed"),
        ("v3/deviations/spec-transpose-f", "codec-setting-spelling"),
        ("v3/deviations/spec-blosc-automatic", "codec-setting-spelling"),
        ("v2/deviations/spec-blosc-bit", "codec-setting-spelling"),
        ("v2/deviations/spec-blosc-none", "codec-setting-spelling"),
        ("v2/deviations/spec-zstd-checksum-no", "codec-setting-spelling"),
        ("v2/deviations/spec-shuffle-size-zero-netcdf", "codec-setting-spelling"),
        ("v2/deviations/spec-lzma-delta", "codec-setting-spelling"),
        ("v3/deviations/spec-zero-chunk-on-empty-axis", "chunk-length-zero"),
        ("v2/zip/spec-top-folder", "zip-top-folder"),
    ];
    const ADVICE: &[(&str, &str)] = &[
        ("v3/spellings/spec-bare-codec-names", "extension-bare-name"),
        ("v3/spellings/spec-bare-key-encoding", "extension-bare-name"),
        ("v2/spellings/spec-blosc-defaults", "codec-setting-defaulted"),
        ("v3/spellings/spec-numcodecs-defaults", "codec-setting-defaulted"),
        ("v2/spellings/spec-compressor-among-filters", "v2-misplaced-codec"),
        ("v2/spellings/spec-checksum-as-compressor", "v2-misplaced-codec"),
        ("v3/streams/spec-zstd-two-frames", "zstd-several-frames"),
        ("v2/streams/spec-gzip-two-members", "gzip-several-members"),
        ("v3/streams/spec-zstd-no-content-size", "zstd-no-content-size"),
        ("v3/blosc/tensorstore-snappy-shuffle", "blosc-snappy"),
        ("v3/rectilinear/spec-past-the-shape", "rectilinear-past-shape"),
        ("v2/zip/spec-duplicates", "zip-duplicate-entry"),
    ];
    for (forms, class) in [(DEVIATIONS, Class::Deviation), (ADVICE, Class::Advice)] {
        for (name, code) in forms {
            let case = CASES.iter().find(|case| case.name == *name).expect(name);
            let mut rules =
                case.validation.findings().iter().map(|found| found.diagnostic().rule());
            assert!(
                rules.any(|rule| (rule.code(), rule.class()) == (code, class)),
                "{name}: {:?}",
                case.codes()
            );
        }
    }
}

#[test]
fn what_the_usual_writers_compress_draws_no_advice() {
    assert_none(|case| {
        let is_usual = case.name.contains("/codecs/") || case.name.contains("/sharding/");
        (is_usual && !case.is_refused() && !case.codes().is_empty())
            .then(|| format!("{:?}", case.codes()))
    });
}
