//! Rewrite rules for RISE terms, each with its side conditions.
//!
//! [`to_loop_form`] takes a program to the form in which each rule of [`schedule`] is one equation.
//! [`Rule`]s apply at the root of any term, and [`egraph`] searches with both kinds.

mod context;
pub mod egraph;
pub mod imperative;
mod labels;
mod loop_form;
pub mod outline;
mod reads;
mod rule;
pub mod schedule;
mod simplify;
mod terms;

pub use context::{Context, Refusal, Rewritten};
pub use labels::is_named;
pub use loop_form::{to_loop_form, without_vectors};
pub use rule::{Rule, check_laws, wide_inputs};
pub use simplify::simplify;
