//! Compiles small hand-written MLIR modules, then runs them or inspects what was emitted.

mod emit;
mod errors;
mod programs;
mod run;
mod targets;

use std::ffi::c_void;

use codegen::{Compiled, Error, Kernel, Target};
use melior::Context;
use melior::dialect::DialectHandle;
use melior::ir::Module;

/// Compiles in a context that knows the input dialects and nothing more.
fn try_compile(source: &str, target: &str) -> Result<Compiled, Error> {
    let context = Context::new_with_threading(false);
    for dialect in [
        mlir_sys::mlirGetDialectHandle__affine__,
        mlir_sys::mlirGetDialectHandle__arith__,
        mlir_sys::mlirGetDialectHandle__func__,
        mlir_sys::mlirGetDialectHandle__llvm__,
        mlir_sys::mlirGetDialectHandle__math__,
        mlir_sys::mlirGetDialectHandle__memref__,
        mlir_sys::mlirGetDialectHandle__omp__,
        mlir_sys::mlirGetDialectHandle__scf__,
        mlir_sys::mlirGetDialectHandle__ub__,
        mlir_sys::mlirGetDialectHandle__vector__,
    ] {
        // SAFETY: each function returns a handle that is valid for ever.
        unsafe { DialectHandle::from_raw(dialect()) }.load_dialect(&context);
    }
    let module = Module::parse(&context, source).expect("the test's MLIR is well formed");
    Compiled::new(module, &Target::named(target)?)
}

fn compile(source: &str, target: &str) -> Compiled {
    try_compile(source, target).unwrap_or_else(|error| panic!("{error}"))
}

fn load(source: &str, target: &str) -> Kernel {
    compile(source, target).load("entry").unwrap_or_else(|error| panic!("{error}"))
}

/// The slot for an array or a scalar.
fn slot<T: ?Sized>(value: &mut T) -> *mut c_void {
    (value as *mut T).cast()
}

/// The oldest processor of this machine's architecture.
const BASELINE: &str = std::env::consts::ARCH;
