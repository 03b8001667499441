//! What a node uses, in the tags that conformance cases carry.

use zarr_dtype::{DataType, Kind};
use zarr_json::{Extension, Json};
use zarr_meta::{
    ArrayMetadata, ChunkKeyEncoding, Codecs, Format, NodeDocument, NodeKind, Separator, V2Codecs,
};

/// A tag of the form `kind:name`, and the JSON that shows it.
pub(super) struct Feature {
    pub(super) tag: String,
    pub(super) at: Option<Json>,
}

impl Feature {
    pub(super) fn new(tag: impl Into<String>, at: Option<Json>) -> Self {
        Self { tag: tag.into(), at }
    }
}

pub(super) fn format_name(format: Format) -> &'static str {
    match format {
        Format::V2 => "v2",
        Format::V3 => "v3",
        _ => "draft",
    }
}

/// The tags of all that `array` uses.
pub(crate) fn feature_tags(array: &ArrayMetadata) -> Vec<String> {
    of_node(array.document(), Some(array)).into_iter().map(|feature| feature.tag).collect()
}

pub(super) fn of_node(document: &NodeDocument, array: Option<&ArrayMetadata>) -> Vec<Feature> {
    let mut features = Features { json: document.json(), found: Vec::new() };
    features.member(format!("format:{}", format_name(document.format())), &["zarr_format"]);
    if document.kind() == NodeKind::Group {
        features.member("store:hierarchy", &[]);
    }
    if document.attributes().as_members().is_some_and(|members| !members.is_empty()) {
        features.member("store:attributes", &["attributes"]);
    }
    array.inspect(|array| features.array(array));
    features.found
}

struct Features<'a> {
    json: &'a Json,
    found: Vec<Feature>,
}

impl Features<'_> {
    /// Adds a feature that the first of these members shows.
    fn member(&mut self, tag: impl Into<String>, names: &[&str]) {
        self.found.push(Feature::new(tag, names.iter().find_map(|name| self.json.get(name))));
    }

    fn at(&mut self, tag: impl Into<String>, json: &Json) {
        self.found.push(Feature::new(tag, Some(json.clone())));
    }

    fn array(&mut self, array: &ArrayMetadata) {
        self.data_type(array.data_type());
        self.shape(array);
        self.keys(array.key_encoding());
        self.json.get("fill_value").inspect(|fill| self.fill(fill));
        if array.dimension_names().is_some() {
            self.member("store:dimension-names", &["dimension_names"]);
        }
        match array.codecs() {
            Codecs::V2(codecs) => self.v2_codecs(codecs),
            Codecs::V3(codecs) => {
                let is_regular = array.grid().regular_shape().is_some();
                let grid = if is_regular { "grid:regular" } else { "grid:rectilinear" };
                self.member(grid, &["chunk_grid"]);
                self.v3_codecs(codecs, false);
            }
            _ => {}
        }
    }

    fn data_type(&mut self, data_type: &DataType) {
        let name = match data_type.kind() {
            Kind::Raw(_) => "raw".into(),
            Kind::List(_) | Kind::Json | Kind::Object => "object".into(),
            _ => data_type.name(),
        };
        self.member(format!("type:{name}"), &["data_type", "dtype"]);
        if has_sub_array(data_type) {
            self.member("type:sub-array", &["data_type", "dtype"]);
        }
    }

    fn shape(&mut self, array: &ArrayMetadata) {
        let (shape, grid) = (array.shape(), array.grid());
        let overhangs = |(axis, &length): (usize, &u64)| {
            grid.extent(axis, grid.locate(axis, length - 1)).end > length
        };
        if shape.is_empty() {
            self.member("shape:scalar", &["shape"]);
        } else if shape.contains(&0) {
            self.member("shape:empty", &["shape"]);
        } else if shape.iter().enumerate().any(overhangs) {
            self.member("chunks:overhanging", &["chunk_grid", "chunks"]);
        }
    }

    fn keys(&mut self, encoding: ChunkKeyEncoding) {
        let name = if matches!(encoding, ChunkKeyEncoding::V2(_)) { "v2" } else { "default" };
        let separator = if encoding.separator() == Separator::Dot { "dot" } else { "slash" };
        let members = ["chunk_key_encoding", "dimension_separator"];
        self.member(format!("keys:{name}-{separator}"), &members);
    }

    fn fill(&mut self, fill: &Json) {
        for part in fill.as_items().unwrap_or_else(|| vec![fill.clone()]) {
            match part.as_str().unwrap_or(part.text()) {
                _ if part.is_null() => self.at("fill:null", &part),
                "NaN" => self.at("fill:nan", &part),
                "Infinity" | "-Infinity" => self.at("fill:infinity", &part),
                text if text.starts_with("0x") => self.at("fill:hex", &part),
                _ => {}
            }
        }
    }

    fn v3_codecs(&mut self, codecs: &Json, is_in_shard: bool) {
        for codec in codecs.as_items().iter().flatten().flat_map(Extension::from_v3) {
            self.codec(&codec);
            if let Some(endian) = codec.setting("endian").filter(|it| it.as_str() == Some("big")) {
                self.at("endian:big", &endian);
            }
            let is_shard = codec.name() == "sharding_indexed";
            if is_shard {
                let location = codec.setting("index_location");
                let word = location.as_ref().and_then(Json::as_str).unwrap_or("end");
                self.at(
                    format!("sharding:index-{word}"),
                    location.as_ref().unwrap_or(codec.json()),
                );
                if is_in_shard {
                    self.at("sharding:nested", codec.json());
                }
            }
            for inner in ["codecs", "index_codecs"].iter().filter_map(|name| codec.setting(name)) {
                self.v3_codecs(&inner, is_in_shard || is_shard);
            }
        }
    }

    fn v2_codecs(&mut self, codecs: &V2Codecs) {
        if codecs.is_fortran_order() {
            self.member("order:f", &["order", "chunk_memory_layout"]);
        }
        if codecs.stored_type().to_v2().is_ok_and(|dtype| dtype.to_string().contains("\">")) {
            self.member("endian:big", &["dtype", "data_type"]);
        }
        if codecs.chunks_per_shard().is_some() {
            self.member("sharding:transformer", &["storage_transformers"]);
        }
        codecs.chain().iter().flat_map(Extension::from_v2).for_each(|codec| self.codec(&codec));
    }

    fn codec(&mut self, codec: &Extension) {
        let json = codec.json();
        let name = json.get("id").or(json.get("name")).unwrap_or(json.clone());
        self.at(format!("codec:{}", codec.name()), &name);
        if codec.name() == "blosc" {
            let setting = |name| codec.setting(name).unwrap_or(json.clone());
            let (cname, shuffle) = (setting("cname"), setting("shuffle"));
            self.at(format!("blosc:{}", cname.as_str().unwrap_or("lz4")), &cname);
            let word = shuffle.as_str().or(shuffle.as_number()).unwrap_or_default();
            let word = match word.to_ascii_lowercase().as_str() {
                "-1" => "autoshuffle",
                "0" | "none" | "noshuffle" => "noshuffle",
                "2" | "bit" | "bitshuffle" => "bitshuffle",
                _ => "shuffle",
            };
            self.at(format!("blosc:{word}"), &shuffle);
        }
    }
}

fn has_sub_array(data_type: &DataType) -> bool {
    let Kind::Struct(fields) = data_type.kind() else { return false };
    fields.iter().any(|field| !field.shape().is_empty() || has_sub_array(field.data_type()))
}
