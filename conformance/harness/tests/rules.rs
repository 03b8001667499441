//! zarrkit's rule codes against the suite: what they cite, and how the cases use them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use vector_harness::{cases, clauses, items, text};
use zarr_json::{Basis, Class, Rule};

fn rules() -> BTreeMap<&'static str, &'static Rule> {
    let all = [
        zarr_json::rules::ALL,
        zarr_dtype::rules::ALL,
        zarr_fill::rules::ALL,
        zarr_meta::rules::ALL,
        zarr_codecs::rules::ALL,
        zarrkit::rules::ALL,
    ];
    let mut rules = BTreeMap::new();
    for rule in all.concat() {
        assert!(rules.insert(rule.code(), rule).is_none(), "two rules are {}", rule.code());
    }
    rules
}

#[test]
fn a_rule_that_cites_a_clause_cites_one_in_the_catalogue() {
    let clauses = clauses();
    let known: BTreeSet<&str> = clauses.iter().map(|(_, clause)| text(&clause["id"])).collect();
    for (code, rule) in rules() {
        if let Basis::Clause(id) = rule.basis() {
            assert!(known.contains(id), "{code} cites {id}");
        }
    }
}

#[test]
fn a_case_names_rules_that_exist_and_have_its_class() {
    let rules = rules();
    let check = |code: &Value, classes: &[Class]| {
        let class = rules.get(text(code)).map(|rule| rule.class());
        assert!(class.is_some_and(|class| classes.contains(&class)), "{code} is {class:?}");
    };
    let refusing = [Class::Invalid, Class::Unsupported];
    for case in cases() {
        match &case["refuse"] {
            Value::Array(codes) => codes.iter().for_each(|code| check(code, &refusing)),
            Value::String(_) => check(&case["rule"], &refusing),
            _ if case.get("deviates").is_some() => check(&case["rule"], &[Class::Deviation]),
            _ => assert!(case.get("rule").is_none(), "a valid case has a rule: {}", case["about"]),
        }
        for code in case.get("notes").into_iter().flat_map(items) {
            check(code, &[Class::Deviation, Class::Advice]);
        }
    }
}
