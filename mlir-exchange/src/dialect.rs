//! The `rise` dialect: RISE terms as MLIR operations.
//!
//! The operations follow from the signatures that the type checker gives the primitives, and from how the printer
//! spells them. So a new primitive is exported, checked and read with no change here, unless it has syntax of its own.

mod irdl;
mod operations;
mod read;
mod types;
mod write;

use melior::Context;
use melior::ir::Module;

pub use irdl::{definition, definition_for_cpp};
pub(crate) use read::{holds_terms, read};
pub use write::write;

/// Makes the dialect known, so that the parser checks its operations.
pub fn load(context: &Context) {
    let module = Module::parse(context, &definition()).expect("the definition is valid IRDL");
    assert!(melior::utility::load_irdl_dialects(&module), "the context has no `rise` dialect yet");
}
