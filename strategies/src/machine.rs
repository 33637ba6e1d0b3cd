//! What strategies know about the target.

use rise::Dot;

/// A CPU, as far as schedules depend on it. The default is a typical one with AVX2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub vector_bytes: usize,
    pub vector_registers: usize,
    /// For each of [`Dot::ALL`], whether one instruction computes a vector of them.
    pub has_dots: [bool; 3],
    /// The bytes of data cache that one core can use, nearest first.
    pub caches: [usize; 3],
    pub cores: usize,
    /// The GPU that runs the kernel instead, if one does.
    pub gpu: Option<Gpu>,
    /// Likewise.
    pub npu: Option<Npu>,
}

/// An NPU, as far as schedules depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Npu {
    /// The unified buffer of one core.
    pub buffer_bytes: usize,
    pub cores: usize,
}

/// A GPU, as far as schedules depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// The local memory of one workgroup.
    pub local_bytes: usize,
    pub has_tensor_cores: bool,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            vector_bytes: 32,
            vector_registers: 16,
            has_dots: [false, true, false],
            caches: [32 << 10, 256 << 10, 16 << 20],
            cores: 8,
            gpu: None,
            npu: None,
        }
    }
}

impl Machine {
    pub(crate) fn dots(&self) -> Vec<Dot> {
        Dot::ALL
            .into_iter()
            .zip(self.has_dots)
            .filter_map(|(dot, has)| (has && self.gpu.is_none()).then_some(dot))
            .collect()
    }

    /// The nearest cache that holds this many bytes with room to spare, or 3 for main memory.
    pub(crate) fn level_of(&self, bytes: f64) -> usize {
        (0..3).find(|level| bytes <= self.room(*level)).unwrap_or(3)
    }

    /// The bytes that stay in a cache. Replacement is not perfect, so that is not all of it.
    pub(crate) fn room(&self, level: usize) -> f64 {
        self.caches[level] as f64 * 0.75
    }
}
