//! What each stage of the compiler is told about a target.

use std::fs;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use codegen::{Accelerator, Target};
use dpia::gpu::Limits;
use mlir_bridge::{Dots, Features};
use strategies::{Gpu, Machine, Npu};

/// The level and the bytes of each of this machine's data caches.
static HOST_CACHES: LazyLock<Vec<(usize, usize)>> =
    LazyLock::new(|| (0..).map_while(host_cache).flatten().collect());

/// For strategies. The caches and cores are this machine's if it is the target, and else typical ones.
pub(crate) fn describe(target: &Target) -> Machine {
    let typical = Machine {
        vector_bytes: target.vector_bits() / 8,
        vector_registers: target.vector_registers(),
        has_dots: rise::Dot::ALL.map(|dot| dots(target).has(dot)),
        gpu: gpu(target),
        npu: (target.accelerator() == Some(Accelerator::Npu)).then_some(Npu {
            buffer_bytes: dpia::npu::Space::Unified.capacity() as usize,
            cores: dpia::npu::MAX_CORES as usize,
        }),
        ..Machine::default()
    };
    if *target != Target::host() {
        return typical;
    }
    // A library may later run with more threads than the compiler was given.
    let cores = std::thread::available_parallelism().map_or(typical.cores, NonZeroUsize::get).max(2);
    let mut caches = typical.caches;
    for &(level, bytes) in HOST_CACHES.iter() {
        if let Some(own) = caches.get_mut(level - 1) {
            *own = bytes;
        }
    }
    Machine { caches, cores, ..typical }
}

/// For the translation to kernels, if the target is a GPU.
pub(crate) fn gpu_limits(target: &Target) -> Option<Limits> {
    gpu(target).map(|gpu| Limits {
        local_bytes: gpu.local_bytes as i64,
        has_warp_barriers: target.accelerator() == Some(Accelerator::Cuda),
        has_matrix_units: gpu.has_tensor_cores,
    })
}

/// For the translation to MLIR.
pub(crate) fn features(target: &Target) -> Features {
    Features {
        avx512: target.has_feature("avx512f"),
        dots: dots(target),
        gpu: target.accelerator().is_some(),
    }
}

fn dots(target: &Target) -> Dots {
    Dots::of(|name| target.has_feature(name))
}

/// CUDA allows this much static local memory. On Vulkan, it is what desktop drivers and lavapipe all have.
fn gpu(target: &Target) -> Option<Gpu> {
    match target.accelerator()? {
        Accelerator::Cuda => Some(Gpu { local_bytes: 48 << 10, has_tensor_cores: true }),
        Accelerator::Vulkan => Some(Gpu { local_bytes: 32 << 10, has_tensor_cores: false }),
        Accelerator::Npu => None,
    }
}

/// The level and the bytes of the cache that Linux lists under this index, unless it holds only instructions.
fn host_cache(index: usize) -> Option<Option<(usize, usize)>> {
    let field = |name: &str| {
        fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}")).ok()
    };
    let level: NonZeroUsize = field("level")?.trim().parse().ok()?;
    let kibibytes: NonZeroUsize = field("size")?.trim().strip_suffix('K')?.parse().ok()?;
    Some((field("type")?.trim() != "Instruction").then_some((level.get(), kibibytes.get() << 10)))
}
