//! The messages of `conformance/PROTOCOL.md`, for the runner and for adapters written in Rust.
//!
//! These types are exactly the wire format of this [`VERSION`], which is why their fields are public
//! and their enums closed. They never change. An adapter that wants [`Hints`] or [`Create`] calls
//! [`serve_messages`] in place of [`serve`].

mod create;

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::create::{
    Compressor, Create, DescribedArray, DescribedKind, DescribedNode, DescribedPart,
};

/// The version of the protocol, which the runner states in its greeting.
pub const VERSION: u32 = 1;

/// One line from the runner, with all that it may hold.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Message {
    /// A request that any adapter may get.
    Request {
        /// What is asked.
        #[serde(flatten)]
        request: Request,
        /// What the node is, if the request is to read or describe one.
        #[serde(flatten)]
        hints: Option<Hints>,
    },
    /// A request only for an adapter that supports `create`.
    Create(Create),
}

impl From<Request> for Message {
    fn from(request: Request) -> Self {
        Self::Request { request, hints: None }
    }
}

/// What a typed language needs to know before it opens a node. For a store that must be refused,
/// it is what the metadata claims, or a stand-in.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Hints {
    /// The node is a group.
    Group,
    /// The node is an array.
    Array {
        /// Its type as the cases spell it, if v3 has that type.
        data_type: Option<Value>,
        /// The size of an element's canonical bytes, unless that varies.
        element_size: Option<usize>,
        /// The shape of the whole array.
        shape: Vec<u64>,
    },
}

/// What the runner asks of any adapter.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Request {
    /// Asks for a [`Hello`].
    Hello {
        /// The runner's [`VERSION`].
        protocol: u32,
    },
    /// Asks for an array's [`Values`].
    Read {
        /// The array.
        #[serde(flatten)]
        place: Place,
        /// The part to read, if not the whole array.
        #[serde(skip_serializing_if = "Option::is_none")]
        selection: Option<Selection>,
    },
    /// Asks for a node's [`Description`].
    Describe(Place),
    /// Asks for a new store whose nodes are like those of another.
    Write {
        /// The folder to create.
        store: PathBuf,
        /// `v2`, `v3` or `draft`.
        format: String,
        /// The store whose metadata is the model.
        like: PathBuf,
        /// The nodes to create, parents first.
        nodes: Vec<NewNode>,
    },
}

impl Request {
    pub(crate) fn with(self, hints: Hints) -> Message {
        Message::Request { request: self, hints: Some(hints) }
    }
}

/// One node of one store.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Place {
    /// A folder, or a file whose name ends in `.zip`; over HTTP, its URL.
    pub store: PathBuf,
    /// `v2`, `v3` or `draft`.
    pub format: String,
    /// The node's path; the root's is empty.
    pub node: String,
}

/// Part of an array.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    /// An independent choice on each axis.
    Axes(Vec<Axis>),
    /// The coordinates of single elements.
    Points(Vec<Vec<u64>>),
}

/// What a selection takes from one axis.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Axis {
    /// One index; the axis is dropped.
    Index(u64),
    /// These indices, in this order.
    List(Vec<u64>),
    /// Evenly spaced indices.
    Slice {
        /// The first index.
        start: u64,
        /// The first index past the end.
        stop: u64,
        /// The distance between indices.
        step: u64,
    },
}

/// A node to create.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct NewNode {
    /// Its path, in both stores.
    pub node: String,
    /// What to write to it, one call each. A group has none.
    pub parts: Vec<Part>,
}

/// Values for one box of an array.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Part {
    /// The box's first element.
    pub start: Vec<u64>,
    /// The box's shape and contents.
    #[serde(flatten)]
    pub values: Values,
}

/// One line from the adapter.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Reply<T> {
    /// The request was carried out.
    Ok(T),
    /// The implementation reported an error.
    Rejected(Rejection),
    /// The implementation lacks a feature that the request needs.
    Unsupported {
        /// Which feature.
        message: String,
    },
}

/// An implementation's error.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Rejection {
    /// Its text.
    pub message: String,
    /// The codes of the rules that the store breaks.
    #[serde(default)]
    pub rules: Vec<String>,
}

/// Who the adapter is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Hello {
    /// The implementation's name.
    pub name: String,
    /// The implementation's version.
    pub version: String,
    /// Any of `selections`, `describe`, `write` and `create`.
    #[serde(default)]
    pub supports: Vec<String>,
}

/// Elements in C order.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Values {
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// The canonical bytes.
    #[serde(rename = "hex", with = "hex")]
    pub bytes: Vec<u8>,
}

/// What an implementation knows of a node. A member that is `None` is not reported.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Description {
    /// An array's type, as the cases spell it.
    pub data_type: Option<Value>,
    /// The user's attributes.
    pub attributes: Option<Value>,
    /// The names of an array's axes.
    pub dimension_names: Option<Value>,
    /// The names of a group's children.
    pub children: Option<Vec<String>>,
    /// The codes of the rules that the node breaks, though it can be read.
    pub deviations: Option<Vec<String>>,
}

/// Answers the requests on standard input until it closes.
pub fn serve<T: Serialize>(answer: impl FnMut(Request) -> Reply<T>) -> io::Result<()> {
    answer_lines(answer)
}

/// Like [`serve`], for an adapter that uses hints or supports `create`.
pub fn serve_messages<T: Serialize>(answer: impl FnMut(Message) -> Reply<T>) -> io::Result<()> {
    answer_lines(answer)
}

fn answer_lines<M: DeserializeOwned, T: Serialize>(
    mut answer: impl FnMut(M) -> Reply<T>,
) -> io::Result<()> {
    for line in io::stdin().lock().lines() {
        let reply = answer(serde_json::from_str(&line?)?);
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}
