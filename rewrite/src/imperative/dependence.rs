//! The dependence test: whether two accesses in a loop can touch one element.

use rise::{Facts, Nat, Symbol, Type, Var};

use super::{For, Stmt};
use crate::reads::reads;

/// A read of a variable, or a store to it, somewhere in the body of a loop.
pub(super) struct Access {
    pub is_store: bool,
    /// Perhaps fewer than the variable has dimensions.
    pub indices: Vec<Nat>,
    /// The indices that the body binds around the access, with their extents if they are loops'.
    pub inner: Vec<(Symbol, Option<Nat>)>,
    /// What the loops and guards from the loop inwards say.
    facts: Facts,
}

/// How the iterations of two accesses relate.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Earlier,
    EarlierOrSame,
    Any,
}

/// The accesses to `var` in `part`, which is some of the loop's body.
pub(super) fn accesses(each: &For, part: &[Stmt], var: &Var) -> Vec<Access> {
    let mut found = Vec::new();
    collect(part, var, Facts::default().with_var(&each.over.var), Vec::new(), &mut found);
    found
}

fn collect(
    block: &[Stmt],
    var: &Var,
    mut facts: Facts,
    mut inner: Vec<(Symbol, Option<Nat>)>,
    found: &mut Vec<Access>,
) {
    for stmt in block {
        for read in stmt.term().map_or(Vec::new(), |term| reads(term, &var.symbol, &facts)) {
            let inner = inner.iter().cloned().chain(read.inner.into_iter().map(|range| (range.index, None)));
            found.push(Access {
                is_store: false,
                indices: read.indices,
                inner: inner.collect(),
                facts: read.facts,
            });
        }
        match stmt {
            Stmt::Declare(index @ Var { ty: Type::Idx(_), .. }, _) => {
                facts = facts.with_var(index);
                inner.push((index.symbol.clone(), None));
            }
            Stmt::Store { target, position, .. } if target == var => {
                found.push(Access {
                    is_store: true,
                    indices: position.clone(),
                    inner: inner.clone(),
                    facts: facts.clone(),
                });
            }
            _ if !stmt.mentions(&var.symbol) => {}
            Stmt::For(each) => {
                let own = [(each.index().clone(), Some(each.over.extent().clone()))];
                collect(&each.body, var, facts.with_var(&each.over.var), [&inner[..], &own].concat(), found);
            }
            _ => {
                let guard = stmt.term().and_then(|condition| condition.as_guard());
                for (which, block) in stmt.blocks().into_iter().enumerate() {
                    let facts =
                        guard.as_ref().map_or(facts.clone(), |guard| facts.with_guard(guard, which == 0));
                    collect(block, var, facts, inner.clone(), found);
                }
            }
        }
    }
}

impl Access {
    /// Whether `value` can change within an iteration.
    pub fn varies(&self, value: &Nat) -> bool {
        self.inner.iter().any(|(index, _)| value.mentions(index))
    }

    /// Whether `value` is never negative at the access, given the `facts` around the loop.
    pub fn ensures(&self, value: &Nat, facts: &Facts) -> bool {
        facts.refutes(&[self.facts.nonnegatives(), vec![-value - 1]].concat())
    }

    /// Whether this access may touch an element that `other` does, where its iteration of `each` relates to that of
    /// `other` by `order`. `facts` hold around the loop.
    pub fn may_meet(&self, other: &Access, order: Order, each: &For, facts: &Facts) -> bool {
        let own = other.inner.iter().map(|(index, _)| index).chain([each.index()]);
        let twins: Vec<(&Symbol, Nat)> = own.map(|index| (index, Nat::var(&Symbol::fresh("twin")))).collect();
        let twin = |value: &Nat| {
            value.substitute(&|symbol| {
                twins.iter().find(|(index, _)| *index == symbol).map(|(_, twin)| twin.clone())
            })
        };
        let mut system = self.facts.nonnegatives();
        system.extend(other.facts.nonnegatives().iter().map(twin));
        for (a, b) in self.indices.iter().zip(&other.indices) {
            system.extend([a - twin(b), twin(b) - a]);
        }
        let lead = twin(&each.over.index()) - each.over.index();
        match order {
            Order::Earlier => system.push(lead - 1),
            Order::EarlierOrSame => system.push(lead),
            Order::Any => {}
        }
        !facts.refutes(&system)
    }
}
