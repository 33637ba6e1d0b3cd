//! The MLIR pass pipeline, down to an LLVM module.

use std::cell::RefCell;
use std::iter::successors;
use std::rc::Rc;
use std::sync::Once;

use melior::Context;
use melior::diagnostic::Diagnostic;
use melior::ir::attribute::StringAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, Module, OperationRef};
use melior::pass::PassManager;
use melior::utility::{parse_pass_pipeline, register_all_llvm_translations};
use mlir_sys as sys;

use crate::Error;

/// Each pass in order, with the function that makes its name known to MLIR.
const PIPELINE: &[(&str, unsafe extern "C" fn())] = &[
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
    // SAFETY: the context outlives the module that lives in it, and so this function.
    let context = unsafe { context.to_ref() };
    let passes = pass_manager(context)?;
    register_all_llvm_translations(context);
    capture_diagnostics(context, || {
        if !module.as_operation().verify() {
            return None;
        }
        passes.run(&mut module).ok()?;
        // SAFETY: both handles are live. The caller owns the result, which is null after a failure.
        unsafe {
            let raw = sys::mlirTranslateModuleToLLVMIR(module.as_operation().to_raw(), llvm.raw().cast());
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
    successors(module.body().first_operation(), |operation| operation.next_in_block())
        .filter(|operation| {
            matches!(operation.name().as_string_ref().as_str(), Ok("func.func" | "llvm.func"))
        })
        .filter(|function| text(function, "sym_visibility").is_none_or(|visibility| visibility == "public"))
        .filter_map(|function| text(&function, "sym_name"))
        .collect()
}

fn pass_manager(context: &Context) -> Result<PassManager<'_>, Error> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        for (_, register) in PIPELINE {
            // SAFETY: these take no arguments, and `Once` keeps them from racing on MLIR's registry.
            unsafe { register() }
        }
    });
    let names: Vec<&str> = PIPELINE.iter().map(|(name, _)| *name).collect();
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
