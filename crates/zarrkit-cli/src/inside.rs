//! Paths that point inside a store, as tab completion and file managers give them.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use zarrkit::{Config, Format, Location, Node};

const DOCUMENTS: [&str; 5] = ["zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata"];
/// How the names of stores end whose nodes have no URL of their own.
const CONTAINERS: [&str; 9] = [
    ".zip",
    ".json",
    ".json.gz",
    ".json.zst",
    ".json.bz2",
    ".json.xz",
    ".parq",
    ".parquet",
    ".icechunk",
];

/// Takes a store's path, but not one that leads among an array's chunks.
pub(crate) fn parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match array_around(&split(&path).0) {
        Some(array) => Err(format!("it is inside an array; give the array, {array:?}")),
        None => Ok(path),
    })
}

/// The folder or zip file to open, and the path in it of the node that `path` stands for.
///
/// `a.zarr/b/.zarray` is the folder `a.zarr/b`, and `a.zip/b` is the node `b` in `a.zip`.
pub(crate) fn split(path: &Path) -> (PathBuf, String) {
    if let Some(url) = path.to_str().filter(|text| text.contains("://")) {
        return split_url(url.trim());
    }
    let is_document = path.file_name().is_some_and(|name| DOCUMENTS.iter().any(|it| name == *it));
    let path = path.parent().filter(|_| is_document && !path.is_dir()).unwrap_or(path);
    let is_url = path.to_string_lossy().contains("://");
    for store in path.ancestors().filter(|_| !is_url) {
        let below = path.strip_prefix(store).unwrap_or(path).to_string_lossy().replace('\\', "/");
        if !below.is_empty() && (store.is_file() || is_in_virtual(path, store)) {
            return (store.into(), below);
        }
        if let Some(node) = draft_node(&below, path.exists())
            && is_draft(here_if_empty(store))
        {
            return (here_if_empty(store).into(), node);
        }
    }
    (here_if_empty(path).into(), String::new())
}

/// There are no files to look at, so only the names tell. The query stays with the store.
fn split_url(url: &str) -> (PathBuf, String) {
    let names_its_store = url.starts_with("zip::") || url.contains("|icechunk");
    let (url, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let folder = url.rsplit_once('/').filter(|(_, name)| DOCUMENTS.contains(name));
    let url = folder.map_or(url, |(folder, _)| folder);
    let is_container = |&at: &usize| {
        CONTAINERS.iter().any(|it| url[..at].ends_with(it)) && url[..at].matches('/').count() > 2
    };
    let end = url.match_indices('/').map(|(at, _)| at).find(is_container);
    let (store, node) = url.split_at(end.filter(|_| !names_its_store).unwrap_or(url.len()));
    (format!("{store}{query}").into(), node.into())
}

fn here_if_empty(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// Whether `path` is no store, and `folder` is one of references.
fn is_in_virtual(path: &Path, folder: &Path) -> bool {
    let is_store = path.is_file() || DOCUMENTS.iter().any(|name| path.join(name).exists());
    !is_store && Location::from(folder).open().is_ok_and(|it| it.store().as_virtual().is_some())
}

/// In the draft, a node has no folder that is a store by itself.
fn is_draft(folder: &Path) -> bool {
    let drafts = Config::default().with_format(Format::Draft);
    folder.join("zarr.json").is_file()
        && Node::open(Location::from(folder).with_config(drafts)).is_ok()
}

/// The node that `key` stands for. Any other file or folder in a draft store stands for itself.
fn draft_node(key: &str, exists: bool) -> Option<String> {
    let in_tree = key.strip_prefix("meta/root").or_else(|| key.strip_prefix("data/root"));
    match Format::Draft.parse_document_key(key) {
        Some((node, _)) => Some(node.as_str().into()),
        None if key.is_empty() || key.split('/').any(|name| name == "..") => None,
        None => in_tree.or((!exists).then_some(key)).map(str::to_owned),
    }
}

/// The array that `path` is a chunk of, or a folder of chunks of.
fn array_around(path: &Path) -> Option<&Path> {
    let is_node = |folder: &&Path| DOCUMENTS.iter().any(|name| folder.join(name).is_file());
    let is_of_chunks = |name: &std::ffi::OsStr| {
        name.to_str()
            .is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == 'c' || c == '.'))
    };
    let nearest = path.ancestors().find(is_node).filter(|&nearest| nearest != path)?;
    let leads_to_chunks =
        path.strip_prefix(nearest).ok()?.iter().all(is_of_chunks) && !path.ends_with("..");
    let nearest = here_if_empty(nearest);
    (leads_to_chunks && Node::open(nearest).is_ok_and(|node| node.is_array())).then_some(nearest)
}
