//! The parts of a function that do not depend on its parameter.

use crate::{Node, Prim, Term};

/// A part of a function that needs neither its parameter nor a variable that is bound in it.
pub struct Invariant<'t> {
    pub term: &'t Term,
    /// The label of the `let` whose whole value it is.
    pub label: Option<&'t str>,
    /// Whether an `if` in the function may avoid it.
    pub is_conditional: bool,
}

impl Term {
    /// The largest invariant parts of a function, in order, but for those inside a primitive that `skips` names.
    /// It opens no binder, so its time is linear even for a long chain of `let`s.
    pub fn invariants(&self, skips: &impl Fn(&Prim) -> bool) -> Vec<Invariant<'_>> {
        let mut found = Vec::new();
        if let Node::Lambda(binder) = self.node() {
            gather(Invariant { term: &binder.body, label: None, is_conditional: false }, skips, &mut found);
        }
        found
    }
}

fn gather<'t>(part: Invariant<'t>, skips: &impl Fn(&Prim) -> bool, found: &mut Vec<Invariant<'t>>) {
    match part.term.node() {
        _ if !part.term.needs_a_binder() => found.push(part),
        Node::Lambda(binder) => gather(Invariant { term: &binder.body, label: None, ..part }, skips, found),
        Node::Prim(prim, args) if !skips(prim) => {
            for (position, term) in args.iter().enumerate() {
                let label = (*prim == Prim::Let && position == 0).then(|| args[1].labels().next()).flatten();
                let is_conditional = part.is_conditional || *prim == Prim::If && position > 0;
                gather(Invariant { term, label, is_conditional }, skips, found);
            }
        }
        _ => {}
    }
}
