//! Writing MLIR as text, which MLIR's own parser then checks.

use std::collections::HashMap;
use std::fmt::Write;

use melior::Context;
use melior::dialect::DialectRegistry;
use melior::pass::{PassManager, transform};
use rise::{Diagnostic, Scalar, ScalarType, Table, Tensor};

use crate::Source;

/// The body of a function.
#[derive(Default)]
pub struct Code {
    /// Operations without operands, which stand first, and the name of each.
    top: String,
    constants: HashMap<String, String>,
    tables: HashMap<Table, String>,
    /// The region that is being written.
    region: String,
    names: usize,
}

impl Code {
    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn line(&mut self, operation: impl AsRef<str>) {
        self.region.extend([operation.as_ref(), "\n"]);
    }

    /// Appends an operation with one result, and gives the name of that.
    pub fn value(&mut self, operation: impl AsRef<str>) -> String {
        let name = self.fresh();
        self.region.extend([&name, " = ", operation.as_ref(), "\n"]);
        name
    }

    /// Like [`Self::value`], at the top of the function and only once.
    pub fn constant(&mut self, operation: String) -> String {
        if !self.constants.contains_key(&operation) {
            let name = self.at_top(&operation);
            self.constants.insert(operation.clone(), name);
        }
        self.constants[&operation].clone()
    }

    /// Like [`Self::constant`], for an operation that is costly to spell.
    pub fn table(&mut self, table: &Table, operation: impl FnOnce() -> String) -> String {
        if !self.tables.contains_key(table) {
            let name = self.at_top(&operation());
            self.tables.insert(table.clone(), name);
        }
        self.tables[table].clone()
    }

    fn at_top(&mut self, operation: &str) -> String {
        let name = self.fresh();
        self.top.extend([&name, " = ", operation, "\n"]);
        name
    }

    /// Starts a region. The result is for [`Self::close_region`].
    pub fn open_region(&mut self) -> String {
        std::mem::take(&mut self.region)
    }

    /// The text of the region.
    pub fn close_region(&mut self, outer: String) -> String {
        std::mem::replace(&mut self.region, outer)
    }

    pub fn finish(self) -> String {
        self.top + &self.region
    }
}

pub fn context() -> Context {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    Context::new_with_registry(&registry, false)
}

/// The module as MLIR prints it, if asked without unused and repeated operations.
pub fn tidied(context: &Context, text: &str, simplifies: bool) -> Result<String, Diagnostic> {
    let source = Source::new("the exported module", text);
    let tidy = || {
        let mut module = source.parse(context)?;
        if simplifies {
            simplify(context, &source, &mut module)?;
        }
        Ok(module.as_operation().to_string())
    };
    tidy().map_err(|error: Diagnostic| error.note("this is an internal error"))
}

/// Removes unused and repeated operations.
pub fn simplify(
    context: &Context,
    source: &Source,
    module: &mut melior::ir::Module,
) -> Result<(), Diagnostic> {
    let passes = PassManager::new(context);
    passes.add_pass(transform::create_cse());
    source.diagnose(context, || passes.run(module).ok())
}

/// The type as `arith` has it, where the operation says whether an integer has a sign.
pub fn signless(scalar: ScalarType) -> String {
    match scalar {
        ScalarType::Bool => "i1".into(),
        _ => scalar.to_string().replace('u', "i"),
    }
}

/// The attribute for a value whose MLIR type is `ty`. A float is given by its bits.
pub fn scalar_attribute(value: Scalar, ty: &str) -> String {
    match value.ty() {
        ScalarType::Bool => value.to_string(),
        float if float.is_float() => format!("{:#x} : {ty}", value.bits()),
        _ => format!("{value} : {ty}"),
    }
}

/// `dense<"0x...">`, for elements of whole bytes.
pub fn dense_bytes(tensor: &Tensor) -> String {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    if tensor.is_empty() {
        return "dense<>".into();
    }
    let mut text = String::with_capacity(2 * tensor.bytes().len() + 16) + "dense<\"0x";
    for byte in tensor.bytes() {
        text.push(DIGITS[usize::from(byte >> 4)].into());
        text.push(DIGITS[usize::from(byte & 15)].into());
    }
    text + "\">"
}

/// A string attribute.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from("\"");
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}

pub fn list<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}
