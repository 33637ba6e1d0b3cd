//! Scalar operations at the edges of their types.

use rise::Op::{self, *};
use rise::Scalar;
use rise::ScalarType::{self, *};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

fn on_integers(op: Op, ty: ScalarType, operands: &[i128]) -> String {
    op.apply(&operands.iter().map(|x| Scalar::from_integer(ty, *x)).collect::<Vec<_>>()).to_string()
}

fn on_floats(op: Op, ty: ScalarType, operands: &[f64]) -> String {
    op.apply(&operands.iter().map(|x| Scalar::from_float(ty, *x)).collect::<Vec<_>>()).to_string()
}

#[test]
fn integers_wrap_and_never_trap() {
    let (least, most) = (i64::MIN.into(), u64::MAX.into());
    let cases: &[(Op, ScalarType, &[i128], i128)] = &[
        (Add, I8, &[127, 1], -128),
        (Sub, U8, &[0, 1], 255),
        (Mul, U64, &[most, most], 1),
        (Div, I32, &[-7, 2], -3),
        (Rem, I32, &[-7, 2], -1),
        (Rem, I32, &[7, -2], 1),
        (Div, I32, &[5, 0], 0),
        (Rem, I32, &[5, 0], 5),
        (Div, I64, &[least, -1], least),
        (Rem, I64, &[least, -1], 0),
        (Div, U64, &[most, 2], most / 2),
        (Neg, U16, &[1], 65535),
        (Abs, I8, &[-128], -128),
        (Min, U32, &[-1, 1], 1),
        (Max, I32, &[-1, 1], 1),
        (Shl, I8, &[1, 7], -128),
        (Shl, I32, &[1, 33], 2),
        (Shl, U64, &[most, 63], 1 << 63),
        (Shr, I8, &[-128, -1], -1),
        (Shr, U8, &[128, 7], 1),
        (BitAnd, I16, &[-2, 7], 6),
        (BitOr, I16, &[-8, 3], -5),
        (BitXor, I16, &[-1, 5], -6),
        (Cast(U8), I32, &[-1], 255),
        (Cast(I64), U32, &[-1], 4294967295),
        (Cast(U64), I8, &[-1], most),
        (Cast(I32), Bool, &[1], 1),
    ];
    for &(op, ty, operands, expected) in cases {
        assert_eq!(on_integers(op, ty, operands), expected.to_string(), "{op:?} {ty} {operands:?}");
    }
    assert_eq!(on_integers(Lt, U64, &[most, 0]), "false");
    assert_eq!(on_integers(Cast(Bool), I32, &[256]), "true");
    assert_eq!(on_integers(Not, Bool, &[1]), "false");
    assert_eq!(on_integers(Bitcast(F32), U32, &[0x3fc0_0000]), "1.5");
    // Rounding to `f64` first would make this a tie, and round it down.
    let above_a_tie = Scalar::from_integer(I64, (1 << 60) + (1 << 36) + 1);
    assert_eq!(above_a_tie.cast(F32).to_integer(), (1 << 60) + (1 << 37));
}

#[test]
fn floats_follow_ieee() {
    let cases: &[(Op, ScalarType, &[f64], &str)] = &[
        (Add, F32, &[16777216.0, 1.0], "16777216.0"),
        (Add, F16, &[2048.0, 3.0], "2052.0"),
        (Add, BF16, &[256.0, 1.0], "256.0"),
        (Mul, F16, &[256.0, 256.0], "inf"),
        (Div, F32, &[1.0, -0.0], "-inf"),
        (Rem, F64, &[-5.5, 2.0], "-1.5"),
        (Min, F32, &[1.0, NAN], "nan"),
        (Max, F32, &[NAN, 1.0], "nan"),
        (Min, F32, &[0.0, -0.0], "-0.0"),
        (Max, F32, &[-0.0, 0.0], "0.0"),
        (Neg, F32, &[0.0], "-0.0"),
        (Abs, F32, &[-0.0], "0.0"),
        (Floor, F32, &[-0.5], "-1.0"),
        (Round, F32, &[2.5], "2.0"),
        (Round, F32, &[-3.5], "-4.0"),
        (Sqrt, F32, &[-1.0], "nan"),
        (Exp, F32, &[1.0], "2.7182817"),
        (Exp, F32, &[89.0], "inf"),
        (Log, F32, &[0.0], "-inf"),
        (Pow, F32, &[-2.0, 3.0], "-8.0"),
        (Tanh, F32, &[0.5], "0.46211717"),
        (Erf, F32, &[1.0], "0.8427008"),
        (Sin, F32, &[1.0], "0.84147096"),
        (Cos, F32, &[1.0], "0.5403023"),
        (Eq, F32, &[0.0, -0.0], "true"),
        (Eq, F32, &[NAN, NAN], "false"),
        (Ne, F32, &[NAN, NAN], "true"),
        (Le, F32, &[NAN, 1.0], "false"),
        (Ge, F32, &[INF, INF], "true"),
        (Gt, F32, &[INF, INF], "false"),
        (Cast(I32), F32, &[-1.9], "-1"),
        (Cast(I32), F32, &[NAN], "0"),
        (Cast(I8), F32, &[-INF], "-128"),
        (Cast(U8), F32, &[-3.0], "0"),
        (Cast(U64), F64, &[1e30], "18446744073709551615"),
        (Cast(Bool), F32, &[NAN], "true"),
        (Cast(Bool), F32, &[-0.0], "false"),
        (Bitcast(I16), F16, &[-2.0], "-16384"),
    ];
    for &(op, ty, operands, expected) in cases {
        assert_eq!(on_floats(op, ty, operands), expected, "{op:?} {ty} {operands:?}");
    }
}

#[test]
fn every_operation_gives_its_declared_type() {
    let casts = ScalarType::ALL.into_iter().flat_map(|to| [Cast(to), Bitcast(to)]);
    for op in Op::PLAIN.into_iter().chain(casts) {
        for ty in ScalarType::ALL {
            let Some(result) = op.result_type(ty) else { continue };
            let sign = 1 << (8 * ty.bytes() - 1);
            let edges = [0, 1, sign - 1, sign, u64::MAX].map(|bits| Scalar::from_bits(ty, bits));
            for (a, b) in edges.iter().flat_map(|a| edges.map(|b| (*a, b))) {
                assert_eq!(op.apply(&[a, b][..op.arity()]).ty(), result, "{op:?} {a:?} {b:?}");
            }
        }
    }
}

#[test]
fn a_neutral_value_leaves_the_other_operand() {
    for op in [Op::Add, Op::Mul, Op::Min, Op::Max, Op::BitAnd, Op::BitOr, Op::BitXor] {
        for ty in ScalarType::ALL.into_iter().filter(|ty| op.result_type(*ty).is_some()) {
            for value in [f64::NEG_INFINITY, -3.0, 0.0, 1.0, 5.0, f64::INFINITY] {
                let value = Scalar::from_float(ty, value);
                assert_eq!(op.apply(&[op.neutral(ty), value]), value, "{op:?} on {ty}");
            }
        }
    }
}
