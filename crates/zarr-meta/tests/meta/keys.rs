use crate::*;

#[test]
fn a_listed_name_is_taken_as_it_is_and_shown_escaped() {
    assert_eq!(path("a").child("b\\c").unwrap().name(), "b\\c");
    assert_eq!(path("a\n").to_string(), "/a\\n");
}

#[test]
fn a_key_beside_the_root_of_a_draft_is_no_node() {
    assert_eq!(Format::Draft.parse_document_key("meta/rooted.array.json"), None);
}
