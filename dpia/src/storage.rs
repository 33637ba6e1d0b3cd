//! Where a loop keeps the value that it carries.
//!
//! A step reads `old` and writes `new`. The two can be one piece of memory unless some element is
//! read from `old` after, or at the same time as, it is written to `new`.

mod idle;
mod inout;
mod merge;

use rise::{Facts, Nat, Type, Var};

use crate::place::Slots;
use crate::{Comm, Exp, Place, View};
pub(crate) use idle::drop_idle;
pub(crate) use inout::read_in_place;
pub(crate) use merge::{merge_copies, merge_versions};

/// Up to this many elements are copied back, so that they can stay in registers.
const COPIED_ELEMENTS: i64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carry {
    InPlace,
    /// Two buffers that trade places at each step.
    Swap,
    /// The new value is built aside and copied over the old one.
    Copy,
}

pub(crate) fn choose(step: &Comm, old: &Var, new: &Var, facts: &Facts) -> Carry {
    match can_share(step, old, new, facts) {
        true => Carry::InPlace,
        false if is_small(&old.ty) => Carry::Copy,
        false => Carry::Swap,
    }
}

/// Whether `comm` leaves the same in `new` if the two variables are one piece of memory.
fn can_share(comm: &Comm, old: &Var, new: &Var, facts: &Facts) -> bool {
    (Analysis { old, new, slots: Slots::default() }).effects(comm, facts).is_some()
}

fn is_small(ty: &Type) -> bool {
    let elements = ty.leaves().iter().fold(Nat::from(0), |sum, leaf| sum + leaf.length());
    elements.as_constant().is_some_and(|count| count <= COPIED_ELEMENTS)
}

struct Analysis<'a> {
    old: &'a Var,
    new: &'a Var,
    slots: Slots,
}

#[derive(Default)]
struct Effects {
    reads: Vec<Read>,
    /// The leaves of `new` that may change.
    written: Vec<usize>,
    /// Whether `new` is assigned at all, and whether `old` is. `old` must be complete before `new` begins.
    begins_new: bool,
    changes_old: bool,
}

struct Read {
    leaf: usize,
    indices: Vec<Nat>,
    facts: Facts,
}

impl Analysis<'_> {
    /// What the command does to the two variables, or `None` if they cannot be one.
    fn effects(&mut self, comm: &Comm, facts: &Facts) -> Option<Effects> {
        match comm {
            Comm::Seq(parts) => parts
                .iter()
                .try_fold(Effects::default(), |before, part| before.then(self.effects(part, facts)?)),
            Comm::Assign(place, value) => {
                let (mut effects, place) = (self.reads(value, facts), self.slots.resolve(place));
                effects.changes_old = place.root.symbol == self.old.symbol;
                effects.begins_new = place.root.symbol == self.new.symbol;
                if effects.begins_new {
                    let at = place.locate(Vec::new());
                    let same = |read: &Read| {
                        read.leaf == at.leaf
                            && read.indices.iter().zip(&at.indices).all(|(a, b)| facts.proves_eq(a, b))
                    };
                    if !(matches!(value, Exp::Read(_)) && effects.reads.iter().any(same)) {
                        effects.written.push(at.leaf);
                    }
                }
                Some(effects)
            }
            Comm::Fragment(fragment) => self.effects(&fragment.definition, facts),
            Comm::New { body, .. } => self.effects(body, facts),
            Comm::Let { var, value, body } => {
                self.reads(value, facts).then(self.effects(body, &facts.with_var(var))?)
            }
            Comm::If { condition, then, otherwise } => {
                let inside = |holds| {
                    if let Exp::Guard(guard) = condition {
                        facts.with_guard(guard, holds)
                    } else {
                        facts.clone()
                    }
                };
                let either = self.effects(then, &inside(true))?.and(self.effects(otherwise, &inside(false))?);
                self.reads(condition, facts).then(either)
            }
            Comm::For { over, body } => self.effects(body, &facts.with_var(&over.var))?.repeated(|_| false),
            Comm::While { head, condition, body } => self
                .effects(head, facts)?
                .and(self.reads(condition, facts))
                .and(self.effects(body, facts)?)
                .repeated(|_| false),
            Comm::ParFor { over, out, slot, body } => {
                self.slots.enter(slot, out, over.index());
                let out = self.slots.resolve(out);
                self.effects(body, &facts.with_var(&over.var))?
                    .repeated(|read| read.is_in_slot(&out, &over.index()))
            }
            Comm::Prefetch(_) | Comm::Barrier(_) => Some(Effects::default()),
        }
    }

    fn reads(&self, exp: &Exp, facts: &Facts) -> Effects {
        match exp {
            Exp::Read(place) if place.root.symbol == self.old.symbol => {
                let at = place.locate(Vec::new());
                Effects {
                    reads: vec![Read { leaf: at.leaf, indices: at.indices, facts: facts.clone() }],
                    ..Effects::default()
                }
            }
            _ => exp
                .operands()
                .iter()
                .fold(Effects::default(), |all, operand| all.and(self.reads(operand, facts))),
        }
    }
}

impl Effects {
    fn and(mut self, other: Effects) -> Self {
        self.reads.extend(other.reads);
        self.written.extend(other.written);
        self.begins_new |= other.begins_new;
        self.changes_old |= other.changes_old;
        self
    }

    fn then(self, later: Effects) -> Option<Self> {
        (!(self.begins_new && later.changes_old)).then_some(())?;
        later.reads.iter().all(|read| !self.written.contains(&read.leaf)).then(|| self.and(later))
    }

    /// The effects of a loop over this body. `is_own` says that no other iteration writes what is read.
    fn repeated(self, is_own: impl Fn(&Read) -> bool) -> Option<Self> {
        (!(self.begins_new && self.changes_old)).then_some(())?;
        self.reads.iter().all(|read| !self.written.contains(&read.leaf) || is_own(read)).then_some(self)
    }
}

impl Read {
    /// Whether the element, seen through the views of `out`, has `index` as its first coordinate.
    fn is_in_slot(&self, out: &Place, index: &Nat) -> bool {
        let mut indices = self.indices.clone();
        for view in &out.views {
            match view {
                View::Index(_) => drop(indices.remove(0)),
                View::Layout { layout, source } => {
                    indices =
                        layout.origin(source, &indices).iter().map(|at| self.facts.simplify(at)).collect();
                }
                View::Ring { .. } => return false,
                View::Field(_) | View::Streaming | View::Elements => {}
            }
        }
        self.facts.proves_eq(&indices[0], index)
    }
}
