//! `saturate`, `guide`, proofs and the comparison of definitions.

mod equiv;
mod guide;
mod random;
mod saturate;
mod support;
