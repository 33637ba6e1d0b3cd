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
//! Every stage recurses on terms, so compile a program that may nest deeply under [`with_deep_stack`].

// The command line uses the library as any other program would.
extern crate self as risec;

pub mod build;
pub mod c;
pub mod cli;
mod compilation;
pub mod data;
mod error;
mod executable;
mod flops;
mod gpu;
mod load;
mod machine;
pub mod memory;
pub mod optimise;
pub mod report;
pub mod shapes;
mod signature;
mod stack;
mod timing;
pub mod tune;

pub use codegen::{Accelerator, Target};
pub use compilation::{Compilation, Emit, Options, device_name};
pub use error::{Error, Result};
pub use executable::Executable;
pub use flops::float_operations;
pub use gpu::GpuProgram;
pub use load::{import, load};
pub use mlir_exchange::Source as MlirSource;
pub use rise::{FloatMode, Module, Program, Sizes, Tensor};
pub use signature::{Argument, Signature, Slot};
pub use stack::{STACK_BYTES, with_deep_stack};
pub use strategies::Strategy;
pub use timing::{Timing, readable_seconds};
pub use {rewrite, rise, strategies};
