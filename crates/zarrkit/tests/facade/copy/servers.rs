//! Remote sources that are sound, but awkward.

use zarrkit::store::{Error, ErrorKind};
use zarrkit::{Differ, Digester};

use super::*;
use crate::mock::Mock;

/// A consolidated group with the array `a`.
fn fill(root: &Location) {
    filled(numbers(&[8]).chunks(&[2]), root.at("a"), 1);
    zarrkit::consolidate(root).unwrap();
}

/// Gives the warnings of the group's copy.
fn assert_all_read(server: &Mock) -> String {
    let (expected, mut warnings) = (Location::new(MemoryStore::new()), String::new());
    fill(&expected);
    for node in ["a", ""] {
        let (from, to) = (server.client().at(node), Location::new(MemoryStore::new()));
        let plan = copier(&from).start(to.at(node)).unwrap();
        warnings = plan.warnings().collect();
        plan.run().unwrap();
        assert_eq!(values(to.at("a")), counting(&[8], 1));
        assert!(Differ::new(&from, expected.at(node)).run().unwrap().is_empty());
        let digest = |at: Location| Digester::new(at).run().unwrap().remove(0).1.unwrap();
        assert_eq!(digest(from), digest(expected.at(node)));
    }
    warnings
}

#[test]
fn one_that_refuses_to_list_is_read_as_a_web_server_is_whatever_it_says_of_absent_keys() {
    for absence in [None, Some(ErrorKind::PermissionDenied), Some(ErrorKind::NotAValue)] {
        let server = Mock::default();
        fill(&server.client());
        server.before_each(move |request, values| match request.split_once(' ').unwrap() {
            ("list", _) => Err(Error::new(ErrorKind::PermissionDenied, "", "it is refused")),
            (_, key) if values.get(key).is_some() => Ok(()),
            (_, key) => absence.map_or(Ok(()), |kind| Err(Error::new(kind, key, "no"))),
        });
        assert!(assert_all_read(&server).contains("cannot list"));
    }
}

#[test]
fn versions_that_differ_for_the_same_bytes_are_no_change() {
    let server = Mock::default();
    fill(&server.client());
    server.before_each(|request, values| {
        let (_, key) = request.split_once(' ').unwrap();
        values.set(key, values.get(key));
        Ok(())
    });
    assert_eq!(assert_all_read(&server), "");
}
