//! Other compilers' MLIR as RISE terms, and RISE terms as MLIR for other compilers.

mod source;

pub use source::Source;
