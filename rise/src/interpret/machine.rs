//! Evaluation of terms against a stack of bound values: variables, functions, choice and loops.

use std::collections::HashMap;
use std::rc::Rc;
use std::{fmt, mem};

use super::value::{Closure, Value};
use super::{arrays, fragments, memory, rounding};
use crate::prim::nest_source;
use crate::{FragmentOp, Layout, Nat, Node, Op, Prim, Scalar, ScalarType, Symbol, Table, Term, Type};

pub struct Machine<'t> {
    /// The values of the enclosing binders, the innermost last.
    stack: Vec<Value<'t>>,
    /// Each table is unpacked once.
    tables: HashMap<&'t Table, Value<'t>>,
    pub fuel: u64,
    pub floats: Floats,
}

/// How float arithmetic is done. All but the first give [`Value::Rounded`].
#[derive(Clone, Copy)]
pub enum Floats {
    AsTyped,
    /// In `f64`.
    Wide,
    /// In `f64`, with a bound on the error of their own type.
    Bounded,
}

/// Why evaluation gave up.
pub enum Stop<'t> {
    Memory(&'t Type),
    BadSize(&'t Nat),
    OutOfFuel,
}

type Outcome<'t, T = Value<'t>> = Result<T, Stop<'t>>;

/// The binders, as in [`Term::loose_bits`], that nothing reads after the term at hand. Their values
/// are moved off the stack and not shared with it, which is what lets an update work in place.
#[derive(Clone, Copy)]
struct Dying(u64);

/// A primitive's function argument. A lambda runs on the current stack, with no closure.
enum Function<'t> {
    Lambda(&'t Term),
    Value(Value<'t>),
}

impl<'t> Machine<'t> {
    pub fn new(fuel: u64) -> Self {
        Self { stack: Vec::new(), tables: HashMap::new(), fuel, floats: Floats::AsTyped }
    }

    /// The value of a closed term applied to `arguments`.
    pub fn run(&mut self, term: &'t Term, mut arguments: Vec<Value<'t>>) -> Outcome<'t> {
        self.enter(term, &mut arguments, Dying::NONE)
    }

    /// Most terms are variables, which are not worth a call.
    #[inline(always)]
    fn eval(&mut self, term: &'t Term, dying: Dying) -> Outcome<'t> {
        let Node::Var(symbol) = term.node() else { return self.step(term, dying) };
        Ok(match self.slot(symbol) {
            Some((slot, index)) if dying.has(index) => mem::take(&mut self.stack[slot]),
            Some((slot, _)) => self.stack[slot].clone(),
            None => Value::Undefined,
        })
    }

    /// The other leaves, and the primitives that take constant time.
    fn step(&mut self, term: &'t Term, dying: Dying) -> Outcome<'t> {
        let (prim, args, ty) = match term.node() {
            Node::Prim(prim, args) => (prim, args.as_slice(), term.ty()),
            Node::Var(_) => return self.eval(term, dying),
            Node::Literal(scalar) => return Ok(Value::Scalar(scalar.bits())),
            Node::Nat(nat) => {
                let value = nat.evaluate(&|symbol| self.stack[self.slot(symbol)?.0].as_i64());
                return Ok(value.map_or(Value::Undefined, |value| Value::Scalar(value.cast_unsigned())));
            }
            Node::Lambda(_) => {
                return Ok(Value::Closure(Rc::new(Closure {
                    lambda: term,
                    environment: self.stack.clone(),
                })));
            }
        };
        self.spend(1)?;
        Ok(match (prim, args) {
            (Prim::Op(op), [a]) => {
                let x = self.eval(a, dying)?;
                operate(*op, lane_type(a.ty()), &x, &x, self.floats)
            }
            (Prim::Op(op), [a, b]) => {
                let (x, y) = (self.eval(a, dying.before(b))?, self.eval(b, dying)?);
                operate(*op, lane_type(a.ty()), &x, &y, self.floats)
            }
            (Prim::If, [test, then, otherwise]) => {
                match self.eval(test, dying.before(then).before(otherwise))?.as_bool() {
                    Some(test) => self.eval(if test { then } else { otherwise }, dying)?,
                    None => Value::Undefined,
                }
            }
            (Prim::Let, [x, f]) | (Prim::Apply, [f, x]) => {
                let x = self.eval(x, dying.before(f))?;
                self.enter(f, &mut [x], dying)?
            }
            (Prim::Pair, [a, b]) => Value::pair(self.eval(a, dying.before(b))?, self.eval(b, dying)?),
            (Prim::Fst, [pair]) => self.eval(pair, dying)?.halves().0.clone(),
            (Prim::Snd, [pair]) => self.eval(pair, dying)?.halves().1.clone(),
            (Prim::Index, [xs, i]) => match self.eval(i, dying.before(xs))?.as_i64() {
                Some(i) => self.eval(xs, dying)?.at(i).clone(),
                None => Value::Undefined,
            },
            (Prim::ClampIdx(n), [i]) => match (self.eval(i, dying)?.as_scalar(lane_type(i.ty())), length(n)?)
            {
                (Some(i), n @ 1..) => Value::index(i.to_integer().clamp(0, n as i128 - 1) as usize),
                _ => Value::Undefined,
            },
            (Prim::ToMem(_) | Prim::Stream | Prim::Prefetch, [.., x]) => self.eval(x, dying)?,
            (Prim::Update, [xs, rest @ ..]) => {
                // The array comes last, so that its other readers are done with it.
                let mut rest = self.eval_all(rest, dying.before(xs))?;
                let (mut xs, value) = (self.eval(xs, dying)?, rest.remove(0));
                let Some(position) = rest.iter().map(Value::as_i64).collect::<Option<Vec<_>>>() else {
                    return Ok(Value::Undefined);
                };
                if let Some(element) = self.element_mut(&mut xs, ty, &position)? {
                    *element = value;
                }
                xs
            }
            _ => return self.repeat(ty, prim, args, dying),
        })
    }

    /// The primitives that loop. Never inlined, to keep the frames of deep scalar code small.
    #[inline(never)]
    fn repeat(&mut self, ty: &'t Type, prim: &'t Prim, args: &'t [Term], dying: Dying) -> Outcome<'t> {
        match (prim, args) {
            (Prim::Map(_), [f, xs]) => {
                let (f, xs) = (self.function(f)?, self.eval(xs, dying.before(f))?);
                self.build(ty, |machine, i| machine.call(&f, &mut [xs.at(i).clone()]))
            }
            (Prim::Generate(_), [f]) => {
                let f = self.function(f)?;
                self.build(ty, |machine, i| machine.call(&f, &mut [Value::index(i)]))
            }
            (Prim::Reduce(_) | Prim::Scan(_), [f, z, xs]) => {
                let count = outer_length(xs.ty())?;
                let (function, dying) = (self.function(f)?, dying.before(f));
                let (z, xs) = (self.eval(z, dying.before(xs))?, self.eval(xs, dying)?);
                let history = matches!(prim, Prim::Scan(_)).then_some(ty);
                self.fold(count, z, history, |machine, i, acc| {
                    machine.call(&function, &mut [acc, xs.at(i).clone()])
                })
            }
            (Prim::Fold(..) | Prim::FoldAll(..), [z, f]) => {
                let count = loop_extents(f.ty()).next().map_or(Ok(0), length)?;
                let (f, z) = (self.function(f)?, self.eval(z, dying.before(f))?);
                let history = matches!(prim, Prim::FoldAll(..)).then_some(ty);
                self.fold(count, z, history, |machine, i, acc| machine.call(&f, &mut [Value::index(i), acc]))
            }
            (Prim::Combine(_), [f, a, b]) => {
                let (f, dying) = (self.function(f)?, dying.before(f));
                let mut operands = [self.eval(a, dying.before(b))?, self.eval(b, dying)?];
                self.call(&f, &mut operands)
            }
            (Prim::Iterate(count), [f, x]) => {
                let (f, x) = (self.function(f)?, self.eval(x, dying.before(f))?);
                self.fold(length(count)?, x, None, |machine, _, x| machine.call(&f, &mut [x]))
            }
            (Prim::While, [test, f, x]) => {
                let dying = dying.before(test).before(f);
                let (test, f, mut x) = (self.function(test)?, self.function(f)?, self.eval(x, dying)?);
                loop {
                    match self.call(&test, &mut [x.clone()])?.as_bool() {
                        Some(true) => x = self.call(&f, &mut [x])?,
                        Some(false) => return Ok(x),
                        None => return Ok(Value::Undefined),
                    }
                }
            }
            (Prim::ReduceByIndex, [f, dest, pairs]) => {
                let count = outer_length(pairs.ty())?;
                let (f, dying) = (self.function(f)?, dying.before(f));
                let (pairs, mut dest) = (self.eval(pairs, dying.before(dest))?, self.eval(dest, dying)?);
                for (i, value) in (0..count).map(|k| pairs.at(k).halves()) {
                    let Some(i) = i.as_i64() else { return Ok(Value::Undefined) };
                    if let Some(element) = self.element_mut(&mut dest, ty, &[i])? {
                        *element = self.call(&f, &mut [mem::take(element), value.clone()])?;
                    }
                }
                Ok(dest)
            }
            (Prim::Table(table), _) => {
                if !self.tables.contains_key(table) {
                    self.reserve(ty)?;
                    self.tables.insert(table, Value::load(ty, std::slice::from_ref(&**table), 0));
                }
                Ok(self.tables[table].clone())
            }
            (Prim::Fragment(FragmentOp::Map), [f, source]) => {
                let (f, tile) = (self.function(f)?, self.eval(source, dying.before(f))?);
                let ([rows, columns], mut mapped) = (fragments::shape(ty)?, Vec::new());
                for i in 0..rows {
                    let row = (0..columns).map(|j| self.call(&f, &mut [tile.at(i).at(j).clone()]));
                    mapped.push(Value::array(row.collect::<Outcome<_>>()?));
                }
                Ok(Value::array(mapped))
            }
            (Prim::Fragment(op), _) => {
                self.reserve(ty)?;
                fragments::apply(op, ty, args, &self.eval_all(args, dying)?)
            }
            (Prim::Nest(schedules, layout), [f]) => self.nest(ty, schedules.len(), layout, f),
            _ => {
                self.reserve(ty)?;
                let values = self.eval_all(args, dying)?;
                arrays::rearrange(prim, ty, args, values)
            }
        }
    }

    fn nest(&mut self, ty: &'t Type, loops: usize, layout: &'t Layout, f: &'t Term) -> Outcome<'t> {
        let extents = loop_extents(f.ty()).take(loops).map(length).collect::<Outcome<Vec<_>>>()?;
        let mut shape = Vec::new();
        if layout.is_identity() {
            self.reserve(ty)?;
        } else if let Some(source) = nest_source(loops, f.ty()) {
            self.reserve(&source).map_err(|stop| {
                if let Stop::OutOfFuel = stop { Stop::OutOfFuel } else { Stop::Memory(ty) }
            })?;
            shape.extend(source.shape().iter().map(|n| length(n).unwrap_or(0)));
        }
        let f = self.function(f)?;
        let source = self.loops(&f, &extents, &mut Vec::new())?;
        self.reserve(ty)?;
        arrays::lay_out(source, shape, layout)
    }

    fn loops(&mut self, f: &Function<'t>, extents: &[usize], outer: &mut Vec<Value<'t>>) -> Outcome<'t> {
        let Some((&extent, inner)) = extents.split_first() else { return self.call(f, &mut outer.clone()) };
        let mut items = Vec::with_capacity(extent);
        for i in 0..extent {
            outer.push(Value::index(i));
            items.push(self.loops(f, inner, outer)?);
            outer.pop();
        }
        Ok(Value::array(items))
    }

    /// The last accumulator, or all of them as an array of type `history`.
    fn fold(
        &mut self,
        count: usize,
        mut acc: Value<'t>,
        history: Option<&'t Type>,
        mut step: impl FnMut(&mut Self, usize, Value<'t>) -> Outcome<'t>,
    ) -> Outcome<'t> {
        let Some(ty) = history else { return (0..count).try_fold(acc, |acc, i| step(self, i, acc)) };
        self.build(ty, |machine, i| {
            acc = step(machine, i, mem::take(&mut acc))?;
            Ok(acc.clone())
        })
    }

    fn build(&mut self, ty: &'t Type, mut item: impl FnMut(&mut Self, usize) -> Outcome<'t>) -> Outcome<'t> {
        self.reserve(ty)?;
        let count = outer_length(ty)?;
        let mut items = Vec::with_capacity(count);
        for i in 0..count {
            items.push(item(self, i)?);
        }
        Ok(Value::array(items))
    }

    /// The element at `position` of an array of type `ty`, unless that is out of range.
    fn element_mut<'v>(
        &mut self,
        xs: &'v mut Value<'t>,
        ty: &'t Type,
        position: &[i64],
    ) -> Outcome<'t, Option<&'v mut Value<'t>>> {
        let (Some((&i, rest)), Some((n, element))) = (position.split_first(), ty.as_array()) else {
            return Ok(Some(xs));
        };
        if !matches!(xs, Value::Array(items) if Rc::strong_count(items) == 1) {
            self.reserve(ty)?;
        }
        let items = xs.items_mut(length(n)?);
        match usize::try_from(i).ok().and_then(|i| items.get_mut(i)) {
            Some(item) => self.element_mut(item, element, rest),
            None => Ok(None),
        }
    }

    fn eval_all(&mut self, terms: &'t [Term], dying: Dying) -> Outcome<'t, Vec<Value<'t>>> {
        // Last to first, a term's earlier neighbours are what is still to come.
        let waiting = terms.iter().scan(dying, |dying, term| Some(mem::replace(dying, dying.before(term))));
        let order: Vec<(&Term, Dying)> = terms.iter().zip(waiting).collect();
        let values = order.into_iter().rev().map(|(term, dying)| self.eval(term, dying));
        let mut values = values.collect::<Outcome<Vec<_>>>()?;
        values.reverse();
        Ok(values)
    }

    fn function(&mut self, term: &'t Term) -> Outcome<'t, Function<'t>> {
        match term.node() {
            Node::Lambda(_) => Ok(Function::Lambda(term)),
            _ => self.eval(term, Dying::NONE).map(Function::Value),
        }
    }

    fn call(&mut self, function: &Function<'t>, arguments: &mut [Value<'t>]) -> Outcome<'t> {
        self.spend(1)?;
        match function {
            Function::Lambda(term) => self.enter(term, arguments, Dying::NONE),
            Function::Value(value) => self.apply(value, arguments),
        }
    }

    /// Evaluates `term` applied to `arguments`, which it takes.
    fn enter(
        &mut self,
        mut term: &'t Term,
        mut arguments: &mut [Value<'t>],
        mut dying: Dying,
    ) -> Outcome<'t> {
        let depth = self.stack.len();
        while let Node::Lambda(binder) = term.node()
            && let Some(argument) = arguments.split_off_first_mut()
        {
            self.stack.push(mem::take(argument));
            (term, dying) = (&binder.body, dying.under_binder());
        }
        let result = self.eval(term, dying);
        self.stack.truncate(depth);
        if arguments.is_empty() { result } else { self.apply(&result?, arguments) }
    }

    fn apply(&mut self, function: &Value<'t>, arguments: &mut [Value<'t>]) -> Outcome<'t> {
        let Value::Closure(closure) = function else {
            return Ok(if arguments.is_empty() { function.clone() } else { Value::Undefined });
        };
        let caller = mem::replace(&mut self.stack, closure.environment.clone());
        let result = self.enter(closure.lambda, arguments, Dying::NONE);
        self.stack = caller;
        result
    }

    /// A bound variable's place on the stack, and its de Bruijn index.
    fn slot(&self, symbol: &Symbol) -> Option<(usize, u32)> {
        let index = symbol.de_bruijn_index()?;
        Some((self.stack.len() - 1 - index as usize, index))
    }

    fn reserve<'a>(&mut self, ty: &'a Type) -> Result<(), Stop<'a>> {
        self.spend((memory::check_room_for(ty)? / size_of::<Value>()) as u64)
    }

    fn spend(&mut self, steps: u64) -> Result<(), Stop<'static>> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }
}

impl Dying {
    const NONE: Self = Self(0);

    /// What is dying in a term that is evaluated before `later`.
    fn before(self, later: &Term) -> Self {
        Self(self.0 & !later.loose_bits())
    }

    fn under_binder(self) -> Self {
        Self(self.0 << 1 | 1)
    }

    fn has(self, index: u32) -> bool {
        self.0.unbounded_shr(index) & 1 == 1
    }
}

pub fn length(size: &Nat) -> Result<usize, Stop<'_>> {
    size.as_constant().and_then(|n| n.try_into().ok()).ok_or(Stop::BadSize(size))
}

pub fn outer_length(ty: &Type) -> Result<usize, Stop<'_>> {
    ty.as_array().map_or(Ok(0), |(n, _)| length(n))
}

/// The sizes of a curried function's leading `Idx` parameters.
fn loop_extents(function: &Type) -> impl Iterator<Item = &Nat> {
    let arrows = std::iter::successors(function.as_function(), |(_, rest)| rest.as_function());
    arrows.map_while(|(param, _)| if let Type::Idx(n) = param { Some(n) } else { None })
}

/// The scalar type of a scalar, an index or a vector's lane.
fn lane_type(ty: &Type) -> ScalarType {
    if let Type::Vec(_, lane) = ty { lane } else { ty }.as_scalar().unwrap_or(ScalarType::I64)
}

/// `op` on scalars, or lane by lane. An operation with one operand gets it twice.
fn operate<'t>(op: Op, ty: ScalarType, a: &Value<'t>, b: &Value<'t>, floats: Floats) -> Value<'t> {
    match (a, b, floats) {
        (Value::Scalar(_) | Value::Rounded(_), _, Floats::Bounded) if ty.is_float() => {
            rounding::operate(op, ty, a, b)
        }
        (Value::Scalar(_) | Value::Rounded(_), _, Floats::Wide) if ty.is_float() => {
            rounding::operate_widely(op, ty, a, b)
        }
        (Value::Scalar(a), Value::Scalar(b), _) => {
            Value::Scalar(op.apply(&[Scalar::from_bits(ty, *a), Scalar::from_bits(ty, *b)]).bits())
        }
        (Value::Array(lanes), ..) => {
            Value::tabulate(lanes.len(), |i| operate(op, ty, a.at(i), b.at(i), floats))
        }
        _ => Value::Undefined,
    }
}

impl fmt::Display for Stop<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Memory(ty) => write!(f, "the interpreter has not enough memory for {ty}"),
            Stop::BadSize(size) => write!(f, "a size is {size}, but must be between 0 and 2^63 - 1"),
            Stop::OutOfFuel => f.write_str("the interpreter ran out of steps"),
        }
    }
}
