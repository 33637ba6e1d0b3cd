//! `risec bench`.

use serde_json::{Value, json};

use crate::sandbox::{MATMUL, Sandbox};

#[test]
fn json_holds_the_counts_and_the_rates() {
    let sandbox = Sandbox::with(MATMUL);
    let outcome = sandbox.risec("bench p.rise --json --threads 1 --input a=[[1,2,3],[4,5,6]] --size n=5");
    let report: Value = serde_json::from_str(outcome.succeeds()).unwrap();
    assert_eq!(report["sizes"], json!({ "m": 2, "k": 3, "n": 5 }));
    assert_eq!(report["threads"], 1);
    let number = |key: &str| report[key].as_f64().unwrap();
    assert_eq!((number("flops"), number("bytes")), (60.0, 124.0));
    assert!(0.0 < number("best_seconds") && number("best_seconds") <= number("median_seconds"));
    assert_eq!((number("gflop_per_second") * 1e9 * number("best_seconds")).round(), 60.0);
    assert_eq!((number("gb_per_second") * 1e9 * number("best_seconds")).round(), 124.0);
}

#[test]
fn threads_reach_a_parallel_loop() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32]) = xs |> mapPar(fun(x => x + 1.0))");
    let outcome = sandbox.risec("bench p.rise --strategy naive --size n=64 --threads 3");
    for part in ["f n=64", "3 threads", "best", "median", "GFLOP/s", "GB/s"] {
        assert!(outcome.succeeds().contains(part), "{}", outcome.stdout);
    }
}

#[test]
fn a_while_leaves_the_operations_unknown() {
    let sandbox = Sandbox::with("def f(x: f32) = while(fun(y => y < 9.0), fun(y => y + 1.0), x)");
    assert!(sandbox.risec("bench p.rise").succeeds().contains("GFLOP/s unknown"));
}

#[test]
fn every_size_is_needed() {
    Sandbox::with(MATMUL).risec("bench p.rise --size k=1").fails("--size m=N --size n=N");
}

/// The race is too slow for a test, but its programs must not rot.
#[test]
fn the_programs_of_the_wide_set_are_well_typed() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/race/wide")).unwrap();
    let files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let entry = file.file_stem().unwrap().to_str();
        rise::Module::load(&file).unwrap().program(entry).unwrap();
    }
}
