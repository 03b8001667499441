#![doc = include_str!("../README.md")]

mod expand;
mod parse;

use proc_macro::TokenStream;

/// Makes a struct a `zarrkit::Element` of structured arrays. The `zarr-derive` crate's front page
/// has an example, the rules of matching, and the `#[record]` attributes.
#[proc_macro_derive(Record, attributes(record))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    match parse::Record::parse(&input) {
        Ok(record) => expand::implement(&record).into(),
        Err(error) => error.into_compile_error().into(),
    }
}
