//! The accuracy and cost of the elementary functions.

use dpia::flat::{Expr, Storage};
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

#[test]
fn the_library_for_gpus_is_within_four_ulp_of_libm() {
    let special =
        [0.0, 0.5, 1.0, 2.0, 3.0, 1e-310, 709.7, 1e300, f64::INFINITY, f64::NAN].map(|x| [x, -x]).concat();
    let spread = |count: u64, low: f64, high: f64| {
        let step = (high.to_bits() - low.to_bits()) / count;
        (0..count).map(move |at| f64::from_bits((low.to_bits() + at * step) | at << 63))
    };
    let near_zeros = (1..4000).map(|k| f64::from(k * k) * std::f64::consts::FRAC_PI_2);
    let points = spread(20_001, 1e-320, 1e308).chain(spread(50_001, 1e-3, 800.0)).chain(near_zeros);
    let exponents = spread(7919, 1e-2, 2000.0).flat_map(|y| [y, y.round()]).cycle();
    let special = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y)));
    let pairs: Vec<(f64, f64)> = points.zip(exponents).chain(special).collect();

    for ty in [F32, F64] {
        let operands: Vec<[Scalar; 2]> =
            pairs.iter().map(|&(x, y)| [x, y].map(|it| Scalar::from_float(ty, it))).collect();
        let [xs, ys] =
            [0, 1].map(|side| Memory::new(ty, Guard::After, operands.iter().map(|pair| pair[side].bits())));
        let output = Memory::filled(ty, pairs.len() as i64, 0);
        for function in [Op::Exp, Op::Log, Op::Tanh, Op::Erf, Op::Sin, Op::Cos, Op::Pow, Op::Rem] {
            let (mut draft, arity) =
                (Draft::new(), if matches!(function, Op::Pow | Op::Rem) { 2 } else { 1 });
            let n = draft.size();
            let [x, y, z] = [INPUT, INPUT, Storage::Output].map(|storage| draft.buffer(storage, ty, &n));
            draft.push(vectors(&n, 1, |i| {
                vec![z.set(i, Expr::Op(function, [x.at(i), y.at(i)][..arity].into()))]
            }));
            assert_eq!(draft.load_as_for_gpu().call(&[&xs, &ys, &output], &[pairs.len() as i64]), 0);
            for (found, operands) in output.bits().into_iter().zip(&operands) {
                let (found, expected) = (Scalar::from_bits(ty, found), function.apply(&operands[..arity]));
                let is_close = match function {
                    _ if expected.to_float().is_nan() => found.to_float().is_nan(),
                    Op::Sin | Op::Cos if operands[0].to_float().abs() > 2f64.powi(45) => {
                        found.to_float().abs() <= 1.0
                    }
                    _ => found.bits().abs_diff(expected.bits()) <= if function == Op::Rem { 0 } else { 4 },
                };
                assert!(
                    is_close,
                    "{function:?}({}, {}) is {found}, not {expected}, in {ty}",
                    operands[0], operands[1]
                );
            }
        }
    }
}
