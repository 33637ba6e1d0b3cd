//! Placing barriers: one stands before each step of a team that touches what another of its threads may have
//! written since the last one, or writes what another may have read.
//!
//! A step is a map, whose iterations write apart, an operation on fragments, an assignment,
//! or a value that the team's threads all compute.

use std::collections::HashSet;

use rise::{AddressSpace, Level, Symbol};

use super::nesting::first_loop;
use crate::place::Slots;
use crate::{Comm, Exp, Place};

pub(super) fn place(body: &mut Comm) {
    Placer::default().teams(body);
}

#[derive(Default)]
struct Placer {
    slots: Slots,
    private: HashSet<Symbol>,
}

/// A use of one leaf of a shared variable.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Use {
    root: Symbol,
    leaf: usize,
    writes: bool,
    /// Whether only the team's first thread makes it.
    is_first_thread: bool,
}

type Uses = HashSet<Use>;

impl Placer {
    /// Finds the body of each team, and gives it barriers.
    fn teams(&mut self, comm: &mut Comm) {
        self.enter(comm);
        let level = comm.level();
        comm.parts_mut().into_iter().for_each(|part| self.teams(part));
        if let (Comm::ParFor { body, .. }, Some(level @ (Level::Workgroup | Level::Warp))) = (comm, level)
            && first_loop(body, level).is_none()
        {
            // A warp may come here again, and then has the same memory for its variables.
            match level {
                Level::Warp => drop(self.independent_steps(body, level)),
                _ => self.steps(body, level, &mut Uses::new()),
            }
        }
    }

    /// For a body that is repeated, where one iteration meets the next only in the variables that it declares.
    /// Gives the uses that it leaves pending.
    fn independent_steps(&mut self, body: &mut Comm, level: Level) -> Uses {
        let (mut pending, mut own) = (Uses::new(), HashSet::new());
        self.steps(body, level, &mut pending);
        declared(body, &mut own);
        pending.retain(|used| own.contains(&used.root));
        self.steps(body, level, &mut pending);
        pending
    }

    /// `pending` holds the uses since the last barrier, before and afterwards.
    fn steps(&mut self, comm: &mut Comm, level: Level, pending: &mut Uses) {
        let (mut own, is_joint) = (Uses::new(), comm.level().is_some() || matches!(comm, Comm::Fragment(_)));
        match &*comm {
            Comm::Barrier(_) => return pending.clear(),
            Comm::ParFor { .. } | Comm::Fragment(_) => self.uses(comm, false, &mut own),
            Comm::Assign(place, _) => self.uses(comm, self.is_shared(place), &mut own),
            Comm::Let { value, .. } | Comm::If { condition: value, .. } => self.reads(value, false, &mut own),
            _ => {}
        }
        let must_wait = wait_for(own, pending);
        match comm {
            _ if is_joint => {}
            Comm::ParFor { body, .. } => pending.extend(self.independent_steps(body, level)),
            Comm::If { then, otherwise, .. } => {
                let mut other = pending.clone();
                self.steps(then, level, pending);
                self.steps(otherwise, level, &mut other);
                pending.extend(other);
            }
            // The second time round sees what the first left pending. Barriers only make that less.
            Comm::For { body, .. } => {
                for _ in 0..2 {
                    let before = pending.clone();
                    self.steps(body, level, pending);
                    pending.extend(before);
                }
            }
            Comm::While { head, condition, body } => {
                for _ in 0..2 {
                    self.steps(head, level, pending);
                    let mut tested = Uses::new();
                    self.reads(condition, false, &mut tested);
                    if wait_for(tested, pending) {
                        **head =
                            Comm::Seq(vec![std::mem::replace(&mut **head, Comm::SKIP), Comm::Barrier(level)]);
                    }
                    let on_leaving = pending.clone();
                    self.steps(body, level, pending);
                    pending.extend(on_leaving);
                }
            }
            _ => comm.parts_mut().into_iter().for_each(|part| self.steps(part, level, pending)),
        }
        if must_wait {
            *comm = Comm::Seq(vec![Comm::Barrier(level), std::mem::replace(comm, Comm::SKIP)]);
        }
    }

    /// Notes what a slot stands for, and which variables are private.
    fn enter(&mut self, comm: &Comm) {
        match comm {
            Comm::ParFor { over, out, slot, .. } => self.slots.enter(slot, out, over.index()),
            Comm::New { var, space: Some(AddressSpace::Private), .. } => {
                self.private.insert(var.symbol.clone());
            }
            _ => {}
        }
    }

    /// The uses of variables that are declared outside `comm`.
    fn uses(&self, comm: &Comm, is_first_thread: bool, found: &mut Uses) {
        match comm {
            Comm::Assign(place, value) => {
                self.note(place, true, is_first_thread, found);
                self.reads(value, is_first_thread, found);
            }
            Comm::Let { value, .. }
            | Comm::If { condition: value, .. }
            | Comm::While { condition: value, .. } => {
                self.reads(value, is_first_thread, found);
            }
            _ => {}
        }
        comm.parts().into_iter().for_each(|part| self.uses(part, is_first_thread, found));
        if let Comm::New { var, .. } = comm {
            found.retain(|used| used.root != var.symbol);
        }
    }

    fn reads(&self, exp: &Exp, is_first_thread: bool, found: &mut Uses) {
        match exp {
            Exp::Read(place) => self.note(place, false, is_first_thread, found),
            _ => exp.operands().iter().for_each(|operand| self.reads(operand, is_first_thread, found)),
        }
    }

    fn note(&self, place: &Place, writes: bool, is_first_thread: bool, found: &mut Uses) {
        if self.is_shared(place) {
            let place = self.slots.resolve(place);
            let leaf = place.locate(Vec::new()).leaf;
            found.insert(Use { root: place.root.symbol, leaf, writes, is_first_thread });
        }
    }

    fn is_shared(&self, place: &Place) -> bool {
        !self.private.contains(&self.slots.resolve(place).root.symbol)
    }
}

/// Adds a step's uses to those that are pending. If it needs a barrier first, they replace them.
fn wait_for(own: Uses, pending: &mut Uses) -> bool {
    let clash = |a: &Use, b: &Use| {
        (&a.root, a.leaf) == (&b.root, b.leaf)
            && (a.writes || b.writes)
            && !(a.is_first_thread && b.is_first_thread)
    };
    let must_wait = own.iter().any(|new| pending.iter().any(|old| clash(new, old)));
    if must_wait {
        pending.clear();
    }
    pending.extend(own);
    must_wait
}

fn declared(comm: &Comm, found: &mut HashSet<Symbol>) {
    if let Comm::New { var, .. } = comm {
        found.insert(var.symbol.clone());
    }
    comm.parts().into_iter().for_each(|part| declared(part, found));
}
