//! `auto` for a GPU. It first reshapes the program until its wide loops are maps outside all others, and then
//! makes a kernel of each such nest.

mod local;
mod nest;
mod products;
mod reshape;
mod teams;
mod tensor_cores;
mod threads;

use std::fmt::Display;

use rewrite::outline::all_items;
use rise::{AddressSpace, Level, Loop, Mode, Prim};

use super::Scheduler;
use crate::Gpu;
use crate::model::Kind;
use nest::outer_nests;

impl Scheduler<'_, '_> {
    pub(super) fn map_to_gpu(&mut self, gpu: Gpu) {
        // Whoever has placed memory by hand has decided who runs the loops around it too.
        let is_placed =
            |prim: &Prim| matches!(prim, Prim::ToMem(Some(AddressSpace::Local | AddressSpace::Private)));
        if self.script.term().contains(&is_placed) {
            return;
        }
        // A stage of its own is a launch, and a trip through global memory.
        self.taste.storing += 2;
        self.unroll_short_loops();
        self.inline_cheap_stages();
        self.reshape_for_gpu();
        let profile = self.script.profile();
        let mut nests = outer_nests(&profile, &profile.root, 0, 1.0);
        nests.retain(|nest| nest.loops[0].kind == Kind::Map);
        // Readers come first, since they may take stages into their own kernels.
        while let Some(nest) = nests.pop() {
            _ = self.on_tensor_cores(&nest, gpu)
                || self.tile_product(&nest, gpu)
                || self.one_to_a_workgroup(&nest)
                || (nest.copies_rows() && self.bind_all(&nest.names(), Level::Workgroup))
                || self.one_to_a_thread(&nest, &mut nests, gpu);
            self.script.end_line();
        }
    }

    /// Another nest may have a loop of the same name, and have bound it already.
    fn bind_all(&mut self, names: &[&str], level: Level) -> bool {
        let items = self.script.outline();
        let loops: Vec<&Loop> = all_items(&items).into_iter().filter_map(|item| item.as_loop()).collect();
        let is_bound = |name: &str| {
            loops.iter().any(|over| over.name() == name && over.schedule.mode == Mode::Gpu(level))
        };
        let unbound: Vec<&str> = names.iter().copied().filter(|name| !is_bound(name)).collect();
        self.script.add_all(bind(&unbound, level.name()))
    }
}

fn bind<'a>(names: &'a [impl Display], level: &'a str) -> impl Iterator<Item = String> + 'a {
    names.iter().map(move |name| format!("bind({name}, {level})"))
}

/// The directives that make one loop of several, and its name.
fn fused<'a>(mut names: impl Iterator<Item = &'a String>) -> (Vec<String>, String) {
    let mut whole = names.next().expect("there is a loop").clone();
    let each = names.map(|inner| {
        let directive = format!("fuse({whole}, {inner})");
        whole += ".fused";
        directive
    });
    (each.collect(), whole)
}
