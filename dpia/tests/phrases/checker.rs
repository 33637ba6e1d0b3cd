//! The checker refuses commands that race or are ill-typed.

use dpia::{Comm, Exp, Place, Procedure};
use rise::{Loop, Mode, Nat, Op, ScalarType, Type, Var};

use crate::support::translated;

/// A procedure from `xs: Array[4, i32]` to the same type, whose body a test replaces.
struct Frame {
    procedure: Procedure,
    xs: Place,
    out: Place,
    over: Loop,
    slot: Var,
}

impl Frame {
    fn new() -> Self {
        let procedure = translated("def main(xs: Array[4, i32]) = xs", "naive");
        let (xs, out) = (Place::of(&procedure.inputs[0]), Place::of(&procedure.output));
        let slot = Var::fresh("slot", ScalarType::I32.into());
        Self { procedure, xs, out, over: Loop::new("i", 4).in_mode(Mode::Parallel), slot }
    }

    fn element(&self) -> Exp {
        Exp::Read(self.xs.at(self.over.index()))
    }

    fn par_for(&self, body: Comm) -> Comm {
        Comm::ParFor {
            over: self.over.clone(),
            out: self.out.clone(),
            slot: self.slot.clone(),
            body: body.into(),
        }
    }

    /// The loop that writes `value` to each element.
    fn filling(&self, value: Exp) -> Comm {
        self.par_for(Comm::Assign(Place::of(&self.slot), value))
    }

    fn check(&self, body: Comm) -> Result<(), dpia::Error> {
        Procedure { body, ..self.procedure.clone() }.check()
    }

    #[track_caller]
    fn refuses(&self, body: Comm, reason: &str) {
        let error = self.check(body).expect_err("the checker should refuse this").to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_par_for_writes_only_through_its_slot_and_to_its_own_variables() {
    let f = Frame::new();
    let local = Var::fresh("local", ScalarType::I32.into());
    let through_local = Comm::Seq(vec![
        Comm::Assign(Place::of(&local), f.element()),
        Comm::Assign(Place::of(&f.slot), Exp::var(&local)),
    ]);
    assert_eq!(f.check(f.par_for(Comm::declare(&local, through_local.clone()))), Ok(()));

    f.refuses(Comm::declare(&local, f.par_for(through_local)), "a parFor writes to `local`");
    f.refuses(f.par_for(Comm::Assign(f.out.at(0), f.element())), "a parFor writes to `out`");
    f.refuses(f.par_for(Comm::Assign(f.out.at(f.over.index()), f.element())), "a parFor writes to `out`");
}

#[test]
fn an_inner_par_for_takes_its_acceptor_from_the_outer_one() {
    let f = Frame::new();
    let inner = |out: &Place, body: &dyn Fn(&Var) -> Comm| {
        let slot = Var::fresh("inner", ScalarType::I32.into());
        Comm::ParFor { over: Loop::new("j", 4), out: out.clone(), body: body(&slot).into(), slot }
    };
    f.refuses(
        f.par_for(inner(&f.out, &|slot| Comm::Assign(Place::of(slot), f.element()))),
        "writes to `out`",
    );

    let row = Var::fresh("row", f.out.ty());
    let to_outer_slot = inner(&Place::of(&row), &|_| Comm::Assign(Place::of(&f.slot), f.element()));
    f.refuses(f.par_for(Comm::declare(&row, to_outer_slot)), "writes to `slot`");
}

#[test]
fn only_a_par_for_runs_out_of_order() {
    let f = Frame::new();
    let body = Comm::Assign(f.out.at(f.over.index()), f.element());
    f.refuses(Comm::For { over: f.over.clone(), body: body.into() }, "is no parFor");
}

#[test]
fn ill_typed_expressions_are_refused() {
    let f = Frame::new();
    let (wide, yes) = (Exp::Nat(1.into()), Exp::Literal(true.into()));
    assert_eq!(f.check(f.filling(Exp::Op(Op::Add, vec![f.element(), f.element()]))), Ok(()));

    f.refuses(f.filling(wide.clone()), "expected i32, found i64");
    f.refuses(f.filling(Exp::Op(Op::Add, vec![f.element(), wide.clone()])), "do not fit");
    f.refuses(f.filling(Exp::Op(Op::Add, vec![f.element()])), "do not fit");
    f.refuses(f.filling(Exp::Op(Op::Sqrt, vec![f.element()])), "do not fit");
    f.refuses(f.filling(Exp::choice(yes.clone(), f.element(), wide)), "do not fit");
    f.refuses(f.filling(Exp::choice(f.element(), f.element(), f.element())), "do not fit");
    f.refuses(f.filling(Exp::ClampIdx(4.into(), yes.into())), "do not fit");
    f.refuses(f.filling(Exp::Read(f.xs.at(0).at(0))), "the views of `xs` do not fit");
    f.refuses(f.filling(Exp::Read(f.xs.field(0))), "the views of `xs` do not fit");
}

#[test]
fn ill_typed_commands_are_refused() {
    let f = Frame::new();
    let first = Exp::Read(f.xs.at(0));
    f.refuses(Comm::Assign(f.xs.at(1), first.clone()), "`xs` is written but is no acceptor");
    f.refuses(Comm::Assign(f.out.clone(), Exp::Read(f.xs.clone())), "cannot be moved in one step");
    f.refuses(Comm::branch(first, Comm::SKIP, Comm::SKIP), "expected bool, found i32");

    let short = Comm::ParFor {
        over: Loop::new("i", 3),
        out: f.out.clone(),
        slot: f.slot.clone(),
        body: Comm::SKIP.into(),
    };
    f.refuses(short, "expected Array[3, i32], found Array[4, i32]");
}

#[test]
fn variables_are_used_in_scope_and_at_their_type() {
    let f = Frame::new();
    f.refuses(Comm::Assign(f.out.at(0), Exp::var(&f.slot)), "`slot` is not in scope");
    f.refuses(Comm::Assign(f.out.at(0), f.element()), "neither a size nor an index");
    f.refuses(Comm::declare(&f.slot, Comm::declare(&f.slot, Comm::SKIP)), "declared inside itself");

    let retyped = Var { ty: Type::I64, ..f.slot.clone() };
    f.refuses(f.par_for(Comm::Assign(Place::of(&retyped), Exp::Nat(0.into()))), "is used as a i64");

    // An index that can be assigned to would change under the expressions that mention it.
    let mutable = Var::fresh("position", Type::Idx(4.into()));
    let read = Comm::Assign(f.out.at(0), Exp::Read(f.xs.at(Nat::var(&mutable.symbol))));
    f.refuses(Comm::declare(&mutable, read), "neither a size nor an index");
}
