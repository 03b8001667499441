//! Why a type or a value does not fit, and in which member.

use std::fmt::Display;

use zarr_json::quote;

use crate::{Error, ErrorKind};

/// A misfit, which learns the path to its member as it is handed up. Boxed, since every
/// conversion of an element returns one or a small value.
#[derive(Debug)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    /// Empty for the element as a whole.
    member: String,
    /// The rest of a sentence about the member: "is int8, which does not fit f32".
    problem: String,
}

impl Fault {
    #[cold]
    fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Box::new(Details { kind, member: String::new(), problem: problem.to_string() }))
    }

    /// The Rust side has another type or shape than the stored side.
    pub(super) fn wrong_type(problem: impl Display) -> Self {
        Self::new(ErrorKind::WrongType, problem)
    }

    /// The types fit, but the data type has no room for this value.
    pub(super) fn unrepresentable(problem: impl Display) -> Self {
        Self::new(ErrorKind::Unrepresentable, problem)
    }

    /// The stored bytes are not a value of their own data type.
    pub(super) fn damaged(problem: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, problem)
    }

    pub(super) fn out_of_memory() -> Self {
        Self::new(ErrorKind::TooLarge, "does not fit in memory")
    }

    pub(super) fn names_a_member(&self) -> bool {
        !self.0.member.is_empty()
    }

    #[cold]
    pub(super) fn in_member(mut self, name: &str) -> Self {
        let dot = if self.0.member.is_empty() { "" } else { "." };
        self.0.member = format!("{name}{dot}{}", self.0.member);
        self
    }

    /// `element` says which element is at fault: "each element", "element 3".
    #[cold]
    pub(super) fn of(self, element: impl Display) -> Error {
        let Details { kind, member, problem } = *self.0;
        Error::new(
            kind,
            match member.as_str() {
                "" => format!("{element} {problem}"),
                member => format!("the member {} of {element} {problem}", quote(member)),
            },
        )
    }
}

/// A type's name as people write it: `Vec<String>`, without the module paths.
pub(super) fn name_of<T>() -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_{}".contains(c);
    let mut name = String::new();
    for piece in std::any::type_name::<T>().split("::") {
        name.truncate(name.trim_end_matches(is_in_name).len());
        name.push_str(piece);
    }
    name
}

/// As `collect`, for `count` results, with a failed allocation as one more error.
pub(super) fn collect<T>(
    count: usize,
    mut item: impl FnMut(usize) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| Fault::out_of_memory())?;
    for index in 0..count {
        items.push(item(index)?);
    }
    Ok(items)
}

/// Gives the empty `spare` this many zeros.
pub(super) fn grow(spare: &mut Vec<u8>, size: usize) -> Result<(), Fault> {
    spare.try_reserve(size).map_err(|_| Fault::out_of_memory())?;
    spare.resize(size, 0);
    Ok(())
}
