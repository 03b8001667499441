//! What version 2 has in place of a version 3 array's codecs.

use serde_json::Value;
use zarr_array::DataType;
use zarr_array::create::checksum::v2_codec;
use zarr_dtype::{ByteOrder, StoredType};

/// How the chunks of a version 2 array are encoded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct V2Encoding {
    pub(crate) stored: StoredType,
    pub(crate) is_fortran_order: bool,
    /// The filters and then the compressor.
    pub(crate) chain: Vec<Value>,
}

impl V2Encoding {
    /// The counterparts of conforming version 3 `codecs`, without sharding.
    ///
    /// Version 2 may lack one of them, which binding them will tell. It has only two orders of axes,
    /// so the bytes may differ too.
    pub(crate) fn like(codecs: &[Value], data_type: &DataType) -> Self {
        let (mut order, mut is_fortran_order, mut chain) = (ByteOrder::Little, false, Vec::new());
        for codec in codecs {
            let settings = &codec["configuration"];
            match codec["name"].as_str() {
                Some("bytes") if settings["endian"] == "big" => order = ByteOrder::Big,
                Some("bytes") => {}
                Some("transpose") => {
                    let axes = settings["order"].as_array().into_iter().flatten();
                    is_fortran_order = axes.rev().map(Value::as_u64).is_sorted();
                }
                _ => chain.push(v2_codec(codec)),
            }
        }
        Self { stored: StoredType::new(data_type.clone(), order), is_fortran_order, chain }
    }
}
