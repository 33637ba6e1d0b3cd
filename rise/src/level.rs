//! The levels of a GPU over which a map can be spread.

/// Loops of one level that are directly inside each other share it: their iterations are numbered row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    /// One iteration for each thread of the whole device.
    Grid,
    Workgroup,
    /// [`Level::WARP_THREADS`] neighbouring threads of a workgroup.
    Warp,
    /// The threads of the workgroup or the warp around it.
    Thread,
}

impl Level {
    pub const WARP_THREADS: i64 = 32;
    pub const ALL: [Level; 4] = [Level::Grid, Level::Workgroup, Level::Warp, Level::Thread];

    /// Its name as a schedule.
    pub fn name(self) -> &'static str {
        ["grid", "workgroup", "warp", "thread"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }

    /// The name of the map over it.
    pub fn map_name(self) -> &'static str {
        ["mapGrid", "mapWorkgroup", "mapWarp", "mapThread"][self as usize]
    }

    /// Whether a loop of level `inner` may be inside one of this level.
    pub fn holds(self, inner: Level) -> bool {
        self == inner || (self != Level::Grid && self < inner)
    }
}
