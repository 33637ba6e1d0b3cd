//! Whether a kernel can stand for a function in its module. An import alone is less strict, since a program that is
//! run by itself has no other function to write to its globals and no caller that keeps its memory.

use std::collections::HashSet;

use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, TypeLike, ValueLike};
use rise::Program;

use super::{Functions, Result};
use crate::entry::GENERATED;
use crate::ir::{self, Op, Operation, Ssa};

impl<'c> Functions<'c> {
    /// The functions that have a body, private ones too, other than those that were made for a replaced body.
    pub fn defined(&self) -> Vec<String> {
        let is_defined =
            |op: &Op| op.kind() == "func.func" && op.body(0).is_some() && !op.has_attribute(GENERATED);
        self.symbols().filter(is_defined).filter_map(|op| op.text("sym_name")).collect()
    }

    /// The program for [`crate::export::replace_body`], or why the function must stay as it is.
    pub fn replaceable(&self, name: &str) -> Result<Program> {
        let function = self.function(name)?;
        let refusal = |op: Op, why: &str| Err(self.source.error(op.location(), why));
        let body = function.body(0).expect("the function has a body");
        let arguments: Vec<Ssa> = (0..body.argument_count()).map(|at| ir::argument(body, at)).collect();
        let exits = inside(function).filter(|op| op.kind() == "func.return");
        let returns: Vec<Vec<Ssa>> = exits.map(Operation::inputs).collect();
        let types =
            || arguments.iter().chain(returns.iter().flatten()).map(|value| value.r#type().to_string());
        if crate::dialect::holds_terms(function) {
            return refusal(function, "it is in the `rise` dialect, which `risec build --emit mlir` lowers");
        }
        let has_layout = arguments.iter().copied().any(ir::has_layout);
        let (mut reached, mut visited) = (vec![function], HashSet::from([name.to_owned()]));
        while let Some(op) = reached.pop() {
            let symbol = |attribute| op.text(attribute).and_then(|name| self.symbol(&name));
            match op.kind().as_str() {
                _ if op.has_attribute(GENERATED) => {
                    return refusal(function, "it has been optimised already");
                }
                "func.call" if op.text("callee").is_some_and(|callee| visited.insert(callee)) => {
                    reached.extend(symbol("callee"))
                }
                "memref.get_global"
                    if symbol("name").is_some_and(|global| !global.has_attribute("constant")) =>
                {
                    return refusal(op, "it uses a global that is not constant");
                }
                "memref.reinterpret_cast" if has_layout => {
                    return refusal(op, "it reinterprets memory that has a layout");
                }
                _ => {}
            }
            reached.extend(inside(op));
        }
        let program = self.import_plainly(function, name)?;
        if program.params.len() < arguments.len() {
            return refusal(function, "a scalar argument decides the size of an array");
        }
        if let Some(ty) = types().find(|ty| !is_plain(ty)) {
            return refusal(function, &format!("a kernel cannot be given the type `{ty}`"));
        }
        if !types().any(|ty| ty.contains('<')) {
            return refusal(function, "it takes and returns no array");
        }
        if !returns.iter().all(|results| are_new(results)) {
            return refusal(
                function,
                "it returns a memref that may not be new, which the caller could tell from a copy",
            );
        }
        Ok(program)
    }
}

/// The operations directly inside, in all blocks.
fn inside(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    ir::regions(op).flatten().flat_map(ir::operations)
}

/// Whether each memref among the results has an allocation of its own.
fn are_new(results: &[Ssa]) -> bool {
    let origins: Vec<_> =
        results.iter().filter(|value| value.r#type().is_mem_ref()).map(|value| origin(*value)).collect();
    (0..origins.len()).all(|at| origins[at].is_some() && !origins[..at].contains(&origins[at]))
}

/// Whether the type has no sign, memory space or layout other than strides.
fn is_plain(ty: &str) -> bool {
    let (shaped, layout) = ty.split_once(", ").unwrap_or((ty, ""));
    let is_strided = layout
        .strip_prefix("strided<")
        .and_then(|rest| rest.split_once('>'))
        .is_some_and(|(_, rest)| rest == ">");
    (layout.is_empty() || is_strided) && !shaped.contains("ui") && !shaped.contains("si")
}

/// The allocation that a memref shows all of, if its type can be that of a new one.
fn origin(memref: Ssa<'_>) -> Option<Ssa<'_>> {
    let ty = memref.r#type().to_string();
    let maker = ir::maker(memref).filter(|_| {
        ty.split_once(", ").is_none_or(|(_, layout)| !layout.contains(|c: char| c.is_ascii_digit()))
    })?;
    match maker.kind().as_str() {
        "memref.alloc" => Some(memref),
        "memref.cast" | "memref.collapse_shape" | "memref.expand_shape" => origin(maker.inputs()[0]),
        _ => None,
    }
}
