//! Tests of the translation to DPIA, of its checker, and of flattening.

mod checker;
mod gpu;
mod inout;
mod irregular;
mod loops;
mod storage;
mod support;
mod windows;
