//! Equality saturation: the cheapest equal program, one with a given shape, or a proof that two are equal.

mod algebra;
mod cost;
mod equiv;
mod extract;
mod fitting;
mod graph;
mod guide;
mod matching;
mod moves;
mod proof;
mod saturate;
mod search;
mod sketch;

pub use cost::Stages;
pub use equiv::prove_equal;
pub use guide::{Missed, guide};
pub use matching::Instance;
pub use proof::{Proof, Step, at_path};
pub use saturate::{Found, Saturation};
pub use search::{Growth, Iteration, Limits, Stop};
pub use sketch::{LoopSketch, SizeSketch, Sketch, TypeSketch, primitives};
