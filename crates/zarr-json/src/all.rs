//! Runs independent checks and keeps every failure.

use crate::{Error, Result};

/// Every value of a tuple of results, or one error that holds all their diagnostics.
///
/// ```
/// # use zarr_json::{Json, all};
/// let json = Json::from(serde_json::json!({}));
/// let error = all((json.required("shape"), json.required("chunks"))).unwrap_err();
/// assert_eq!(error.diagnostics().len(), 2);
/// ```
pub fn all<T: All>(results: T) -> Result<T::Values> {
    results.all()
}

/// Every value of a sequence of results, or one error that holds all their diagnostics.
pub fn collect_all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut failure = None;
    let values = results.into_iter().filter_map(|result| keep(result, &mut failure)).collect();
    failure.map_or(Ok(values), Err)
}

fn keep<T>(result: Result<T>, failure: &mut Option<Error>) -> Option<T> {
    let merge = |error| match failure {
        Some(earlier) => earlier.merge(error),
        None => *failure = Some(error),
    };
    result.map_err(merge).ok()
}

/// A tuple of two to ten results, for [`all`]. This trait is sealed.
pub trait All: sealed::Sealed {
    /// The tuple of successful values.
    type Values;

    /// The method form of [`all`].
    fn all(self) -> Result<Self::Values>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! tuples {
    ($last:ident $last_value:ident) => {};
    ($first:ident $first_value:ident $($rest:tt)+) => {
        tuples!(@one $first $first_value $($rest)+);
        tuples!($($rest)+);
    };
    (@one $($type:ident $value:ident)+) => {
        impl<$($type),+> sealed::Sealed for ($(Result<$type>,)+) {}

        impl<$($type),+> All for ($(Result<$type>,)+) {
            type Values = ($($type,)+);

            fn all(self) -> Result<Self::Values> {
                match self {
                    ($(Ok($value),)+) => Ok(($($value,)+)),
                    ($($value,)+) => {
                        let mut failure = None;
                        $(keep($value, &mut failure);)+
                        Err(failure.expect("one result is an error"))
                    }
                }
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j);
