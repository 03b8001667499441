//! The segments that stand before a scan (T.81, annex B).

use crate::CodecError;
use crate::imagecodecs::image::{undecodable, unsupported};

pub(super) const START: &[u8] = b"\xFF\xD8";
pub(super) const END: &[u8] = b"\xFF\xD9";
pub(super) const HUFFMAN_TABLES: u8 = 0xC4;
pub(super) const SCAN: u8 = 0xDA;
pub(super) const RESTART_INTERVAL: u8 = 0xDD;

pub(super) fn not_jpeg() -> CodecError {
    undecodable("it is cut short, or is not JPEG")
}

/// Takes a marker and the body of its segment.
pub(super) fn next_segment<'a>(stream: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let fill = stream.iter().position(|byte| *byte != 0xFF).filter(|fill| *fill > 0)?;
    let (&[marker, len @ ..], mut rest) = stream[fill..].split_first_chunk::<3>()?;
    let body = rest.split_off(..usize::from(u16::from_be_bytes(len)).checked_sub(2)?)?;
    *stream = rest;
    Some((marker, body))
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Process {
    Dct,
    Lossless,
}

#[derive(Debug)]
pub(super) struct Frame<'a> {
    pub(super) process: Process,
    pub(super) bits: u8,
    pub(super) height: usize,
    pub(super) width: usize,
    /// From one to four. For each: its id, its two sampling factors and its quantization table.
    pub(super) components: &'a [[u8; 3]],
}

impl<'a> Frame<'a> {
    /// The frame header of a stream that has its end.
    pub(super) fn find(stream: &'a [u8]) -> Result<Self, CodecError> {
        let mut rest = stream.strip_prefix(START).ok_or_else(not_jpeg)?;
        let (process, body) = loop {
            match next_segment(&mut rest).ok_or_else(not_jpeg)? {
                (0xC0..=0xC2 | 0xC9 | 0xCA, body) => break (Process::Dct, body),
                (0xC3, body) => break (Process::Lossless, body),
                (0xC5..=0xC7 | 0xCB | 0xCD..=0xCF, _) => {
                    return Err(unsupported(
                        "hierarchical JPEG, or lossless JPEG in arithmetic code,",
                    ));
                }
                _ => {}
            }
        };
        let has_end = rest.windows(2).rev().any(|pair| pair == END);
        match *body {
            [bits @ 2..=16, h0, h1, w0, w1, count @ 1..=4, ref components @ ..]
                if has_end && components.len() == 3 * usize::from(count) =>
            {
                let [height, width] = [[h0, h1], [w0, w1]].map(|it| u16::from_be_bytes(it).into());
                Ok(Self { process, bits, height, width, components: components.as_chunks().0 })
            }
            _ => Err(not_jpeg()),
        }
    }

    pub(super) fn shape(&self, channels: usize) -> [u64; 3] {
        [self.height, self.width, channels].map(|length| length as u64)
    }

    /// For each component, how many pixels one of its samples covers, across and down.
    pub(super) fn enlargements(&self) -> Result<Vec<[usize; 2]>, CodecError> {
        let factors = || self.components.iter().map(|it| [it[1] >> 4, it[1] & 15].map(usize::from));
        let most = factors().fold([1, 1], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let enlargement = |[across, down]: [usize; 2]| {
            let divides = most[0].is_multiple_of(across) && most[1].is_multiple_of(down);
            divides.then(|| [most[0] / across, most[1] / down])
        };
        let all: Option<_> = factors().map(enlargement).collect();
        all.ok_or_else(|| unsupported("JPEG whose sampling factors do not divide each other"))
    }
}
