//! A program's inputs and outputs as flat arrays, in the order of the command line and the C ABI.

use rise::{Leaf, Nat, Program, Sizes, Tensor, Type};

use crate::data;

#[derive(Clone, Debug)]
pub struct Signature {
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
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
        Self {
            inputs: program.params.iter().flat_map(|p| Argument::flatten(p.label(), &p.ty)).collect(),
            outputs: Argument::flatten("out", program.body.ty()),
        }
    }

    /// The inputs, then the outputs.
    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The bytes of all inputs and outputs together, saturating.
    pub fn bytes(&self, sizes: &Sizes) -> Result<u128, String> {
        self.arguments().try_fold(0u128, |sum, each| Ok(sum.saturating_add(each.bytes(sizes)?)))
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
        let leaves = ty.leaves();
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
