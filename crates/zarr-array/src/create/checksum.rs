//! What a codec's metadata says, in the form of either format: its name, and whether it lets a
//! reader notice damage.

use serde_json::{Value, json};

use crate::Format;

const CHECKSUMS: [&str; 5] = ["adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3"];

/// A codec's name in either format, as version 2 would have it.
pub fn codec_id(codec: &Value) -> &str {
    let name = codec.get("id").unwrap_or(&codec["name"]).as_str().unwrap_or_default();
    name.strip_prefix("numcodecs.").unwrap_or(name)
}

/// A version 3 codec's settings, under the id that version 2 would know it by.
pub fn v2_codec(codec: &Value) -> Value {
    let mut settings = codec["configuration"].clone();
    settings["id"] = codec_id(codec).into();
    settings
}

/// Whether a codec does nothing but add a checksum.
pub fn is_checksum(codec: &Value) -> bool {
    CHECKSUMS.contains(&codec_id(codec))
}

/// Whether a codec's metadata says that it stores a checksum of all that it is given.
pub fn has_checksum(codec: &Value) -> bool {
    const XZ_FORMATS: [u64; 2] = [0, 1];
    let settings = codec.get("configuration").unwrap_or(codec);
    match codec_id(codec) {
        "bz2" | "gzip" | "zlib" => true,
        "imagecodecs_bz2"
        | "imagecodecs_checksum"
        | "imagecodecs_gzip"
        | "imagecodecs_lzma"
        | "imagecodecs_png"
        | "imagecodecs_spng"
        | "imagecodecs_zlib"
        | "imagecodecs_zlibng" => true,
        "imagecodecs_deflate" | "imagecodecs_isal" => settings["raw"] != true,
        "lzma" => {
            settings["format"].as_u64().is_none_or(|format| XZ_FORMATS.contains(&format))
                && settings["check"] != 0
        }
        "zstd" => settings["checksum"] == true,
        _ => is_checksum(codec),
    }
}

/// The checksum codec that the most readers of `format` have, in its version 2 form.
pub(super) fn usual_checksum(format: Format) -> Value {
    json!({"id": if format == Format::V3 { "crc32c" } else { "crc32" }})
}

/// Sets whether the metadata of `codec` asks for a checksum, if it is zstd.
pub fn set_zstd_checksum(codec: &mut Value, is_on: bool) {
    match codec_id(codec) {
        "zstd" if codec.get("id").is_some() => codec["checksum"] = is_on.into(),
        "zstd" => codec["configuration"]["checksum"] = is_on.into(),
        _ => {}
    }
}
