//! Types and attributes from the text in a strategy. MLIR's own complaints are kept from the user.

use melior::Context;
use melior::ir::{Attribute, Type};
use mlir_exchange::Source;

pub fn ty<'c>(context: &'c Context, text: &str) -> Option<Type<'c>> {
    quietly(context, text, |text| Type::parse(context, text))
}

pub fn attribute<'c>(context: &'c Context, text: &str) -> Option<Attribute<'c>> {
    quietly(context, text, |text| Attribute::parse(context, text))
}

fn quietly<T>(context: &Context, text: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    // MLIR's lexer reads up to a zero.
    let terminated = format!("{text}\0");
    Source::new("", "").diagnose(context, || parse(&terminated[..text.len()])).ok()
}
