//! A program in loop form, reduced to what its speed depends on. Loops are identified by their depth.

use rise::Mode;

pub(crate) struct Profile {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub root: Block,
}

/// An input, the result, a stage or an accumulator.
pub(crate) struct Variable {
    /// What directives call it, if they can.
    pub name: Option<String>,
    /// Whether the program asks for it to be stored.
    pub is_pinned: bool,
    pub is_result: bool,
    pub bytes: f64,
}

/// The scalars of one type in a variable.
pub(crate) struct Array {
    pub variable: usize,
    pub shape: Vec<f64>,
    pub element_bytes: f64,
    /// How many loops are around its declaration.
    pub depth: usize,
    /// Whether the caller lays it out. The rows of the others are spread over the cache's sets.
    pub is_external: bool,
}

/// A loop's body.
#[derive(Default)]
pub(crate) struct Block {
    pub work: Work,
    pub loops: Vec<Node>,
}

pub(crate) struct Node {
    pub name: String,
    pub kind: Kind,
    pub mode: Mode,
    /// An estimate, unless `is_known`.
    pub extent: f64,
    pub is_known: bool,
    /// Whether it is all of its parent's body: a map of the same nest, or a fold on the same accumulator.
    pub continues: bool,
    /// The variable that its result goes to as it is.
    pub fills: Option<usize>,
    /// Whether that variable is an accumulator, which it may update in place.
    pub accumulates: bool,
    /// The outer loops on which its bounds depend, and the iterations within those bounds.
    pub bounds: Option<(Loops, f64)>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Map,
    /// A fold into scalars.
    Reduction,
    Scan,
    /// A fold into this variable, which holds arrays.
    Carry(usize),
    /// A `while`, the rows of a sliding window, or the loop that moves one.
    Ordered,
}

/// What a body does outside its inner loops. Unrolled folds count as written out.
#[derive(Default)]
pub(crate) struct Work {
    pub operations: Vec<Operations>,
    pub accesses: Vec<Access>,
    /// The cycles from its loads to its last result.
    pub latency: f64,
    /// What passes from one iteration to the next, in registers.
    pub carried: Option<Carried>,
    /// The loops that its guards and clamps depend on.
    pub guards: Loops,
}

pub(crate) struct Carried {
    pub latency: f64,
    /// Of each scalar.
    pub bytes: Vec<f64>,
}

/// Operations that widen and hoist alike.
pub(crate) struct Operations {
    /// Their cost, in float additions.
    pub slots: f64,
    /// Of their widest operand, or `None` if they run one lane at a time.
    pub bytes: Option<f64>,
    pub varies: Loops,
}

/// Loads or stores of one array that differ only by constant offsets.
pub(crate) struct Access {
    pub array: usize,
    pub writes: bool,
    /// For each dimension, how far each loop moves the index.
    pub slopes: Vec<Vec<f64>>,
    /// The distinct positions at one iteration.
    pub offsets: Vec<Vec<i64>>,
    /// Whether some position is read more than once, so that its value is kept.
    pub repeats: bool,
    /// For each dimension, from the least offset to the greatest.
    pub spreads: Vec<f64>,
    pub varies: Loops,
    /// For each dimension, the loops that move it by no fixed step.
    pub irregular: Vec<Loops>,
    /// An earlier loop in the same iteration of this many outer loops has brought the data into the cache.
    pub warm: usize,
}

/// A set of depths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Loops(u64);

/// Some work, with the loops between a block and it.
pub(crate) struct Site<'p> {
    pub path: Vec<&'p Node>,
    pub work: &'p Work,
}

impl Profile {
    pub fn variable_of(&self, access: &Access) -> &Variable {
        &self.variables[self.arrays[access.array].variable]
    }

    /// The elements in memory between an access and the one at the next index of a loop.
    pub fn stride(&self, access: &Access, depth: usize) -> Option<f64> {
        let dims = access.slopes.iter().zip(&self.arrays[access.array].shape);
        let stride =
            dims.fold(0.0, |outer, (slopes, extent)| outer * extent + slopes.get(depth).unwrap_or(&0.0));
        access.irregular.iter().all(|loops| !loops.has(depth)).then_some(stride)
    }
}

impl Variable {
    /// Whether it is a few scalars, as a point or a colour is.
    pub fn is_tiny(&self) -> bool {
        self.bytes <= 32.0
    }
}

impl Array {
    pub fn bytes(&self) -> f64 {
        self.shape.iter().product::<f64>() * self.element_bytes
    }
}

impl Block {
    /// Its own work, and that of every loop in it.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let own = Site { path: Vec::new(), work: &self.work };
        [own].into_iter().chain(self.loops.iter().flat_map(Node::sites)).collect()
    }
}

impl Node {
    /// The work in it. Each path starts with this loop.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let mut sites = self.body.sites();
        sites.iter_mut().for_each(|site| site.path.insert(0, self));
        sites
    }

    pub fn iterations(&self) -> f64 {
        self.bounds.map_or(self.extent, |(_, iterations)| iterations)
    }

    /// Its operations and accesses, counted one scalar at a time.
    pub fn effort(&self) -> f64 {
        self.iterations() * (self.body.work.effort() + self.body.loops.iter().map(Node::effort).sum::<f64>())
    }

    /// Whether it or a loop in it has this mode.
    pub fn holds(&self, mode: Mode) -> bool {
        self.mode == mode || self.body.loops.iter().any(|inner| inner.holds(mode))
    }

    pub fn holds_access(&self, test: &dyn Fn(&Access) -> bool) -> bool {
        self.body.work.accesses.iter().any(test)
            || self.body.loops.iter().any(|inner| inner.holds_access(test))
    }

    /// This loop and those that continue it, while they are as free to move as it is.
    pub fn run(&self) -> Vec<&Node> {
        let mut run = vec![self];
        while let [only] = run[run.len() - 1].body.loops.as_slice()
            && only.continues
            && (only.kind, only.mode) == (self.kind, Mode::Sequential)
        {
            run.push(only);
        }
        run
    }
}

impl Site<'_> {
    pub fn trips(&self) -> f64 {
        self.path.iter().map(|node| node.iterations()).product()
    }
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty() && self.accesses.is_empty()
    }

    /// Its operations, and its accesses at half an operation each.
    pub fn effort(&self) -> f64 {
        let accesses: usize = self.accesses.iter().map(|access| access.offsets.len()).sum();
        self.operations.iter().map(|operations| operations.slots).sum::<f64>() + 0.5 * accesses as f64
    }
}

impl Access {
    pub fn slope(&self, dim: usize, depth: usize) -> f64 {
        self.slopes[dim].get(depth).copied().unwrap_or(0.0)
    }

    /// Whether neighbouring iterations of a loop touch some of the same elements.
    pub fn is_reused_along(&self, depth: usize) -> bool {
        !self.varies.has(depth)
            || self
                .dimension_of(depth)
                .is_some_and(|dim| self.slope(dim, depth).abs() < self.spreads[dim] + 1.0)
    }

    /// The one dimension that a loop moves, if it moves it by a fixed step.
    pub fn dimension_of(&self, depth: usize) -> Option<usize> {
        let mut moved = (0..self.slopes.len()).filter(|dim| self.slope(*dim, depth) != 0.0);
        let is_regular = self.irregular.iter().all(|loops| !loops.has(depth));
        moved.next().filter(|_| is_regular && moved.next().is_none())
    }
}

impl Loops {
    /// Loops deeper than this count as one.
    const DEEPEST: usize = 63;

    pub fn only(depth: usize) -> Self {
        Self(1 << depth.min(Self::DEEPEST))
    }

    /// The `count` outermost loops.
    pub fn first(count: usize) -> Self {
        Self((1 << count.min(Self::DEEPEST)) - 1)
    }

    pub fn has(self, depth: usize) -> bool {
        self.0 & Self::only(depth).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl std::ops::BitOr for Loops {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Loops {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
