//! From a file of RISE or of MLIR to its programs.

use std::path::Path;

use mlir_exchange::{Functions, Source};
use rise::Module;

use crate::Result;

/// Reads a `.mlir` or `.mlirbc` file as MLIR, and any other as RISE.
pub fn load(path: &Path) -> Result<Module> {
    match path
        .extension()
        .is_some_and(|own| ["mlir", "mlirbc"].iter().any(|known| own.eq_ignore_ascii_case(known)))
    {
        true => import(&Source::load(path)?),
        false => Ok(Module::load(path)?),
    }
}

/// A module with an entry for each public function. Why one cannot be imported is told when it is asked for.
pub fn import(source: &Source) -> Result<Module> {
    let context = mlir_bridge::context();
    // A producer may leave attributes of its own dialects on the module.
    context.set_allow_unregistered_dialects(true);
    mlir_exchange::dialect::load(&context);
    // One that was built on an older MLIR may leave some that this one refuses, such as a data layout.
    let module = source
        .parse(&context)
        .or_else(|error| source.without_module_attributes().ok_or(error)?.parse(&context))?;
    let functions = Functions::new(&context, source, &module)?;
    let entries = functions.names().into_iter().map(|name| (name.clone(), functions.import(&name)));
    Ok(Module::from_programs(source.name(), entries.collect()))
}
