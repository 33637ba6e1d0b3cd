//! The driver of `risec`, an optimising compiler for array programs.

pub mod data;
pub mod memory;
pub mod shapes;
