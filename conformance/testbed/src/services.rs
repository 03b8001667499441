//! The ways in which services differ from S3, each as a way for a [`Bucket`] to answer.

use crate::{Bucket, Message};

impl Bucket {
    /// Ceph's gateway compares `If-Match` with a tag that has no quotes, though it sends it with them.
    ///
    /// <https://github.com/block/buzz/issues/3002>
    pub fn answer_as_ceph(&self, request: Message) -> Message {
        let tag = request.header("if-match").map(|tag| format!("\"{tag}\""));
        let response = match tag {
            Some(tag) => self.answer(request.with("if-match", tag)),
            None => return self.answer(request),
        };
        if response.status() == 404 { Message::error(412, "PreconditionFailed") } else { response }
    }

    /// Backblaze B2 has no conditional writes, and says so.
    pub fn answer_as_backblaze(&self, request: Message) -> Message {
        let condition = request.header("if-match").or(request.header("if-none-match"));
        match request.method() == "PUT" && condition.is_some() {
            true => Message::error(501, "NotImplemented"),
            false => self.answer(request),
        }
    }

    /// Azure, to a request without `x-ms-version`: it heeds only a range that has both of its ends.
    ///
    /// <https://learn.microsoft.com/rest/api/storageservices/specifying-the-range-header-for-blob-service-operations>
    pub fn answer_as_azure(&self, request: Message) -> Message {
        let is_open = |range: &str| range.starts_with("bytes=-") || range.ends_with('-');
        let response = match request.header("range").is_some_and(is_open) {
            true => self.answer(request.without("range")),
            false => self.answer(request),
        };
        response.with("x-ms-request-id", "1")
    }

    /// Google, to a read. Unless gzip is accepted, an object with that label is decoded with
    /// `gunzip`, and sent whole whatever the range.
    ///
    /// <https://cloud.google.com/storage/docs/transcoding>
    pub fn answer_as_google(&self, request: Message, gunzip: fn(&[u8]) -> Vec<u8>) -> Message {
        let accepts_gzip = request.header("accept-encoding").is_some_and(|it| it.contains("gzip"));
        if request.method() != "GET" {
            return self.answer(request);
        }
        let whole = self.answer(request.clone().without("range"));
        let stored = whole.header("content-encoding").unwrap_or("identity");
        let response = match whole.header("etag") {
            None => return whole,
            Some(tag) if stored == "gzip" && !accepts_gzip => {
                Message::new(200, gunzip(&whole.body)).with("etag", format!("W/{tag}"))
            }
            Some(_) => self.answer(request),
        };
        response.with("x-goog-generation", 1).with("x-goog-stored-content-encoding", stored)
    }
}
