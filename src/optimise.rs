//! Optimising the functions of an MLIR module through RISE, in place.

use std::fmt;

use melior::Context;
use melior::ir::Module;
use mlir_exchange::{Functions, Source, export};
use strategies::Strategy;

use crate::{Compilation, Error, Options, Result};

/// What became of one function.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub function: String,
    /// Why it was left as it was.
    pub refusal: Option<Error>,
}

/// Replaces the body of each function that can be optimised, or of the `only` one, by the call of a kernel.
/// Signatures stay, and private functions are added. `source` is where the module's locations point.
pub fn functions<'c>(
    context: &'c Context,
    module: &mut Module<'c>,
    source: &Source,
    only: Option<&str>,
    strategy: &str,
    options: &Options,
) -> Result<Vec<Outcome>> {
    if options.target.accelerator().is_some() {
        return Err(
            format!("functions are optimised only for a CPU, and `{}` is none", options.target).into()
        );
    }
    let definitions = rise::Module::from_source(source.name(), "")?;
    let strategy = Strategy::resolve(strategy, &definitions)?;
    // This holds a copy, so each function is read with the others as they were.
    let functions = Functions::new(context, source, module)?;
    let mut names = functions.defined();
    names.retain(|name| only.is_none_or(|only| name == only));
    let mut optimise = |name: &str| -> Result<()> {
        let program = functions.replaceable(name)?;
        let compilation = Compilation::new(&program, &strategy, options.clone())?;
        let kernel = compilation.standalone(context, &export::kernel_symbol(module, name))?;
        Ok(export::replace_body(context, module, &program, &kernel)?)
    };
    Ok(names.into_iter().map(|function| Outcome { refusal: optimise(&function).err(), function }).collect())
}

/// One line.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(Error(why)) = &self.refusal else { return write!(f, "@{}: optimised", self.function) };
        write!(f, "@{}: left as it was: {}", self.function, why.message())?;
        why.span().map_or(Ok(()), |span| write!(f, " (at {span})"))
    }
}
