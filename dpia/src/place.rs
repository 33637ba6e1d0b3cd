//! Places: a variable seen through views. Written to, a place is an acceptor.

use std::collections::HashMap;

use rise::{Layout, Nat, Step, Symbol, Type, Var};

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub root: Var,
    pub views: Vec<View>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum View {
    Index(Nat),
    /// Component 0 or 1 of a pair.
    Field(usize),
    /// The array of shape `source` that `layout` turns into this one.
    Layout {
        layout: Layout,
        source: Vec<Nat>,
    },
    /// The array whose element `d` is element `(first + d) % slots` of this one.
    Ring {
        first: Nat,
        slots: Nat,
    },
    /// The same data, written past the caches.
    Streaming,
    /// The tile of a fragment. Only the definitions of the primitives on fragments look at it.
    Elements,
}

/// A place in terms of its root alone.
#[derive(Debug)]
pub(crate) struct Location {
    /// The first of the root's leaves that the place covers.
    pub leaf: usize,
    pub indices: Vec<Nat>,
    /// A write is cropped away unless none of these is negative.
    pub guards: Vec<Nat>,
}

/// What the slot of each enclosing `parFor` stands for.
#[derive(Default)]
pub(crate) struct Slots(HashMap<Symbol, Place>);

impl Place {
    pub fn of(root: &Var) -> Self {
        Self { root: root.clone(), views: Vec::new() }
    }

    #[must_use]
    pub fn through(&self, view: View) -> Self {
        let mut place = self.clone();
        place.views.push(view);
        place
    }

    #[must_use]
    pub fn at(&self, index: impl Into<Nat>) -> Self {
        self.through(View::Index(index.into()))
    }

    #[must_use]
    pub fn field(&self, which: usize) -> Self {
        self.through(View::Field(which))
    }

    /// The place that a nest with this layout and source shape fills in loop order.
    #[must_use]
    pub fn before(&self, layout: &Layout, source: &[Nat]) -> Self {
        if layout.is_identity() {
            return self.clone();
        }
        self.through(View::Layout { layout: layout.clone(), source: source[..layout.source_rank()].to_vec() })
    }

    /// The data type of a checked place.
    pub fn ty(&self) -> Type {
        self.try_ty().unwrap_or_else(|| panic!("the views do not fit: {self:?}"))
    }

    pub(crate) fn try_ty(&self) -> Option<Type> {
        self.views.iter().try_fold(self.root.ty.clone(), |ty, view| view.apply(&ty))
    }

    pub(crate) fn is_streaming(&self) -> bool {
        self.views.contains(&View::Streaming)
    }

    /// Whether a layout on the way drops elements.
    pub(crate) fn is_cropped(&self) -> bool {
        self.views.iter().any(|view| {
            let View::Layout { layout, source } = view else { return false };
            let count = |shape: &[Nat]| shape.iter().fold(Nat::from(1), |product, n| product * n);
            layout.steps().iter().any(|step| matches!(step, Step::Merge { .. } | Step::Overlap { .. }))
                && count(source) != count(&layout.shape(source))
        })
    }

    /// Resolves the views, for the element at `indices` in this place. That must not be an array.
    pub(crate) fn locate(&self, mut indices: Vec<Nat>) -> Location {
        let mut guards = Vec::new();
        for view in self.views.iter().rev() {
            match view {
                View::Index(index) => indices.insert(0, index.clone()),
                View::Layout { layout, source } => {
                    let (target, crops) = layout.target(source, &indices);
                    indices = target;
                    guards.extend(crops);
                }
                View::Ring { first, slots } => indices[0] = (first + &indices[0]) % slots,
                View::Field(_) | View::Streaming | View::Elements => {}
            }
        }
        let (mut leaf, mut ty) = (0, &self.root.ty);
        for which in self.fields() {
            let (first, second) =
                ty.element(ty.shape().len()).and_then(Type::as_tuple).expect("a checked place");
            (leaf, ty) = if which == 0 { (leaf, first) } else { (leaf + first.leaves().len(), second) };
        }
        Location { leaf, indices, guards }
    }

    /// The positions of the root's leaves that a component of the root covers.
    pub(crate) fn leaves(&self) -> std::ops::Range<usize> {
        let first = self.locate(Vec::new()).leaf;
        first..first + self.ty().leaves().len()
    }

    /// The guards that keep or drop all of this place at once.
    pub(crate) fn crop_guards(&self) -> Vec<Nat> {
        let inner: Vec<Symbol> = self.ty().shape().iter().map(|_| Symbol::fresh("_")).collect();
        let mut guards = self.locate(inner.iter().map(Nat::var).collect()).guards;
        guards.retain(|guard| !inner.iter().any(|symbol| guard.mentions(symbol)));
        guards
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = usize> {
        self.views.iter().filter_map(|view| if let View::Field(which) = view { Some(*which) } else { None })
    }

    pub(crate) fn redirect(&mut self, var: &Var, to: &Place) {
        if self.root.symbol == var.symbol {
            *self = Place { root: to.root.clone(), views: [to.views.as_slice(), &self.views].concat() };
        }
    }
}

impl View {
    fn apply(&self, ty: &Type) -> Option<Type> {
        Some(match self {
            View::Index(_) => ty.as_array()?.1.clone(),
            View::Field(which) => <[&Type; 2]>::from(ty.as_tuple()?).get(*which).copied()?.clone(),
            View::Layout { layout, source } => {
                Type::arrays(source, ty.element(layout.shape(source).len())?.clone())
            }
            View::Ring { .. } | View::Streaming => ty.clone(),
            View::Elements => {
                let Type::Fragment(_, tile) = ty else { return None };
                (**tile).clone()
            }
        })
    }
}

impl Slots {
    /// Records that `slot` is `out[index]`.
    pub fn enter(&mut self, slot: &Var, out: &Place, index: Nat) {
        self.0.insert(slot.symbol.clone(), self.resolve(out).at(index));
    }

    /// The same place, from a root that is no slot.
    pub fn resolve(&self, place: &Place) -> Place {
        let mut resolved = place.clone();
        if let Some(target) = self.0.get(&place.root.symbol) {
            resolved.redirect(&place.root, target);
        }
        resolved
    }
}
