//! The classic rules that are written in RISE, and the side conditions that RISE cannot state.

use std::sync::{Arc, OnceLock};

use rise::{FloatMode, Module, Op, Prim, Term};

use super::equation::{Equation, Proviso};
use crate::terms::{field, may_not_end};
use crate::{Context, Rewritten, refuse};

struct Topic {
    file: &'static str,
    text: &'static str,
    rules: OnceLock<Vec<Arc<Equation>>>,
}

macro_rules! topic {
    ($file:literal) => {
        Topic { file: $file, text: include_str!(concat!("../../rules/", $file)), rules: OnceLock::new() }
    };
}

static TOPICS: [Topic; 5] = [
    topic!("fusion.rise"),
    topic!("splitting.rise"),
    topic!("cancellation.rise"),
    topic!("movement.rise"),
    topic!("lowering.rise"),
];

const PROVISOS: [(&str, Proviso); 5] = [
    ("splitReduce", |_, params, context| is_associative(params[0], context)),
    ("mapBeforeSlide", |_, params, _| match may_not_end(params[0]) {
        true => refuse!("the function holds a `while`, and would run on elements that no window has"),
        false => Ok(()),
    }),
    ("mapVec", has_known_length),
    ("mapUnroll", has_known_length),
    ("toMem", |term, _, _| match term.as_prim() {
        Some((Prim::ToMem(_), _)) => refuse!("the array is stored already"),
        _ => Ok(()),
    }),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TOPICS.iter().flat_map(Topic::names)
}

pub(super) fn named(name: &str) -> Option<Arc<Equation>> {
    let topic = TOPICS.iter().find(|topic| topic.names().any(|own| own == name))?;
    topic.rules.get_or_init(|| topic.parse()).iter().find(|rule| rule.definition.name == name).cloned()
}

impl Topic {
    /// Found without parsing: each rule starts a line.
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().filter_map(|line| line.strip_prefix("rule ")?.split(['(', '{']).next())
    }

    fn parse(&self) -> Vec<Arc<Equation>> {
        let module = Module::from_source(self.file, self.text).unwrap_or_else(|error| panic!("{error}"));
        let equation = |definition| {
            let mut equation = Equation::new(definition).unwrap_or_else(|error| panic!("{error}"));
            equation.proviso =
                PROVISOS.iter().find(|(name, _)| *name == definition.name).map(|entry| entry.1);
            equation.into()
        };
        module.rules().iter().map(equation).collect()
    }
}

fn has_known_length(map: &Term, _: &[&Term], context: &Context) -> Rewritten<()> {
    match map.ty().as_array() {
        Some((length, _)) if context.known(length).is_none() => {
            refuse!("the length `{length}` is not a constant: split the map first, or fix it with `--size`")
        }
        _ => Ok(()),
    }
}

fn is_associative(function: &Term, context: &Context) -> Rewritten<()> {
    let opened = function.open().and_then(|(a, rest)| Some((a, rest.open()?)));
    match opened.and_then(|(a, (b, body))| regrouping_rounds(&body, &a.term(), &b.term())) {
        None => refuse!("the operator is not known to be associative"),
        Some(true) if context.floats == FloatMode::Strict => {
            refuse!("regrouping changes the rounding of floats, which strict floats forbid")
        }
        Some(_) => Ok(()),
    }
}

/// Whether regrouping changes rounding, if `body` combines `a` and `b` by an associative operator.
fn regrouping_rounds(body: &Term, a: &Term, b: &Term) -> Option<bool> {
    // The known operators all commute.
    let are_operands = |x: &Term, y: &Term| (x, y) == (a, b) || (x, y) == (b, a);
    let is = |term: &Term, value: bool| term.as_literal() == Some(value.into());
    match body.as_prim()? {
        (Prim::Op(Op::Add | Op::Mul), [x, y]) if are_operands(x, y) => {
            Some(super::walk::holds_floats(a.ty()))
        }
        (Prim::Op(Op::Min | Op::Max | Op::BitAnd | Op::BitOr | Op::BitXor), [x, y]) if are_operands(x, y) => {
            Some(false)
        }
        (Prim::If, [x, y, no]) if is(no, false) && are_operands(x, y) => Some(false),
        (Prim::If, [x, yes, y]) if is(yes, true) && are_operands(x, y) => Some(false),
        (Prim::Pair, parts) => {
            let part =
                |which| regrouping_rounds(&parts[which], &field(which, a.clone()), &field(which, b.clone()));
            Some(part(0)? | part(1)?)
        }
        (Prim::Map(_), [f, zipped]) => {
            let (Prim::Zip, [xs, ys]) = zipped.as_prim()? else { return None };
            let (pair, element) = f.open().filter(|_| are_operands(xs, ys))?;
            regrouping_rounds(&element, &field(0, pair.term()), &field(1, pair.term()))
        }
        _ => None,
    }
}
