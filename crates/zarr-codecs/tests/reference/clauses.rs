//! The clauses that the reference cites in its comments.

use std::collections::BTreeSet;
use std::fs;

use vector_harness::text;

#[test]
fn it_cites_real_clauses_and_every_must_of_its_codecs() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/reference")).unwrap();
    let source: String = files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    let comments = source.lines().filter_map(|line| line.trim_start().strip_prefix("// "));
    let words = comments.flat_map(|comment| comment.split(' '));
    let cited: BTreeSet<_> =
        words.filter_map(|it| it.strip_prefix('[')?.strip_suffix(']')).collect();

    let clauses = vector_harness::clauses();
    let known: BTreeSet<_> = clauses.iter().map(|(_, clause)| text(&clause["id"])).collect();
    assert_eq!(Vec::from_iter(cited.difference(&known)), [] as [&&str; 0]);

    // A codec's name is cited once for all, as `v3.codecs.name`.
    let is_own = |id: &&str| {
        let (codec, topic) = id.split_once('.').unwrap();
        topic != "name" && (codec == "sharding" || crate::CODECS.contains(&codec))
    };
    let musts = clauses.iter().filter(|(_, clause)| clause["level"] == "must");
    let own: BTreeSet<_> = musts.map(|(_, clause)| text(&clause["id"])).filter(is_own).collect();
    assert!(!own.is_empty());
    assert_eq!(Vec::from_iter(own.difference(&cited)), [] as [&&str; 0]);
}
