//! Other compilers' MLIR as RISE terms, and RISE terms as MLIR for other compilers.

mod import;
mod source;

pub use import::Functions;
pub use source::Source;
