//! Solving the size equations of a match, and proving a rule's conditions.

use std::collections::HashMap;

use rise::{Condition, Nat, Relation, Symbol};

use crate::{Context, Rewritten, refuse};

pub(super) type Solution = HashMap<Symbol, Nat>;

/// Extends `solution` to the `unknowns` that the equations determine, and checks every equation.
pub(super) fn solve(
    unknowns: &[Symbol],
    equations: &[(Nat, Nat)],
    mut solution: Solution,
    context: &Context,
) -> Rewritten<Solution> {
    // A size that stands alone is taken as the term spells it, so those go first.
    let mut ordered: Vec<_> = equations.iter().collect();
    ordered.sort_by_key(|(pattern, _)| pattern.complexity());
    while let Some((unknown, value)) = ordered.iter().find_map(|(pattern, size)| {
        let pattern = substituted(pattern, &solution);
        let (unknown, factor, rest) = linear(&pattern, |symbol| unknowns.contains(symbol))?;
        let multiple = size - rest;
        let quotient = || context.facts.simplify(&(&multiple / &factor));
        Some((unknown, multiple.exact_div(&factor).unwrap_or_else(quotient)))
    }) {
        if !context.is_invariant(&value) {
            refuse!("its size `{unknown}` would be `{value}`, which changes from one iteration to the next");
        }
        if !is_nonnegative(&value, context) {
            refuse!("its size `{unknown}` would be `{value}`, which may be negative");
        }
        solution.insert(unknown, value);
    }
    for (pattern, size) in equations {
        let value = substituted(pattern, &solution);
        if !are_equal(&value, size, context) {
            refuse!("its size `{pattern}` is not known to fit the term's `{size}`");
        }
    }
    Ok(solution)
}

/// The `unknowns` that equations with these left sides leave open, in order. Where there is a choice,
/// as in `m * n`, the later one stays open: explicit parameters come after implicit ones.
pub(super) fn undetermined(unknowns: &[Symbol], patterns: &[Nat]) -> Vec<Symbol> {
    let (mut left, mut open) = (unknowns.to_vec(), Vec::new());
    loop {
        match patterns.iter().find_map(|pattern| linear(pattern, |symbol| left.contains(symbol))) {
            Some((solved, ..)) => left.retain(|symbol| *symbol != solved),
            None => match left.pop() {
                Some(last) => open.insert(0, last),
                None => return open,
            },
        }
    }
}

/// Refuses unless the condition follows from the program's own, or holds for the fixed sizes.
pub(super) fn require(condition: &Condition, solution: &Solution, context: &Context) -> Rewritten<()> {
    let (left, right) = (substituted(&condition.left, solution), substituted(&condition.right, solution));
    let holds = match condition.relation {
        Relation::Equal => are_equal(&left, &right, context),
        Relation::AtMost => is_nonnegative(&(&right - &left), context),
    };
    if holds {
        return Ok(());
    }
    let (gap, reason) = (&right - &left, &condition.reason);
    let needed = match gap.as_constant() {
        // With its arithmetic done, `6 % 4 == 0` would read `2 == 0`.
        Some(_) => condition.to_source(&|symbol| match solution.get(symbol) {
            Some(value) if value.as_constant().is_some() || value.as_var().is_some() => value.to_string(),
            Some(value) => format!("({value})"),
            None => symbol.to_string(),
        }),
        None => Condition { left, right, ..condition.clone() }.to_string(),
    };
    match context.known(&gap) {
        Some(_) => refuse!("{reason}, but `{needed}` does not hold"),
        None => refuse!(
            "{reason}, but `{needed}` is not known to hold: add it with `where`, or fix the sizes with `--size`"
        ),
    }
}

pub(super) fn substituted(size: &Nat, solution: &Solution) -> Nat {
    size.substitute(&|symbol| solution.get(symbol).cloned())
}

/// `(x, a, b)` such that the size is `a * x + b`, if `x` is its only unknown.
fn linear(size: &Nat, is_unknown: impl Fn(&Symbol) -> bool) -> Option<(Symbol, Nat, Nat)> {
    let [unknown] = size.vars().into_iter().filter(is_unknown).collect::<Vec<_>>().try_into().ok()?;
    size.linear_in(&unknown).map(|(factor, rest)| (unknown, factor, rest))
}

fn are_equal(a: &Nat, b: &Nat, context: &Context) -> bool {
    context.facts.proves_eq(a, b) || context.facts.proves_eq(&fixed(a, context), &fixed(b, context))
}

fn is_nonnegative(value: &Nat, context: &Context) -> bool {
    let proves = |value: &Nat| context.facts.proves_nonnegative(value);
    proves(value) || proves(&context.facts.simplify(value)) || proves(&fixed(value, context))
}

fn fixed(size: &Nat, context: &Context) -> Nat {
    size.substitute(&|symbol| context.known(&Nat::var(symbol)).map(Nat::from))
}
