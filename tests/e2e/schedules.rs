//! The code that a schedule gives.

use crate::sandbox::Sandbox;

#[test]
fn branches_that_store_to_one_place_need_no_masks() {
    let sandbox = Sandbox::with(
        "def main(xs: Array[8, f32]) = xs |> map(fun(x => if x > 2.0 then 2.0 else if x > 0.0 then x else -x))",
    );
    assert!(!sandbox.risec("build p.rise --strategy vectorize(x) --emit mlir").succeeds().contains("masked"));
    sandbox
        .risec("run p.rise --strategy vectorize(x) --input [3,1,-4,2,-1,9,0.5,-7]")
        .prints(&["[2.0, 1.0, 4.0, 2.0, 1.0, 2.0, 0.5, 7.0]"]);
}
