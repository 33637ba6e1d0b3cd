//! The functions that a pattern can call as native constraints and rewrites, and those of them that only look.

use melior::ir::AttributeLike;
use melior::ir::attribute::IntegerAttribute;
use melior::ir::{Attribute, Type};
use rise::Diagnostic;

use super::handle::all_values;
use super::{Call, Handle, Refusal, Rule, Surroundings, arithmetic};
use crate::attributes;
use crate::ir::{BlockId, Ir};

/// What a function gives: its results; `None` if it does not hold; or what it expected as an argument.
pub type Answer<'c> = Result<Option<Vec<Handle<'c>>>, String>;

/// Functions with the least and the most arguments that they take.
type Table = [(&'static [&'static str], usize, usize)];

const LOOKING: &Table = &[
    (&["constant", "typeOf", "count", "hasOneUse", "isUnused", "isRemovable", "arguments", "yielded"], 1, 1),
    (&["neg", "abs", "log2", "isPowerOfTwo"], 1, 1),
    (&["same", "contains", "attribute", "element", "take", "drop", "cast"], 2, 2),
    (&["add", "sub", "mul", "div", "rem", "min", "max", "shl", "shr", "and", "or", "xor"], 2, 2),
    (&["eq", "ne", "lt", "le", "gt", "ge"], 2, 2),
];

const MATCHING: &Table = &[(&["parameters"], 1, 1)];

const EDITING: &Table = &[
    (&["clone", "parent", "insertBefore", "insertAfter", "insertAtStart", "insertAtEnd"], 1, 1),
    (&["convertValue", "convertValues", "convertType", "convertTypes"], 1, 1),
    (&["moveRegion", "cloneRegion"], 2, 2),
    (&["newRegion", "inline", "applyInside"], 1, usize::MAX),
];

/// Each call of one of these gives a new operation one more region.
pub const FILLING: [&str; 3] = ["moveRegion", "cloneRegion", "newRegion"];

/// Checks that there is such a function, and that it takes `count` arguments.
pub fn check(
    name: &str,
    count: usize,
    is_rewrite: bool,
    error: impl Fn(String) -> Diagnostic,
) -> Result<(), Diagnostic> {
    let (own, role) = if is_rewrite { (EDITING, "rewrite") } else { (MATCHING, "constraint") };
    let table = LOOKING.iter().chain(own);
    match table.clone().find(|(names, ..)| names.contains(&name)) {
        Some((_, least, most)) if (*least..=*most).contains(&count) => Ok(()),
        Some((_, least, most)) => {
            let (more, plural) =
                (if most > least { "at least " } else { "" }, if *least == 1 { "" } else { "s" });
            Err(error(format!("`{name}` takes {more}{least} argument{plural}")))
        }
        None => {
            let names = table.flat_map(|(names, ..)| names.iter().copied());
            Err(error(format!("there is no native {role} `{name}`")).suggest(name, names))
        }
    }
}

impl<'c> Rule<'c> {
    /// One handle for each of a call's results, if it holds. One range may be divided among several results.
    pub(super) fn results(
        &self,
        call: &Call<'c>,
        answer: Answer<'c>,
    ) -> Result<Option<Vec<Handle<'c>>>, Refusal<'c>> {
        let wrong = |problem: &str| self.wrong(call.location, format!("`{}` {problem}", call.function));
        let Some(given) = answer.map_err(|expected| wrong(&format!("takes {expected}")))? else {
            return Ok(None);
        };
        let kinds = self.kinds(&call.results);
        let parts = match &given[..] {
            _ if kinds.is_empty() => Some(Vec::new()),
            [all] if kinds.iter().all(|kind| all.is_like(*kind)) => all.spread(&kinds),
            _ if given.len() == kinds.len()
                && given.iter().zip(&kinds).all(|(part, kind)| part.is_like(*kind)) =>
            {
                Some(given)
            }
            _ => return Err(wrong("does not give results of these types")),
        };
        Ok(parts.filter(|parts| parts.iter().zip(&kinds).all(|(part, kind)| part.fits(*kind))))
    }
}

/// Calls a function that changes nothing.
pub fn evaluate<'c>(
    call: &Call<'c>,
    arguments: &[Handle<'c>],
    around: Surroundings<'_, 'c>,
    ir: &Ir<'c>,
) -> Answer<'c> {
    let holds = |holds: bool| holds.then(Vec::new);
    let attribute =
        |attribute: Option<Attribute<'c>>| attribute.map(|attribute| vec![Handle::Attribute(attribute)]);
    let first = &arguments[0];
    Ok(match call.function {
        "same" => holds(*first == arguments[1]),
        "typeOf" => Some(vec![Handle::Types(first.types(ir))]),
        "constant" => attribute(first.values(ir)?.first().and_then(|value| ir.constant(*value))),
        "count" => {
            attribute(Some(IntegerAttribute::new(Type::index(around.context), first.len() as i64).into()))
        }
        "isUnused" => holds(first.values(ir)?.iter().all(|value| ir.users(*value).next().is_none())),
        "hasOneUse" => {
            let values = all_values(arguments, ir)?;
            let uses = values.iter().flat_map(|value| {
                ir.users(*value)
                    .flat_map(|user| &ir.op(user).operands)
                    .filter(move |operand| *operand == value)
            });
            holds(uses.take(2).count() == 1)
        }
        "isRemovable" => holds(first.op(ir)?.is_some_and(|op| around.effects.is_removable(ir, op))),
        "contains" => {
            let both = first.op(ir)?.zip(arguments[1].op(ir)?);
            holds(both.is_some_and(|(outer, inner)| ir.ancestors(inner).any(|op| op == outer)))
        }
        "attribute" => {
            let name = attributes::text(arguments[1].attribute()?).ok_or("a string as the name")?;
            attribute(first.op(ir)?.and_then(|op| ir.op(op).header.attribute(name)))
        }
        "arguments" => {
            blocks(first, call.region, ir)?.first().map(|entry| vec![Handle::Values(ir.arguments(*entry))])
        }
        "yielded" => match blocks(first, call.region, ir)?[..] {
            [only] => ir.block(only).last.map(|last| vec![Handle::Values(ir.op(last).operands.clone())]),
            _ => None,
        },
        "element" | "take" | "drop" => {
            let position =
                attributes::integer(arguments[1].attribute()?).ok_or("an integer as the position")?;
            usize::try_from(position)
                .ok()
                .and_then(|position| part(call.function, first, position))
                .map(|part| vec![part])
        }
        "cast" => {
            let Handle::Types(types) = &arguments[1] else { return Err("an attribute and a type".into()) };
            let value = first.attribute()?;
            attribute(types.first().and_then(|ty| arithmetic::cast(around.context, value, *ty)))
        }
        name => {
            let operands = arguments.iter().map(Handle::attribute).collect::<Result<Vec<_>, _>>()?;
            match arithmetic::test(name, &operands) {
                Some(truth) => holds(truth),
                None => attribute(arithmetic::compute(around.context, name, &operands)),
            }
        }
    })
}

/// Those of one region of an operation. There are none if it has no such region.
pub fn blocks<'c>(op: &Handle<'c>, region: usize, ir: &Ir<'c>) -> Result<Vec<BlockId>, String> {
    Ok(op.op(ir)?.and_then(|op| ir.op(op).regions.get(region)).cloned().unwrap_or_default())
}

fn part<'c>(function: &str, whole: &Handle<'c>, position: usize) -> Option<Handle<'c>> {
    match (function, whole) {
        ("element", Handle::Attribute(array)) if array.is_array() => {
            attributes::elements(*array)?.get(position).copied().map(Handle::Attribute)
        }
        ("element", Handle::Attribute(array)) => arithmetic::element(*array, position).map(Handle::Attribute),
        (_, Handle::Attribute(_) | Handle::Op(_)) => None,
        ("element", _) => (position < whole.len()).then(|| whole.slice(position..position + 1)),
        ("take", _) => (position <= whole.len()).then(|| whole.slice(0..position)),
        _ => (position <= whole.len()).then(|| whole.slice(position..whole.len())),
    }
}
