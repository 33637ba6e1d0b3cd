//! Every operation at every type, against `Op::apply`.

use dpia::flat::Storage;
use rise::{FloatMode, Op, Scalar, ScalarType};

use crate::harness::*;

#[test]
fn scalar_operations_agree_with_their_definition() {
    check(1);
}

#[test]
fn vector_operations_agree_with_their_definition() {
    check(8);
}

#[test]
fn only_relaxed_floats_get_flags() {
    let mut draft = Draft::new();
    let x = draft.buffer(Storage::Output, ScalarType::F32, 2);
    draft.push(x.set(0, op(Op::Max, [op(Op::Div, [x.at(0), x.at(1)]), x.at(1)])));
    let strict = draft.mlir().unwrap();
    assert!(!strict.contains("fastmath") && strict.contains("arith.maximumf"), "{strict}");
    draft.0.floats = FloatMode::Relaxed;
    let relaxed = draft.mlir().unwrap();
    assert!(relaxed.contains("fastmath<arcp,contract>") && !relaxed.contains("arith.maximumf"), "{relaxed}");
}

fn check(lanes: i64) {
    for ty in ScalarType::ALL {
        let casts = ScalarType::ALL.into_iter().flat_map(|to| [Op::Cast(to), Op::Bitcast(to)]);
        let ops: Vec<Op> =
            Op::PLAIN.into_iter().chain(casts).filter(|op| op.result_type(ty).is_some()).collect();
        let values = samples(ty);
        let pairs: Vec<[Scalar; 2]> =
            values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
        let count = pairs.len() as i64;

        let mut draft = Draft::new();
        let n = draft.size();
        let inputs = [0, 1].map(|_| draft.buffer(INPUT, ty, &n));
        let outputs = ops.iter().map(|op| draft.buffer(Storage::Output, op.result_type(ty).unwrap(), &n));
        let outputs: Vec<Array> = outputs.collect();
        draft.push(each(&n / lanes, |tile| {
            let apply = |(&op, output): (&Op, &Array)| {
                vector(lanes, |lane| {
                    let i = tile * lanes + lane;
                    let operands = inputs[..op.arity()].iter().map(|input| input.at(&i)).collect();
                    vec![output.set(&i, dpia::flat::Expr::Op(op, operands))]
                })
            };
            ops.iter().zip(&outputs).map(apply).collect()
        }));

        for target in targets() {
            let [a, b] =
                [0, 1].map(|side| Memory::new(ty, Guard::After, pairs.iter().map(|pair| pair[side].bits())));
            let results: Vec<Memory> =
                outputs.iter().map(|output| Memory::filled(output.1, count, 1)).collect();
            let buffers: Vec<&Memory> = [&a, &b].into_iter().chain(&results).collect();
            assert_eq!(draft.load_for(&target).call(&buffers, &[count]), 0);
            for (op, result) in ops.iter().zip(&results) {
                for (pair, found) in pairs.iter().zip(result.bits()) {
                    let expected = op.apply(&pair[..op.arity()]);
                    assert!(
                        agrees(*op, expected, found),
                        "{op:?} {pair:x?}: {found:x}, not {expected:x?} on {target}"
                    );
                }
            }
        }
    }
}

fn agrees(op: Op, expected: Scalar, found: u64) -> bool {
    let is_nan = |value: Scalar| value.to_float().is_nan();
    let is_approximate = matches!(op, Op::Exp | Op::Log | Op::Pow | Op::Tanh | Op::Erf | Op::Sin | Op::Cos);
    let is_ordinary = expected.to_float().is_finite() && expected.to_float() != 0.0;
    let slack = match expected.ty().bytes() {
        _ if !(is_approximate && is_ordinary) => 0,
        2 => 1,
        _ => 4,
    };
    let both_nan = is_nan(expected) && is_nan(Scalar::from_bits(expected.ty(), found));
    (both_nan && !matches!(op, Op::Bitcast(_))) || expected.bits().abs_diff(found) <= slack
}

/// Awkward values, a multiple of four in number.
fn samples(ty: ScalarType) -> Vec<Scalar> {
    let mut values: Vec<Scalar> = if ty.is_float() {
        let powers = [7, 8, 15, 16, 31, 32, 63, 64].map(|power| 2f64.powi(power));
        let special =
            [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 127.9, 255.5, 65519.0, 2147483520.0, 1e38, 1e300, f64::INFINITY];
        let signed =
            special.into_iter().chain(powers).flat_map(|x| [x, -x]).chain([f64::NAN, 1.0004882812509]);
        signed.map(|x| Scalar::from_float(ty, x)).chain([Scalar::from_bits(ty, 3)]).collect()
    } else {
        let (least, greatest) = ty.range();
        let edges = [least, least + 1, greatest - 1, greatest];
        let others = [0, 1, -1, 2, 7, -7, 8, 33, 64, 100, 2049, 65520, 16777217, (1 << 60) + (1 << 36) + 1];
        edges.into_iter().chain(others).map(|x| Scalar::from_integer(ty, x)).collect()
    };
    values.resize(values.len().next_multiple_of(4), values[0]);
    values
}
