//! The kernel as C sees it: its symbol and its header.

mod header;
mod names;

pub(crate) use header::header;
pub(crate) use names::{check_not_called, parameters};
pub use names::{check_symbol, default_symbol};
