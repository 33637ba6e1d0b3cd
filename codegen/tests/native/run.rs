//! Loaded kernels compute the right values.

use std::num::NonZeroUsize;
use std::{array, thread};

use codegen::Kernel;
use half::{bf16, f16};

use crate::{BASELINE, load, programs, slot};

#[test]
fn a_scalar_loop_updates_an_array() {
    let mut xs: [f32; 1000] = array::from_fn(|i| i as f32);
    let mut ys = [1f32; 1000];
    let kernel = load(programs::AXPY, "cpu");
    // SAFETY: the arguments have the entry's types.
    assert_eq!(unsafe { kernel.call(&[slot(&mut 3f32), slot(&mut xs), slot(&mut ys)]) }, 0);
    assert_eq!(ys, xs.map(|x| 3.0 * x + 1.0));
    assert_eq!(kernel.threads(), 1);
}

#[test]
fn scalars_of_every_type_arrive_by_value() {
    let (mut a, mut b, mut c, mut d, mut e, mut f) =
        (-3i8, 65_000u16, -70_000i32, 1i64 << 40, 0.5f32, 0.1f64);
    let mut out = [0f64; 6];
    let slots =
        [slot(&mut a), slot(&mut b), slot(&mut c), slot(&mut d), slot(&mut e), slot(&mut f), slot(&mut out)];
    // SAFETY: the arguments have the entry's types.
    assert_eq!(unsafe { load(programs::SCALARS, "cpu").call(&slots) }, -70_000);
    assert_eq!(out, [-3.0, 65_000.0, -70_000.0, 2f64.powi(40), 0.5, 0.1]);
}

#[test]
#[should_panic(expected = "one slot per parameter")]
fn too_few_arguments_are_caught() {
    // SAFETY: the count is checked before anything runs.
    unsafe { load(programs::AXPY, "cpu").call(&[]) };
}

#[test]
fn masks_leave_other_lanes_alone() {
    for target in ["cpu", BASELINE] {
        let kernel = load(programs::MASKED, target);
        for mut n in [0i64, 1, 7, 16, 1 << 31, 1 << 32] {
            let mut xs: [f32; 16] = array::from_fn(|i| i as f32);
            let mut out = [-1f32; 16];
            // SAFETY: the arguments have the entry's types.
            let sum = unsafe { kernel.call(&[slot(&mut xs), slot(&mut out), slot(&mut n)]) };
            assert_eq!(i64::from(sum), (0..n.min(16)).sum());
            assert_eq!(out, array::from_fn(|i| if (i as i64) < n { i as f32 + 15.0 } else { -1.0 }));
        }
    }
}

#[test]
fn maths_and_allocation_come_from_the_c_library() {
    for target in ["cpu", BASELINE] {
        let mut out = [0f32; 4];
        // SAFETY: the arguments have the entry's types.
        unsafe { load(programs::LIBM, target).call(&[slot(&mut 0.5f32), slot(&mut out)]) };
        for (found, expected) in out.into_iter().zip([1.648_721_3, 0.520_499_9, 0.462_117_17, 0.0]) {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected} on {target}");
        }
    }
}

#[test]
fn rounding_to_f16_is_exact() {
    check_rounding("f16", |x| f16::from_f32(x).to_bits(), |bits| f16::from_bits(bits).to_f32());
}

#[test]
fn rounding_to_bf16_is_exact() {
    check_rounding("bf16", |x| bf16::from_f32(x).to_bits(), |bits| bf16::from_bits(bits).to_f32());
}

fn check_rounding(half: &str, narrow: fn(f32) -> u16, widen: fn(u16) -> f32) {
    let ordinary = [3.0, -0.0, 0.1, 65_520.0, f32::MAX, f32::NEG_INFINITY];
    let ties = [257.0, 259.0, 2049.0, 2051.0];
    let subnormal = [1e-7, -1e-39, 1e-45];
    let nans = [0x7fc0_0000, 0x7f80_0001, 0xffff_ffff].map(f32::from_bits);
    let mut xs = [&ordinary[..], &ties, &subnormal, &nans].concat();
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    for target in ["cpu", BASELINE] {
        let (mut scalars, mut vector, mut doublings) = ([0u16; 16], [0f32; 16], 3i64);
        let slots = [slot(&mut xs[..]), slot(&mut scalars), slot(&mut vector), slot(&mut doublings)];
        // SAFETY: the arguments have the entry's types.
        assert_eq!(unsafe { load(&programs::rounding(half), target).call(&slots) }, 24);
        for (i, &x) in xs.iter().enumerate() {
            let expected = widen(narrow(x));
            assert!(same(widen(scalars[i]), expected), "scalar {x:e} on {target}");
            assert!(same(vector[i], expected), "vector {x:e} on {target}");
        }
    }
}

#[test]
fn a_parallel_loop_uses_the_threads_it_is_given() {
    let untouched = load(programs::PARALLEL, "cpu");
    let default = untouched.threads();
    let mut kernel = load(programs::PARALLEL, "cpu");
    for threads in [1, 3, 5] {
        kernel.set_threads(NonZeroUsize::new(threads).unwrap());
        assert_eq!(kernel.threads(), threads);
        assert_eq!(run_parallel(&kernel), threads);
        assert_eq!(run_parallel(&untouched), default);
    }
}

#[test]
fn threads_compile_share_and_drop_kernels_at_once() {
    let shared = load(programs::PARALLEL, "cpu");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..3 {
                    run_parallel(&load(programs::PARALLEL, "cpu"));
                    run_parallel(&shared);
                }
            });
        }
    });
}

/// Checks the results, and returns how many threads shared the loop. One may steal all the work.
fn run_parallel(kernel: &Kernel) -> usize {
    let (mut out, mut team) = ([0i64; 64], [0i32; 64]);
    // SAFETY: the arguments have the entry's types.
    assert_eq!(unsafe { kernel.call(&[slot(&mut out), slot(&mut team)]) }, 0);
    assert_eq!(out, array::from_fn(|i| (i * i + [100, 200][i % 2]) as i64));
    assert_eq!(team, [team[0]; 64]);
    team[0] as usize
}
