//! Comparing a node with itself in the other format. After a migration, a program that knows only
//! one format may have changed one of the two.

use zarr_array::{Error, ErrorKind, Format, Node, Result};
use zarr_conventions::ome;
use zarr_conventions::xarray::{self, MASK_ATTRIBUTE};
use zarr_json::{Json, quote};

use super::DiffScope;
use super::masks::have_one_mask;
use super::metadata::{is_same, means_the_same};

/// Refuses a node whose other format says something within `scope` that its reader would miss.
pub(crate) async fn check_other_format(node: &Node, scope: DiffScope) -> Result<()> {
    if node.site().config().format().is_some() || !node.is_stored() {
        return Ok(());
    }
    let other = match node.in_other_format().await {
        Err(error)
            if !node.site().store().capabilities().can_list() && error.may_mean_absence() =>
        {
            None
        }
        other => other?,
    };
    let Some(other) = other else { return Ok(()) };
    node.check_formats_agree().await?;
    if scope == DiffScope::Values {
        return Ok(());
    }
    let [own, theirs] = [node, &other].map(|node| match node.document().attributes() {
        attributes if node.is_array() => attributes.clone(),
        attributes => ome::unversioned(attributes),
    });
    let is_missed = |(name, value): &(String, Json)| {
        !own.get(name).is_some_and(|own| is_same(&own, value)) && !is_respelled(name, node, &other)
    };
    let theirs = theirs.as_members().unwrap_or_default();
    let Some((name, _)) = theirs.into_iter().find(is_missed) else { return Ok(()) };
    let message = format!(
        "the {}'s documents in formats 2 and 3 differ in the attribute {}, so one is out of date: \
         `zarrkit migrate` with --prefer 2, or with --prefer 3 --remove-v2, settles which",
        node.document().kind(),
        quote(&name)
    );
    Err(Error::new(ErrorKind::Invalid, message).in_key(&node.key()))
}

/// Whether two arrays say what xarray's attribute `name` does, each in the way of its format.
fn is_respelled(name: &str, node: &Node, other: &Node) -> bool {
    let pair = if node.format() == Format::V2 { [node, other] } else { [other, node] };
    let [Ok(v2), Ok(v3)] = pair.map(|node| node.clone().into_array()) else { return false };
    match name {
        "_ARRAY_DIMENSIONS" => means_the_same("dimension_names", [&v2, &v3], DiffScope::Metadata),
        MASK_ATTRIBUTE => {
            xarray::declared_mask(v3.metadata()).is_some() && have_one_mask([&v2, &v3])
        }
        _ => false,
    }
}
