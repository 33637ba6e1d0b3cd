//! The names of loops and stages, which strategies use.
//!
//! A label whose last part starts with `_` is only a hint. [`name_all`] turns hints into names that
//! are unique in the program. After that, loops share a name only if they are copies of one loop.

use std::collections::HashSet;

use rise::{Fold, Loop, Nat, Nest, Prim, Term, Var};

const NEW: &str = "_new";

/// Whether the label is a name, and not just a hint.
pub fn is_named(label: &str) -> bool {
    !parts(label).1.starts_with('_')
}

/// The label of a stage that a rule makes. It counts as a name, and [`name_all`] makes it unique.
pub(crate) fn new_stage(name: &str) -> String {
    joined(NEW, name)
}

pub(crate) fn is_new_stage(label: &str) -> bool {
    parts(label).0 == NEW
}

/// The call path of a label, and its last part.
fn parts(label: &str) -> (&str, &str) {
    label.rsplit_once('.').unwrap_or(("", label))
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// A loop that will be named after `binder` if that has a name, and else after its extent.
pub(crate) fn hinted_loop(binder: &str, extent: &Nat, fallback: &str) -> Loop {
    let (path, last) = parts(binder);
    let hint = if is_named(binder) { last.into() } else { size_name(extent, fallback) };
    Loop::new(&joined(path, &format!("_{hint}")), extent)
}

/// A hint with the call path of `binder`, but not its name.
pub(crate) fn unnamed(binder: &str) -> String {
    joined(parts(binder).0, "_")
}

/// The size variables of an extent, run together.
pub(crate) fn size_name(extent: &Nat, fallback: &str) -> String {
    let name: String = extent.vars().iter().map(|symbol| symbol.label()).collect();
    if name.is_empty() { fallback.into() } else { name }
}

/// The names of the loops that are inside no other.
pub(crate) fn outermost_loops(term: &Term) -> Vec<String> {
    let first_label = |function: &Term| function.labels().next().map(String::from);
    match term.as_prim() {
        Some((Prim::Nest(schedules, _), [body])) if !schedules.is_empty() => {
            first_label(body).into_iter().collect()
        }
        Some((Prim::Fold(..) | Prim::FoldAll(..), [init, step])) => {
            first_label(step).into_iter().chain(outermost_loops(init)).collect()
        }
        Some((_, args)) => args.iter().flat_map(outermost_loops).collect(),
        None => term.open().map_or(Vec::new(), |(_, body)| outermost_loops(&body)),
    }
}

/// Gives out names that differ from each other and from all that a term has.
pub(crate) struct Namer<'t> {
    term: &'t Term,
    taken: HashSet<String>,
    /// The innermost stage around the term that is being named.
    owner: String,
}

impl<'t> Namer<'t> {
    pub fn new(term: &'t Term) -> Self {
        Self { term, taken: HashSet::new(), owner: String::new() }
    }

    /// `wanted`, or else `wanted2`, `wanted3` and so on.
    pub fn unique(&mut self, wanted: &str) -> String {
        let mut candidates =
            (1..).map(|count| if count == 1 { wanted.into() } else { format!("{wanted}{count}") });
        candidates.find(|name| !self.term.binds(name) && self.taken.insert(name.clone())).unwrap_or_default()
    }

    fn rename(&mut self, term: &Term, stage: &str) -> Term {
        if let Some((var, value, body)) = term.as_let() {
            let is_stage = outermost_loops(value).iter().any(|name| !is_named(name));
            let name = match is_named(var.label()) {
                true if is_new_stage(var.label()) => self.unique(&joined(&self.owner, parts(var.label()).1)),
                true if is_stage && !self.taken.insert(var.label().into()) => self.unique(var.label()),
                false if is_stage && var.ty.holds_array() => self.unique(&stage_hint(&var, value, stage)),
                _ => var.label().into(),
            };
            let owner = if is_named(&name) { name.clone() } else { self.owner.clone() };
            let outer = std::mem::replace(&mut self.owner, owner);
            let value = self.rename(value, if is_stage && is_named(&name) { &name } else { stage });
            self.owner = outer;
            return Term::prim(
                Prim::Let,
                [value, Term::labelled_lambda(name, &var, self.rename(&body, stage))],
            );
        }
        if let Some(mut nest) = Nest::open(term) {
            nest.loops.iter_mut().for_each(|over| self.name_loop(over, stage));
            return Nest { body: self.rename(&nest.body, stage), ..nest }.close();
        }
        if let Some(mut fold) = Fold::open(term) {
            self.name_loop(&mut fold.over, stage);
            return Fold {
                init: self.rename(&fold.init, stage),
                step: self.rename(&fold.step, stage),
                ..fold
            }
            .close();
        }
        term.map_children(|child, _| self.rename(child, stage))
    }

    fn name_loop(&mut self, over: &mut Loop, stage: &str) {
        if !is_named(over.name()) {
            let (path, hint) = parts(over.name());
            let hint =
                Some(hint.trim_start_matches('_')).filter(|hint| hint.starts_with(char::is_alphabetic));
            let wanted = joined(if stage.is_empty() { path } else { stage }, hint.unwrap_or("i"));
            over.var.symbol = over.var.symbol.relabelled(self.unique(&wanted));
        }
    }
}

/// Names every loop and stage that has only a hint.
pub(crate) fn name_all(term: &Term) -> Term {
    Namer::new(term).rename(term, "")
}

/// A stage with no name is called after the definition that computes it.
fn stage_hint(var: &Var, value: &Term, enclosing: &str) -> String {
    let first_loop = value.as_prim().and_then(|(_, args)| args.last()?.labels().next());
    let mut paths = first_loop.into_iter().chain([var.label()]).map(|label| parts(label).0);
    paths
        .find(|path| !path.is_empty() && *path != enclosing)
        .map_or_else(|| joined(enclosing, "stage"), String::from)
}
