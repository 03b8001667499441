//! LZMA streams, through liblzma.

use liblzma::bufread::{XzDecoder, XzEncoder};
use liblzma::stream::{self, CONCATENATED, Filters, LzmaOptions, MatchFinder, Mode, Stream};

use super::filter::{EXTREME, Filter, Kind, MIN_DICTIONARY};
use super::{Check, Format, Lzma};
use crate::compress::checks::{self, StreamError};
use crate::{BytesToBytes, CodecError, Output, Scratch};

const MIB: u32 = 1 << 20;
/// By preset, the size of the dictionary.
const DICTIONARIES: [u32; 10] =
    [MIB / 4, MIB, 2 * MIB, 4 * MIB, 4 * MIB, 8 * MIB, 8 * MIB, 16 * MIB, 32 * MIB, 64 * MIB];

impl BytesToBytes for Lzma {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let stream = self.encoder(input.len() as u64).map_err(setup_error)?;
        output.read_from(XzEncoder::new_stream(input, stream))
    }

    fn decode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        let stream = self.decoder(output.size().max()).map_err(setup_error)?;
        output.read_from(XzDecoder::new_stream(&mut input, stream))?;
        Ok(checks::check_ended(input)?)
    }
}

impl Lzma {
    fn encoder(&self, len: u64) -> Result<Stream, stream::Error> {
        let check = match self.check {
            Check::None => stream::Check::None,
            Check::Crc32 => stream::Check::Crc32,
            Check::Crc64 => stream::Check::Crc64,
            Check::Sha256 => stream::Check::Sha256,
        };
        match self.format {
            Format::Auto | Format::Xz => Stream::new_stream_encoder(&self.chain(len)?, check),
            Format::Alone => Stream::new_lzma_encoder(&self.filters[0].lzma_options(len)?),
            Format::Raw => Stream::new_raw_encoder(&self.chain(len)?),
        }
    }

    fn decoder(&self, max_len: u64) -> Result<Stream, stream::Error> {
        // A header may ask for any dictionary, but no writer needs more than the metadata, the chunk
        // or the highest preset gives reason for. Twice that covers rounding and the decoder's state.
        let dictionaries = self.filters.iter().map(Filter::dictionary).chain(DICTIONARIES);
        let memory = dictionaries.map(u64::from).fold(max_len, u64::max).saturating_mul(2);
        match self.format {
            Format::Auto => Stream::new_auto_decoder(memory, CONCATENATED),
            Format::Xz => Stream::new_stream_decoder(memory, CONCATENATED),
            Format::Alone => Stream::new_lzma_decoder(memory),
            Format::Raw => Stream::new_raw_decoder(&self.chain(max_len)?),
        }
    }

    /// The filters for a chunk of at most `len` bytes.
    fn chain(&self, len: u64) -> Result<Filters, stream::Error> {
        let mut chain = Filters::new();
        for filter in &self.filters {
            let offset = filter.option("start_offset").unwrap_or(0).to_le_bytes();
            match filter.kind {
                Kind::Lzma1 => chain.lzma1(&filter.lzma_options(len)?),
                Kind::Lzma2 => chain.lzma2(&filter.lzma_options(len)?),
                Kind::Delta => {
                    chain.delta_properties(&[(filter.option("dist").unwrap_or(1) - 1) as u8])?
                }
                Kind::X86 => chain.x86_properties(&offset)?,
                Kind::PowerPc => chain.powerpc_properties(&offset)?,
                Kind::Ia64 => chain.ia64_properties(&offset)?,
                Kind::Arm => chain.arm_properties(&offset)?,
                Kind::ArmThumb => chain.arm_thumb_properties(&offset)?,
                Kind::Sparc => chain.sparc_properties(&offset)?,
                Kind::Arm64 => chain.arm64_properties(&offset)?,
                Kind::RiscV => chain.riscv_properties(&offset)?,
            };
        }
        Ok(chain)
    }
}

impl Filter {
    fn preset(&self) -> u32 {
        self.option("preset").unwrap_or(stream::PRESET_DEFAULT)
    }

    fn dictionary(&self) -> u32 {
        self.option("dict_size").unwrap_or(DICTIONARIES[(self.preset() & !EXTREME) as usize])
    }

    fn lzma_options(&self, len: u64) -> Result<LzmaOptions, stream::Error> {
        let mut options = LzmaOptions::new_preset(self.preset())?;
        // A dictionary longer than the chunk gains nothing, and costs ten times its size to set up.
        options.dict_size(len.clamp(MIN_DICTIONARY.into(), self.dictionary().into()) as u32);
        type Setter = fn(&mut LzmaOptions, u32) -> &mut LzmaOptions;
        let setters: [(&str, Setter); 7] = [
            ("lc", LzmaOptions::literal_context_bits),
            ("lp", LzmaOptions::literal_position_bits),
            ("pb", LzmaOptions::position_bits),
            ("nice_len", LzmaOptions::nice_len),
            ("depth", LzmaOptions::depth),
            ("mode", |options, mode| {
                options.mode(if mode == 1 { Mode::Fast } else { Mode::Normal })
            }),
            ("mf", |options, finder| options.match_finder(match_finder(finder))),
        ];
        for (name, set) in setters {
            if let Some(value) = self.option(name) {
                set(&mut options, value);
            }
        }
        Ok(options)
    }
}

fn match_finder(id: u32) -> MatchFinder {
    match id {
        0x03 => MatchFinder::HashChain3,
        0x04 => MatchFinder::HashChain4,
        0x12 => MatchFinder::BinaryTree2,
        0x13 => MatchFinder::BinaryTree3,
        _ => MatchFinder::BinaryTree4,
    }
}

fn setup_error(error: stream::Error) -> CodecError {
    match error {
        stream::Error::Mem => StreamError::NoMemory.into(),
        _ => CodecError::unsupported(format_args!("liblzma refuses these filters: {error}")),
    }
}
