//! What a program may give under [`crate::FloatMode::Relaxed`].

use super::machine::{Floats, length};
use super::rounding::Rounded;
use super::value::Value;
use crate::{Program, Scalar, ScalarType, Sizes, Tensor, Type};

/// For each output, what each of its elements may be.
#[derive(Clone, Debug)]
pub struct Reference(Vec<Vec<Allowed>>);

#[derive(Clone, Copy, Debug)]
enum Allowed {
    Exactly(Scalar),
    Near { value: f64, error: f64 },
    Anything,
}

impl Program {
    /// Like [`Self::interpret_within`], but computes floats in `f64`, with a bound on the error of their own type.
    pub fn reference(&self, sizes: &Sizes, inputs: &[Tensor], fuel: &mut u64) -> Result<Reference, String> {
        self.evaluate(sizes, inputs, fuel, Floats::Bounded, |result, ty| {
            let mut outputs = vec![Vec::new(); ty.leaves().len()];
            collect(result, ty, &mut outputs);
            Ok(Reference(outputs))
        })
    }
}

impl Reference {
    /// Checks the outputs, or names the first element that is out of bounds.
    pub fn check(&self, found: &[Tensor]) -> Result<(), String> {
        if !found.iter().map(Tensor::len).eq(self.0.iter().map(Vec::len)) {
            return Err("the outputs have other lengths than those of the reference".into());
        }
        for (output, (allowed, tensor)) in self.0.iter().zip(found).enumerate() {
            for (position, (allowed, found)) in allowed.iter().zip(tensor.scalars()).enumerate() {
                let is_near = |value: f64, error| {
                    found.to_float() == value || (found.to_float() - value).abs() <= error
                };
                let expected = match *allowed {
                    Allowed::Exactly(value) if value != found => value.to_string(),
                    Allowed::Near { value, error } if !is_near(value, error) => {
                        format!("{value:?} within {error:.1e}")
                    }
                    _ => continue,
                };
                return Err(format!(
                    "output {output}{}: expected {expected}, found {found}",
                    tensor.place(position)
                ));
            }
        }
        Ok(())
    }

    /// How many elements have no bound, since they follow from an overflow, a NaN or a near tie.
    pub fn unbounded(&self) -> usize {
        self.0.iter().flatten().filter(|allowed| matches!(allowed, Allowed::Anything)).count()
    }
}

/// Appends the scalars of `value` to `outputs`, which are the leaves of `ty`.
fn collect(value: &Value, ty: &Type, outputs: &mut [Vec<Allowed>]) {
    if let Some((n, element)) = ty.as_array() {
        (0..length(n).unwrap_or(0)).for_each(|i| collect(value.at(i), element, outputs));
    } else if let Some((first, second)) = ty.as_tuple() {
        let ((a, b), (left, right)) = (value.halves(), outputs.split_at_mut(first.leaves().len()));
        collect(a, first, left);
        collect(b, second, right);
    } else {
        let allowed = match ty.as_scalar().unwrap_or(ScalarType::I64) {
            ty if ty.is_float() => {
                Rounded::of(value, ty).map(|x| Allowed::Near { value: x.value, error: x.error })
            }
            ty => value.as_scalar(ty).map(Allowed::Exactly),
        };
        outputs[0].push(allowed.unwrap_or(Allowed::Anything));
    }
}
