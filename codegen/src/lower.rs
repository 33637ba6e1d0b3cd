//! The MLIR pass pipeline, down to an LLVM module.

use std::cell::RefCell;
use std::iter::successors;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use melior::Context;
use melior::diagnostic::Diagnostic;
use melior::ir::attribute::StringAttribute;
use melior::ir::operation::{OperationLike, OperationMutLike, WalkOrder, WalkResult};
use melior::ir::{Attribute, BlockLike, Module, OperationRef};
use melior::pass::PassManager;
use melior::utility::{parse_pass_pipeline, register_all_llvm_translations};
use mlir_sys as sys;

use crate::Error;

/// A pass as MLIR spells it, and the function that makes that name known.
pub type Pass = (&'static str, unsafe extern "C" fn());

/// The first half of the pipeline, which ends by giving functions their C signatures.
const LOWER_STRUCTURE: &[Pass] = &[
    ("expand-strided-metadata", sys::mlirRegisterMemRefExpandStridedMetadataPass),
    ("lower-affine", sys::mlirRegisterConversionLowerAffinePass),
    ("convert-scf-to-openmp", sys::mlirRegisterConversionConvertSCFToOpenMPPass),
    ("convert-math-to-llvm", sys::mlirRegisterConversionConvertMathToLLVMPass),
    // For the functions that have no LLVM intrinsic, such as `erf`.
    ("convert-math-to-libm", sys::mlirRegisterConversionConvertMathToLibmPass),
    // With 32-bit indices, a mask would be wrong more than 2^31 elements from the end of an array.
    (
        "convert-vector-to-llvm{force-32bit-vector-indices=false}",
        sys::mlirRegisterConversionConvertVectorToLLVMPass,
    ),
    // Before `scf`: a parallel loop's body is now a `memref.alloca_scope`, which holds only one block.
    ("finalize-memref-to-llvm", sys::mlirRegisterConversionFinalizeMemRefToLLVMConversionPass),
    ("convert-scf-to-cf", sys::mlirRegisterConversionSCFToControlFlowPass),
    (
        "convert-func-to-llvm{use-bare-ptr-memref-call-conv=true}",
        sys::mlirRegisterConversionConvertFuncToLLVMPass,
    ),
];

/// The second half, after which only `llvm` and `omp` operations are left.
const LOWER_REST: &[Pass] = &[
    ("convert-openmp-to-llvm", sys::mlirRegisterConversionConvertOpenMPToLLVMPass),
    ("convert-arith-to-llvm", sys::mlirRegisterConversionArithToLLVMConversionPass),
    ("convert-index-to-llvm", sys::mlirRegisterConversionConvertIndexToLLVMPass),
    ("convert-cf-to-llvm", sys::mlirRegisterConversionConvertControlFlowToLLVMPass),
    ("convert-ub-to-llvm", sys::mlirRegisterConversionUBToLLVMConversionPass),
    ("reconcile-unrealized-casts", sys::mlirRegisterConversionReconcileUnrealizedCastsPass),
];

/// Verifies `module`, runs the pipeline on it and translates the result into `llvm`.
pub fn to_llvm<'l>(
    mut module: Module,
    llvm: &'l inkwell::context::Context,
) -> Result<inkwell::module::Module<'l>, Error> {
    let context = module.context();
    // SAFETY: the context outlives its module, and the handle that is borrowed lives in the shadowed variable.
    let context = unsafe { context.to_ref() };
    let (structure, rest) = (pass_manager(context, LOWER_STRUCTURE)?, pass_manager(context, LOWER_REST)?);
    capture_diagnostics(context, || {
        if !module.as_operation().verify() {
            return None;
        }
        structure.run(&mut module).ok()?;
        check_signatures(&module)?;
        steal_work(&mut module);
        rest.run(&mut module).ok()
    })?;
    // SAFETY: the module is live, and is its own top operation.
    translate(context, unsafe { OperationRef::from_raw(module.as_operation().to_raw()) }, llvm)
}

/// Verifies `module`, and runs `pipeline` on it.
pub fn run(module: &mut Module, pipeline: &[Pass]) -> Result<(), Error> {
    let context = module.context();
    // SAFETY: the context outlives its module, and the handle that is borrowed lives in the shadowed variable.
    let context = unsafe { context.to_ref() };
    let passes = pass_manager(context, pipeline)?;
    capture_diagnostics(context, || module.as_operation().verify().then(|| passes.run(module).ok())?)
}

/// Translates a module that holds only the dialects which LLVM has counterparts for.
pub fn translate<'l>(
    context: &Context,
    module: OperationRef,
    llvm: &'l inkwell::context::Context,
) -> Result<inkwell::module::Module<'l>, Error> {
    register_all_llvm_translations(context);
    capture_diagnostics(context, || {
        // SAFETY: both handles are live. The caller owns the result, which is null after a failure.
        unsafe {
            let raw = sys::mlirTranslateModuleToLLVMIR(module.to_raw(), llvm.raw().cast());
            (!raw.is_null()).then(|| inkwell::module::Module::new(raw.cast()))
        }
    })
}

/// The names of the functions that `module` makes public.
pub fn public_functions(module: &Module) -> Vec<String> {
    let text = |operation: &OperationRef, name| {
        let attribute = StringAttribute::try_from(operation.attribute(name).ok()?).ok()?;
        Some(attribute.value().to_owned())
    };
    top_level(module, "func.func")
        .chain(top_level(module, "llvm.func"))
        .filter(|function| text(function, "sym_visibility").is_none_or(|visibility| visibility == "public"))
        .filter_map(|function| text(&function, "sym_name"))
        .collect()
}

/// Reports a function that bare pointers could not serve. `convert-openmp-to-llvm` would go on to give it
/// a signature of memref descriptors, which no caller expects.
fn check_signatures(module: &Module) -> Option<()> {
    let Some(function) = top_level(module, "func.func").next() else { return Some(()) };
    let message = c"this function has no C signature: a memref in it must have a static shape and layout";
    // SAFETY: the location is live, and the message is a C string.
    unsafe { sys::mlirEmitError(function.location().to_raw(), message.as_ptr()) };
    None
}

/// Lets an idle thread take iterations from a busy one, as when another program shares its core. Each
/// thread still starts on a contiguous share of its own.
fn steal_work(module: &mut Module) {
    module.as_operation_mut().walk_mut(WalkOrder::PreOrder, |mut operation| {
        if operation.name().as_string_ref().as_str() == Ok("omp.wsloop") {
            let context = operation.context();
            // SAFETY: the context outlives its operations, and the variable outlives this borrow of it.
            let dynamic = Attribute::parse(unsafe { context.to_ref() }, "#omp<schedulekind dynamic>");
            operation
                .set_attribute("schedule_kind", dynamic.expect("the dialect of the operation is loaded"));
            // The loop is all of its parallel region, which ends in a barrier of its own.
            // SAFETY: as above.
            operation.set_attribute("nowait", Attribute::unit(unsafe { context.to_ref() }));
        }
        WalkResult::Advance
    });
}

fn top_level<'c, 'm>(module: &'m Module<'c>, name: &str) -> impl Iterator<Item = OperationRef<'c, 'm>> {
    successors(module.body().first_operation(), |operation| operation.next_in_block())
        .filter(move |operation| operation.name().as_string_ref().as_str() == Ok(name))
}

fn pass_manager<'c>(context: &'c Context, pipeline: &[Pass]) -> Result<PassManager<'c>, Error> {
    static REGISTERED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut registered = REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
    for (name, register) in pipeline {
        if !registered.contains(name) {
            registered.push(name);
            // SAFETY: these take no arguments, and the lock keeps them from racing on MLIR's registry.
            unsafe { register() }
        }
    }
    let names: Vec<&str> = pipeline.iter().map(|(name, _)| *name).collect();
    let passes = PassManager::new(context);
    parse_pass_pipeline(passes.as_operation_pass_manager(), &format!("builtin.module({})", names.join(",")))
        .map_err(|cause| Error::Mlir(cause.to_string()))?;
    Ok(passes)
}

/// Runs `work`. If it fails, the error holds what MLIR would have printed meanwhile.
fn capture_diagnostics<T>(context: &Context, work: impl FnOnce() -> Option<T>) -> Result<T, Error> {
    let lines = Rc::new(RefCell::new(Vec::new()));
    let sink = Rc::clone(&lines);
    let handler = context.attach_diagnostic_handler(move |diagnostic| {
        let notes = (0..diagnostic.note_count()).filter_map(|index| diagnostic.note(index).ok());
        let line = |diagnostic: &Diagnostic| format!("{}: {diagnostic}", diagnostic.location());
        let mut sink = sink.borrow_mut();
        sink.push(line(&diagnostic));
        sink.extend(notes.map(|note| line(&note)));
        true
    });
    let result = work();
    context.detach_diagnostic_handler(handler);
    result.ok_or_else(|| Error::Mlir(lines.borrow().join("\n")))
}
