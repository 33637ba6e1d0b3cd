//! A counterexample, for people.

use rise::{Diagnostic, Prim, RuleDef, Tensor, Tolerance, Type, Var, compare};

use super::Claim;
use super::instance::Instance;

/// How many elements of one dimension are shown.
const SHOWN: usize = 12;

pub(super) fn counterexample(
    rule: &RuleDef,
    claim: Claim,
    instance: &Instance,
    mut inputs: &[Tensor],
    left: &[Tensor],
    right: &Result<Vec<Tensor>, String>,
) -> Diagnostic {
    let Instance { choice, functions, sides: [program, _], .. } = instance;
    let (message, label, [left_side, right_side]) = match claim {
        Claim::Rule => (
            format!("rule `{}` is wrong", rule.name),
            "its two sides differ in this case",
            ["the left side", "the right side"],
        ),
        Claim::Law(law, sides) => (format!("`{}` is not {law}", rule.name), "with this as `⊕`", sides),
    };
    let mut error = Diagnostic::new(message).at(&rule.span).label(label);
    let types = rule.types.iter().map(|var| format!("{var} = {}", choice.types[var]));
    let sizes = rule.sizes.iter().map(|size| format!("{size} = {}", choice.sizes[size]));
    let statics: Vec<String> = types.chain(sizes).collect();
    if !statics.is_empty() {
        error = error.note(statics.join(", "));
    }
    for Var { symbol, .. } in &rule.params {
        if let Some(function) = functions.get(symbol) {
            error = error.note(match function.contains(&|prim| *prim == Prim::Let) {
                true => format!("{symbol}: {} hashes its arguments", function.ty()),
                false => format!("{symbol} = {function}"),
            });
        } else if let Some(Var { ty, .. }) = program.params.iter().find(|param| param.symbol == *symbol) {
            let own;
            (own, inputs) = inputs.split_at(ty.leaves().len());
            error = error.note(format!("{symbol}: {ty} = {}", value(ty, own, 0)));
        }
    }
    let ty = program.body.ty();
    error = error.note(format!("{left_side} gives {}", value(ty, left, 0)));
    let right = match right {
        Ok(right) => right,
        Err(why) => return error.note(format!("{right_side} has no value: {why}")),
    };
    error = error.note(format!("{right_side} gives {}", value(ty, right, 0)));
    match compare(left, right, Tolerance::EXACT) {
        Err(place) if left.iter().any(|tensor| tensor.len() > SHOWN) => error.note(place),
        _ => error,
    }
}

/// The value of type `ty` that is number `position` in the tensors of its leaves.
fn value(ty: &Type, tensors: &[Tensor], position: usize) -> String {
    if let Some((first, second)) = ty.as_tuple() {
        let (a, b) = tensors.split_at(first.leaves().len());
        return format!("({}, {})", value(first, a, position), value(second, b, position));
    }
    let Some((length, element)) = ty.as_array() else { return tensors[0].get(position).to_string() };
    let length = length.as_constant().and_then(|n| usize::try_from(n).ok()).unwrap_or(0);
    let shown = (0..length.min(SHOWN)).map(|i| value(element, tensors, position * length + i));
    format!("[{}]", shown.chain((length > SHOWN).then(|| "...".into())).collect::<Vec<_>>().join(", "))
}
