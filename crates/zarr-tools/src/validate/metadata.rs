//! Every problem in one node's documents, including those that an earlier one would hide.

use std::collections::HashSet;

use zarr_array::hierarchy::Site;
use zarr_array::{Array, Config, Error, Node};
use zarr_codecs::{ChunkSpec, Pipeline, V2Chain, rules as codec_rules};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Json, Report};
use zarr_meta::{Format, NodeDocument, NodeKind};

use super::finding::diagnostics_of;
use crate::rules;

/// A node in one format, as far as it could be understood.
pub(super) struct ParsedNode {
    pub(super) format: Format,
    /// Unknown if a `zarr.json` does not say.
    pub(super) kind: Option<NodeKind>,
    pub(super) document: Option<NodeDocument>,
    /// The array, if it is one and its metadata is sound.
    pub(super) array: Option<Array>,
    pub(super) report: Report,
}

impl ParsedNode {
    pub(super) fn new(format: Format, kind: Option<NodeKind>) -> Self {
        Self { format, kind, document: None, array: None, report: Report::default() }
    }

    /// The value, or else nothing and the error's diagnostics in the report.
    pub(super) fn salvage<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.report.extend(diagnostics_of(&error.into()))).ok()
    }

    /// Checks all of `document` but its kind and attributes, which have been.
    pub(super) async fn check(&mut self, site: &Site, document: NodeDocument) {
        let config = site.config();
        if document.kind() == NodeKind::Group {
            let group = document.group(&mut self.report);
            self.salvage(group);
        } else {
            let node = Node::unsaved(site.clone(), document.clone()).with_writer_known().await;
            self.array = self.salvage(node.into_array());
            match &self.array {
                Some(array) => {
                    self.report.extend(array.node().report().clone());
                    self.report.extend(key_findings(array, array.sample_keys().await));
                }
                None => {
                    // The faults are known by now, but not the deviations beside them.
                    _ = document.array(config.types(), config.limits(), &mut self.report);
                    check_codecs_alone(&document, config, &mut self.report);
                }
            }
        }
        (self.kind, self.document) = (Some(document.kind()), Some(document));
    }

    /// Takes the diagnostics, each once, in the order of their documents' text.
    pub(super) fn take_report(&mut self) -> Vec<Diagnostic> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = std::mem::take(&mut self.report).into_iter().collect();
        found.retain(|it| {
            let key = it.key().map(str::to_owned);
            seen.insert((it.rule().code(), key, it.span(), it.message().to_owned()))
        });
        let start = |it: &Diagnostic| it.span().map(|span| span.start);
        found.sort_by(|a, b| (a.key(), start(a)).cmp(&(b.key(), start(b))));
        found
    }
}

/// What a look at the keys of `array`, which had this `outcome`, has shown.
pub(super) fn key_findings(array: &Array, outcome: zarr_array::Result<()>) -> Vec<Diagnostic> {
    let nested = array.deviations().filter(|it| it.rule() == &rules::CHUNK_KEYS_NESTED).cloned();
    // A store that fails is reported where its keys are needed.
    let faults = outcome.err().into_iter().flat_map(|error| error.diagnostics());
    nested.chain(faults.filter(|it| it.rule() == &rules::CHUNK_KEYS_CONFLICT)).collect()
}

/// Codecs are bound only to sound metadata, so a bad fill value would hide an unknown codec. This
/// binds them to what can be made out, with stand-ins for the rest.
fn check_codecs_alone(document: &NodeDocument, config: &Config, report: &mut Report) {
    let (json, limits, unheeded) = (document.json(), config.limits(), &mut Report::default());
    let known_shape = chunk_shape(json).filter(|shape| shape.len() <= limits.rank());
    let shape = known_shape.as_deref().unwrap_or(&[1]);
    let (is_type_known, bound) = match (document.format(), json.get("codecs")) {
        (Format::V3, Some(codecs)) if codecs.as_items().is_some_and(|list| !list.is_empty()) => {
            let data_type = (json.get("data_type"))
                .and_then(|name| DataType::from_v3(&name, config.types(), limits, unheeded).ok());
            let fill = FillValue::zero(data_type.as_ref().unwrap_or(&DataType::UINT8));
            let chunk = ChunkSpec::new(shape, fill);
            (
                data_type.is_some(),
                Pipeline::from_v3(&codecs, chunk, config.codecs(), limits, report),
            )
        }
        (Format::V2, _) => {
            let mut codecs = json.get("filters").and_then(|it| it.as_items()).unwrap_or_default();
            codecs.extend(json.get("compressor").filter(Json::is_object));
            let stored = json.get("dtype").and_then(|dtype| {
                StoredType::from_v2(&dtype, limits, unheeded).ok().filter(|it| it.size().is_some())
            });
            let stand_in = StoredType::new(DataType::UINT8, ByteOrder::Little);
            let chain = V2Chain::new(stored.as_ref().unwrap_or(&stand_in), None, &codecs);
            (stored.is_some(), Pipeline::from_v2(&chain, shape, config.codecs(), limits, report))
        }
        _ => return,
    };
    let Err(faults) = bound.map_err(|faults| faults.in_key(json.key())) else { return };
    let owed_to_fill = [&codec_rules::FILL_NOT_SCALABLE, &codec_rules::FILL_NOT_CASTABLE];
    let certain = [&codec_rules::CODEC_UNKNOWN, &codec_rules::SETTING_UNKNOWN];
    let holds = |fault: &&Diagnostic| match is_type_known && known_shape.is_some() {
        true => !owed_to_fill.contains(&fault.rule()),
        false => certain.contains(&fault.rule()),
    };
    report.extend(faults.diagnostics().iter().filter(holds).cloned());
}

/// The shape of a regular grid's chunks, if it is sound.
fn chunk_shape(json: &Json) -> Option<Vec<u64>> {
    let in_grid = || json.get("chunk_grid")?.get("configuration")?.get("chunk_shape");
    let lengths = json.get("chunks").or_else(in_grid)?.as_items()?;
    let positive = |length: &Json| length.integer().ok().filter(|&length: &u64| length > 0);
    let fits = lengths.len() == json.get("shape")?.as_items()?.len();
    lengths.iter().map(positive).collect::<Option<_>>().filter(|_| fits)
}
