//! Making a case smaller for as long as it fails in the same way.

use std::time::{Duration, Instant};

use rise::{FloatMode, Prim, Program, Sizes, Term, Var};

use super::case::Case;
use super::check::{Fault, Outcome};
use super::worker::{Request, Worker};

/// A family of changes, which gives the one with this number or runs out. A change may not apply.
type Changes = fn(&Case, usize) -> Option<Vec<Case>>;

/// The cheap ones and those that remove much come first.
const CHANGES: [Changes; 6] =
    [one_run, plain_settings, fewer_steps, part_as_whole, simpler_part, smaller_sizes];

pub fn shrink(mut case: Case, mut fault: Fault, worker: &mut Worker, time: Duration) -> (Case, Fault) {
    let (deadline, mut is_settled) = (Instant::now() + time, false);
    while !std::mem::replace(&mut is_settled, true) {
        for changes in CHANGES {
            let mut number = 0;
            while let Some(candidates) = changes(&case, number).filter(|_| Instant::now() < deadline) {
                let mut valid = candidates.into_iter().filter(|candidate| candidate.program.verify().is_ok());
                let failing = valid.find_map(|candidate| {
                    match worker.ask(&Request::CheckHastily(candidate.to_string())) {
                        (Outcome::Failed(found), _) if found.kind() == fault.kind() => {
                            Some((candidate, found))
                        }
                        _ => None,
                    }
                });
                match failing {
                    Some(smaller) => ((case, fault), is_settled) = (smaller, false),
                    None => number += 1,
                }
            }
        }
    }
    (case, fault)
}

fn one_run(case: &Case, number: usize) -> Option<Vec<Case>> {
    let run = case.runs.get(number).filter(|_| case.runs.len() > 1)?;
    Some(vec![Case { runs: vec![run.clone()], ..case.clone() }])
}

fn plain_settings(case: &Case, number: usize) -> Option<Vec<Case>> {
    let mut plain = case.clone();
    match number {
        0 => plain.through = None,
        1 => plain.strategy = "naive".into(),
        2 => plain.target = "cpu".into(),
        3 => plain.floats = FloatMode::Strict,
        4 => plain.fixed.clear(),
        5 => plain.program.inout.clear(),
        6 => plain.program.conditions.clear(),
        7 => plain.then = "naive".into(),
        _ => return None,
    }
    Some(if plain.to_string() == case.to_string() { Vec::new() } else { vec![plain] })
}

fn fewer_steps(case: &Case, number: usize) -> Option<Vec<Case>> {
    let mut steps: Vec<&str> = case.strategy.split(" ; ").collect();
    let position = steps.len().checked_sub(number + 1).filter(|position| *position > 0)?;
    steps.remove(position);
    Some(vec![Case { strategy: steps.join(" ; "), ..case.clone() }])
}

/// A large part of the program, with the variables that are bound around it as inputs.
fn part_as_whole(case: &Case, number: usize) -> Option<Vec<Case>> {
    let (body, mut found) = (&case.program.body, Vec::new());
    (number as u64 + 1 < body.size()).then_some(())?;
    edited(body, number as u64 + 1, &mut Vec::new(), &mut |part, scope| {
        if part.ty().is_data() && part.as_prim().is_some() && part.size() * 8 >= body.size() {
            found.push(with_body(case, part.clone(), scope));
        }
        None
    });
    Some(found)
}

/// A new input, something from inside it or a plain loop in place of a part.
fn simpler_part(case: &Case, number: usize) -> Option<Vec<Case>> {
    let body = &case.program.body;
    ((number as u64) < body.size()).then_some(())?;
    let candidates = (0..4).filter_map(|choice| {
        let mut inputs = Vec::new();
        let new = edited(body, number as u64, &mut Vec::new(), &mut |part, _| {
            part.as_prim().filter(|(_, args)| !args.is_empty())?;
            inputs.push(Var::fresh("input", part.ty().clone()));
            let mut simpler =
                [inputs[0].term()].into_iter().chain(insides(part, part, 4)).chain(unmarked(part));
            simpler.nth(choice)
        });
        Some(with_body(case, new?, &inputs))
    });
    Some(candidates.collect())
}

fn smaller_sizes(case: &Case, number: usize) -> Option<Vec<Case>> {
    let size = case.program.sizes.get(number).filter(|_| case.runs.len() == 1)?;
    let (name, value) = (size.label(), case.runs[0].sizes[size.label()]);
    let resized = |value| {
        let mut resized = case.clone();
        resized.runs[0].sizes.insert(name.into(), value);
        resized
    };
    let smaller = [1, value / 2, value - 1].into_iter().filter(|new| (1..value).contains(new));
    let without = case.program.specialise(&Sizes::from([(size.clone(), value)])).map(|program| {
        let mut without = Case { program, ..case.clone() };
        without.runs[0].sizes.remove(name);
        without.fixed.retain(|fixed| fixed != name);
        without
    });
    Some(smaller.map(resized).chain(without).collect())
}

/// The case with another body. Its parameters are those of the old ones and of `more` that the body uses.
fn with_body(case: &Case, mut body: Term, more: &[Var]) -> Case {
    let old = &case.program;
    let mut params: Vec<Var> =
        old.params.iter().filter(|param| body.mentions(&param.symbol)).cloned().collect();
    for var in more {
        if body.mentions(&var.symbol) {
            let mut names = (0..).map(|number| format!("q{number}"));
            let name = names.find(|name| params.iter().all(|param| param.label() != name)).unwrap();
            let param = Var::fresh(name, var.ty.clone());
            body = body.substitute(var, &param.term());
            params.push(param);
        }
    }
    let is_inout = |at: &usize| old.inout.iter().any(|each| old.params[each.param] == params[*at]);
    let inout: Vec<usize> = (0..params.len()).filter(is_inout).collect();
    let plain = Program { params, inout: Vec::new(), ..old.with_body(body) };
    Case { program: plain.clone().with_inout(&inout).unwrap_or(plain), ..case.clone() }
}

/// The term with what `edit` makes of the node with this number in preorder, given the variables around it.
fn edited(
    term: &Term,
    number: u64,
    scope: &mut Vec<Var>,
    edit: &mut dyn FnMut(&Term, &[Var]) -> Option<Term>,
) -> Option<Term> {
    let Some(mut number) = number.checked_sub(1) else { return edit(term, scope) };
    if let Some((var, body)) = term.open() {
        scope.push(var.clone());
        return Some(Term::lambda(&var, edited(&body, number, scope, edit)?));
    }
    let (prim, args) = term.as_prim()?;
    let (mut args, mut position) = (args.to_vec(), 0);
    while number >= args[position].size() {
        (number, position) = (number - args[position].size(), position + 1);
    }
    // A declared operator must keep its laws.
    (position > 0 || !matches!(prim, Prim::Combine(_))).then_some(())?;
    args[position] = edited(&args[position], number, scope, edit)?;
    Term::try_prim(prim.clone(), args)
}

/// The outermost parts of `term`, down to `depth`, that could stand in for `whole`.
fn insides(term: &Term, whole: &Term, depth: u32) -> Vec<Term> {
    if let Some((var, body)) = term.open() {
        return insides(&body, whole, depth).into_iter().filter(|part| !part.mentions(&var.symbol)).collect();
    }
    match term.as_prim() {
        _ if term.ty() == whole.ty() && term.size() < whole.size() => vec![term.clone()],
        Some((_, args)) if depth > 0 => args.iter().flat_map(|arg| insides(arg, whole, depth - 1)).collect(),
        _ => Vec::new(),
    }
}

/// The same loop without its schedule, if it has one.
fn unmarked(term: &Term) -> Option<Term> {
    let (prim, args) = term.as_prim()?;
    let plain = match prim {
        Prim::Map(_) => Prim::Map(None),
        Prim::Nest(schedules, layout) => {
            Prim::Nest(vec![Default::default(); schedules.len()], layout.clone())
        }
        Prim::Fold(_, grouping) => Prim::Fold(Default::default(), *grouping),
        _ => return None,
    };
    (plain != *prim).then(|| Term::prim(plain, args))
}
