//! From `--input` values to a tensor for each input and a value for each size.

use std::ops::Range;
use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Diagnostic, Nat, Program, Sizes, Tensor, Var};
use risec::data::literal::Literal;
use risec::data::{self, Converted};
use risec::shapes;
use risec::{Argument, Result, Signature, Slot, memory};

use super::entry::{Entry, unknown_name};
use super::say;

#[derive(clap::Args)]
pub struct InputOptions {
    /// A .npy file, a .png file or a literal such as [[1,2],[3,4]] (repeatable)
    #[arg(long = "input", value_name = "[NAME=]VALUE", allow_hyphen_values = true)]
    inputs: Vec<String>,
    /// The seed for inputs that are drawn at random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// What becomes of the inputs that are not given.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    /// Except for `inout` parameters, which start as zeros.
    Refuse,
    Draw,
}

impl InputOptions {
    /// Every size and every input of the entry, checked against each other.
    pub fn bind(&self, entry: &Entry, missing: Missing) -> Result<(Sizes, Vec<Tensor>)> {
        let program = &entry.program;
        let mut binder = Binder::new(program);
        // Unnamed values take what the named ones leave.
        let mut values: Vec<_> = self.inputs.iter().map(|text| split_name(text)).collect();
        values.sort_by_key(|(name, _)| name.is_none());
        let (named, unnamed) = values.split_at(values.partition_point(|(name, _)| name.is_some()));
        named.iter().try_for_each(|(name, value)| binder.bind(*name, value))?;
        if missing == Missing::Refuse {
            let filled = |value: &str| Literal::parse(value).map_or(1, |literal| literal.leaf_count());
            binder.pass_over_inout(unnamed.iter().map(|&(_, value)| filled(value)).sum());
        }
        unnamed.iter().try_for_each(|(_, value)| binder.bind(None, value))?;
        if missing == Missing::Refuse {
            binder.check_complete()?;
        }
        let sizes = binder.sizes(&entry.sizes)?;
        let inputs = binder.finish(&sizes, missing, self.seed)?;
        Ok((sizes, inputs))
    }
}

/// Takes `NAME=` off a value, unless the whole is the path of a file.
fn split_name(text: &str) -> (Option<&str>, &str) {
    match text.split_once('=') {
        Some((name, value)) if !name.contains('/') && !Path::new(text).exists() => (Some(name.trim()), value),
        _ => (None, text),
    }
}

struct Binder<'a> {
    program: &'a Program,
    signature: Signature,
    /// One for each of the signature's inputs.
    given: Vec<Option<Tensor>>,
    /// The inputs of `inout` parameters that no unnamed value is left for.
    passed_over: Vec<usize>,
}

impl<'a> Binder<'a> {
    fn new(program: &'a Program) -> Self {
        let signature = Signature::of(program);
        Self { program, given: vec![None; signature.inputs.len()], passed_over: Vec::new(), signature }
    }

    /// Where `values` are too few for all inputs, `inout` parameters go without: first those that are not
    /// read, and the later before the earlier.
    fn pass_over_inout(&mut self, values: usize) {
        let lacking = self.given.iter().filter(|given| given.is_none()).count().saturating_sub(values);
        let inputs = self.signature.slots.iter().rev().filter_map(|slot| match *slot {
            Slot::InOut { input, .. } => Some(input),
            Slot::Output { replaces, .. } => replaces,
            Slot::Input(_) => None,
        });
        self.passed_over = inputs.filter(|input| self.given[*input].is_none()).take(lacking).collect();
    }

    fn bind(&mut self, name: Option<&str>, value: &str) -> Result<()> {
        let slot = self.free_slot(name, value)?;
        let argument = self.signature.inputs[slot].clone();
        if Literal::is_meant_by(value) {
            let (param, slots) =
                self.parameters().find(|(_, slots)| slots.contains(&slot)).expect("one has it");
            let literal =
                Literal::parse(value).map_err(|cause| format!("input `{}`: {cause}", argument.name))?;
            return match literal.holds_pair() && name.is_none_or(|name| name == param.label()) {
                true => self.bind_tuple(param, slots, &literal),
                false => self.bind_literal(slot, &literal),
            };
        }
        let extension = Path::new(value).extension().map(|extension| extension.as_encoded_bytes());
        let is_like_path = value.contains('/') || matches!(extension, Some([b'A'..=b'z', ..]));
        if !is_like_path && !Path::new(value).exists() {
            let fault = format!("input `{}`: `{value}` is neither a literal nor a file", argument.name);
            return Err(format!("{fault}; literals look like `0.5`, `true` and `[1, 2]`").into());
        }
        let about = |text| format!("input `{}`: {value}: {text}", argument.name);
        let Converted { tensor, warning } = data::read(Path::new(value), &argument.leaf).map_err(about)?;
        if let Some(warning) = warning {
            say(format_args!("warning: {}", about(warning)));
        }
        self.set(slot, tensor)
    }

    fn bind_tuple(&mut self, param: &Var, slots: Range<usize>, literal: &Literal) -> Result<()> {
        if self.given[slots.clone()].iter().any(Option::is_some) {
            return Err(format!("input `{}` is given both whole and in parts", param.label()).into());
        }
        let parts =
            literal.leaves(&param.ty).map_err(|cause| format!("input `{}`: {cause}", param.label()))?;
        slots.zip(&parts).try_for_each(|(slot, part)| self.bind_literal(slot, part))
    }

    fn bind_literal(&mut self, slot: usize, literal: &Literal) -> Result<()> {
        let Argument { name, leaf } = &self.signature.inputs[slot];
        let tensor = literal.to_tensor(leaf.element).map_err(|cause| format!("input `{name}`: {cause}"))?;
        self.set(slot, tensor)
    }

    fn set(&mut self, slot: usize, tensor: Tensor) -> Result<()> {
        let (argument, shape) = (&self.signature.inputs[slot], tensor.shape());
        let rank = argument.leaf.shape.len();
        // `[]` has no way to show the lengths of its rows.
        if shape.len() != rank && !(shape.len() < rank && shape.last() == Some(&0)) {
            let found =
                if shape.is_empty() { "a scalar".into() } else { format!("an array of shape {shape:?}") };
            return Err(
                format!("input `{}`: expected {}, found {found}", argument.name, argument.ty()).into()
            );
        }
        self.given[slot] = Some(tensor);
        Ok(())
    }

    /// The first input without a value, among those that `name` stands for.
    fn free_slot(&self, name: Option<&str>, value: &str) -> Result<usize> {
        let is_free = |slot: &usize| self.given[*slot].is_none() && !self.passed_over.contains(slot);
        let names: Vec<&str> = self.signature.inputs.iter().map(|input| input.name.as_str()).collect();
        let Some(name) = name else {
            let surplus = || {
                let (entry, count) = (&self.program.name, names.len());
                format!("too many inputs: `{entry}` takes {count}, which leaves no place for `{value}`")
                    .into()
            };
            return (0..names.len()).find(is_free).ok_or_else(surplus);
        };
        let whole = self.parameters().find(|(param, _)| param.label() == name).map(|(_, slots)| slots);
        let part = names.iter().position(|own| *own == name).map(|slot| slot..slot + 1);
        let Some(mut slots) = whole.or(part) else {
            let error = unknown_name(self.program, "input", name, &names);
            let is_size = self.program.sizes.iter().any(|size| size.label() == name);
            return Err(
                if is_size { error.help(format!("{name} is a size: use --size")) } else { error }.into()
            );
        };
        slots.find(is_free).ok_or_else(|| format!("input `{name}` is given twice").into())
    }

    /// Each parameter, with the positions of its inputs.
    fn parameters(&self) -> impl Iterator<Item = (&'a Var, Range<usize>)> + use<'a> {
        self.program.params.iter().scan(0, |end, param| {
            let start = *end;
            *end += param.ty.leaves().len();
            Some((param, start..*end))
        })
    }

    fn check_complete(&self) -> Result<()> {
        let is_missing =
            |slot: &usize| self.given[*slot].is_none() && self.signature.new_value_of(*slot).is_none();
        let Some(slot) = (0..self.given.len()).find(is_missing) else { return Ok(()) };
        let input = &self.signature.inputs[slot];
        let error = Diagnostic::new(format!("input `{}`, of type {}, is missing", input.name, input.ty()));
        Err(error
            .help(format!("give it with `--input {}=VALUE`, or draw it with --random", input.name))
            .into())
    }

    fn sizes(&self, given: &Sizes) -> Result<Sizes> {
        let dimensions = self
            .signature
            .dimensions(self.given.iter().map(|each| each.as_ref().map_or(&[][..], Tensor::shape)));
        let mut sizes = shapes::solve(&dimensions, given)?;
        // An array that starts as zeros is just large enough for its uses.
        let absent =
            self.signature.inputs.iter().enumerate().filter(|(slot, _)| {
                self.given[*slot].is_none() && self.signature.new_value_of(*slot).is_some()
            });
        for size in absent.flat_map(|(_, input)| &input.leaf.shape).filter_map(Nat::as_var) {
            if let Some(least) = shapes::least(size, &self.program.conditions, &sizes) {
                sizes.entry(size.clone()).or_insert(least);
            }
        }
        let open = self.program.sizes.iter().filter(|size| !sizes.contains_key(size));
        let (open, options): (Vec<_>, Vec<_>) =
            open.map(|size| (size.label(), format!("--size {size}=N"))).unzip();
        if !open.is_empty() {
            let noun = if open.len() == 1 { "size" } else { "sizes" };
            let error = Diagnostic::new(format!("no input determines the {noun} {}", open.join(", ")));
            return Err(error.help(format!("add `{}`", options.join(" "))).into());
        }
        self.program.check_sizes(&sizes)?;
        Ok(sizes)
    }

    fn finish(self, sizes: &Sizes, missing: Missing, seed: u64) -> Result<Vec<Tensor>> {
        let held: usize = self.given.iter().flatten().map(|tensor| tensor.bytes().len()).sum();
        memory::ensure("the inputs and outputs", self.signature.bytes(sizes)?.saturating_sub(held as u128))?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut inputs = Vec::new();
        for (input, given) in self.signature.inputs.iter().zip(self.given) {
            inputs.push(match given {
                Some(tensor) if tensor.is_empty() => input.zeros(sizes)?,
                Some(tensor) => tensor,
                None if missing == Missing::Refuse => input.zeros(sizes)?,
                None => {
                    let params = vec![Var::fresh(input.name.as_str(), input.ty())];
                    rise::random::inputs(
                        &Program { params, inout: Vec::new(), ..self.program.clone() },
                        sizes,
                        &mut rng,
                    )?
                    .remove(0)
                }
            });
        }
        self.signature.check_inputs(sizes, &inputs)?;
        Ok(inputs)
    }
}
