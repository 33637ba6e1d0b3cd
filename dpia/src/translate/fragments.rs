//! The acceptor translation of the operations on fragments. Each result must be written before it is read.

use rise::{FragmentOp, Loop, Nat, Nest, Op, Prim, Term, Type, Var};

use super::Translator;
use crate::{Comm, Error, Exp, Fragment, Operation, Place, Result, View};

type Element<'e> = &'e dyn Fn(&mut Translator, &Place) -> Result<Comm>;

impl Translator {
    pub(super) fn fragment(&mut self, op: &FragmentOp, args: &[Term], out: &Place) -> Result<Comm> {
        let loops = tile_loops(out);
        let at = loops.each_ref().map(Loop::index);
        match (op, args) {
            (FragmentOp::Load(_), [tile]) => {
                let load = |t: &mut Self, element: Exp| {
                    let copy: Element = &|t, slot| t.assign(slot, &element);
                    t.operation(Operation::Load(place(&element)?), out, &loops, copy)
                };
                match as_view(tile, &at) {
                    Some(element) => self.continuation(&element, Box::new(load)),
                    None => self.continuation(
                        tile,
                        Box::new(|t, tile| load(t, tile.at(at[0].clone()).at(at[1].clone()))),
                    ),
                }
            }
            (FragmentOp::Fill(..), [value]) => {
                let var = Var::fresh("filling", value.ty().clone());
                let fill: Element = &|t, slot| t.acceptor(&var.term(), slot);
                self.let_in(
                    &var,
                    value,
                    Box::new(|t| t.operation(Operation::Elementwise("fill"), out, &loops, fill)),
                )
            }
            (FragmentOp::Map, [function, source]) => {
                let (var, body) =
                    function.open().ok_or_else(|| Error("a function is not written out".into()))?;
                let map = |t: &mut Self, source: Exp| {
                    let old = element(&place(&source)?, &at);
                    let each: Element =
                        &|t, slot| t.bind(&var, old.clone(), Box::new(|t| t.acceptor(&body, slot)));
                    t.operation(Operation::Elementwise("map"), out, &loops, each)
                };
                self.continuation(source, Box::new(map))
            }
            (FragmentOp::Store, [source]) => {
                let store = |t: &mut Self, source: Exp| {
                    let source = place(&source)?;
                    let value = element(&source, &at);
                    t.operation(Operation::Store(source), out, &loops, &|t, slot| t.assign(slot, &value))
                };
                self.continuation(source, Box::new(store))
            }
            _ => {
                let multiply = |t: &mut Self, operands: Vec<Exp>| {
                    let operands = [place(&operands[0])?, place(&operands[1])?, place(&operands[2])?];
                    let each: Element = &|_, slot| Ok(multiply_add(&operands, &at, slot));
                    t.operation(Operation::MultiplyAdd(operands.clone()), out, &loops, each)
                };
                self.continuations(args, Vec::new(), Box::new(multiply))
            }
        }
    }

    pub(super) fn copy_fragment(&mut self, out: &Place, value: &Exp) -> Result<Comm> {
        let loops = tile_loops(out);
        let value = element(&place(value)?, &loops.each_ref().map(Loop::index));
        self.operation(Operation::Elementwise("copy"), out, &loops, &|t, slot| t.assign(slot, &value))
    }

    /// The primitive whose definition writes each `element` of `to`.
    fn operation(&mut self, op: Operation, to: &Place, loops: &[Loop; 2], element: Element) -> Result<Comm> {
        let definition = self.nest(loops, &elements(to), element)?;
        Ok(Comm::Fragment(Fragment { op, to: to.clone(), loops: loops.clone(), definition }.into()))
    }
}

fn multiply_add([left, right, old]: &[Place; 3], [row, column]: &[Nat; 2], out: &Place) -> Comm {
    let (sum, steps) = (Var::fresh("sum", out.ty()), Loop::new("depth", &elements(right).ty().shape()[0]));
    let widened =
        |operand, at: [Nat; 2]| Exp::Op(Op::Cast(sum.ty.leaves()[0].element), vec![element(operand, &at)]);
    let factors =
        vec![widened(left, [row.clone(), steps.index()]), widened(right, [steps.index(), column.clone()])];
    let step =
        Comm::Assign(Place::of(&sum), Exp::Op(Op::Add, vec![Exp::var(&sum), Exp::Op(Op::Mul, factors)]));
    let start = Comm::Assign(Place::of(&sum), element(old, &[row.clone(), column.clone()]));
    let all =
        vec![start, Comm::For { over: steps, body: step.into() }, Comm::Assign(out.clone(), Exp::var(&sum))];
    Comm::declare(&sum, Comm::Seq(all))
}

/// The element at `at` of a tile that only looks at an array which is in memory already.
fn as_view(tile: &Term, at: &[Nat; 2]) -> Option<Term> {
    fn is_read(term: &Term) -> bool {
        match term.as_prim() {
            Some((Prim::Index | Prim::Fst | Prim::Snd, [whole, ..])) => is_read(whole),
            _ => term.as_var().is_some() && term.ty().holds_array(),
        }
    }
    let nest = Nest::open(tile)
        .filter(|nest| nest.loops.len() == 2 && nest.layout.is_identity() && is_read(&nest.body))?;
    let indices = nest.loops.iter().map(|over| over.var.symbol.clone()).zip(at.clone());
    Some(nest.body.substitute_indices(&indices.collect::<Vec<_>>()))
}

fn tile_loops(place: &Place) -> [Loop; 2] {
    let shape = elements(place).ty().shape();
    [Loop::new("row", &shape[0]), Loop::new("column", &shape[1])]
}

fn elements(place: &Place) -> Place {
    if let Type::Fragment(..) = place.ty() { place.through(View::Elements) } else { place.clone() }
}

fn element(fragment: &Place, [row, column]: &[Nat; 2]) -> Exp {
    Exp::Read(elements(fragment).at(row).at(column))
}

fn place(value: &Exp) -> Result<Place> {
    match value {
        Exp::Read(place) => Ok(place.clone()),
        _ => Err(Error("an operand of a fragment's operation is not in memory".into())),
    }
}
