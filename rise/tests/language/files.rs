//! Reading files, imports and the choice of an entry.

use std::path::Path;

use rise::{Diagnostic, Module};

/// Writes the files and loads the first.
fn load<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Result<Module, Diagnostic> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    Module::load(&folder.path().join(files[0].0))
}

fn body(module: &Module, entry: Option<&str>) -> String {
    module.program(entry).unwrap().body.to_string()
}

#[track_caller]
fn assert_error<T>(outcome: Result<T, Diagnostic>, expected: &str) {
    let error = outcome.map(drop).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn imports_are_relative_and_loaded_once() {
    let module = load(&[
        (
            "a.rise",
            "import \"lib/c.rise\" def one = 10 import \"lib/b.rise\" strategy a = b def last = one + two",
        ),
        ("lib/b.rise", "import \"../lib/c.rise\" strategy b = c def two = one + one"),
        ("lib/c.rise", "strategy c = id rule r(x: i32) = x ==> x def one = 1 def main = 0"),
    ])
    .unwrap();
    assert_eq!(body(&module, None), "10 + (1 + 1)");
    assert_eq!(
        module.strategies().iter().map(|each| each.name.as_str()).collect::<Vec<_>>(),
        ["c", "b", "a"]
    );
    assert_eq!(module.rules().len(), 1);
}

#[test]
fn an_imported_file_does_not_see_its_importer() {
    let outcome = load(&[("a.rise", "def one = 1 import \"b.rise\""), ("b.rise", "def two = one + 1")]);
    assert_error(outcome, "b.rise:1:11");
}

#[test]
fn the_default_entry_is_main_else_the_last() {
    let module = load(&[("a.rise", "def main = 1 def other = 2")]).unwrap();
    assert_eq!([body(&module, None), body(&module, Some("other"))], ["1", "2"]);
    assert_error(module.program(Some("othre")), "did you mean `other`?");
    let module = load(&[("a.rise", "import \"b.rise\""), ("b.rise", "def f = 1 def g = 2")]).unwrap();
    assert_eq!(body(&module, None), "2");
}

#[test]
fn a_cycle_or_a_missing_file_is_an_error() {
    assert_error(load(&[("a.rise", "import \"b.rise\""), ("b.rise", "import \"./a.rise\"")]), "form a cycle");
    assert_error(load(&[("a.rise", "\nimport \"gone.rise\"")]), "a.rise:2:8");
    assert_error(Module::load(Path::new("no/such/file.rise")), "cannot read `no/such/file.rise`");
}

#[test]
fn files_from_other_systems_load() {
    let module = load(&[("a.rise", "\u{feff}// größe → 大\r\ndef main =\r\n\t1 +\r\n\t2\r\n")]).unwrap();
    assert_eq!(body(&module, None), "1 + 2");
    assert_error(load(&[("a.rise", "\u{feff}// é\r\ndef main = /* é */\toops\r\n")]), "a.rise:2:20");
}

#[test]
fn other_encodings_are_named() {
    let utf16: Vec<u8> = "\u{feff}def main = 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_error(load(&[("a.rise", &utf16[..])]), "UTF-16");
    assert_error(load(&[("a.rise", &utf16[2..])]), "UTF-16");
    assert_error(load(&[("a.rise", b"def main = 1\n// caf\xe9")]), "line 2 is not UTF-8");
}

#[test]
fn an_error_shows_the_line_and_a_caret() {
    let error = Module::from_source("a.rise", "def f(x: f32, k: i32) =\n  x + k").map(drop).unwrap_err();
    let expected = "\
error: mismatched types
 --> a.rise:2:7
  |
2 |   x + k
  |       ^ expected `f32`, found `i32`
  |
  = help: no conversion is implicit: write `cast(f32, ...)`";
    assert_eq!(error.to_string(), expected);
}
