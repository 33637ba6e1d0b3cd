//! A procedure on a GPU.
//!
//! Code outside every GPU loop runs in order, on the host or on one thread. Code in a workgroup or a warp,
//! but outside its thread loops, runs in all of that *team's* threads alike: each has its own copy of a
//! private variable, and only the first writes to the others.

mod barriers;
pub(crate) mod nesting;
pub(crate) mod races;
mod spaces;

use std::fmt;

use rise::{FloatMode, Nat, Symbol};

use crate::flat::{BufferId, Stmt, Storage};
use crate::launch::{Argument, Plan};
use crate::place::Slots;
use crate::{Procedure, Result};

/// What a device offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The local memory of one workgroup.
    pub local_bytes: i64,
    /// Whether a warp can wait for itself. If not, its whole workgroup waits.
    pub has_warp_barriers: bool,
    /// Whether a warp can hold fragments and multiply them.
    pub has_matrix_units: bool,
}

/// A procedure whose loops nest as a GPU needs, with its barriers in place.
#[derive(Clone, Debug)]
pub struct Mapped {
    pub procedure: Procedure,
    pub limits: Limits,
}

/// What a back end emits: the host's plan, and a body for each of its launches.
#[derive(Clone, Debug)]
pub struct Kernels {
    pub plan: Plan,
    pub bodies: Vec<Body>,
    pub floats: FloatMode,
}

/// What each thread of a launch runs. It has no parallel or vector loop.
#[derive(Clone, Debug)]
pub struct Body {
    /// The number of the workgroup in the launch, and of the thread in the workgroup.
    pub workgroup: Symbol,
    pub thread: Symbol,
    /// The stack buffers that lie in local memory. No statement declares them.
    pub local: Vec<BufferId>,
    pub statements: Vec<Stmt>,
}

impl Procedure {
    /// Checks how the loops nest, settles which variables are private, and places the barriers.
    pub fn on_gpu(mut self, limits: Limits) -> Result<Mapped> {
        spaces::without_cpu_modes(&mut self.body, true);
        spaces::without_idle_copies(&mut self.body, &mut Slots::default());
        nesting::check(&self.body, None)?;
        spaces::settle(&mut self.body)?;
        barriers::place(&mut self.body);
        Ok(Mapped { procedure: self, limits })
    }
}

/// A line for each kernel, with its launch and its memory.
impl fmt::Display for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let buffers = &self.plan.buffers;
        let total = |ids: &[BufferId]| ids.iter().fold(Nat::from(0), |sum, id| sum + buffers[*id].bytes());
        for (launch, body) in self.plan.launches.iter().zip(&self.bodies) {
            let temporaries = launch.arguments.iter().filter_map(|argument| match argument {
                Argument::Buffer(id) if matches!(buffers[*id].storage, Storage::Heap { .. }) => Some(*id),
                _ => None,
            });
            write!(f, "{}: {} workgroups of {} threads", launch.name, launch.grid[0], launch.threads[0])?;
            for (ids, what) in
                [(body.local.clone(), "local memory"), (temporaries.collect(), "global temporaries")]
            {
                if !ids.is_empty() {
                    write!(f, ", {} bytes of {what}", total(&ids))?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
