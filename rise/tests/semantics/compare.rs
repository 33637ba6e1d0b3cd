//! What counts as the same output.

use rise::ScalarType::{self, F16, F32, F64, I32};
use rise::{Tolerance, compare};

use crate::support::tensor;

fn agree(ty: ScalarType, expected: &[f64], found: &[f64], tolerance: Tolerance) -> bool {
    let [expected, found] = [expected, found].map(|values| [tensor(ty, &[values.len()], values)]);
    compare(&expected, &found, tolerance).is_ok()
}

#[test]
fn ulps_count_representable_values() {
    let step = f64::from(f32::EPSILON);
    assert!(agree(F32, &[-1.0], &[-1.0 - 2.0 * step], Tolerance::Ulps(2)));
    assert!(!agree(F32, &[-1.0], &[-1.0 - 3.0 * step], Tolerance::Ulps(2)));
    assert!(agree(F64, &[0.0], &[-0.0], Tolerance::Ulps(1)));
    assert!(!agree(F64, &[0.0], &[-0.0], Tolerance::EXACT));
    assert!(!agree(F64, &[f64::MAX], &[f64::MIN], Tolerance::Ulps(1000)));
}

#[test]
fn a_relative_tolerance_follows_the_largest_value_and_the_type() {
    let tolerance = Tolerance::Relative(1e-4);
    assert!(agree(F32, &[100.0, 0.0], &[100.0, 0.009], tolerance));
    assert!(!agree(F32, &[100.0, 0.0], &[100.0, 0.011], tolerance));
    assert!(!agree(F32, &[f64::INFINITY, 0.0], &[f64::INFINITY, 0.009], tolerance));
    assert!(!agree(F64, &[100.0, 0.0], &[100.0, 1e-5], tolerance));
    assert!(agree(F16, &[100.0, 0.0], &[100.0, 1.0], tolerance));
}

#[test]
fn integers_and_special_values_are_exact() {
    for tolerance in [Tolerance::Ulps(100), Tolerance::Relative(0.5)] {
        assert!(!agree(I32, &[1000.0], &[1001.0], tolerance));
        assert!(agree(F32, &[f64::NAN, f64::INFINITY], &[-f64::NAN, f64::INFINITY], tolerance));
        assert!(!agree(F32, &[1.0], &[f64::NAN], tolerance));
        assert!(!agree(F32, &[f64::NAN], &[1.0], tolerance));
        assert!(!agree(F32, &[f32::MAX.into()], &[f64::INFINITY], tolerance));
    }
}

#[test]
fn the_message_names_the_place_and_both_values() {
    let outputs = |shape: &[usize], x| [tensor(I32, &[], &[0.0]), tensor(F32, shape, &[0.0, 0.0, x, 0.0])];
    let message = |found: &[_]| compare(&outputs(&[2, 2], 1.5), found, Tolerance::EXACT).unwrap_err();
    assert_eq!(message(&outputs(&[2, 2], 2.0)), "output 1 at [1, 0]: expected 1.5, found 2.0");
    assert_eq!(
        message(&outputs(&[4], 1.5)),
        "output 1: expected f32 of shape [2, 2], found f32 of shape [4]"
    );
    assert_eq!(message(&[]), "expected 2 outputs, found 0");
}
