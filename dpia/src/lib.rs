//! DPIA: the imperative form of a RISE program.

pub mod flat;
