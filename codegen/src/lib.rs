//! From an MLIR module to native code: LLVM IR, assembly, an object, a shared library or a loaded kernel.
//!
//! The module may use the `func`, `affine`, `scf`, `cf`, `omp`, `vector`, `memref`, `arith`, `math`, `ub` and
//! `llvm` dialects. Its public functions are exported with the C ABI, and all else is internal. A memref
//! parameter must have a static shape, and is passed as a bare pointer. `scf.parallel` runs on OpenMP threads.
//!
//! A module of the `gpu` dialect goes through [`gpu`] instead, and the C that drives it through [`HostCode`].

mod bfloat;
mod compiled;
mod error;
pub mod gpu;
mod host;
mod image;
mod jit;
mod kernel;
mod link;
mod llvm;
mod lower;
mod openmp;
mod target;
mod wrapper;

pub use compiled::Compiled;
pub use error::Error;
pub use host::HostCode;
pub use image::Image;
pub use kernel::Kernel;
pub use link::is_libc_symbol;
pub use openmp::use_openmp_at;
pub use target::{Accelerator, Target};
