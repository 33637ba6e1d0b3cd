//! The schedules in `examples/`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::sandbox::{RISEC, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Small sizes that no tile divides, and sizes of more than one tile.
const EXAMPLES: [(&str, [&str; 2]); 8] = [
    ("matmul", ["m=1 k=0 n=3", "m=37 k=19 n=71"]),
    ("gemv", ["m=1 n=1", "m=35 n=131"]),
    ("blur", ["h=1 w=1", "h=101 w=67"]),
    ("harris", ["h=1 w=1", "h=101 w=37"]),
    ("conv", ["h=1 w=1 ci=1 co=1", "h=3 w=17 ci=5 co=37"]),
    ("softmax", ["m=1 n=1", "m=67 n=133"]),
    ("attention", ["heads=1 s=1 d=1", "heads=2 s=67 d=9"]),
    ("heat", ["h=1 w=1", "h=131 w=19"]),
];

#[test]
fn every_example_is_right_under_fast() {
    // The one other program, `guided`, has the seven schedules.
    let entries = fs::read_dir(Path::new(ROOT).join("examples")).unwrap();
    assert_eq!(entries.filter(|entry| entry.as_ref().unwrap().path().is_file()).count(), EXAMPLES.len() + 1);
    for (name, cases) in EXAMPLES {
        cases.iter().for_each(|sizes| verify(name, "fast", sizes));
    }
}

#[test]
fn the_seven_schedules_have_the_loop_order_of_tvm() {
    let schedules = [
        ("baseline", "row col k"),
        ("blocking", "row.o col.o k.o k.i row.i col.i"),
        ("vectorization", "row.o col.o k.o k.i row.i col.i"),
        ("permutation", "row.o col.o k.o row.i k.i col.i"),
        ("packing", "row.o col.o k.o row.i k.i col.i"),
        ("cache", "row.o col.o k.o row.i k.i col.i"),
        ("parallel", "row.o col.o k.o row.i k.i col.i"),
    ];
    for (schedule, order) in schedules {
        let mut command = Command::new(RISEC);
        command.args(["build", &example("matmul"), "--strategy", schedule, "--emit", "loops"]);
        assert_eq!(deepest_loops(Sandbox::with("").run(&mut command).succeeds()), order, "{schedule}");
        verify("matmul", schedule, "m=37 k=19 n=71");
        verify("guided", schedule, "m=37 k=19 n=71");
    }
}

fn example(name: &str) -> String {
    format!("{ROOT}/examples/{name}.rise")
}

fn verify(name: &str, strategy: &str, sizes: &str) {
    let mut command = Command::new(RISEC);
    command.args(["run", &example(name), "--strategy", strategy, "--random", "--verify"]);
    Sandbox::with("").run(command.args(sizes.split(' ').map(|size| format!("--size={size}")))).succeeds();
}

/// The names of the loops around the most deeply indented line.
fn deepest_loops(outline: &str) -> String {
    let (mut path, mut deepest) = (Vec::new(), Vec::new());
    for line in outline.lines() {
        path.truncate((line.len() - line.trim_start().len()) / 2);
        path.push(line.split_whitespace().collect::<Vec<_>>());
        if path.len() >= deepest.len() {
            deepest = path.clone();
        }
    }
    deepest.iter().filter(|words| words[0] != "let").map(|words| words[1]).collect::<Vec<_>>().join(" ")
}
