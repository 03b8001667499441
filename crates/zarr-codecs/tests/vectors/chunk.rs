//! The codecs that a vector gives, bound to its chunk.

use serde_json::{Value, json};
use vector_harness::{bytes, canonical, items, lengths, memory, stored_type, to_hex};
use zarr_codecs::{
    ChunkSpec, CodecError, Elements, Pipeline, Registry, Scratch, Source, Target, V2Chain, Window,
};
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Error, Json, Limits, Report, Result};

pub(crate) struct Chunk(Pipeline);

impl Chunk {
    pub(crate) fn bind(given: &Value, report: &mut Report) -> Result<Self> {
        let stored = stored_type(given, &mut Report::default())?;
        let (shape, registry) = (lengths(&given["shape"]), Registry::default());
        if given.get("dtype").is_some() {
            let codecs: Vec<Json> = items(&given["codecs"]).iter().map(Json::from).collect();
            let chain = V2Chain::new(&stored, None, &codecs);
            return Pipeline::from_v2(&chain, &shape, &registry, &Limits::default(), report)
                .map(Self);
        }
        let fill = match given.get("fill_value") {
            Some(fill) => FillValue::from_scalar(&fill.into(), stored.data_type(), report)?,
            None => FillValue::zero(stored.data_type()),
        };
        let (codecs, chunk) = ((&given["codecs"]).into(), ChunkSpec::new(&shape, fill));
        Pipeline::from_v3(&codecs, chunk, &registry, &Limits::default(), report).map(Self)
    }

    /// The codecs of a v2 vector as the pipeline spells them: in v2, and in v3 if it can.
    pub(crate) fn respelled(&self, given: &Value) -> Result<Vec<Self>> {
        let (shape, data_type) = (&given["shape"], self.0.chunk().data_type().to_v3()?);
        let v2 = json!({"dtype": given["dtype"], "shape": shape, "codecs": self.0.to_v2()?});
        let v3 = |codecs| json!({"data_type": data_type, "shape": shape, "codecs": codecs});
        let forms = [v2].into_iter().chain(self.0.to_v3().map(v3));
        forms.map(|form| Self::bind(&form, &mut Report::default())).collect()
    }

    pub(crate) fn answer(&self, given: &Value) -> Result<Value> {
        let mut found = json!({});
        if let Some(stored) = given.get("decode") {
            found["decoded"] = self.decode(&bytes(stored))?;
        }
        if let Some(elements) = given.get("encode") {
            let stored = self.encode(elements)?;
            if let Some(decoded) = found.get("decoded") {
                assert_eq!(&self.decode(&stored)?, decoded, "what was encoded here");
            }
            found["encoded"] = to_hex(&stored);
        }
        Ok(found)
    }

    fn window(&self) -> Window {
        Window::all(self.0.chunk().shape()).unwrap()
    }

    pub(crate) fn decode(&self, stored: &[u8]) -> Result<Value> {
        let (data_type, count) = (self.0.chunk().data_type(), self.0.chunk().element_count());
        let mut elements = Elements::zeroed(data_type, count).unwrap();
        if data_type.size().is_some() {
            elements.bytes_mut().fill(0xAA);
        }
        let target = Target::new(self.window(), &mut elements).unwrap();
        self.0.decode(stored, target, &mut Scratch::default()).map_err(diagnosed)?;
        let mut all = Vec::new();
        for element in elements.view().iter() {
            if data_type.size().is_none() {
                all.extend((element.len() as u32).to_le_bytes());
            }
            all.extend(element);
        }
        Ok(canonical(data_type, &all))
    }

    fn encode(&self, hex: &Value) -> Result<Vec<u8>> {
        let data_type = self.0.chunk().data_type();
        let (all, mut elements) = (memory(data_type, hex), Elements::new(data_type));
        let mut rest = all.as_slice();
        while !rest.is_empty() {
            let size = data_type.size().unwrap_or_else(|| {
                u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap()) as usize
            });
            elements.push(rest.split_off(..size).unwrap()).unwrap();
        }
        let source = Source::new(self.window(), elements.view()).unwrap();
        let keep = |stored: Option<&[u8]>| stored.unwrap().to_vec();
        self.0.encode(None, &source, &mut Scratch::default(), keep).map_err(diagnosed)
    }
}

fn diagnosed(fault: CodecError) -> Error {
    Diagnostic::new(fault.rule(), fault.to_string()).into()
}
