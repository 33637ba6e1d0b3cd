//! The `rise` dialect: its definition, what other tools make of it, and reading it back.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use mlir_exchange::{Source, dialect};
use rise::{Diagnostic, Module, Program};

use crate::differential::for_each_seed;
use crate::export::{Case, examples, for_each_example};
use crate::sandbox::{MATMUL, RISEC, Sandbox};
use crate::stock::{llvm, tool};

const SHIPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mlir-exchange/dialect");

#[test]
fn the_shipped_file_is_current() {
    let shipped = std::fs::read_to_string(format!("{SHIPPED}/rise.irdl.mlir")).unwrap();
    let is_current = Sandbox::with("").risec("dialect").succeeds() == shipped;
    assert!(is_current, "run `risec dialect > mlir-exchange/dialect/rise.irdl.mlir`");
}

#[test]
fn every_special_form_has_an_operation() {
    let definition = dialect::definition().replace('_', "");
    for name in rise::special_forms() {
        let name = if name == "fromBase64" { "table".into() } else { name.to_lowercase() };
        assert!(
            definition.contains(&format!("irdl.operation @{name} ")),
            "add `{name}` to dialect/operations.rs"
        );
    }
}

#[test]
fn the_examples_come_back_as_the_same_terms() {
    for_each_example(|case| comes_back(&case.program));
}

#[test]
fn random_programs_come_back_as_the_same_terms() {
    for_each_seed(0..200, |seed| comes_back(&Case::draw(seed).program));
}

#[test]
fn fragments_come_back() {
    let source = "def f(a: Array[16, 8, f16], b: Array[8, 4, f16]) = storeFragment(
        multiplyAdd(loadFragment(left(rowMajor), a), loadFragment(right(columnMajor), b), fillFragment(16, 4, 0.0f)))";
    comes_back(&Module::from_source("p.rise", source).unwrap().program(None).unwrap()).unwrap();
}

#[test]
fn the_listing_in_the_manual_is_a_program() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/mlir-export.md")).unwrap();
    let sandbox = Sandbox::with("");
    sandbox.write("p.mlir", page.split("```mlir").nth(1).unwrap().split("```").next().unwrap());
    sandbox.risec("run p.mlir --input xs=[1,3]").prints(&["[0.5, 1.5]"]);
}

/// The reference has been printed and parsed, since that settles which size conditions are stated.
fn comes_back(program: &Program) -> Result<(), String> {
    let both = || {
        let printed = Module::from_source("p.rise", &program.to_string())?.program(None)?;
        Ok([read(&dialect::write(program, &program.name)?, &program.name)?, printed]
            .map(|each| each.to_string()))
    };
    let [found, expected] = both().map_err(|error: Diagnostic| format!("{error}\n{program}"))?;
    if found == expected { Ok(()) } else { Err(format!("{expected}\ncame back as\n{found}")) }
}

fn read(text: &str, name: &str) -> Result<Program, Diagnostic> {
    risec::import(&Source::new("p.mlir", text)).map_err(|error| error.0)?.program(Some(name))
}

#[test]
fn a_value_that_is_used_twice_is_computed_once() {
    let text = r#"func.func @f(%x: f32) -> f32 {
      %e = "rise.exp"(%x) : (f32) -> f32
      %s = "rise.mul"(%e, %e) : (f32, f32) -> f32
      return %s : f32
    }"#;
    assert_eq!(read(text, "f").unwrap().body.to_string(), "let _x = exp(arg0) in\n_x * _x");
}

#[test]
fn mlir_opt_checks_types_by_the_definition() {
    let sandbox =
        Sandbox::with("def f{m, n}(xs: Array[m, f32], ys: Array[n, f32], k: i32) = (zip(xs, xs), k + k)");
    let good = sandbox.risec("build p.rise --emit mlir-rise").succeeds().to_owned();
    let check = |text: &str| {
        sandbox.write("p.mlir", text);
        sandbox.run(tool("mlir-opt").arg(format!("--irdl-file={SHIPPED}/rise.irdl.mlir")).arg("p.mlir"))
    };
    check(&good).succeeds();
    let lengths = r#"(%arg0, %arg1) : (!rise.array<"m", f32>, !rise.array<"n", f32>)"#;
    for (old, new, message) in [
        (
            r#"(%arg0, %arg0) : (!rise.array<"m", f32>, !rise.array<"m", f32>)"#,
            lengths,
            r#"expected '"m"' but got '"n"'"#,
        ),
        ("rise.add", "rise.pow", "does not satisfy"),
        ("rise.zip", "rise.map", "expected base type"),
        ("rise.zip", "rise.unheard_of", "unregistered operation"),
    ] {
        assert!(good.contains(old), "{good}");
        check(&good.replace(old, new)).fails(message);
        assert!(read(&good.replace(old, new), "f").unwrap_err().to_string().contains("p.mlir:"));
    }
}

#[test]
fn reading_checks_the_arithmetic_of_sizes() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32]) = concat(xs, xs)");
    let wrong = sandbox.risec("build p.rise --emit mlir-rise").succeeds().replace("n * 2", "n * 2 + 1");
    assert!(read(&wrong, "f").unwrap_err().to_string().contains("n * 2 + 1"));
}

#[test]
fn mlir_opt_verifies_and_xdsl_reads_every_form() {
    let sandbox = Sandbox::with("");
    let mut all = Vec::new();
    for path in examples().into_iter().filter(|path| Module::load(path).unwrap().has_definitions()) {
        for form in ["mlir --strategy naive", "mlir-linalg", "mlir-rise"] {
            let emitted =
                sandbox.run(Command::new(RISEC).arg("build").arg(&path).arg("--emit").args(form.split(' ')));
            all.push(emitted.succeeds().to_owned());
        }
    }
    sandbox.write("p.rise", MATMUL);
    all.extend(
        ["mlir", "mlir-rise --strategy auto"]
            .map(|form| sandbox.risec(&format!("build p.rise --emit {form}")).succeeds().into()),
    );
    sandbox.write("all.mlir", all.join("// -----\n"));
    let options = ["all.mlir", "--split-input-file", "--mlir-print-op-generic", "-o", "generic.mlir"];
    sandbox
        .run(tool("mlir-opt").arg(format!("--irdl-file={SHIPPED}/rise.irdl.mlir")).args(options))
        .succeeds();

    // xDSL's verifier does not know the flags that MLIR 22 gives `arith.trunci`.
    let xdsl = Path::new(RISEC).with_file_name("../venv/xdsl/bin/xdsl-opt");
    assert!(xdsl.exists(), "`make test` installs {}", xdsl.display());
    let read = sandbox.run(Command::new(xdsl).args([
        "generic.mlir",
        "--split-input-file",
        "--allow-unregistered-dialect",
        "--disable-verify",
    ]));
    assert_eq!(read.succeeds().matches("builtin.module").count(), all.len());
}

#[test]
fn the_weaker_form_compiles_as_cpp_and_reads_an_export() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox
        .shell("$RISEC dialect --for-cpp > weak.mlir; $RISEC build p.rise --emit mlir-rise -o p.mlir")
        .succeeds();
    sandbox.run(tool("mlir-translate").args(["--irdl-to-cpp", "weak.mlir", "-o", "rise.inc"])).succeeds();
    let (include, lib) = (llvm("include").display().to_string(), llvm("lib").display().to_string());
    let build = format!(
        "c++ -std=c++17 -w -I. -I'{include}' '{SHIPPED}/count_maps.cpp' -L'{lib}' -Wl,-rpath,'{lib}' -lMLIR -lLLVM"
    );
    // MLIR's templates take a minute to compile, so the program is kept for as long as its sources stay the same.
    let mut digest = DefaultHasher::new();
    (&build, sandbox.text("rise.inc"), std::fs::read(format!("{SHIPPED}/count_maps.cpp")).unwrap())
        .hash(&mut digest);
    let count = format!("{}/count_maps-{:x}", env!("CARGO_TARGET_TMPDIR"), digest.finish());
    if !Path::new(&count).exists() {
        sandbox.shell(&format!("{build} -o '{count}.new' && mv '{count}.new' '{count}'")).succeeds();
    }
    sandbox.run(Command::new(count).arg("p.mlir")).prints(&["3 maps"]);
}
