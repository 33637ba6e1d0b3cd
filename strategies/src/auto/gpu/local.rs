//! Stages that a workgroup computes for itself, in local memory.

use rewrite::outline::{Item, Kind, all_items};

use super::fused;
use crate::auto::Scheduler;

/// Padding makes a stage in local memory larger by at most this factor.
const PADDING: f64 = 1.25;

pub(super) struct Tile {
    pub stage: String,
    /// Its loops, with their extents.
    pub loops: Vec<(String, i64)>,
    element_bytes: i64,
}

impl Scheduler<'_, '_> {
    /// Copies what an iteration of loop `at` reads of an array to local memory, if there is `room`.
    pub(super) fn copy_to_local(&mut self, array: &str, at: &str, room: &mut f64) -> Option<Tile> {
        let before = self.script.outline();
        let is_new = |name: &str| all_items(&before).iter().all(|old| old.name != name);
        self.in_local(format!("cacheRead({array}, {at})"), &is_new, f64::INFINITY, room)
    }

    /// Computes there what it reads of a stage, if that is `at_most` so many elements.
    pub(super) fn compute_in_local(
        &mut self,
        stage: &str,
        at: &str,
        at_most: f64,
        room: &mut f64,
    ) -> Option<Tile> {
        self.in_local(format!("computeAt({stage}, {at})"), &|name| name == stage, at_most, room)
    }

    fn in_local(
        &mut self,
        directive: String,
        is_it: &dyn Fn(&str) -> bool,
        at_most: f64,
        room: &mut f64,
    ) -> Option<Tile> {
        let start = self.script.checkpoint();
        self.script.add(directive).then_some(())?;
        let items = self.script.outline();
        let tile = all_items(&items).into_iter().find(|item| is_it(&item.name)).and_then(Tile::of);
        let tile = tile.filter(|tile| tile.elements() <= at_most && tile.bytes() <= *room);
        let tile = tile.filter(|tile| self.script.add(format!("storeIn({}, local)", tile.stage)));
        match &tile {
            Some(tile) => *room -= tile.bytes(),
            None => self.script.restore(&start),
        }
        tile
    }

    /// Each thread fills up to 16 bytes at a time.
    pub(super) fn fill_together(&mut self, tile: &Tile, threads: usize) -> bool {
        let row = tile.loops[tile.loops.len() - 1].1;
        let fits = |width: &i64| {
            width * tile.element_bytes <= 16
                && row % width == 0
                && (*width as usize * threads) as f64 <= tile.elements()
        };
        let width = [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let (steps, name) = fused(tile.loops.iter().map(|(name, _)| name));
        self.script.add_all(steps.into_iter().chain([format!("cooperate({name}, {threads}, {width})")]))
    }
}

impl Tile {
    /// The stage, if its size is a constant and maps fill it.
    fn of(item: &Item) -> Option<Self> {
        let Kind::Stage { ty, .. } = &item.kind else { return None };
        let loops = item.own_maps().map(|over| Some((over.name().to_string(), over.extent().as_constant()?)));
        let loops = loops.collect::<Option<Vec<_>>>().filter(|loops| !loops.is_empty())?;
        let leaves = ty.element(loops.len())?.leaves();
        let each = leaves.iter().map(|leaf| Some(leaf.length().as_constant()? * leaf.element.bytes() as i64));
        Some(Self { stage: item.name.clone(), loops, element_bytes: each.sum::<Option<i64>>()? })
    }

    fn elements(&self) -> f64 {
        self.loops.iter().map(|(_, extent)| *extent as f64).product()
    }

    fn bytes(&self) -> f64 {
        PADDING * self.elements() * self.element_bytes as f64
    }
}
