//! `risec explore` and `risec equiv`, beyond what the manual's listings show.

use crate::sandbox::Sandbox;

const PROGRAM: &str = "
    def square(x: i32) = (x + 1) * (x - 1)
    def expanded(x: i32) = x * x - 1
    def main{h, w}(x: Array[h + 2, w + 2, i32]) = x |> slide2d(3, 1) |> map2d(join >> sum)";

#[test]
fn the_same_input_gives_the_same_output() {
    let harris = Sandbox::with(include_str!("../../examples/harris.rise"));
    let run = || {
        let listed = harris.risec("explore p.rise -n 5 --dot graph.dot --proof proof.rise");
        [listed.succeeds().to_string(), harris.text("graph.dot"), harris.text("proof.rise")]
    };
    let first = run();
    assert!(
        first[0].contains("// 5: cost") && first[1].starts_with("digraph") && first[2].contains("regroup")
    );
    assert_eq!(first, run());
}

#[test]
fn a_limit_still_gives_a_program() {
    let sandbox = Sandbox::with(PROGRAM);
    for (limit, reason) in
        [("--nodes 0", "0 nodes"), ("--iterations 1", "1 iterations"), ("--seconds 0", "0 seconds")]
    {
        let outcome = sandbox.risec(&format!("explore p.rise {limit}"));
        assert!(outcome.succeeds().contains(reason) && outcome.stdout.contains("// 1: cost"), "{limit}");
    }
}

#[test]
fn faults_are_explained() {
    let sandbox = Sandbox::with(PROGRAM);
    sandbox.risec("equiv p.rise square expanded").fails("cannot tell whether");
    sandbox.risec("equiv p.rise square main").fails("have different types");
    sandbox.risec("equiv p.rise square sqare").fails("did you mean `square`");
    sandbox.risec("explore p.rise --proof p.rise").fails("would be overwritten");
    sandbox.risec("explore p.rise --seconds soon").exits(2, "not a number of seconds");
    sandbox.risec("explore p.rise -n 0").exits(2, "0 is not in");
    assert_eq!(sandbox.files(), ["p.rise"]);
}

#[test]
fn saturated_programs_run_natively() {
    let sandbox = Sandbox::with(include_str!("../../strategies/tests/egraph/algebra.rise"));
    for entry in ["clamped", "zeroBorder", "strided", "indexed", "tested", "integers", "dilate"] {
        for sizes in ["--size h=1 --size w=9", "--size h=13 --size w=37"] {
            sandbox
                .risec(&format!("run p.rise --entry {entry} --strategy saturate {sizes} --random --verify"))
                .succeeds();
        }
    }
}
