//! What the variables of one inlining of a definition stand for.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Elaborated, Value};
use crate::checked::{Def, Static};
use crate::infer::{Substitution, Ty};
use crate::need::Need;
use crate::{Diagnostic, Nat, Span, Symbol};

#[derive(Clone)]
pub struct Env<'a> {
    pub def: &'a Def,
    /// The user's definitions from the entry down to here, each followed by a dot.
    pub path: Rc<str>,
    /// Inside the prelude, where the user's code called it.
    call_site: Option<Span>,
    statics: Rc<HashMap<Symbol, Static>>,
    values: Option<Rc<Link<'a>>>,
}

struct Link<'a> {
    symbol: Symbol,
    value: Value<'a>,
    outer: Option<Rc<Link<'a>>>,
}

impl<'a> Env<'a> {
    pub fn new(
        def: &'a Def,
        path: Rc<str>,
        call_site: Option<Span>,
        statics: HashMap<Symbol, Static>,
    ) -> Self {
        Self { def, path, call_site, statics: statics.into(), values: None }
    }

    pub fn with_value(&self, symbol: &Symbol, value: Value<'a>) -> Self {
        let link = Link { symbol: symbol.clone(), value, outer: self.values.clone() };
        Self { values: Some(link.into()), ..self.clone() }
    }

    pub fn with_static(&self, symbol: &Symbol, value: Static) -> Self {
        let mut env = self.clone();
        Rc::make_mut(&mut env.statics).insert(symbol.clone(), value);
        env
    }

    pub fn value(&self, symbol: &Symbol) -> Value<'a> {
        let mut links = std::iter::successors(self.values.as_deref(), |link| link.outer.as_deref());
        links.find(|link| link.symbol == *symbol).expect("inference resolved the name").value.clone()
    }

    /// The place in the user's source that is responsible for `span`.
    pub fn place<'s>(&'s self, span: &'s Span) -> &'s Span {
        self.call_site.as_ref().unwrap_or(span)
    }

    /// The label of a binder that is written `name` here.
    pub fn label(&self, name: &str) -> String {
        match name {
            _ if self.def.in_prelude => self.anonymous_label(name),
            _ if name.contains('.') => name.into(),
            _ => format!("{}{name}", self.path),
        }
    }

    /// A label that recalls `name` and names nothing.
    pub fn anonymous_label(&self, name: &str) -> String {
        format!("{}_{}", self.path, name.rsplit('.').next().unwrap_or(name).trim_start_matches('_'))
    }

    pub fn knows(&self, size: &Nat) -> bool {
        size.vars().iter().all(|var| self.statics.contains_key(var))
    }

    pub fn size(&self, size: &Nat, span: &Span) -> Elaborated<Nat> {
        if !self.knows(size) {
            return Err(Diagnostic::new("cannot infer a size here")
                .at(self.place(span))
                .help("add a type annotation"));
        }
        self.substituted(span, |statics| statics.size(size))
    }

    pub fn ty(&self, ty: &Ty, span: &Span) -> Elaborated<Ty> {
        self.substituted(span, |statics| statics.ty(ty))
    }

    pub fn need(&self, need: &Need, span: &Span) -> Elaborated<Need> {
        Ok(Need { left: self.size(&need.left, span)?, right: self.size(&need.right, span)?, ..need.clone() })
    }

    pub fn argument(&self, arg: &Static, span: &Span) -> Elaborated<Static> {
        Ok(match arg {
            Static::Size(size) => Static::Size(self.size(size, span)?),
            Static::Type(ty) => Static::Type(self.ty(ty, span)?),
            Static::Space(_) => arg.clone(),
            Static::SpaceVar(symbol) => self.statics[symbol].clone(),
        })
    }

    fn substituted<T>(
        &self,
        span: &Span,
        work: impl FnOnce(&mut Substitution<&dyn Fn(&Symbol) -> Option<Static>>) -> T,
    ) -> Elaborated<T> {
        let value = |symbol: &Symbol| self.statics.get(symbol).cloned();
        let mut substitution = Substitution::new(&value as &dyn Fn(&Symbol) -> Option<Static>);
        let result = work(&mut substitution);
        substitution.overflow.map_or(Ok(result), |error| Err(error(self.place(span))))
    }
}
