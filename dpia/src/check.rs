//! The type checker for phrases. It also enforces that a `parFor` writes only through its own slot.

use std::collections::HashMap;

use rise::{Facts, Nat, Symbol, Type, Var};

use crate::{Access, Comm, Error, Exp, PhraseType, Place, Procedure, Result, View};

impl Procedure {
    pub fn check(&self) -> Result<()> {
        let mut checker = Checker {
            sizes: &self.source.sizes,
            facts: self.source.facts(),
            scope: HashMap::new(),
            depth: 0,
        };
        for var in self.inputs.iter().chain(self.constants.iter().map(|(var, _)| var)) {
            checker
                .scope
                .insert(var.symbol.clone(), Binding { ty: readable(var), depth: 0, is_index: false });
        }
        checker.with(&self.output, PhraseType::var(&self.output.ty), &self.body)
    }
}

struct Checker<'p> {
    sizes: &'p [Symbol],
    facts: Facts,
    scope: HashMap<Symbol, Binding>,
    /// The number of enclosing `parFor`s.
    depth: usize,
}

struct Binding {
    ty: PhraseType,
    depth: usize,
    /// Whether index expressions may mention it.
    is_index: bool,
}

impl Checker<'_> {
    fn comm(&mut self, comm: &Comm) -> Result<()> {
        match comm {
            Comm::Seq(parts) => parts.iter().try_for_each(|part| self.comm(part)),
            Comm::Assign(place, value) => self.scalar(value, &self.acceptor(place)?),
            Comm::New { var, body, .. } => self.with(var, PhraseType::var(&var.ty), body),
            Comm::Let { var, value, body } => {
                self.scalar(value, &var.ty)?;
                self.with(var, readable(var), body)
            }
            Comm::For { over, .. } if !over.schedule.mode.is_in_order() => {
                Err(Error(format!("loop `{}` runs out of order but is no parFor", over.name())))
            }
            Comm::For { over, body } => self.with(&over.var, readable(&over.var), body),
            Comm::ParFor { over, out, slot, body } => {
                self.expect(&self.acceptor(out)?, &Type::array(over.extent(), slot.ty.clone()))?;
                self.depth += 1;
                self.declare(slot, PhraseType::var(&slot.ty))?;
                self.with(&over.var, readable(&over.var), body)?;
                self.scope.remove(&slot.symbol);
                self.depth -= 1;
                Ok(())
            }
            Comm::If { condition, then: a, otherwise: b } | Comm::While { head: a, condition, body: b } => {
                self.scalar(condition, &Type::BOOL)?;
                self.comm(a)?;
                self.comm(b)
            }
            Comm::Fragment(fragment) => self.comm(&fragment.definition),
            Comm::Prefetch(place) => self.place(place).map(drop),
            Comm::Barrier(_) => Ok(()),
        }
    }

    fn exp(&self, exp: &Exp) -> Result<Type> {
        let operands = exp.operands().iter().map(|operand| self.exp(operand)).collect::<Result<Vec<_>>>()?;
        let element =
            |ty: &Type| matches!(ty, Type::Scalar(_) | Type::Idx(_)).then(|| ty.leaves()[0].element);
        let fits = match (exp, operands.as_slice()) {
            (Exp::Read(place), _) => return self.place(place),
            (Exp::Nat(value), _) => self.index(value).map(|()| true)?,
            (Exp::Guard(values), _) => {
                values.iter().try_for_each(|value| self.index(value)).map(|()| true)?
            }
            (Exp::ClampIdx(..), [value]) => element(value).is_some_and(|scalar| scalar.is_integer()),
            (Exp::Op(op, _), [first, ..]) => {
                operands.len() == op.arity()
                    && operands.iter().all(|operand| element(operand) == element(first))
                    && element(first).and_then(|scalar| op.result_type(scalar)).is_some()
            }
            (Exp::If(_), [condition, a, b]) => {
                *condition == Type::BOOL && a.equals(b, &self.facts) && !a.holds_array()
            }
            _ => matches!(exp, Exp::Literal(_) | Exp::Pair(_)),
        };
        if fits { Ok(exp.ty()) } else { Err(Error(format!("the operands of {exp:?} do not fit"))) }
    }

    fn scalar(&self, exp: &Exp, expected: &Type) -> Result<()> {
        if !matches!(expected, Type::Scalar(_) | Type::Idx(_)) {
            return Err(Error(format!("a value of type {expected} cannot be moved in one step")));
        }
        self.expect(&self.exp(exp)?, expected)
    }

    fn acceptor(&self, place: &Place) -> Result<Type> {
        let (ty, name) = (self.place(place)?, place.root.label());
        match &self.scope[&place.root.symbol] {
            Binding { ty: PhraseType::Exp(..), .. } => {
                Err(Error(format!("`{name}` is written but is no acceptor")))
            }
            binding if binding.depth < self.depth => {
                Err(Error(format!("a parFor writes to `{name}`, and not through its own acceptor")))
            }
            _ => Ok(ty),
        }
    }

    fn place(&self, place: &Place) -> Result<Type> {
        let root = &place.root;
        let binding = self
            .scope
            .get(&root.symbol)
            .ok_or_else(|| Error(format!("`{}` is not in scope", root.label())))?;
        if binding.ty != readable(root) && binding.ty != PhraseType::var(&root.ty) {
            return Err(Error(format!(
                "`{}` is a {} but is used as a {}",
                root.label(),
                binding.ty,
                root.ty
            )));
        }
        for view in &place.views {
            if let View::Index(value) | View::Ring { first: value, .. } = view {
                self.index(value)?;
            }
        }
        place.try_ty().ok_or_else(|| Error(format!("the views of `{}` do not fit its type", root.label())))
    }

    fn index(&self, value: &Nat) -> Result<()> {
        let known = |symbol: &Symbol| {
            self.sizes.contains(symbol) || self.scope.get(symbol).is_some_and(|b| b.is_index)
        };
        match value.vars().iter().find(|symbol| !known(symbol)) {
            Some(symbol) => Err(Error(format!("`{symbol}` in `{value}` is neither a size nor an index"))),
            None => Ok(()),
        }
    }

    fn expect(&self, found: &Type, expected: &Type) -> Result<()> {
        if found.equals(expected, &self.facts) {
            Ok(())
        } else {
            Err(Error(format!("expected {expected}, found {found}")))
        }
    }

    fn declare(&mut self, var: &Var, ty: PhraseType) -> Result<()> {
        let is_index = matches!(ty, PhraseType::Exp(Type::Idx(_), _));
        match self.scope.insert(var.symbol.clone(), Binding { ty, depth: self.depth, is_index }) {
            Some(_) => Err(Error(format!("`{}` is declared inside itself", var.label()))),
            None => Ok(()),
        }
    }

    fn with(&mut self, var: &Var, ty: PhraseType, body: &Comm) -> Result<()> {
        self.declare(var, ty)?;
        self.comm(body)?;
        self.scope.remove(&var.symbol);
        Ok(())
    }
}

fn readable(var: &Var) -> PhraseType {
    PhraseType::Exp(var.ty.clone(), Access::Read)
}
