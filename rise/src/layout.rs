//! Write layouts: where in its result a nest puts what each iteration computes.

use crate::Nat;

/// A sequence of reshaping steps, from a nest's loops (followed by its body's own dimensions) to
/// the dimensions of its result. Each element of the result comes from one position (or from several
/// that agree), so iterations never conflict. Permutations stand before merges, and never two in a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Dimension `d` of the result is dimension `order[d]`. Later dimensions stay.
    Permute(Vec<usize>),
    /// Joins dimensions `dim` and `dim + 1` and keeps the first `extent` elements.
    Merge { dim: usize, extent: Nat },
    /// Like `Merge`, but a row that would reach past `extent` is moved back so that it ends there.
    /// Where two rows then overlap they must agree, or the element is unspecified.
    Overlap { dim: usize, extent: Nat },
    /// Cuts dimension `dim` into `outer` rows of length `inner`.
    Split { dim: usize, outer: Nat, inner: Nat },
}

impl Layout {
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        let mut layout = Self::default();
        steps.into_iter().for_each(|step| layout.push(step));
        layout
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn is_identity(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether each permutation is one. The methods that take a shape require this.
    pub(crate) fn is_well_formed(&self) -> bool {
        self.0.iter().all(|step| !matches!(step, Step::Permute(order) if !is_permutation(order)))
    }

    /// Whether two iterations may write the same element.
    pub fn overlaps(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Overlap { .. }))
    }

    /// This layout, then `next`.
    #[must_use]
    pub fn then(&self, next: &Layout) -> Self {
        Self::new(self.0.iter().chain(&next.0).cloned())
    }

    /// The same steps under `count` further leading dimensions.
    #[must_use]
    pub fn under(&self, count: usize) -> Self {
        Self::new(self.0.iter().cloned().map(|mut step| {
            match &mut step {
                Step::Permute(order) => *order = (0..count).chain(order.iter().map(|d| d + count)).collect(),
                Step::Merge { dim, .. } | Step::Overlap { dim, .. } | Step::Split { dim, .. } => {
                    *dim += count
                }
            }
            step
        }))
    }

    /// The layout of each row, if the steps leave the first dimension alone.
    pub fn of_rows(&self) -> Option<Self> {
        let steps = self.0.iter().cloned().map(|mut step| {
            match &mut step {
                Step::Permute(order) if order[0] == 0 => *order = order[1..].iter().map(|d| d - 1).collect(),
                Step::Merge { dim, .. } | Step::Overlap { dim, .. } | Step::Split { dim, .. } if *dim > 0 => {
                    *dim -= 1
                }
                _ => return None,
            }
            Some(step)
        });
        steps.collect::<Option<Vec<_>>>().map(Self::new)
    }

    #[must_use]
    pub fn map_sizes(&self, size: &impl Fn(&Nat) -> Nat) -> Self {
        Self::new(self.0.iter().map(|step| match step {
            Step::Permute(_) => step.clone(),
            Step::Merge { dim, extent } => Step::Merge { dim: *dim, extent: size(extent) },
            Step::Overlap { dim, extent } => Step::Overlap { dim: *dim, extent: size(extent) },
            Step::Split { dim, outer, inner } => {
                Step::Split { dim: *dim, outer: size(outer), inner: size(inner) }
            }
        }))
    }

    /// How many leading dimensions of the source the steps touch.
    pub fn source_rank(&self) -> usize {
        self.0.iter().rfold(0, |rank, step| match step {
            Step::Permute(order) => rank.max(order.len()),
            Step::Merge { dim, .. } | Step::Overlap { dim, .. } => rank.max(dim + 1) + 1,
            Step::Split { dim, .. } => rank.max(dim + 2) - 1,
        })
    }

    /// The result's shape, for a source of at least [`Self::source_rank`] dimensions.
    pub fn shape(&self, source: &[Nat]) -> Vec<Nat> {
        self.0.iter().fold(source.to_vec(), |shape, step| step.shape(&shape))
    }

    /// What must not be negative for the steps to fit a source of this shape.
    pub fn conditions(&self, source: &[Nat]) -> Vec<Nat> {
        let mut conditions = Vec::new();
        for (step, shape) in self.stages(source) {
            match step {
                Step::Permute(_) => {}
                Step::Merge { dim, extent } | Step::Overlap { dim, extent } => {
                    conditions.extend([extent.clone(), &shape[*dim] * &shape[dim + 1] - extent]);
                }
                Step::Split { dim, outer, inner } => {
                    let gap = outer * inner - &shape[*dim];
                    conditions.extend([outer.clone(), inner.clone(), -&gap, gap]);
                }
            }
        }
        conditions
    }

    /// Where the source's element at `position` goes, and what must not be negative for it to be kept.
    pub fn target(&self, source: &[Nat], position: &[Nat]) -> (Vec<Nat>, Vec<Nat>) {
        let (mut at, mut guards) = (position.to_vec(), Vec::new());
        for (step, shape) in self.stages(source) {
            match step {
                Step::Permute(order) => at = permuted(&at, order),
                Step::Merge { dim, extent } => {
                    at[*dim] = at.remove(dim + 1) + &at[*dim] * &shape[dim + 1];
                    if *extent != &shape[*dim] * &shape[dim + 1] {
                        guards.push(extent - 1 - &at[*dim]);
                    }
                }
                Step::Overlap { dim, extent } => {
                    at[*dim] = at.remove(dim + 1) + shifted_start(&at[*dim], &shape[dim + 1], extent);
                    guards.push(extent - 1 - &at[*dim]);
                }
                Step::Split { dim, inner, .. } => cut(&mut at, *dim, inner),
            }
        }
        (at, guards)
    }

    /// The position in the source that the result's element at `index` comes from.
    pub fn origin(&self, source: &[Nat], index: &[Nat]) -> Vec<Nat> {
        let mut at = index.to_vec();
        for (step, shape) in self.stages(source).into_iter().rev() {
            match step {
                Step::Permute(order) => {
                    let after = at.clone();
                    order.iter().zip(after).for_each(|(from, value)| at[*from] = value);
                }
                Step::Merge { dim, .. } => cut(&mut at, *dim, &shape[dim + 1]),
                Step::Overlap { dim, extent } => {
                    let row = &at[*dim] / &shape[dim + 1];
                    at.insert(dim + 1, &at[*dim] - shifted_start(&row, &shape[dim + 1], extent));
                    at[*dim] = row;
                }
                Step::Split { dim, inner, .. } => at[*dim] = at.remove(dim + 1) + &at[*dim] * inner,
            }
        }
        at
    }

    /// Each step, with the shape that it starts from.
    fn stages(&self, source: &[Nat]) -> Vec<(&Step, Vec<Nat>)> {
        let mut shape = source.to_vec();
        let stage = |step| {
            let next = Step::shape(step, &shape);
            (step, std::mem::replace(&mut shape, next))
        };
        self.0.iter().map(stage).collect()
    }

    fn push(&mut self, step: Step) {
        let Step::Permute(mut order) = step else { return self.0.push(step) };
        if !is_permutation(&order) || !self.is_well_formed() {
            return self.0.push(Step::Permute(order));
        }
        while order.last().is_some_and(|last| last + 1 == order.len()) {
            order.pop();
        }
        if order.is_empty() {
            return;
        }
        match self.0.pop() {
            Some(Step::Permute(mut first)) => {
                first.extend(first.len()..order.len());
                self.push(Step::Permute(permuted(&first, &order)));
            }
            Some(Step::Merge { dim, extent }) => {
                order.extend(order.len()..=dim);
                let before = |&d: &usize| d + usize::from(d > dim)..=d + usize::from(d >= dim);
                self.push(Step::Permute(order.iter().flat_map(before).collect()));
                let dim = order.iter().position(|d| *d == dim).unwrap_or(dim);
                self.0.push(Step::Merge { dim, extent });
            }
            last => self.0.extend(last.into_iter().chain([Step::Permute(order)])),
        }
    }
}

impl Step {
    fn shape(&self, source: &[Nat]) -> Vec<Nat> {
        match self {
            Step::Permute(order) => permuted(source, order),
            Step::Merge { dim, extent } | Step::Overlap { dim, extent } => {
                [&source[..*dim], std::slice::from_ref(extent), &source[dim + 2..]].concat()
            }
            Step::Split { dim, outer, inner } => {
                [&source[..*dim], &[outer.clone(), inner.clone()], &source[dim + 1..]].concat()
            }
        }
    }
}

fn is_permutation(order: &[usize]) -> bool {
    (0..order.len()).all(|dim| order.contains(&dim))
}

fn permuted<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|from| &items[*from]).chain(&items[order.len()..]).cloned().collect()
}

fn cut(at: &mut Vec<Nat>, dim: usize, inner: &Nat) {
    at.insert(dim + 1, &at[dim] % inner);
    at[dim] = &at[dim] / inner;
}

/// Where a row of an [`Step::Overlap`] begins.
fn shifted_start(row: &Nat, length: &Nat, extent: &Nat) -> Nat {
    (row * length).least(&(extent - length).greatest(&0.into()))
}
