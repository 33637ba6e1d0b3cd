//! The splits, exchanges and marks that could bring a program's loops nearer to a sketch.
//!
//! Six loops have 720 orders, and any loop can be split by any factor. So factors come from the sketch,
//! and on each path of loops, splits come before exchanges, and certain exchanges before doubtful ones.

use rise::{Loop, Mode, Nat, Term};

use super::proof::Move;
use super::sketch::{LoopSketch, SizeSketch, Sketch};
use crate::Context;
use crate::outline::{Item, Kind, outline};

#[derive(Clone)]
struct Level {
    over: Loop,
    is_fold: bool,
}

pub(super) fn towards(sketch: &Sketch, term: &Term, context: &Context) -> Vec<Move> {
    let all = paths(&outline(term));
    // The loops that fill an accumulator are copies of some in a longer path.
    let is_part_of = |path: &[Level], other: &[Level]| {
        path.len() < other.len()
            && path.iter().all(|own| other.iter().any(|its| its.over.name() == own.over.name()))
    };
    let is_anchored =
        !sketch.parts().iter().any(|part| matches!(part, Sketch::Contains(_)) && part.has_loops());
    let mut moves = Vec::new();
    for wanted in chains(sketch) {
        let whole = all.iter().filter(|path| !all.iter().any(|other| is_part_of(path, other)));
        let courses: Vec<Course> =
            whole.map(|path| Course { wanted: &wanted, is_anchored, path, context }).collect();
        let best = courses.iter().map(Course::promise).max();
        for course in courses.iter().filter(|course| Some(course.promise()) == best) {
            let tiers = [Course::splits, Course::certain_exchanges, Course::doubtful_moves];
            moves.extend(
                tiers.iter().map(|tier| tier(course)).find(|moves| !moves.is_empty()).unwrap_or_default(),
            );
        }
    }
    moves
}

/// All that a sketch can tell about the loops. Of programs that agree in it, one is enough to go on from.
pub(super) fn silhouette(term: &Term) -> Vec<Vec<(bool, Nat, Mode)>> {
    let outer = |level: Level| (level.is_fold, level.over.extent().clone(), level.over.schedule.mode);
    paths(&outline(term)).into_iter().map(|path| path.into_iter().map(outer).collect()).collect()
}

/// The loops around each innermost body.
fn paths(items: &[Item]) -> Vec<Vec<Level>> {
    let through = |item: &Item| {
        let mut inner = paths(&item.inside);
        if let Kind::Map(over) | Kind::Fold(over) = &item.kind {
            let level = Level { over: over.clone(), is_fold: matches!(item.kind, Kind::Fold(_)) };
            inner.resize(inner.len().max(1), Vec::new());
            inner.iter_mut().for_each(|path| path.insert(0, level.clone()));
        }
        inner
    };
    items.iter().flat_map(through).collect()
}

/// Likewise for a sketch.
fn chains(sketch: &Sketch) -> Vec<Vec<&LoopSketch>> {
    let mut inner: Vec<_> = sketch.inner().iter().flat_map(chains).collect();
    if let Sketch::Loop(over, _) = sketch {
        inner.resize(inner.len().max(1), Vec::new());
        inner.iter_mut().for_each(|chain| chain.insert(0, over));
    }
    inner
}

struct Course<'a> {
    wanted: &'a [&'a LoopSketch],
    /// Whether the sketch's loops must be the outermost ones, with no others between them.
    is_anchored: bool,
    path: &'a [Level],
    context: &'a Context,
}

impl Course<'_> {
    /// How many of the sketch's loops the path has, or could get by a split.
    fn promise(&self) -> usize {
        let present =
            self.path.iter().filter(|level| !self.places(level.is_fold, level.over.extent()).is_empty());
        let mut split: Vec<String> = Vec::new();
        for step in self.splits() {
            if let Move::Split(name, _) = step {
                split.push(name);
            }
        }
        split.dedup();
        (present.count() + 2 * split.len()).min(self.wanted.len())
    }

    fn splits(&self) -> Vec<Move> {
        let spare =
            self.path.iter().filter(|level| self.places(level.is_fold, level.over.extent()).is_empty());
        let (mut named, mut needed) = (Vec::new(), Vec::new());
        for Level { over, is_fold } in spare {
            let of_kind = self.wanted.iter().filter(|wanted| wanted.is_fold == *is_fold);
            let numbers: Vec<i64> =
                of_kind.clone().filter_map(|wanted| wanted.extent.number(self.context)).collect();
            let shrinks =
                |factor: &i64| *factor > 1 && over.extent().as_constant().is_none_or(|n| *factor < n);
            let mut factors = products(&numbers);
            factors.extend(of_kind.filter_map(|wanted| wanted.extent.divisor(self.context)));
            for factor in factors.into_iter().filter(shrinks) {
                let present =
                    self.path.iter().filter(|own| own.is_fold == *is_fold && own.over.extent().is(factor));
                let split = Move::Split(over.name().into(), factor);
                if !self.places(*is_fold, &over.extent().div_ceil(&factor.into())).is_empty() {
                    named.push(split);
                } else if present.count() < numbers.iter().filter(|number| **number == factor).count() {
                    needed.push(split);
                }
            }
        }
        // A split whose outer half the sketch asks for is a better guess than one that only yields a tile.
        if named.is_empty() { needed } else { named }
    }

    fn certain_exchanges(&self) -> Vec<Move> {
        let is_open = |wanted: &&LoopSketch| matches!(wanted.extent, SizeSketch::Any);
        self.exchanges(|outer, inner| match (outer.first(), inner.last()) {
            (Some(first), Some(last)) => last < first,
            // A loop that the sketch does not spell out can only be one of its `?`s, or further inside.
            (None, Some(last)) => self.is_anchored && !self.wanted[..*last].iter().any(is_open),
            (_, None) => false,
        })
    }

    fn doubtful_moves(&self) -> Vec<Move> {
        if !self.has_all_loops() {
            return Vec::new();
        }
        let mut moves = self.exchanges(|outer, inner| outer.is_empty() || inner.first() < outer.last());
        for level in self.path.iter().filter(|level| level.over.schedule.mode == Mode::Sequential) {
            let fits = |wanted: &&&LoopSketch| {
                wanted.is_fold == level.is_fold && wanted.extent.admits(level.over.extent(), self.context)
            };
            let modes = self.wanted.iter().filter(fits).filter_map(|wanted| wanted.mode);
            moves.extend(modes.map(|mode| Move::Mark(level.over.name().into(), mode)));
        }
        moves
    }

    /// Whether the path has enough loops of each kind and extent, in whatever order.
    fn has_all_loops(&self) -> bool {
        let mut spare: Vec<&Level> = self.path.iter().collect();
        let (open, spelt): (Vec<&LoopSketch>, Vec<_>) =
            self.wanted.iter().partition(|wanted| matches!(wanted.extent, SizeSketch::Any));
        spelt.into_iter().chain(open).all(|wanted| {
            let fits = |level: &&Level| {
                wanted.is_fold == level.is_fold && wanted.extent.admits(level.over.extent(), self.context)
            };
            spare.iter().position(fits).map(|at| spare.remove(at)).is_some()
        })
    }

    /// Exchanges of the neighbours whose places in the sketch pass the test.
    fn exchanges(&self, test: impl Fn(&[usize], &[usize]) -> bool) -> Vec<Move> {
        let places = |level: &Level| self.places(level.is_fold, level.over.extent());
        let misplaced = self.path.windows(2).filter(|both| test(&places(&both[0]), &places(&both[1])));
        misplaced.map(|both| Move::Reorder(both[1].over.name().into(), both[0].over.name().into())).collect()
    }

    /// Where the sketch spells out such a loop.
    fn places(&self, is_fold: bool, extent: &Nat) -> Vec<usize> {
        let fits = |at: &usize| {
            let LoopSketch { is_fold: own_kind, extent: own, .. } = self.wanted[*at];
            *own_kind == is_fold && !matches!(own, SizeSketch::Any) && own.admits(extent, self.context)
        };
        (0..self.wanted.len()).filter(fits).collect()
    }
}

/// The products of up to three of the numbers, since a tile may be tiled again.
fn products(numbers: &[i64]) -> Vec<i64> {
    let mut found: Vec<(i64, usize)> = vec![(1, 0)];
    for number in numbers {
        let larger = found.iter().filter(|(_, count)| *count < 3);
        let larger: Vec<_> =
            larger.filter_map(|(product, count)| Some((product.checked_mul(*number)?, count + 1))).collect();
        found.extend(larger);
        found.sort_unstable();
        found.dedup_by_key(|(product, _)| *product);
    }
    found.into_iter().map(|(product, _)| product).collect()
}
