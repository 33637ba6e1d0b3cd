//! The programs under `tests/programs`, against the `// input`, `// size` and `// expect` lines in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rise::{ScalarType, Tolerance};
use risec::data::{convert, npy};

use crate::sandbox::{RISEC, Sandbox, tensor};

#[test]
fn interpreted() {
    check_all(&["--interpret"]);
}

#[test]
fn naive() {
    check_all(&["--strategy", "naive"]);
}

#[test]
fn auto() {
    check_all(&["--strategy", "auto"]);
}

#[test]
fn auto_on_vulkan() {
    check_all(&["--strategy", "auto", "--target", "vulkan"]);
}

fn check_all(options: &[&str]) {
    let programs = programs_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"));
    assert!(!programs.is_empty());
    let fault =
        |path: &PathBuf| check(path, options).err().map(|fault| format!("{}: {fault}", path.display()));
    let faults: Vec<String> = programs.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {} failed:\n{}", faults.len(), programs.len(), faults.join("\n"));
}

fn check(path: &Path, options: &[&str]) -> Result<(), String> {
    let source = fs::read_to_string(path).unwrap();
    let lines = |prefix: &'static str| source.lines().filter_map(move |line| line.strip_prefix(prefix));
    let expected: Vec<&str> = lines("// expect ").collect();
    if expected.is_empty() {
        return Err("it has no `// expect` line".into());
    }
    let mut command = Command::new(RISEC);
    command.arg("run").arg(path).args(options);
    command.args(lines("// input ").map(|input| format!("--input={input}")));
    command.args(lines("// size ").map(|size| format!("--size={size}")));
    command.args((0..expected.len()).map(|index| format!("--output={index}.npy")));
    let sandbox = Sandbox::with("");
    let outcome = sandbox.run(&mut command);
    if !outcome.is_success() {
        return Err(outcome.stderr);
    }

    let (mut wanted, mut found) = (Vec::new(), Vec::new());
    for (index, value) in expected.iter().enumerate() {
        let output = npy::decode(&sandbox.read(&format!("{index}.npy")))?;
        // Expected floats are written with about the digits of an `f32`.
        let element = if output.element().is_float() { ScalarType::F32 } else { output.element() };
        wanted.push(tensor(element, value));
        found.push(convert(output, element)?.tensor);
    }
    rise::compare(&wanted, &found, Tolerance::Relative(1e-4))
}

pub fn programs_under(folder: &Path) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            programs.extend(programs_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "rise" || extension == "mlir") {
            programs.push(path);
        }
    }
    programs.sort();
    programs
}
