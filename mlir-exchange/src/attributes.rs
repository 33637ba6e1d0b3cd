//! Plain Rust values out of attributes. melior's own readers panic on a string that is empty or not UTF-8.

use melior::Context;
use melior::ir::attribute::{ArrayAttribute, DenseI32ArrayAttribute, IntegerAttribute, TypeAttribute};
use melior::ir::{Attribute, AttributeLike, Identifier, Type};
use mlir_sys::MlirStringRef;

/// The properties that say how an operation's operands and results fall into groups.
pub const OPERAND_GROUPS: &str = "operandSegmentSizes";
pub const RESULT_GROUPS: &str = "resultSegmentSizes";

pub fn identifier<'c>(identifier: Identifier<'c>) -> &'c str {
    // SAFETY: the context owns an identifier's characters.
    unsafe { borrowed(mlir_sys::mlirIdentifierStr(identifier.to_raw())) }.unwrap_or_default()
}

/// That of a string, or the name of a symbol, if it is UTF-8.
pub fn text<'c>(attribute: Attribute<'c>) -> Option<&'c str> {
    let read = match attribute {
        _ if attribute.is_string() => mlir_sys::mlirStringAttrGetValue,
        _ if attribute.is_flat_symbol_ref() => mlir_sys::mlirFlatSymbolRefAttrGetValue,
        _ => return None,
    };
    // SAFETY: the attribute is read as what it is, and the context owns its characters.
    unsafe { borrowed(read(attribute.to_raw())) }
}

pub fn integer(attribute: Attribute) -> Option<i64> {
    IntegerAttribute::try_from(attribute).ok().map(|integer| integer.value())
}

pub fn ty<'c>(attribute: Attribute<'c>) -> Option<Type<'c>> {
    TypeAttribute::try_from(attribute).ok().map(|ty| ty.value())
}

pub fn elements<'c>(attribute: Attribute<'c>) -> Option<Vec<Attribute<'c>>> {
    let array = ArrayAttribute::try_from(attribute).ok()?;
    (0..array.len()).map(|position| array.element(position).ok()).collect()
}

/// `items` in groups of the sizes that the attribute lists, if those add up.
pub fn groups<'a, T>(sizes: Attribute, mut items: &'a [T]) -> Option<Vec<&'a [T]>> {
    let sizes = DenseI32ArrayAttribute::try_from(sizes).ok()?;
    let group = |position| items.split_off(..usize::try_from(sizes.element(position).ok()?).ok()?);
    let groups: Option<Vec<_>> = (0..sizes.len()).map(group).collect();
    groups.filter(|_| items.is_empty())
}

pub fn group_sizes<'c>(context: &'c Context, sizes: impl IntoIterator<Item = usize>) -> Attribute<'c> {
    DenseI32ArrayAttribute::new(context, &sizes.into_iter().map(|size| size as i32).collect::<Vec<_>>())
        .into()
}

/// # Safety
/// The characters must live for `'c`.
unsafe fn borrowed<'c>(text: MlirStringRef) -> Option<&'c str> {
    if text.length == 0 {
        return Some("");
    }
    // SAFETY: the caller vouches for the characters.
    std::str::from_utf8(unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }).ok()
}
