//! The lossless process (T.81, annex H), which the decoder of the others lacks: each sample is a
//! prediction from its neighbours plus a Huffman-coded difference.

use super::markers::{
    Frame, HUFFMAN_TABLES, RESTART_INTERVAL, SCAN, START, next_segment, not_jpeg,
};
use crate::imagecodecs::image::{undecodable, unsupported};
use crate::{CodecError, zeroed_vec};

/// Fills `output` with interleaved little-endian samples.
pub(super) fn decode(
    stream: &[u8],
    frame: &Frame<'_>,
    output: &mut [u8],
) -> Result<(), CodecError> {
    if frame.enlargements()?.iter().any(|by| *by != [1, 1]) {
        return Err(unsupported("lossless JPEG with subsampling"));
    }
    let count = frame.components.len();
    let mut samples: Vec<u16> = zeroed_vec(frame.height * frame.width * count)?;
    let (mut rest, mut tables, mut interval) = (&stream[START.len()..], [None; 4], 0);
    // For each component that has been scanned, how many low bits the encoder dropped.
    let mut shifts = vec![None; count];
    while shifts.contains(&None) {
        match next_segment(&mut rest).ok_or_else(not_jpeg)? {
            (HUFFMAN_TABLES, body) => read_tables(body, &mut tables).ok_or_else(not_jpeg)?,
            (RESTART_INTERVAL, &[high, low]) => interval = u16::from_be_bytes([high, low]).into(),
            (SCAN, body) => {
                let scan = Scan::parse(body, frame, &tables, interval).ok_or_else(not_jpeg)?;
                let mut bits = Bits { rest, word: 0, count: 0 };
                scan.decode(frame, &mut bits, &mut samples)
                    .ok_or_else(|| undecodable("a scan is cut short, or has an unknown code"))?;
                scan.components.iter().for_each(|(place, _)| shifts[*place] = Some(scan.shift));
                rest = bits.rest;
            }
            _ => {}
        }
    }
    let width = usize::from(frame.bits.div_ceil(8));
    let shifted = samples.iter().zip(shifts.iter().flatten().cycle()).map(|(it, by)| it << by);
    for (to, sample) in output.chunks_exact_mut(width).zip(shifted) {
        to.copy_from_slice(&sample.to_le_bytes()[..width]);
    }
    Ok(())
}

/// How many codes there are of each length from 1 to 16, and their symbols in order.
type Table<'a> = (&'a [u8], &'a [u8]);

fn read_tables<'a>(mut body: &'a [u8], tables: &mut [Option<Table<'a>>; 4]) -> Option<()> {
    while let Some(&number) = body.split_off_first() {
        let counts = body.split_off(..16)?;
        let symbols = body.split_off(..counts.iter().map(|count| usize::from(*count)).sum())?;
        // Higher numbers are tables for the other processes.
        if let Some(table) = tables.get_mut(usize::from(number)) {
            *table = Some((counts, symbols));
        }
    }
    Some(())
}

struct Scan<'a> {
    /// Each with its place in the frame.
    components: Vec<(usize, Table<'a>)>,
    predictor: u8,
    shift: u8,
    /// After this many rows, prediction starts again.
    restart_rows: usize,
}

impl<'a> Scan<'a> {
    fn parse(
        body: &[u8],
        frame: &Frame<'_>,
        tables: &[Option<Table<'a>>; 4],
        interval: usize,
    ) -> Option<Self> {
        let [1..=4, ref listed @ .., predictor @ 1..=7, _, shift] = *body else { return None };
        let mut components = Vec::new();
        for &[id, numbers] in listed.as_chunks().0 {
            // Some writers give every component the same id.
            let from = components.last().map_or(0, |(place, _)| place + 1);
            let place = from + frame.components[from..].iter().position(|it| it[0] == id)?;
            components.push((place, (*tables.get(usize::from(numbers >> 4))?)?));
        }
        let restart_rows = if interval == 0 { frame.height } else { interval / frame.width };
        (shift < frame.bits && interval.is_multiple_of(frame.width) && !components.is_empty())
            .then_some(Self { components, predictor, shift, restart_rows })
    }

    fn decode(&self, frame: &Frame<'_>, bits: &mut Bits<'_>, samples: &mut [u16]) -> Option<()> {
        let (pixel_len, row_len) = (frame.components.len(), frame.components.len() * frame.width);
        for y in 0..frame.height {
            let is_first_row = y.is_multiple_of(self.restart_rows);
            if is_first_row && y > 0 {
                bits.restart()?;
            }
            for x in 0..frame.width {
                for &(place, table) in &self.components {
                    let at = y * row_len + x * pixel_len + place;
                    let before = |distance: usize| i32::from(samples[at - distance]);
                    let prediction = match (is_first_row, x) {
                        (true, 0) => 1 << (frame.bits - self.shift - 1),
                        (true, _) => before(pixel_len),
                        (false, 0) => before(row_len),
                        (false, _) => {
                            self.predict([pixel_len, row_len, row_len + pixel_len].map(before))
                        }
                    };
                    samples[at] = (prediction + bits.difference(table)?) as u16;
                }
            }
        }
        Some(())
    }

    fn predict(&self, [left, above, corner]: [i32; 3]) -> i32 {
        match self.predictor {
            1 => left,
            2 => above,
            3 => corner,
            4 => left + above - corner,
            5 => left + ((above - corner) >> 1),
            6 => above + ((left - corner) >> 1),
            _ => (left + above) >> 1,
        }
    }
}

/// Entropy-coded data, in which a zero follows each byte of 0xFF.
struct Bits<'a> {
    rest: &'a [u8],
    /// Its lowest `count` bits are yet to be taken.
    word: u32,
    count: u8,
}

impl Bits<'_> {
    /// Takes up to 16 bits.
    fn take(&mut self, count: u8) -> Option<u32> {
        while self.count < count {
            let byte = *self.rest.split_off_first()?;
            if byte == 0xFF && *self.rest.split_off_first()? != 0 {
                return None;
            }
            (self.word, self.count) = (self.word << 8 | u32::from(byte), self.count + 8);
        }
        self.count -= count;
        Some(self.word >> self.count & ((1 << count) - 1))
    }

    fn restart(&mut self) -> Option<()> {
        let [0xFF, 0xD0..=0xD7, ref rest @ ..] = *self.rest else { return None };
        (self.rest, self.count) = (rest, 0);
        Some(())
    }

    fn symbol(&mut self, (counts, mut symbols): Table<'_>) -> Option<u8> {
        // How far the code so far lies past the first one of its length.
        let mut offset = 0;
        for &count in counts {
            offset = offset << 1 | self.take(1)? as usize;
            let of_this_length = symbols.split_off(..count.into())?;
            match of_this_length.get(offset) {
                Some(symbol) => return Some(*symbol),
                None => offset -= of_this_length.len(),
            }
        }
        None
    }

    fn difference(&mut self, table: Table<'_>) -> Option<i32> {
        match self.symbol(table)? {
            0 => Some(0),
            16 => Some(1 << 15),
            len @ ..16 => {
                let value = self.take(len)?.cast_signed();
                Some(if value >> (len - 1) == 1 { value } else { value + 1 - (1 << len) })
            }
            _ => None,
        }
    }
}
