//! Failures come back as errors that name their cause.

use std::env;
use std::process::Command;

use codegen::{Error, Target};

use crate::{compile, programs, try_compile};

#[test]
fn mlir_diagnostics_are_in_the_error() {
    let dynamic_shape = r#"func.func @entry(%xs: memref<?xf32>) { return } loc("kernel.mlir":3:7)"#;
    let Err(Error::Mlir(message)) = try_compile(dynamic_shape, "cpu") else {
        panic!("expected an MLIR error")
    };
    assert!(message.contains(r#""kernel.mlir":3:7"#) && message.contains("static shape"), "{message}");

    let tensors = "func.func @entry(%n: i32) -> i32 {
          %xs = arith.constant dense<1> : tensor<4xi32>
          %ys = arith.addi %xs, %xs : tensor<4xi32>
          %x = builtin.unrealized_conversion_cast %ys : tensor<4xi32> to i32
          return %x : i32
        }";
    let Err(Error::Mlir(message)) = try_compile(tensors, "cpu") else { panic!("expected an MLIR error") };
    assert!(message.contains("arith.constant"), "{message}");
}

#[test]
fn only_a_public_function_that_returns_a_status_can_be_loaded() {
    let refusal = |source, entry| compile(source, "cpu").load(entry).err().unwrap().to_string();
    assert!(refusal(programs::PARALLEL, "absent").contains("no public function `absent`"));
    assert!(refusal(programs::PARALLEL, "body").contains("no public function `body`"));
    assert!(refusal("func.func @entry() { return }", "entry").contains("does not return an i32"));
    let vector = "func.func @entry(%n: i32, %v: vector<4xf32>) -> i32 { return %n : i32 }";
    assert!(refusal(vector, "entry").contains("parameter 1"));
}

#[test]
fn a_foreign_target_is_neither_linked_nor_run() {
    let compiled = compile(programs::AXPY, "arm64-apple-darwin");
    assert!(matches!(compiled.shared_library(), Err(Error::CrossLink(_))));
    assert!(matches!(compiled.load("entry"), Err(Error::CannotRun(_))));
}

#[test]
fn an_undefined_routine_fails_at_link_time() {
    let source = "
        func.func private @nowhere() -> i32
        func.func @entry() -> i32 {
          %status = func.call @nowhere() : () -> i32
          return %status : i32
        }";
    let message = compile(source, "cpu").shared_library().unwrap_err().to_string();
    assert!(message.contains("nowhere"), "{message}");
}

/// Runs itself again with an empty `PATH`, where it can also watch the standard error stream.
#[test]
fn a_missing_linker_is_reported_and_nothing_is_printed() {
    let empty = "/no/such/directory";
    if env::var_os("PATH").is_some_and(|path| path == empty) {
        let message = compile(programs::AXPY, "cpu").shared_library().unwrap_err().to_string();
        assert!(message.contains("there is no `cc`"), "{message}");
        assert!(Target::named("haswel").is_err());
        return mlir_diagnostics_are_in_the_error();
    }
    let mut this_test = Command::new(env::current_exe().unwrap());
    let output = this_test.arg("a_missing_linker_is_reported").env("PATH", empty).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
