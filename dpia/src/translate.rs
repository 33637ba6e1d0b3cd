//! Acceptor and continuation translation, from RISE's loop form to commands.
//!
//! `acceptor(e, A)` is a command that writes the value of `e` through `A`. `continuation(e, k)` is a
//! command that makes the value of `e` readable and then runs `k` on it. Each calls the other where
//! the access of a phrase changes.

mod carry;
mod fragments;
mod update;
mod window;

use std::collections::{HashMap, HashSet};

use rise::{
    Component, Facts, Fold, Loop, Mode, Nat, Nest, Node, Prim, Program, Symbol, Table, Term, Type, Var,
};

use crate::copies::{COPY, COPY_TO_UPDATE};
use crate::place::Slots;
use crate::storage::{drop_idle, merge_copies, read_in_place};
use crate::{Access, Comm, Error, Exp, PhraseType, Place, Procedure, Result, View};

/// Translates a program in loop form, and checks the result.
pub fn translate(program: &Program) -> Result<Procedure> {
    let mut translator = Translator::default();
    let inputs: Vec<Var> =
        program.params.iter().map(|param| Var::fresh(param.label(), param.ty.clone())).collect();
    let output = Var::fresh("out", program.body.ty().clone());
    // An `inout` parameter that is not read has no buffer of its own.
    let read = program.params.iter().zip(&inputs).filter(|(param, _)| program.body.mentions(&param.symbol));
    let bindings: Vec<_> = read.map(|(param, input)| (param, Exp::var(input))).collect();
    let mut body =
        translator.bind_all(&bindings, Box::new(|t| t.acceptor(&program.body, &Place::of(&output))))?;
    merge_copies(&mut body, &output, &translator.staged, &Facts::default());
    let mut inout = Vec::new();
    for Component { inout: param, fields } in program.components().map_err(Error)? {
        let home = fields.into_iter().fold(Place::of(&output), |place, which| place.field(which));
        if param.is_read {
            body = translator.sharing(body, &inputs[param.param], &home, &program.facts())?;
        }
        inout.push((param, home));
    }
    drop_idle(&mut body, &program.facts());
    let constants = translator.constants;
    let procedure = Procedure { source: program.clone(), inputs, output, inout, constants, body };
    procedure.check().map_err(|error| Error(format!("the translation to DPIA is ill-typed: {error}")))?;
    Ok(procedure)
}

#[derive(Default)]
struct Translator {
    /// What each RISE variable stands for. Opened variables are unique, so none is ever removed.
    values: HashMap<Symbol, Exp>,
    slots: Slots,
    /// The variables that a `toMem` asked for.
    staged: HashSet<Symbol>,
    constants: Vec<(Var, Table)>,
    windows: window::Windows,
}

type Continuation<'k, T> = Box<dyn FnOnce(&mut Translator, T) -> Result<Comm> + 'k>;
type Rest<'k> = Box<dyn FnOnce(&mut Translator) -> Result<Comm> + 'k>;

impl Translator {
    /// `body`, for an `input` whose value is found in `home`, a component of the output.
    fn sharing(&mut self, mut body: Comm, input: &Var, home: &Place, facts: &Facts) -> Result<Comm> {
        if read_in_place(&mut body, input, home, facts) {
            return Ok(body);
        }
        let saved = Var::fresh(input.label(), input.ty.clone());
        let save =
            self.copy(&Place::of(&saved), &Exp::Read(home.clone()), COPY_TO_UPDATE, Mode::Sequential)?;
        body.redirect(input, &Place::of(&saved));
        Ok(Comm::declare(&saved, Comm::Seq(vec![save, body])))
    }

    fn acceptor(&mut self, term: &Term, out: &Place) -> Result<Comm> {
        if term.is_unspecified() {
            return Ok(Comm::SKIP);
        }
        if let Some(nest) = Nest::open(term) {
            let out = out.before(&nest.layout, &nest.source_shape());
            return self.nest(&nest.loops, &out, &|t, slot| t.acceptor(&nest.body, slot));
        }
        if let Some(fold) = Fold::open(term) {
            return self.fold_into(&fold, out);
        }
        if let Some((var, value, body)) = term.as_let() {
            return self.let_in(&var, value, Box::new(|t| t.acceptor(&body, out)));
        }
        match term.as_prim() {
            Some((Prim::If, [condition, then, otherwise])) => self.continuation(
                condition,
                Box::new(|t, test| {
                    Ok(Comm::branch(test, t.acceptor(then, out)?, t.acceptor(otherwise, out)?))
                }),
            ),
            Some((Prim::Pair, _)) if let Some(named) = update::with_updates_first(term) => {
                self.acceptor(&named, out)
            }
            Some((Prim::Pair, parts)) => {
                // Scalars first, so that they can read an array that is then updated in place.
                let order = if parts[1].ty().holds_array() { [0, 1] } else { [1, 0] };
                let each = order.into_iter().map(|which| self.acceptor(&parts[which], &out.field(which)));
                Ok(Comm::Seq(each.collect::<Result<_>>()?))
            }
            Some((Prim::Array, elements)) if term.as_table().is_none() => {
                let each = elements.iter().zip(0..).map(|(element, i)| self.acceptor(element, &out.at(i)));
                Ok(Comm::Seq(each.collect::<Result<_>>()?))
            }
            Some((Prim::Update, [array, value, position @ ..])) => self.update(array, value, position, out),
            Some((Prim::While, [test, step, start])) => self.while_into(test, step, start, out),
            Some((Prim::Combine(_), [f, a, b])) => self.acceptor(&called(f, a, b)?, out),
            Some((Prim::Fragment(op), args)) => self.fragment(op, args, out),
            Some((Prim::ToMem(_), [value])) => self.acceptor(value, out),
            Some((Prim::Stream, [value])) => self.acceptor(value, &out.through(View::Streaming)),
            Some((Prim::Prefetch, [element, value])) => {
                self.prefetch(element, Box::new(|t| t.acceptor(value, out)))
            }
            _ => self.continuation(term, Box::new(|t, value| t.assign(out, &value))),
        }
    }

    fn continuation(&mut self, term: &Term, k: Continuation<Exp>) -> Result<Comm> {
        let (prim, args) = match term.node() {
            Node::Var(symbol) => match self.values.get(symbol).cloned() {
                Some(value) => return k(self, value),
                None => return Err(Error(format!("`{symbol}` is not bound"))),
            },
            Node::Literal(value) => return k(self, Exp::Literal(*value)),
            Node::Nat(value) => return k(self, Exp::Nat(value.clone())),
            Node::Lambda(_) => return Err(Error("a function is left in the loop form".into())),
            Node::Prim(prim, args) => (prim, args.as_slice()),
        };
        if let Some(guard) = term.as_guard() {
            return k(self, Exp::Guard(guard));
        }
        if let Some(table) = self.constant(term) {
            return k(self, table);
        }
        if let Some((var, value, body)) = term.as_let() {
            return self.let_in(&var, value, Box::new(|t| t.continuation(&body, k)));
        }
        if let Some(fold) = Fold::open(term).filter(|fold| !fold.keeps_all) {
            return self.fold(&fold, None, None, k);
        }
        match (prim, args) {
            // A fold's accumulator is in memory already.
            (Prim::ToMem(None), [value]) if matches!(value.as_prim(), Some((Prim::Fold(..), _))) => {
                self.continuation(value, staged(k))
            }
            (Prim::ToMem(space), [value]) => self.store(value, *space, staged(k)),
            (Prim::Combine(_), [f, a, b]) => self.continuation(&called(f, a, b)?, k),
            (Prim::Window { slots, reuse }, [first, rows]) => {
                self.window(slots, *reuse, index(first)?, rows, k)
            }
            (Prim::Prefetch, [element, value]) => {
                self.prefetch(element, Box::new(|t| t.continuation(value, k)))
            }
            (Prim::Index, [array, position]) => {
                let position = index(position)?.clone();
                self.continuation(array, Box::new(|t, array| k(t, array.at(position))))
            }
            _ if matches!(PhraseType::of(term), PhraseType::Exp(_, Access::Write)) => {
                self.store(term, None, k)
            }
            _ => self.continuations(args, Vec::new(), Box::new(|t, operands| k(t, combine(prim, operands)?))),
        }
    }

    fn continuations(
        &mut self,
        terms: &[Term],
        mut done: Vec<Exp>,
        k: Continuation<Vec<Exp>>,
    ) -> Result<Comm> {
        let Some((first, rest)) = terms.split_first() else { return k(self, done) };
        let then = |t: &mut Self, value| {
            done.push(value);
            t.continuations(rest, done, k)
        };
        self.continuation(first, Box::new(then))
    }

    /// Writes the value to a new variable, and continues with that.
    fn store(
        &mut self,
        value: &Term,
        space: Option<rise::AddressSpace>,
        k: Continuation<Exp>,
    ) -> Result<Comm> {
        let var = Var::fresh(storage_name(value), value.ty().clone());
        let body = Comm::Seq(vec![self.acceptor(value, &Place::of(&var))?, k(self, Exp::var(&var))?]);
        Ok(Comm::New { var, space, body: body.into() })
    }

    fn let_in(&mut self, var: &Var, value: &Term, rest: Rest) -> Result<Comm> {
        self.continuation(value, Box::new(|t, value| t.bind(var, value, rest)))
    }

    /// Gives the variable its value: scalars are evaluated now, and arrays stay where they are.
    fn bind(&mut self, var: &Var, value: Exp, rest: Rest) -> Result<Comm> {
        let mut lets = Vec::new();
        let value = evaluate_scalars(var, value, &mut lets);
        self.windows.name(var, &value);
        self.values.insert(var.symbol.clone(), value);
        let body = rest(self)?;
        Ok(lets.into_iter().rfold(body, |body, (var, value)| Comm::Let { var, value, body: body.into() }))
    }

    fn bind_all(&mut self, bindings: &[(&Var, Exp)], rest: Rest) -> Result<Comm> {
        let Some(((var, value), others)) = bindings.split_first() else { return rest(self) };
        self.bind(var, value.clone(), Box::new(|t| t.bind_all(others, rest)))
    }

    /// One loop per dimension of `out`, around what `body` writes to the innermost slot.
    fn nest(
        &mut self,
        loops: &[Loop],
        out: &Place,
        body: &dyn Fn(&mut Self, &Place) -> Result<Comm>,
    ) -> Result<Comm> {
        let Some((over, inner)) = loops.split_first() else { return body(self, out) };
        let slot = Var::fresh("slot", out.at(over.index()).ty());
        self.slots.enter(&slot, out, over.index());
        let known = self.slots.resolve(out).crop_guards();
        let mut guards = self.slots.resolve(&Place::of(&slot)).crop_guards();
        guards.retain(|guard| !known.contains(guard));
        self.in_loop(over, &mut |t| t.nest(inner, &Place::of(&slot), body), |body, carries_state| {
            // Each guard stands just inside the last loop that it depends on, and can bound that loop.
            let (more, body) = body.without_guards();
            let (inside, outside) =
                guards.into_iter().chain(more).partition(|guard| guard.mentions(&over.var.symbol));
            let mut body = Comm::guarded(inside, body);
            let repeat = if carries_state {
                body.redirect(&slot, &out.at(over.index()));
                Comm::For { over: over.clone(), body: body.into() }
            } else {
                Comm::ParFor { over: over.clone(), out: out.clone(), slot: slot.clone(), body: body.into() }
            };
            Comm::guarded(outside, repeat)
        })
    }

    /// Translates a loop's body, and declares around the loop what windows keep across its
    /// iterations. `build` is told whether any window does.
    fn in_loop(
        &mut self,
        over: &Loop,
        body: &mut dyn FnMut(&mut Self) -> Result<Comm>,
        build: impl FnOnce(Comm, bool) -> Comm,
    ) -> Result<Comm> {
        let as_value = Exp::ClampIdx(over.extent().clone(), Exp::Nat(over.index()).into());
        self.values.insert(over.var.symbol.clone(), as_value);
        self.windows.enter(over, matches!(over.schedule.mode, Mode::Sequential | Mode::Unrolled));
        let body = body(self)?;
        let state = self.windows.leave();
        Ok(state.declare_around(build(body, state.is_carried())))
    }

    /// Copies a readable value, element by element.
    fn assign(&mut self, out: &Place, value: &Exp) -> Result<Comm> {
        self.copy(out, value, COPY, Mode::Sequential)
    }

    /// [`Self::assign`], with this name and mode for the outermost loops.
    fn copy(&mut self, out: &Place, value: &Exp, name: &str, mode: Mode) -> Result<Comm> {
        match value.ty() {
            Type::Array(n, _) | Type::Vec(n, _) => {
                let over = Loop::new(name, n).in_mode(mode);
                self.nest(std::slice::from_ref(&over), out, &|t, slot| {
                    t.assign(slot, &value.at(over.index()))
                })
            }
            Type::Fragment(..) => self.copy_fragment(out, value),
            Type::Tuple(..) => {
                let each = (0..2).map(|which| self.copy(&out.field(which), &value.field(which), name, mode));
                Ok(Comm::Seq(each.collect::<Result<_>>()?))
            }
            _ => Ok(Comm::Assign(out.clone(), value.clone())),
        }
    }

    fn prefetch(&mut self, element: &Term, rest: Rest) -> Result<Comm> {
        let hint = |t: &mut Self, element| match element {
            Exp::Read(place) if !place.ty().holds_array() => {
                Ok(Comm::Seq(vec![Comm::Prefetch(place), rest(t)?]))
            }
            _ => rest(t),
        };
        self.continuation(element, Box::new(hint))
    }

    /// The variable that holds a table, or an array of literals.
    fn constant(&mut self, term: &Term) -> Option<Exp> {
        let table = term.as_table()?;
        if let Some((var, _)) = self.constants.iter().find(|(_, known)| *known == table) {
            return Some(Exp::var(var));
        }
        let var = Var::fresh(table.name(), term.ty().clone());
        self.constants.push((var.clone(), table));
        Some(Exp::var(&var))
    }
}

/// `f(a, b)`, as the body of `f` under two `let`s.
fn called(f: &Term, a: &Term, b: &Term) -> Result<Term> {
    let opened = f.open().and_then(|(first, rest)| Some((first, rest.open()?)));
    let (first, (second, body)) = opened.ok_or_else(|| Error("an operator is not written out".into()))?;
    Ok(Term::let_in(&first, a.clone(), Term::let_in(&second, b.clone(), body)))
}

/// Notes that the value's memory is the program's choice, and goes on.
fn staged(k: Continuation<Exp>) -> Continuation<Exp> {
    Box::new(|t, value| {
        if let Exp::Read(place) = &value {
            t.staged.insert(place.root.symbol.clone());
        }
        k(t, value)
    })
}

fn combine(prim: &Prim, operands: Vec<Exp>) -> Result<Exp> {
    Ok(match (prim, operands.as_slice()) {
        (Prim::Op(op), _) => Exp::Op(*op, operands),
        (Prim::If, [condition, a, b]) => Exp::choice(condition.clone(), a.clone(), b.clone()),
        (Prim::Pair, [a, b]) => Exp::Pair([a.clone(), b.clone()].into()),
        (Prim::Fst, [pair]) => pair.field(0),
        (Prim::Snd, [pair]) => pair.field(1),
        (Prim::ClampIdx(n), [value]) => Exp::ClampIdx(n.clone(), value.clone().into()),
        _ => return Err(Error(format!("{prim:?} is not part of the loop form"))),
    })
}

/// `value`, with each scalar in it replaced by a variable that `lets` defines.
fn evaluate_scalars(var: &Var, value: Exp, lets: &mut Vec<(Var, Exp)>) -> Exp {
    match &var.ty {
        Type::Tuple(first, second) => {
            let mut part = |which, ty: &Type| {
                evaluate_scalars(&Var::fresh(var.label(), ty.clone()), value.field(which), lets)
            };
            Exp::Pair([part(0, first), part(1, second)].into())
        }
        Type::Scalar(_) | Type::Idx(_) => {
            lets.push((var.clone(), value));
            Exp::var(var)
        }
        _ => value,
    }
}

fn index(term: &Term) -> Result<&Nat> {
    term.as_nat().ok_or_else(|| Error("a position is not an index expression, as the loop form needs".into()))
}

/// A stage's loops are named after it, so its first loop tells what to call its memory.
fn storage_name(value: &Term) -> String {
    let first_loop = value.as_prim().and_then(|(_, args)| args.last()?.labels().next());
    first_loop.and_then(|name| name.rsplit_once('.')).map_or("tmp", |(stage, _)| stage).into()
}
