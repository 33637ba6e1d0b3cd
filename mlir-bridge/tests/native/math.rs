//! The accuracy and cost of the elementary functions.

use dpia::flat::Storage;
use rise::ScalarType::{F32, F64};
use rise::{Op, Scalar};

use crate::harness::*;

#[test]
fn elementary_functions_are_within_four_ulp() {
    let everywhere = (0..=u32::MAX).step_by(8191);
    let moderate = (0.05f32.to_bits()..110f32.to_bits()).step_by(251).flat_map(|x| [x, x | 1 << 31]);
    let near_zeros =
        (1..1 << 20).step_by(7).map(|k| ((f64::from(k) * std::f64::consts::FRAC_PI_2) as f32).to_bits());
    let near_one = 1f32.to_bits() - 5000..1f32.to_bits() + 5000;
    let special =
        [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 88.72283, 88.72284].map(f32::to_bits);
    let points: Vec<u32> =
        everywhere.chain(moderate).chain(near_zeros).chain(near_one).chain(special).collect();
    let count = points.len() as i64;
    let input = Memory::new(F32, Guard::After, points.iter().map(|&x| x.into()));
    let output = Memory::filled(F32, count, 0);
    let [host, baseline] = targets();

    for function in [Op::Exp, Op::Log, Op::Tanh, Op::Erf, Op::Sin, Op::Cos] {
        let exact = |&x: &u32| function.apply(&[Scalar::from_bits(F32, x.into()).cast(F64)]).to_float();
        let exact: Vec<f64> = points.iter().map(exact).collect();
        for (target, lanes) in [(&host, 48), (&host, 1), (&baseline, 4)] {
            assert_eq!(map(function, lanes).load_for(target).call(&[&input, &output], &[count]), 0);
            for ((found, &exact), &x) in output.bits().into_iter().zip(&exact).zip(&points) {
                let (found, x) = (f32::from_bits(found as u32), f32::from_bits(x));
                assert!(
                    ulps(found, exact) <= 4.0,
                    "{function:?}({x:e}) is {found:e}, not {exact:e}, on {target}"
                );
                assert!(matches!(function, Op::Exp | Op::Log) || found.is_nan() || found.abs() <= 1.0);
            }
        }
    }
}

#[test]
fn exp_scales_in_one_instruction_with_avx512() {
    let assembly = map(Op::Exp, 16).assembly();
    assert!(assembly.contains("vscalefps") && !assembly.contains("call"), "{assembly}");
}

fn map(function: Op, lanes: i64) -> Draft {
    let mut draft = Draft::new();
    let n = draft.size();
    let (x, y) = (draft.buffer(INPUT, F32, &n), draft.buffer(Storage::Output, F32, &n));
    draft.push(vectors(&n, lanes, |i| vec![y.set(i, op(function, [x.at(i)]))]));
    draft
}

fn ulps(found: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    if !rounded.is_finite() || exact == 0.0 {
        let is_same = found.to_bits() == rounded.to_bits() || (found.is_nan() && rounded.is_nan());
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let exponent = exact.abs().log2().floor().max(-126.0);
    (f64::from(found) - exact).abs() / (exponent - 23.0).exp2()
}
