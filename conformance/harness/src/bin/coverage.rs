//! Which clauses of the specifications the cases cite: `cargo xtask conformance --coverage`.
//!
//! It fails if a "must" that can be tested has no case, or if a case cites an unknown clause.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use serde_json::Value;
use vector_harness::{cases, clauses, items, text};

const LEVELS: [&str; 3] = ["must", "should", "may"];

fn main() -> ExitCode {
    let (clauses, cited) = (clauses(), citations());
    print!("{}", table(&clauses, &cited));
    let faults = faults(&clauses, &cited);
    faults.iter().for_each(|fault| eprintln!("error: {fault}"));
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The id of every clause that a store or a vector cites.
fn citations() -> BTreeSet<String> {
    let lists = cases().filter_map(|case| case.get("clauses").cloned());
    lists.flat_map(|list| Vec::from_iter(items(&list).iter().map(|id| text(id).into()))).collect()
}

fn is_testable(clause: &Value) -> bool {
    clause.get("untestable").is_none()
}

fn table(clauses: &[(String, Value)], cited: &BTreeSet<String>) -> String {
    let mut areas: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    clauses.iter().for_each(|(area, clause)| areas.entry(area).or_default().push(clause));
    let all = ("all", clauses.iter().map(|(_, clause)| clause).collect());
    let row = |name: &str, cells: [String; 3], untestable: &str| {
        format!("{name:22}{:>10}{:>10}{:>10}{untestable:>12}\n", cells[0], cells[1], cells[2])
    };

    let mut table = row("cited/testable", LEVELS.map(String::from), "untestable");
    for (area, clauses) in areas.into_iter().chain([all]) {
        let (testable, others): (Vec<&Value>, Vec<_>) =
            clauses.into_iter().partition(|clause| is_testable(clause));
        let cells = LEVELS.map(|level| {
            let of_level = || testable.iter().filter(|clause| clause["level"] == level);
            let covered = of_level().filter(|clause| cited.contains(text(&clause["id"])));
            format!("{}/{}", covered.count(), of_level().count())
        });
        table += &row(area, cells, &others.len().to_string());
    }
    table
}

fn faults(clauses: &[(String, Value)], cited: &BTreeSet<String>) -> Vec<String> {
    let (mut faults, mut known) = (Vec::new(), BTreeSet::new());
    for (_, clause) in clauses {
        let id = text(&clause["id"]);
        if !known.insert(id) {
            faults.push(format!("two clauses are called {id}"));
        }
        match (is_testable(clause), cited.contains(id)) {
            (true, false) if clause["level"] == "must" => faults.push(format!("{id} has no case")),
            (false, true) => faults.push(format!("{id} is cited, but said to be untestable")),
            _ => {}
        }
    }
    let unknown = cited.iter().filter(|id| !known.contains(id.as_str()));
    faults.extend(unknown.map(|id| format!("{id} is cited, but is no clause")));
    faults
}

#[test]
fn only_a_testable_must_needs_a_case() {
    let clauses = serde_json::json!([
        {"id": "a.covered", "level": "must"},
        {"id": "a.bare", "level": "must"},
        {"id": "a.excused", "level": "must", "untestable": "It binds authors."},
        {"id": "a.advice", "level": "should"},
    ]);
    let clauses = Vec::from_iter(items(&clauses).iter().map(|it| ("a".to_owned(), it.clone())));
    let cited = BTreeSet::from(["a.covered", "a.misspelt"].map(String::from));
    assert_eq!(
        faults(&clauses, &cited),
        ["a.bare has no case", "a.misspelt is cited, but is no clause"]
    );
    let table = table(&clauses, &cited);
    assert!(
        table.split_whitespace().collect::<Vec<_>>().ends_with(&["all", "1/2", "0/1", "0/0", "1"])
    );
}
