//! From a flat kernel to a verified MLIR module.
//!
//! The module has one public function with the C ABI. It checks its arguments, allocates, and calls a
//! private function that computes; the body of each parallel loop is a further private function.
//!
//! [`emit_gpu`] makes the kernels of a launch plan from the same statements. [`emit_hivm`] writes an NPU's as text.

mod affine;
mod builder;
mod conditions;
mod dot;
mod entry;
mod expression;
mod gpu;
mod hivm;
mod index;
mod local;
mod math;
mod matrix;
mod ops;
mod parallel;
mod scope;
mod statement;
mod unit;
mod validate;
mod widen;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use dpia::flat::Kernel;
use melior::Context;
use melior::dialect::DialectRegistry;
use melior::ir::Module;
use melior::ir::operation::OperationLike;

pub use dot::Dots;
pub use gpu::emit_gpu;
pub use hivm::emit_hivm;
use unit::Unit;

const DIALECTS: [&str; 8] = ["func", "affine", "scf", "vector", "memref", "arith", "math", "llvm"];

/// Translates `kernel` into a module whose one public function is called `symbol`.
pub fn emit<'c>(
    context: &'c Context,
    kernel: &Kernel,
    symbol: &str,
    features: Features,
) -> Result<Module<'c>, Error> {
    define(context, Unit::new(context, kernel, symbol, features))
}

/// Like [`emit`], for another compiler's pipeline, which may have no OpenMP runtime. A parallel loop has a fixed
/// number of tasks, each with scratch memory of its own.
pub fn emit_standalone<'c>(
    context: &'c Context,
    kernel: &Kernel,
    symbol: &str,
    features: Features,
) -> Result<Module<'c>, Error> {
    let mut unit = Unit::new(context, kernel, symbol, features);
    unit.is_standalone = true;
    define(context, unit)
}

fn define<'c>(context: &'c Context, unit: Unit<'_, 'c>) -> Result<Module<'c>, Error> {
    validate::kernel(unit.kernel).map_err(Error::Malformed)?;
    for dialect in DIALECTS {
        context.get_or_load_dialect(dialect);
    }
    entry::define(&unit);
    verify(context, &unit.module)?;
    Ok(unit.module)
}

/// A context that knows every upstream dialect, and loads each when it is first needed.
pub fn context() -> Context {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    Context::new_with_registry(&registry, false)
}

/// What the module may assume of the processor. The default assumes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// Whether it is an x86 processor with `avx512f`.
    pub avx512: bool,
    pub dots: Dots,
    /// Whether it is a GPU, which has no libm.
    pub gpu: bool,
}

/// Why no module was made. Either is a fault in the compiler, not in the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The kernel breaks a rule of the flat form.
    Malformed(String),
    /// MLIR's verifier refused the module.
    Unverified(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Malformed(cause) => write!(f, "the kernel is malformed: {cause}"),
            Error::Unverified(cause) => write!(f, "the generated MLIR is invalid: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

fn verify(context: &Context, module: &Module) -> Result<(), Error> {
    let messages = Rc::new(RefCell::new(Vec::new()));
    let sink = Rc::clone(&messages);
    let handler = context.attach_diagnostic_handler(move |diagnostic| {
        sink.borrow_mut().push(diagnostic.to_string());
        true
    });
    let is_valid = module.as_operation().verify();
    context.detach_diagnostic_handler(handler);
    if is_valid { Ok(()) } else { Err(Error::Unverified(messages.borrow().join("\n"))) }
}
