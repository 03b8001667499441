//! URL pipelines that name a version of an Icechunk repository: `s3://b/r|icechunk:@branch.main/a`.
//!
//! Both spellings are read: that one, and the later `s3://b/r|icechunk://branch.main/a`.
//!
//! <https://github.com/jbms/url-pipeline>

use std::path::Path;

use percent_encoding::percent_decode_str;
use zarr_icechunk::{ObjectId, Revision};

use super::secrets::split_pipeline;

/// What is wrong with a pipeline. It quotes none of it, since a misplaced query may be a secret.
pub(super) type Fault = &'static str;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Pipeline<'a> {
    pub(super) repository: &'a str,
    pub(super) revision: Option<Revision>,
    pub(super) node: String,
}

impl<'a> Pipeline<'a> {
    /// `None` if `path` is no pipeline, as when a file has that name.
    pub(super) fn recognise(path: &'a Path) -> Option<Result<Self, Fault>> {
        let (repository, stages) = split_pipeline(path.to_str()?)?;
        path.symlink_metadata().is_err().then(|| Self::parse(repository, stages.trim_end()))
    }

    fn parse(repository: &'a str, stages: &str) -> Result<Self, Fault> {
        if stages.contains('?') {
            return Err("in a URL pipeline a query comes before the \"|\", and \"%3F\" is a \"?\"");
        }
        let mut stages = stages.split('|').map(|it| it.split_once(':').unwrap_or((it, "")));
        let (_, rest) = stages.next().unwrap_or_default();
        let (revision, node) = match rest.strip_prefix('@').or_else(|| rest.strip_prefix("//")) {
            Some(rest) => {
                let (revision, node) = rest.split_once('/').unwrap_or((rest, ""));
                (Some(parse_revision(&decode(revision)?)?), node)
            }
            None => (None, rest),
        };
        let below = match (stages.next(), stages.next()) {
            (None, _) => "",
            (Some(("zarr" | "zarr3", below)), None) => below,
            _ => return Err("in a URL pipeline only \"|zarr3:\" may follow \"|icechunk:\""),
        };
        Ok(Self { repository, revision, node: decode(&format!("{node}/{below}"))? })
    }
}

fn parse_revision(text: &str) -> Result<Revision, Fault> {
    match text.split_once('.') {
        Some(("branch", name)) if !name.is_empty() => Ok(Revision::Branch(name.into())),
        Some(("tag", name)) if !name.is_empty() => Ok(Revision::Tag(name.into())),
        _ => ObjectId::parse(text).map(Revision::Snapshot).ok_or(
            "a version in a URL pipeline is branch.NAME, tag.NAME or a snapshot's id of 20 characters",
        ),
    }
}

fn decode(text: &str) -> Result<String, Fault> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(String::from).map_err(|_| "the escapes in a URL pipeline are not UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<Result<Pipeline<'_>, Fault>> {
        Pipeline::recognise(Path::new(text))
    }

    #[test]
    fn each_spelling_names_its_version_and_node() {
        let id = ObjectId::parse("1CECHNKREP0F1RSTCMT0").map(Revision::Snapshot);
        for (stages, revision, node) in [
            ("icechunk", None, ""),
            ("icechunk:a/b", None, "a/b"),
            ("icechunk:/a/", None, "a"),
            ("icechunk:@branch.main/a", Some(Revision::Branch("main".into())), "a"),
            ("icechunk://tag.v1.0%2Fx/a%20b|zarr3:", Some(Revision::Tag("v1.0/x".into())), "a b"),
            ("icechunk:@1CECHNKREP0F1RSTCMT0|zarr3:a", id, "a"),
        ] {
            let text = format!("https://host/r?sig=1|{stages}");
            let found = parse(&text).unwrap().unwrap();
            assert_eq!(found.repository, "https://host/r?sig=1");
            assert_eq!((found.revision, found.node.trim_matches('/')), (revision, node));
        }
    }

    #[test]
    fn a_version_that_is_unclear_is_refused() {
        for stages in [":@main", ":@branch./a", "://v1", ":@tag.v1?sig=1", ":|zip:"] {
            assert!(parse(&format!("r|icechunk{stages}")).unwrap().is_err(), "{stages}");
        }
        assert_eq!(parse("rain|icechunks"), None);
    }
}
