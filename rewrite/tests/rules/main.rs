//! Users' rules and the classic ones.

mod checking;
mod classic;
mod matching;
mod support;
