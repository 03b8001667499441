//! From the names in an archive to keys.
//!
//! Section numbers are those of PKWARE's APPNOTE.TXT.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rawzip::ZipFileHeaderRecord;
use rawzip::extra_fields::ExtraFieldId;

use crate::{Error, ErrorKind, Result, key};

/// The most names in a key. Each folder has a path, so the cost of a walk grows with their square.
const MAX_LEVELS: usize = 512;
/// Where macOS puts the resource forks of the files it archives.
const RESOURCE_FORKS: &str = "__MACOSX";
/// Left by macOS in any folder that has been looked at.
const FINDER_SETTINGS: &str = ".DS_Store";
/// A folder that holds one of these is the root of a hierarchy.
const ROOT_DOCUMENTS: [&str; 4] = ["zarr.json", ".zgroup", ".zarray", ".zmetadata"];
/// The upper half of code page 437, the encoding of names before UTF-8 (appendix D).
const CODE_PAGE_437: &str = "\
    ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒ\
    áíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀\
    αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

/// The key for an entry, before any top folder is removed. `None` if the entry is not a value.
pub(super) fn key_of(record: &ZipFileHeaderRecord<'_>) -> Result<Option<String>> {
    let name = decode(record);
    let names: Vec<_> = name.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    if name.ends_with(['/', '\\']) || names.first().is_none_or(|first| *first == RESOURCE_FORKS) {
        return Ok(None);
    }
    if names.len() > MAX_LEVELS {
        let message = format!("the name of an entry is past the limit of {MAX_LEVELS} levels");
        return Err(Error::new(ErrorKind::TooLarge, "", message));
    }
    let key = names.join("/");
    key::check(&key).map_err(|error| {
        let message = format!("the entry {name:?} is not a key: {}", error.message());
        Error::new(ErrorKind::Damaged, "", message)
    })?;
    Ok(Some(key))
}

/// Many archivers write UTF-8 without setting the flag for it, so the flag is not consulted.
fn decode<'a>(record: &'a ZipFileHeaderRecord<'_>) -> Cow<'a, str> {
    let raw = record.file_path().as_bytes();
    let unicode = record
        .extra_fields()
        .find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH)
        .and_then(|(_, field)| field.strip_prefix(&unicode_path_header(raw)));
    if let Ok(name) = str::from_utf8(unicode.unwrap_or(raw)) {
        return name.into();
    }
    let character = |&byte: &u8| {
        let upper = byte.checked_sub(128).and_then(|at| CODE_PAGE_437.chars().nth(at.into()));
        upper.unwrap_or(byte.into())
    };
    raw.iter().map(character).collect()
}

/// What precedes the UTF-8 name in a Unicode Path field (4.6.9): version 1, and the plain name's CRC.
fn unicode_path_header(plain_name: &[u8]) -> [u8; 5] {
    let [a, b, c, d] = crc32fast::hash(plain_name).to_le_bytes();
    [1, a, b, c, d]
}

/// Refuses a key that would not read back as itself.
pub(super) fn check_writable(key: &str) -> Result<()> {
    key::check(key)?;
    let fault = if key.contains('\\') {
        "a backslash in a zip archive reads as \"/\""
    } else if key.split('/').next() == Some(RESOURCE_FORKS) {
        "the name __MACOSX is reserved in a zip archive"
    } else if key.len() > usize::from(u16::MAX) {
        "a name in a zip archive cannot be longer than 65535 bytes"
    } else if key.split('/').count() > MAX_LEVELS {
        &format!("a name in a zip archive cannot have more than {MAX_LEVELS} levels")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::InvalidKey, key, fault))
}

/// The folder, ending in `/`, that holds every key and a root document: what zipping a store from
/// outside its directory gives.
pub(super) fn top_folder<V>(values: &BTreeMap<String, V>) -> Option<String> {
    let mut keys = values.keys().filter(|key| key.rsplit('/').next() != Some(FINDER_SETTINGS));
    // The keys are sorted, so what the first and last share, all share.
    let first = keys.next()?;
    let last = keys.next_back().unwrap_or(first);
    let mut folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
    let folder = folders.find(|folder| last.starts_with(folder))?;
    let is_root = ROOT_DOCUMENTS.iter().any(|name| values.contains_key(&format!("{folder}{name}")));
    is_root.then(|| folder.to_owned())
}
