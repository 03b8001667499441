//! A codec of each of the three kinds.

use zarrkit::codecs::{ArrayToArray, ArrayToBytes, ByteSpec, BytesToBytes, CodecError, Elements};
use zarrkit::codecs::{ElementsRef, Output, Registry, Scratch, Setup, Size, Stage};
use zarrkit::json;

type Outcome = Result<(), CodecError>;

pub(crate) fn registry() -> Registry {
    Registry::default()
        .with_v3("example.invert", Invert::build)
        .with_v3("example.backwards", Backwards::build)
        .with_v3("example.signed", Signed::build)
        .with_v2("signed", Signed::build)
}

/// Flips every bit of every element.
#[derive(Debug)]
struct Invert;

impl Invert {
    fn build(setup: &mut Setup<'_>) -> json::Result<Stage> {
        Ok(Stage::array_to_array(Self, setup.array()?))
    }
}

impl ArrayToArray for Invert {
    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Outcome {
        output.iter_mut().zip(input).for_each(|(to, from)| *to = !from);
        Ok(())
    }

    fn decode(&self, input: &[u8], output: &mut [u8], scratch: &mut Scratch) -> Outcome {
        self.encode(input, output, scratch)
    }
}

/// Stores a chunk's bytes last to first.
#[derive(Debug)]
struct Backwards;

impl Backwards {
    fn build(setup: &mut Setup<'_>) -> json::Result<Stage> {
        let chunk = setup.array()?;
        let size = chunk.data_type().size().ok_or_else(|| setup.refuse_type(chunk.data_type()))?;
        let length = Size::Exact(chunk.element_count().saturating_mul(size as u64));
        Ok(Stage::array_to_bytes(Self, ByteSpec::opaque(length)))
    }
}

impl ArrayToBytes for Backwards {
    fn encode(&self, chunk: ElementsRef<'_>, output: &mut Output<'_>, _: &mut Scratch) -> Outcome {
        chunk.bytes().iter().rev().try_for_each(|&byte| output.extend(&[byte]))
    }

    fn decode(&self, input: &[u8], chunk: &mut Elements, _: &mut Scratch) -> Outcome {
        if input.len() != chunk.bytes_mut().len() {
            return Err(CodecError::damaged("the length is wrong"));
        }
        chunk.bytes_mut().copy_from_slice(input);
        chunk.bytes_mut().reverse();
        Ok(())
    }
}

/// Puts a mark before the bytes.
#[derive(Debug)]
struct Signed(u8);

impl Signed {
    fn build(setup: &mut Setup<'_>) -> json::Result<Stage> {
        let mark = setup.integer("mark", 0..=u8::MAX)?.unwrap_or(0);
        let length = setup.bytes()?.size().map(|length| length.saturating_add(1));
        Ok(Stage::bytes_to_bytes(Self(mark), ByteSpec::opaque(length)))
    }
}

impl BytesToBytes for Signed {
    fn encode<'a>(&self, input: &'a [u8], output: &mut Output<'a>, _: &mut Scratch) -> Outcome {
        output.extend(&[self.0])?;
        output.lend(input)
    }

    fn decode<'a>(&self, input: &'a [u8], output: &mut Output<'a>, _: &mut Scratch) -> Outcome {
        output.lend(input.strip_prefix(&[self.0]).ok_or(CodecError::damaged("it has no mark"))?)
    }
}
