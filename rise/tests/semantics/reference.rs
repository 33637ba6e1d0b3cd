//! The bounds on relaxed arithmetic: wide enough for another grouping, and too tight for a slip.

use rise::{Module, Reference, Sizes, Tensor};

fn reference(body: &str, xs: &[f32]) -> Reference {
    let source = format!("def main(xs: Array[{}, f32]) = {body}", xs.len());
    let program = Module::from_source("p.rise", &source).unwrap().program(None).unwrap();
    let inputs = [Tensor::from_slice(&[xs.len()], xs).unwrap()];
    program.reference(&Sizes::new(), &inputs, &mut { u64::MAX }).unwrap()
}

fn allows(reference: &Reference, found: f32) -> bool {
    reference.check(&[Tensor::from_slice(&[], &[found]).unwrap()]).is_ok()
}

#[test]
fn a_sum_may_be_regrouped_but_may_not_lose_a_term() {
    let xs: Vec<f32> = (1..100).map(|i| 1.0 / i as f32).collect();
    let sum = reference("sum(xs)", &xs);
    assert!(allows(&sum, xs.iter().sum()) && allows(&sum, xs.iter().rev().sum()));
    assert!(!allows(&sum, xs[..98].iter().sum()) && !allows(&sum, f32::NAN));
}

#[test]
fn a_product_that_cancels_may_be_multiplied_out() {
    let [a, b] = [1000.1f32, 1000.2];
    let square = reference("(xs[0] - xs[1]) * (xs[0] - xs[1])", &[a, b]);
    assert!(allows(&square, a * a - 2.0 * a * b + b * b) && !allows(&square, 100.0));
}

#[test]
fn near_ties_overflows_and_nans_have_no_bound() {
    let xs = [0.1, 0.2, 0.3, 1e30];
    for body in ["xs[0] + xs[1] < xs[2]", "floor(xs[0] * 10.0)", "xs[3] * xs[3] / xs[3]", "sqrt(-xs[0])"] {
        assert_eq!(reference(body, &xs).unbounded(), 1, "{body}");
    }
    let clear = reference("if xs[0] + xs[0] < xs[2] then reduce(max, -inf, xs) else 0.0", &xs);
    assert!(allows(&clear, 1e30) && !allows(&clear, 1.0000002e30));
}
