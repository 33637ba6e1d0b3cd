//! The machine's limits, measured by small RISE programs that this compiler builds like any other.

use std::num::NonZeroUsize;
use std::time::Duration;

use rise::{Module, Program, ScalarType, Sizes};
use strategies::Strategy;

use crate::{Compilation, Options, Result, Signature, Target, Timing, float_operations};

const PROBE_TIME: Duration = Duration::from_millis(200);
/// Less data would measure the cost of a call.
const LEAST_BYTES: f64 = 32e3;
/// More than most last-level caches hold.
const LARGE_BYTES: f64 = 256e6;
/// Below this, starting threads may cost more than it gains.
const THREADED_BYTES: f64 = 2e6;
const TASKS_PER_THREAD: i64 = 4;
const BURN_STEPS: i64 = 100_000;
/// The bytes of the memory probes' input, for one task and `n` = 1.
const STEP_BYTES: f64 = 4.0 * 16.0 * 4.0;

pub struct Roofline {
    pub(super) threads: usize,
    /// The type of the peak's arithmetic.
    pub(super) element: ScalarType,
    pub(super) flops_per_second: f64,
    /// Over about as much data as the kernel has.
    pub(super) own: Bandwidth,
    /// Over far more, unless the kernel has that much.
    pub(super) large: Option<Bandwidth>,
}

pub(super) struct Bandwidth {
    pub bytes: f64,
    pub bytes_per_second: f64,
}

impl Roofline {
    /// The roofs over `program`. This takes about two seconds. Without `threads`, it uses what a kernel would.
    pub fn measure(
        program: &Program,
        sizes: &Sizes,
        target: &Target,
        threads: Option<NonZeroUsize>,
    ) -> Result<Self> {
        let signature = Signature::of(program);
        let is_double = signature.arguments().any(|argument| argument.leaf.element == ScalarType::F64);
        let (element, burn) =
            if is_double { (ScalarType::F64, "burn64") } else { (ScalarType::F32, "burn32") };
        let prober =
            Prober { module: Module::from_source("probes.rise", include_str!("probes.rise"))?, target };
        let threads = match threads {
            Some(threads) => threads,
            None => prober.default_threads()?,
        };

        // Enough chains to hide the latency of a multiply-add, with registers left for the operands.
        let chains = target.vector_registers() as i64 * 3 / 4;
        let width = (target.vector_bits() / 8 / element.bytes()) as i64;
        let tasks = TASKS_PER_THREAD * threads.get() as i64;
        let shape = [("tasks", tasks), ("chains", chains), ("width", width), ("steps", BURN_STEPS)];
        let flops_per_second = prober.run(burn, "burning", &shape, threads)?.flops_per_second;

        let bytes = (signature.bytes(sizes)? as f64).clamp(LEAST_BYTES, LARGE_BYTES);
        let own = prober.bandwidth(bytes, threads)?;
        let large =
            (bytes < LARGE_BYTES / 2.0).then(|| prober.bandwidth(LARGE_BYTES, threads)).transpose()?;
        Ok(Self { threads: threads.get(), element, flops_per_second, own, large })
    }

    /// The least seconds that this work can take, and the name of the roof that says so.
    pub(super) fn limit(&self, flops: f64, bytes: f64) -> (f64, &'static str) {
        let (compute, memory) = (flops / self.flops_per_second, bytes / self.own.bytes_per_second);
        if compute > memory { (compute, "compute") } else { (memory, "memory") }
    }
}

struct Prober<'a> {
    module: Module,
    target: &'a Target,
}

struct Rates {
    flops_per_second: f64,
    bytes_per_second: f64,
}

impl Prober<'_> {
    /// The best of reading, copying, and copying past the caches.
    fn bandwidth(&self, bytes: f64, threads: NonZeroUsize) -> Result<Bandwidth> {
        let alone = (bytes < THREADED_BYTES && threads.get() > 1).then_some(NonZeroUsize::MIN);
        let mut best = 0f64;
        for threads in [threads].into_iter().chain(alone) {
            let tasks = TASKS_PER_THREAD * threads.get() as i64;
            for (entry, strategy, arrays) in
                [("read", "reading", 1.0), ("copy", "copying", 2.0), ("copy", "streaming", 2.0)]
            {
                // Rows of odd length do not compete for the same sets of a cache.
                let n = ((bytes / arrays / STEP_BYTES) as i64 / tasks) | 1;
                best = best
                    .max(self.run(entry, strategy, &[("tasks", tasks), ("n", n)], threads)?.bytes_per_second);
            }
        }
        Ok(Bandwidth { bytes, bytes_per_second: best })
    }

    fn default_threads(&self) -> Result<NonZeroUsize> {
        let (_, _, compilation) = self.compile("copy", "copying", &[])?;
        Ok(NonZeroUsize::new(compilation.load()?.threads()).unwrap_or(NonZeroUsize::MIN))
    }

    fn run(
        &self,
        entry: &str,
        strategy: &str,
        shape: &[(&str, i64)],
        threads: NonZeroUsize,
    ) -> Result<Rates> {
        let (program, sizes, compilation) = self.compile(entry, strategy, shape)?;
        let (signature, mut executable) = (Signature::of(&program), compilation.load()?);
        executable.set_threads(threads);
        let inputs = signature.inputs.iter().map(|input| input.zeros(&sizes));
        let inputs = inputs.collect::<std::result::Result<Vec<_>, _>>()?;
        let seconds = executable.with_call(&sizes, &inputs, |call| Timing::round(call, PROBE_TIME))?;
        Ok(Rates {
            flops_per_second: float_operations(&program, &sizes).unwrap_or(0.0) / seconds,
            bytes_per_second: signature.bytes(&sizes)? as f64 / seconds,
        })
    }

    fn compile(
        &self,
        entry: &str,
        strategy: &str,
        shape: &[(&str, i64)],
    ) -> Result<(Program, Sizes, Compilation)> {
        let program = self.module.program(Some(entry))?;
        let value = |label: &str| shape.iter().find(|(name, _)| *name == label).map(|(_, value)| *value);
        let sizes: Sizes =
            program.sizes.iter().filter_map(|size| Some((size.clone(), value(size.label())?))).collect();
        let options = Options { sizes: sizes.clone(), target: self.target.clone(), ..Options::default() };
        let compilation = Compilation::new(&program, &Strategy::resolve(strategy, &self.module)?, options)?;
        Ok((program, sizes, compilation))
    }
}
