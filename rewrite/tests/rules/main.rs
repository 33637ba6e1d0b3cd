//! Users' rules and the classic ones.

mod checking;
mod classic;
mod imperative;
mod laws;
mod matching;
mod support;
