//! Users' rules and the classic ones.

mod checking;
mod classic;
mod laws;
mod matching;
mod support;
