//! Nests, folds, `while` and windows as the nodes of a profile.

use rise::{Fold, Loop, Mode, Nat, Nest, Prim, Term, Type, Var};

use super::{Analyser, Level, Place, Value};
use crate::model::profile::{Access, Block, Carried, Kind, Loops, Node};

/// What a loop counts as when the data decide how long it runs.
const DATA_DEPENDENT_TRIPS: f64 = 24.0;
/// An unrolled fold with more steps than this is treated as a loop.
const MAX_WRITTEN_OUT: f64 = 128.0;

impl Analyser<'_> {
    pub(super) fn nest(&mut self, nest: &Nest, place: Option<&Place>, block: &mut Block) {
        let (layout, source) = (nest.layout.clone(), nest.source_shape());
        let own: Vec<Nat> = nest.loops.iter().map(Loop::index).collect();
        let may_overwrite =
            (self.context.has_inout() || self.carries > 0) && self.reads_own_place(&nest.body, &own, &source);
        let inside = place.map(|place| {
            let place = Place { is_accumulator: place.is_accumulator || may_overwrite, ..place.clone() };
            place.inside(move |inner| {
                let mut position = [own.clone(), inner].concat();
                position.resize(position.len().max(source.len()), 0.into());
                let rest = position.split_off(source.len());
                [layout.target(&source, &position).0, rest].concat()
            })
        });
        self.maps(&nest.loops, false, &nest.body, inside.as_ref(), block);
    }

    /// Whether a nest's body reads, at the position that it writes, an array that the nest could replace.
    fn reads_own_place(&self, term: &Term, own: &[Nat], shape: &[Nat]) -> bool {
        let (mut array, mut indices) = (term, Vec::new());
        while let Some((Prim::Index, [inner, index])) = array.as_prim().filter(|_| indices.len() < own.len())
        {
            indices.insert(0, index.as_nat());
            array = inner;
        }
        if indices.into_iter().eq(own.iter().map(Some)) && array.ty().shape() == shape {
            return array.as_var().is_none_or(|symbol| !self.context.is_read_only(symbol));
        }
        let parts = term.open().map_or_else(
            || term.as_prim().map_or(Vec::new(), |(_, args)| args.to_vec()),
            |(_, body)| vec![body],
        );
        parts.iter().any(|part| self.reads_own_place(part, own, shape))
    }

    fn maps(
        &mut self,
        loops: &[Loop],
        continues: bool,
        body: &Term,
        place: Option<&Place>,
        block: &mut Block,
    ) {
        let Some((over, rest)) = loops.split_first() else {
            block.work.latency = self.term(body, place, block).ready;
            return;
        };
        let node = self.in_loop(over, Kind::Map, place, |this, node| {
            node.continues = continues;
            this.maps(rest, true, body, place, &mut node.body);
        });
        block.loops.push(node);
    }

    pub(super) fn fold(&mut self, fold: &Fold, place: Option<&Place>, block: &mut Block) -> Value {
        if fold.acc.ty.holds_array() {
            let (variable, own) = (self.declare(&fold.acc, false), Place::carried(&fold.acc));
            self.term(&fold.init, Some(&own), block);
            let node = self.in_loop(&fold.over, Kind::Carry(variable), place, |this, node| {
                let last = this.step(fold, Some(&own), node);
                let reads_state = |access: &Access| {
                    !access.writes && this.profile.arrays[access.array].variable == variable
                };
                // A recurrence along a row waits for its last element, which the rows around it can hide.
                if this.path.len() > 1
                    && node.body.loops.is_empty()
                    && node.body.work.accesses.iter().any(reads_state)
                {
                    let bytes = fold.acc.ty.leaves().iter().map(|leaf| leaf.element.bytes() as f64).collect();
                    node.body.work.carried = Some(Carried { latency: last.ready, bytes });
                }
                if this.profile.variables[variable].is_tiny() {
                    let each = fold.acc.ty.leaves().into_iter().flat_map(|leaf| {
                        vec![leaf.element.bytes() as f64; this.context.estimate(&leaf.length()) as usize]
                    });
                    node.body.work.carried = Some(Carried { latency: 4.0, bytes: each.collect() });
                }
            });
            block.loops.push(node);
            return Value::default();
        }
        let (start, extent) = (self.term(&fold.init, None, block), self.context.estimate(fold.over.extent()));
        if fold.over.schedule.mode == Mode::Unrolled && !fold.keeps_all && extent <= MAX_WRITTEN_OUT {
            return (0..extent as i64).fold(start, |acc, index| {
                self.point.insert(fold.over.var.symbol.clone(), index);
                self.values.insert(fold.acc.symbol.clone(), acc);
                self.term(&fold.step, None, block)
            });
        }
        let kind = if fold.keeps_all { Kind::Scan } else { Kind::Reduction };
        let index = fold.over.index();
        let history = place.filter(|_| fold.keeps_all);
        let history = history.map(|place| place.inside(move |inner| [vec![index.clone()], inner].concat()));
        let node = self.in_loop(&fold.over, kind, place, |this, node| {
            node.continues = fold.init.as_var().is_some() && start.carried.is_some();
            this.carry(&fold.acc);
            let last = this.step(fold, history.as_ref(), node);
            note_carried(&mut node.body, &fold.acc.ty, last);
        });
        block.loops.push(node);
        Value { varies: Loops::first(self.path.len()), ready: 0.0, carried: start.carried }
    }

    /// A step that is skipped by its index alone gives the fold bounds.
    fn step(&mut self, fold: &Fold, place: Option<&Place>, node: &mut Node) -> Value {
        let (mut step, depth) = (fold.step.clone(), self.path.len() - 1);
        while let Some((var, value, body)) = step.as_let() {
            self.bind(&var, value, &mut node.body);
            step = body;
        }
        if let Some((Prim::If, [condition, _, otherwise])) = step.as_prim()
            && let Some(guard) = condition.as_guard().filter(|_| otherwise.as_var() == Some(&fold.acc.symbol))
        {
            let by = guard.iter().fold(Loops::default(), |by, value| by | self.varies(value));
            let iterations =
                self.share_that_holds(&guard).map_or(DATA_DEPENDENT_TRIPS, |share| share * node.extent);
            node.bounds = by.has(depth).then_some((by & Loops::first(depth), iterations.min(node.extent)));
        }
        self.term(&step, place, &mut node.body)
    }

    fn carry(&mut self, acc: &Var) {
        let value = Value { varies: Loops::first(self.path.len()), ready: 0.0, carried: Some(0.0) };
        self.values.insert(acc.symbol.clone(), value);
    }

    pub(super) fn repeat(
        &mut self,
        functions: [&Term; 2],
        start: &Term,
        place: Option<&Place>,
        block: &mut Block,
    ) -> Value {
        self.term(start, None, block);
        let node = self.in_loop(
            &Loop::new("while", DATA_DEPENDENT_TRIPS as i64),
            Kind::Ordered,
            place,
            |this, node| {
                for (state, body) in functions.iter().filter_map(|function| function.open()) {
                    if state.ty.holds_array() {
                        this.declare(&state, false);
                        this.term(&body, Some(&Place::carried(&state)), &mut node.body);
                    } else {
                        this.carry(&state);
                        let last = this.term(&body, None, &mut node.body);
                        note_carried(&mut node.body, &state.ty, last);
                    }
                }
            },
        );
        block.loops.push(node);
        Value { varies: Loops::first(self.path.len()), ..Value::default() }
    }

    /// Each iteration computes only the rows by which the window moves.
    pub(super) fn window(
        &mut self,
        first: &Term,
        rows: &Term,
        place: Option<&Place>,
        block: &mut Block,
    ) -> Value {
        let (before, first) = (block.loops.len(), first.as_nat());
        self.term(rows, place, block);
        let depth = first.and_then(|first| self.path.iter().rposition(|level| first.mentions(&level.index)));
        if let (Some(node), Some(first), Some(depth)) = (block.loops.get_mut(before), first, depth) {
            (node.kind, node.extent) = (Kind::Ordered, self.slope(first, depth).max(1.0));
            self.sliding.insert(self.path[depth].index.clone());
        }
        Value::default()
    }

    fn in_loop(
        &mut self,
        over: &Loop,
        kind: Kind,
        place: Option<&Place>,
        body: impl FnOnce(&mut Self, &mut Node),
    ) -> Node {
        let (index, extent) = (over.var.symbol.clone(), self.context.estimate(over.extent()).max(1.0));
        let mut node = Node {
            name: over.name().into(),
            kind,
            mode: over.schedule.mode,
            extent,
            is_known: self.context.known(over.extent()).is_some_and(|extent| extent > 0),
            continues: false,
            fills: place.and_then(|place| self.declared.get(&place.root.symbol)).map(|root| root.variable),
            accumulates: place.is_some_and(|place| place.is_accumulator),
            bounds: None,
            body: Block::default(),
        };
        self.entered += 1;
        self.point.insert(index.clone(), extent as i64 / 2);
        self.path.push(Level { index: index.clone(), extent: extent as i64, serial: self.entered });
        let carries = usize::from(matches!(kind, Kind::Carry(_) | Kind::Ordered));
        self.carries += carries;
        body(self, &mut node);
        self.carries -= carries;
        self.path.pop();
        if self.sliding.contains(&index) {
            node.kind = Kind::Ordered;
        }
        node
    }
}

fn note_carried(body: &mut Block, ty: &Type, last: Value) {
    let bytes = ty.leaves().iter().map(|leaf| leaf.element.bytes() as f64).collect();
    body.work.carried = Some(Carried { latency: last.carried.unwrap_or(0.0), bytes });
    body.work.latency = last.ready;
}
