//! Going through all that is at and below a node, with only a few nodes in memory at a time.

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};
use zarr_array::members::{KnownNodes, Member, Members};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Format, Node, NodePath, Result};

use super::listing::Listing;
use super::subset::LeftOut;
use crate::DiffScope;
use crate::diff::check_other_format;
use crate::snapshot::{Contents, Snapshot, hash_of};

/// What is at one path.
#[derive(Debug)]
pub(super) enum Part {
    Array(Array, Box<Snapshot>),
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

/// Hands each part to `visit`, a group before what it holds, and gives a hash of the state of all
/// and one of its [touches](Snapshot::touches).
pub(super) fn scan(
    root: &Node,
    left_out: &LeftOut,
    listing: &Listing,
    mut visit: impl FnMut(Found) -> Result<()>,
) -> Result<(u128, u64)> {
    let (mut hash, mut touches, mut levels) = (Xxh3::new(), 0, Vec::<Level>::new());
    let mut next =
        Some(examine(root, listing, Member::Node(root.clone()), None, root.format()).block_on());
    loop {
        if let Some((found, members)) = next.take().transpose()? {
            let Contents { state, files_state, touches: listed, .. } = found.contents;
            let (node, state, touched) = match &found.part {
                Part::Array(array, own) => (Some(array.node()), own.state, own.touches),
                Part::Group(node) | Part::Implied(node) => (Some(node), state, listed),
                Part::Folder => (None, state, listed),
            };
            let document = node.map_or(0, |node| hash_of(node.document()));
            hash.update(node.map_or("", |node| node.path().as_str()).as_bytes());
            hash.update([document, state, files_state].map(u128::to_le_bytes).as_flattened());
            touches = xxh3_64_with_seed(&touched.to_le_bytes(), touches);
            if let Some((node, members)) = node.zip(members) {
                levels.push(Level {
                    members,
                    format: node.format(),
                    ready: Vec::new().into_iter(),
                });
            }
            visit(found)?;
        }
        let Some(level) = levels.last_mut() else { return Ok((hash.digest128(), touches)) };
        next = level.next(root, left_out, listing);
        if next.is_none() {
            levels.pop();
        }
    }
}

/// Hands `visit` each node with its path from `root`, a group before what it holds. No chunk is listed.
pub(super) fn for_each_node(
    root: &Node,
    mut visit: impl FnMut(NodePath, &Node) -> Result<()>,
) -> Result<()> {
    visit(NodePath::root(), root)?;
    let mut groups = Vec::from_iter((!root.is_array()).then(|| (root.clone(), None)));
    while let Some((group, above)) = groups.pop() {
        let mut members = group.members(above.as_ref()).block_on()?;
        while let Some(batch) = members.next_batch().block_on() {
            for member in batch {
                let member = member?;
                let path = path_below(root, &member);
                let (Member::Node(node) | Member::Implied(node)) = member else { continue };
                visit(path, &node)?;
                groups.extend((!node.is_array()).then(|| (node, Some(members.known().clone()))));
            }
        }
    }
    Ok(())
}

fn path_below(root: &Node, member: &Member) -> NodePath {
    let path = match member {
        Member::Node(node) | Member::Implied(node) => node.path(),
        Member::Folder(path) => path,
    };
    path.relative_to(root.path()).expect("it is a descendant")
}

impl Level {
    fn next(
        &mut self,
        root: &Node,
        left_out: &LeftOut,
        listing: &Listing,
    ) -> Option<Result<Examined>> {
        while self.ready.as_slice().is_empty() {
            let (mut batch, known) =
                (self.members.next_batch().block_on()?, Some(self.members.known()));
            batch.retain(|it| !it.as_ref().is_ok_and(|it| left_out.has(&path_below(root, it))));
            let format = self.format;
            let examined = root.site().look_up(batch, |it| async move {
                examine(root, listing, it?, known, format).await
            });
            self.ready = examined.block_on().into_iter();
        }
        self.ready.next()
    }
}

async fn examine(
    root: &Node,
    listing: &Listing,
    member: Member,
    above: Option<&KnownNodes>,
    parent_format: Format,
) -> Result<Examined> {
    let path = path_below(root, &member);
    let (part, contents) = match member {
        Member::Node(node) if node.is_array() => {
            let array = node.with_writer_known().await.into_array()?;
            let (snapshot, contents) =
                Snapshot::take_with(&array, !listing.skips(&path, &array)).await?;
            (Part::Array(array, snapshot.into()), contents)
        }
        Member::Node(node) => {
            let contents = Contents::of_group(node.clone().into_group()?.node()).await?;
            (Part::Group(node), contents)
        }
        Member::Implied(node) => {
            let contents = Contents::of_group(&node).await?;
            (Part::Implied(node), contents)
        }
        Member::Folder(path) => (Part::Folder, Contents::of_folder(root.site(), &path).await?),
    };
    let own = match &part {
        Part::Array(array, _) => Some(array.node()),
        Part::Group(node) => Some(node),
        _ => None,
    };
    if let Some(node) = own.filter(|node| contents.may_have_other_format(node.format())) {
        check_other_format(node, DiffScope::Metadata).await?;
    }
    let members = match &part {
        Part::Group(node) | Part::Implied(node) => Some(node.members(above).await?),
        _ => None,
    };
    Ok((Found { part, contents, parent_format }, members))
}
