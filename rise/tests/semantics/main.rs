//! Tests of the core language: sizes, layouts, terms, the verifier and the interpreter.

mod compare;
mod interpret;
mod layout;
mod nat;
mod op;
mod primitives;
mod prover;
mod random;
mod reference;
mod support;
mod term;
mod verify;
