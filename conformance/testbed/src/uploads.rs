//! S3's multipart uploads, with parts of any size.

use std::collections::BTreeMap;

use crate::Message;

type Parts = BTreeMap<u32, Vec<u8>>;

/// The first request and the parts of each open upload, by its path and id.
#[derive(Debug, Default)]
pub(crate) struct Uploads {
    open: BTreeMap<(String, String), (Message, Parts)>,
    begun: u64,
}

impl Uploads {
    pub(crate) fn count(&self) -> usize {
        self.open.len()
    }

    /// Carries out a request. If it completes an upload, `store` is given its first request and
    /// the value.
    pub(crate) fn answer(
        &mut self,
        request: Message,
        store: impl FnOnce(&Message, Vec<u8>),
    ) -> Message {
        let Some(id) = request.parameter("uploadId") else {
            self.begun += 1;
            self.open.insert((request.path(), self.begun.to_string()), (request, Parts::new()));
            return result("Initiate", &format!("<UploadId>{}</UploadId>", self.begun));
        };
        let upload = (request.path(), id);
        let Some((first, parts)) = self.open.get_mut(&upload) else {
            return Message::error(404, "NoSuchUpload");
        };
        let number = request.parameter("partNumber").and_then(|number| number.parse().ok());
        let response = match (request.method(), number) {
            ("PUT", Some(number @ 1..=10_000)) => {
                parts.insert(number, request.body);
                return Message::new(200, "").with("etag", format!("\"part{number}.\""));
            }
            ("POST", None) => {
                let Some(value) = join(parts, &request.text()) else {
                    return Message::error(400, "InvalidPart");
                };
                store(first, value);
                result("Complete", "<ETag>joined</ETag>")
            }
            ("DELETE", None) => Message::new(204, ""),
            _ => return Message::error(400, "InvalidArgument"),
        };
        self.open.remove(&upload);
        response
    }
}

/// The parts that `list` names, if each is there and is listed with its own tag.
fn join(parts: &Parts, list: &str) -> Option<Vec<u8>> {
    let mut value = Vec::new();
    for listed in list.split("<Part>").skip(1) {
        let number = listed.split_once("<PartNumber>")?.1.split_once('<')?.0.parse().ok()?;
        value.extend(parts.get(&number).filter(|_| listed.contains(&format!("part{number}.")))?);
    }
    Some(value)
}

fn result(step: &str, content: &str) -> Message {
    let name = format!("{step}MultipartUploadResult");
    Message::new(200, format!("<{name}>{content}</{name}>"))
}
