//! From a term in loop form to its [`Profile`].

mod indices;
mod loops;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rewrite::{Context, is_named};
use rise::{Fold, Nat, Nest, Node as Syntax, Op, Prim, ScalarType, Symbol, Term, Type, Var};

use super::operations::price;
use super::profile::{Array, Block, Loops, Operations, Profile, Variable};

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
            carries: 0,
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
    /// How many loops that carry an array are around.
    carries: usize,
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
        // A stage that is needed whole, as a result is, would be computed twice if it moved to its readers.
        if let Some(whole) = term.as_var().and_then(|symbol| self.declared.get(symbol)) {
            self.profile.variables[whole.variable].is_pinned = true;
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
        // A float product or a dot product is fused into the sum that takes it.
        let is_product = |arg: &Term| match arg.as_prim() {
            Some((Prim::Op(Op::Mul), _)) => ty.is_float(),
            other => matches!(other, Some((Prim::Op(Op::Dot(_)), _))),
        };
        let fused = args.iter().rposition(is_product).filter(|_| matches!(op, Op::Add | Op::Sub));
        let operands = args.iter().enumerate().flat_map(|(at, arg)| match arg.as_prim() {
            Some((_, factors)) if fused == Some(at) => factors,
            _ => std::slice::from_ref(arg),
        });
        let value = operands.fold(Value::default(), |value, arg| value.and(self.term(arg, None, block)));
        let price = price(
            *op,
            if fused.is_some() { ScalarType::F32 } else { ty },
            args[args.len() - 1].as_literal().is_some(),
        );
        let bytes = widest(term.ty()).max(if ty.is_float() { ty.bytes().max(4) } else { ty.bytes() } as f64);
        note_operation(block, price.slots, price.widens.then_some(bytes), value.varies);
        value.after(price.latency)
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

/// The bytes of the largest scalar in a type.
fn widest(ty: &Type) -> f64 {
    ty.leaves().iter().map(|leaf| leaf.element.bytes()).max().unwrap_or(1) as f64
}
