//! Other compilers' MLIR as RISE terms, and RISE terms as MLIR for other compilers.

mod import;
pub mod dialect;
mod entry;
pub mod export;
mod source;
mod text;

pub use import::Functions;
pub use source::Source;
