//! The loops and stages of a term, by name.

use std::fmt::Write;

use rise::{Fold, Loop, Mode, Nest, Prim, Reuse, Symbol, Tail, Term, Type};

use crate::labels::is_named;
use crate::terms::stored;

/// A loop or a stage, with those inside it.
#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub kind: Kind,
    pub inside: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Map(Loop),
    Fold(Loop),
    /// A named `let`. `reuse` is for a window that keeps rows from one iteration to the next.
    Stage {
        ty: Type,
        reuse: Option<Reuse>,
    },
}

/// The outermost loops and stages, in the order in which they run.
pub fn outline(term: &Term) -> Vec<Item> {
    let item = |over: Loop, kind: fn(Loop) -> Kind, inside| {
        vec![Item { name: over.name().into(), kind: kind(over), inside }]
    };
    if let Some(nest) = Nest::open(term) {
        return nest
            .loops
            .into_iter()
            .rfold(outline(&nest.body), |inside, over| item(over, Kind::Map, inside));
    }
    if let Some(fold) = Fold::open(term) {
        return [outline(&fold.init), item(fold.over, Kind::Fold, outline(&fold.step))].concat();
    }
    if let Some((var, value, body)) = term.as_let() {
        let mut items = outline(value);
        if is_named(var.label()) {
            let reuse = match stored(value).as_prim() {
                Some((Prim::Window { reuse, .. }, _)) => Some(*reuse),
                _ => None,
            };
            items = vec![Item {
                name: var.label().into(),
                kind: Kind::Stage { ty: var.ty, reuse },
                inside: items,
            }];
        }
        items.extend(outline(&body));
        return items;
    }
    // The two versions of a loop body with peeled borders are shown once.
    if let Some((Prim::If, [condition, then, otherwise])) = term.as_prim() {
        let [then, otherwise] = [then, otherwise].map(outline);
        let otherwise = if render(&then) == render(&otherwise) { Vec::new() } else { otherwise };
        return [outline(condition), then, otherwise].concat();
    }
    match term.open() {
        Some((_, body)) => outline(&body),
        None => term.as_prim().into_iter().flat_map(|(_, args)| args).flat_map(outline).collect(),
    }
}

/// Every item, outer ones first.
pub fn all_items(items: &[Item]) -> Vec<&Item> {
    items.iter().flat_map(|item| [item].into_iter().chain(all_items(&item.inside))).collect()
}

/// One line per loop and stage, indented by depth.
pub fn render(items: &[Item]) -> String {
    let mut text = String::new();
    items.iter().for_each(|item| item.render(0, &mut text));
    text
}

impl Item {
    pub fn as_loop(&self) -> Option<&Loop> {
        if let Kind::Map(over) | Kind::Fold(over) = &self.kind { Some(over) } else { None }
    }

    /// The maps that are each all that is inside the one before, starting inside this item.
    pub fn own_maps(&self) -> impl Iterator<Item = &Loop> {
        fn only_map(item: &Item) -> Option<&Item> {
            if let [inner @ Item { kind: Kind::Map(_), .. }] = item.inside.as_slice() {
                Some(inner)
            } else {
                None
            }
        }
        std::iter::successors(only_map(self), |item| only_map(item)).filter_map(Item::as_loop)
    }

    fn render(&self, depth: usize, text: &mut String) {
        let line = match &self.kind {
            Kind::Stage { ty, reuse } => {
                let kind = match reuse {
                    None => "let",
                    Some(Reuse::Circular) => "slide",
                    Some(Reuse::Rotate) => "rotate",
                };
                format!("{kind} {}: {ty}", self.name)
            }
            Kind::Map(over) | Kind::Fold(over) => {
                let mode = match over.schedule.mode {
                    Mode::Sequential => "".into(),
                    Mode::Unrolled => " unrolled".into(),
                    Mode::Vector => " vectorised".into(),
                    Mode::Parallel => " parallel".into(),
                    Mode::Npu(unit) => format!(" {}", unit.name()),
                    Mode::Gpu(level) => format!(" {}", level.name()),
                };
                let kind = if matches!(self.kind, Kind::Map(_)) { "for" } else { "fold" };
                let tail = if over.schedule.tail == Tail::Peel { " peeled" } else { "" };
                format!("{kind} {} < {}{mode}{tail}", self.name, over.extent())
            }
        };
        let _ = writeln!(text, "{:indent$}{line}", "", indent = 2 * depth);
        self.inside.iter().for_each(|item| item.render(depth + 1, text));
    }
}

/// The names of the loops around each innermost body, outermost first.
pub(crate) fn loop_paths(term: &Term) -> Vec<Vec<String>> {
    fn paths(item: &Item) -> Vec<Vec<String>> {
        let mut paths: Vec<_> = item.inside.iter().flat_map(paths).collect();
        if item.as_loop().is_some() {
            paths.resize(paths.len().max(1), Vec::new());
            paths.iter_mut().for_each(|path| path.insert(0, item.name.clone()));
        }
        paths
    }
    outline(term).iter().flat_map(paths).collect()
}

pub(crate) fn has_stage(term: &Term, name: &str) -> bool {
    all_items(&outline(term)).iter().any(|item| item.name == name && item.as_loop().is_none())
}

/// Who reads the variable, in words: the first stage that does, or else the result.
pub(crate) fn reader_of(term: &Term, symbol: &Symbol) -> Option<String> {
    fn stage(term: &Term, symbol: &Symbol) -> Option<String> {
        match (term.as_let(), term.open()) {
            _ if !term.mentions(symbol) => None,
            (Some((var, value, _)), _) if is_named(var.label()) && value.mentions(symbol) => {
                Some(format!("`{}`", var.label()))
            }
            (_, Some((_, body))) => stage(&body, symbol),
            _ => term.as_prim()?.1.iter().find_map(|arg| stage(arg, symbol)),
        }
    }
    term.mentions(symbol).then(|| stage(term, symbol).unwrap_or("the result".into()))
}
