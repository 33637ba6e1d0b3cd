//! What a rule's variables stand for.

use std::ops::Range;

use melior::ir::{Attribute, Type};

use crate::attributes::{self, RESULT_GROUPS};
use crate::ir::{Ir, OpId, Value};

/// One value or type is a range of length one.
#[derive(Clone, PartialEq)]
pub enum Handle<'c> {
    Op(OpId),
    Attribute(Attribute<'c>),
    Values(Vec<Value>),
    Types(Vec<Type<'c>>),
}

/// The type of a variable in `pdl`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Op,
    Attribute,
    Value,
    Values,
    Type,
    Types,
}

impl Kind {
    pub fn of(ty: Type) -> Option<Self> {
        Some(match ty.to_string().as_str() {
            "!pdl.operation" => Self::Op,
            "!pdl.attribute" => Self::Attribute,
            "!pdl.value" => Self::Value,
            "!pdl.range<value>" => Self::Values,
            "!pdl.type" => Self::Type,
            "!pdl.range<type>" => Self::Types,
            _ => return None,
        })
    }

    pub fn is_range(self) -> bool {
        matches!(self, Self::Values | Self::Types)
    }
}

impl<'c> Handle<'c> {
    pub fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Types(types) => types.len(),
            Self::Op(_) | Self::Attribute(_) => 1,
        }
    }

    /// Whether it is of the right sort, whatever its length.
    pub fn is_like(&self, kind: Kind) -> bool {
        matches!(
            (self, kind),
            (Self::Op(_), Kind::Op)
                | (Self::Attribute(_), Kind::Attribute)
                | (Self::Values(_), Kind::Value | Kind::Values)
                | (Self::Types(_), Kind::Type | Kind::Types)
        )
    }

    pub fn fits(&self, kind: Kind) -> bool {
        self.is_like(kind) && (kind.is_range() || self.len() == 1)
    }

    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Values(values) => Self::Values(values[range].to_vec()),
            Self::Types(types) => Self::Types(types[range].to_vec()),
            Self::Op(_) | Self::Attribute(_) => self.clone(),
        }
    }

    /// One part for each variable. The first range takes what the single ones leave, and later ones are empty.
    pub fn spread(&self, kinds: &[Kind]) -> Option<Vec<Self>> {
        let singles = kinds.iter().filter(|kind| !kind.is_range()).count();
        let (mut spare, mut end) = (self.len().checked_sub(singles)?, 0);
        let mut part = |kind: &Kind| {
            let start = end;
            end += if kind.is_range() { std::mem::take(&mut spare) } else { 1 };
            self.slice(start..end)
        };
        let parts = kinds.iter().map(&mut part).collect();
        (spare == 0).then_some(parts)
    }

    /// An operation, or the one whose result a value is.
    pub fn op(&self, ir: &Ir<'c>) -> Result<Option<OpId>, String> {
        match self {
            Self::Op(op) => Ok(Some(*op)),
            Self::Values(values) => Ok(values.first().and_then(|value| ir.definer(*value))),
            _ => Err("an operation".into()),
        }
    }

    /// Values, or the results of an operation.
    pub fn values(&self, ir: &Ir<'c>) -> Result<Vec<Value>, String> {
        match self {
            Self::Op(op) => Ok(ir.op(*op).results.clone()),
            Self::Values(values) => Ok(values.clone()),
            _ => Err("values".into()),
        }
    }

    /// Types, or those of values or of an attribute.
    pub fn types(&self, ir: &Ir<'c>) -> Vec<Type<'c>> {
        match self {
            Self::Op(op) => ir.types(&ir.op(*op).results),
            Self::Attribute(attribute) => vec![melior::ir::AttributeLike::r#type(attribute)],
            Self::Values(values) => ir.types(values),
            Self::Types(types) => types.clone(),
        }
    }

    pub fn attribute(&self) -> Result<Attribute<'c>, String> {
        if let Self::Attribute(attribute) = self { Ok(*attribute) } else { Err("an attribute".into()) }
    }
}

/// All of some handles' values, in order.
pub fn all_values<'c>(handles: &[Handle<'c>], ir: &Ir<'c>) -> Result<Vec<Value>, String> {
    Ok(handles.iter().map(|handle| handle.values(ir)).collect::<Result<Vec<_>, _>>()?.concat())
}

/// What `pdl.results` means. Where an operation has no groups, the one that is asked for runs to the end.
pub fn result_group(ir: &Ir, op: OpId, group: Option<usize>) -> Option<Vec<Value>> {
    let (op, Some(group)) = (ir.op(op), group) else { return Some(ir.op(op).results.clone()) };
    match op.header.attribute(RESULT_GROUPS) {
        Some(sizes) => attributes::groups(sizes, &op.results)?.get(group).map(|values| values.to_vec()),
        None => op.results.get(group..).map(<[Value]>::to_vec),
    }
}
