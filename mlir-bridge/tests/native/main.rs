//! Kernels that are built by hand, compiled and run.

mod abi;
mod guarded;
mod harness;
mod loops;
mod math;
mod ops;
mod vectors;
