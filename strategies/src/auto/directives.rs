//! A plan, as directives.

use rewrite::outline::{Item, Kind as ItemKind, all_items};
use rise::{Dot, Mode, Op, Prim};

use super::Script;
use super::chain::{Plan, Tile};
use super::search::{Ban, Surroundings};
use crate::model::{Kind, Pack, Profile};

/// The steps of a register tile's reduction are unrolled by this much, if there are many and each is short.
const STEPS_UNROLLED: i64 = 4;
const MANY_STEPS: f64 = 48.0;
const SHORT_STEP_SLOTS: f64 = 3.0;

/// Applies a plan and returns the names of the copies that it makes, or else the choice that was refused.
pub(super) fn apply(
    script: &mut Script,
    profile: &Profile,
    plan: &Plan,
    around: &Surroundings,
) -> Result<Vec<String>, Ban> {
    let mut writer = Writer { script, profile, copies: Vec::new() };
    writer.plan(plan, around)?;
    if around.expanded.is_empty() {
        writer.script.end_line();
    }
    Ok(writer.copies)
}

/// Fuses loops that are directly inside each other, and gives them to the threads.
pub(super) fn share_out(script: &mut Script, loops: &[String]) -> bool {
    let (mut directives, mut name) = (Vec::new(), loops[0].clone());
    for inner in &loops[1..] {
        directives.push(format!("fuse({name}, {inner})"));
        name += ".fused";
    }
    script.add_all(directives.into_iter().chain([format!("parallel({name})")]))
}

/// Gives the threads as few of some nested loops as make enough tasks. Fusing puts divisions into every index,
/// which are dear where the extents are not known.
pub(super) fn share_out_enough(script: &mut Script, loops: &[String], cores: usize) -> bool {
    let (items, mut tasks) = (script.outline(), 1.0);
    let is_enough = |name: &String| {
        let over = all_items(&items).into_iter().filter_map(Item::as_loop).find(|over| over.name() == name);
        over.is_some_and(|over| {
            tasks *= script.estimate(over.extent());
            tasks >= if script.is_known(over.extent()) { 16.0 } else { 2.0 } * cores as f64
        })
    };
    let count = loops.iter().position(is_enough).map_or(loops.len(), |at| at + 1);
    count > 0 && share_out(script, &loops[..count])
}

struct Writer<'a, 's> {
    script: &'a mut Script<'s>,
    profile: &'a Profile,
    copies: Vec<String>,
}

/// How a vector loop reads an array.
struct Lanes {
    dim: usize,
    width: i64,
    /// Whether each vector is one whole tile of that dimension.
    is_plain: bool,
    /// How many leading dimensions only the loops outside it move.
    batch: usize,
}

impl Writer<'_, '_> {
    fn plan(&mut self, plan: &Plan, around: &Surroundings) -> Result<(), Ban> {
        let (chain, inside) = (&plan.chain, plan.inside(around));
        let first = &chain.loops[0].name;
        // `vectorize(x, n)` splits and peels by itself.
        let shorthand = match plan.tiles.as_slice() {
            [tile]
                if tile.mode == Mode::Vector
                    && tile.of + 1 == chain.maps
                    && !plan.is_expanded_whole(tile.of) =>
            {
                let is_in_place = plan.packs.is_empty()
                    && plan.blocks.iter().all(Option::is_none)
                    && plan.order.is_sorted();
                (is_in_place && (tail(plan, tile) == ", peel" || plan.divides(tile.of, tile.size)))
                    .then_some(tile)
            }
            _ => None,
        };
        let map_tiles = || plan.tiles.iter().filter(|tile| tile.of < chain.maps && Some(*tile) != shorthand);

        for tile in map_tiles().filter(|tile| !plan.is_expanded_whole(tile.of)) {
            let directive =
                format!("split({}, {}{})", chain.loops[tile.of].name, tile.size, tail(plan, tile));
            self.require(directive, ban(plan, tile))?;
        }
        for (of, block) in plan.blocks.iter().enumerate().filter_map(|(of, block)| Some((of, (*block)?))) {
            let tail = if of < chain.maps || plan.divides(of, block) { "" } else { ", peel" };
            self.require(
                format!("split({}, {block}{tail})", over_tiles(plan, of)),
                Ban::Order(first.clone()),
            )?;
        }
        self.reorder(plan)?;
        for pack in &plan.packs {
            self.pack(plan, pack, around).ok_or(Ban::Pack(pack.array))?;
        }
        for tile in plan.tiles.iter().filter(|tile| tile.mode == Mode::Vector) {
            let directives = match tile.of < chain.maps && Some(tile) != shorthand {
                true => vec![format!("vectorize({})", within_tile(plan, tile.of))],
                false => in_lanes(plan, tile),
            };
            self.script.add_all(directives).then_some(()).ok_or(ban(plan, tile))?;
        }
        for inner in &plan.inner {
            self.plan(inner, &inside)?;
        }
        for tile in map_tiles().rev().filter(|tile| tile.mode == Mode::Unrolled) {
            let name = within_tile(plan, tile.of);
            if !chain.loops[chain.maps - 1].body.loops.is_empty() {
                self.require(format!("sink({name})"), ban(plan, tile))?;
            }
            self.require(format!("unroll({name})"), ban(plan, tile))?;
        }
        if around.expanded.is_empty() && !plan.tiles.is_empty() {
            self.keep_in_registers(plan, around);
        }
        let shared: Vec<String> = (0..plan.threads).map(|at| piece(plan, at)).collect();
        match shared.is_empty() || share_out(self.script, &shared) {
            true => Ok(()),
            false => Err(Ban::Mode(first.clone(), Mode::Parallel)),
        }
    }

    fn require(&mut self, directive: String, otherwise: Ban) -> Result<(), Ban> {
        self.script.add(directive).then_some(()).ok_or(otherwise)
    }

    /// The vector loop goes inside the other maps, and the unrolled ones inside that.
    fn reorder(&mut self, plan: &Plan) -> Result<(), Ban> {
        let maps = plan.chain.maps;
        let moved = plan.order.iter().rposition(|of| *of < maps).map_or(0, |at| at + 1);
        let tiles: Vec<&Tile> = plan.tiles.iter().filter(|tile| tile.of < maps).collect();
        let blame = match tiles.first().filter(|_| plan.order.is_sorted()) {
            Some(tile) => ban(plan, tile),
            None => Ban::Order(plan.chain.loops[0].name.clone()),
        };
        // Sorted by these keys, the loops are in the order that the splits leave.
        let pieces = (0..moved).map(|at| ((plan.order[at], at), piece(plan, at)));
        let within = tiles.iter().map(|tile| ((tile.of, usize::MAX), within_tile(plan, tile.of)));
        let wanted: Vec<_> = pieces.chain(within).collect();
        let mut now = wanted.clone();
        now.sort();
        let mut orders = vec![wanted.clone()];
        // An accumulator is laid out in the order in which its loops enter the fold, and the lanes belong last.
        if plan.hoisted_fold().is_some() && tiles.len() > 1 {
            orders[0][moved..].rotate_left(1);
            orders.push(wanted);
        }
        for order in orders {
            if let Some(from) = (0..order.len()).find(|at| order[*at] != now[*at]) {
                let names: Vec<&str> = order[from..].iter().map(|(_, name)| name.as_str()).collect();
                self.require(format!("reorder({})", names.join(", ")), blame.clone())?;
            }
            now = order;
        }
        // One that cannot live in the result is copied there by vector loops.
        let is_cropped = |of: usize| {
            !plan.divides(of, plan.tile(of).map_or(1, |tile| tile.size) * plan.blocks[of].unwrap_or(1))
        };
        if let Some(fold) = plan.hoisted_fold().filter(|_| (0..maps).any(is_cropped)) {
            self.script.add(format!("cacheWrite({}.o)", plan.chain.loops[fold].name));
        }
        Ok(())
    }

    /// Copies an array, and lays the copy out so that each vector of it follows the one before.
    fn pack(&mut self, plan: &Plan, pack: &Pack, around: &Surroundings) -> Option<()> {
        let array = self.profile.variables[self.profile.arrays[pack.array].variable].name.as_ref()?;
        let at = pack.position.checked_sub(1).map(|last| piece(plan, last)).or(around.enclosing.clone());
        let before = self.script.outline();
        self.script
            .add(format!("cacheRead({array}{})", at.map_or(String::new(), |at| format!(", {at}"))))
            .then_some(())?;
        let after = self.script.outline();
        let is_new = |name: &str| all_items(&before).iter().all(|old| old.name != name);
        let copy = all_items(&after)
            .into_iter()
            .find(|item| matches!(item.kind, ItemKind::Stage { .. }) && is_new(&item.name))?;
        self.copies.push(copy.name.clone());

        let Some(Lanes { dim, width, is_plain, batch }) = self.lanes_of(plan, pack.array, around) else {
            return Some(());
        };
        let mut loops: Vec<String> = copy.own_maps().map(|over| over.name().into()).collect();
        let length = self.script.estimate(copy.own_maps().nth(dim)?.extent());
        let (along, mut directives) = (loops.remove(dim), Vec::new());
        if is_plain && length > width as f64 && !loops.is_empty() {
            directives.push(format!("split({along}, {width})"));
            loops.insert(batch, format!("{along}.o"));
            loops.push(format!("{along}.i"));
        } else if dim < loops.len() {
            loops.push(along);
        } else {
            return Some(());
        }
        directives
            .extend([format!("reorder({})", loops.join(", ")), format!("storeInLoopOrder({})", copy.name)]);
        self.script.add_all(directives).then_some(())
    }

    fn lanes_of(&self, plan: &Plan, array: usize, around: &Surroundings) -> Option<Lanes> {
        let inside = plan.inside(around);
        let own = inside.expanded.iter().find(|axis| axis.mode == Mode::Vector).and_then(|vector| {
            let sites = plan.chain.loops[0].sites();
            let mut accesses =
                sites.iter().flat_map(|site| &site.work.accesses).filter(|access| access.array == array);
            accesses.find_map(|access| {
                let dim = access.dimension_of(vector.origin)?;
                let movers = access.slopes[dim].iter().filter(|slope| **slope != 0.0).count();
                let is_plain =
                    access.slope(dim, vector.origin) == 1.0 && access.spreads[dim] == 0.0 && movers == 1;
                let is_batch =
                    |slopes: &&Vec<f64>| slopes.iter().skip(vector.origin).all(|slope| *slope == 0.0);
                let batch = access.slopes.iter().take_while(is_batch).count();
                Some(Lanes { dim, width: vector.extent as i64, is_plain, batch })
            })
        });
        own.or_else(|| plan.inner.iter().find_map(|inner| self.lanes_of(inner, array, &inside)))
    }

    /// Gives each reduction in a register tile its own accumulator, and fewer branches. Neither is needed.
    fn keep_in_registers(&mut self, plan: &Plan, around: &Surroundings) {
        let inside = plan.inside(around);
        plan.inner.iter().for_each(|inner| self.keep_in_registers(inner, &inside));
        let folds = plan.chain.folds();
        let is_tiled = inside.expanded.iter().any(|axis| axis.mode == Mode::Unrolled);
        if folds.is_empty() || plan.tiles.iter().any(|tile| folds.contains(&tile.of)) || !is_tiled {
            return;
        }
        let (start, end) = (plan.order.len() - folds.len(), plan.order.len() - 1);
        if plan.chain.loops[folds.start].fills.is_some() || plan.blocks[folds.start].is_some() {
            self.script.add(format!("cacheWrite({})", piece(plan, start)));
        }
        let last = plan.chain.last();
        let slots: f64 = last.body.work.operations.iter().map(|operations| operations.slots).sum();
        let is_long = last.kind == Kind::Reduction
            && last.bounds.is_none()
            && plan.axis(end, around).extent >= MANY_STEPS;
        if plan.chain.is_innermost() && is_long && slots <= SHORT_STEP_SLOTS && folds.len() == 1 {
            // LLVM regroups a longer run of `pmaddwd`s and additions, until their results spill.
            let has_pairs = self.script.term().contains(&|prim| *prim == Prim::Op(Op::Dot(Dot::I16)));
            let steps = if has_pairs { 2 } else { STEPS_UNROLLED };
            self.script.add(format!("unroll({}, {steps})", piece(plan, end)));
        }
    }
}

/// Splits a loop and vectorises its inner half. A reduction in several loops keeps its lanes apart through all.
fn in_lanes(plan: &Plan, tile: &Tile) -> Vec<String> {
    let (name, folds) = (&plan.chain.loops[tile.of].name, plan.chain.folds());
    if folds.len() < 2 || tile.of < plan.chain.maps {
        return vec![format!("vectorize({name}, {})", tile.size)];
    }
    let outer: Vec<&str> = (folds.start..tile.of).map(|of| plan.chain.loops[of].name.as_str()).collect();
    vec![
        format!("split({name}, {}, peel)", tile.size),
        format!("reorder({name}.i, {}, {name}.o)", outer.join(", ")),
        format!("rfactor({name}.i)"),
        format!("sink({name}.i)"),
        format!("vectorize({name}.i)"),
        format!("vectorize({name}.i.total)"),
    ]
}

/// Straight-line code gets a copy for whole tiles. Around a loop, guards are hoisted and cost nothing.
fn tail(plan: &Plan, tile: &Tile) -> &'static str {
    let at = plan.order.iter().position(|of| *of == tile.of).unwrap_or(0);
    let is_shared = at < plan.threads && (plan.threads > 1 || tile.mode == Mode::Vector);
    let has_loops = !plan.chain.loops[plan.chain.maps - 1].body.loops.is_empty();
    match () {
        () if plan.shifts(tile) && (tile.mode == Mode::Vector || !has_loops) => ", shift",
        () if plan.divides(tile.of, tile.size)
            || is_shared
            || has_loops
            || plan.blocks[tile.of].is_some() =>
        {
            ""
        }
        // With the unrolled loop peeled already, this would make four copies of a long body.
        () if tile.mode == Mode::Vector && plan.tiles.len() > 1 => "",
        () => ", peel",
    }
}

fn ban(plan: &Plan, tile: &Tile) -> Ban {
    Ban::Mode(plan.chain.loops[tile.of].name.clone(), tile.mode)
}

/// The name of an entry of the plan's order.
fn piece(plan: &Plan, at: usize) -> String {
    let name = over_tiles(plan, plan.order[at]);
    match plan.blocks[plan.order[at]] {
        Some(_) if plan.is_over_blocks(at) => name + ".o",
        Some(_) => name + ".i",
        None => name,
    }
}

fn over_tiles(plan: &Plan, of: usize) -> String {
    plan.chain.loops[of].name.clone() + if plan.tile(of).is_some() { ".o" } else { "" }
}

fn within_tile(plan: &Plan, of: usize) -> String {
    plan.chain.loops[of].name.clone() + if plan.is_expanded_whole(of) { "" } else { ".i" }
}
