//! Dropping the assignments that change nothing, once an array is changed where it lies.
//!
//! A nest that keeps the old elements outside some region is then a guard with no other branch, and the guard moves
//! out to the loops that it can bound.

use rise::{Facts, Loop, Mode, Nat};

use crate::place::Slots;
use crate::{Comm, Exp};

pub(crate) fn drop_idle(comm: &mut Comm, facts: &Facts) {
    visit(comm, &mut Slots::default(), facts);
}

/// Whether anything was dropped.
fn visit(comm: &mut Comm, slots: &mut Slots, facts: &Facts) -> bool {
    let facts = match &*comm {
        Comm::Assign(to, Exp::Read(from)) => {
            let (to, from) = (slots.resolve(to), slots.resolve(from));
            let is_idle = to.root.symbol == from.root.symbol && {
                let (to, from) = (to.locate(Vec::new()), from.locate(Vec::new()));
                to.leaf == from.leaf
                    && to.indices.iter().zip(&from.indices).all(|(a, b)| facts.proves_eq(a, b))
            };
            if is_idle {
                *comm = Comm::SKIP;
            }
            return is_idle;
        }
        Comm::ParFor { over, out, slot, .. } => {
            slots.enter(slot, out, over.index());
            facts.with_var(&over.var)
        }
        Comm::For { over, .. } => facts.with_var(&over.var),
        _ => facts.clone(),
    };
    if comm.parts_mut().into_iter().map(|part| visit(part, slots, &facts)).filter(|dropped| *dropped).count()
        == 0
    {
        return false;
    }
    match comm {
        Comm::ParFor { body, .. } if body.is_skip() => *comm = Comm::SKIP,
        Comm::If { then, otherwise, .. } if then.is_skip() && otherwise.is_skip() => *comm = Comm::SKIP,
        Comm::ParFor { over, body, .. } => {
            let (mut guards, mut inner) = (Vec::new(), std::mem::replace(&mut **body, Comm::SKIP));
            loop {
                let more;
                (more, inner) = inner.without_guards();
                if more.is_empty() {
                    break;
                }
                guards.extend(more);
            }
            let (inside, mut outside): (Vec<Nat>, _) =
                guards.into_iter().partition(|guard| guard.mentions(&over.var.symbol));
            outside.extend(inside.iter().filter_map(|guard| in_some_copy(guard, over)));
            **body = Comm::guarded(inside, inner);
            *comm = Comm::guarded(outside, std::mem::replace(comm, Comm::SKIP));
        }
        _ => {}
    }
    true
}

/// A guard that holds if this one does for some lane or unrolled copy. Those have no bounds of their own.
fn in_some_copy(guard: &Nat, over: &Loop) -> Option<Nat> {
    let (slope, rest) = guard.linear_in(&over.var.symbol)?;
    let most = rest + (over.extent() - 1) * slope.as_constant()?.max(0);
    matches!(over.schedule.mode, Mode::Vector | Mode::Unrolled).then_some(most)
}
