//! Putting a kernel in the place of a function's body.

use melior::Context;
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute, StringAttribute, TypeAttribute};
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, BlockLike, Module, Operation, RegionLike};
use rise::{Diagnostic, Program};

use super::caller::Call;
use crate::Source;
use crate::entry::GENERATED;
use crate::ir::{Operation as _, operations};

/// A name for a kernel that stands for the function, with which no symbol of the module starts.
pub fn kernel_symbol(module: &Module, function: &str) -> String {
    let taken: Vec<String> = operations(module.body()).filter_map(|op| op.text("sym_name")).collect();
    let mut names = (0..).map(|n| format!("{function}.rise{}", "_".repeat(n)));
    names.find(|name| !taken.iter().any(|other| other.starts_with(name))).unwrap_or_default()
}

/// Makes the function from which `program` was imported call `kernel`, whose entry has the [`kernel_symbol`].
/// After an error, the module is as it was.
pub fn replace_body<'c>(
    context: &'c Context,
    module: &mut Module<'c>,
    program: &Program,
    kernel: &Module<'c>,
) -> Result<(), Diagnostic> {
    let (symbol, body) = (kernel_symbol(module, &program.name), module.body());
    let function = operations(body).find(|op| op.text("sym_name").as_ref() == Some(&program.name));
    let ty = function.and_then(|op| TypeAttribute::try_from(op.attribute("function_type").ok()?).ok());
    let (Some(function), Some(ty)) = (function, ty.and_then(|ty| FunctionType::try_from(ty.value()).ok()))
    else {
        return Err(Diagnostic::new(format!("the module has no function called `{}`", program.name)));
    };
    let promises = function.attribute("arg_attrs").ok().and_then(|all| ArrayAttribute::try_from(all).ok());
    let is_distinct = |at| {
        let own = promises.and_then(|all| DictionaryAttribute::try_from(all.element(at).ok()?).ok());
        own.is_some_and(|own| own.element_by_name("llvm.noalias").is_some())
    };
    let call = Call {
        program,
        parameters: (0..ty.input_count())
            .filter_map(|at| ty.input(at).ok())
            .map(|ty| ty.to_string())
            .collect(),
        results: (0..ty.result_count())
            .filter_map(|at| ty.result(at).ok())
            .map(|ty| ty.to_string())
            .collect(),
        are_distinct: (0..ty.input_count()).map(is_distinct).collect(),
        original: format!("{symbol}.original"),
        kernel: symbol,
    };
    let source = Source::new("the call of the kernel", call.module()?);
    let mut caller = source.parse(context)?;
    crate::text::simplify(context, &source, &mut caller)?;

    let add = |mut added: Operation<'c>| {
        added.set_attribute("sym_visibility", StringAttribute::new(context, "private").into());
        if added.has_attribute("function_type") {
            added.set_attribute(GENERATED, Attribute::unit(context));
        }
        body.append_operation(added);
    };
    if call.needs_original() {
        // SAFETY: the function lives in `context`, and its copy is owned by nothing yet.
        let mut original = unsafe { Operation::from_raw(mlir_sys::mlirOperationClone(function.to_raw())) };
        original.set_attribute("sym_name", StringAttribute::new(context, &call.original).into());
        _ = original.remove_attribute("llvm.emit_c_interface");
        add(original);
    }
    // SAFETY: likewise.
    operations(kernel.body())
        .for_each(|op| add(unsafe { Operation::from_raw(mlir_sys::mlirOperationClone(op.to_raw())) }));
    let new = operations(caller.body()).last().and_then(|op| op.first_region()).zip(function.first_region());
    let (new, old) = new.expect("both functions have bodies");
    // SAFETY: both regions live. The old body is destroyed, and nothing refers into it any more.
    unsafe { mlir_sys::mlirRegionTakeBody(old.to_raw(), new.to_raw()) };
    Ok(())
}
