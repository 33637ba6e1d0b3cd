//! Tests of the core language: sizes, layouts, terms, the verifier and the interpreter.

mod random;
