//! Whether two elements are equal, and if not, how far apart.

use std::cmp::Ordering;

use zarr_array::{Error, Result, Value};
use zarr_dtype::{DataType, Field, Kind};
use zarr_json::{Json, Limits, Report};

use super::metadata::is_same;

/// How far apart two numbers may be and still count as equal.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tolerance {
    pub(super) absolute: f64,
    pub(super) relative: f64,
}

/// How two elements compare. A worse verdict is greater.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Verdict {
    Equal,
    /// They differ, and not by any amount, as strings do or NaN and a number.
    Unlike,
    Apart(Gap),
}

/// The distance between two numbers, which is exact if both are whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gap {
    Whole(i128),
    Real(f64),
}

impl Verdict {
    pub(super) fn is_equal(self) -> bool {
        self == Self::Equal
    }
}

impl Gap {
    fn to_f64(self) -> f64 {
        match self {
            Self::Whole(gap) => gap as f64,
            Self::Real(gap) => gap,
        }
    }
}

impl PartialOrd for Gap {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(own), Self::Whole(other)) => own.partial_cmp(other),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl Tolerance {
    pub(super) fn check(self) -> Result<()> {
        match [self.absolute, self.relative]
            .into_iter()
            .find(|it| !(0.0..f64::INFINITY).contains(it))
        {
            Some(bad) => {
                Err(Error::usage(format_args!("a tolerance of {bad} is negative or not finite")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn compare(self, left: &Value, right: &Value) -> Verdict {
        let equal_if = |is_equal| if is_equal { Verdict::Equal } else { Verdict::Unlike };
        match (left, right) {
            (Value::Float(left), Value::Float(right)) => self.floats(left.to_f64(), right.to_f64()),
            (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
                match whole(left).zip(whole(right)) {
                    Some((left, right)) => {
                        self.comparer(Gap::Whole((left - right).abs()), right as f64)
                    }
                    None => self.floats(parts(left).0, parts(right).0),
                }
            }
            (Value::Complex(..), _) | (_, Value::Complex(..)) => {
                let ((a, b), (c, d)) = (parts(left), parts(right));
                self.comparer(Gap::Real(distance(a, c).hypot(distance(b, d))), c.hypot(d))
            }
            (Value::Record(left), Value::Record(right)) if left.len() == right.len() => {
                self.worst(left.iter().zip(right).map(|(left, right)| (&left.1, &right.1)))
            }
            (Value::List(left), Value::List(right)) if left.len() == right.len() => {
                self.worst(left.iter().zip(right))
            }
            (Value::Json(left), Value::Json(right)) => equal_if(
                parse(left).zip(parse(right)).map_or(left == right, |(l, r)| is_same(&l, &r)),
            ),
            _ => equal_if(left == right),
        }
    }

    #[inline]
    pub(super) fn floats(self, left: f64, right: f64) -> Verdict {
        self.comparer(Gap::Real(distance(left, right)), right)
    }

    #[inline]
    fn comparer(self, gap: Gap, right: f64) -> Verdict {
        let allowed =
            self.absolute + if right.is_finite() { self.relative * right.abs() } else { 0.0 };
        match gap {
            Gap::Whole(gap) if gap <= allowed as i128 => Verdict::Equal,
            Gap::Real(gap) if gap <= allowed && gap.is_finite() => Verdict::Equal,
            Gap::Real(gap) if gap.is_nan() => Verdict::Unlike,
            gap => Verdict::Apart(gap),
        }
    }

    fn worst<'a>(self, pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Verdict {
        let verdicts = pairs.map(|(left, right)| self.compare(left, right));
        verdicts.fold(Verdict::Equal, |worst, next| if next > worst { next } else { worst })
    }
}

/// 0 between two NaNs or like infinities, and NaN between a NaN and a number.
#[inline]
fn distance(left: f64, right: f64) -> f64 {
    if left == right || left.is_nan() && right.is_nan() { 0.0 } else { (left - right).abs() }
}

/// The number as an integer, if it is one that is near enough to 64 bits to need exactness.
fn whole(number: &Value) -> Option<i128> {
    match number {
        Value::Int(number) => Some(*number),
        _ => number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e30).map(|it| it as i128),
    }
}

fn parts(number: &Value) -> (f64, f64) {
    match number {
        Value::Complex(re, im) => (re.to_f64(), im.to_f64()),
        _ => (number.as_f64().unwrap_or(f64::NAN), 0.0),
    }
}

fn parse(text: &str) -> Option<Json> {
    Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default()).ok()
}

/// Whether an element of one type can equal an element of the other.
pub(super) fn are_comparable(left: &DataType, right: &DataType) -> bool {
    use Kind::*;
    let are_alike = |(left, right): (&Field, &Field)| {
        (left.name(), left.shape()) == (right.name(), right.shape())
            && are_comparable(left.data_type(), right.data_type())
    };
    match (left.kind(), right.kind()) {
        (Int(_) | Float(_), Int(_) | Float(_))
        | (Complex(_), Complex(_))
        | (String | FixedUtf32(_) | Json, String | FixedUtf32(_) | Json)
        | (Bytes | FixedBytes(_) | Raw(_), Bytes | FixedBytes(_) | Raw(_)) => true,
        (Struct(left), Struct(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(are_alike)
        }
        (List(left), List(right)) => are_comparable(left, right),
        _ => left == right,
    }
}
