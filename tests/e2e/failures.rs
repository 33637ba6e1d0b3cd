//! Exit statuses, and what a command leaves behind when its surroundings fail it.

use std::process::Command;

use crate::sandbox::{MATMUL, RISEC, Sandbox};

const PAIR: &str = "def f{n}(xs: Array[n, i32]) = (xs, sum(xs))";

#[test]
fn wrong_usage_is_status_two() {
    let sandbox = Sandbox::with(MATMUL);
    for (arguments, message) in [
        ("", "Usage"),
        ("rnu p.rise", "unrecognized subcommand"),
        ("run", "<FILE>"),
        ("run p.rise --size 3", "NAME=N"),
        ("run p.rise --size n=many", "whole number"),
        ("run p.rise --target z80", "unknown target"),
        ("run p.rise --verify --interpret", "cannot be used with"),
        ("bench p.rise --threads 0", "--threads"),
        ("build p.rise", "say what to build"),
        ("build p.rise --emit so", "needs -o PATH"),
        ("build p.rise --emit elf", "possible values"),
        ("build p.rise -o out.txt", "names no kind"),
        ("build p.rise -o out.so --symbol a-b", "C identifier"),
        ("build p.rise -o out.so --symbol class", "reserves"),
    ] {
        sandbox.risec(arguments).exits(2, message);
    }
    assert!(sandbox.risec("--help").succeeds().contains("bench"));
}

#[test]
fn faults_in_programs_and_strategies_are_status_one() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox.write("bad.rise", "def f(x: f32) = x +");
    sandbox.risec("check absent.rise").fails("absent.rise");
    sandbox.risec("build bad.rise -o f.so").fails("bad.rise:1:");
    sandbox.risec("build p.rise -o f.so --strategy niave").fails("naive");
    sandbox.risec("build p.rise -o f.so --strategy fail").fails("fail");
    assert_eq!(sandbox.files(), ["bad.rise", "p.rise"]);
}

#[test]
fn code_for_another_machine_is_not_run() {
    let foreign = if cfg!(target_arch = "x86_64") { "aarch64-linux-gnu" } else { "x86_64-linux-gnu" };
    let sandbox = Sandbox::with("def f(x: f32) = x");
    for command in ["run", "bench"] {
        sandbox.risec(&format!("{command} p.rise --input 1 --target {foreign}")).fails_briefly("cannot run");
    }
}

#[test]
fn huge_sizes_are_refused_before_allocating() {
    let sandbox = Sandbox::with(
        "def input{n}(xs: Array[n, f32]) = sum(xs)
         def output(n: Nat, x: f32) = replicate(n, x)
         def temporary(n: Nat, x: f32) = replicate(n, x) |> scan(add, 0.0) |> reverse |> scan(add, 0.0) |> sum",
    );
    for entry in ["input", "output", "temporary"] {
        for command in ["run --random", "run --random --interpret", "bench"] {
            let arguments = format!("{command} p.rise --entry {entry} --size n=1000000000000");
            sandbox.risec(&arguments).fails_briefly("not enough memory");
        }
    }
    sandbox.risec("bench p.rise --entry input --size n=9000000000000000000").fails_briefly("2^63 bytes");
}

#[test]
fn a_failed_write_leaves_everything_as_it_was() {
    let sandbox = Sandbox::with(PAIR);
    sandbox.write("a.npy", "old");
    sandbox.shell("mkdir folder.h; touch locked.npy; chmod 444 locked.npy").succeeds();
    let before = sandbox.files();
    for (second, message) in [
        ("absent/b.npy", "cannot write absent/b.npy"),
        ("folder.h", "is a directory"),
        ("locked.npy", "read-only"),
        ("b.png", "2 or 3 dimensions"),
        ("./a.npy", "two outputs"),
    ] {
        let run = format!("run p.rise --interpret --input [1] --output a.npy --output {second}");
        sandbox.risec(&run).fails_briefly(message);
    }
    sandbox.risec("build p.rise -o folder.so").fails_briefly("cannot write folder.h");
    let limited = "ulimit -f 1; $RISEC run p.rise --interpret --random --size n=9999 -o a.npy -o b.npy";
    sandbox.shell(limited).fails_briefly("File too large");
    assert_eq!((sandbox.files(), sandbox.text("a.npy")), (before, "old".into()));
}

#[test]
fn outputs_are_written_as_any_file_would_be() {
    let sandbox = Sandbox::with(PAIR);
    let script = "umask 027; ln -s target.npy link.npy; touch kept.npy; chmod 600 kept.npy
        $RISEC run p.rise --interpret --input [1,2] --output link.npy --output kept.npy
        LC_ALL=C stat -c '%a %F' link.npy target.npy kept.npy";
    sandbox.shell(script).prints(&["777 symbolic link", "640 regular file", "600 regular file"]);
    assert_eq!(sandbox.npy("target.npy"), "i32 [1, 2]");
}

#[test]
fn streams_serve_as_files() {
    let sandbox = Sandbox::with(PAIR);
    let run = "$RISEC run p.rise --interpret";
    let pipeline = format!("{run} --input [1,2] -o /dev/fd/1 -o sum.npy | {run} --input /dev/stdin");
    sandbox.shell(&pipeline).prints(&["[1, 2]", "3"]);
    let append = "ln -s /dev/fd/1 stdout; echo first > log; $RISEC build p.rise --emit rise -o stdout >> log";
    sandbox.shell(append).prints(&[]);
    assert!(sandbox.text("log").starts_with("first\n") && sandbox.text("log").contains("def f"));
}

#[test]
fn closed_pipes_give_a_status_and_no_signal() {
    let sandbox = Sandbox::with(PAIR);
    let closed = || std::io::pipe().unwrap().1;
    // More than a pipe holds, in case another test's child briefly shares the reading end.
    let arguments = ["run", "p.rise", "--interpret", "--random", "--size", "n=100000"];
    sandbox.run(Command::new(RISEC).args(arguments).stdout(closed())).fails_briefly("standard output");
    sandbox.run(Command::new(RISEC).args(arguments).stdout(closed()).stderr(closed())).fails("");
}

#[test]
fn a_full_output_is_reported_by_every_command() {
    let sandbox = Sandbox::with(PAIR);
    for command in ["--help", "dialect", "build p.rise --emit rise", "explore p.rise"] {
        sandbox.shell(&format!("$RISEC {command} > /dev/full")).fails_briefly("standard output");
    }
}

#[test]
fn slips_in_inputs_and_outputs_are_named() {
    let sandbox = Sandbox::with(PAIR);
    sandbox.risec("run p.rise --input /dev/zero").fails_briefly("neither a .npy file nor a PNG");
    sandbox.risec("run p.rise --input 0.5,1").fails_briefly("literals look like");
    sandbox.risec("run p.rise --input 1.npy").fails_briefly("No such file");
    sandbox
        .risec("run p.rise --interpret --input [1] -o a.npy -o b.csv")
        .exits(0, "b.csv is in NumPy's .npy format");
}

#[test]
fn unrolled_and_vector_loops_are_limited_together() {
    let sandbox =
        Sandbox::with("def f(a: Array[1000, 1000, f32]) = a |> map(fun(row => row |> map(fun(x => -x))))");
    for inner in ["unroll", "vectorize"] {
        let build = format!("build p.rise -o f.so --strategy unroll(row);{inner}(x)");
        sandbox.risec(&build).fails_briefly("have 1000000 iterations together");
    }
}

#[test]
fn mlir_that_nests_too_deeply_is_refused() {
    let sandbox = Sandbox::with("");
    sandbox.write("brackets.mlir", format!("module attributes {{a.b = {}", "[".repeat(1_000_000)));
    sandbox.risec("check brackets.mlir").fails("nested too deeply");
    let loops: String = (0..200).map(|level| format!("affine.for %i{level} = 0 to 2 {{\n")).collect();
    let body = format!("{loops} affine.store %x, %m[] : memref<f32> {}", "}".repeat(200));
    sandbox.write("loops.mlir", format!("func.func @f(%m: memref<f32>, %x: f32) {{ {body} return }}"));
    sandbox.risec("check loops.mlir").fails("loops are nested more than 128 deep");
    let open = "(".repeat(20_000);
    let harmless = format!(
        "// {open}\nfunc.func @f(%x: f32) -> f32 attributes {{a = \"\\\"{open}\"}} {{ return %x : f32 }}"
    );
    sandbox.write("text.mlir", harmless);
    sandbox.risec("check text.mlir").prints(&[]);
}

#[test]
fn stages_that_double_are_not_inlined_without_end() {
    let lets: String =
        (0..40).map(|level| format!("let x{} = concat(x{level}, x{level}) in ", level + 1)).collect();
    let sandbox = Sandbox::with(&format!("def f(x0: Array[1, f32]) = {lets} x40"));
    assert!(sandbox.risec("build p.rise --emit loops").succeeds().contains("let x"));
}

#[test]
fn a_strategy_cannot_call_itself() {
    Sandbox::with("strategy s = id ; s").risec("check p.rise").fails("there is no recursion");
}

#[test]
fn an_extension_may_be_in_capitals() {
    let sandbox = Sandbox::with(PAIR);
    sandbox.write("S.RISE", "strategy s = naive");
    sandbox.risec("build p.rise --emit mlir-linalg -o P.MLIR").prints(&[]);
    sandbox.risec("run P.MLIR --strategy S.RISE --input [1,2]").prints(&["[1, 2]", "3"]);
}

#[test]
fn auto_says_where_it_gives_up() {
    let with_folds = |count: usize| {
        let fold = |k| format!(" + reduce(fun(p, q => p * {k}.5 + q), 0.0, row)");
        let folds: String = (0..count).map(fold).collect();
        Sandbox::with(&format!("def f{{m, n}}(a: Array[m, n, f32]) = a |> map(fun(row => 1.0{folds}))"))
    };
    assert!(with_folds(10).risec("build p.rise --emit loops").succeeds().contains("parallel"));
    with_folds(33)
        .risec("build p.rise -o f.loops")
        .exits(0, "warning: `auto` leaves loop `row` as it is written");
}
