//! A program as one function on tensors, in `linalg` where that fits and in `scf` where not.
//!
//! The program is taken to the loop form, and each term of that becomes one MLIR value for each of its leaves.

mod buffers;
mod caller;
mod loops;
mod nests;
mod replace;
mod scalars;
mod terms;

use std::collections::HashMap;

use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::{Attribute, BlockLike, Module};
use rise::{Diagnostic, Facts, FloatMode, Nat, Program, ScalarType, Sizes, Symbol, Type};

use crate::entry::{self, Entry};
use crate::text::{self, Code, list, signless};

pub use replace::{kernel_symbol, replace_body};

type Exported<T> = Result<T, Diagnostic>;

/// The sizes that [`linalg`] makes parameters, because the inputs' shapes do not give them.
pub fn passed_sizes(program: &Program) -> Vec<Symbol> {
    entry::sources_of_sizes(program).1
}

/// The text of a module whose one function is called `symbol`. It takes the leaves of the inputs, then the
/// [`passed_sizes`], and returns the leaves of the result.
pub fn linalg(program: &Program, symbol: &str, floats: FloatMode) -> Result<String, Diagnostic> {
    let body = rewrite::to_loop_form(&program.body, &rewrite::Context::new(program, floats, &Sizes::new()));
    let mut exporter = Exporter::new(floats, program.facts());

    let mut inputs = Vec::new();
    for param in &program.params {
        let own = exporter.arguments(&param.ty);
        inputs.extend(own.iter().cloned());
        exporter.values.insert(param.symbol.clone(), own);
    }
    let mut parameters: Vec<String> = inputs.iter().map(Value::declaration).collect();
    let (measured, passed) = entry::sources_of_sizes(program);
    for entry::Measured { size, input, dimension, factor, rest } in measured {
        let (position, input) = (exporter.nat(&(dimension as i64).into()), &inputs[input]);
        let length = Symbol::fresh("length");
        let value = exporter.code.value(format!("tensor.dim {}, {position} : {}", input.name, input.ty()));
        exporter.indices.insert(length.clone(), value);
        let value = exporter.nat(&((Nat::var(&length) - rest) / factor));
        exporter.indices.insert(size, value);
    }
    for size in passed {
        let name = exporter.code.fresh();
        parameters.push(format!("{name}: index"));
        exporter.indices.insert(size, name);
    }

    let results = exporter.term(&body)?;
    let results = exporter.finish_with("return", &results, program.body.ty());
    let module = format!(
        "func.func @{}({}) -> ({}) attributes {{{}}} {{\n{}}}",
        text::quoted(symbol),
        parameters.join(", "),
        list(&results, Value::ty),
        Entry::of(program).attribute(),
        exporter.code.finish()
    );
    text::tidied(&text::context(), &module, true)
}

/// Records on the function `symbol`, which is the kernel of `program`, how its flat arguments are to be read.
/// `scratch` has the types of its heap buffers.
pub fn describe(module: &Module, symbol: &str, program: &Program, scratch: &[Type]) {
    let names = program.names();
    let entry =
        Entry { scratch: scratch.iter().map(|ty| ty.to_source(&names)).collect(), ..Entry::of(program) };
    let context = module.context();
    // SAFETY: the reference points into the variable above, which outlives its use.
    let entry = Attribute::parse(unsafe { context.to_ref() }, &entry.dictionary());
    let mut next = module.body().first_operation_mut();
    while let Some(mut function) = next {
        if function.attribute("sym_name").is_ok_and(|name| name.to_string() == text::quoted(symbol)) {
            function.set_attribute(entry::ATTRIBUTE, entry.expect("an entry is spelt as an attribute"));
        }
        next = function.next_in_block_mut();
    }
}

struct Exporter {
    code: Code,
    floats: FloatMode,
    facts: Facts,
    /// The leaves of each variable. Opened variables are unique, so none is ever removed.
    values: HashMap<Symbol, Vec<Value>>,
    /// Sizes and loop variables, as values of type `index`.
    indices: HashMap<Symbol, String>,
    /// The variables that were computed ahead of their nests, each with the loops that it depends on.
    staged: Vec<(Symbol, Vec<Symbol>)>,
    /// The `linalg.generic` whose body is being written.
    generic: Option<nests::Generic>,
}

/// A scalar, or the part of a tensor at `position`, which is read only when it is needed. An index is an `i64`.
#[derive(Clone, PartialEq)]
struct Value {
    name: String,
    element: ScalarType,
    /// That of the whole tensor. A scalar has none.
    shape: Option<Vec<Nat>>,
    position: Vec<Nat>,
}

impl Exporter {
    fn new(floats: FloatMode, facts: Facts) -> Self {
        let (code, values, indices, staged) = Default::default();
        Self { code, floats, facts, values, indices, staged, generic: None }
    }

    /// New names for the leaves of a value.
    fn arguments(&mut self, ty: &Type) -> Vec<Value> {
        let leaves = ty.leaves().into_iter();
        let each = leaves.map(|leaf| match leaf.shape.is_empty() {
            true => Value::scalar(self.code.fresh(), leaf.element),
            false => Value::tensor(self.code.fresh(), leaf.element, leaf.shape),
        });
        each.collect()
    }

    /// Ends a block with the values, under exactly the MLIR types of `ty`, and gives them.
    fn finish_with(&mut self, terminator: &str, values: &[Value], ty: &Type) -> Vec<Value> {
        let values = self.conformed(values, ty);
        self.code.line(format!("{terminator} {}", operands(&values)));
        values
    }

    /// Runs `work` where `facts` hold, and gives the text that it wrote.
    fn region<T>(
        &mut self,
        facts: Facts,
        work: impl FnOnce(&mut Self) -> Exported<T>,
    ) -> Exported<(String, T)> {
        let (outer, facts) = (self.code.open_region(), std::mem::replace(&mut self.facts, facts));
        let result = work(self)?;
        self.facts = facts;
        Ok((self.code.close_region(outer), result))
    }

    /// Appends an operation whose results are the leaves of `ty`.
    fn operation(&mut self, ty: &Type, text: impl FnOnce(String) -> String) -> Vec<Value> {
        let results = self.arguments(ty);
        self.code.line(format!("{} = {}", list(&results, Value::name), text(list(&results, Value::ty))));
        results
    }
}

impl Value {
    fn scalar(name: String, element: ScalarType) -> Self {
        Self { name, element, shape: None, position: Vec::new() }
    }

    fn tensor(name: String, element: ScalarType, shape: Vec<Nat>) -> Self {
        Self { name, element, shape: Some(shape), position: Vec::new() }
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    /// The MLIR type of [`Self::name`].
    fn ty(&self) -> String {
        let Some(shape) = &self.shape else { return signless(self.element) };
        let lengths =
            shape.iter().map(|length| length.as_constant().map_or("?x".into(), |n| format!("{}x", n.max(0))));
        format!("tensor<{}{}>", lengths.collect::<String>(), signless(self.element))
    }

    fn declaration(&self) -> String {
        format!("{}: {}", self.name, self.ty())
    }

    fn at(&self, indices: &[Nat]) -> Self {
        Self { position: [&self.position, indices].concat(), ..self.clone() }
    }

    /// The lengths that `position` leaves open.
    fn rest(&self) -> &[Nat] {
        self.shape.as_ref().map_or(&[], |shape| &shape[self.position.len()..])
    }
}

/// `%a, %b : s, t`
fn operands(values: &[Value]) -> String {
    format!("{} : {}", list(values, Value::name), list(values, Value::ty))
}
