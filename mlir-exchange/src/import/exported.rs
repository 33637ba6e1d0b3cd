//! Reading back a function that was exported, under the signature that its `rise.entry` records.

use melior::ir::BlockLike;
use melior::ir::operation::OperationLike;
use rise::{Leaf, Loop, Nat, Nest, Prim, Program, ScalarType, Term, Type, Var};

use super::importer::{Importer, clamp, loop_hint, tabulate, zeros};
use super::sizes::Requirements;
use super::value::{Value, View, product, reinterpret, unflatten};
use super::{Functions, Result, finished};
use crate::dialect;
use crate::entry::{Entry, Signature, sources_of_sizes};
use crate::ir::{self, Op, Operation};

impl<'c> Functions<'c> {
    /// The program, if the function is in the `rise` dialect or still has the form in which it was exported.
    pub(super) fn exported(&self, function: Op, name: &str) -> Result<Option<Program>> {
        let fault = |cause: String| self.source.error(function.location(), cause);
        let note = |error: rise::Diagnostic| {
            error.note(format!("this is `@{name}` of {}, read as RISE", self.source.name()))
        };
        if dialect::holds_terms(function) {
            let text = dialect::read(self.source, function, name)?;
            let program = rise::Module::from_source(&format!("@{name}"), &text)
                .and_then(|module| module.program(Some(&rise::identifier(name))));
            return program.map(|program| Some(Program { name: name.into(), ..program })).map_err(note);
        }
        let Some(entry) = Entry::read(function).map_err(fault)? else { return Ok(None) };
        let signature = entry.signature(name).map_err(note)?;
        let mut requirements = Requirements::assuming(&signature.program.conditions);
        let mut importer = Importer::new(self, &mut requirements);
        // The signature has all the conditions that the program needs.
        importer.place.is_conditional = true;
        let results = match self.symbol(&format!("{name}.compute")) {
            Some(compute) => {
                let help = "a kernel is read back only if it has no parallel or vector loops, as under `--strategy naive`";
                Some(importer.kernel(compute, &signature).map_err(|error| error.help(help))?)
            }
            None => importer.on_tensors(function, &signature)?,
        };
        let Some(results) = results else { return Ok(None) };
        let body = assembled(&signature.result, &mut results.iter(), &[]);
        let block = importer.finish();
        let program = finished(signature.program.with_body(body), block, &signature.inout);
        program.map(Some).map_err(|cause| fault(format!("`@{name}` does not fit its `rise.entry`: {cause}")))
    }
}

impl<'m> Importer<'m> {
    /// The leaves of the result, unless the function's type has changed since [`crate::export::linalg`].
    fn on_tensors(&mut self, function: Op<'m>, signature: &Signature) -> Result<Option<Vec<Term>>> {
        let mut arguments = Vec::new();
        for param in &signature.program.params {
            for (which, leaf) in param.ty.leaves().iter().enumerate() {
                arguments.push(self.input(param, which, leaf, signed(leaf.element)));
            }
        }
        arguments
            .extend(sources_of_sizes(&signature.program).1.iter().map(|size| Value::index(Nat::var(size))));
        if !self.takes(function, &arguments) {
            return Ok(None);
        }
        let (results, leaves) = (self.call(function, arguments)?, signature.result.leaves());
        let results =
            results.iter().map(|value| self.whole(function, value)).collect::<Result<Vec<Term>>>()?;
        let fits = |(term, leaf): (&Term, &Leaf)| {
            term.ty().equals(&Type::arrays(&leaf.shape, signed(leaf.element).into()), &self.place.facts)
        };
        Ok((results.len() == leaves.len() && results.iter().zip(&leaves).all(fits)).then_some(results))
    }

    /// Those of the function that a kernel calls once it has checked its sizes and allocated its scratch memory.
    fn kernel(&mut self, compute: Op<'m>, signature: &Signature) -> Result<Vec<Term>> {
        let (program, leaves) = (&signature.program, signature.result.leaves());
        let inout_leaves: usize =
            signature.inout.iter().map(|at| program.params[*at].ty.leaves().len()).sum();
        let mut outputs: Vec<Option<View>> = vec![None; leaves.len().saturating_sub(inout_leaves)];
        let mut arguments = Vec::new();
        for (at, param) in program.params.iter().enumerate() {
            for (which, leaf) in param.ty.leaves().iter().enumerate() {
                if signature.unread.contains(&at) {
                    outputs.push(None);
                    continue;
                }
                let mut value = self.input(param, which, leaf, stored(leaf.element));
                if signature.inout.contains(&at) {
                    let view = value.as_view().cloned();
                    let view = view.unwrap_or_else(|| {
                        self.array_of(param.label(), Term::prim(Prim::Array, [value.term()]))
                    });
                    value = Value::Array(view.clone());
                    outputs.push(Some(view));
                }
                arguments.push(value);
            }
        }
        let mut results = Vec::new();
        for (output, leaf) in outputs.into_iter().zip(&leaves) {
            let view = output.unwrap_or_else(|| {
                let shape = if leaf.shape.is_empty() { vec![1.into()] } else { leaf.shape.clone() };
                let view = self.array_of("out", zeros(&shape, stored(leaf.element)));
                arguments.push(Value::Array(view.clone()));
                view
            });
            results.push(if leaf.shape.is_empty() {
                view.cell.term().at(&[0.into()])
            } else {
                view.cell.term()
            });
        }
        for leaf in signature.scratch.iter().flat_map(Type::leaves) {
            arguments.push(Value::Array(self.array_of("scratch", zeros(&leaf.shape, stored(leaf.element)))));
        }
        let mut arguments: Vec<Value> = arguments.into_iter().map(flat).collect();
        arguments.extend(program.sizes.iter().map(|size| Value::index(Nat::var(size))));
        if results.len() != leaves.len() || !self.takes(compute, &arguments) {
            return Err(
                self.error(compute, "this does not take the arguments that `rise.entry` gives".into())
            );
        }
        self.call(compute, arguments).map(|_| results)
    }

    /// Leaf `which` of a parameter, with its elements as the MLIR has them.
    fn input(&mut self, param: &Var, which: usize, leaf: &Leaf, element: ScalarType) -> Value {
        if param.ty == Type::arrays(&leaf.shape, element.into()) && !leaf.shape.is_empty() {
            return Value::Array(self.array_of(param.label(), param.term()));
        }
        let term =
            tabulate(&leaf.shape, |indices| reinterpret(projected(param.term(), which, indices), element));
        if leaf.shape.is_empty() { self.bind(term) } else { Value::Array(self.array_of(param.label(), term)) }
    }

    fn array_of(&mut self, name: &str, value: Term) -> View {
        View::of(&self.declare(name, value))
    }

    /// Whether the function has parameters of these ranks and elements. A length of zero stands for any.
    fn takes(&self, function: Op<'m>, arguments: &[Value]) -> bool {
        let Some(body) = function.body(0).filter(|body| body.argument_count() == arguments.len()) else {
            return false;
        };
        arguments.iter().enumerate().all(|(at, value)| {
            match (self.shape_of(function, ir::argument(body, at)), value.as_view()) {
                (Ok((Some(shape), element)), Some(view)) => {
                    let agrees = |(own, length): (&Option<i64>, &Nat)| {
                        own.is_none_or(|own| own == 0 || length.is(own))
                    };
                    element == view.element()
                        && shape.len() == view.shape.len()
                        && shape.iter().zip(&view.shape).all(agrees)
                }
                (Ok((None, element)), None) => value.term().ty().as_scalar() == Some(element),
                _ => false,
            }
        })
    }
}

/// An array as one row.
fn flat(value: Value) -> Value {
    let Value::Array(view) = &value else { return value };
    Value::Array(view.reindexed(vec![product(&view.shape)], |indices| unflatten(&indices[0], &view.shape)))
}

/// The element at `indices` of the value's leaf number `which`.
fn projected(value: Term, which: usize, indices: &[Nat]) -> Term {
    match value.ty().as_tuple().map(|(first, _)| first.leaves().len()) {
        Some(count) if which < count => projected(Term::prim(Prim::Fst, [value]), which, indices),
        Some(count) => projected(Term::prim(Prim::Snd, [value]), which - count, indices),
        None if indices.is_empty() => value,
        None => projected(value.at(&indices[..1]), which, &indices[1..]),
    }
}

/// The value of type `ty` that the next leaves hold at `indices`.
fn assembled<'a>(ty: &Type, leaves: &mut (impl Iterator<Item = &'a Term> + Clone), indices: &[Nat]) -> Term {
    if let Some((first, second)) = ty.as_tuple() {
        return Term::prim(
            Prim::Pair,
            [assembled(first, leaves, indices), assembled(second, leaves, indices)],
        );
    }
    let is_ready = indices.is_empty() && leaves.clone().next().is_some_and(|leaf| leaf.ty() == ty);
    if let Some((length, element)) = ty.as_array().filter(|_| !is_ready) {
        let over = Loop::new(&loop_hint(indices.len()), length);
        let element = assembled(element, leaves, &[indices, &[over.index()]].concat());
        return Nest::plain(vec![over], element).close();
    }
    let value = leaves.next().expect("there is a term for each leaf").at(indices);
    match ty {
        Type::Idx(length) => clamp(value, length),
        Type::Scalar(element) => reinterpret(value, *element),
        _ => value,
    }
}

/// What the importer makes of the type without its sign.
fn signed(element: ScalarType) -> ScalarType {
    ScalarType::named(&element.to_string().replace('u', "i")).unwrap_or(element)
}

/// Likewise in a kernel, which holds a `bool` as a byte and a short float as its bits.
fn stored(element: ScalarType) -> ScalarType {
    match element {
        ScalarType::Bool => ScalarType::I8,
        ScalarType::F16 | ScalarType::BF16 => ScalarType::I16,
        _ => signed(element),
    }
}
