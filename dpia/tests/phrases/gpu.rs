//! Procedures on a GPU: barriers, races, address spaces and launches.

use dpia::flat::Storage;
use dpia::gpu::{Kernels, Limits, Mapped};
use dpia::launch::Step;
use dpia::{Comm, Place};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{AddressSpace, FloatMode, Module, Program, Sizes, Tensor, Tolerance};
use strategies::{Gpu, Machine, Settings, Strategy};

use crate::support::commands;

const LIMITS: Limits = Limits { local_bytes: 32 << 10, has_warp_barriers: false, has_matrix_units: false };
const MATMUL: &str = include_str!("../../../examples/gpu/matmul.rise");

/// Each workgroup reverses its row through local memory.
const REVERSAL: &str = "def main{n, m}(xs: Array[n, m, i32]) = xs |> mapWorkgroup(fun(row =>
    let staged = toMemIn(local, row |> mapThread(fun(x => x + 1))) in reverse(staged) |> mapThread(fun(y => y * 2))))";

struct Case {
    source: Program,
    mapped: Mapped,
}

impl Case {
    fn new(source: &str, strategy: &str, sizes: &[i64]) -> Result<Self, String> {
        let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
        let program = module.program(None).unwrap_or_else(|error| panic!("{error}"));
        let sizes: Sizes = program.sizes.iter().cloned().zip(sizes.iter().copied()).collect();
        let settings = Settings { sizes, floats: FloatMode::Relaxed, machine: machine(), trace: false };
        let scheduled = Strategy::resolve(strategy, &module).and_then(|own| own.apply(&program, &settings));
        let procedure = dpia::translate(&scheduled.map_err(|error| error.to_string())?.program).unwrap();
        let mapped = procedure.on_gpu(LIMITS).map_err(|error| error.to_string())?;
        Ok(Self { source: program.specialise(&settings.sizes).unwrap(), mapped })
    }

    /// Runs it, and compares the result with the source's.
    fn run(&self) -> Result<(), String> {
        let sizes = Sizes::new();
        let inputs = rise::random::inputs(&self.source, &sizes, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
        let found: Vec<Tensor> = self.mapped.interpret(&sizes, &inputs).map_err(|error| error.to_string())?;
        rise::compare(&self.source.interpret(&sizes, &inputs).unwrap(), &found, Tolerance::EXACT)
    }

    fn kernels(&self) -> Result<Kernels, String> {
        self.mapped.flatten(FloatMode::Relaxed).map_err(|error| error.to_string())
    }

    fn barriers(&self) -> usize {
        commands(&self.mapped.procedure.body).iter().filter(|comm| matches!(comm, Comm::Barrier(_))).count()
    }
}

fn machine() -> Machine {
    Machine {
        gpu: Some(Gpu { local_bytes: LIMITS.local_bytes as usize, has_tensor_cores: false }),
        ..Machine::default()
    }
}

/// Calls `change` on every command, outer ones first.
fn edit(comm: &mut Comm, change: &mut impl FnMut(&mut Comm)) {
    change(comm);
    comm.parts_mut().into_iter().for_each(|part| edit(part, change));
}

#[track_caller]
fn assert_error<T>(outcome: Result<T, String>, message: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("no error says `{message}`"));
    assert!(error.contains(message), "{error}");
}

#[test]
fn removing_a_barrier_is_a_race() {
    let product = MATMUL.replace("f32", "i32").replace("128", "16").replace("64", "8").replace("256", "4");
    let in_warps = REVERSAL.replace(
        "= xs |> mapWorkgroup(fun(row",
        "= xs |> split(2) |> split(2) |> mapWorkgroup(map(mapWarp(fun(row",
    ) + "))";
    let sum = "def main{n, m}(xs: Array[n, m, i32]) = xs |> map(sum)";
    for (source, strategy, sizes, [barriers, needed]) in [
        (REVERSAL, "naive", &[2, 5][..], [1, 1]),
        (&product, "fast", &[5, 33, 9], [2, 2]),
        // Twice, a step of the tree happens to read only what the same thread wrote.
        (sum, "bind(n, workgroup) ; gpuReduce(m, 8)", &[2, 20], [5, 3]),
        (&in_warps, "naive", &[4, 5], [2, 2]),
    ] {
        let case = Case::new(source, strategy, sizes).unwrap();
        case.run().unwrap();
        assert_eq!(case.barriers(), barriers, "{}", case.mapped.procedure);
        let races = (0..barriers).filter(|removed| {
            let (mut broken, mut seen) =
                (Case { source: case.source.clone(), mapped: case.mapped.clone() }, 0..);
            edit(&mut broken.mapped.procedure.body, &mut |comm| {
                if matches!(comm, Comm::Barrier(_)) && seen.next() == Some(*removed) {
                    *comm = Comm::SKIP;
                }
            });
            broken.run().is_err_and(|error| error.contains("with no barrier between"))
        });
        assert_eq!(races.count(), needed, "{}", case.mapped.procedure);
    }
}

#[test]
fn workgroups_that_write_one_element_race() {
    let mut case =
        Case::new("def main{n}(xs: Array[n, i32]) = xs |> mapWorkgroup(add(1))", "naive", &[2]).unwrap();
    let first = Place::of(&case.mapped.procedure.output).at(0);
    edit(&mut case.mapped.procedure.body, &mut |comm| {
        if let Comm::Assign(place, _) = comm {
            *place = first.clone();
        }
    });
    assert_error(case.run(), "element 0 of `out` is used by two workgroups");
}

#[test]
fn local_memory_is_limited() {
    let fits = Case::new(REVERSAL, "naive", &[1, 8192]).unwrap();
    assert_eq!(fits.kernels().unwrap().bodies[0].local.len(), 1);
    let large = Case::new(REVERSAL, "naive", &[1, 8193]).unwrap();
    assert_error(large.run(), "`staged` overflows local memory: 32772 of 32768 bytes");
    assert_error(
        large.kernels(),
        "too much local memory: with `staged`, a workgroup of `row` needs 32800 bytes",
    );
    assert_error(Case::new(REVERSAL, "naive", &[1]).unwrap().kernels(), "size must be known at compile time");
}

#[test]
fn a_stage_that_does_not_say_goes_where_it_fits() {
    let unsaid = REVERSAL.replace("toMemIn(local,", "toMem(");
    let place = |source: &str, length| {
        let kernels = Case::new(source, "naive", &[3, length]).unwrap().kernels().unwrap();
        let at = kernels.plan.buffers.iter().position(|buffer| buffer.name == "staged").unwrap();
        let buffer = &kernels.plan.buffers[at];
        (buffer.storage.clone(), kernels.bodies[0].local.contains(&at), buffer.length.as_constant().unwrap())
    };
    assert_eq!(place(&unsaid.replace("reverse(staged)", "staged"), 128), (Storage::Stack, false, 1));
    assert_eq!(place(&unsaid, 128), (Storage::Stack, true, 128));
    assert_eq!(place(&unsaid, 10_000), (Storage::Heap { per_thread: false }, false, 30_000));
}

#[test]
fn private_memory_is_not_shared() {
    let case = Case::new(&REVERSAL.replace("local", "private"), "naive", &[2, 4]).unwrap();
    assert_error(case.run(), "`staged` is private to another thread");
    assert_error(case.kernels(), "`staged` cannot be in private memory");
    let is_private = |comm: &&Comm| matches!(comm, Comm::New { space: Some(AddressSpace::Private), .. });
    assert!(commands(&case.mapped.procedure.body).iter().any(is_private));
}

#[test]
fn bad_nestings_are_errors() {
    let nest = |outer: &str, inner: &str| {
        let body = format!("xs |> {outer}(fun(row => row |> {inner}(fun(x => x + 1))))");
        Case::new(&format!("def main(xs: Array[4, 4, i32]) = {body}"), "naive", &[])
    };
    assert_error(nest("mapSeq", "mapThread"), "thread-level loop `x` is inside no workgroup-level loop");
    assert_error(nest("mapWarp", "mapThread"), "warp-level loop `row` is inside no workgroup-level loop");
    assert_error(
        nest("mapGrid", "mapThread"),
        "thread-level loop `x` cannot be inside grid-level loop `row`",
    );
    assert_error(
        nest("mapWorkgroup", "mapGrid"),
        "grid-level loop `x` cannot be inside workgroup-level loop `row`",
    );
    let apart = "def main(xs: Array[4, 4, i32]) =
        xs |> mapWorkgroup(fun(row => let s = sum(row) in row |> mapWorkgroup(fun(x => x + s))))";
    assert_error(Case::new(apart, "naive", &[]), "must be all that is inside workgroup-level loop `row`");
    let around = "def main(xs: Array[4, i32]) = let t = toMemIn(local, map(add(1), xs)) in mapGrid(fun(x => x * 2), t)";
    assert_error(Case::new(around, "naive", &[]), "must be computed inside grid-level loop `x`");
    let inverted = Case::new(MATMUL, "bind(row, thread) ; bind(col, workgroup)", &[]);
    assert_error(inverted, "workgroup-level loop `col` would be inside thread-level loop `row`");
    assert_error(Case::new(MATMUL, "split(row, 4, shift) ; bind(row.o, grid)", &[]), "is shifted inward");
    assert_error(Case::new(MATMUL, "bind(k, grid)", &[]), "`rfactor(k)` makes it a map");
}

#[test]
fn the_product_keeps_its_block_in_registers() {
    let kernels = Case::new(MATMUL, "fast", &[4096; 3]).unwrap().kernels().unwrap();
    let ([launch], [body]) = (kernels.plan.launches.as_slice(), kernels.bodies.as_slice()) else { panic!() };
    assert_eq!((launch.grid[0].as_constant(), launch.threads[0], body.local.len()), (Some(1024), 256, 2));
    let others = kernels.plan.buffers.iter().enumerate().skip(3).filter(|(at, _)| !body.local.contains(at));
    let others: Vec<_> =
        others.map(|(_, buffer)| (buffer.storage.clone(), buffer.length.as_constant())).collect();
    assert_eq!(others, [8, 8, 64].map(|length| (Storage::Stack, Some(length))));
}

#[test]
fn the_host_repeats_kernels_and_reads_only_conditions() {
    let source = "def main{n}(xs: Array[n, i32]) =
        xs |> while(fun(ys => ys[0] < 100), fun(ys => ys |> mapGrid(fun(y => y + 1))))";
    let plan = Case::new(source, "naive", &[1000]).unwrap().kernels().unwrap().plan;
    let [Step::Launch(copy), Step::While { head, body, .. }] = plan.steps.as_slice() else {
        panic!("{plan:?}")
    };
    assert_eq!(plan.launches[*copy].grid[0].as_constant(), Some(4));
    assert!(matches!(
        (head.as_slice(), body.as_slice()),
        ([Step::Launch(_), Step::Read { .. }], [Step::Launch(_)])
    ));
}

/// Whatever nests properly must give the source's result without a race.
#[test]
fn random_schedules_have_no_race() {
    let (mut with_loops, mut with_barriers) = (0, 0);
    for seed in 0..400 {
        let mut case = strategies::random::Case::new(seed);
        case.settings.machine = machine();
        let scheduled = case.schedule().unwrap_or_else(|error| panic!("{error}\n{case}"));
        let Ok(mapped) = dpia::translate(&scheduled.program).unwrap().on_gpu(LIMITS) else { continue };
        if let Err(error) = mapped.flatten(FloatMode::Strict) {
            let reasons = ["local memory", "private memory", "must wait together"];
            assert!(reasons.iter().any(|reason| error.to_string().contains(reason)), "{error}\n{case}");
            continue;
        }
        let expected = case.program.interpret(&case.sizes, &case.inputs).unwrap();
        let found = mapped.interpret(&case.open_sizes(), &case.inputs).map_err(|error| error.to_string());
        found
            .and_then(|found| rise::compare(&expected, &found, Tolerance::EXACT))
            .unwrap_or_else(|fault| panic!("{fault}\n{case}\n{}", mapped.procedure));
        let text = mapped.procedure.to_string();
        with_loops += usize::from(text.contains("[thread]"));
        with_barriers += usize::from(text.contains("barrier"));
    }
    assert!(with_loops >= 30 && with_barriers >= 15, "{with_loops}, {with_barriers}");
}
