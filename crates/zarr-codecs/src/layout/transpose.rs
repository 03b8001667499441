//! The `transpose` codec: axis `n` of the stored chunk is axis `order[n]` of the array.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/transpose/index.html>
//!
//! No element moves here. The pipeline reorders the axes of the window instead.
//! The plain version is `reference/transpose.rs`.

use serde_json::json;
use zarr_json::Result;

use crate::pipeline::Rearrangement;
use crate::{ChunkSpec, Dims, Setup, Stage, rules};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let setting = setup.required("order")?;
    let chunk = setup.array()?;
    let rank = chunk.shape().len();
    let order: Dims<usize> = match setting.as_str() {
        Some(letter @ ("C" | "F")) => {
            let message = format!("the order {letter:?} is an earlier spelling of a list of axes");
            setup.deviate(&setting, &rules::SETTING_SPELLING, message);
            if letter == "C" { (0..rank).collect() } else { (0..rank).rev().collect() }
        }
        _ => {
            let axes =
                setting.items()?.into_iter().map(|axis| axis.lenient_integer(setup.report()));
            zarr_json::collect_all(axes)?.into()
        }
    };
    if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
        let message = format!("the order must name each of the chunk's {rank} axes once, from 0");
        return Err(setting.diagnose(&rules::TRANSPOSE_ORDER, message).into());
    }
    Ok(stage(&chunk, order))
}

pub(crate) fn stage(chunk: &ChunkSpec, order: Dims<usize>) -> Stage {
    let shape: Dims = order.iter().map(|&axis| chunk.shape()[axis]).collect();
    let spelling = json!({"name": "transpose", "configuration": {"order": order[..]}});
    Stage::rearranging(Rearrangement::Transpose(order), chunk.with_shape(&shape))
        .spelled_v3(spelling)
}
