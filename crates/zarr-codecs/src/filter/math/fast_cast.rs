//! [`Cast`] without branches.
//!
//! A block is widened to `f64`, adjusted there by one short pass for each setting, and narrowed.
//! That takes one loop for each type, not one for each pair of types and settings.

use std::cell::RefCell;

use zarr_dtype::{FloatFormat, IntFormat, Rounding};

use super::simd::{map, with_integer};
use super::{BLOCK, Cast, Format, OutOfRange};

/// Adding this to a whole number below [`LIMIT`] in magnitude leaves it in the low bits, in two's
/// complement. AVX2 has no other way between floats and 64-bit integers.
const SHIFT: f64 = (3_u64 << 51) as f64;
const LIMIT: i64 = (1 << 51) - 1;

/// Each override costs a pass, so past this many the plain form's lookup is quicker.
const MAX_OVERRIDES: usize = 16;

thread_local! {
    /// Kept from block to block, since clearing them would take as long as a pass.
    static LANES: RefCell<[[f64; BLOCK]; 2]> = const { RefCell::new([[0.0; BLOCK]; 2]) };
}

pub(super) fn cast(cast: &Cast, input: &[u8], output: &mut [u8]) -> bool {
    let count = input.len() / cast.from.size();
    LANES.with_borrow_mut(|buffers| {
        let [held, spare] = buffers.each_mut().map(|it| bytemuck::cast_slice_mut(&mut it[..count]));
        let mut lanes = Lanes { held, spare };
        widen(cast.from, input, lanes.held)
            && lanes.apply_overrides(cast)
            && match cast.to {
                Format::Int(format) => lanes.narrow_to_integers(cast, format, output),
                Format::Float(format) => lanes.narrow_to_floats(cast, format, output),
            }
    })
}

fn widen(from: Format, input: &[u8], lanes: &mut [u8]) -> bool {
    let exactly = |x: i64| f64::from_bits(SHIFT.to_bits().wrapping_add_signed(x)) - SHIFT;
    match from {
        Format::Int(IntFormat::INT64) => {
            map(input, lanes, |x: i64| (exactly(x), (-LIMIT..=LIMIT).contains(&x)))
        }
        Format::Int(IntFormat::UINT64) => {
            map(input, lanes, |x: u64| (exactly(x as i64), x <= LIMIT as u64))
        }
        Format::Int(format) => {
            with_integer!(format, T => map(input, lanes, |x: T| (x as f64, true)), else false)
        }
        Format::Float(FloatFormat::FLOAT32) => map(input, lanes, |x: f32| (f64::from(x), true)),
        Format::Float(FloatFormat::FLOAT64) => map(input, lanes, |x: f64| (x, true)),
        Format::Float(_) => false,
    }
}

/// A block of `f64`, and room for the next pass over it.
struct Lanes<'a> {
    held: &'a mut [u8],
    spare: &'a mut [u8],
}

impl Lanes<'_> {
    fn adjust(&mut self, each: impl Fn(f64) -> f64) {
        map(self.held, self.spare, move |x| (each(x), true));
        std::mem::swap(&mut self.held, &mut self.spare);
    }

    /// Puts each result in its value's place, where the later passes leave it as it is.
    fn apply_overrides(&mut self, cast: &Cast) -> bool {
        if cast.overrides.len() > MAX_OVERRIDES {
            return false;
        }
        let pairs = cast.overrides.iter().map(|(&value, &result)| {
            (cast.from.decode(value).to_f64(), cast.to.decode(result).to_f64())
        });
        for (index, (value, result)) in pairs.clone().enumerate() {
            // A later override must not take this one's result for its value.
            let is_result = |later: f64| later == result || (later.is_nan() && result.is_nan());
            if pairs.clone().skip(index + 1).any(|(later, _)| is_result(later)) {
                return false;
            }
            match value.is_nan() {
                true => self.adjust(move |x| if x.is_nan() { result } else { x }),
                false => self.adjust(move |x| if x == value { result } else { x }),
            }
        }
        true
    }

    fn narrow_to_integers(&mut self, cast: &Cast, format: IntFormat, output: &mut [u8]) -> bool {
        match cast.rounding {
            _ if !cast.from.is_float() => {}
            Rounding::NearestEven => self.adjust(f64::round_ties_even),
            Rounding::TowardsZero => self.adjust(f64::trunc),
            Rounding::TowardsPositive => self.adjust(f64::ceil),
            Rounding::TowardsNegative => self.adjust(f64::floor),
            Rounding::NearestAway => self.adjust(f64::round),
            _ => return false,
        }
        let (min, max, limit) = (format.min() as f64, format.max() as f64, LIMIT as f64);
        if cast.out_of_range == OutOfRange::Clamp {
            self.adjust(move |x| if x.is_finite() { x.max(min).min(max) } else { x });
        }
        let (least, most) = match cast.out_of_range {
            OutOfRange::Wrap => (-limit, limit),
            _ => (min.max(-limit), max.min(limit)),
        };
        with_integer!(format, T => map(self.held, output, move |x: f64| {
            let whole = (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()).cast_signed();
            (whole as T, (least <= x) & (x <= most))
        }), else false)
    }

    fn narrow_to_floats(&self, cast: &Cast, format: FloatFormat, output: &mut [u8]) -> bool {
        match format {
            FloatFormat::FLOAT64 => output.copy_from_slice(self.held),
            FloatFormat::FLOAT32 => return self.narrow_to_f32(cast.rounding, output),
            _ => return false,
        }
        true
    }

    /// The processor rounds to the nearest. Other modes step from there to a neighbour.
    fn narrow_to_f32(&self, rounding: Rounding, output: &mut [u8]) -> bool {
        if rounding == Rounding::NearestEven {
            return map(self.held, output, |x: f64| {
                (x as f32, (x as f32).is_finite() | !x.is_finite())
            });
        }
        let is = |mode| rounding == mode;
        let (up, down) = (is(Rounding::TowardsPositive), is(Rounding::TowardsNegative));
        let ties_away = is(Rounding::NearestAway);
        map(self.held, output, move |x: f64| {
            let nearest = x as f32;
            let inner = nearest.to_bits().wrapping_sub((f64::from(nearest).abs() > x.abs()).into());
            let [near, far] = [inner, inner.wrapping_add(1)].map(|n| f64::from(f32::from_bits(n)));
            let is_past_half = (x - near).abs() >= (far - x).abs();
            let outwards = (up & (x > near) & (x > 0.0))
                | (down & (x < near) & (x < 0.0))
                | (ties_away & is_past_half);
            let is_in_range = (x.abs() < f32::MAX.into()) | !x.is_finite();
            (inner.wrapping_add(outwards.into()), is_in_range)
        })
    }
}
