//! Choosing a directive and its arguments with some sense, so that deep schedules arise.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rewrite::Context;
use rewrite::outline::{Item, Kind, all_items};
use rise::{Mode, Var};

use super::forms::{CALLS, Call};
use crate::directives::Param;

/// How often a step takes any names at all, which tests the side conditions.
const CARELESS: f64 = 0.15;
const ATTEMPTS: usize = 40;

/// The program as a user sees it before writing the next directive.
pub(super) struct Scene<'a> {
    pub items: &'a [Item],
    pub inputs: &'a [Var],
    pub context: &'a Context,
    pub on_gpu: bool,
}

impl<'a> Scene<'a> {
    /// A form and a call of it, unless the program offers nothing to schedule.
    pub fn draw(&self, rng: &mut ChaCha8Rng) -> Option<(&'static str, String)> {
        let careful = !rng.random_bool(CARELESS);
        (0..ATTEMPTS).find_map(|_| {
            let call = CALLS.choose_weighted(rng, |call| weight(call, self.on_gpu)).ok()?;
            Some((call.usage.as_str(), self.write(call, careful, rng)?))
        })
    }

    fn write(&self, call: &Call, careful: bool, rng: &mut ChaCha8Rng) -> Option<String> {
        let (mut args, mut location) = (Vec::new(), String::new());
        // Each name narrows the choice of the next to what is inside it, or after it for a stage.
        let mut scope = self.items;
        let mut written = self.items;
        for (position, param) in call.params.iter().enumerate() {
            let mut candidates = all_items(if careful { scope } else { self.items });
            match param {
                Param::Loop | Param::Here => {
                    candidates.retain(|item| item.as_loop().is_some() && !args.contains(&item.name));
                    candidates.retain(|item| !careful || self.suits(call, position, item));
                    if careful && position > 0 && matches!(call.name, "fuse" | "tile") {
                        candidates.truncate(1);
                    }
                    let item = candidates.choose(rng)?;
                    scope = &item.inside;
                    match param {
                        Param::Here => location = format!(" @ {}", item.name),
                        _ => args.push(item.name.clone()),
                    }
                }
                Param::Loops => args.extend(self.shuffled_path(rng)?),
                Param::Array if rng.random() => {
                    let arrays: Vec<&Var> =
                        self.inputs.iter().filter(|input| input.ty.as_array().is_some()).collect();
                    args.push(arrays.choose(rng)?.label().into());
                }
                Param::Stage | Param::Array => {
                    candidates.retain(|item| match &item.kind {
                        Kind::Stage { ty, .. } => {
                            ty.as_array().is_some()
                                || (*param == Param::Stage && (!careful || call.name == "inline"))
                        }
                        _ => false,
                    });
                    let item = candidates.choose(rng)?;
                    (scope, written) = (after(self.items, item)?, &item.inside);
                    args.push(item.name.clone());
                }
                Param::Number => args.push([1, 2, 2, 2, 3, 3, 4, 5].choose(rng)?.to_string()),
                Param::Numbers => {
                    args.extend((0..rng.random_range(1..=2)).map(|_| rng.random_range(1..=4).to_string()))
                }
                Param::Word(_) => unreachable!("each word has a form of its own"),
            }
        }
        // This alone names the inner loop first.
        if let ("prefetch", [_, outer, inner, _]) = (call.name, args.as_mut_slice()) {
            std::mem::swap(outer, inner);
        }
        // Threads need a workgroup around them.
        let around = args.iter().find_map(|name| outermost_around(self.items, name));
        let workgroup = around.filter(|_| careful && call.is_for_gpu() && call.name != "gpuTile");
        args.extend(call.word.map(String::from));
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        // Chance alone seldom gives the vectors that streaming needs.
        let lanes = last_loop(written).filter(|_| careful && call.name == "stream");
        let before = lanes.map_or_else(String::new, |item| format!("try(vectorize({}, 4)) ; ", item.name));
        let before = workgroup.map_or(before, |item| format!("try(bind({}, workgroup)) ; ", item.name));
        Some(format!("{before}{}{args}{location}", call.name))
    }

    /// Whether the loop looks right as the argument at `position`.
    fn suits(&self, call: &Call, position: usize, item: &Item) -> bool {
        let Some(over) = item.as_loop() else { return false };
        let (is_fold, holds_loops) = (matches!(item.kind, Kind::Fold(_)), !item.inside.is_empty());
        let is_free = over.schedule.mode == Mode::Sequential;
        let is_constant = self.context.known(over.extent()).is_some();
        let splits = call.params.contains(&Param::Number);
        match (call.name, position) {
            ("cacheWrite" | "tileSteps" | "registerTile", 0) => is_fold && item.own_maps().next().is_some(),
            ("rfactor" | "gpuReduce" | "blockScan" | "selectByLane", _) => is_fold,
            ("sink" | "fuse" | "tile", 0) => is_free && holds_loops,
            ("split", _) if matches!(call.word, Some("shift" | "pad")) => is_free && !is_fold,
            ("parallel", _) => is_free && (splits || !is_fold),
            ("vectorize" | "unroll" | "inVectors" | "registerTile", _) => is_free && (splits || is_constant),
            ("bind" | "gpuTile" | "cooperate", _) => is_free && !is_fold,
            ("split" | "fuse" | "tile" | "circularBuffer" | "rotateValues", _) => is_free,
            _ => true,
        }
    }

    /// Two to four loops that are inside one another, in a new order.
    fn shuffled_path(&self, rng: &mut ChaCha8Rng) -> Option<Vec<String>> {
        let (mut path, mut level) = (Vec::new(), self.items);
        while let Some(item) = level.choose(rng) {
            path.extend(item.as_loop().map(|_| item.name.clone()));
            level = &item.inside;
        }
        while path.len() > 4 || (path.len() > 2 && rng.random()) {
            path.remove(rng.random_range(..path.len()));
        }
        let old = path.clone();
        path.shuffle(rng);
        if path == old {
            path.reverse();
        }
        (path.len() > 1).then_some(path)
    }
}

/// Reordering opens the way for much else, and the rarely possible is tried more often.
fn weight(call: &Call, on_gpu: bool) -> u32 {
    match call.name {
        _ if call.is_for_npu() => 0,
        _ if call.is_for_gpu() => 10 * u32::from(on_gpu),
        "reorder" => 6,
        "cacheWrite" | "tileSteps" | "registerTile" | "computeAt" | "circularBuffer" => 4,
        "blockScan" | "selectByLane" | "storeAt" => 4,
        "stream" => 1,
        _ => 2,
    }
}

/// The outermost loop that holds the loop or stage `name`.
fn outermost_around<'a>(items: &'a [Item], name: &str) -> Option<&'a Item> {
    let holder = items.iter().find(|item| all_items(&item.inside).iter().any(|inner| inner.name == name))?;
    if holder.as_loop().is_some() { Some(holder) } else { outermost_around(&holder.inside, name) }
}

/// The innermost of the maps that these items end with.
fn last_loop(items: &[Item]) -> Option<&Item> {
    let map = items.last().filter(|item| matches!(item.kind, Kind::Map(_)))?;
    last_loop(&map.inside).or(Some(map))
}

/// The items in the scope of `stage`.
fn after<'a>(items: &'a [Item], stage: &Item) -> Option<&'a [Item]> {
    match items.iter().position(|item| std::ptr::eq(item, stage)) {
        Some(at) => Some(&items[at + 1..]),
        None => items.iter().find_map(|item| after(&item.inside, stage)),
    }
}
