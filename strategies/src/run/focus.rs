//! In a long pipeline, a directive rewrites only the stages that it names. Otherwise the time for a schedule
//! would grow with the square of their number.

use rewrite::outline::{Item, all_items};
use rewrite::{Context, Rewritten};
use rise::Term;

use crate::plan::NameKind;

/// With fewer stages than this, there is nothing to gain.
const MANY_STAGES: usize = 8;

/// What `rule` makes of the part of `term` that has the `names`, if there is such a part and the rule applies to it.
pub(super) fn on_named_stages(
    term: &Term,
    items: &[Item],
    names: &[(String, NameKind)],
    context: &Context,
    rule: &dyn Fn(&Term, &Context) -> Rewritten,
) -> Option<Term> {
    let is_local = !names.is_empty() && names.iter().all(|(_, kind)| *kind != NameKind::Array);
    (is_local && items.len() >= MANY_STAGES).then_some(())?;
    // New names extend those given, so a stage with such a name must be seen too.
    let extends = |own: &str| {
        names.iter().any(|(name, _)| {
            own.strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    };
    let is_concerned =
        |item: &&Item| all_items(std::slice::from_ref(item)).iter().any(|inner| extends(&inner.name));
    let concerned: Vec<&Item> = items.iter().filter(is_concerned).collect();
    let is_one_value = concerned.len() == 1 && names.iter().all(|(_, kind)| *kind == NameKind::Loop);
    descend(term, &concerned.first()?.name, is_one_value, context, rule)
}

fn descend(
    term: &Term,
    first: &str,
    is_one_value: bool,
    context: &Context,
    rule: &dyn Fn(&Term, &Context) -> Rewritten,
) -> Option<Term> {
    match term.as_let() {
        Some((var, value, body)) if var.label() != first && !value.binds(first) => {
            let context = context.with(context.facts.with_var(&var));
            Some(Term::let_in(&var, value.clone(), descend(&body, first, is_one_value, &context, rule)?))
        }
        // A new `let` in the value would have to move out of it.
        Some((var, value, body)) if is_one_value => {
            let new = rule(value, context).ok().filter(|new| new.as_let().is_none())?;
            Some(Term::let_in(&var, new, body))
        }
        _ => rule(term, context).ok(),
    }
}
