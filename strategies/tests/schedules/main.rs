//! Tests of strategies, from source text to the results of the scheduled program.

mod choices;
mod examples;
mod files;
mod laws;
mod lowering;
mod random;
mod support;
