//! Bounds on the input, so that a program which explodes is refused before time or stack run out.

use crate::{Atom, Diagnostic, Nat, Span, Symbol};

pub const FILE_BYTES: u64 = 512 << 20;
pub const FILE_TOKENS: usize = 1_000_000;
/// Levels of nesting in the source. Each bracket, each `let` and each operator of a chain is one.
pub const SOURCE_DEPTH: usize = 10_000;
/// Levels of nesting while definitions are inlined.
pub const INLINED_DEPTH: usize = 50_000;
/// Expressions visited while definitions are inlined.
pub const INLINING_STEPS: usize = 1_000_000;
/// Loops inside each other.
pub const LOOP_DEPTH: usize = 128;
pub const TYPE_NODES: usize = 2_000;
/// Operators and leaves of one size expression.
pub const SIZE_NODES: usize = 2_000;
/// Dimensions of an array, and those that a layout may mention.
pub const RANK: usize = 64;

/// The size, unless it has too many parts or a number beyond 64 bits.
pub fn bounded(size: Nat) -> Option<Nat> {
    let numbers_fit = size.summands().iter().all(|summand| i64::try_from(summand.coefficient).is_ok());
    (numbers_fit && size.complexity() <= SIZE_NODES).then_some(size)
}

pub fn bounded_product(a: &Nat, b: &Nat) -> Option<Nat> {
    (a.summands().len() * b.summands().len() <= SIZE_NODES).then(|| a * b).and_then(bounded)
}

/// [`Nat::substitute`], giving up as soon as an intermediate result is too large.
pub fn bounded_substitute(size: &Nat, value: &mut impl FnMut(&Symbol) -> Option<Nat>) -> Option<Nat> {
    if let Some(symbol) = size.as_var() {
        return Some(value(symbol).unwrap_or_else(|| size.clone()));
    }
    let mut summands = Vec::new();
    for summand in size.summands() {
        let mut product = Nat::from(i64::try_from(summand.coefficient).ok()?);
        for atom in &summand.factors {
            let factor = match atom {
                Atom::Var(symbol) => value(symbol).unwrap_or_else(|| Nat::var(symbol)),
                Atom::Binary(op, a, b) => {
                    Nat::binary(*op, &bounded_substitute(a, value)?, &bounded_substitute(b, value)?)
                }
            };
            product = bounded_product(&product, &factor)?;
        }
        summands.extend_from_slice(product.summands());
    }
    bounded(Nat::from_summands(summands))
}

pub fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::new("this is nested too deeply").at(span).note(format!(
        "the limit is {SOURCE_DEPTH} levels, where each bracket, `let` and operator counts as one"
    ))
}

pub fn too_long(span: &Span) -> Diagnostic {
    Diagnostic::new(format!("this file has over {FILE_TOKENS} names, numbers and signs"))
        .at(span)
        .help("a large array can be an input, or a table that `fromBase64` reads")
}

pub fn loops_too_deep(span: &Span) -> Diagnostic {
    Diagnostic::new("loops are nested too deeply here")
        .at(span)
        .note(format!("the limit is {LOOP_DEPTH} levels"))
}

pub fn too_many_dimensions(span: &Span) -> Diagnostic {
    Diagnostic::new("an array has too many dimensions here").at(span).note(format!("the limit is {RANK}"))
}

pub fn size_too_large(span: &Span) -> Diagnostic {
    Diagnostic::new("a size grows too large here")
        .at(span)
        .note(format!("a size may have {SIZE_NODES} parts, and its numbers must fit in 63 bits"))
}

pub fn type_too_large(span: &Span) -> Diagnostic {
    Diagnostic::new("a type grows too large here").at(span).note(format!("the limit is {TYPE_NODES} parts"))
}
