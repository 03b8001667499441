//! The flat arena that holds a parsed document.

use std::{ops::Range, sync::Arc};

use crate::source::Source;

/// An index into [`Document::nodes`].
pub(crate) type Id = u32;

pub(crate) const ROOT: Id = 0;

pub(crate) struct Document {
    pub(crate) source: Arc<Source>,
    /// In source order. A member's name is the string node just before its value.
    pub(crate) nodes: Vec<Node>,
    /// Runs of array items in order, and of member values sorted by name.
    pub(crate) children: Vec<Id>,
    /// Every string, unescaped, end to end.
    pub(crate) strings: String,
    /// Member values that override a different one of the same name, in source order.
    pub(crate) conflicts: Vec<Id>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) span: Run,
    pub(crate) parent: Id,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Null,
    Bool(bool),
    Number,
    String(Run),
    Array(Run),
    Object(Run),
}

/// A compact range. No table is longer than the text, which is under 4 GiB.
#[derive(Clone, Copy)]
pub(crate) struct Run(u32, u32);

impl Run {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl Document {
    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id as usize]
    }

    pub(crate) fn text(&self, id: Id) -> &str {
        &self.source.text()[self.node(id).span.range()]
    }

    pub(crate) fn children(&self, run: Run) -> &[Id] {
        &self.children[run.range()]
    }

    /// The values of an object's members, in source order.
    pub(crate) fn members(&self, run: Run) -> Vec<Id> {
        let mut members = self.children(run).to_vec();
        members.sort_unstable();
        members
    }

    /// The name of the member whose value is `id`.
    pub(crate) fn name(&self, id: Id) -> &str {
        match self.node(id - 1).kind {
            Kind::String(run) => &self.strings[run.range()],
            _ => unreachable!("a member's value follows its name"),
        }
    }

    pub(crate) fn member(&self, run: Run, name: &str) -> Option<Id> {
        let members = self.children(run);
        members.binary_search_by(|&id| self.name(id).cmp(name)).ok().map(|at| members[at])
    }

    /// The [JSON pointer](https://www.rfc-editor.org/rfc/rfc6901) from the root to `id`.
    pub(crate) fn pointer(&self, id: Id) -> String {
        if id == ROOT {
            return String::new();
        }
        let parent = self.node(id).parent;
        let step = match self.node(parent).kind {
            Kind::Array(run) => self.children(run).partition_point(|&item| item < id).to_string(),
            _ => self.name(id).replace('~', "~0").replace('/', "~1"),
        };
        self.pointer(parent) + "/" + &step
    }

    /// Whether two values are equal, whatever their layout, member order and escapes.
    pub(crate) fn same(&self, id: Id, other: &Self, other_id: Id) -> bool {
        let pairwise = |ours, theirs, named: bool| {
            let (ours, theirs) = (self.children(ours), other.children(theirs));
            let same =
                |(&a, &b)| (!named || self.name(a) == other.name(b)) && self.same(a, other, b);
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(same)
        };
        match (self.node(id).kind, other.node(other_id).kind) {
            (Kind::String(a), Kind::String(b)) => {
                self.strings[a.range()] == other.strings[b.range()]
            }
            (Kind::Array(a), Kind::Array(b)) => pairwise(a, b, false),
            (Kind::Object(a), Kind::Object(b)) => pairwise(a, b, true),
            _ => self.text(id) == other.text(other_id),
        }
    }
}
