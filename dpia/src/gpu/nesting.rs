//! How loops over the levels of a GPU may nest, and how many threads they ask for.

use rise::{Level, Loop, Nat};

use crate::copies::is_copy;
use crate::{Comm, Error, Exp, Result, View};

/// A longer nest of thread loops takes several rounds.
const MAX_THREADS: i64 = 1024;
/// The threads of a workgroup whose loops do not say how many they want.
const USUAL_THREADS: i64 = 256;

impl Comm {
    /// The level of a loop that is spread over one.
    pub(crate) fn level(&self) -> Option<Level> {
        if let Comm::ParFor { over, .. } = self { over.schedule.mode.level() } else { None }
    }

    pub(crate) fn has_gpu_loop(&self) -> bool {
        self.level().is_some() || self.parts().into_iter().any(Comm::has_gpu_loop)
    }
}

pub(super) fn check(comm: &Comm, outer: Option<&Loop>) -> Result<()> {
    if let Comm::ParFor { over, out, .. } = comm
        && out.views.iter().any(|view| matches!(view, View::Layout { layout, .. } if layout.overlaps()))
        && comm.has_gpu_loop()
    {
        return Err(Error(format!(
            "the nest of `{}` has a tile that is shifted inward, so two threads could write one element: use `mask`",
            over.name()
        )));
    }
    let (Comm::ParFor { over, body, .. }, Some(level)) = (comm, comm.level()) else {
        return comm.parts().into_iter().try_for_each(|part| check(part, outer));
    };
    match outer {
        None if level > Level::Workgroup => {
            return Err(Error(format!("{} is inside no workgroup-level loop", described(over))));
        }
        Some(outer) if !outer.schedule.mode.level().is_some_and(|own| own.holds(level)) => {
            return Err(Error(format!("{} cannot be inside {}", described(over), described(outer))));
        }
        _ => {}
    }
    if let Some(inner) = first_loop(body, level)
        && !branches(body).iter().all(|branch| branch.level() == Some(level))
    {
        let [inner, outer] = [inner, over].map(described);
        return Err(Error(format!(
            "{inner} must be all that is inside {outer}, since the two share a level"
        )));
    }
    check(body, Some(over))
}

/// The iterations of the nest of loops over `level` that `comm` is: one, if it is none.
pub(crate) fn iterations(comm: &Comm, level: Level) -> Nat {
    let each = branches(comm).into_iter().filter_map(|branch| match branch {
        Comm::ParFor { over, body, .. } if branch.level() == Some(level) => {
            Some(over.extent() * iterations(body, level))
        }
        _ => None,
    });
    each.reduce(|a, b| a.greatest(&b)).unwrap_or_else(|| 1.into())
}

/// The threads in each workgroup of the kernel that this loop is: enough for its longest nest, in whole warps.
/// A GPU spends no less on part of a warp, and lavapipe's spare lanes can keep a `while` going for ever.
pub(crate) fn threads(kernel: &Comm) -> i64 {
    fn collect(comm: &Comm, with_copies: bool, wanted: &mut Vec<Nat>) {
        match (comm, comm.level()) {
            (Comm::ParFor { over, .. }, Some(Level::Thread)) if is_copy(over) && !with_copies => {}
            (_, Some(level @ (Level::Grid | Level::Thread))) => wanted.push(iterations(comm, level)),
            (_, Some(Level::Warp)) => wanted.push(iterations(comm, Level::Warp) * Level::WARP_THREADS),
            _ => comm.parts().into_iter().for_each(|part| collect(part, with_copies, wanted)),
        }
    }
    let mut wanted = Vec::new();
    collect(kernel, false, &mut wanted);
    // Copies make do with the threads that there are, unless nothing else asks for any.
    let only_copies = wanted.is_empty();
    if only_copies {
        collect(kernel, true, &mut wanted);
    }
    let limit = if only_copies || kernel.level() == Some(Level::Grid) { USUAL_THREADS } else { MAX_THREADS };
    let fitting: Vec<i64> =
        wanted.iter().filter_map(Nat::as_constant).filter(|count| *count <= limit).collect();
    let most = fitting.iter().copied().fold(1, i64::max);
    match fitting.len() < wanted.len() && most < Level::WARP_THREADS {
        true => USUAL_THREADS,
        false => (most + Level::WARP_THREADS - 1) / Level::WARP_THREADS * Level::WARP_THREADS,
    }
}

/// The commands that guards choose between.
pub(super) fn branches(comm: &Comm) -> Vec<&Comm> {
    match comm {
        _ if comm.is_skip() => Vec::new(),
        Comm::If { condition: Exp::Guard(_), then, otherwise } => {
            [branches(then), branches(otherwise)].concat()
        }
        _ => vec![comm],
    }
}

pub(super) fn described(over: &Loop) -> String {
    let level = over.schedule.mode.level().map_or("", Level::name);
    format!("{level}-level loop `{}`", over.name())
}

pub(super) fn first_loop(comm: &Comm, level: Level) -> Option<&Loop> {
    match comm {
        Comm::ParFor { over, .. } if comm.level() == Some(level) => Some(over),
        _ => comm.parts().into_iter().find_map(|part| first_loop(part, level)),
    }
}
