//! Libraries and headers, as C and C++ programs use them.

use crate::sandbox::Sandbox;

const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Werror";

/// The program that `caller.c` calls.
const KERNEL: &str = "def rowSums{n}(scale: f32, xs: Array[n, f32], i: Idx[n]) =
    (xs |> split(4) |> mapPar(fun(row => scale * sum(row))), xs[i] > 0.0)";

#[test]
fn c_and_cpp_programs_call_a_library() {
    let sandbox = Sandbox::with(KERNEL);
    sandbox.write("caller.c", include_str!("caller.c"));
    sandbox.risec("build p.rise --strategy naive -o libkernel.so").prints(&[]);
    assert!(sandbox.shell("readelf -d libkernel.so").succeeds().contains("libomp"));
    let header = sandbox.text("libkernel.h");
    assert!(
        header.contains("each index in i is at least 0 and below n") && header.contains("`split`"),
        "{header}"
    );
    for compiler in ["cc", "c++ -x c++"] {
        sandbox.shell(&format!("{compiler} {WARNINGS} caller.c -L. -lkernel -o caller")).prints(&[]);
        sandbox.shell("LD_LIBRARY_PATH=. OMP_NUM_THREADS=3 ./caller").prints(&["ok"]);
    }
}

/// The program that `stress.c` calls. It has one temporary for all threads, and one for each.
const WITH_SCRATCH: &str = "def mix{m, n}(xs: Array[m, n, u32]) =
    let all = toMem(xs |> mapPar(map(add(1)))) in
    reverse(all) |> mapPar(fun(row => let t = toMem(scan(add, 0, row)) in dot(t, reverse(t))))";

#[test]
fn sixteen_threads_call_one_kernel_at_once() {
    stress("threads");
}

#[test]
fn a_hundred_thousand_calls_leak_nothing() {
    stress("leaks");
}

#[test]
fn a_parallel_region_of_the_caller_may_have_more_threads_than_the_kernel() {
    let sandbox = Sandbox::with(WITH_SCRATCH);
    sandbox.risec("build p.rise --strategy naive -o libkernel.so").prints(&[]);
    let caller = r#"#include "libkernel.h"
        enum { N = 1 << 20 };
        static uint32_t xs[N];
        int main(void) {
            int failures = 0;
            uint32_t expected = 0;
            for (uint32_t k = 0; k < N; k++) expected += (k + 1) * (N - k);
            #pragma omp parallel num_threads(8) reduction(+ : failures)
            {
                uint32_t out;
                failures += mix(xs, &out, 1, N) || out != expected;
            }
            return failures;
        }"#;
    sandbox.write("caller.c", caller);
    // The caller shares the kernel's runtime, whichever its compiler would have chosen.
    sandbox.shell("cc -fopenmp -c caller.c; cc caller.o -L. -lkernel -l:libomp.so.5 -o caller").prints(&[]);
    sandbox.shell("LD_LIBRARY_PATH=. OMP_NUM_THREADS=1 ./caller").prints(&[]);
    sandbox.shell("LD_LIBRARY_PATH=. OMP_NUM_THREADS=2 ./caller").prints(&[]);
}

fn stress(trial: &str) {
    let sandbox = Sandbox::with(WITH_SCRATCH);
    sandbox.write("stress.c", include_str!("stress.c"));
    sandbox.risec("build p.rise --strategy naive -o libkernel.so").prints(&[]);
    let imports = sandbox.shell("nm -D --undefined-only libkernel.so");
    assert!(["alloc", "__kmpc_fork_call"].iter().all(|name| imports.succeeds().contains(name)));
    sandbox.shell(&format!("cc {WARNINGS} -O1 -pthread stress.c -L. -lkernel -o stress")).prints(&[]);
    sandbox.shell(&format!("LD_LIBRARY_PATH=. OMP_NUM_THREADS=2 ./stress {trial}")).prints(&["ok"]);
}

#[test]
fn lanes_past_the_last_window_read_nothing_when_their_indices_overflow() {
    let sandbox = Sandbox::with(
        "def f{n}(step: Nat, xs: Array[n, f32]) = xs |> slide(3, step) |> map(fun(w => sum(w)))",
    );
    sandbox.risec("build p.rise --strategy split(w,8);reorder(r,w.i);vectorize(w.i) -o p.o").prints(&[]);
    let caller = r#"#include "p.h"
        int main(void) {
            float xs[] = {1, 2, 3}, sum;
            return f(xs, &sum, 3, (INT64_C(1) << 62) + (INT64_C(1) << 50)) || sum != 6;
        }"#;
    sandbox.write("caller.c", caller);
    sandbox.shell("cc caller.c p.o -o caller; ./caller").prints(&[]);
}

#[test]
fn a_count_that_index_arithmetic_could_overflow_is_refused() {
    let sandbox = Sandbox::with(
        "def f{n}(k: Nat, xs: Array[n, i32]) = sum(generate(n, fun(i => if cast(i64, i) <= cast(i64, k) then xs[i] else 0)))",
    );
    sandbox.risec("build p.rise --strategy naive -o p.o").prints(&[]);
    let caller = r#"#include "p.h"
        int main(void) {
            int32_t xs[] = {1, 2, 3}, sum;
            return f(xs, &sum, 3, INT64_C(1) << 62) || sum != 6 || f(xs, &sum, 3, INT64_MAX) != 1;
        }"#;
    sandbox.write("caller.c", caller);
    sandbox.shell("cc caller.c p.o -o caller; ./caller").prints(&[]);
    sandbox.risec(&format!("run p.rise --input [1] --size k={}", i64::MAX)).fails("at most 2^62");
}

#[test]
fn a_c_program_links_an_object() {
    let sandbox =
        Sandbox::with("def main(x: i8, y: f16, negate: bool) = if negate then -y else y * cast(f16, x)");
    sandbox.risec("build p.rise -o kernel.o").prints(&[]);
    let caller = r#"#include "kernel.h"
        int main(void) { uint16_t y; return rise_main(-2, 0x3c00, false, &y) || y != 0xc000; }"#;
    sandbox.write("caller.c", caller);
    sandbox.shell(&format!("cc {WARNINGS} caller.c kernel.o -o caller; ./caller")).prints(&[]);
}

#[test]
fn a_library_exports_only_the_entry_and_needs_only_libc() {
    let sandbox = Sandbox::with("def wave(x: f32) = sin(x)\ndef read{n}(xs: Array[n, f32]) = map(wave, xs)");
    for (options, symbol) in [("", "rise_read"), ("--entry wave", "wave"), ("--symbol mine", "mine")] {
        sandbox.risec(&format!("build p.rise --strategy naive -o libp.so {options}")).prints(&[]);
        sandbox.shell("nm -D --defined-only --format=just-symbols libp.so").prints(&[symbol]);
        assert!(sandbox.text("libp.h").contains(&format!("int32_t {symbol}(")));
        let dynamic = sandbox.shell("readelf -d libp.so");
        let mut needed = dynamic.succeeds().lines().filter(|line| line.contains("NEEDED"));
        assert!(
            needed.all(|line| line.contains("[libc.so") || line.contains("[libm.so")),
            "{}",
            dynamic.stdout
        );
    }
}

#[test]
fn a_kernel_cannot_displace_a_function_that_it_calls() {
    let sandbox = Sandbox::with("def wave(x: f32) = sin(x)\ndef line(x: f32) = x + 1.0");
    sandbox.risec("build p.rise --entry wave --symbol sinf -o p.o").fails_briefly("belongs to the C library");
    sandbox.risec("build p.rise --entry line --symbol sinf -o p.o").prints(&[]);
}

#[test]
fn awkward_names_leave_the_header_valid() {
    let sandbox = Sandbox::with("");
    // The path reaches the header's comment through the place of the size condition.
    sandbox.shell("mkdir 'odd*'").succeeds();
    let program =
        "def double{int}(new: Array[int, f32], out: Tuple[f32, f32], out_0: f32, int32_t: i32, I: f32) =
        (split(2, new), out)";
    sandbox.write("odd*/p.rise", program);
    sandbox.risec("build odd*/p.rise -o libp.so").prints(&[]);
    assert!(sandbox.text("libp.h").contains("odd* /p.rise"), "{}", sandbox.text("libp.h"));
    sandbox.write("twice.c", "#include <complex.h>\n#include \"libp.h\"\n#include \"libp.h\"\n");
    sandbox.shell(&format!("cc {WARNINGS} -c twice.c; c++ {WARNINGS} -x c++ -c twice.c")).prints(&[]);
}
