//! As much of S3 as a Zarr store uses. It checks no signature, so it is also a plain web server.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use crate::uploads::Uploads;
use crate::{Message, Server};

/// Small, so that every listing of any size has several pages.
const PAGE: usize = 3;

/// The objects of a bucket named `bucket`, in memory. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Bucket {
    objects: Arc<Mutex<BTreeMap<String, Message>>>,
    uploads: Arc<Mutex<Uploads>>,
}

impl Bucket {
    /// Stores an object.
    pub fn insert(&self, key: &str, value: impl Into<Vec<u8>>) {
        self.objects.lock().unwrap().insert(key.into(), object(value.into()));
    }

    /// Stores an object that is served with this `Content-Encoding`, whatever its bytes are.
    pub fn insert_labelled(&self, key: &str, value: impl Into<Vec<u8>>, encoding: &str) {
        let object = object(value.into()).with("content-encoding", encoding);
        self.objects.lock().unwrap().insert(key.into(), object);
    }

    /// An object's bytes.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.objects.lock().unwrap().get(key).map(|object| object.body.clone())
    }

    /// Every key, in order.
    pub fn keys(&self) -> Vec<String> {
        self.objects.lock().unwrap().keys().cloned().collect()
    }

    /// How many multipart uploads are neither completed nor aborted.
    pub fn open_uploads(&self) -> usize {
        self.uploads.lock().unwrap().count()
    }

    /// Starts a server that answers faithfully.
    pub fn serve(&self) -> Server {
        let bucket = self.clone();
        Server::start(move |request| bucket.answer(request))
    }

    /// Carries out a request.
    pub fn answer(&self, request: Message) -> Message {
        let mut objects = self.objects.lock().unwrap();
        let path = request.path();
        let Some(key) = path.strip_prefix("/bucket/") else {
            return match path.as_str() {
                "/bucket" => list(&objects, &request),
                _ => Message::error(404, "NoSuchBucket"),
            };
        };
        if request.parameter("uploads").or(request.parameter("uploadId")).is_some() {
            let store = |first: &_, value| {
                _ = objects.insert(key.into(), with_metadata(object(value), first))
            };
            return self.uploads.lock().unwrap().answer(request, store);
        }
        match (request.method(), objects.get(key)) {
            ("GET" | "HEAD", Some(object)) => part(object, request.header("range")),
            ("GET" | "HEAD", None) => Message::error(404, "NoSuchKey"),
            ("PUT", None) if request.header("if-match").is_some() => {
                Message::error(404, "NoSuchKey")
            }
            ("PUT", Some(old)) if !may_replace(old, &request) => {
                Message::error(412, "PreconditionFailed")
            }
            ("PUT", _) => {
                let new = with_metadata(object(request.body.clone()), &request);
                let response = Message::new(200, "").with("etag", new.header("etag").unwrap());
                objects.insert(key.into(), new);
                response
            }
            ("DELETE", _) => {
                objects.remove(key);
                Message::new(204, "")
            }
            _ => Message::error(405, "MethodNotAllowed"),
        }
    }
}

/// As in S3, the tag depends on the bytes alone.
fn object(value: Vec<u8>) -> Message {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    Message::new(200, value).with("etag", format!("\"{:x}\"", hasher.finish()))
}

fn with_metadata(object: Message, request: &Message) -> Message {
    let metadata = request.headers().filter(|(name, _)| name.starts_with("x-amz-meta-"));
    metadata.fold(object, |object, (name, value)| object.with(name, value))
}

fn may_replace(old: &Message, request: &Message) -> bool {
    request.header("if-none-match").is_none()
        && request.header("if-match").is_none_or(|tag| Some(tag) == old.header("etag"))
}

fn part(object: &Message, range: Option<&str>) -> Message {
    let Some((first, last)) = range.and_then(|range| range.strip_prefix("bytes=")?.split_once('-'))
    else {
        return object.clone();
    };
    let size = object.body.len();
    let (start, end) = match (first.parse::<usize>(), last.parse::<usize>()) {
        (Ok(first), last) => (first, last.map_or(size, |last| size.min(last.saturating_add(1)))),
        (_, count) => (size.saturating_sub(count.unwrap_or_default()), size),
    };
    if start >= end {
        return Message::error(416, "InvalidRange");
    }
    let others = object.headers().filter(|&(name, _)| name != "content-length");
    let part = Message::new(206, &object.body[start..end]);
    let part = part.with("content-range", format!("bytes {start}-{}/{size}", end - 1));
    others.fold(part, |part, (name, value)| part.with(name, value))
}

fn list(objects: &BTreeMap<String, Message>, request: &Message) -> Message {
    let prefix = request.parameter("prefix").unwrap_or_default();
    let is_shallow = request.parameter("delimiter").is_some();
    let mut items = BTreeMap::new();
    for (key, object) in objects.iter().filter(|(key, _)| key.starts_with(&prefix)) {
        match key[prefix.len()..].find('/').filter(|_| is_shallow) {
            Some(slash) => items.insert(&key[..=prefix.len() + slash], None),
            None => items.insert(key, Some(object.body.len())),
        };
    }
    let after = request.parameter("continuation-token").unwrap_or_default();
    let rest: Vec<_> = items.into_iter().filter(|&(name, _)| *name > *after).collect();
    let escape = |name: &str| name.replace('&', "&amp;").replace('<', "&lt;");
    let mut page = String::new();
    for (name, size) in rest.iter().take(PAGE).map(|&(name, size)| (escape(name), size)) {
        page += &match size {
            None => format!("<CommonPrefixes><Prefix>{name}</Prefix></CommonPrefixes>"),
            Some(size) => format!(
                "<Contents><Key>{name}</Key><Size>{size}</Size>\
                 <LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            ),
        };
    }
    if rest.len() > PAGE {
        let last = escape(rest[PAGE - 1].0);
        page += &format!("<NextContinuationToken>{last}</NextContinuationToken>");
    }
    Message::new(200, format!("<ListBucketResult>{page}</ListBucketResult>"))
}
