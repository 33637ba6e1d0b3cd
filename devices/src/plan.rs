//! What every host needs to know about a plan.

use dpia::flat::{BufferId, Storage};
use dpia::launch::{Argument, Plan, Step};
use rise::Symbol;

/// How a buffer comes to be on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    /// An input that is passed by value, and reaches kernels only as a number.
    Scalar,
    InOut,
    Output,
    Constant,
    Temporary,
    /// It is not in global memory.
    Absent,
}

impl Role {
    pub fn of(plan: &Plan, id: BufferId) -> Self {
        let mut is_used = plan.launches.iter().any(|launch| launch.arguments.contains(&Argument::Buffer(id)));
        visit(&plan.steps, &mut |step| is_used |= matches!(step, Step::Read { buffer, .. } if *buffer == id));
        match plan.buffers[id].storage {
            Storage::Input { by_value: true, .. } if !is_used => Self::Scalar,
            Storage::Input { .. } => Self::Input,
            Storage::InOut => Self::InOut,
            Storage::Output => Self::Output,
            _ if !is_used => Self::Absent,
            Storage::Constant(_) => Self::Constant,
            _ => Self::Temporary,
        }
    }

    pub fn is_argument(self) -> bool {
        matches!(self, Self::Input | Self::Scalar | Self::InOut | Self::Output)
    }

    pub fn is_on_device(self) -> bool {
        !matches!(self, Self::Scalar | Self::Absent)
    }

    pub fn is_uploaded(self) -> bool {
        matches!(self, Self::Input | Self::InOut | Self::Constant)
    }

    pub fn is_downloaded(self) -> bool {
        matches!(self, Self::InOut | Self::Output)
    }
}

pub fn roles(plan: &Plan) -> Vec<Role> {
    (0..plan.buffers.len()).map(|id| Role::of(plan, id)).collect()
}

/// How many buffers are arguments. They come first, so a buffer's position is also that of its slot.
pub fn argument_count(plan: &Plan) -> usize {
    roles(plan).into_iter().filter(|role| role.is_argument()).count()
}

/// The contents of a constant buffer.
pub fn constant_bytes(plan: &Plan, id: BufferId) -> &[u8] {
    if let Storage::Constant(table) = &plan.buffers[id].storage { table.bytes() } else { &[] }
}

/// The sizes, then every name that a step binds.
pub fn variables(plan: &Plan) -> Vec<Symbol> {
    let mut found = plan.sizes.clone();
    visit(&plan.steps, &mut |step| match step {
        Step::Read { name, .. } | Step::For { index: name, .. } if !found.contains(name) => {
            found.push(name.clone())
        }
        _ => {}
    });
    found
}

fn visit(steps: &[Step], each: &mut impl FnMut(&Step)) {
    for step in steps {
        each(step);
        match step {
            Step::Launch(_) | Step::Read { .. } => {}
            Step::For { body, .. } => visit(body, each),
            Step::If { then: first, otherwise: second, .. }
            | Step::While { head: first, body: second, .. } => {
                visit(first, each);
                visit(second, each);
            }
        }
    }
}
