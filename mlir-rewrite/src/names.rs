//! Sets of operations, given by their names or their dialects'.

use melior::{Context, StringRef};

#[derive(Clone, Default)]
pub struct Names(pub Vec<String>);

impl Names {
    pub fn has(&self, op: &str) -> bool {
        self.has_exactly(op) || self.has_exactly(dialect(op))
    }

    pub fn has_exactly(&self, name: &str) -> bool {
        self.0.iter().any(|own| own == name)
    }
}

pub fn dialect(op: &str) -> &str {
    op.split_once('.').map_or(op, |(dialect, _)| dialect)
}

/// Loads the dialect of an operation, and refuses a name that a known dialect lacks.
pub fn load(context: &Context, name: &str) -> Result<(), String> {
    match !is_dialect(context, dialect(name))
        || name == dialect(name)
        || context.is_registered_operation(name)
    {
        true => Ok(()),
        false => Err(format!("the dialect `{}` has no operation `{name}`", dialect(name))),
    }
}

/// Loads it, if so.
pub fn is_dialect(context: &Context, name: &str) -> bool {
    // SAFETY: both arguments outlive the call. melior's own function does not say whether there is a dialect.
    !unsafe { mlir_sys::mlirContextGetOrLoadDialect(context.to_raw(), StringRef::new(name).to_raw()) }
        .ptr
        .is_null()
}
