//! Runs every listing of the README and of `docs/`, but for those in Python, which has tests of its own.
//!
//! | Language | What is done |
//! |---|---|
//! | `console` | each command must print the lines that follow it |
//! | `sh` | the lines that call `risec` must succeed |
//! | `rise`, with `// NAME.rise` as its first line | it is added to that file, for the commands after it |
//! | other `rise`, and `mlir` | it is checked, and compiled if it defines something |
//! | `text` | nothing: it is notation |
//!
//! Any other listing, and one that needs more than that, has a row in [`SCRIPTS`] or [`NOTATION`].

use std::fs;
use std::panic::catch_unwind;

use crate::sandbox::Sandbox;
use crate::stock::llvm;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A page, how a listing starts, and the script that tests it. The script finds it in the file `listing`.
/// `within FILE` says that each of its lines is in that file, and `commands` runs it as a listing in `sh`.
const SCRIPTS: &[(&str, &str, &str)] = &[
    ("README.md", "def matmul", "within examples/matmul.rise"),
    (
        "command-line.md",
        "--input",
        "echo 'def f{n}(p: Array[n, Tuple[i32, bool]]) = p' > pairs.rise
         while read -r inputs; do
             test \"$(eval risec run pairs.rise \"$inputs\" | tr '\\n' ' ')\" = '[1, 2] [true, false] '
         done < listing",
    ),
    ("command-line.md", "int32_t", "risec build examples/matmul.rise --size k=64 -o lib.so; within lib.h"),
    ("devices.md", "int32_t", "within libsoftmax.h"),
    (
        "irregular.md",
        "(first, 0.0)",
        "echo 'def f{z}(first: i64, last: i64, values: Array[z, f32]) =' | cat - listing > row.rise
         risec build row.rise --strategy naive --emit loops | grep 'fold z'",
    ),
    (
        "language.md",
        "def weights",
        "cp listing table.rise; test \"$(risec run table.rise --input '[1, 10]')\" = '[21.0, 43.0]'",
    ),
    (
        "mlir-export.md",
        "mlir-opt p.mlir",
        "risec build examples/gemv.rise --emit mlir-linalg -o p.mlir; . ./listing > lowered.mlir
         mlir-translate --mlir-to-llvmir lowered.mlir",
    ),
    ("mlir-export.md", "risec dialect >", "cp examples/gemv.rise p.rise; commands"),
    // `dialect::the_weaker_form_compiles_as_cpp_and_reads_an_export` has the slow call of `c++`.
    ("mlir-export.md", "risec dialect --for-cpp", "commands; test -s rise.inc"),
    (
        "mlir-import.md",
        "risec run model.mlir",
        "echo 'def gemm(x: Array[2, f32]) = reverse(x)' > p.rise; risec run p.rise --input [1,2] -o x.npy
         risec build p.rise --emit mlir-linalg | tee model.mlir > kernel.mlir; commands",
    ),
    ("mlir-import.md", "def gemv", "risec import listing.mlir > imported; within imported"),
    (
        "mlir-strategies.md",
        "strategy lower",
        "cp listing lower.rise; cd examples/mlir
         risec opt complex.mlir --irdl-file complex.irdl.mlir --rules complex.rules.mlir --strategy ../../lower.rise",
    ),
    (
        "npu.md",
        "error:",
        "risec build examples/npu/pipeline.rise --target npu --emit mlir --strategy 'onVectorUnit(x, 32768)' \
         2> refusal || true; within refusal",
    ),
    ("polybench.md", "// C =", "within \"$ROOT/benches/polybench/kernels/gemm.mlir\""),
    ("rust.md", "use risec", "within \"$ROOT/tests/e2e/library.rs\""),
    ("rust.md", "// build.rs", "sed -i 1d listing; within examples/from-rust/build.rs"),
    ("rust.md", "// src/main.rs", "sed -i '/^\\/\\//d' listing; within examples/from-rust/src/main.rs"),
    ("tuning.md", "risec tune", "sed -i 's/4096/64/g; s/--budget [0-9]*/--budget 1/' listing; commands"),
    (
        "tuning.md",
        "strategy open",
        "cp listing open.rise; risec build examples/gemv.rise --strategy open.rise --emit loops",
    ),
    ("tuning.md", "// risec tuned", "within \"$ROOT/tests/formats/matmul.tuned.rise\""),
];

/// Diagrams, synopses, equations and excerpts, each by its page and how it starts.
const NOTATION: &[(&str, &str)] = &[
    ("architecture.md", ".rise ─"),
    ("command-line.md", "risec check FILE"),
    ("mlir-export.md", "@matmul: optimised"),
    ("new-hardware.md", "loadFragment"),
    ("new-hardware.md", "acc("),
    ("python.md", "risec.CompileError"),
    ("saturation.md", "risec explore FILE"),
    ("saturation.md", "risec equiv FILE"),
    ("schedules.md", "strategy NAME"),
    ("sketches.md", "sketch NAME"),
    ("tensorize.md", "sum("),
    ("triton.md", "{rise.grid"),
];

const FUNCTIONS: &str = r#"
    risec() { $RISEC "$@"; }
    within() { while IFS= read -r line; do grep -qF -e "$line" "$1" || { echo "not there: $line"; exit 1; }; done < listing; }
    commands() { awk '/^(risec|cd) / || more { print; more = /\\$/ }' listing > commands; . ./commands; }
"#;

#[test]
fn every_listing_is_right() {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let (mut faults, mut listings) = (Vec::new(), 0);
    for path in pages.chain([format!("{ROOT}/README.md").into()]) {
        let (page, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let sandbox = Sandbox::with("");
        sandbox.shell(&format!("cp -R '{ROOT}/examples' .")).succeeds();
        for block in text.split("```").skip(1).step_by(2) {
            let (language, listing) = block.split_once('\n').unwrap();
            listings += 1;
            if catch_unwind(|| follow(&sandbox, page, language, listing)).is_err() {
                faults.push(format!("{page}: {}", listing.lines().next().unwrap_or_default()));
            }
        }
    }
    assert!(listings > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

fn follow(sandbox: &Sandbox, page: &str, language: &str, listing: &str) {
    let is_it = |own: &str, start: &str| own == page && listing.starts_with(start);
    let (first_line, rest) = listing.split_once('\n').unwrap();
    let script = match language {
        _ if NOTATION.iter().any(|(own, start)| is_it(own, start)) => return,
        _ if let Some((.., script)) = SCRIPTS.iter().find(|(own, start, _)| is_it(own, start)) => *script,
        "text" | "python" | "py" => return,
        "console" => return converse(sandbox, listing),
        "rise" if let Some(file) = first_line.strip_prefix("// ").filter(|file| file.ends_with(".rise")) => {
            return sandbox.write(file, fs::read_to_string(sandbox.path(file)).unwrap_or_default() + rest);
        }
        "rise" => {
            "cp listing listing.rise; risec check listing.rise
             if grep -q 'def ' listing; then risec build listing.rise --emit mlir; fi"
        }
        "mlir" => "cp listing listing.mlir; risec build listing.mlir --emit mlir",
        "sh" => "commands",
        _ => panic!("no test runs this listing of {page}:\n{listing}"),
    };
    sandbox.write("listing", listing);
    let tools = llvm("bin");
    sandbox
        .shell(&format!("ROOT='{ROOT}'; PATH='{}':$PATH {FUNCTIONS} {script}", tools.display()))
        .succeeds();
}

fn converse(sandbox: &Sandbox, listing: &str) {
    assert!(listing.starts_with("$ risec"), "{listing}");
    for exchange in listing.split("$ risec").skip(1) {
        let (arguments, expected) = exchange.split_once('\n').unwrap();
        let outcome = sandbox.shell(&format!("$RISEC{arguments} 2>&1"));
        assert_eq!(outcome.stdout, expected, "risec{arguments}");
        assert_eq!(outcome.is_success(), !expected.starts_with("error"), "risec{arguments}");
    }
}
