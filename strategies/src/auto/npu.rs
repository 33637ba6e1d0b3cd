//! `auto` for the NPU: which loops become the axes of tiles, how long those are, and which go to the cores.
//!
//! A sum of products takes the matrix unit and the two maps that its factors move with. Everywhere else the
//! two innermost loops that can be axes are. The tiles that are live together fill half of the unified buffer,
//! since stages may take the rest.

mod axes;
mod buffer;

use rewrite::outline::{Item, Kind};
use rewrite::schedule::Product;
use rise::{Fold, Loop, Mode, Nest, Prim, Symbol, Term};

use super::{Scheduler, Script};
use crate::machine::Npu;
use axes::{can_be_axis, is_written_evenly, moves_along_rows};
use buffer::live_bytes;

const VECTOR_AXES: usize = 2;
/// A fold of at most this many steps is not worth a reduction, if a map around it can be an axis.
const SHORT_FOLD: f64 = 9.0;
/// The matrix unit works in blocks of 16 x 16, and its accumulator holds two tiles of the longest side.
const PRODUCT_SIDES: [i64; 4] = [128, 64, 32, 16];
/// Rows of unknown length get tiles of this many elements.
const OPEN_ROW: i64 = 512;
/// Each row of a tile takes a multiple of this many elements.
const ROW_STEP: i64 = 8;

struct Planner<'a, 's> {
    script: &'s mut Script<'a>,
    npu: Npu,
    axes: Vec<Axis>,
    /// The other loops around a product.
    excluded: Vec<String>,
}

struct Axis {
    over: Loop,
    length: i64,
    is_product: bool,
}

/// The axes inside a term.
#[derive(Clone, Default)]
struct Inside {
    indices: Vec<Symbol>,
    /// The most that nest, and the most elements that those span.
    depth: usize,
    elements: i64,
    reduces: bool,
}

/// A loop around the term at hand.
#[derive(Clone)]
struct Around {
    over: Loop,
    is_map: bool,
    can_be_axis: bool,
    /// The elements that a tile may have, which the outermost loop settles for all inside it.
    room: i64,
}

impl Scheduler<'_, '_> {
    pub(super) fn map_to_npu(&mut self, npu: Npu) {
        let term = self.script.term().clone();
        let mut planner = Planner { script: self.script, npu, axes: Vec::new(), excluded: Vec::new() };
        planner.find_products(&term, &[]);
        planner.choose_axes(&term, &[]);
        for axis in std::mem::take(&mut planner.axes) {
            let directive = planner.directive(&axis.over, axis.length, axis.is_product);
            planner.script.add(directive);
        }
        planner.script.end_line();
        planner.script.outline().iter().for_each(|item| planner.share_out(item));
    }
}

impl Planner<'_, '_> {
    fn find_products(&mut self, term: &Term, around: &[Around]) {
        let (loops, parts) = self.enter(term, around);
        if let Some(fold) = Fold::open(term) {
            self.take_product(&fold, around);
        }
        for (part, is_inside) in parts {
            self.find_products(&part, if is_inside { &loops } else { around });
        }
    }

    fn take_product(&mut self, fold: &Fold, around: &[Around]) -> Option<()> {
        let Product { factors } = Product::of(fold, self.script.context()).ok()?;
        let own = |side: usize| {
            let is_own = |map: &&Around| {
                let index = &map.over.var.symbol;
                map.is_map && factors[side].mentions(index) && !factors[1 - side].mentions(index)
            };
            around
                .iter()
                .rfind(is_own)
                .filter(|map| map.can_be_axis && !self.excluded.iter().any(|it| it == map.over.name()))
        };
        let maps = [own(0)?.over.clone(), own(1)?.over.clone()];
        let others =
            around.iter().map(|it| it.over.name()).filter(|name| maps.iter().all(|map| map.name() != *name));
        let others: Vec<String> = others.map(str::to_owned).collect();
        let side = PRODUCT_SIDES.into_iter().find(|side| side * side <= around[0].room)?;
        let indices = maps.each_ref().map(|map| map.var.symbol.clone());
        let is_regular = can_be_axis(&fold.step, &fold.over.var.symbol, &indices)
            && can_be_axis(&fold.step, &indices[0], &indices[1..])
            && !fold.step.contains(&|prim| *prim == Prim::If);
        let is_free = others.iter().all(|name| self.axis(name).is_none());
        let is_long = maps.iter().chain([&fold.over]).all(|over| self.at_most(over, side) > 1);
        (is_regular && is_free && is_long && self.applies(&fold.over, side, true)).then_some(())?;
        self.excluded.extend(others);
        for (over, is_product) in maps.into_iter().map(|map| (map, false)).chain([(fold.over.clone(), true)])
        {
            if self.axis(over.name()).is_none() {
                self.axes.push(Axis { length: self.at_most(&over, side), over, is_product });
            }
        }
        Some(())
    }

    fn choose_axes(&mut self, term: &Term, around: &[Around]) -> Inside {
        let (loops, parts) = self.enter(term, around);
        let (mut inside, mut before) = (Inside { elements: 1, ..Inside::default() }, Inside::default());
        for (part, is_inside) in &parts {
            let found = self.choose_axes(part, if *is_inside { &loops } else { around });
            let side = if *is_inside { &mut inside } else { &mut before };
            side.include(found);
        }
        // The translation copies an array row by row, in tiles of its own.
        if inside.depth == 0 && Nest::open(term).is_some_and(|nest| nest.body.ty().holds_array()) {
            (inside.depth, inside.elements) = (1, OPEN_ROW);
        }
        for depth in (around.len()..loops.len()).rev() {
            let Around { over, is_map, .. } = &loops[depth];
            if self.axis(over.name()).is_none()
                && let Some(length) = self.length(&parts[parts.len() - 1].0, &loops[..=depth], &inside)
            {
                self.axes.push(Axis { over: over.clone(), length, is_product: false });
            }
            if let Some(axis) = self.axis(over.name()) {
                inside.indices.push(over.var.symbol.clone());
                let length = if inside.depth == 0 {
                    (axis.length + ROW_STEP - 1) / ROW_STEP * ROW_STEP
                } else {
                    axis.length
                };
                (inside.depth, inside.elements) = (inside.depth + 1, inside.elements * length);
                inside.reduces |= !is_map;
            }
        }
        inside.include(before);
        inside
    }

    /// The length of the tile along the last of `loops`, if that should be an axis.
    fn length(&mut self, body: &Term, loops: &[Around], inside: &Inside) -> Option<i64> {
        let (Around { over, is_map, can_be_axis, room }, outer) = loops.split_last()?;
        let given: Vec<(&Symbol, i64)> = outer
            .iter()
            .filter_map(|it| Some((&it.over.var.symbol, self.axis(it.over.name())?.length)))
            .collect();
        let others: Vec<Symbol> =
            given.iter().map(|axis| axis.0.clone()).chain(inside.indices.iter().cloned()).collect();
        let room = given.iter().fold(room / inside.elements, |room, axis| room / axis.1);
        let is_open = *can_be_axis
            && given.len() + inside.depth < VECTOR_AXES
            && !self.excluded.iter().any(|it| it == over.name());
        (is_open && axes::can_be_axis(body, &over.var.symbol, &others)).then_some(())?;

        let extent = self.script.estimate(over.extent());
        let has_map = outer.iter().any(|it| it.is_map && it.can_be_axis);
        if !is_map {
            let is_contiguous = moves_along_rows(body, &over.var.symbol);
            (!inside.reduces && (!has_map || (is_contiguous && extent > SHORT_FOLD))).then_some(())?;
        }
        let limit = match self.script.is_known(over.extent()) {
            _ if *is_map && outer.is_empty() && inside.depth > 0 => {
                (extent as i64 / self.npu.cores as i64).max(8)
            }
            false if has_map => OPEN_ROW,
            _ => room,
        };
        let length = self.at_most(over, 1 << room.min(limit).max(1).ilog2());
        (length > 1 && self.applies(over, length, false)).then_some(length)
    }

    /// The loops around the term's body, and its parts with whether each is inside its own loops.
    fn enter(&self, term: &Term, around: &[Around]) -> (Vec<Around>, Vec<(Term, bool)>) {
        let (own, parts) = children(term);
        if own.is_empty() {
            return (around.to_vec(), parts);
        }
        let room = match around.first() {
            Some(outermost) => outermost.room,
            None => self.npu.buffer_bytes as i64 / 2 / live_bytes(term, self.script.context()),
        };
        let nest = Nest::open(term);
        let each = own.into_iter().map(|over| {
            let is_regular = parts.iter().all(|(part, _)| can_be_axis(part, &over.var.symbol, &[]));
            let can_be_axis =
                is_regular && nest.as_ref().is_none_or(|nest| is_written_evenly(nest, over.name()));
            Around { over, is_map: nest.is_some(), can_be_axis, room }
        });
        (around.iter().cloned().chain(each).collect(), parts)
    }

    /// Gives the cores the outermost loop of each nest, or the outer two if that is short.
    fn share_out(&mut self, item: &Item) {
        let is_plain = |over: &Loop| over.schedule.mode == Mode::Sequential;
        match &item.kind {
            Kind::Map(first) if is_plain(first) => {
                let (name, is_short) =
                    (first.name(), self.script.estimate(first.extent()) < self.npu.cores as f64);
                let passed: Vec<&str> =
                    item.own_maps().take_while(|over| !is_plain(over)).map(Loop::name).collect();
                let both = item.own_maps().nth(passed.len()).filter(|_| is_short).is_some_and(|second| {
                    let reorder = (!passed.is_empty())
                        .then(|| format!("reorder({}, {})", second.name(), passed.join(", ")));
                    let fuse =
                        [format!("fuse({name}, {})", second.name()), format!("parallel({name}.fused)")];
                    self.script.add_all(reorder.into_iter().chain(fuse))
                });
                if !both {
                    self.script.add(format!("parallel({name})"));
                }
            }
            _ if item.as_loop().is_none_or(is_plain) => {
                item.inside.iter().for_each(|inner| self.share_out(inner))
            }
            _ => {}
        }
    }

    fn axis(&self, name: &str) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.over.name() == name)
    }

    fn at_most(&self, over: &Loop, length: i64) -> i64 {
        self.script.context().known(over.extent()).map_or(length, |extent| extent.min(length))
    }

    fn applies(&mut self, over: &Loop, length: i64, is_product: bool) -> bool {
        let directive = self.directive(over, self.at_most(over, length), is_product);
        self.script.outcome(&directive).is_ok()
    }

    fn directive(&self, over: &Loop, length: i64, is_product: bool) -> String {
        let (unit, name) = (if is_product { "onMatrixUnit" } else { "onVectorUnit" }, over.name());
        match self.script.context().known(over.extent()) == Some(length) {
            true => format!("{unit}({name})"),
            false => format!("{unit}({name}, {length})"),
        }
    }
}

impl Inside {
    fn include(&mut self, other: Self) {
        self.indices.extend(other.indices);
        (self.depth, self.elements) = (self.depth.max(other.depth), self.elements.max(other.elements));
        self.reduces |= other.reduces;
    }
}

/// The term's own loops, and its parts with whether each is inside those. A loop's body comes last.
fn children(term: &Term) -> (Vec<Loop>, Vec<(Term, bool)>) {
    if let Some(nest) = Nest::open(term) {
        return (nest.loops, vec![(nest.body, true)]);
    }
    if let Some(fold) = Fold::open(term) {
        return (vec![fold.over], vec![(fold.init, false), (fold.step, true)]);
    }
    let parts = term
        .open()
        .map_or_else(|| term.as_prim().map_or(&[][..], |it| it.1).to_vec(), |(_, body)| vec![body]);
    (Vec::new(), parts.into_iter().map(|part| (part, false)).collect())
}
