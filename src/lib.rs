//! An optimising compiler for array programs.
//!
//! | To | Use |
//! |---|---|
//! | parse RISE, with its rules and strategies | [`Module::from_source`] |
//! | read a file of RISE or MLIR | [`load`] |
//! | choose an entry, and inspect its term | [`Module::program`], and [`rise::Term`] |
//! | apply a strategy, and emit any stage | [`Strategy::resolve`], [`Compilation`] |
//! | call the code | [`Compilation::load`], [`Executable::run`] |
//! | link a kernel into a crate | [`build::Kernel`], from `build.rs` |
//!
//! ```
//! use risec::{Compilation, Module, Options, Strategy, Tensor};
//!
//! let module = Module::from_source("norm.rise", "def norm{n}(xs: Array[n, f32]) = sqrt(dot(xs, xs))")?;
//! let strategy = Strategy::resolve("auto", &module)?;
//! let norm = Compilation::new(&module.program(None)?, &strategy, Options::default())?.load()?;
//!
//! let outputs = norm.run(&[Tensor::from_slice(&[2], &[3.0f32, 4.0]).unwrap()])?;
//! assert_eq!(outputs[0].as_slice(), Some(&[5.0f32][..]));
//! # Ok::<(), risec::Error>(())
//! ```
//!
//! The crates [`rise`], [`rewrite`] and [`strategies`] are here for working on terms. `docs/stability.md` says which of
//! their items later releases keep.
//!
//! Every stage recurses on terms, so compile a program that may nest deeply under [`with_deep_stack`].

// The command line names the library as any other program would.
extern crate self as risec;

pub mod build;
mod compilation;
mod error;
mod executable;
mod flops;
mod gpu;
mod load;
mod machine;
mod memory;
mod report;
mod signature;
mod stack;
mod timing;

pub use codegen::{Accelerator, Target};
pub use compilation::{Compilation, Emit, Options};
pub use error::{Error, Result};
pub use executable::Executable;
pub use load::{import, load};
pub use mlir_exchange::Source as MlirSource;
pub use rise::{FloatMode, Module, Program, Sizes, Tensor};
pub use signature::{Argument, Signature, Slot};
pub use stack::{STACK_BYTES, with_deep_stack};
pub use strategies::Strategy;
pub use timing::Timing;
pub use {rewrite, rise, strategies};

// The command, the Python package and the tests share these. They may change in any release.
#[doc(hidden)]
pub mod c;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod optimise;
#[doc(hidden)]
pub mod shapes;
#[doc(hidden)]
pub mod tune;
#[doc(hidden)]
pub use gpu::GpuProgram;

use compilation::device_name;
use flops::float_operations;
use timing::readable_seconds;
