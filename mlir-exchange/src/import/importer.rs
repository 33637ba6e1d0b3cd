//! The state of an import, and the way from an operation to the code that knows it.

use std::collections::{HashMap, HashSet};

use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, TypeLike, ValueLike};
use rewrite::imperative::Stmt;
use rise::{Diagnostic, Facts, Loop, Nat, Nest, Prim, Scalar, ScalarType, Symbol, Term, Type, Var};

use super::sizes::{Range, Requirements};
use super::value::{Value, View, product};
use super::{Functions, Result};
use crate::ir::{self, Block, Op, Operation, Shape, Ssa, key};

/// Calls are inlined, so a few functions can stand for very many operations.
const MAX_OPERATIONS: usize = 200_000;
/// As in a RISE program.
const MAX_LOOP_DEPTH: usize = 128;

pub(super) struct Importer<'m> {
    pub functions: &'m Functions<'m>,
    pub requirements: &'m mut Requirements,
    /// The statements of the innermost region so far.
    pub block: Vec<Stmt>,
    pub place: Place,
    /// Declarations that come before all statements.
    pub prologue: Vec<Stmt>,
    pub globals: HashMap<String, View>,
    pub sharing: super::sharing::Sharing<'m>,
    /// The variables of the arrays that a loop or an `if` has passed on. Each holds just the elements, densely.
    pub copies: HashSet<Symbol>,
    /// The arrays whose shapes change in a loop, so that they fill only a corner of their variables.
    pub corners: HashMap<Symbol, View>,
    pub definitions: super::scalars::Definitions,
    pub formulas: super::lazy::Formulas,
    pub launch: super::triton::Launch<'m>,
    /// Those of the innermost `linalg` operation.
    pub counters: Vec<Value>,
    /// Those of the arrays so far, each of which fits in an index.
    pub element_counts: HashSet<Nat>,
    values: HashMap<usize, Value>,
    calls: Vec<String>,
    operations: usize,
    loop_depth: usize,
}

/// What is known where the next statement stands.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub facts: Facts,
    /// The indices that are bound, outermost first.
    pub ranges: Vec<Range>,
    /// Whether a test decides if it runs, so that it asks nothing of the sizes.
    pub is_conditional: bool,
}

impl<'m> Importer<'m> {
    pub fn new(functions: &'m Functions<'m>, requirements: &'m mut Requirements) -> Self {
        Self {
            functions,
            place: Place { facts: requirements.facts(), ..Place::default() },
            requirements,
            block: Vec::new(),
            prologue: Vec::new(),
            globals: HashMap::new(),
            sharing: Default::default(),
            copies: HashSet::new(),
            corners: HashMap::new(),
            definitions: Default::default(),
            formulas: Default::default(),
            launch: Default::default(),
            counters: Vec::new(),
            element_counts: HashSet::new(),
            values: HashMap::new(),
            calls: Vec::new(),
            operations: 0,
            loop_depth: 0,
        }
    }

    pub fn finish(self) -> Vec<Stmt> {
        self.prologue.into_iter().chain(self.block).collect()
    }

    /// The results of a `func.func`.
    pub fn call(&mut self, function: Op<'m>, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let name = function.text("sym_name").unwrap_or_default();
        if self.calls.contains(&name) {
            return Err(self.error(function, format!("`@{name}` calls itself, and RISE has no recursion")));
        }
        self.calls.push(name);
        let results = self.region(function, 0, arguments);
        self.calls.pop();
        results
    }

    /// Imports a region of `op` here, and gives the operands of its terminator.
    pub fn region(&mut self, op: Op<'m>, which: usize, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let Some(block) = op.body(which) else { return Ok(Vec::new()) };
        let ops = self.enter(block, arguments);
        if ops.is_empty() {
            return Err(self.error(op, format!("`{}` has an empty block", op.kind())));
        }
        self.follow(&ops, &[block])
    }

    /// Gives the arguments of a block their values, and lists its operations.
    pub fn enter(&mut self, block: Block<'m>, arguments: Vec<Value>) -> Vec<Op<'m>> {
        for (at, value) in arguments.into_iter().enumerate().take(block.argument_count()) {
            self.set(ir::argument(block, at), value);
        }
        ir::operations(block).collect()
    }

    /// Imports all of a block but its last operation, which it gives.
    pub fn until_terminator(&mut self, block: Block<'m>, arguments: Vec<Value>) -> Result<Op<'m>> {
        let all = self.enter(block, arguments);
        let (last, others) = all.split_last().expect("the verifier asks for a terminator");
        others.iter().try_for_each(|op| self.define(*op))?;
        Ok(*last)
    }

    /// Imports an operation, and gives its results their values.
    pub fn define(&mut self, op: Op<'m>) -> Result<()> {
        let is_loop = [".for", ".forall", ".parallel", ".while"].iter().any(|end| op.kind().ends_with(end));
        if is_loop && self.loop_depth == MAX_LOOP_DEPTH {
            return Err(self.error(op, format!("loops are nested more than {MAX_LOOP_DEPTH} deep here")));
        }
        self.loop_depth += usize::from(is_loop);
        let results = self.operation(op);
        self.loop_depth -= usize::from(is_loop);
        let (outputs, results) = (op.outputs(), results?);
        // MLIR has not verified the operations of unknown dialects, and the others rely on these ranks.
        for (at, output) in outputs.iter().enumerate() {
            let rank = self.shape_of(op, *output)?.0.map(|shape| shape.len());
            if results.get(at).is_none_or(|value| value.as_view().map(|view| view.shape.len()) != rank) {
                return Err(
                    self.error(op, format!("`{}` with results of these types is not supported", op.kind()))
                );
            }
        }
        self.values.extend(outputs.into_iter().map(key).zip(results));
        Ok(())
    }

    /// An operand of `user`. In an operation of an unknown dialect, MLIR lets a use come before its definition.
    pub fn value(&self, user: Op<'m>, value: Ssa<'m>) -> Result<Value> {
        let undefined = || self.error(user, format!("`{}` uses a value before it is defined", user.kind()));
        self.values.get(&key(value)).cloned().ok_or_else(undefined)
    }

    pub fn set(&mut self, name: Ssa<'m>, value: Value) {
        self.values.insert(key(name), value);
    }

    fn operation(&mut self, op: Op<'m>) -> Result<Vec<Value>> {
        self.operations += 1;
        if self.operations > MAX_OPERATIONS {
            return Err(self.error(
                op,
                format!("with its calls inlined, the function has over {MAX_OPERATIONS} operations"),
            ));
        }
        let (kind, operands) = (op.kind(), self.operands(op)?);
        let import = match kind.split_once('.').map_or("", |(dialect, _)| dialect) {
            _ if kind.ends_with(".constant") && !kind.starts_with("func") => Self::constant,
            "arith" if kind == "arith.select" && op.outputs()[0].r#type().is_mem_ref() => Self::control,
            "arith" | "math" | "index" | "builtin" | "ub" | "llvm" => Self::elementwise,
            "affine" => Self::affine,
            "scf" | "func" | "cf" => Self::control,
            "linalg" => Self::linalg,
            "tt" => Self::triton,
            "ttg" | "gpu" if kind.ends_with(".barrier") => return Ok(Vec::new()),
            "tensor" | "memref" | "bufferization" => Self::array,
            _ => return Err(self.unsupported(op)),
        };
        for output in op.outputs() {
            self.shape_of(op, output)?;
        }
        import(self, op, &kind, &operands)
    }

    pub fn operands(&self, op: Op<'m>) -> Result<Vec<Value>> {
        op.inputs().into_iter().map(|input| self.value(op, input)).collect()
    }

    /// The statements that `import` adds at `place`.
    pub fn nested(
        &mut self,
        place: Place,
        import: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<Stmt>> {
        let (outer, around) = (std::mem::take(&mut self.block), std::mem::replace(&mut self.place, place));
        let result = import(self);
        self.place = around;
        let inner = std::mem::replace(&mut self.block, outer);
        result.map(|()| inner)
    }

    /// A scalar with the value that the term has now.
    pub fn bind(&mut self, term: Term) -> Value {
        match term.as_literal() {
            Some(literal) => Value::literal(literal),
            None if term.as_guard().is_some() => Value::Scalar(term),
            None => Value::Scalar(self.declare("v", term).term()),
        }
    }

    /// A new variable. If it survives as a stage, it is called `name`.
    pub fn declare(&mut self, name: &str, value: Term) -> Var {
        let var = cell(name, value.ty().clone());
        self.element_counts.insert(product(&var.ty.shape()));
        self.block.push(Stmt::Declare(var.clone(), value));
        var
    }

    pub fn argument_cell(&mut self, name: &str, value: Term) -> Var {
        let var = cell(name, value.ty().clone());
        self.element_counts.insert(product(&var.ty.shape()));
        self.prologue.push(Stmt::Declare(var.clone(), value));
        var
    }

    /// The term for all of a value as it is now.
    pub fn whole(&self, op: Op<'m>, value: &Value) -> Result<Term> {
        let Value::Array(view) = value else { return Ok(value.term()) };
        self.check_current(&view.cell.symbol)?;
        if view.is_whole() {
            return Ok(view.cell.term());
        }
        if !view.shape.iter().all(|length| self.is_invariant(length)) {
            return Err(self
                .error(op, format!("`{}` needs an array whose shape does not change in a loop", op.kind())));
        }
        Ok(tabulate(&view.shape, |indices| view.cell.term().at(&view.locate(indices))))
    }

    pub fn shape_of(&self, op: Op<'m>, value: Ssa<'m>) -> Result<(Shape, ScalarType)> {
        let ty = value.r#type();
        ir::describe(ty)
            .ok_or_else(|| self.error(op, format!("the type `{ty}`, in `{}`, is not supported", op.kind())))
    }

    /// What the text calls a block's argument or an operation's first result, unless that is just a number.
    pub fn name_of(&self, value: Ssa<'m>) -> Option<String> {
        let name = self.functions.source.value_name(value.location())?;
        let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        name.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(name)
    }

    /// A name for argument `at` of a function that none of the `earlier` parameters has.
    pub fn parameter_name(&self, argument: Ssa<'m>, at: usize, earlier: &[Var]) -> String {
        let mut name = self.name_of(argument).unwrap_or_else(|| format!("arg{at}"));
        while earlier.iter().any(|param| param.label() == name) {
            name.push('_');
        }
        name
    }

    /// The name for an array that `op` makes.
    pub fn result_name(&self, op: Op<'m>) -> String {
        op.outputs().first().and_then(|output| self.name_of(*output)).unwrap_or_else(|| "t".into())
    }

    pub fn error(&self, op: Op<'m>, message: String) -> Diagnostic {
        self.functions.source.error(op.location(), message)
    }

    pub fn unsupported(&self, op: Op<'m>) -> Diagnostic {
        self.error(op, format!("the operation `{}` is not supported", op.kind()))
    }
}

/// A variable whose label is only a hint, so that it does not keep stages from fusing.
pub(super) fn cell(name: &str, ty: Type) -> Var {
    Var::fresh(format!("{name}._{name}"), ty)
}

pub(super) fn tabulate(shape: &[Nat], element: impl FnOnce(&[Nat]) -> Term) -> Term {
    let loops: Vec<Loop> =
        shape.iter().enumerate().map(|(depth, length)| Loop::new(&loop_hint(depth), length)).collect();
    let body = element(&loops.iter().map(Loop::index).collect::<Vec<_>>());
    Nest::plain(loops, body).close()
}

pub(super) fn zeros(shape: &[Nat], element: ScalarType) -> Term {
    tabulate(shape, |_| Term::literal(Scalar::zero(element)))
}

pub(super) fn loop_hint(depth: usize) -> String {
    format!("_{}", ["i", "j", "k", "l", "p", "q", "r", "s"][depth % 8])
}

pub(super) fn clamp(value: Term, length: &Nat) -> Term {
    Term::prim(Prim::ClampIdx(length.clone()), [value])
}
