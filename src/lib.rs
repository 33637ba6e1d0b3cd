//! The driver of `risec`, an optimising compiler for array programs.
//!
//! A [`Compilation`] applies a strategy to a program. It can then be emitted at any later stage, or
//! loaded as an [`Executable`] and called on tensors.
//!
//! ```
//! use rise::{Module, ScalarType, Sizes};
//! use risec::data::literal::{Literal, display};
//! use risec::{Compilation, Options};
//! use strategies::Strategy;
//!
//! let module = Module::from_source("norm.rise", "def norm{n}(xs: Array[n, f32]) = sqrt(dot(xs, xs))")?;
//! let program = module.program(None)?;
//! let strategy = Strategy::resolve("auto", &module)?;
//! let executable = Compilation::new(&program, &strategy, Options::default())?.load()?;
//!
//! let xs = Literal::parse("[3, 4]")?.to_tensor(ScalarType::F32)?;
//! let outputs = executable.call(&Sizes::from([(program.sizes[0].clone(), 2)]), &[xs])?;
//! assert_eq!(display(&outputs[0]).to_string(), "5.0");
//! # Ok::<(), risec::Error>(())
//! ```

pub mod c;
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
mod timing;
pub mod tune;

pub use codegen::{Accelerator, Target};
pub use compilation::{Compilation, Emit, Options, STACK_BYTES, device_name};
pub use error::{Error, Result};
pub use executable::Executable;
pub use flops::float_operations;
pub use gpu::GpuProgram;
pub use load::{import, load};
pub use mlir_exchange::Source as MlirSource;
pub use signature::{Argument, Signature, Slot};
pub use timing::{Timing, readable_seconds};
