//! Other compilers' MLIR as RISE terms, and RISE terms as MLIR for other compilers.

pub mod attributes;
pub mod dialect;
mod entry;
pub mod export;
mod import;
mod ir;
mod source;
mod text;

pub use import::Functions;
pub use source::Source;
