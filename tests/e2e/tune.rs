//! `risec tune`. Which candidate is faster is never asserted.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use risec::tune::{FailureKind, Log, Setup};
use serde_json::Value;

use crate::sandbox::{MATMUL, RISEC, Sandbox};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
const DOUBLE: &str = "def double{n}(xs: Array[n, f32]) = xs |> map(fun(x => x * 2.0))
    strategy chunks(width) = split(x, width) ; oneOf(unroll(x.i), vectorize(x.i))
    strategy open = chunks(oneOf(4, 0, 8))";
const TUNE_OPEN: &str = "tune p.rise --size n=100 --strategy open --budget 600 -o t.rise";

/// The trials in the log of `t.rise`.
fn trials(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.text("t.tuning.jsonl").lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn results(sandbox: &Sandbox) -> Vec<String> {
    trials(sandbox).iter().map(|trial| trial["failed"]["kind"].as_str().unwrap_or("timed").into()).collect()
}

#[test]
fn open_parameters_are_filled() {
    let sandbox = Sandbox::with(DOUBLE);
    let outcome = sandbox.risec(TUNE_OPEN);
    assert_eq!(outcome.succeeds(), "");
    for part in ["6 trials", "nothing is left to try", "2 did not compile"] {
        assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
    }
    assert!(!outcome.stderr.contains(['\x1b', '\r']), "a bar was drawn: {}", outcome.stderr);
    assert_eq!(sandbox.files(), ["p.rise", "t.rise", "t.tuning.jsonl"]);

    let file = sandbox.text("t.rise");
    let is_written = |trial: &Value| file.ends_with(trial["strategy"].as_str().unwrap());
    assert_eq!(trials(&sandbox).into_iter().find(is_written).unwrap()["timed"]["leads"], true);
    assert!(file.starts_with("// risec tuned strategy, format 1\n") && !file.contains("oneOf"), "{file}");
    sandbox.risec("run p.rise --strategy t.rise --input [1,2,3]").prints(&["[2.0, 4.0, 6.0]"]);
}

#[test]
fn auto_is_tuned_to_standard_output() {
    let (sandbox, sizes) = (Sandbox::with(MATMUL), "--size m=20 --size k=30 --size n=40");
    let outcome = sandbox.risec(&format!("tune p.rise {sizes} --trials 4 --budget 600"));
    assert_eq!(sandbox.files(), ["p.rise"]);
    sandbox.write("t.rise", outcome.succeeds());
    sandbox.risec(&format!("run p.rise {sizes} --strategy t.rise --random --verify")).succeeds();
}

#[test]
fn the_shortest_budget_gives_the_start() {
    let sandbox = Sandbox::with(DOUBLE);
    let outcome = sandbox.risec("tune p.rise --size n=100 --strategy split(x,4) --budget 0.001");
    assert!(outcome.succeeds().ends_with("\nstrategy chosen = split(x, 4)\n"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("the budget is spent"), "{}", outcome.stderr);
}

#[test]
fn a_wrong_output_has_no_time() {
    // The sum is 2, and so it is in the written order. By lanes it is 0.
    let sandbox = Sandbox::with("def total{n}(xs: Array[n, f32]) = sum(xs)");
    let tune = "tune p.rise --input [1e8,-1e8,1,1] --budget 600 -o t.rise --strategy";
    sandbox.risec(&format!("{tune} oneOf(id,vectorize(n,2))")).succeeds();
    assert_eq!(results(&sandbox), ["timed", "wrong"]);
    assert!(sandbox.text("t.rise").ends_with("= id\n"));

    let sandbox = Sandbox::with(&sandbox.text("p.rise"));
    sandbox.risec(&format!("{tune} oneOf(vectorize(n,2))")).fails("expected 2.0, found 0.0");
    assert_eq!(sandbox.files(), ["p.rise"]);
}

#[test]
fn an_output_that_is_more_accurate_than_the_written_order_is_right() {
    // The sum is 2, and so it is by lanes. In the written order it is 1.
    let sandbox = Sandbox::with("def total{n}(xs: Array[n, f32]) = sum(xs)");
    sandbox
        .risec(
            "tune p.rise --input [1e8,1,-1e8,1] --budget 600 -o t.rise --strategy oneOf(id,vectorize(n,2))",
        )
        .succeeds();
    assert_eq!(results(&sandbox), ["timed", "timed"]);
}

#[test]
fn a_candidate_that_runs_for_hours_is_ended() {
    let sandbox = Sandbox::with(
        "def f{n}(xs: Array[n, f32]) =
            let a = xs |> map(fun(x => xs |> map(fun(p => sin(p + x))) |> sum)) in
            let b = xs |> map(fun(y => a |> map(fun(q => sin(q + y))) |> sum)) in
            xs |> map(fun(z => b |> map(fun(r => sin(r + z))) |> sum))
        strategy open = oneOf(id, inline(a) ; inline(b), split(z, 2))",
    );
    sandbox
        .risec("tune p.rise --size n=2000 --strategy open --time-limit 5 --budget 600 -o t.rise")
        .succeeds();
    assert_eq!(results(&sandbox), ["timed", "timed_out", "timed"]);
}

#[test]
fn a_search_resumes_after_a_torn_line() {
    let sandbox = Sandbox::with(DOUBLE);
    sandbox.risec(&format!("{TUNE_OPEN} --trials 2")).succeeds();
    let before = sandbox.text("t.tuning.jsonl");
    sandbox.write("t.tuning.jsonl", format!("{before}{{\"strategy\":\"strat"));
    let outcome = sandbox.risec(TUNE_OPEN);
    outcome.succeeds();
    assert!(outcome.stderr.contains("resuming after trial 2") && outcome.stderr.contains("4 trials"));
    assert!(sandbox.text("t.tuning.jsonl").starts_with(&before));
    assert_eq!(trials(&sandbox).len(), 6);
}

#[test]
fn a_log_for_another_setup_is_set_aside() {
    let sandbox = Sandbox::with(DOUBLE);
    let tune = |options: &str| {
        let outcome = sandbox.risec(&format!("tune p.rise --strategy open --trials 1 -o t.rise {options}"));
        outcome.succeeds();
        outcome.stderr
    };
    tune("--size n=8");
    let first = sandbox.text("t.tuning.jsonl");
    assert!(tune("--size n=9").contains("was made for other sizes"));
    assert_eq!((sandbox.text("t.tuning.jsonl.old"), trials(&sandbox).len()), (first, 1));
    sandbox.write("p.rise", DOUBLE.replace("2.0", "3.0"));
    assert!(tune("--size n=9").contains("was made for another program"));
    sandbox
        .write("t.tuning.jsonl", sandbox.text("t.tuning.jsonl").replace("\"target\":\"", "\"target\":\"x"));
    assert!(tune("--size n=9").contains("was made for another target"));
}

#[test]
fn a_file_that_cannot_be_resumed_is_left_alone() {
    let sandbox = Sandbox::with(DOUBLE);
    let sample = fs::read_to_string(format!("{SAMPLES}/matmul.tuning.jsonl")).unwrap();
    for (log, message) in [
        ("my notes".into(), "is not a tuning log"),
        (sample.replacen(":1,", ":2,", 1), "has format 2"),
        (sample.replacen("\n", "\n?\n", 1), "is damaged in line 2"),
    ] {
        sandbox.write("t.tuning.jsonl", &log);
        sandbox.risec(TUNE_OPEN).fails_briefly(message);
        assert_eq!(sandbox.text("t.tuning.jsonl"), log);
    }
}

#[test]
fn ctrl_c_keeps_the_best_so_far() {
    let sandbox = Sandbox::with(DOUBLE);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let widths: Vec<String> = (1..500).map(|width| width.to_string()).collect();
    let mut command = Command::new(RISEC);
    command.args(["tune", "p.rise", "--size=n=1000", "--budget=600", "-o", "t.rise", "--strategy"]);
    command.arg(format!("split(x, oneOf({}))", widths.join(", "))).env("TMPDIR", sandbox.path("tmp"));
    let mut tuner =
        command.current_dir(sandbox.path("")).process_group(0).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tuner.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("trial   1"));
    // SAFETY: this signals the tuner's own group, as a terminal would.
    unsafe { libc::killpg(tuner.id().cast_signed(), libc::SIGINT) };
    assert!(lines.collect::<String>().contains("interrupted"));
    assert!(tuner.wait().unwrap().success());
    sandbox.risec("run p.rise --strategy t.rise --input [4]").prints(&["[8.0]"]);
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_rules_of_a_strategy_file_stay_in_reach() {
    let sandbox = Sandbox::with(DOUBLE);
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write(
        "s.rise",
        "rule twice(x: f32) = x * 2.0 ==> x + x\nstrategy s = topDown(twice) ; split(x, oneOf(2, 4))",
    );
    sandbox.risec("tune p.rise --size n=8 --strategy s.rise -o out/t.rise").succeeds();
    assert!(sandbox.text("out/t.rise").contains("import \"../s.rise\""));
    sandbox.risec("run p.rise --strategy out/t.rise --input [4]").prints(&["[8.0]"]);
}

#[test]
fn faults_are_reported_and_leave_no_file() {
    let sandbox = Sandbox::with(&format!("{DOUBLE}\nstrategy bad = split(y, oneOf(2, 4))"));
    for (options, status, message) in [
        ("--size n=8 --strategy bad -o t.rise", 1, "p.rise:4:"),
        ("--size n=8 -o p.rise", 1, "would be overwritten"),
        ("--size n=8 -o t.rise --report t.rise", 1, "two outputs"),
        ("--size n=8 -o missing/t.rise", 1, "cannot write missing/t.rise"),
        ("-o t.rise", 1, "--size n=N"),
        ("--size n=8 --budget 0", 2, "seconds above 0"),
        ("--size n=8 --budget nan", 2, "seconds above 0"),
    ] {
        sandbox.risec(&format!("tune p.rise {options}")).exits(status, message);
        assert_eq!(sandbox.files(), ["p.rise"]);
    }
}

#[test]
fn a_log_in_format_1_opens() {
    let sandbox = Sandbox::with("");
    let text = fs::read_to_string(format!("{SAMPLES}/matmul.tuning.jsonl")).unwrap();
    sandbox.write("log", &text);
    let setup: Setup = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let (log, warning) = Log::open(&sandbox.path("log"), &setup).unwrap();
    assert_eq!((warning, log.trials().len()), (None, 3));
    assert!(log.trials()[0].leads() && log.trials()[2].picks == [2]);
    assert_eq!(log.trials()[1].outcome.as_ref().unwrap_err().kind, FailureKind::Refused);
    let second = Log::open(&sandbox.path("log"), &setup).err().expect("the log is locked");
    assert!(second.to_string().contains("has it open"));
}

#[test]
fn a_strategy_file_in_format_1_applies_and_a_later_one_is_refused() {
    let sandbox = Sandbox::with(include_str!("../../examples/matmul.rise"));
    let text = fs::read_to_string(format!("{SAMPLES}/matmul.tuned.rise")).unwrap();
    let run = "run p.rise --strategy t.rise --input [[1,2]] --input [[3],[4]]";
    sandbox.write("t.rise", &text);
    sandbox.risec(run).prints(&["[[11.0]]"]);
    sandbox.write("t.rise", text.replace("format 1", "format 2"));
    sandbox.risec(run).fails("has format 2");
    sandbox.write("t.rise", format!("\u{feff}{}", text.replace("format 1", "format 2")));
    sandbox.risec(run).fails("has format 2");
    sandbox.write("user.rise", "import \"t.rise\"\nstrategy own = chosen");
    sandbox.risec(&run.replace("t.rise", "user.rise")).fails("has format 2");
}
