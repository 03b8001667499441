//! One codec on a chunk of bytes.

use serde_json::{Value, json};
use zarr_codecs::{
    ByteSpec, BytesToBytes, ChunkSpec, CodecError, ElementsRef, Output, Pipeline, Registry,
    Scratch, Size, Source, Stage, Target, V2Chain, Window,
};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report};

/// What a codec is told about the length of its input.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    Known,
    /// As for strings, or after another compressor.
    Unknown,
}

pub(crate) const LENGTHS: [Length; 2] = [Length::Known, Length::Unknown];

/// Changes nothing, but hides the length from the next codec.
#[derive(Debug)]
struct HideLength;

impl BytesToBytes for HideLength {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.lend(input)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.lend(input)
    }
}

/// Binds v2 codecs to `len` elements.
pub(crate) fn bind_v2(
    codecs: &[Value],
    data_type: DataType,
    len: usize,
    report: &mut Report,
) -> zarr_json::Result<Pipeline> {
    let registry = Registry::default().with_v2("hide-length", |_| {
        Ok(Stage::bytes_to_bytes(HideLength, ByteSpec::opaque(Size::AtMost(1 << 40))))
    });
    let codecs: Vec<Json> = codecs.iter().map(Json::from).collect();
    let stored = StoredType::new(data_type, ByteOrder::Little);
    Pipeline::from_v2(
        &V2Chain::new(&stored, None, &codecs),
        &[len as u64],
        &registry,
        &Limits::default(),
        report,
    )
}

/// Binds `bytes` and then a v3 codec to `len` elements.
pub(crate) fn bind_v3(
    codec: &Value,
    data_type: DataType,
    len: usize,
    report: &mut Report,
) -> zarr_json::Result<Pipeline> {
    let codecs = json!([{"name": "bytes", "configuration": {"endian": "little"}}, codec]).into();
    let chunk = ChunkSpec::new(&[len as u64], FillValue::zero(&data_type));
    Pipeline::from_v3(&codecs, chunk, &Registry::default(), &Limits::default(), report)
}

/// A worker, whose contexts last from call to call as they do in use.
#[derive(Default)]
pub(crate) struct Worker(Scratch);

impl Worker {
    /// `codec` is v2's if it has an `id`, and otherwise v3's.
    fn bind(codec: &Value, len: usize, length: Length) -> Pipeline {
        let report = &mut Report::default();
        match length {
            _ if codec.get("id").is_none() => bind_v3(codec, DataType::UINT8, len, report),
            Length::Known => bind_v2(std::slice::from_ref(codec), DataType::UINT8, len, report),
            Length::Unknown => bind_v2(
                &[json!({"id": "hide-length"}), codec.clone()],
                DataType::UINT8,
                len,
                report,
            ),
        }
        .unwrap()
    }

    pub(crate) fn encode(&mut self, codec: &Value, data: &[u8]) -> Vec<u8> {
        let elements = ElementsRef::from_bytes(data, &DataType::UINT8).unwrap();
        let source = Source::new(Window::all(&[data.len() as u64]).unwrap(), elements).unwrap();
        let pipeline = Self::bind(codec, data.len(), Length::Known);
        pipeline.encode(None, &source, &mut self.0, |stored| stored.unwrap().to_vec()).unwrap()
    }

    pub(crate) fn decode(
        &mut self,
        codec: &Value,
        stored: &[u8],
        len: usize,
        length: Length,
    ) -> Result<Vec<u8>, CodecError> {
        let mut data = vec![0xAA; len];
        let target =
            Target::from_bytes(Window::all(&[len as u64]).unwrap(), &mut data, &DataType::UINT8)?;
        Self::bind(codec, len, length).decode(stored, target, &mut self.0)?;
        Ok(data)
    }

    #[track_caller]
    pub(crate) fn assert_reads(&mut self, codec: &Value, stored: &[u8], data: &[u8]) {
        for length in LENGTHS {
            let read = self.decode(codec, stored, data.len(), length);
            assert!(
                read.as_deref() == Ok(data),
                "{codec}, {} bytes, {length:?}: {:?}",
                data.len(),
                read.err()
            );
        }
    }

    /// Checks that `stored` is found damaged, with a message that contains `words`.
    #[track_caller]
    pub(crate) fn assert_refuses(&mut self, codec: &Value, stored: &[u8], len: usize, words: &str) {
        for length in LENGTHS {
            let Err(error) = self.decode(codec, stored, len, length) else {
                panic!("{codec} read {} damaged bytes, {length:?}", stored.len());
            };
            assert_eq!(error.kind(), zarr_codecs::CodecErrorKind::Damaged, "{codec}: {error}");
            assert!(error.to_string().contains(words), "{codec}, {length:?}: {error}");
        }
    }
}

/// Bytes that do not compress.
pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut next = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 56) as u8
    };
    (0..len).map(|_| next()).collect()
}

/// A slow wave of 32-bit floats, with noise in its low bits.
pub(crate) fn field(len: usize) -> Vec<u8> {
    let value = |(i, noise): (usize, u8)| {
        270.0 + ((i as f32 / 300.0).sin() * 640.0).round() / 64.0 + f32::from(noise / 8) / 64.0
    };
    noise(len.div_ceil(4))
        .into_iter()
        .enumerate()
        .map(value)
        .flat_map(f32::to_le_bytes)
        .take(len)
        .collect()
}

/// Rows of 16-bit labels, in runs that drift from row to row.
pub(crate) fn labels(len: usize) -> Vec<u8> {
    (0..len)
        .flat_map(|i| (((i % 128 + i / 384) / 37 + 256 * (i / 9000)) as u16).to_le_bytes())
        .take(len)
        .collect()
}
