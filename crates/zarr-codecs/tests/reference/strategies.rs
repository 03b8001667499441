//! Random chains of the reference's codecs, chunks for them, and windows onto those.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use zarr_codecs::reference::Element;
use zarr_codecs::{Indices, Window};
use zarr_dtype::{DataType, Field, Kind, Rounding};

use crate::{codec, combinations};

/// A chunk, and the codecs to take it through.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) data_type: DataType,
    pub(crate) shape: Vec<u64>,
    pub(crate) codecs: Value,
    pub(crate) fill: Element,
    pub(crate) elements: Vec<Element>,
}

pub(crate) fn cases() -> impl Strategy<Value = Case> {
    let fields = [Field::new("a", DataType::UINT8), Field::new("b", DataType::INT32)];
    let names = "bool uint8 int4 uint32 int32 int64 float32 float64 complex64 r24 <U2 string bytes";
    let types = names.split(' ').map(|name| name.parse().unwrap());
    let types: Vec<DataType> = types.chain(DataType::structure(fields)).collect();
    let shapes = prop_oneof![
        6 => vec(select(&[1_u64, 2, 3, 4, 6][..]), 0..4),
        // Long enough for the tiles of a transposition.
        1 => select(vec![vec![18, 34], vec![66, 2, 8]]),
    ];
    (select(types), shapes).prop_flat_map(|(data_type, shape)| {
        let count = shape.iter().product::<u64>() as usize;
        let element = elements(&data_type);
        let chain = chains(&data_type, shape.clone(), 2);
        let parts = (
            chain,
            element.clone(),
            vec((element, 0.0..1.0), count),
            select(&[0.0, 0.5, 0.95, 1.0][..]),
        );
        parts.prop_map(move |(codecs, fill, elements, share_of_fill)| {
            let or_fill = |(it, dice)| if dice < share_of_fill { fill.clone() } else { it };
            let elements = elements.into_iter().map(or_fill).collect();
            Case { data_type: data_type.clone(), shape: shape.clone(), codecs, fill, elements }
        })
    })
}

/// Whether [`chains`] scales this type. Its [`elements`] are then small whole numbers, so that
/// scaling loses nothing.
fn is_scaled(data_type: &DataType) -> bool {
    [DataType::INT32, DataType::INT64, DataType::FLOAT32].contains(data_type)
}

pub(crate) fn elements(data_type: &DataType) -> BoxedStrategy<Element> {
    let size = data_type.size().unwrap_or(0);
    let of_bits = move |bits: u64| bits.to_le_bytes()[..size].to_vec();
    match data_type.kind() {
        Kind::Int(format) if is_scaled(data_type) => {
            (-999..999_i128).prop_map(move |it| of_bits(format.wrap(it))).boxed()
        }
        Kind::Float(format) if is_scaled(data_type) => (-999..999_i128)
            .prop_map(move |it| of_bits(format.encode_integer(it, Rounding::NearestEven).unwrap()))
            .boxed(),
        Kind::Int(format) => any::<i128>().prop_map(move |it| of_bits(format.wrap(it))).boxed(),
        Kind::Bool => vec(0..2_u8, 1).boxed(),
        Kind::String => {
            vec(any::<char>(), 0..8).prop_map(|it| String::from_iter(it).into()).boxed()
        }
        Kind::Bytes => vec(any::<u8>(), 0..30).boxed(),
        _ => vec(any::<u8>(), size).boxed(),
    }
}

/// Chains for a chunk of this shape, with shards nested up to `depth` deep.
fn chains(data_type: &DataType, shape: Vec<u64>, depth: u32) -> BoxedStrategy<Value> {
    let data_type = data_type.clone();
    let order = Just(Vec::from_iter(0..shape.len())).prop_shuffle();
    let transpose = order.prop_map(|order| codec("transpose", json!({"order": order})));
    let scale = (1..9, select(&[2, 4][..])).prop_map(|(offset, scale)| {
        codec("scale_offset", json!({"offset": offset, "scale": scale}))
    });
    let filter = if is_scaled(&data_type) {
        prop_oneof![transpose, scale].boxed()
    } else {
        transpose.boxed()
    };
    let chain = (vec(filter, 0..3), select(&[0, 0, 0, 1, 2][..])).prop_flat_map(
        move |(filters, checksums)| {
            let orders = filters.iter().filter_map(|it| it["configuration"].get("order"));
            let shape = orders.fold(shape.clone(), |shape, order| {
                vector_harness::lengths(order).iter().map(|&axis| shape[axis as usize]).collect()
            });
            serializers(&data_type, shape, depth).prop_map(move |serializer| {
                [filters.clone(), vec![serializer], vec![json!("crc32c"); checksums]]
                    .concat()
                    .into()
            })
        },
    );
    chain.boxed()
}

fn serializers(data_type: &DataType, shape: Vec<u64>, depth: u32) -> BoxedStrategy<Value> {
    let plain = select(match data_type.kind() {
        Kind::String => vec![json!("vlen-utf8")],
        Kind::Bytes => vec![json!("vlen-bytes")],
        _ => ["little", "big"].map(|endian| codec("bytes", json!({"endian": endian}))).into(),
    });
    if depth == 0 {
        return plain.boxed();
    }
    let divisors =
        |&length: &u64| select(Vec::from_iter((1..=length).filter(|it| length % it == 0)));
    let (inner_shapes, data_type) = (Vec::from_iter(shape.iter().map(divisors)), data_type.clone());
    let sharded = inner_shapes.prop_flat_map(move |inner| {
        let index_shape = shape.iter().zip(&inner).map(|(outer, inner)| outer / inner).chain([2]);
        let index = chains(&DataType::UINT64, index_shape.collect(), 0);
        let parts = (chains(&data_type, inner.clone(), depth - 1), index, select(&["start", "end"][..]));
        parts.prop_map(move |(codecs, index, location)| {
            let settings = json!({
                "chunk_shape": inner, "codecs": codecs, "index_codecs": index, "index_location": location,
            });
            codec("sharding_indexed", settings)
        })
    });
    prop_oneof![1 => plain, 2 => sharded].boxed()
}

/// A window onto an array of this shape, and the position of each of its elements in turn.
pub(crate) fn windows(shape: Vec<u64>) -> impl Strategy<Value = (Window, Vec<Vec<u64>>)> {
    let along = |&length: &u64| {
        let run = (0..length, prop_oneof![-2..0_i64, 1..3_i64], 1..=length).prop_map(
            move |(first, step, most)| {
                let room = if step > 0 { length - first } else { first + 1 };
                Indices::Run { first, step, count: room.div_ceil(step.unsigned_abs()).min(most) }
            },
        );
        prop_oneof![3 => Just(Indices::range(0..length)), 3 => run, 1 => vec(0..length, 0..5).prop_map(Indices::List)]
    };
    let listed = |indices: &Indices| match *indices {
        Indices::Run { first, step, count } => {
            (0..count as i64).map(|n| first.wrapping_add_signed(n * step)).collect()
        }
        Indices::List(ref list) => list.clone(),
        _ => unreachable!(),
    };
    let axes = Vec::from_iter(shape.iter().map(along));
    let points = vec(Vec::from_iter(shape.iter().map(|&length| 0..length)), 0..9);
    (axes, prop::option::weighted(0.2, points)).prop_map(move |(axes, points)| match points {
        Some(points) => (Window::points(&shape, &points).unwrap(), points),
        None => (Window::new(&shape, axes.clone()).unwrap(), combinations(axes.iter().map(listed))),
    })
}
