//! What the arguments and results of a function become.

use std::collections::{HashMap, HashSet};

use melior::ir::BlockLike;
use melior::ir::attribute::DictionaryAttribute;
use rise::{Nat, ScalarType, Symbol, Term, Type, Var};

use super::Result;
use super::importer::{Importer, tabulate};
use super::scalars::unsigned_type;
use super::value::{Value, View, cast};
use crate::ir::{self, Op, Operation, Ssa, key};

impl<'m> Importer<'m> {
    /// The parameters, and the values of the arguments. An argument that decides a size is that size, and no parameter.
    /// `sizes` has a symbol for each of those and for each dynamic dimension.
    pub fn parameters(
        &mut self,
        function: Op<'m>,
        sizes: &mut HashMap<(usize, usize), Symbol>,
    ) -> Result<(Vec<Var>, Vec<Value>)> {
        let body = function.body(0).expect("the function has a body");
        let (mut params, mut values) = (Vec::new(), Vec::new());
        for at in 0..body.argument_count() {
            let argument = ir::argument(body, at);
            let name = self.parameter_name(argument, at, &params);
            let (shape, element) = self.shape_of(function, argument)?;
            let mut size = |axis: usize, name: String| {
                let symbol = sizes.entry((at, axis)).or_insert_with(|| Symbol::fresh(name));
                self.requirements.resolve(&Nat::var(symbol))
            };
            if shape.is_none() && element.is_signed_integer() && decides_a_size(argument, &mut HashSet::new())
            {
                values.push(Value::Index(size(0, name), element));
                continue;
            }
            let length = |(axis, length): (usize, &Option<i64>)| {
                length.map_or_else(|| size(axis, format!("{name}_{axis}")), Nat::from)
            };
            let lengths: Vec<Nat> = shape.iter().flatten().enumerate().map(length).collect();
            let outside = declared(function, "arg_attrs", at, element);
            let param = Var::fresh(name.as_str(), Type::arrays(&lengths, outside.into()));
            let inside = with_elements(param.term(), element);
            values.push(match shape {
                Some(_) => Value::Array(View::of(&self.argument_cell(&name, inside))),
                None if outside == element => Value::Scalar(inside),
                None => self.bind(inside),
            });
            params.push(param);
        }
        Ok((params, values))
    }
}

/// The elements as the caller has them. IREE makes unsigned integers signless, and notes what they were in `list`.
pub(super) fn declared(function: Op, list: &str, at: usize, element: ScalarType) -> ScalarType {
    let attributes = function.list(list).get(at).and_then(|own| DictionaryAttribute::try_from(*own).ok());
    let encoding = attributes.and_then(|own| own.element_by_name("iree.abi.encoding"));
    let is_unsigned = encoding.is_some_and(|ty| ty.to_string().contains(&format!("u{element}")));
    if is_unsigned { unsigned_type(element) } else { element }
}

/// The array or scalar, with each element cast.
pub(super) fn with_elements(term: Term, element: ScalarType) -> Term {
    let shape = term.ty().shape();
    match *term.ty() == Type::arrays(&shape, element.into()) {
        true => term,
        false => tabulate(&shape, |indices| cast(term.at(indices), element)),
    }
}

/// Whether the length or the stride of an array is computed from the integer.
fn decides_a_size(value: Ssa, seen: &mut HashSet<usize>) -> bool {
    seen.insert(key(value))
        && ir::uses(value).any(|(user, at)| {
            let is_after =
                |groups| at as i64 >= user.integers("operandSegmentSizes").iter().take(groups).sum::<i64>();
            match user.kind().split_once('.').unwrap_or_default() {
                ("memref" | "tensor" | "bufferization", name) => match name {
                    "alloc" | "alloca" | "alloc_tensor" | "empty" | "generate" | "pad" | "expand_shape" => {
                        true
                    }
                    "splat" => at > 0,
                    "subview" | "extract_slice" | "reinterpret_cast" => is_after(2),
                    "insert_slice" => is_after(3),
                    _ => false,
                },
                ("arith" | "index", _) | ("affine", "apply" | "min" | "max") => {
                    user.outputs().into_iter().any(|output| decides_a_size(output, seen))
                }
                _ => false,
            }
        })
}
