//! Mutations that keep JSON well-formed, since most changes to its bytes end at the tokeniser.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use serde_json::{Deserializer, Value};

use crate::split;

/// The text of every value that each member has in the seeds.
#[derive(Debug)]
pub(crate) struct Vocabulary(BTreeMap<Vec<u8>, Vec<String>>);

impl Vocabulary {
    pub(crate) fn of(seeds: &[Vec<u8>]) -> Self {
        let mut members = BTreeMap::<_, BTreeSet<_>>::new();
        for seed in seeds {
            for (name, _, value) in colons(seed).filter_map(|colon| member(seed, colon)) {
                members.entry(name.to_vec()).or_default().insert(value.to_string());
            }
        }
        Self(members.into_iter().map(|(name, all)| (name, all.into_iter().collect())).collect())
    }

    /// A value that the member has had or, now and then, that any has had.
    fn value(&self, name: &[u8], rng: &mut Rng) -> Option<Value> {
        let own = self.0.get(name).filter(|_| rng.u8(..8) > 0);
        let values = own.or_else(|| rng.choice(self.0.values()))?;
        serde_json::from_str(rng.choice(values)?).ok()
    }
}

pub(crate) fn mutate(
    buffer: &mut [u8],
    len: usize,
    vocabulary: &Vocabulary,
    rng: &mut Rng,
    mutate_bytes: impl Fn(&mut [u8], usize) -> usize,
) -> usize {
    let body = split(&buffer[..len]).1.len();
    // Where there is a body, it gets most of the attention.
    if rng.u8(..4) < if body > 0 { 1 } else { 2 }
        && let Some(changed) = with_other_member(&buffer[..len], vocabulary, rng)
        && let Some(room) = buffer.get_mut(..changed.len())
    {
        room.copy_from_slice(&changed);
        return changed.len();
    }
    let start = if body > 0 && rng.u8(..16) > 0 { len - body } else { 0 };
    let new_len = mutate_bytes(&mut buffer[start..], len - start);
    // A Blosc chunk states its own length, and is refused at once if that is wrong.
    if new_len != body
        && let [2, 1, _, _, _, _, _, _, _, _, _, _, stated @ ..] = &mut buffer[start..]
        && let Some(stated) = stated.first_chunk_mut()
    {
        *stated = (new_len as u32).to_le_bytes();
    }
    start + new_len
}

fn colons(input: &[u8]) -> impl Iterator<Item = usize> {
    (1..input.len()).filter(|&at| input[at] == b':' && input[at - 1] == b'"')
}

/// The name of the member at a colon, and where and what its value is.
fn member(input: &[u8], colon: usize) -> Option<(&[u8], Range<usize>, Value)> {
    let name = input[..colon - 1].rsplit(|&byte| byte == b'"').next()?;
    let mut values = Deserializer::from_slice(&input[colon + 1..]).into_iter();
    let value = values.next()?.ok()?;
    Some((name, colon + 1..colon + 1 + values.byte_offset(), value))
}

fn with_other_member(input: &[u8], vocabulary: &Vocabulary, rng: &mut Rng) -> Option<Vec<u8>> {
    let (name, span, mut value) = member(input, rng.choice(colons(input).collect::<Vec<_>>())?)?;
    blend(&mut value, vocabulary.value(name, rng)?, rng)?;
    Some([&input[..span.start], value.to_string().as_bytes(), &input[span.end..]].concat())
}

/// Changes some part of `value`, often to a part of `other`.
fn blend(value: &mut Value, other: Value, rng: &mut Rng) -> Option<()> {
    match (&mut *value, other, rng.u8(..6)) {
        (Value::Number(old), _, 0..4) => *value = number(old.as_u64().unwrap_or(0), rng)?,
        (Value::Array(items), Value::Array(others), 0 | 1) => {
            items.insert(rng.usize(..=items.len()), rng.choice(others)?);
        }
        (Value::Array(items), _, 2) => drop(items.remove(rng.choice(0..items.len())?)),
        (Value::Array(items), Value::Array(others), 3 | 4) => {
            blend(rng.choice(items)?, rng.choice(others)?, rng)?;
        }
        (Value::Object(members), Value::Object(others), 0..3) => members.extend(rng.choice(others)),
        (Value::Object(members), _, 3) => {
            drop(members.remove(&rng.choice(members.keys())?.clone()))
        }
        (_, other, _) => *value = other,
    }
    Some(())
}

/// A number near `old`, or near the edge of some range.
fn number(old: u64, rng: &mut Rng) -> Option<Value> {
    let edge = 1_u64.checked_shl(rng.choice([7, 8, 15, 16, 24, 31, 32, 53, 62, 63, 64])?);
    Some(match rng.u8(..8) {
        0 | 1 => rng.u64(..10).into(),
        2 => old.wrapping_add_signed(rng.i64(-2..=2)).into(),
        3 => old.wrapping_mul(rng.u64(2..=8)).into(),
        4 => (old / 2).into(),
        5 | 6 => edge.unwrap_or(0).wrapping_add_signed(rng.i64(-2..=1)).into(),
        _ if rng.bool() => (rng.i64(..0) >> rng.u8(..64)).into(),
        _ => f64::from_bits(rng.u64(..)).into(),
    })
}
