//! `inout` parameters: the old value is in the output when the procedure starts.

use rise::{Facts, Var};

use super::can_share;
use crate::copies::as_copy;
use crate::{Comm, Place, View};

/// Makes `body` read `input` from `home`, a component of the output, if it overwrites nothing there that
/// it has yet to read. Otherwise it changes nothing and gives `false`.
pub(crate) fn read_in_place(body: &mut Comm, input: &Var, home: &Place, facts: &Facts) -> bool {
    let new = Var::fresh("_", home.ty());
    let mut trial = body.clone();
    trial.map_places(&|place| {
        if let Some(views) = views_within(place, home) {
            *place = Place { root: new.clone(), views };
        }
    });
    let is_safe = can_share(&trial, input, &new, facts);
    if is_safe {
        body.redirect(input, home);
        drop_idle_copies(body);
    }
    is_safe
}

/// The views that lead from `component` to `place`, if that is a part of it.
fn views_within(place: &Place, component: &Place) -> Option<Vec<View>> {
    // A pair may be streamed as a whole, which moves nothing.
    let views: Vec<View> = place.views.iter().filter(|view| **view != View::Streaming).cloned().collect();
    let rest = views.strip_prefix(component.views.as_slice())?;
    (place.root.symbol == component.root.symbol).then(|| rest.to_vec())
}

fn drop_idle_copies(comm: &mut Comm) {
    if as_copy(comm).is_some_and(|[from, to]| from == to) {
        *comm = Comm::SKIP;
    }
    comm.parts_mut().into_iter().for_each(drop_idle_copies);
}
