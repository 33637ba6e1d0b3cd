//! Triton's `tt` dialect. A kernel is a loop over its grid, and a pointer is an offset into one of its arguments.
//!
//! The module says how the kernel is launched:
//!
//! - `rise.grid`: the number of programs along each axis.
//! - `rise.arguments`: for each argument, the tensor type of the array that it points to; an integer that is its
//!   value; `array<i32: k>` if it is the same array as argument `k`; or `unit` if it is given at run time.

mod blocks;
mod memory;

use melior::ir::attribute::{IntegerAttribute, TypeAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::{AttributeLike, BlockLike, ValueLike};
use rise::{Nat, Scalar, ScalarType, Type, Var};

use super::Result;
use super::importer::Importer;
use super::value::{Value, View, flatten, unflatten};
use crate::ir::{self, Op, Operation, Ssa};

const TOWARD_ZERO: i64 = 0;

/// What a kernel's operations know of its launch.
#[derive(Default)]
pub(super) struct Launch<'m> {
    grid: Vec<Nat>,
    program: Vec<Value>,
    arrays: Vec<(Ssa<'m>, View)>,
}

impl<'m> Importer<'m> {
    /// Runs the kernel on its grid. Gives the parameters, each with its value.
    pub fn launch(&mut self, kernel: Op<'m>) -> Result<(Vec<Var>, Vec<Value>)> {
        let (module, body) =
            (self.functions.module.as_operation(), kernel.body(0).expect("the kernel has a body"));
        let (described, grid) = (module.list("rise.arguments"), module.integers("rise.grid"));
        let undescribed = |importer: &Self| {
            let error =
                importer.error(kernel, "the module does not say how this Triton kernel is launched".into());
            error.note("it needs `rise.grid` with three lengths, and `rise.arguments` with an entry for each argument")
        };
        if described.len() != body.argument_count()
            || grid.len() != 3
            || grid.iter().any(|length| !(0..1 << 31).contains(length))
        {
            return Err(undescribed(self));
        }
        let (mut params, mut values, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (at, entry) in described.into_iter().enumerate() {
            let argument = ir::argument(body, at);
            let (name, ty) = (self.parameter_name(argument, at, &params), self.shape_of(kernel, argument)?.1);
            if !ir::is_pointer(argument) {
                let param = Var::fresh(name, ty.into());
                match IntegerAttribute::try_from(entry) {
                    Ok(known) => {
                        arguments.push(Value::literal(Scalar::from_integer(ty, known.value().into())))
                    }
                    Err(_) if entry.is_unit() => {
                        arguments.push(Value::Scalar(param.term()));
                        values.push(Value::Scalar(param.term()));
                        params.push(param);
                    }
                    Err(_) => return Err(undescribed(self)),
                }
                continue;
            }
            let form = TypeAttribute::try_from(entry).ok().and_then(|ty| ir::describe(ty.value()));
            let view = if let Some((Some(shape), element)) = form
                && let [Some(length)] = shape[..]
            {
                params.push(Var::fresh(name.as_str(), Type::array(length, element.into())));
                let view = View::of(&self.argument_cell(&name, params[params.len() - 1].term()));
                values.push(Value::Array(view.clone()));
                view
            } else {
                let other = ir::integers(entry)
                    .first()
                    .and_then(|other| usize::try_from(*other).ok())
                    .filter(|other| *other < at);
                let same = self
                    .launch
                    .arrays
                    .iter()
                    .find(|(own, _)| Some(*own) == other.map(|other| ir::argument(body, other)));
                same.ok_or_else(|| undescribed(self))?.1.clone()
            };
            self.launch.arrays.push((argument, view));
            arguments.push(Value::index(0));
        }
        self.launch.grid = grid.into_iter().map(Nat::from).collect();
        // An access outside its array is left out, so none asks anything of the sizes.
        self.place.is_conditional = true;
        self.each_element(&self.launch.grid.clone(), &mut |importer, program| {
            importer.launch.program = program;
            importer.call(kernel, arguments.clone()).map(drop)
        })?;
        Ok((params, values))
    }

    pub fn triton(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let result = op.outputs().first().map(|output| self.shape_of(op, *output)).transpose()?;
        let (shape, ty) = result.unwrap_or((None, ScalarType::Bool));
        let shape: Vec<Nat> = shape.into_iter().flatten().flatten().map(Nat::from).collect();
        let axis = op.integer("axis").and_then(|axis| usize::try_from(axis).ok()).unwrap_or(0);
        let counter = |index: Option<&Nat>| index.map(|index| Value::Index(index.clone(), ScalarType::I32));
        // MLIR has not verified these operations, so each must be seen to fit.
        let value = match (&kind["tt.".len()..], operands) {
            ("get_program_id", []) => counter(self.launch.program.get(axis).and_then(Value::as_index)),
            ("get_num_programs", []) => counter(self.launch.grid.get(axis)),
            ("make_range", []) if shape.len() == 1 => {
                let start = op.integer("start").unwrap_or(0);
                let mut element = |_: &mut Self, at: Vec<Value>| {
                    Ok(Value::Index(at[0].as_index().expect("it is a counter") + start, ty))
                };
                Some(Value::Array(self.generate(op, &shape, &mut element)?))
            }
            ("splat", [scalar]) if scalar.as_view().is_none() => {
                Some(Value::Array(self.generate(op, &shape, &mut |_, _| Ok(scalar.clone()))?))
            }
            ("unsplat", [Value::Array(view)]) => {
                Some(self.load(op, view, &vec![Value::index(0); view.shape.len()])?)
            }
            ("broadcast", [Value::Array(view)]) if view.shape.len() == shape.len() => {
                let origin = |at: &[Nat]| {
                    at.iter()
                        .zip(&view.shape)
                        .map(|(at, length)| if length.is(1) { 0.into() } else { at.clone() })
                        .collect()
                };
                Some(Value::Array(view.reindexed(shape, origin)))
            }
            ("expand_dims", [Value::Array(view)])
                if axis < shape.len() && view.shape.len() + 1 == shape.len() =>
            {
                Some(Value::Array(view.reindexed(shape, |at| [&at[..axis], &at[axis + 1..]].concat())))
            }
            ("reshape", [Value::Array(view)]) => Some(Value::Array(
                view.reindexed(shape.clone(), |at| unflatten(&flatten(at, &shape), &view.shape)),
            )),
            ("trans", [Value::Array(view)]) => {
                let order = op.integers("order");
                let origin = (0..view.shape.len() as i64)
                    .map(|own| order.iter().position(|axis| *axis == own).filter(|at| *at < shape.len()));
                let origin: Option<Vec<usize>> = origin.collect();
                origin.map(|origin| {
                    Value::Array(
                        view.reindexed(shape, |at| origin.iter().map(|axis| at[*axis].clone()).collect()),
                    )
                })
            }
            ("addptr", [pointer, offset]) => {
                let offset = self.lifted(op, "extsi", std::slice::from_ref(offset), ty)?;
                Some(self.lifted(op, "addi", &[pointer.clone(), offset], ty)?)
            }
            ("bitcast", [pointer]) if op.outputs().into_iter().all(ir::is_pointer) => Some(pointer.clone()),
            ("split", [Value::Array(view)]) if view.shape.split_last() == Some((&2.into(), &shape)) => {
                let half = |which: i64| view.reindexed(shape.clone(), |at| [at, &[which.into()]].concat());
                let value = |half: View| {
                    if shape.is_empty() { self.load(op, &half, &[]) } else { Ok(Value::Array(half)) }
                };
                return [0, 1].map(half).into_iter().map(value).collect();
            }
            ("join", [_, _]) => self.join(op, operands, &shape)?,
            ("gather", [Value::Array(source), Value::Array(places)]) => {
                self.gather(op, source, places, axis)?
            }
            ("load" | "store" | "atomic_rmw" | "atomic_cas", [_, ..]) => {
                return self.access(op, kind, operands);
            }
            ("reduce" | "scan", [Value::Array(first), ..]) if axis < first.shape.len() => {
                return self.along(op, operands, axis);
            }
            ("dot", [Value::Array(a), Value::Array(b), Value::Array(c)]) => self.dot(op, [a, b, c])?,
            ("assert", _) => return Ok(Vec::new()),
            ("extern_elementwise", _) => {
                let symbol = op.text("symbol").unwrap_or_default();
                let name = symbol.trim_start_matches("__nv_").trim_start_matches("fast_");
                Some(self.lift(op, operands, &mut |importer, elements| {
                    Ok(importer.library_call(op, name, &elements)?.remove(0))
                })?)
            }
            (name, [_, ..]) => match name {
                "clampf" if op.integer("propagateNan") == Some(0) => Some("clampnumf"),
                "bitcast" | "clampf" => Some(name),
                "fp_to_fp" if op.integer("rounding") != Some(TOWARD_ZERO) => Some("extf"),
                "precise_sqrt" => Some("sqrt"),
                "precise_divf" => Some("divf"),
                "mulhiui" => Some("mului_extended1"),
                _ => None,
            }
            .map(|name| self.lifted(op, name, operands, ty))
            .transpose()?,
            _ => None,
        };
        Ok(vec![value.ok_or_else(|| self.unsupported(op))?])
    }

    /// The array that a pointer points into, which must be the same on every path.
    fn pointed_array(&self, op: Op<'m>, pointer: Ssa<'m>) -> Result<View> {
        let (mut seen, mut next, mut found) = (vec![pointer], 0, Vec::<&View>::new());
        while let Some(&value) = seen.get(next) {
            next += 1;
            if let Some((_, view)) = self.launch.arrays.iter().find(|(argument, _)| *argument == value) {
                found.push(view);
                continue;
            }
            let sources = sources(value).filter(|sources| !sources.is_empty());
            let lost = || {
                self.error(
                    op,
                    format!(
                        "`{}` uses a `{}` that does not come from an argument",
                        op.kind(),
                        value.r#type()
                    ),
                )
            };
            for source in sources.ok_or_else(lost)? {
                seen.extend((!seen.contains(&source)).then_some(source));
            }
        }
        match found.iter().all(|view| view.cell == found[0].cell) {
            true => Ok(found[0].clone()),
            false => Err(self.error(
                op,
                format!(
                    "the pointer of `{}` may point into several arrays, which is not supported",
                    op.kind()
                ),
            )),
        }
    }
}

/// The pointers that one is made from.
fn sources(pointer: Ssa<'_>) -> Option<Vec<Ssa<'_>>> {
    let (op, at) = ir::origin(pointer)?;
    let yields = |at: usize| {
        (0..op.region_count())
            .filter_map(move |region| ir::operations(op.body(region)?).last()?.inputs().get(at).copied())
    };
    match (&*op.kind(), pointer.is_block_argument()) {
        ("scf.for", is_argument) => {
            let at = at - usize::from(is_argument);
            Some(yields(at).chain([op.inputs()[3 + at]]).collect())
        }
        ("scf.if", _) => Some(yields(at).collect()),
        ("tt.load", _) | (_, true) => None,
        _ => (op.region_count() == 0)
            .then(|| op.inputs().into_iter().filter(|input| ir::is_pointer(*input)).collect()),
    }
}
