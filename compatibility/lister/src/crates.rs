//! The public items and the features of each released crate.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::Command;

use regex_lite::Regex;
use serde_json::Value;

use crate::{Listing, Result, output};

/// The lack of a trait is no promise, and nor are the traits that only the compiler can name. The
/// methods of the usual traits follow from their `impl` lines.
const LEFT_OUT: &str = concat!(
    r"^impl(<.*>)? (!|(Freeze|StructuralPartialEq|UnsafeUnpin|(Ref)?UnwindSafe) for )",
    r"|::((clone|cmp|default|eq|fmt|from|partial_cmp)\(|(hash|serialize|deserialize)<__)",
);

pub(crate) fn listings(docs: &Path) -> Result<BTreeMap<String, Listing>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let metadata = output(cargo.args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut listings = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let text = |member: &str| package[member].as_str().unwrap_or_default();
        if package["publish"].is_null() && !text("version").starts_with("0.0.") {
            let mut listing =
                items(&docs.join(format!("{}.json", text("name").replace('-', "_"))))?;
            listing.extend(features(&package["features"]));
            listings.insert(text("name").to_owned(), listing);
        }
    }
    Ok(listings)
}

fn items(json: &Path) -> Result<Listing> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
    let api = api.map_err(|error| format!("{}: {error}; this needs Rust 1.95", json.display()))?;
    // rustdoc names another crate's type by the private module that it is in, which is free to change.
    let modules = Regex::new(r"\b([a-z_0-9]+::)(?:[a-z_0-9]+::)+([A-Z][0-9A-Z]?[a-z]|b?f16)")?;
    let (standard, left_out) = (Regex::new(r"\b(alloc|core|std)::")?, Regex::new(LEFT_OUT)?);
    // public-api leaves out the colon of `Item: Bound`.
    let no_colon = Regex::new(r"([a-z])core::")?;
    let lines = api.items().map(|item| {
        let line = no_colon.replace_all(&item.to_string(), "$1: core::").into_owned();
        standard.replace_all(&modules.replace_all(&line, "$1$2"), "").into_owned()
    });
    Ok(lines.filter(|line| !left_out.is_match(line)).collect())
}

fn features(features: &Value) -> impl Iterator<Item = String> {
    let names = features.as_object().into_iter().flat_map(|all| all.keys());
    let names = names.filter(|name| !name.starts_with('_') && *name != "default");
    let defaults = features["default"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let defaults = defaults.map(|name| format!("feature {name} is on by default"));
    names.map(|name| format!("feature {name}")).chain(defaults)
}
