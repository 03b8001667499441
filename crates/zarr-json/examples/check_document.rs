//! Checks a document against a rule of its own, and edits it.

use zarr_json::{Basis, Class, Json, Limits, Report, Rule};

static NO_UNITS: Rule = Rule::new("no-units", Class::Advice, Basis::Practice, "Name the units.");

fn main() -> zarr_json::Result<()> {
    let text = b"{\n  \"scale\": 0.10,\n  \"range\": [0, NaN]\n}";
    let mut report = Report::default();
    let document = Json::parse("rain/.zattrs", text, &Limits::default(), &mut report)?;
    if document.get("units").is_none() {
        report.note(document.diagnose(&NO_UNITS, "there are no units"));
    }
    let found: Vec<_> = report.iter().map(|it| (it.rule().code(), it.class(), it.line())).collect();
    let bare_nan = ("json-bare-non-finite", Class::Deviation, Some(3));
    assert_eq!(found, [bare_nan, ("no-units", Class::Advice, Some(1))]);

    let error =
        zarr_json::all((document.required("scale")?.boolean(), document.required("offset")));
    assert_eq!(error.unwrap_err().diagnostics().len(), 2);

    let edited = document.with_member("units", Json::serialize("mm")?);
    assert_eq!(edited.required("units")?.string()?, "mm");
    assert_eq!(edited.required("scale")?.text(), "0.10");
    assert!(edited.required("range")?.deserialize::<[f64; 2]>()?[1].is_nan());
    Ok(())
}
