//! Phrases and their types.
//!
//! The functional primitives of DPIA are those of RISE's loop form, so a RISE term serves as the
//! functional phrase that [`crate::translate`] starts from. The imperative ones are here.

use rise::{AddressSpace, InOut, Level, Loop, Nat, Op, Prim, Program, Scalar, Term, Type, Var};

use crate::{Fragment, Place};

/// A whole program: a command that reads `inputs` and writes `output`.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// The program that was translated, for its sizes and their conditions.
    pub source: Program,
    pub inputs: Vec<Var>,
    pub output: Var,
    /// The component of `output` that each `inout` parameter is. It starts with the parameter's old value,
    /// and `body` does not use the input.
    pub inout: Vec<(InOut, Place)>,
    pub constants: Vec<(Var, rise::Table)>,
    pub body: Comm,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PhraseType {
    Exp(Type, Access),
    Acc(Type),
    Comm,
    Pair(Box<PhraseType>, Box<PhraseType>),
    Function(Box<PhraseType>, Box<PhraseType>),
}

/// Whether an expression can be read where it stands, or must first be written to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// A phrase of type `Exp[t, Rd]`.
#[derive(Clone, Debug, PartialEq)]
pub enum Exp {
    Literal(Scalar),
    /// An index expression, as an `i64`.
    Nat(Nat),
    /// Whether none of the index expressions is negative.
    Guard(Vec<Nat>),
    /// Out of range, the value is unspecified.
    Read(Place),
    ClampIdx(Nat, Box<Exp>),
    Op(Op, Vec<Exp>),
    /// `[condition, then, otherwise]`, of a type that holds no array.
    If(Box<[Exp; 3]>),
    Pair(Box<[Exp; 2]>),
}

/// A phrase of type `Comm`.
#[derive(Clone, Debug)]
pub enum Comm {
    Seq(Vec<Comm>),
    /// Writes one scalar or index, unless a layout crops it away.
    Assign(Place, Exp),
    /// Declares a variable: a pair of an expression and an acceptor.
    New {
        var: Var,
        space: Option<AddressSpace>,
        body: Box<Comm>,
    },
    /// Evaluates a scalar or an index now, and names it.
    Let {
        var: Var,
        value: Exp,
        body: Box<Comm>,
    },
    /// A loop whose iterations run in order.
    For {
        over: Loop,
        body: Box<Comm>,
    },
    /// A loop whose iterations are independent, however its mode runs them: the body can write only
    /// through `slot`, which is `out[index]`, and to variables of its own.
    ParFor {
        over: Loop,
        out: Place,
        slot: Var,
        body: Box<Comm>,
    },
    If {
        condition: Exp,
        then: Box<Comm>,
        otherwise: Box<Comm>,
    },
    /// Runs `head`, leaves unless `condition` holds, runs `body`, and repeats.
    While {
        head: Box<Comm>,
        condition: Exp,
        body: Box<Comm>,
    },
    Prefetch(Place),
    Fragment(Box<Fragment>),
    /// The threads of a workgroup or a warp wait for each other, and then see what all of them wrote.
    Barrier(Level),
}

impl PhraseType {
    /// The type of a RISE term as a functional phrase.
    pub fn of(term: &Term) -> Self {
        if let Some((var, body)) = term.open() {
            return Self::function(Self::Exp(var.ty, Access::Read), Self::of(&body));
        }
        let writes = match term.as_prim() {
            Some((Prim::Nest(..) | Prim::Fold(..) | Prim::FoldAll(..) | Prim::While, _)) => true,
            Some((Prim::Update | Prim::Array | Prim::Stream | Prim::Fragment(_), _)) => true,
            // Only the branch that is taken may run, so commands cannot move out of it.
            Some((Prim::If, [_, branches @ ..])) => {
                term.ty().holds_array() || branches.iter().any(|branch| branch.contains(&needs_commands))
            }
            _ => false,
        };
        Self::Exp(term.ty().clone(), if writes { Access::Write } else { Access::Read })
    }

    /// The type of a variable.
    pub fn var(ty: &Type) -> Self {
        Self::Pair(Self::Exp(ty.clone(), Access::Read).into(), Self::Acc(ty.clone()).into())
    }

    pub fn function(from: Self, to: Self) -> Self {
        Self::Function(from.into(), to.into())
    }
}

fn needs_commands(prim: &Prim) -> bool {
    !matches!(
        prim,
        Prim::Op(_)
            | Prim::If
            | Prim::Pair
            | Prim::Fst
            | Prim::Snd
            | Prim::Index
            | Prim::ClampIdx(_)
            | Prim::Table(_)
    )
}

impl Procedure {
    pub fn ty(&self) -> PhraseType {
        let command = PhraseType::function(PhraseType::var(&self.output.ty), PhraseType::Comm);
        let takes =
            |rest, input: &Var| PhraseType::function(PhraseType::Exp(input.ty.clone(), Access::Read), rest);
        self.inputs.iter().rfold(command, takes)
    }
}

impl Exp {
    pub fn var(var: &Var) -> Self {
        Exp::Read(Place::of(var))
    }

    pub fn choice(condition: Exp, then: Exp, otherwise: Exp) -> Self {
        Exp::If([condition, then, otherwise].into())
    }

    /// The data type of a checked expression.
    pub fn ty(&self) -> Type {
        match self {
            Exp::Literal(value) => value.ty().into(),
            Exp::Nat(_) => Type::I64,
            Exp::Guard(_) => Type::BOOL,
            Exp::Read(place) => place.ty(),
            Exp::ClampIdx(n, _) => Type::Idx(n.clone()),
            Exp::Op(op, operands) => {
                let operand = operands[0].ty().leaves()[0].element;
                op.result_type(operand).unwrap_or(operand).into()
            }
            Exp::If(parts) => parts[1].ty(),
            Exp::Pair(parts) => Type::tuple(parts[0].ty(), parts[1].ty()),
        }
    }

    /// Component 0 or 1 of a pair.
    #[must_use]
    pub fn field(&self, which: usize) -> Self {
        match self {
            Exp::Read(place) => Exp::Read(place.field(which)),
            Exp::Pair(parts) => parts[which].clone(),
            Exp::If(parts) => Exp::choice(parts[0].clone(), parts[1].field(which), parts[2].field(which)),
            _ => unreachable!("{self:?} is not a pair"),
        }
    }

    /// An element of an array. An array that can be read is always a place.
    #[must_use]
    pub fn at(&self, index: Nat) -> Self {
        let Exp::Read(place) = self else { unreachable!("{self:?} is not an array") };
        Exp::Read(place.at(index))
    }

    pub fn operands(&self) -> &[Exp] {
        match self {
            Exp::ClampIdx(_, operand) => std::slice::from_ref(operand),
            Exp::Op(_, operands) => operands,
            Exp::If(parts) => &parts[..],
            Exp::Pair(parts) => &parts[..],
            _ => &[],
        }
    }

    fn map_places(&mut self, change: &impl Fn(&mut Place)) {
        let operands = match self {
            Exp::Read(place) => return change(place),
            Exp::ClampIdx(_, operand) => std::slice::from_mut(&mut **operand),
            Exp::Op(_, operands) => operands,
            Exp::If(parts) => &mut parts[..],
            Exp::Pair(parts) => &mut parts[..],
            _ => return,
        };
        operands.iter_mut().for_each(|operand| operand.map_places(change));
    }
}

impl Comm {
    pub const SKIP: Comm = Comm::Seq(Vec::new());

    pub fn declare(var: &Var, body: Comm) -> Self {
        Comm::New { var: var.clone(), space: None, body: body.into() }
    }

    pub fn branch(condition: Exp, then: Comm, otherwise: Comm) -> Self {
        Comm::If { condition, then: then.into(), otherwise: otherwise.into() }
    }

    /// `body`, where the guard holds.
    pub fn guarded(guard: Vec<Nat>, body: Comm) -> Self {
        if guard.is_empty() { body } else { Comm::branch(Exp::Guard(guard), body, Comm::SKIP) }
    }

    /// The inverse of [`Self::guarded`].
    pub(crate) fn without_guards(self) -> (Vec<Nat>, Comm) {
        match self {
            Comm::If { condition: Exp::Guard(guard), then, otherwise } if otherwise.is_skip() => {
                (guard, *then)
            }
            other => (Vec::new(), other),
        }
    }

    pub(crate) fn is_skip(&self) -> bool {
        matches!(self, Comm::Seq(parts) if parts.iter().all(Comm::is_skip))
    }

    /// Makes every use of the variable a use of the place `to`.
    pub(crate) fn redirect(&mut self, var: &Var, to: &Place) {
        self.map_places(&|place| place.redirect(var, to));
    }

    /// Changes every place. An assignment of a place to itself is dropped.
    pub(crate) fn map_places(&mut self, change: &impl Fn(&mut Place)) {
        match self {
            Comm::Assign(place, value) => {
                change(place);
                value.map_places(change);
                if matches!(value, Exp::Read(source) if source == place) {
                    *self = Comm::SKIP;
                }
            }
            Comm::Let { value: exp, .. }
            | Comm::If { condition: exp, .. }
            | Comm::While { condition: exp, .. } => {
                exp.map_places(change);
            }
            Comm::ParFor { out: place, .. } | Comm::Prefetch(place) => change(place),
            Comm::Fragment(fragment) => fragment.operands_mut().for_each(change),
            Comm::Seq(_) | Comm::New { .. } | Comm::For { .. } | Comm::Barrier(_) => {}
        }
        self.parts_mut().into_iter().for_each(|part| part.map_places(change));
    }

    /// The commands directly inside this one.
    pub fn parts(&self) -> Vec<&Comm> {
        match self {
            Comm::Seq(parts) => parts.iter().collect(),
            Comm::New { body, .. }
            | Comm::Let { body, .. }
            | Comm::For { body, .. }
            | Comm::ParFor { body, .. } => {
                vec![body]
            }
            Comm::If { then: a, otherwise: b, .. } | Comm::While { head: a, body: b, .. } => vec![a, b],
            Comm::Fragment(fragment) => vec![&fragment.definition],
            Comm::Assign(..) | Comm::Prefetch(_) | Comm::Barrier(_) => Vec::new(),
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut Comm> {
        match self {
            Comm::Seq(parts) => parts.iter_mut().collect(),
            Comm::New { body, .. }
            | Comm::Let { body, .. }
            | Comm::For { body, .. }
            | Comm::ParFor { body, .. } => {
                vec![body]
            }
            Comm::If { then: a, otherwise: b, .. } | Comm::While { head: a, body: b, .. } => vec![a, b],
            Comm::Fragment(fragment) => vec![&mut fragment.definition],
            Comm::Assign(..) | Comm::Prefetch(_) | Comm::Barrier(_) => Vec::new(),
        }
    }
}
