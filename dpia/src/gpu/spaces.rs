//! Which variables of a team are private to its threads, and who runs the copies that translation made.

use std::collections::HashSet;

use rise::{AddressSpace, Level, Mode, Nat, Symbol, Type};

use super::nesting::{described, first_loop};
use crate::copies::is_copy;
use crate::place::Slots;
use crate::{Comm, Error, Exp, Result};

/// Up to this many elements are cheaper to keep and to copy in every thread than to share.
const FEW_ELEMENTS: i64 = 64;

/// A parallel loop that stands alone takes the grid, and the lanes of a vector run side by side.
pub(super) fn without_cpu_modes(comm: &mut Comm, on_host: bool) {
    let stands_alone = on_host && !comm.has_gpu_loop();
    if let Comm::ParFor { over, .. } = comm {
        over.schedule.mode = match over.schedule.mode {
            Mode::Parallel if stands_alone => Mode::Gpu(Level::Grid),
            Mode::Parallel => Mode::Sequential,
            Mode::Vector => Mode::Unrolled,
            mode => mode,
        };
    }
    let on_host = on_host && comm.level().is_none();
    comm.parts_mut().into_iter().for_each(|part| without_cpu_modes(part, on_host));
}

/// An accumulator that a step leaves alone is copied onto itself, which would look like a use by every thread.
/// Without that copy, the step's guard can leave the loops over the accumulator.
pub(super) fn without_idle_copies(comm: &mut Comm, slots: &mut Slots) {
    if let Comm::ParFor { over, out, slot, .. } = comm {
        slots.enter(slot, out, over.index());
    }
    comm.parts_mut().into_iter().for_each(|part| without_idle_copies(part, slots));
    let is_idle = match &*comm {
        Comm::Assign(to, Exp::Read(from)) => slots.resolve(to) == slots.resolve(from),
        Comm::ParFor { body, .. } => body.is_skip(),
        _ => false,
    };
    if is_idle {
        *comm = Comm::SKIP;
    }
    if let Comm::ParFor { over, body, .. } = comm
        && over.schedule.mode.is_in_order()
    {
        let (guard, rest) = std::mem::replace(&mut **body, Comm::SKIP).without_guards();
        let (inside, outside) = guard.into_iter().partition(|value| value.mentions(&over.var.symbol));
        **body = Comm::guarded(inside, rest);
        *comm = Comm::guarded(outside, std::mem::replace(comm, Comm::SKIP));
    }
}

/// Afterwards, a variable of a team is shared by its threads unless it says that it is private.
pub(super) fn settle(body: &mut Comm) -> Result<()> {
    Settler::default().on_host(body)
}

#[derive(Default)]
struct Settler {
    slots: Slots,
    private: HashSet<Symbol>,
}

impl Settler {
    fn on_host(&mut self, comm: &mut Comm) -> Result<()> {
        let (level, has_gpu_loop) = (comm.level(), comm.has_gpu_loop());
        match comm {
            _ if level.is_some() => self.in_team(comm),
            Comm::New { var, space: Some(space @ (AddressSpace::Local | AddressSpace::Private)), body } => {
                if let Some(over) = Level::ALL.into_iter().find_map(|level| first_loop(body, level)) {
                    let space = format!("{space:?}").to_lowercase();
                    return Err(Error(format!(
                        "`{}` is in {space} memory, so it must be computed inside {}, and not around it",
                        var.label(),
                        described(over),
                    )));
                }
            }
            Comm::ParFor { over, out, .. } if is_copy(over) && !is_few(&out.ty()) => {
                spread(comm, Level::Grid)
            }
            // One thread runs all of this loop, which a launch for each copy in it would only slow down.
            Comm::ParFor { .. } | Comm::For { .. } | Comm::While { .. } if !has_gpu_loop => {}
            _ => comm.parts_mut().into_iter().try_for_each(|part| self.on_host(part))?,
        }
        Ok(())
    }

    fn in_team(&mut self, comm: &mut Comm) {
        match comm {
            _ if matches!(comm.level(), Some(Level::Grid | Level::Thread)) => return,
            Comm::New { var, space, body } => {
                let is_light = is_few(&var.ty) && !is_written_by_gpu_loop(body, &var.symbol);
                if space.is_none() && (is_light || var.ty.holds_fragment()) {
                    *space = Some(AddressSpace::Private);
                }
                if *space == Some(AddressSpace::Private) {
                    self.private.insert(var.symbol.clone());
                }
            }
            Comm::ParFor { over, out, slot, .. } => {
                self.slots.enter(slot, out, over.index());
                if is_copy(over) && !self.private.contains(&self.slots.resolve(out).root.symbol) {
                    return spread(comm, Level::Thread);
                }
            }
            _ => {}
        }
        comm.parts_mut().into_iter().for_each(|part| self.in_team(part));
    }
}

/// Gives `level` the loops of a copy, as far as they are directly inside each other.
fn spread(comm: &mut Comm, level: Level) {
    match comm {
        Comm::ParFor { over, body, .. } => {
            over.schedule.mode = Mode::Gpu(level);
            spread(body, level);
        }
        Comm::If { condition: Exp::Guard(_), then, otherwise } if otherwise.is_skip() => spread(then, level),
        _ => {}
    }
}

fn is_written_by_gpu_loop(comm: &Comm, root: &Symbol) -> bool {
    match comm {
        Comm::ParFor { out, slot, body, .. } => {
            out.root.symbol == *root && (comm.level().is_some() || is_written_by_gpu_loop(body, &slot.symbol))
        }
        _ => comm.parts().into_iter().any(|part| is_written_by_gpu_loop(part, root)),
    }
}

fn is_few(ty: &Type) -> bool {
    let elements = ty.leaves().iter().fold(Nat::from(0), |sum, leaf| sum + leaf.length());
    elements.as_constant().is_some_and(|count| count <= FEW_ELEMENTS)
}
