//! Programs that are mapped to a GPU, by `auto` or by hand: on Vulkan, and through NVIDIA's assembler.

use std::path::Path;
use std::process::Command;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Module, Program, Sizes, Tolerance};
use risec::{Compilation, Options, Target};
use strategies::Strategy;

use crate::devices::ptxas;
use crate::sandbox::Sandbox;

const ROUNDING: Tolerance = Tolerance::Relative(1e-4);

/// Each with its full size, and with one that no tile divides.
const EXAMPLES: [(&str, [&[i64]; 2]); 4] = [
    ("matmul", [&[4096, 4096, 4096], &[130, 37, 259]]),
    ("stencil", [&[2048, 2048], &[19, 67]]),
    ("softmax", [&[4096, 1024], &[5, 777]]),
    ("reduction", [&[1 << 26], &[20_011]]),
];

/// Likewise, where the smaller one still gets the same kind of mapping.
const YARDSTICK: [(&str, [&[i64]; 2]); 8] = [
    ("matmul", [&[1024, 1024, 1024], &[67, 35, 131]]),
    ("gemv", [&[4096, 4096], &[9, 1031]]),
    ("blur", [&[1536, 2560], &[21, 69]]),
    ("harris", [&[1536, 2560], &[11, 37]]),
    ("conv", [&[56, 56, 128, 128], &[2, 19, 17, 35]]),
    ("softmax", [&[4096, 1024], &[9, 533]]),
    ("attention", [&[8, 1024, 64], &[2, 67, 17]]),
    ("heat", [&[2048, 2048], &[19, 37]]),
];

#[test]
fn each_yardstick_kernel_launches_many_workgroups_of_many_threads() {
    for (name, [full, _]) in YARDSTICK {
        let kernels = Example::load(name).compile("auto", "vulkan", full).kernels().unwrap();
        assert!(!kernels.plan.launches.is_empty());
        for launch in &kernels.plan.launches {
            let is_wide = launch.grid[0].as_constant() >= Some(32) && launch.threads[0] >= 128;
            assert!(is_wide, "{name}: {launch:?}");
        }
    }
}

#[test]
fn the_yardstick_is_right_under_auto() {
    for (name, [_, small]) in YARDSTICK {
        Example::load(name).check("auto", small, small);
    }
}

#[test]
fn the_examples_are_right_at_fixed_and_run_time_sizes() {
    for (name, [_, small]) in EXAMPLES {
        let example = Example::load(&format!("gpu/{name}"));
        example.check("fast", small, small);
        example.check("fast", &[], small);
    }
}

#[test]
fn the_examples_assemble_without_spills() {
    let sandbox = Sandbox::with("");
    for (name, [full, _]) in EXAMPLES {
        let compilation = Example::load(&format!("gpu/{name}")).compile("fast", "cuda", full);
        sandbox.write("k.ptx", compilation.emit(risec::Emit::Ptx, "k").unwrap());
        for chip in ["-arch=sm_80", "-arch=sm_90"] {
            let outcome = sandbox.run(Command::new(ptxas()).args([chip, "-v", "k.ptx"]));
            let report = outcome.succeeds().to_owned() + &outcome.stderr;
            let is_clean =
                |line: &str| line.trim() == "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
            assert!(
                report.contains("spill")
                    && report.lines().filter(|line| line.contains("spill")).all(is_clean),
                "{report}"
            );
            // Beyond this, only one workgroup of 256 threads fits a processor.
            let used =
                report.split("Used ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse::<u32>());
            assert!(used.map(Result::unwrap).max().is_some_and(|registers| registers <= 128), "{report}");
        }
        if name == "matmul" {
            let ptx = sandbox.text("k.ptx");
            let loads =
                || ptx.lines().filter(|line| line.contains("ld.global") || line.contains("ld.shared"));
            assert!(
                loads().count() > 0 && loads().all(|load| load.contains(".v4.") || load.contains(".v2.b64")),
                "{ptx}"
            );
        }
    }
}

#[test]
fn auto_agrees_with_the_cpu_on_programs_of_every_kind() {
    for case in crate::auto::cases() {
        let example = Example { module: case.module, program: case.program };
        let sizes: Vec<i64> = example.program.sizes.iter().map(|size| case.sizes[size]).collect();
        example.check("auto", &sizes, &sizes);
    }
}

#[test]
fn auto_reshapes_programs_to_fill_a_device_and_coalesce() {
    // The threads of the widest kernel, and a word that the strategy must have or, after `-`, must lack.
    for (name, sizes, threads, word) in [
        ("vectorTimesMatrix", &[1031, 517][..], 16_384, "-gpuReduce"),
        ("columnRanges", &[1031, 517], 16_384, "-gpuReduce"),
        ("centredColumns", &[1031, 517], 16_384, "-gpuReduce"),
        ("rowsAdded", &[1031, 517], 16_384, "-gpuReduce"),
        ("centroid", &[70_001], 4096, "gpuReduce"),
        ("filter", &[17_001, 67], 16_384, "-gpuReduce"),
        ("deepProduct", &[17, 4099, 19], 4096, "storeIn(a.copy, local)"),
        ("gated", &[67, 35, 131], 2048, "storeIn(c.copy, local)"),
        ("rowScans", &[3, 40_001], 4096, "gpuReduce(n.sum"),
        ("pooled", &[5, 67, 777], 2048, "-workgroup"),
        ("columnMeans", &[1031, 517], 16_384, "computeApart"),
        ("byChannel", &[3, 19, 301], 16_384, "-reorder"),
        ("lookup", &[50, 33, 301], 8192, "workgroup"),
    ] {
        let module = Module::from_source("shapes.rise", include_str!("../gpu/shapes.rise")).unwrap();
        let example = Example { program: module.program(Some(name)).unwrap(), module };
        let compilation = example.compile("auto", "vulkan", sizes);
        let (strategy, launches) =
            (compilation.strategy().unwrap(), compilation.kernels().unwrap().plan.launches);
        let each =
            launches.iter().filter_map(|it| Some(it.grid[0].as_constant()? * i64::from(it.threads[0])));
        assert!(each.max() >= Some(threads), "{name}: {strategy}\n{launches:?}");
        let is_met = word.strip_prefix('-').map_or(strategy.contains(word), |word| !strategy.contains(word));
        assert!(is_met, "{name} needs {word}: {strategy}");
        example.check("auto", sizes, sizes);
    }
}

#[test]
fn teams_share_memory_and_the_host_takes_decisions() {
    for (name, sizes) in [
        ("warps", &[5, 3][..]),
        ("guardedWarps", &[7]),
        ("scratch", &[1100, 40]),
        ("threadScratch", &[33_000, 3]),
        ("firstThread", &[3, 70]),
        ("decisions", &[300]),
    ] {
        let module = Module::from_source("teams.rise", include_str!("../gpu/teams.rise")).unwrap();
        let example = Example { program: module.program(Some(name)).unwrap(), module };
        example.check(if name == "guardedWarps" { "inWarps" } else { "naive" }, &[], sizes);
    }
}

#[test]
fn a_loop_counts_beyond_32_bits() {
    // Only the last three steps are taken.
    let source = "def last(n: Nat, start: i32) =
        generate(n, fun(i => if cast(i64, i) >= cast(i64, n) - 3 then cast(i64, i) else 0))
          |> reduceSeq(add, cast(i64, start))";
    let module = Module::from_source("last.rise", source).unwrap();
    let example = Example { program: module.program(None).unwrap(), module };
    for sizes in [[(1i64 << 31) + 2], [(1i64 << 32) + 2]] {
        example.check("naive", &sizes, &sizes);
        example.check("naive", &[], &sizes);
    }
}

fn on(target: &str, sizes: Sizes) -> Options {
    Options::default().with_sizes(sizes).with_target(Target::named(target).unwrap())
}

struct Example {
    module: Module,
    program: Program,
}

impl Example {
    fn load(name: &str) -> Self {
        let module =
            Module::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.rise")))
                .unwrap();
        Self { program: module.program(None).unwrap(), module }
    }

    fn sizes(&self, values: &[i64]) -> Sizes {
        self.program.sizes.iter().cloned().zip(values.iter().copied()).collect()
    }

    fn compile(&self, strategy: &str, target: &str, fixed: &[i64]) -> Compilation {
        let strategy = Strategy::resolve(strategy, &self.module).unwrap();
        Compilation::new(&self.program, &strategy, on(target, self.sizes(fixed))).unwrap()
    }

    /// Compares Vulkan with the CPU under `naive`.
    fn check(&self, strategy: &str, fixed: &[i64], sizes: &[i64]) {
        let (name, values) = (&self.program.name, self.sizes(sizes));
        let inputs = rise::random::inputs(&self.program, &values, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
        let [expected, found] = [("naive", "cpu"), (strategy, "vulkan")].map(|(strategy, target)| {
            let outcome =
                self.compile(strategy, target, fixed).load().and_then(|code| code.call(&values, &inputs));
            outcome.unwrap_or_else(|error| panic!("`{name}` at {sizes:?} on {target}: {error}"))
        });
        rise::compare(&expected, &found, ROUNDING)
            .unwrap_or_else(|fault| panic!("`{name}` at {sizes:?}: {fault}"));
    }
}
