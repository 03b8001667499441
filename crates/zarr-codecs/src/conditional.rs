//! The `conditional` codec: a mask that says which of some codecs a chunk went through.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/conditional>

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use zarr_json::Result;

use crate::bind::{Table, check_length};
use crate::{
    ByteSpec, BytesToBytes, CodecError, Output, Registry, Scratch, Setup, Size, Stage, rules,
};

const NAME: &str = "conditional";

pub(crate) const V3: Table = &[(NAME, |setup| build(setup, None))];

type Decide = Arc<dyn Fn(usize, &[u8], &[u8]) -> bool + Send + Sync>;

impl Registry {
    /// Sets how the `conditional` codec chooses, for each chunk, which of its codecs to apply.
    ///
    /// Each codec is tried in turn. `applies` gets its position in the list, its input and its
    /// output, and says whether to keep that output. By default every codec is skipped, as the
    /// specification demands.
    ///
    /// ```
    /// let never_larger = zarr_codecs::Registry::default()
    ///     .with_conditional(|_, input, output| output.len() <= input.len());
    /// ```
    #[must_use]
    pub fn with_conditional(
        self,
        applies: impl Fn(usize, &[u8], &[u8]) -> bool + Send + Sync + 'static,
    ) -> Self {
        let decide: Decide = Arc::new(applies);
        self.with_v3(NAME, move |setup| build(setup, Some(decide.clone())))
    }
}

fn build(setup: &mut Setup<'_>, decide: Option<Decide>) -> Result<Stage> {
    let (list, header_bits, mut bytes) = zarr_json::all((
        setup.required("codecs"),
        setup.integer("header_bits", 0..=u32::MAX as usize),
        setup.bytes(),
    ))?;
    let items = list.items()?;
    let header_bits = header_bits.unwrap_or(items.len().next_multiple_of(8));
    if !header_bits.is_multiple_of(8) || header_bits < items.len() {
        let least = items.len();
        let problem = format_args!(
            "needs header_bits to be a multiple of 8 from {least} up, not {header_bits}"
        );
        return Err(setup.refuse(&rules::SETTING_INVALID, problem));
    }

    check_length(&items)?;
    let mut binder = setup.binder.deeper(&list)?;
    let (mut codecs, mut spellings) = (Vec::new(), Vec::new());
    for (position, json) in items.iter().enumerate() {
        let (name, codec, encoded, spelling) = binder.bytes_to_bytes(json, &bytes)?;
        codecs.push(Nested { position, name, codec, decoded: bytes.size() });
        spellings.push(spelling.v3);
        bytes = either(bytes, encoded);
    }

    let header_bytes = header_bits / 8;
    let encoded =
        ByteSpec::opaque(bytes.size().map(|size| size.saturating_add(header_bytes as u64)));
    let spellings: Value = spellings.into();
    Ok(Stage::bytes_to_bytes(Conditional { header_bytes, codecs, decide }, encoded).spelled_v3(
        json!({"name": NAME, "configuration": {"codecs": spellings, "header_bits": header_bits}}),
    ))
}

/// What holds for the bytes after a codec, whether it was `skipped` or `applied`.
fn either(skipped: ByteSpec, applied: ByteSpec) -> ByteSpec {
    match (skipped.size(), applied.size()) {
        _ if skipped == applied => skipped,
        (one, other) if one == other => ByteSpec::opaque(one),
        (one, other) => ByteSpec::opaque(Size::AtMost(one.max().max(other.max()))),
    }
}

struct Conditional {
    header_bytes: usize,
    codecs: Vec<Nested>,
    decide: Option<Decide>,
}

#[derive(Debug)]
struct Nested {
    position: usize,
    name: String,
    codec: Box<dyn BytesToBytes>,
    decoded: Size,
}

impl Nested {
    /// The byte of the mask that holds this codec's bit, and that bit.
    fn bit(&self) -> (usize, u8) {
        (self.position / 8, 1 << (self.position % 8))
    }
}

impl fmt::Debug for Conditional {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conditional").field("codecs", &self.codecs).finish_non_exhaustive()
    }
}

impl Conditional {
    /// Tries each of `codecs` on `input`, and then writes the mask and the result.
    fn apply(
        &self,
        codecs: &[Nested],
        mask: &mut [u8],
        input: &[u8],
        output: &mut Output<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let (Some((first, later)), Some(decide)) = (codecs.split_first(), &self.decide) else {
            output.extend(mask)?;
            return output.extend(input);
        };
        scratch.with_buffer(|buffer, scratch| {
            let mut trial = Output::unbounded(buffer);
            first
                .codec
                .encode(input, &mut trial, scratch)
                .map_err(|it| it.in_codec(&first.name))?;
            if !decide(first.position, input, trial.written()) {
                return self.apply(later, mask, input, output, scratch);
            }
            let (byte, bit) = first.bit();
            mask[byte] |= bit;
            self.apply(later, mask, trial.written(), output, scratch)
        })
    }
}

/// Undoes those of `codecs` that `mask` selects, last to first.
fn undo(
    codecs: &[Nested],
    mask: &[u8],
    input: &[u8],
    output: &mut Output<'_>,
    scratch: &mut Scratch,
) -> Result<(), CodecError> {
    let was_applied = |codec: &&Nested| mask[codec.bit().0] & codec.bit().1 != 0;
    let Some(last) = codecs.iter().rfind(was_applied) else { return output.extend(input) };
    scratch.with_buffer(|buffer, scratch| {
        let mut decoded = Output::growing(buffer, last.decoded);
        let result =
            last.codec.decode(input, &mut decoded, scratch).and_then(|()| decoded.finish());
        let decoded = result.map_err(|error| error.in_codec(&last.name))?;
        undo(&codecs[..last.position], mask, decoded, output, scratch)
    })
}

impl BytesToBytes for Conditional {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let mut mask = crate::zeroed_vec(self.header_bytes)?;
        self.apply(&self.codecs, &mut mask, input, output, scratch)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let Some((mask, body)) = input.split_at_checked(self.header_bytes) else {
            return Err(CodecError::damaged("the chunk is too short to hold its mask"));
        };
        let Some(top) = mask.iter().rposition(|&byte| byte != 0) else { return output.lend(body) };
        let (highest, count) = (top * 8 + mask[top].ilog2() as usize, self.codecs.len());
        if highest >= count {
            let problem =
                format_args!("bit {highest} of the mask is set, but there are {count} codecs");
            return Err(CodecError::damaged(problem));
        }
        undo(&self.codecs, mask, body, output, scratch)
    }
}
