//! One page of a listing, in the XML of S3 and Google, or in Azure's.
//!
//! `object_store` fails a whole page for one name with `//`, drops a name's first and last slash,
//! and takes any well-formed document for a listing that is complete.

use quick_xml::events::Event;
use serde::Deserialize;

/// The members of both forms that are of use. Azure's are inside `blobs`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    #[serde(default)]
    contents: Vec<Object>,
    #[serde(default)]
    common_prefixes: Vec<Prefix>,
    #[serde(default)]
    blobs: Blobs,
    next_continuation_token: Option<String>,
    next_marker: Option<String>,
    is_truncated: Option<String>,
    encoding_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Object {
    pub(super) key: String,
    pub(super) size: u64,
    pub(super) last_modified: String,
    #[serde(rename = "ETag")]
    pub(super) tag: Option<String>,
}

#[derive(Deserialize)]
struct Prefix {
    #[serde(rename = "Prefix", alias = "Name")]
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Blobs {
    blob: Vec<Blob>,
    blob_prefix: Vec<Prefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blob {
    name: String,
    properties: BlobProperties,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlobProperties {
    #[serde(rename = "Content-Length")]
    size: u64,
    #[serde(rename = "Last-Modified")]
    last_modified: String,
    etag: Option<String>,
    resource_type: Option<String>,
}

/// Names are as the bucket has them, and so need not be keys.
pub(super) struct ListResponse {
    pub(super) objects: Vec<Object>,
    pub(super) prefixes: Vec<String>,
    /// What to ask for the next page with, if there is one.
    pub(super) token: Option<String>,
}

impl ListResponse {
    /// The error says why `body` is unusable, and quotes nothing of it.
    pub(super) fn parse(body: &[u8]) -> Result<Self, &'static str> {
        let text = str::from_utf8(body).map_err(|_| "it is not UTF-8")?;
        let is_azure = match root_name(text).as_deref() {
            Some(b"ListBucketResult") => false,
            Some(b"EnumerationResults") => true,
            _ => return Err("it is some other document"),
        };
        let page: Document = quick_xml::de::from_str(text).map_err(|_| "it is malformed")?;

        let marker = page.next_marker.filter(|marker| !marker.is_empty());
        let has_more = match page.is_truncated.map(|it| it.trim().to_ascii_lowercase()) {
            Some(flag) => !matches!(&*flag, "false" | "0" | ""),
            None => marker.is_some(),
        };
        let token = if is_azure { marker } else { page.next_continuation_token };
        let token = token.filter(|token| !token.is_empty());
        if has_more && token.is_none() {
            return Err("it is truncated, and has no token to ask for the rest with");
        }
        let is_encoded = page.encoding_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("url"));
        if is_encoded && text.contains(['%', '+']) {
            return Err("its keys are URL-encoded, though that was not asked for");
        }

        let blobs = page.blobs.blob.into_iter().filter_map(|Blob { name, properties }| {
            let BlobProperties { size, last_modified, etag, resource_type } = properties;
            (resource_type.as_deref() != Some("directory")).then_some(Object {
                key: name,
                size,
                last_modified,
                tag: etag,
            })
        });
        let prefixes = page.common_prefixes.into_iter().chain(page.blobs.blob_prefix);
        Ok(Self {
            objects: page.contents.into_iter().chain(blobs).collect(),
            prefixes: prefixes.map(|prefix| prefix.name).collect(),
            token,
        })
    }
}

fn root_name(text: &str) -> Option<Vec<u8>> {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(root) | Event::Empty(root) => {
                return Some(root.local_name().as_ref().into());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}
