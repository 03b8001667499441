//! `transpose`: <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/transpose/index.html>

use super::codec::{Codec, Element, Error, Representation, Result, Settings};
use super::codec::{flat_index, integers, positions, require};

/// Encodes an array `A` as an array `B`.
#[derive(Debug)]
pub(super) struct Transpose {
    order: Vec<usize>,
    a_shape: Vec<usize>,
    b_shape: Vec<usize>,
}

pub(super) fn new(settings: &mut Settings, array: &mut Representation) -> Result<Box<Transpose>> {
    // [transpose.order-explicit]
    let order = integers(settings.remove("order")).ok_or(Error("order must be a list of axes"))?;
    // [transpose.order]
    let rank = array.shape.len();
    let is_permutation = order.len() == rank && (0..rank).all(|axis| order.contains(&axis));
    require(is_permutation, "order must name each axis once")?;
    // [transpose.format] B_shape[i] = A_shape[order[i]]
    let a_shape = array.shape.clone();
    array.shape = order.iter().map(|&axis| a_shape[axis]).collect();
    Ok(Box::new(Transpose { order, a_shape, b_shape: array.shape.clone() }))
}

impl Transpose {
    // [transpose.format] B[B_pos] = A[A_pos], where B_pos[i] = A_pos[order[i]]
    fn index_in_b(&self, a_pos: &[usize]) -> usize {
        let b_pos: Vec<usize> = self.order.iter().map(|&axis| a_pos[axis]).collect();
        flat_index(&b_pos, &self.b_shape)
    }
}

impl Codec<Vec<Element>, Vec<Element>> for Transpose {
    fn encode(&self, a: Vec<Element>) -> Result<Vec<Element>> {
        let mut b = vec![Element::new(); a.len()];
        for (a_pos, element) in positions(&self.a_shape).zip(a) {
            b[self.index_in_b(&a_pos)] = element;
        }
        Ok(b)
    }

    fn decode(&self, b: Vec<Element>) -> Result<Vec<Element>> {
        Ok(positions(&self.a_shape).map(|a_pos| b[self.index_in_b(&a_pos)].clone()).collect())
    }
}
