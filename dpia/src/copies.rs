//! The loops that copy a whole array, and the list of those that an update could not do without.

use std::fmt;

use rise::{Loop, Type};

use crate::place::Slots;
use crate::{Comm, Exp, Place, Procedure, View};

/// The names of the loops that copy. They are hints, which no loop of a program in loop form has.
pub(crate) const COPY: &str = "_copy";
/// One that copies an array so that it can be updated.
pub(crate) const COPY_TO_UPDATE: &str = "_old";

/// An array that is copied before it is updated.
#[derive(Clone, Debug, PartialEq)]
pub struct Copied {
    /// The input that is copied, or the name of the temporary.
    pub array: String,
    /// The innermost loop that repeats the copy. A `while` is called `while`.
    pub in_loop: Option<String>,
    pub ty: Type,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A kernel never writes its inputs.
    Input,
    /// The old array is read after the update, or belongs to something that outlives it.
    StillLive,
}

impl Procedure {
    /// The updates that do not work in place, in the order in which they run.
    pub fn copies(&self) -> Vec<Copied> {
        let mut found = Vec::new();
        self.collect(&self.body, None, &mut Slots::default(), &mut found);
        found
    }

    fn collect(&self, comm: &Comm, in_loop: Option<&str>, slots: &mut Slots, found: &mut Vec<Copied>) {
        let inner = match comm {
            Comm::ParFor { over, .. } if over.name() == COPY_TO_UPDATE => {
                let ends = as_copy(comm).map(|ends| ends.map(|place| slots.resolve(&place)));
                let Some([from, _]) = ends.filter(|[from, to]| from != to) else { return };
                let is_input = self.inputs.contains(&from.root);
                let copied = Copied {
                    array: from.root.label().into(),
                    in_loop: in_loop.map(String::from),
                    ty: from.ty(),
                    reason: if is_input { Reason::Input } else { Reason::StillLive },
                };
                // The versions of a loop's body are one to the user.
                return found.extend(Some(copied).filter(|copied| !found.contains(copied)));
            }
            Comm::ParFor { over, out, slot, .. } => {
                slots.enter(slot, out, over.index());
                Some(over.name())
            }
            Comm::For { over, .. } => Some(over.name()),
            Comm::While { .. } => Some("while"),
            _ => in_loop,
        };
        comm.parts().into_iter().for_each(|part| self.collect(part, inner, slots, found));
    }
}

impl fmt::Display for Copied {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { array, ty, .. } = self;
        let when =
            self.in_loop.as_ref().map_or("once".into(), |name| format!("in each iteration of `{name}`"));
        match self.reason {
            Reason::Input => write!(f, "input `{array}`, an {ty}, is copied {when} to be updated"),
            Reason::StillLive => {
                write!(f, "an {ty} is copied {when}: its old value is still needed after an update")
            }
        }
    }
}

pub(crate) fn is_copy(over: &Loop) -> bool {
    [COPY, COPY_TO_UPDATE].contains(&over.name())
}

/// The source and the destination of a loop that copies an array.
pub(crate) fn as_copy(comm: &Comm) -> Option<[Place; 2]> {
    fn first_read(comm: &Comm) -> Option<&Place> {
        match comm {
            Comm::Assign(_, Exp::Read(place)) => Some(place),
            _ => comm.parts().into_iter().find_map(first_read),
        }
    }
    let Comm::ParFor { over, out, body, .. } = comm else { return None };
    let element = first_read(body).filter(|_| is_copy(over))?;
    let depth = element.views.iter().position(|view| *view == View::Index(over.index()))?;
    Some([Place { root: element.root.clone(), views: element.views[..depth].to_vec() }, out.clone()])
}
