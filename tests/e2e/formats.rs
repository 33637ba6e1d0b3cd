//! What earlier releases exported as MLIR still opens, and gives the results of its source.
//!
//! In `tests/formats/mlir`, each `NAME.*mlir` was exported from `NAME.rise`. None is ever exported again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::programs::programs_under;
use crate::sandbox::{RISEC, Sandbox};

#[test]
fn each_gives_the_results_of_its_source() {
    let sandbox = Sandbox::with("");
    for export in exports() {
        let name = export.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        let source = export.with_file_name(format!("{name}.rise"));
        let text = fs::read_to_string(&source).unwrap();
        let run = |file: &Path, option: &str| {
            let inputs = text.lines().filter_map(|line| line.strip_prefix("// input "));
            let inputs = inputs.map(|input| format!("--input={input}"));
            sandbox.run(Command::new(RISEC).arg("run").arg(file).arg(option).args(inputs))
        };
        let expected = run(&source, "--interpret");
        for option in ["--interpret", "--strategy=naive"] {
            run(&export, option).prints(&expected.succeeds().lines().collect::<Vec<_>>());
        }
    }
}

#[test]
fn together_they_have_every_operation_of_the_dialect() {
    let all: String = exports().iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let definition = mlir_exchange::dialect::definition();
    let names = definition.split("irdl.operation @").skip(1).filter_map(|rest| rest.split(' ').next());
    // Inference resolves `fromIndex`, so no export has it.
    for name in names.filter(|name| *name != "from_index") {
        assert!(
            all.contains(&format!("\"rise.{name}\"")),
            "add an export with `rise.{name}` to tests/formats/mlir"
        );
    }
}

#[test]
fn a_later_version_is_refused_whether_or_not_it_parses() {
    let sandbox = Sandbox::with("");
    for export in exports() {
        let later = fs::read_to_string(export).unwrap().replace("version = 1 ", "version = 99 ");
        for text in [later.replace("return", "rise.unheard_of"), later] {
            sandbox.write("p.mlir", text);
            sandbox.risec("import p.mlir").fails("exported by a later risec: `rise.entry` has version 99");
        }
    }
}

fn exports() -> Vec<PathBuf> {
    let mut all = programs_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/mlir"));
    all.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    assert!(!all.is_empty());
    all
}
