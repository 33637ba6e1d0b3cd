//! A program's inputs and outputs as flat arrays, in the order of the command line and the C ABI.

use rise::{Leaf, Nat, Program, Sizes, Tensor, Type, Var};

use crate::data;
use crate::shapes::Dimension;

#[derive(Clone, Debug)]
pub struct Signature {
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
    /// How the C ABI passes them, in its order.
    pub slots: Vec<Slot>,
}

/// One parameter of the C function, as positions in [`Signature::inputs`] and [`Signature::outputs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Input(usize),
    /// Memory that holds an input before the call, and an output after it.
    InOut {
        input: usize,
        output: usize,
    },
    /// `replaces` is the input of an `inout` parameter whose old value is not read, and so not passed.
    Output {
        output: usize,
        replaces: Option<usize>,
    },
}

/// One flat array, or a scalar.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The parameter's name, or `out`. The components of a tuple `p` are `p.0`, `p.1` and so on.
    pub name: String,
    pub leaf: Leaf,
}

impl Signature {
    pub fn of(program: &Program) -> Self {
        let flat = |param: &Var| Argument::flatten(param.label(), &param.ty);
        let written: Vec<_> =
            program.inout.iter().flat_map(|each| flat(&program.params[each.param])).collect();
        let mut returned = program.body.ty().leaves();
        returned.truncate(returned.len() - written.len());

        let (mut inputs, mut slots) = (Vec::new(), Vec::new());
        let mut last: Vec<_> =
            (0..returned.len()).map(|output| Slot::Output { output, replaces: None }).collect();
        let mut new_values = returned.len()..;
        for (position, param) in program.params.iter().enumerate() {
            let inout = program.inout.iter().find(|each| each.param == position);
            for argument in flat(param) {
                let input = inputs.len();
                inputs.push(argument);
                match inout.and_then(|each| Some((each.is_read, new_values.next()?))) {
                    None => slots.push(Slot::Input(input)),
                    Some((true, output)) => slots.push(Slot::InOut { input, output }),
                    Some((false, output)) => last.push(Slot::Output { output, replaces: Some(input) }),
                }
            }
        }
        Self {
            inputs,
            outputs: [Argument::named("out", returned), written].concat(),
            slots: [slots, last].concat(),
        }
    }

    /// The output that takes the place of an input, if that is part of an `inout` parameter.
    pub fn new_value_of(&self, position: usize) -> Option<usize> {
        self.slots.iter().find_map(|slot| match *slot {
            Slot::InOut { input, output } | Slot::Output { output, replaces: Some(input) }
                if input == position =>
            {
                Some(output)
            }
            _ => None,
        })
    }

    /// What a slot holds after a call.
    pub fn argument(&self, slot: Slot) -> &Argument {
        match slot {
            Slot::Input(input) => &self.inputs[input],
            Slot::InOut { output, .. } | Slot::Output { output, .. } => &self.outputs[output],
        }
    }

    /// The inputs, then the outputs.
    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The bytes that are read and written, each input and output once, saturating.
    pub fn bytes(&self, sizes: &Sizes) -> Result<u128, String> {
        self.slots.iter().try_fold(0u128, |sum, &slot| {
            let passes = if matches!(slot, Slot::InOut { .. }) { 2 } else { 1 };
            Ok(sum.saturating_add(self.argument(slot).bytes(sizes)?.saturating_mul(passes)))
        })
    }

    /// What the shapes of the inputs say about the sizes.
    pub fn dimensions<'s>(&self, shapes: impl IntoIterator<Item = &'s [usize]>) -> Vec<Dimension> {
        let mut dimensions = Vec::new();
        for (input, shape) in self.inputs.iter().zip(shapes) {
            for (axis, (size, &length)) in input.leaf.shape.iter().zip(shape).enumerate() {
                dimensions.push(Dimension { size: size.clone(), length, input: input.name.clone(), axis });
            }
        }
        dimensions
    }

    /// Checks that `inputs` are values of the inputs' types.
    pub fn check_inputs(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<(), String> {
        if inputs.len() != self.inputs.len() {
            return Err(format!("expected {} inputs, found {}", self.inputs.len(), inputs.len()));
        }
        self.inputs.iter().zip(inputs).try_for_each(|(argument, tensor)| argument.check(sizes, tensor))
    }
}

impl Argument {
    /// The arrays that hold a value of type `ty`.
    pub fn flatten(name: &str, ty: &Type) -> Vec<Self> {
        Self::named(name, ty.leaves())
    }

    fn named(name: &str, leaves: Vec<Leaf>) -> Vec<Self> {
        let is_single = leaves.len() == 1;
        let name = |index| if is_single { name.to_owned() } else { format!("{name}.{index}") };
        leaves.into_iter().enumerate().map(|(index, leaf)| Self { name: name(index), leaf }).collect()
    }

    pub fn shape(&self, sizes: &Sizes) -> Result<Vec<usize>, String> {
        self.leaf.shape.iter().map(|length| self.evaluate(length, sizes)).collect()
    }

    pub fn bytes(&self, sizes: &Sizes) -> Result<u128, String> {
        Ok(data::byte_count(self.leaf.element, &self.shape(sizes)?))
    }

    pub fn zeros(&self, sizes: &Sizes) -> Result<Tensor, String> {
        data::zeros(self.leaf.element, self.shape(sizes)?)
    }

    /// The type as it is written in a program.
    pub fn ty(&self) -> Type {
        Type::arrays(&self.leaf.shape, self.leaf.bound.clone().map_or(self.leaf.element.into(), Type::Idx))
    }

    fn check(&self, sizes: &Sizes, tensor: &Tensor) -> Result<(), String> {
        let (name, element, shape) = (&self.name, self.leaf.element, self.shape(sizes)?);
        if tensor.element() != element || tensor.shape() != shape {
            let found = format!("{} of shape {:?}", tensor.element(), tensor.shape());
            return Err(format!("input `{name}`: expected {element} of shape {shape:?}, found {found}"));
        }
        let Some(bound) = &self.leaf.bound else { return Ok(()) };
        let range = 0..self.evaluate(bound, sizes)? as i128;
        let Some(position) = tensor.scalars().position(|index| !range.contains(&index.to_integer())) else {
            return Ok(());
        };
        let (index, place) = (tensor.get(position), tensor.place(position));
        Err(format!("input `{name}`: {index}{place} is out of range for Idx[{}]", range.end))
    }

    fn evaluate(&self, size: &Nat, sizes: &Sizes) -> Result<usize, String> {
        let value = size.evaluate(&|symbol| sizes.get(symbol).copied()).and_then(|n| n.try_into().ok());
        value.ok_or_else(|| format!("the size {size} of `{}` is not between 0 and 2^63", self.name))
    }
}
