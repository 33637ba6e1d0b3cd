//! The interpreter, which defines what a program means.
//!
//! Evaluation is call by value. A read out of range gives an undefined value, which spreads to
//! whatever is computed from it. That is an error only if it reaches the result, so a tile may
//! overhang its array as long as a layout crops the excess.

mod arrays;
mod fragments;
mod machine;
mod memory;
mod reference;
mod rounding;
mod unpack;
mod value;

use crate::{Leaf, Prim, Program, Sizes, Tensor, Term, Type};
use machine::{Floats, Machine};
pub use memory::available_memory;
pub use reference::Reference;
use value::Value;

/// The steps that [`constant_value`] may take.
const CONSTANT_FUEL: u64 = 4096;

impl Program {
    /// Runs a well-typed program. There is one tensor for each [`Leaf`] of the parameters, in order,
    /// and likewise for the result.
    pub fn interpret(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Vec<Tensor>, String> {
        self.interpret_within(sizes, inputs, &mut { u64::MAX })
    }

    /// Like [`Self::interpret`], but each step is taken from `fuel`, and it is an error to run out.
    pub fn interpret_within(
        &self,
        sizes: &Sizes,
        inputs: &[Tensor],
        fuel: &mut u64,
    ) -> Result<Vec<Tensor>, String> {
        self.evaluate(sizes, inputs, fuel, Floats::AsTyped, outputs)
    }

    /// Like [`Self::interpret_within`], but computes floats in `f64`, and rounds only casts and the result.
    /// Over a long sum, code that regroups is closer to this than to the written order.
    pub fn interpret_widely(
        &self,
        sizes: &Sizes,
        inputs: &[Tensor],
        fuel: &mut u64,
    ) -> Result<Vec<Tensor>, String> {
        self.evaluate(sizes, inputs, fuel, Floats::Wide, outputs)
    }

    /// Checks the inputs, runs the program, and hands `finish` the result and its type.
    fn evaluate<T>(
        &self,
        sizes: &Sizes,
        inputs: &[Tensor],
        fuel: &mut u64,
        floats: Floats,
        finish: impl FnOnce(&Value, &Type) -> Result<T, String>,
    ) -> Result<T, String> {
        let program = self.with_all_sizes(sizes)?;
        let expected: usize = program.params.iter().map(|param| param.ty.leaves().len()).sum();
        if inputs.len() != expected {
            return Err(format!("`{}` takes {expected} inputs, but got {}", self.name, inputs.len()));
        }
        let (mut arguments, mut inputs) = (Vec::new(), inputs);
        for param in &program.params {
            let leaves = param.ty.leaves();
            let own;
            (own, inputs) = inputs.split_at(leaves.len());
            for (leaf, tensor) in leaves.iter().zip(own) {
                leaf.check(tensor).map_err(|cause| format!("input `{}` {cause}", param.label()))?;
            }
            memory::check_room_for(&param.ty).map_err(|stop| stop.to_string())?;
            arguments.push(Value::load(&param.ty, own, 0));
        }
        let function = program.params.iter().rfold(program.body.clone(), |body, p| Term::lambda(p, body));
        if !function.is_closed() {
            return Err(format!("`{}` mentions a variable that is not in scope", self.name));
        }
        let function = unpack::unpacked(&function);
        let mut machine = Machine::new(*fuel);
        machine.floats = floats;
        let result = machine.run(&function, arguments);
        *fuel = machine.fuel;
        finish(&result.map_err(|stop| stop.to_string())?, program.body.ty())
    }

    /// The program with no size left open.
    pub(crate) fn with_all_sizes(&self, sizes: &Sizes) -> Result<Self, String> {
        match self.sizes.iter().find(|symbol| !sizes.contains_key(symbol)) {
            Some(symbol) => Err(format!("size {symbol} has no value")),
            None => self.specialise(sizes),
        }
    }
}

fn outputs(result: &Value, ty: &Type) -> Result<Vec<Tensor>, String> {
    let mut outputs = ty.leaves().iter().map(Leaf::zeros).collect::<Result<Vec<_>, _>>()?;
    result.store(ty, &mut outputs, 0).map_err(|(output, position)| {
        let place = outputs[output].place(position);
        format!("output {output}{place} is undefined: it comes from a read out of range")
    })?;
    Ok(outputs)
}

/// The value of a closed term with literal sizes, written with literals, `Array` and `Pair`.
///
/// It is `None` if the term has a `while`, takes more than a few thousand steps, or has a value
/// that cannot be so written: an index, a vector, an empty array or something undefined.
pub fn constant_value(term: &Term) -> Option<Term> {
    if !term.is_closed() || term.size() > CONSTANT_FUEL || term.contains(&|prim| *prim == Prim::While) {
        return None;
    }
    let value = Machine::new(CONSTANT_FUEL).run(term, Vec::new()).ok()?;
    value.to_term(term.ty(), &mut { CONSTANT_FUEL })
}

impl Leaf {
    /// A tensor of zeros for a leaf whose sizes are literal.
    pub(crate) fn zeros(&self) -> Result<Tensor, String> {
        let shape = self.literal_shape()?;
        let bytes = shape.iter().fold(self.element.bytes(), |bytes, length| bytes.saturating_mul(*length));
        let tensor = memory::has_room(bytes).then(|| Tensor::zeros(self.element, shape.clone())).flatten();
        tensor.ok_or_else(|| format!("not enough memory for {shape:?} elements of {}", self.element))
    }

    fn literal_shape(&self) -> Result<Vec<usize>, String> {
        self.shape.iter().map(|n| machine::length(n).map_err(|stop| stop.to_string())).collect()
    }

    fn check(&self, tensor: &Tensor) -> Result<(), String> {
        let shape = self.literal_shape().map_err(|cause| format!("is impossible: {cause}"))?;
        if tensor.element() != self.element {
            return Err(format!("must hold {}, but holds {}", self.element, tensor.element()));
        }
        if tensor.shape() != shape {
            return Err(format!("must have shape {shape:?}, but has shape {:?}", tensor.shape()));
        }
        let Some(bound) = &self.bound else { return Ok(()) };
        let range = 0..bound.as_constant().unwrap_or(i64::MAX).into();
        match tensor.scalars().find(|index| !range.contains(&index.to_integer())) {
            Some(index) => Err(format!("holds {index}, which is out of range for Idx[{bound}]")),
            None => Ok(()),
        }
    }
}
