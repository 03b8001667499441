//! A pipeline's conforming metadata, in either format.

use serde_json::Value;
use zarr_json::{Diagnostic, Result};

use super::{Codecs, Named, Pipeline, Rearrangement, Serializer, bytes};
use crate::rules;

impl Pipeline {
    /// The v3 `codecs` that give the same bytes, in conforming form.
    pub fn to_v3(&self) -> Result<Vec<Value>> {
        match &self.0.codecs {
            Codecs::Rearranged(step, rest) => Ok([vec![step.v3()?], rest.to_v3()?].concat()),
            Codecs::Serialized(serializer, wrappers) => {
                // v2 filters that work on items are array-to-array codecs in v3.
                let on_items = wrappers.iter().take_while(|it| it.codec.spelling.v3_takes_array);
                let (filters, rest) = wrappers.split_at(on_items.count());
                let to_bytes = match (filters.last(), &serializer.codec.step) {
                    (None, _) => serializer.codec.v3()?,
                    (Some(last), Serializer::Bytes(_)) => last
                        .produces
                        .item()
                        .and_then(bytes::to_v3)
                        .ok_or_else(|| last.codec.lacks("v3"))?,
                    (Some(last), _) => return Err(last.codec.lacks("v3").into()),
                };
                let (to_bytes, rest) = match rest {
                    [first, rest @ ..]
                        if first.codec.spelling.v3_replaces_bytes
                            && matches!(serializer.codec.step, Serializer::Bytes(_)) =>
                    {
                        (first.codec.v3()?, rest)
                    }
                    _ => (to_bytes, rest),
                };
                let filters = filters.iter().map(|filter| filter.codec.v3());
                let rest = rest.iter().map(|wrapper| {
                    match wrapper.codec.spelling.v3_takes_array
                        || wrapper.codec.spelling.v3_replaces_bytes
                    {
                        true => Err(wrapper.codec.lacks("v3").into()),
                        false => wrapper.codec.v3(),
                    }
                });
                zarr_json::collect_all(filters.chain([Ok(to_bytes)]).chain(rest))
            }
        }
    }

    /// The v2 filters and then compressor that give the same bytes, in conforming form.
    ///
    /// It leaves out what v2 says in other ways: `bytes`, and a transposition to F order.
    pub fn to_v2(&self) -> Result<Vec<Value>> {
        match &self.0.codecs {
            Codecs::Rearranged(Named { step: Rearrangement::Transpose(order), .. }, rest)
                if order.iter().rev().is_sorted()
                    && matches!(rest.0.codecs, Codecs::Serialized(..)) =>
            {
                rest.to_v2()
            }
            Codecs::Rearranged(step, _) => Err(step.lacks("v2").into()),
            Codecs::Serialized(serializer, wrappers) => {
                let is_implied = matches!(serializer.codec.step, Serializer::Bytes(_));
                let first = (!is_implied).then(|| serializer.codec.v2());
                let rest = wrappers.iter().map(|wrapper| wrapper.codec.v2());
                zarr_json::collect_all(first.into_iter().chain(rest))
            }
        }
    }
}

impl<T> Named<T> {
    fn v2(&self) -> Result<Value> {
        self.spelling.v2.clone().ok_or_else(|| self.lacks("v2").into())
    }

    fn v3(&self) -> Result<Value> {
        self.spelling.v3.clone().ok_or_else(|| self.lacks("v3").into())
    }

    fn lacks(&self, format: &str) -> Diagnostic {
        let message = match &*self.name {
            "bytes" => {
                format!("Zarr {format} cannot express padding or mixed byte orders in a record")
            }
            name => format!("Zarr {format} cannot express the codec {name} as it is used here"),
        };
        Diagnostic::new(&rules::CODEC_INEXPRESSIBLE, message)
    }
}
