//! Chooses names for variables. Where a label would capture or be captured, it gets a suffix such as
//! `'1`, which the parser leaves out of the label again.

use std::collections::HashMap;

use crate::infer::is_builtin;
use crate::syntax::{KEYWORDS, is_name_part, is_name_start};
use crate::{Node, Symbol, Term};

#[derive(Default)]
pub struct Names {
    of: HashMap<Symbol, String>,
    /// The variables that have had each name, the visible one last, and whether it may be shadowed.
    holders: HashMap<String, Vec<(Symbol, bool)>>,
    trail: Vec<String>,
}

impl Names {
    pub fn of(&self, symbol: &Symbol) -> String {
        self.of.get(symbol).cloned().unwrap_or_else(|| symbol.to_string())
    }

    /// Names a size or a parameter, which nothing will shadow.
    pub fn declare_free(&mut self, symbol: &Symbol) -> String {
        self.choose(symbol, None)
    }

    pub fn declare_free_in(&mut self, term: &Term) {
        let symbols = match term.node() {
            Node::Var(symbol) => vec![symbol.clone()],
            Node::Nat(value) => value.vars(),
            Node::Literal(_) => Vec::new(),
            Node::Lambda(binder) => return self.declare_free_in(&binder.body),
            Node::Prim(_, args) => return args.iter().for_each(|arg| self.declare_free_in(arg)),
        };
        for symbol in symbols {
            if symbol.de_bruijn_index().is_none() && !self.of.contains_key(&symbol) {
                self.declare_free(&symbol);
            }
        }
    }

    /// Names a variable that is bound in `body`.
    pub fn declare(&mut self, symbol: &Symbol, body: &Term) -> String {
        self.choose(symbol, Some(body))
    }

    /// A mark for [`Self::leave`].
    pub fn scope(&self) -> usize {
        self.trail.len()
    }

    pub fn leave(&mut self, scope: usize) {
        for name in self.trail.split_off(scope) {
            self.holders.get_mut(&name).map(Vec::pop);
        }
    }

    fn choose(&mut self, symbol: &Symbol, body: Option<&Term>) -> String {
        let is_free = |name: &String| match self.holders.get(name).and_then(|holders| holders.last()) {
            Some((holder, shadowable)) => *shadowable && body.is_some_and(|body| !body.mentions(holder)),
            None => !is_builtin(name) && !KEYWORDS.contains(&name.as_str()),
        };
        let stem = spellable(symbol.label());
        let mut candidates = std::iter::once(stem.clone()).chain((1usize..).map(|n| format!("{stem}'{n}")));
        let name = candidates.find(is_free).unwrap_or_default();
        self.holders.entry(name.clone()).or_default().push((symbol.clone(), body.is_some()));
        self.trail.push(name.clone());
        self.of.insert(symbol.clone(), name.clone());
        name
    }
}

/// The label as the name of a definition.
pub fn identifier(label: &str) -> String {
    spellable(label) + if KEYWORDS.contains(&label) { "'" } else { "" }
}

/// The label, with `_` for whatever cannot be part of a name.
fn spellable(label: &str) -> String {
    let segment = |segment: &str| match segment {
        "" => "_".into(),
        _ => segment.replace(|c| !is_name_part(c), "_"),
    };
    let name = label.split('.').map(segment).collect::<Vec<String>>().join(".");
    if name.starts_with(is_name_start) { name } else { format!("_{name}") }
}
