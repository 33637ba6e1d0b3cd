//! From a term in loop form to its [`Profile`].

mod indices;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rewrite::{Context, is_named};
use rise::{Fold, Loop, Mode, Nat, Nest, Node as Syntax, Op, Prim, Symbol, Term, Type, Var};

use super::operations::price;
use super::profile::{Array, Block, Carried, Kind, Loops, Node, Operations, Profile, Variable};

/// What a loop counts as when the data decide how long it runs.
const DATA_DEPENDENT_TRIPS: f64 = 24.0;
/// An unrolled fold with more steps than this is treated as a loop.
const MAX_WRITTEN_OUT: f64 = 128.0;

impl Profile {
    pub fn of(term: &Term, context: &Context) -> Self {
        let mut analyser = Analyser {
            context,
            profile: Profile { variables: Vec::new(), arrays: Vec::new(), root: Block::default() },
            declared: HashMap::new(),
            leaves: HashMap::new(),
            values: HashMap::new(),
            point: HashMap::new(),
            path: Vec::new(),
            entered: 0,
            last_read: HashMap::new(),
            sliding: HashSet::new(),
        };
        let (result, mut root) = (Var::fresh("_", term.ty().clone()), Block::default());
        let variable = analyser.declare(&result, true);
        analyser.profile.variables[variable].is_result = true;
        analyser.term(term, Some(&Place::of(&result)), &mut root);
        Self { root, ..analyser.profile }
    }
}

struct Analyser<'a> {
    context: &'a Context,
    profile: Profile,
    declared: HashMap<Symbol, Declared>,
    /// The array for a variable and a path of tuple fields.
    leaves: HashMap<(usize, Vec<usize>), usize>,
    values: HashMap<Symbol, Value>,
    /// The iteration at which indices are sampled: the middle of each loop, where clamps are idle.
    point: HashMap<Symbol, i64>,
    path: Vec<Level>,
    /// How many loops have been entered.
    entered: usize,
    /// For each array, the serial numbers of the loops around its latest read.
    last_read: HashMap<usize, Vec<usize>>,
    /// The indices that move a window.
    sliding: HashSet<Symbol>,
}

#[derive(Clone, Copy)]
struct Declared {
    variable: usize,
    depth: usize,
    is_external: bool,
}

struct Level {
    index: Symbol,
    extent: i64,
    serial: usize,
}

/// What is known of a scalar, or of a tuple of them.
#[derive(Clone, Copy, Default)]
struct Value {
    varies: Loops,
    /// The cycles until it is there, from the loads that it needs.
    ready: f64,
    /// Likewise from the innermost accumulator, if it needs that.
    carried: Option<f64>,
}

/// Where a term is written: `locate` takes the indices of one of its scalars to those in `root`.
#[derive(Clone)]
struct Place {
    root: Var,
    fields: Vec<usize>,
    is_accumulator: bool,
    locate: Rc<dyn Fn(Vec<Nat>) -> Vec<Nat>>,
}

impl Analyser<'_> {
    /// Adds the work of a term to `block`, with that of writing it to `place`.
    fn term(&mut self, term: &Term, place: Option<&Place>, block: &mut Block) -> Value {
        if let Some((var, value, body)) = term.as_let() {
            self.bind(&var, value, block);
            return self.term(&body, place, block);
        }
        if let Some(nest) = Nest::open(term) {
            self.nest(&nest, place, block);
            return Value::default();
        }
        let value = match (Fold::open(term), term.as_prim()) {
            (Some(fold), _) => self.fold(&fold, place, block),
            (_, Some((Prim::ToMem(_) | Prim::Stream | Prim::Prefetch, [.., x]))) => {
                return self.term(x, place, block);
            }
            (_, Some((Prim::If, [condition, then, otherwise]))) => {
                return self.choice(condition, [then, otherwise], place, block);
            }
            (_, Some((Prim::Pair, parts))) if term.ty().holds_array() => {
                for (which, part) in parts.iter().enumerate() {
                    self.term(part, place.map(|place| place.field(which)).as_ref(), block);
                }
                Value::default()
            }
            (_, Some((Prim::Window { .. }, [first, rows]))) => self.window(first, rows, place, block),
            (_, Some((Prim::While, [test, step, start]))) => self.repeat([test, step], start, place, block),
            (_, Some((Prim::Update, [array, value, indices @ ..]))) => {
                self.term(array, place, block);
                let position: Vec<Nat> = indices.iter().filter_map(Term::as_nat).cloned().collect();
                let part = place.map(|place| place.inside(move |inner| [position.clone(), inner].concat()));
                self.term(value, part.as_ref(), block)
            }
            _ => self.scalar(term, block),
        };
        if let Some(place) = place.filter(|_| !term.ty().holds_array()) {
            self.write(place, term.ty(), block);
        }
        value
    }

    fn bind(&mut self, var: &Var, value: &Term, block: &mut Block) {
        if var.ty.holds_array() {
            let variable = self.declare(var, false);
            self.profile.variables[variable].is_pinned =
                matches!(value.as_prim(), Some((Prim::ToMem(_) | Prim::Window { .. }, _)));
            self.term(value, Some(&Place::of(var)), block);
        } else {
            let known = self.term(value, None, block);
            self.values.insert(var.symbol.clone(), known);
        }
    }

    fn declare(&mut self, var: &Var, is_external: bool) -> usize {
        let leaves = var.ty.leaves();
        let each =
            leaves.iter().map(|leaf| self.context.estimate(&leaf.length()) * leaf.element.bytes() as f64);
        let name = is_named(var.label()).then(|| var.label().to_string());
        self.profile.variables.push(Variable { name, is_pinned: false, is_result: false, bytes: each.sum() });
        let (variable, depth) =
            (self.profile.variables.len() - 1, if is_external { 0 } else { self.path.len() });
        self.declared.insert(var.symbol.clone(), Declared { variable, depth, is_external });
        variable
    }

    fn array(&mut self, root: &Var, fields: &[usize]) -> usize {
        if !self.declared.contains_key(&root.symbol) {
            self.declare(root, true);
        }
        let Declared { variable, depth, is_external } = self.declared[&root.symbol];
        *self.leaves.entry((variable, fields.to_vec())).or_insert_with(|| {
            let (mut ty, mut shape, mut fields) = (&root.ty, Vec::new(), fields.iter());
            loop {
                ty = match (ty.as_array(), ty.as_tuple()) {
                    (Some((extent, element)), _) => {
                        shape.push(self.context.estimate(extent).max(1.0));
                        element
                    }
                    (_, Some((first, second))) => [first, second][*fields.next().unwrap_or(&0)],
                    _ => break,
                };
            }
            self.profile.arrays.push(Array {
                variable,
                shape,
                element_bytes: widest(ty),
                depth,
                is_external,
            });
            self.profile.arrays.len() - 1
        })
    }

    fn nest(&mut self, nest: &Nest, place: Option<&Place>, block: &mut Block) {
        let (layout, source) = (nest.layout.clone(), nest.source_shape());
        let own: Vec<Nat> = nest.loops.iter().map(Loop::index).collect();
        let inside = place.map(|place| {
            place.inside(move |inner| {
                let mut position = [own.clone(), inner].concat();
                position.resize(position.len().max(source.len()), 0.into());
                let rest = position.split_off(source.len());
                [layout.target(&source, &position).0, rest].concat()
            })
        });
        self.maps(&nest.loops, false, &nest.body, inside.as_ref(), block);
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

    fn fold(&mut self, fold: &Fold, place: Option<&Place>, block: &mut Block) -> Value {
        if fold.acc.ty.holds_array() {
            let (variable, own) = (self.declare(&fold.acc, false), Place::carried(&fold.acc));
            self.term(&fold.init, Some(&own), block);
            let node = self.in_loop(&fold.over, Kind::Carry(variable), place, |this, node| {
                this.step(fold, Some(&own), node);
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

    fn repeat(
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
    fn window(&mut self, first: &Term, rows: &Term, place: Option<&Place>, block: &mut Block) -> Value {
        let (before, first) = (block.loops.len(), first.as_nat());
        self.term(rows, place, block);
        let depth = first.and_then(|first| self.path.iter().rposition(|level| first.mentions(&level.index)));
        if let (Some(node), Some(first), Some(depth)) = (block.loops.get_mut(before), first, depth) {
            (node.kind, node.extent) = (Kind::Ordered, self.slope(first, depth).max(1.0));
            self.sliding.insert(self.path[depth].index.clone());
        }
        Value::default()
    }

    fn choice(
        &mut self,
        condition: &Term,
        branches: [&Term; 2],
        place: Option<&Place>,
        block: &mut Block,
    ) -> Value {
        let Some(guard) = condition.as_guard() else {
            let tested = self.term(condition, None, block);
            let value =
                branches.iter().fold(tested, |value, branch| value.and(self.term(branch, place, block)));
            note_operation(block, 1.0, Some(widest(branches[0].ty())), value.varies);
            return value.after(1.0);
        };
        // A guard mostly holds. Its other side counts only for loops that the first does not have.
        let varies = guard.iter().fold(Loops::default(), |by, value| by | self.varies(value));
        if !branches[1].is_unspecified() {
            block.work.guards = block.work.guards | varies;
        }
        let (value, mut other) = (self.term(branches[0], place, block), Block::default());
        self.term(branches[1], place, &mut other);
        other.loops.retain(|node| block.loops.iter().all(|known| known.name != node.name));
        block.loops.append(&mut other.loops);
        Value { varies: value.varies | varies, ..value }
    }

    fn scalar(&mut self, term: &Term, block: &mut Block) -> Value {
        if let Some(value) = self.read(term, block) {
            return value;
        }
        let (prim, args) = match term.node() {
            Syntax::Var(symbol) if let Some(value) = self.values.get(symbol) => return *value,
            Syntax::Var(symbol) => {
                return Value { varies: self.varies(&Nat::var(symbol)), ..Value::default() };
            }
            Syntax::Nat(index) => return Value { varies: self.varies(index), ..Value::default() },
            Syntax::Prim(prim, args) => (prim, args),
            _ => return Value::default(),
        };
        let (Prim::Op(op), Some(ty)) = (prim, args.first().and_then(|first| first.ty().as_scalar())) else {
            return args.iter().fold(Value::default(), |value, arg| value.and(self.term(arg, None, block)));
        };
        // A float product is fused into the sum that takes it.
        let is_product = |arg: &Term| matches!(arg.as_prim(), Some((Prim::Op(Op::Mul), _)));
        let fused =
            args.iter().rposition(is_product).filter(|_| ty.is_float() && matches!(op, Op::Add | Op::Sub));
        let operands = args.iter().enumerate().flat_map(|(at, arg)| match arg.as_prim() {
            Some((_, factors)) if fused == Some(at) => factors,
            _ => std::slice::from_ref(arg),
        });
        let value = operands.fold(Value::default(), |value, arg| value.and(self.term(arg, None, block)));
        let price = price(*op, ty, args[args.len() - 1].as_literal().is_some());
        let bytes = widest(term.ty()).max(if ty.is_float() { ty.bytes().max(4) } else { ty.bytes() } as f64);
        note_operation(block, price.slots, price.widens.then_some(bytes), value.varies);
        value.after(price.latency)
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
        body(self, &mut node);
        self.path.pop();
        if self.sliding.contains(&index) {
            node.kind = Kind::Ordered;
        }
        node
    }
}

impl Value {
    fn and(self, other: Value) -> Value {
        let carried = [self.carried, other.carried].into_iter().flatten().reduce(f64::max);
        Value { varies: self.varies | other.varies, ready: self.ready.max(other.ready), carried }
    }

    fn after(self, cycles: f64) -> Value {
        Value { ready: self.ready + cycles, carried: self.carried.map(|chain| chain + cycles), ..self }
    }
}

impl Place {
    fn of(root: &Var) -> Self {
        Self {
            root: root.clone(),
            fields: Vec::new(),
            is_accumulator: false,
            locate: Rc::new(|indices| indices),
        }
    }

    fn carried(root: &Var) -> Self {
        Self { is_accumulator: true, ..Self::of(root) }
    }

    fn field(&self, which: usize) -> Self {
        Self { fields: [self.fields.as_slice(), &[which]].concat(), ..self.clone() }
    }

    fn inside(&self, step: impl Fn(Vec<Nat>) -> Vec<Nat> + 'static) -> Self {
        let outer = self.locate.clone();
        Self { locate: Rc::new(move |indices| outer(step(indices))), ..self.clone() }
    }
}

fn note_operation(block: &mut Block, slots: f64, bytes: Option<f64>, varies: Loops) {
    let all = &mut block.work.operations;
    match all.iter_mut().find(|alike| alike.bytes == bytes && alike.varies == varies) {
        Some(alike) => alike.slots += slots,
        None => all.push(Operations { slots, bytes, varies }),
    }
}

fn note_carried(body: &mut Block, ty: &Type, last: Value) {
    let bytes = ty.leaves().iter().map(|leaf| leaf.element.bytes() as f64).collect();
    body.work.carried = Some(Carried { latency: last.carried.unwrap_or(0.0), bytes });
    body.work.latency = last.ready;
}

/// The bytes of the largest scalar in a type.
fn widest(ty: &Type) -> f64 {
    ty.leaves().iter().map(|leaf| leaf.element.bytes()).max().unwrap_or(1) as f64
}
