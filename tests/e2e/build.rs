//! `risec build` and `risec check`.

use crate::sandbox::{MATMUL, Sandbox};

#[test]
fn each_kind_of_text_goes_to_standard_output_or_to_a_file() {
    let sandbox = Sandbox::with(MATMUL);
    for (kind, extension, sign) in [
        ("rise", "rise", "def matmul"),
        ("loops", "loops", "for "),
        ("dpia", "dpia", ":="),
        ("mlir", "mlir", "affine.for"),
        ("llvm", "ll", "@matmul("),
        ("asm", "s", "matmul:"),
    ] {
        let outcome = sandbox.risec(&format!("build p.rise --strategy naive --emit {kind}"));
        assert!(outcome.succeeds().contains(sign), "{kind}:\n{}", outcome.stdout);
        sandbox.risec(&format!("build p.rise --strategy naive -o out.{extension}")).prints(&[]);
        assert_eq!(sandbox.text(&format!("out.{extension}")), outcome.stdout);
    }
    assert!(!sandbox.path("out.h").exists());
}

#[test]
fn the_rewritten_program_runs_again() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox.risec("build p.rise -o low.rise").prints(&[]);
    assert!(!sandbox.text("low.rise").contains("map("));
    sandbox.risec("run low.rise --strategy naive --input [[1,2]] --input [[3],[4]]").prints(&["[[11.0]]"]);
}

#[test]
fn no_output_replaces_the_program_or_its_strategy() {
    let (program, strategy) = ("def main(x: i32) = x + 1", "strategy s = naive");
    let sandbox = Sandbox::with(program);
    sandbox.write("s.rise", strategy);
    for command in ["build p.rise", "run p.rise --input 1"] {
        for source in ["./p.rise", "s.rise"] {
            let line = format!("{command} --strategy s.rise -o {source}");
            sandbox.risec(&line).fails_briefly("would be overwritten");
        }
    }
    assert_eq!([sandbox.text("p.rise"), sandbox.text("s.rise")], [program, strategy]);
}

#[test]
fn objects_and_libraries_come_with_a_header() {
    const ELF_MACHINE_OFFSET: usize = 18;
    const ELF_AARCH64: u8 = 183;
    let sandbox = Sandbox::with(MATMUL);
    sandbox.risec("build p.rise --size k=4 -o libp.so").prints(&[]);
    sandbox.risec("build p.rise --emit obj --target aarch64-linux-gnu -o arm.bin").prints(&[]);
    assert_eq!(sandbox.files(), ["arm.bin", "arm.h", "libp.h", "libp.so", "p.rise"]);
    assert_eq!(sandbox.read("arm.bin")[ELF_MACHINE_OFFSET], ELF_AARCH64);
    let header = sandbox.text("libp.h");
    let declaration = "int32_t matmul(const float *a, const float *b, float *out, int64_t m, int64_t n);";
    assert!(header.contains(declaration) && header.contains("Array[m, 4, f32]"), "{header}");
}

#[test]
fn a_trace_goes_to_standard_error() {
    let sandbox = Sandbox::with(MATMUL);
    let [plain, traced] =
        ["", "--trace"].map(|flag| sandbox.risec(&format!("build p.rise --emit loops {flag}")));
    assert_eq!(plain.succeeds(), traced.succeeds());
    assert!(plain.stderr.is_empty() && !traced.stderr.trim().is_empty());
}

#[test]
fn check_covers_what_the_entry_does_not_use() {
    let sandbox = Sandbox::with(&format!("{MATMUL}\nstrategy twice(s) = s ; s\nstrategy plain = twice(id)"));
    sandbox.risec("check p.rise").prints(&[]);
    for (fault, message) in [
        ("def unused(x: f32, y: i32) = x + y", "i32"),
        ("rule wrong(x: i32) = x * 2 ==> true", "bool"),
        ("strategy lost = try(nowhere)", "nowhere"),
        ("strategy lost(s) = s ; nowhere\nstrategy user = lost(id)", "nowhere"),
    ] {
        sandbox.write("p.rise", format!("{fault}\n{MATMUL}"));
        let outcome = sandbox.risec("check p.rise");
        outcome.fails(message);
        outcome.fails("p.rise:1:");
    }
}
