//! Types during inference. Unlike core types they have unknowns and dependent functions.

use std::fmt;
use std::sync::Arc;

use super::Class;
use crate::checked::Static;
use crate::need::Need;
use crate::{Diagnostic, Nat, Role, ScalarType, Span, Symbol, Type, limits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(ScalarType),
    Idx(Nat),
    Array(Nat, Arc<Ty>),
    Vec(Nat, Arc<Ty>),
    Fragment(Role, Arc<Ty>),
    Tuple(Arc<Ty>, Arc<Ty>),
    Function(Arc<Ty>, Arc<Ty>),
    Dependent(Arc<Dependent>),
    /// A parameter, or an unknown.
    Var(Symbol),
}

/// `(param: kind) -> result`
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Dependent {
    pub param: Symbol,
    pub kind: Kind,
    /// What the argument must satisfy.
    pub requirements: Vec<Requirement>,
    pub result: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Size,
    Data,
    Space,
    /// Data or a function. Only inference makes parameters of this kind.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    Size(Need),
    Class(Class, Ty),
    /// See [`super::Goal::Lanewise`].
    Lanewise {
        operand: Ty,
        scalar: Ty,
        result: Ty,
    },
}

/// Replaces variables, within the limits on types and sizes.
pub struct Substitution<F> {
    value: F,
    /// Whether the replacements are themselves searched for variables.
    transitive: bool,
    nodes: usize,
    /// Set once a limit is passed. The results are then meaningless.
    pub overflow: Option<fn(&Span) -> Diagnostic>,
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(ScalarType::Bool);
    pub const I64: Ty = Ty::Scalar(ScalarType::I64);

    pub fn array(length: impl Into<Nat>, element: &Ty) -> Self {
        Ty::Array(length.into(), element.clone().into())
    }

    pub fn tuple(first: &Ty, second: &Ty) -> Self {
        Ty::Tuple(first.clone().into(), second.clone().into())
    }

    /// A curried function.
    pub fn function(params: &[Ty], result: &Ty) -> Self {
        params.iter().rfold(result.clone(), |result, param| Ty::Function(param.clone().into(), result.into()))
    }

    pub fn dependent(param: &Symbol, kind: Kind, requirements: Vec<Requirement>, result: Ty) -> Self {
        Ty::Dependent(Dependent { param: param.clone(), kind, requirements, result }.into())
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Ty::Function(..) | Ty::Dependent(_))
    }

    /// The free variables from left to right, with repeats.
    pub fn vars(&self) -> Vec<Symbol> {
        match self {
            Ty::Scalar(_) => Vec::new(),
            Ty::Idx(n) => n.vars(),
            Ty::Fragment(_, tile) => tile.vars(),
            Ty::Array(n, element) | Ty::Vec(n, element) => [n.vars(), element.vars()].concat(),
            Ty::Tuple(a, b) | Ty::Function(a, b) => [a.vars(), b.vars()].concat(),
            Ty::Dependent(inner) => {
                inner.result.vars().into_iter().filter(|var| *var != inner.param).collect()
            }
            Ty::Var(symbol) => vec![symbol.clone()],
        }
    }

    fn rank(&self) -> usize {
        if let Ty::Array(_, element) = self { 1 + element.rank() } else { 0 }
    }

    fn nodes(&self) -> usize {
        match self {
            Ty::Scalar(_) | Ty::Idx(_) | Ty::Var(_) => 1,
            Ty::Array(_, element) | Ty::Vec(_, element) | Ty::Fragment(_, element) => 1 + element.nodes(),
            Ty::Tuple(a, b) | Ty::Function(a, b) => 1 + a.nodes() + b.nodes(),
            Ty::Dependent(inner) => 1 + inner.result.nodes(),
        }
    }

    /// The core type, unless it holds a dependent function.
    pub fn to_core(&self) -> Option<Type> {
        Some(match self {
            Ty::Scalar(scalar) => Type::Scalar(*scalar),
            Ty::Idx(n) => Type::Idx(n.clone()),
            Ty::Array(n, element) => Type::array(n, element.to_core()?),
            Ty::Vec(n, element) => Type::Vec(n.clone(), element.to_core()?.into()),
            Ty::Fragment(role, tile) => Type::Fragment(*role, tile.to_core()?.into()),
            Ty::Tuple(a, b) => Type::tuple(a.to_core()?, b.to_core()?),
            Ty::Function(a, b) => Type::function(a.to_core()?, b.to_core()?),
            Ty::Dependent(_) => return None,
            Ty::Var(symbol) => Type::Var(symbol.clone()),
        })
    }
}

impl Requirement {
    pub fn vars(&self) -> Vec<Symbol> {
        match self {
            Requirement::Size(need) => [need.left.vars(), need.right.vars()].concat(),
            Requirement::Class(Class::HoldsIndex(n), ty) => [n.vars(), ty.vars()].concat(),
            Requirement::Class(Class::BitcastTo(to), ty) => [to.vars(), ty.vars()].concat(),
            Requirement::Class(_, ty) => ty.vars(),
            Requirement::Lanewise { operand, scalar, result } => {
                [operand.vars(), scalar.vars(), result.vars()].concat()
            }
        }
    }
}

impl Static {
    /// The variable as an argument.
    pub fn var(symbol: &Symbol, kind: Kind) -> Self {
        match kind {
            Kind::Size => Static::Size(Nat::var(symbol)),
            Kind::Data | Kind::Any => Static::Type(Ty::Var(symbol.clone())),
            Kind::Space => Static::SpaceVar(symbol.clone()),
        }
    }
}

impl<F: FnMut(&Symbol) -> Option<Static>> Substitution<F> {
    pub fn new(value: F) -> Self {
        Self { value, transitive: false, nodes: 0, overflow: None }
    }

    pub fn transitive(value: F) -> Self {
        Self { transitive: true, ..Self::new(value) }
    }

    pub fn size(&mut self, size: &Nat) -> Nat {
        if self.overflow.is_some() {
            return size.clone();
        }
        let result = limits::bounded_substitute(size, &mut |symbol| match (self.value)(symbol)? {
            Static::Size(value) if self.transitive && self.count() => Some(self.size(&value)),
            Static::Size(value) => Some(value),
            _ => None,
        });
        result.unwrap_or_else(|| {
            self.overflow = Some(limits::size_too_large);
            size.clone()
        })
    }

    pub fn ty(&mut self, ty: &Ty) -> Ty {
        if !matches!(ty, Ty::Var(_)) && !self.count() {
            return Ty::BOOL;
        }
        match ty {
            Ty::Scalar(_) => ty.clone(),
            Ty::Idx(n) => Ty::Idx(self.size(n)),
            Ty::Array(n, element) => {
                let array = Ty::Array(self.size(n), self.ty(element).into());
                if array.rank() > limits::RANK {
                    self.overflow.get_or_insert(limits::too_many_dimensions);
                }
                array
            }
            Ty::Vec(n, element) => Ty::Vec(self.size(n), self.ty(element).into()),
            Ty::Fragment(role, tile) => Ty::Fragment(*role, self.ty(tile).into()),
            Ty::Tuple(a, b) => Ty::Tuple(self.ty(a).into(), self.ty(b).into()),
            Ty::Function(a, b) => Ty::Function(self.ty(a).into(), self.ty(b).into()),
            Ty::Dependent(inner) => {
                let requirements = inner.requirements.iter().map(|each| self.requirement(each)).collect();
                Ty::dependent(&inner.param, inner.kind, requirements, self.ty(&inner.result))
            }
            Ty::Var(symbol) => match (self.value)(symbol) {
                Some(Static::Type(value)) if self.transitive => self.ty(&value),
                Some(Static::Type(value)) => {
                    self.nodes += value.nodes();
                    if self.count() { value } else { Ty::BOOL }
                }
                _ => ty.clone(),
            },
        }
    }

    pub fn requirement(&mut self, requirement: &Requirement) -> Requirement {
        // Each is measured apart: their number says nothing about the size of the type that has them.
        let nodes = std::mem::take(&mut self.nodes);
        let result = match requirement {
            Requirement::Size(need) => Requirement::Size(need.map(&mut |size| self.size(size))),
            Requirement::Class(class, ty) => {
                let class = match class {
                    Class::HoldsIndex(n) => Class::HoldsIndex(self.size(n)),
                    Class::BitcastTo(to) => Class::BitcastTo(self.ty(to)),
                    _ => class.clone(),
                };
                Requirement::Class(class, self.ty(ty))
            }
            Requirement::Lanewise { operand, scalar, result } => Requirement::Lanewise {
                operand: self.ty(operand),
                scalar: self.ty(scalar),
                result: self.ty(result),
            },
        };
        self.nodes = nodes;
        result
    }

    fn count(&mut self) -> bool {
        self.nodes += 1;
        if self.nodes > limits::TYPE_NODES {
            self.overflow.get_or_insert(limits::type_too_large);
        }
        self.overflow.is_none()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Kind::Size => "Nat",
            Kind::Data | Kind::Any => "DataType",
            Kind::Space => "AddrSp",
        })
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.to_core()) {
            (Ty::Dependent(inner), _) => write!(f, "({}: {}) -> {}", inner.param, inner.kind, inner.result),
            (Ty::Function(from, to), _) if from.is_function() => write!(f, "({from}) -> {to}"),
            (Ty::Function(from, to), _) => write!(f, "{from} -> {to}"),
            (_, Some(data)) => write!(f, "{data}"),
            (_, None) => f.write_str("_"),
        }
    }
}
