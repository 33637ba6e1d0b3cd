//! The command as a filter.

use super::{ROOT, opt, renaming, sandbox, stock, tool};

/// What a careless copy would lose: properties, resources, locations, and uses before definitions.
const AWKWARD: &str = r#"module @named attributes {t.empty = ""} {
  %a:2 = "t.cycle"(%b) <{property = 1 : i8}> {attribute} : (i32) -> (i32, !t.opaque<"x">) loc("here")
  %b = "t.cycle"(%a#0) <"text"> ({}, { ^bb0: }) : (i32) -> i32
  llvm.func @flags(%x: i32 loc("argument")) -> i32 {
    llvm.br ^second
  ^third:
    llvm.return %y : i32
  ^second:
    %y = llvm.add %x, %x overflow<nsw> : i32
    llvm.br ^third
  }
  %w = arith.constant dense_resource<weights> : tensor<2xi32>
}
{-# dialect_resources: { builtin: { weights: "0x040000000100000002000000" } } #-}"#;

#[test]
fn id_changes_nothing() {
    let kernel = std::fs::read_to_string(format!("{ROOT}/benches/polybench/kernels/nussinov.mlir")).unwrap();
    for input in [AWKWARD, &kernel, ""] {
        let sandbox = sandbox(input, "");
        let located = ["--mlir-print-op-generic", "--mlir-print-debuginfo"];
        let ours = sandbox.shell(&format!("$RISEC opt --strategy id {} < in.mlir", located.join(" ")));
        assert_eq!(
            ours.succeeds().trim_end().replace("\"-\":", "\"in.mlir\":"),
            stock(input, &located).trim_end()
        );
        sandbox
            .run(tool("mlir-opt").args([
                "in.mlir",
                "--allow-unregistered-dialect",
                "--emit-bytecode",
                "-o",
                "in.mlirbc",
            ]))
            .succeeds();
        assert_eq!(
            sandbox.risec("opt in.mlirbc --strategy id").succeeds().trim_end(),
            stock(input, &[]).trim_end()
        );
    }
}

#[test]
fn only_the_steps_that_count_are_printed() {
    let sandbox = sandbox(
        r#""t.a"() : () -> ()"#,
        &(renaming("lost", "t.a", "t.x") + &renaming("b", "t.a", "t.b") + &renaming("c", "t.b", "t.c")),
    );
    let outcome = sandbox.risec(
        "opt in.mlir --rules rules.mlir --strategy one((lost;fail)<+(b;c)) --print-ir-after-all -o out.mlir",
    );
    let dump = |step| {
        format!("// -----// IR Dump After {step} //----- //\nmodule {{\n  \"t.{step}\"() : () -> ()\n}}\n\n")
    };
    assert_eq!((outcome.succeeds(), &outcome.stderr), ("", &(dump("b") + &dump("c"))));
    assert!(sandbox.text("out.mlir").contains("t.c"));
}

#[test]
fn parts_of_a_file_succeed_or_fail_alone() {
    let a = "\"t.a\"() : () -> ()\n";
    let sandbox = sandbox(&format!("{a}// -----\n\nnonsense\n// -----\n{a}"), &renaming("r", "t.a", "t.b"));
    let outcome = sandbox.risec("opt in.mlir --rules rules.mlir --split-input-file");
    assert!(!outcome.is_success() && outcome.stderr.contains("in.mlir:4:1"), "{}", outcome.stderr);
    let parts: Vec<bool> = outcome.stdout.split("// -----").map(|part| part.contains("t.b")).collect();
    assert_eq!(parts, [true, false, true]);
    sandbox
        .risec("opt in.mlir --rules rules.mlir --split-input-file -o out.mlir")
        .fails("1 of 3 parts failed");
    assert!(!sandbox.path("out.mlir").exists());
}

#[test]
fn a_strategy_cannot_reach_itself_through_a_parameter() {
    let sandbox = sandbox("module {}", "");
    sandbox.write("own.rise", "strategy own(f) = f(f)\nstrategy endless = own(own)");
    sandbox.risec("opt in.mlir --strategy own.rise").fails("calls of parameters nest over 64 deep");
}

#[test]
fn bad_files_are_refused() {
    let sandbox = sandbox(r#"%z = "cmath.make"() : () -> f32"#, "irdl.dialect @arith {}");
    let irdl = format!("{ROOT}/examples/mlir/complex.irdl.mlir");
    sandbox.risec(&format!("opt in.mlir --irdl-file {irdl} --strategy id")).fails("in.mlir:1:6");
    sandbox.risec("opt in.mlir --irdl-file rules.mlir").fails("there is a dialect `arith` already");
    sandbox.risec("opt in.mlir --irdl-file in.mlir").fails("has no `irdl.dialect`");
    sandbox.risec("opt missing.mlir --strategy id").fails("cannot read `missing.mlir`");
    sandbox.risec("opt in.mlir --strategy p.rise").fails("p.rise defines no strategy");
    sandbox.risec("opt in.mlir --rules rules.mlir -o rules.mlir").fails("would be overwritten");
    opt("", r#"%s = "elevate.apply"() {name = 1} : () -> !elevate.expr"#, "id").fails("rules.mlir:1:6");
    let cyclic = r#"%s = "elevate.sequence"(%s) : (!elevate.expr) -> !elevate.expr"#;
    opt("", cyclic, "id").fails("does not stand before it");
}
