//! Packed constant arrays, from source to a shared library.

use rise::{Scalar, ScalarType, Table};

use crate::sandbox::Sandbox;

/// A product with 48 x 40 constant weights.
fn layer() -> String {
    let values: Vec<Scalar> =
        (0..48 * 40).map(|i| Scalar::from_integer(ScalarType::F32, i % 7 - 3)).collect();
    let data = Table::of_scalars(ScalarType::F32, vec![48, 40], &values).to_base64();
    format!(
        "def weights = fromBase64(f32, [48, 40], \"{data}\")
         def main{{m}}(x: Array[m, 48, f32]) = x |> map(fun(row => transpose(weights) |> map(dot(row))))"
    )
}

#[test]
fn the_bytes_are_row_major_and_little_endian() {
    let sandbox = Sandbox::with(
        r#"def weights = fromBase64(f32, [2, 2], "AACAPwAAAEAAAEBAAACAQA==")
           def main(x: Array[2, f32]) =
             (weights |> map(dot(x)), fromBase64(bool, [3], "AAEH"), fromBase64(u8, [0], ""))"#,
    );
    for how in ["--interpret", "--strategy naive", "--strategy auto"] {
        sandbox.risec(&format!("run p.rise --input [1,10] {how}")).prints(&[
            "[21.0, 43.0]",
            "[false, true, true]",
            "[]",
        ]);
    }
}

#[test]
fn a_scheduled_program_prints_its_table_once_and_compiles_again() {
    let sandbox = Sandbox::with(&layer());
    sandbox.risec("run p.rise --size m=13 --verify --random").succeeds();
    sandbox.risec("build p.rise --size m=13 -o q.rise").succeeds();
    let printed = sandbox.text("q.rise");
    assert_eq!(printed.lines().next(), layer().lines().next());
    assert_eq!(printed.matches("fromBase64").count(), 1);
    sandbox.risec("run q.rise --strategy naive --verify --random").succeeds();
    assert!(sandbox.risec("build p.rise --emit mlir").succeeds().contains("constant @"));
}

#[test]
fn a_faulty_table_is_explained() {
    for (table, message) in [
        (r#"fromBase64(f32, [2], "AACAPw==")"#, "take 8 bytes, but this holds 4"),
        (r#"fromBase64(u8, [2], "!!")"#, "not base64"),
        (r#"fromBase64(u8, [-1], "")"#, "whole number"),
        (r#"fromBase64(u8, "")"#, "is written"),
        (r#""text""#, "found a string"),
    ] {
        Sandbox::with(&format!("def main = {table}")).risec("check p.rise").fails(message);
    }
}
