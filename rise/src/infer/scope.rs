//! What names mean.

use std::collections::HashMap;
use std::sync::Arc;

use super::primitives::{self, Builtin};
use super::{Checker, Kind, Ty};
use crate::checked::Def;
use crate::syntax::{self, Item};
use crate::{Diagnostic, Span, Symbol};

/// Where a definition stands.
pub struct Context<'a> {
    pub visible: &'a HashMap<String, Arc<Def>>,
    /// The rest of its file.
    pub later: &'a [Item],
    pub in_prelude: bool,
    pub is_rule: bool,
}

#[derive(Clone)]
pub enum Binding {
    Value(Symbol, Ty),
    Static(Symbol, Kind),
    /// A name that `let` gave to a size.
    Size(crate::Nat),
    Def(Arc<Def>),
    Builtin(Builtin),
}

impl Checker<'_> {
    pub(super) fn lookup(&self, name: &str) -> Option<Binding> {
        let local = self.locals.get(name).and_then(|meanings| meanings.last().cloned());
        local
            .or_else(|| self.context.visible.get(name).cloned().map(Binding::Def))
            .or_else(|| primitives::named(name).map(Binding::Builtin))
    }

    /// In an annotation no value can be meant, so `w: Array[h, w, f32]` does not hide the size `w`.
    pub(super) fn lookup_in_annotation(&self, name: &str) -> Option<Binding> {
        let mut locals = self.locals.get(name).into_iter().flatten();
        let local = locals.rfind(|binding| !matches!(binding, Binding::Value(..))).cloned();
        let builtin = || primitives::named(name).map(Binding::Builtin);
        local.or_else(builtin).or_else(|| self.lookup(name))
    }

    /// The built-in that the expression names, if it is a name and nothing shadows it.
    pub(super) fn builtin(&self, expr: &syntax::Expr) -> Option<Builtin> {
        if let Binding::Builtin(builtin) = self.lookup(expr.as_name()?)? { Some(builtin) } else { None }
    }

    pub(super) fn bind(&mut self, name: &str, binding: Binding) {
        self.locals.entry(name.into()).or_default().push(binding);
        self.trail.push(name.into());
    }

    pub(super) fn bind_static(&mut self, name: &str, kind: Kind) -> Symbol {
        let symbol = Symbol::fresh(syntax::label_of(name));
        self.bind(name, Binding::Static(symbol.clone(), kind));
        symbol
    }

    /// Forgets the names that were bound since the trail had this length.
    pub(super) fn unbind_to(&mut self, length: usize) {
        for name in self.trail.split_off(length) {
            self.locals.get_mut(&name).map(Vec::pop);
        }
    }

    pub(super) fn unknown_name(&self, what: &str, name: &str, span: &Span) -> Diagnostic {
        let error = Diagnostic::new(format!("unknown {what} `{name}`")).at(span);
        if what == "name" && (name == self.name || self.being_defined.iter().any(|own| own == name)) {
            return error.help("there is no recursion: loop with `map`, `reduce`, `iterate` or `while`");
        }
        if self.context.later.iter().any(|item| matches!(item, Item::Def(def) if def.name == name)) {
            return error.help(format!("a definition sees only those before it, so move `{name}` up"));
        }
        if name.split_once('.').is_some_and(|(first, _)| self.lookup(first).is_some()) {
            return error
                .help("a dot is part of a name; `fst` and `snd` take a pair apart, and `xs |> f` applies a function");
        }
        if what == "name" && ["len", "length", "size", "shape"].contains(&name) {
            return error
                .help("a length is a size in the type: for `xs: Array[n, f32]`, write `cast(i64, n)`");
        }
        let builtins = primitives::names();
        let names = self.trail.iter().chain(self.context.visible.keys()).chain(&builtins);
        let fits = |candidate: &&String| match self.lookup_in_annotation(candidate) {
            Some(Binding::Static(_, Kind::Data) | Binding::Builtin(Builtin::Scalar(_))) => what != "size",
            Some(Binding::Static(..) | Binding::Size(_)) => what != "type",
            _ => what == "name",
        };
        let error = error.suggest(name, names.filter(fits));
        match what {
            "size" => error.help(format!("to declare it, write `{}{{{name}}}(...)`", self.name)),
            "type" => error.note(
                "the scalar types are `bool`, `i8` to `i64`, `u8` to `u64`, `f16`, `bf16`, `f32` and `f64`",
            ),
            _ => error,
        }
    }
}
