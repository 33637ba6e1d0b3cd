//! The dialect's types. A size is a string in RISE's syntax, in canonical form.

use std::collections::HashMap;
use std::fmt;

use rise::{ScalarType, Symbol, Type};

use crate::text::{list, quoted};

/// A type or a size of the dialect, or a constraint on one.
#[derive(Clone, PartialEq)]
pub enum Form {
    /// A built-in type or a string, as MLIR spells it.
    Exactly(String),
    /// `!rise.name<parameters>`
    Rise(&'static str, Vec<Form>),
    Any,
    AnyString,
    OneOf(Vec<Form>),
    /// The same at each place where an operation has this name.
    Named(String, Box<Form>),
}

/// What each name stands for in one use of an operation.
pub type Bindings = HashMap<String, Form>;

/// Each type's name in the dialect and in RISE, and the names of its parameters.
pub const TYPES: [(&str, &str, &[&str]); 6] = [
    ("idx", "Idx", &["size"]),
    ("array", "Array", &["size", "element"]),
    ("vec", "Vec", &["size", "lane"]),
    ("tuple", "Tuple", &["first", "second"]),
    ("fragment", "Fragment", &["role", "rows", "columns", "lane"]),
    ("fun", "", &["from", "to"]),
];

impl Form {
    /// `size` and `var` give the forms of the sizes and of the type variables.
    pub fn of(ty: &Type, size: &impl Fn(&rise::Nat) -> Form, var: &impl Fn(&Symbol) -> Form) -> Self {
        let inner = |ty: &Type| Self::of(ty, size, var);
        match ty {
            Type::Scalar(scalar) => Self::scalar(*scalar),
            Type::Idx(n) => Form::Rise("idx", vec![size(n)]),
            Type::Array(n, element) => Form::Rise("array", vec![size(n), inner(element)]),
            Type::Vec(n, lane) => Form::Rise("vec", vec![size(n), inner(lane)]),
            Type::Tuple(first, second) => Form::Rise("tuple", vec![inner(first), inner(second)]),
            Type::Function(from, to) => Form::function(inner(from), inner(to)),
            Type::Fragment(role, tile) => {
                let mut parameters = vec![Form::string(&role.to_string())];
                parameters.extend(tile.shape().iter().take(2).map(size).chain(tile.element(2).map(inner)));
                Form::Rise("fragment", parameters)
            }
            Type::Var(symbol) => var(symbol),
        }
    }

    pub fn scalar(scalar: ScalarType) -> Self {
        Form::Exactly(match scalar {
            ScalarType::Bool => "i1".into(),
            _ => scalar.to_string().replace('u', "ui"),
        })
    }

    pub fn scalars(admits: impl Fn(ScalarType) -> bool) -> Self {
        Form::OneOf(ScalarType::ALL.into_iter().filter(|scalar| admits(*scalar)).map(Self::scalar).collect())
    }

    pub fn string(text: &str) -> Self {
        Form::Exactly(quoted(text))
    }

    pub fn function(from: Form, to: Form) -> Self {
        Form::Rise("fun", vec![from, to])
    }

    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Form::Named(name.into(), self.into())
    }

    /// `actual`, with each part that this constraint names spelt as it was where the name came first.
    pub fn conform(&self, actual: &Form, bindings: &mut Bindings) -> Form {
        match (self, actual) {
            (Form::Named(name, _), _) if let Some(bound) = bindings.get(name) => bound.clone(),
            (Form::Named(name, constraint), _) => {
                let form = constraint.conform(actual, bindings);
                bindings.insert(name.clone(), form.clone());
                form
            }
            (Form::Rise(name, constraints), Form::Rise(own, parts)) if name == own => Form::Rise(
                name,
                constraints.iter().zip(parts).map(|(each, part)| each.conform(part, bindings)).collect(),
            ),
            (Form::OneOf(choices), Form::Rise(own, _)) => {
                let choice =
                    choices.iter().find(|choice| matches!(choice, Form::Rise(name, _) if name == own));
                choice.map_or(actual.clone(), |choice| choice.conform(actual, bindings))
            }
            _ => actual.clone(),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Form::Exactly(text) => f.write_str(text),
            Form::Rise(name, parameters) => write!(f, "!rise.{name}<{}>", list(parameters, Form::to_string)),
            _ => f.write_str("?"),
        }
    }
}

/// The RISE source for a type that MLIR has printed, if RISE has that type.
pub fn to_source(printed: &str) -> Option<String> {
    let mut rest = printed;
    take_source(&mut rest).filter(|_| rest.is_empty())
}

pub fn scalar_named(printed: &str) -> Option<ScalarType> {
    ScalarType::ALL.into_iter().find(|scalar| Form::scalar(*scalar).to_string() == printed)
}

fn take_source(rest: &mut &str) -> Option<String> {
    if let Some(string) = rest.strip_prefix('"') {
        let size;
        (size, *rest) = string.split_once('"')?;
        return crate::entry::fragment_of(size);
    }
    let word;
    (word, *rest) = rest.split_at(rest.find(['<', ',', '>']).unwrap_or(rest.len()));
    let Some(name) = word.strip_prefix("!rise.") else {
        return scalar_named(word).map(|scalar| scalar.to_string());
    };
    let (_, in_rise, parameters) = TYPES.iter().find(|(own, ..)| *own == name)?;
    let mut parts = Vec::new();
    for _ in *parameters {
        *rest = rest.strip_prefix(if parts.is_empty() { '<' } else { ',' })?.trim_start();
        parts.push(take_source(rest)?);
    }
    *rest = rest.strip_prefix('>')?;
    Some(if name == "fun" {
        format!("({})", parts.join(" -> "))
    } else {
        format!("{in_rise}[{}]", parts.join(", "))
    })
}
