//! Going through all that is at and below a node, with only a few nodes in memory at a time.

use xxhash_rust::xxh3::Xxh3;

use crate::hierarchy::{KnownNodes, Member, Members, check_formats_agree};
use crate::snapshot::{Contents, Snapshot, hash_of};
use crate::{Array, Format, Node, Result};

/// What is at one path.
#[derive(Debug)]
pub(super) enum Part {
    Array(Array, Snapshot),
    Group(Node),
    /// A folder that is a group only because there are nodes below it.
    Implied(Node),
    /// A folder that holds no node.
    Folder,
}

#[derive(Debug)]
pub(super) struct Found {
    pub(super) part: Part,
    pub(super) contents: Contents,
    /// That of the group that it is in.
    pub(super) parent_format: Format,
}

/// A group whose members are being gone through.
struct Level {
    members: Members,
    format: Format,
    ready: std::vec::IntoIter<Result<Examined>>,
}

type Examined = (Found, Option<Members>);

/// Hands each part to `visit`, a group before what it holds, and gives a hash of the state of all.
pub(super) fn scan(root: &Node, mut visit: impl FnMut(Found) -> Result<()>) -> Result<u128> {
    let (mut hash, mut levels) = (Xxh3::new(), Vec::<Level>::new());
    let mut next = Some(examine(root, Member::Node(root.clone()), None, root.format()));
    loop {
        if let Some((found, members)) = next.take().transpose()? {
            hash.update(&found.contents.state.to_le_bytes());
            let (node, state) = match &found.part {
                Part::Array(array, snapshot) => (Some(array.node()), snapshot.state),
                Part::Group(node) | Part::Implied(node) => (Some(node), hash_of(node.document())),
                Part::Folder => (None, 0),
            };
            hash.update(node.map_or("", |node| node.path().as_str()).as_bytes());
            hash.update(&state.to_le_bytes());
            if let Some((node, members)) = node.zip(members) {
                levels.push(Level {
                    members,
                    format: node.format(),
                    ready: Vec::new().into_iter(),
                });
            }
            visit(found)?;
        }
        let Some(level) = levels.last_mut() else { return Ok(hash.digest128()) };
        next = level.next(root);
        if next.is_none() {
            levels.pop();
        }
    }
}

impl Level {
    fn next(&mut self, root: &Node) -> Option<Result<Examined>> {
        while self.ready.as_slice().is_empty() {
            let (batch, known) = (self.members.next_batch()?, Some(&self.members.known));
            let examined = root.site.look_up(batch, |it| examine(root, it?, known, self.format));
            self.ready = examined.into_iter();
        }
        self.ready.next()
    }
}

fn examine(
    root: &Node,
    member: Member,
    above: Option<&KnownNodes>,
    parent_format: Format,
) -> Result<Examined> {
    let (part, contents) = match member {
        Member::Node(node) if node.is_array() => {
            check_formats(&node)?;
            let array = node.into_array()?;
            let (snapshot, contents) = Snapshot::take(&array)?;
            (Part::Array(array, snapshot), contents)
        }
        Member::Node(node) => {
            let contents = Contents::of_group(node.clone().into_group()?.node())?;
            (Part::Group(node), contents)
        }
        Member::Implied(node) => {
            let contents = Contents::of_group(&node)?;
            (Part::Implied(node), contents)
        }
        Member::Folder(path) => (Part::Folder, Contents::of_folder(&root.site, &path)?),
    };
    let members = match &part {
        Part::Group(node) | Part::Implied(node) => Some(node.members(above)?),
        _ => None,
    };
    Ok((Found { part, contents, parent_format }, members))
}

/// A program that knows only one format may have appended to an array that has both.
fn check_formats(array: &Node) -> Result<()> {
    let site = &array.site;
    if site.config.format.is_some() || array.format() == Format::Draft {
        return Ok(());
    }
    match check_formats_agree(array) {
        // Some web servers refuse a key that they lack.
        Err(error) if error.is_denial() && !site.store.capabilities().can_list() => Ok(()),
        outcome => outcome,
    }
}
