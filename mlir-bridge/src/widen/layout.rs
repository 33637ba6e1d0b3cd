//! How the elements that the lanes of one access touch lie in memory.

use dpia::flat::BufferId;
use rise::ScalarType::{I32, I64};
use rise::{Nat, Summand};

use crate::builder::Value;
use crate::scope::Scope;

/// How many vectors a window may span. Beyond that, a gather is as quick.
const MAX_SPREAD: usize = 4;
pub const CACHE_LINE: usize = 64;

pub enum Layout {
    /// One element for all lanes.
    Uniform(Nat),
    /// Consecutive elements from this offset.
    Contiguous(Nat),
    Window(Window),
    Scattered,
}

/// Elements at constant places in a short stretch: reversed, strided or repeated.
pub struct Window {
    pub start: Nat,
    /// The place of each lane. The least is 0 and the greatest is `span - 1`.
    pub places: Vec<i64>,
    pub span: i64,
}

impl Scope<'_, '_> {
    /// The offsets to prefetch for `offset`: one for each cache line, as far as they are predictable.
    pub fn cache_lines(&self, buffer: BufferId, offset: &Nat) -> Vec<Nat> {
        if self.lanes.is_none() {
            return vec![offset.clone()];
        }
        let offset = self.expand_aliases(offset);
        let (start, span) = match self.layout(&offset) {
            Layout::Uniform(start) => (start, 1),
            Layout::Contiguous(start) => (start, self.lanes().count as i64),
            Layout::Window(window) => (window.start, window.span),
            Layout::Scattered => {
                return Some(self.in_lane(&offset, 0))
                    .into_iter()
                    .filter(|first| !self.varies(first))
                    .collect();
            }
        };
        let line = CACHE_LINE / self.unit.kernel.buffers[buffer].element.bytes();
        (0..span).step_by(line).map(|step| &start + step).collect()
    }

    pub(super) fn layout(&self, offset: &Nat) -> Layout {
        let (base, varying) = self.separate(offset);
        let Some(steps) = self.steps(&varying) else { return Layout::Scattered };
        let (least, greatest) = steps.iter().fold((i64::MAX, i64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
        if greatest.abs_diff(least) >= (MAX_SPREAD * steps.len()) as u64 {
            return Layout::Scattered;
        }
        let (start, places) = (base + least, Vec::from_iter(steps.iter().map(|step| step - least)));
        if least == greatest {
            Layout::Uniform(start)
        } else if places.iter().copied().eq(0..steps.len() as i64) {
            Layout::Contiguous(start)
        } else {
            Layout::Window(Window { start, places, span: greatest - least + 1 })
        }
    }

    /// A base and a vector of offsets from it, which have 32 bits where that is sure to be enough.
    pub(super) fn scattered(&self, buffer: BufferId, offset: &Nat) -> (Value, Value) {
        let b = self.b;
        let is_narrow = |value: &i64| i32::try_from(*value).is_ok();
        let (base, varying) = self.separate(offset);
        if let Some(steps) = self.steps(&varying) {
            return (
                self.offset(&base),
                b.vector(if steps.iter().all(is_narrow) { I32 } else { I64 }, steps),
            );
        }
        if self.unit.kernel.buffers[buffer].length.as_constant().as_ref().is_some_and(is_narrow) {
            // An active lane is within the buffer, which its part of the offset alone need not be.
            return (b.index(0), b.convert("arith.trunci", self.nat(offset), I32));
        }
        (self.offset(&base), self.nat(&varying))
    }

    /// The summands that are the same in all lanes, and the others.
    pub(super) fn separate(&self, value: &Nat) -> (Nat, Nat) {
        let varies = |summand: &Summand| summand.factors.iter().any(|atom| self.varies(&atom.clone().into()));
        let (varying, fixed) = value.summands().iter().cloned().partition(varies);
        (Nat::from_summands(fixed), Nat::from_summands(varying))
    }

    /// The value in each lane, if it depends on nothing but the lane.
    fn steps(&self, value: &Nat) -> Option<Vec<i64>> {
        let lanes = self.lanes();
        (0..lanes.count as i64)
            .map(|lane| value.evaluate(&|name| (*name == lanes.index).then_some(lane)))
            .collect()
    }
}

impl Window {
    /// For each of the first `width` elements, a lane that touches it, or else the number of lanes.
    pub fn owners(&self, width: i64) -> Vec<i64> {
        let mut owners = vec![self.places.len() as i64; width as usize];
        for (lane, &place) in self.places.iter().enumerate() {
            owners[place as usize] = lane as i64;
        }
        owners
    }

    /// Whether two lanes touch one element.
    pub fn repeats(&self) -> bool {
        let count = self.places.len();
        self.owners(self.span).into_iter().filter(|&owner| owner < count as i64).count() < count
    }

    /// The span, rounded up to whole vectors.
    pub fn width(&self) -> i64 {
        (self.span as usize).next_multiple_of(self.places.len()) as i64
    }
}
