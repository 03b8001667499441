//! What an array's elements stand for: which are missing, and how totals become values.

use zarr_array::{Array, Result, Value};
use zarr_codecs::ElementsRef;
use zarr_conventions::cf::{Number, Packing, TimeUnits};
use zarr_conventions::xarray;
use zarr_dtype::{FloatFormat, Kind, TimeScale};
use zarr_fill::FillValue;

use super::kernels::{self, Kernel, RUN_BYTES};
use super::tally::Tally;
use crate::decode::{float, undecodable};

pub(super) struct Quantity<'a> {
    array: &'a Array,
    /// For integers and floats.
    packing: Option<Packing>,
    time_units: Option<TimeUnits>,
    /// For the other types.
    mask: Option<FillValue>,
}

impl<'a> Quantity<'a> {
    pub(super) fn of(array: &'a Array, time_units: Option<TimeUnits>) -> Result<Self> {
        let packing =
            Packing::of(array.metadata()).map_err(|it| undecodable(it, &array.node().key()))?;
        let time_units = time_units.filter(|_| packing.is_some());
        Ok(Self { array, packing, time_units, mask: xarray::mask(array.metadata()) })
    }

    pub(super) fn holds_dates(&self) -> bool {
        self.time_units.is_some()
    }

    /// Whether no element can be missing and none has an order, so that none need be read.
    pub(super) fn is_only_counted(&self) -> bool {
        let is_number = matches!(
            self.array.data_type().kind(),
            Kind::Bool | Kind::Complex(_) | Kind::DateTime(_) | Kind::TimeDelta(_)
        );
        self.packing.is_none() && self.mask.is_none() && !is_number
    }

    pub(super) fn tally(&self, elements: ElementsRef<'_>) -> Result<Tally> {
        let mut tally = Tally::default();
        let Some((kernel, missing, size)) = self.kernel() else {
            elements.iter().try_for_each(|element| self.add(element, 1, &mut tally))?;
            return Ok(tally);
        };
        for run in elements.bytes().chunks(RUN_BYTES) {
            match kernel(run, missing) {
                Some(part) => tally.merge(&part),
                None => {
                    run.chunks(size).try_for_each(|element| self.add(element, 1, &mut tally))?
                }
            }
        }
        Ok(tally)
    }

    /// The kernel for this type, the numbers that it is to leave out, and the size of an element.
    fn kernel(&self) -> Option<(Kernel, &[Number], usize)> {
        let packing = self.packing.as_ref().filter(|packing| packing.missing().len() <= 2)?;
        let kernel = match self.array.data_type().kind() {
            Kind::Float(format) => kernels::of_floats(format),
            _ => kernels::of_integers(packing.int_format()?),
        };
        Some((kernel?, packing.missing(), self.array.data_type().size()?))
    }

    /// Adds one element of any type, this many `times`.
    pub(super) fn add(&self, element: &[u8], times: u64, tally: &mut Tally) -> Result<()> {
        if let Some(packing) = &self.packing {
            packing.stored_number(element).inspect(|&number| tally.add(number, times));
            return Ok(());
        }
        if self.mask.as_ref().is_some_and(|mask| mask.bytes() == element) {
            return Ok(());
        }
        match Value::from_bytes(self.array.data_type(), element)? {
            Value::DateTime(TimeScale::NAT, _) | Value::TimeDelta(TimeScale::NAT, _) => {}
            Value::Complex(a, b) if a.to_f64().is_nan() || b.to_f64().is_nan() => {}
            Value::Bool(value) => tally.add(Number::Integer(value.into()), times),
            Value::DateTime(count, _) | Value::TimeDelta(count, _) => {
                tally.add(Number::Integer(count.into()), times);
            }
            _ => tally.count += times,
        }
        Ok(())
    }

    /// The minimum, the maximum and the mean, if there are any.
    pub(super) fn values(&self, tally: &Tally) -> Result<Option<[Value; 3]>> {
        let Some((mut range, mean)) = tally.range.zip(tally.mean()) else { return Ok(None) };
        if self.packing.as_ref().is_some_and(|packing| packing.scale_factor() < 0.0) {
            range.reverse();
        }
        let [min, max] = range.map(|number| self.value(number, true));
        Ok(Some([min?, max?, self.value(mean, false)?]))
    }

    /// The value of a stored number, which keeps the array's precision if it `is_element`.
    fn value(&self, stored: Number, is_element: bool) -> Result<Value> {
        let number = self.packing.as_ref().map_or(stored, |packing| packing.scale(stored));
        if let Some(units) = self.time_units {
            let date = units.decode(number).map_err(|it| undecodable(it, &self.array.node().key()));
            return Ok(date?.to_string().into());
        }
        let is_stored = is_element && !self.packing.as_ref().is_some_and(Packing::is_scaled);
        let count = || number.to_integer().map_or(number.to_f64().round() as i64, |it| it as i64);
        Ok(match (self.array.data_type().kind(), number) {
            (Kind::DateTime(scale), _) => Value::DateTime(count(), scale),
            (Kind::TimeDelta(scale), _) => Value::TimeDelta(count(), scale),
            (_, Number::Integer(value)) if is_stored => Value::Int(value),
            (Kind::Float(format), _) if is_stored => float(number.to_f64(), format),
            _ => float(number.to_f64(), FloatFormat::FLOAT64),
        })
    }
}
