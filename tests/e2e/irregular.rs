//! Scans, selections, histograms and loops with bounds from data, as native code on whole vectors.

use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Module, Scalar, ScalarType, Sizes, Tensor, Tolerance};
use risec::{Compilation, Options};
use strategies::Strategy;

/// Checks the entry against the interpreter, with its sizes fixed and with them open.
fn check(module: &Module, entry: &str, strategy: &str, values: &[i64], edit: impl Fn(&mut [Tensor])) {
    let program = module.program(Some(entry)).unwrap_or_else(|error| panic!("{error}"));
    let sizes: Sizes = program.sizes.iter().cloned().zip(values.iter().copied()).collect();
    let mut inputs = rise::random::inputs(&program, &sizes, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
    edit(&mut inputs);
    let expected = program.interpret(&sizes, &inputs).unwrap();
    for fixed in [sizes.clone(), Sizes::new()] {
        let run = || {
            let options = Options::default().with_sizes(fixed);
            let compilation = Compilation::new(&program, &Strategy::resolve(strategy, module)?, options)?;
            let found = compilation.load()?.call(&sizes, &inputs)?;
            risec::Result::Ok(rise::compare(&expected, &found, Tolerance::EXACT)?)
        };
        run().unwrap_or_else(|error| panic!("`{entry}` under `{strategy}`: {error}"));
    }
}

#[test]
fn schedules_keep_the_result() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("strategies/src/random/programs.rise");
    let module = Module::load(&path).unwrap_or_else(|error| panic!("{error}"));
    for (entry, strategy, sizes) in [
        ("declared", "parallel(n, 16) ; vectorize(n2, 8)", &[3, 101][..]),
        ("declaredScans", "parallel(n, 32) ; vectorize(n.i, 8) ; vectorize(n2, 16)", &[101]),
        ("declaredOnArrays", "parallel(n, 8) ; parallel(n2, 16)", &[75]),
        ("peaks", "parallel(n, 64) ; vectorize(n.i, 8) ; vectorize(n2, 16)", &[60]),
        ("sparse", "vectorize(n, 4)", &[37, 6]),
        ("sparse", "vectorize(scale)", &[37, 6]),
        ("sparse", "unroll(scale) ; vectorize(row, 8)", &[37, 6]),
        ("segments", "vectorize(row, 8)", &[37, 5]),
        ("triangle", "vectorize(n, 8)", &[45]),
        ("banded", "vectorize(i, 8)", &[21]),
        ("insertionSort", "naive", &[90]),
        ("crossed", "naive", &[90]),
    ] {
        check(&module, entry, strategy, sizes, |_| {});
    }
}

#[test]
fn argmax_keeps_its_treatment_of_ties_and_nan() {
    let source = "def main{m, n}(x: Array[m, n, f32]): Array[m, i32] = x |> map(map(fun(v => round(3.0 * v))) >> argmax)";
    let module = Module::from_source("argmax.rise", source).unwrap();
    let (rows, length) = (40, 37);
    // Row `r` has a NaN in place `r`, and the last rows have none.
    let with_nans = |inputs: &mut [Tensor]| {
        (0..length).for_each(|r| inputs[0].set(r * length + r, Scalar::from_float(ScalarType::F32, f64::NAN)))
    };
    for strategy in ["vectorize(n, 8)", "parallel(n, 8)", "split(n, 8) ; vectorize(n.i)"] {
        check(&module, "main", strategy, &[rows, length as i64], with_nans);
    }
}
