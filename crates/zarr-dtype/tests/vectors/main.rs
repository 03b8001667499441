//! The conformance vectors for data types.

mod float_tables;
mod numbers;
mod types;

#[test]
fn data_types() {
    vector_harness::run(
        "data-types",
        &[
            ("types", types::spelling),
            ("text", types::typed),
            ("elements", types::elements),
            ("formats", numbers::format),
            ("rounding", numbers::rounding),
            ("float-tables", float_tables::check),
        ],
    );
}
