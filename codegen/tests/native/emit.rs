//! What the emitted IR, assembly, objects and libraries contain.

use std::fs;
use std::process::Command;

use codegen::is_libc_symbol;
use tempfile::NamedTempFile;

use crate::{BASELINE, compile, programs};

#[test]
fn code_uses_the_full_vector_width_and_no_more() {
    // The first is vectorised by LLVM, the second arrives vectorised.
    for program in [programs::AXPY, programs::MASKED] {
        let widths = |target| {
            let assembly = compile(program, target).assembly().unwrap();
            (assembly.contains("%ymm"), assembly.contains("%zmm"))
        };
        assert_eq!(widths("x86-64"), (false, false));
        assert_eq!(widths("haswell"), (true, false));
        assert!(widths("skylake-avx512").1);
    }
    assert!(compile(programs::AXPY, "aarch64-linux-gnu").assembly().unwrap().contains(".4s"));
}

#[test]
fn objects_are_for_the_named_machine() {
    let elf_machine = |target| {
        let object = compile(programs::PARALLEL, target).object().unwrap();
        assert_eq!(&object[..4], b"\x7fELF");
        object[18]
    };
    assert_eq!(elf_machine("haswell"), 62);
    assert_eq!(elf_machine("neoverse-n1"), 183);
    let mach_o = compile(programs::PARALLEL, "arm64-apple-darwin").object().unwrap();
    assert_eq!(mach_o[..4], 0xfeed_facf_u32.to_le_bytes());
}

#[test]
fn private_functions_are_internal_and_keep_noalias() {
    let ir = compile(programs::PARALLEL, "cpu").llvm_ir();
    let body = ir.lines().find(|line| line.starts_with("define") && line.contains("@body(")).expect(&ir);
    assert!(body.starts_with("define internal") && body.contains("noalias"), "{body}");
}

#[test]
fn a_library_exports_only_its_entry_and_needs_little() {
    let (f16, bf16) = (programs::rounding("f16"), programs::rounding("bf16"));
    for target in ["cpu", BASELINE] {
        for program in [programs::AXPY, programs::LIBM, programs::PARALLEL, &f16, &bf16] {
            let compiled = compile(program, target);
            let library = compiled.shared_library().unwrap();
            assert_eq!(last_words(&["nm", "--dynamic", "--defined-only"], &library, ""), ["entry"]);

            let mut needed = last_words(&["readelf", "--dynamic"], &library, "(NEEDED)");
            needed.retain(|name| name != "[libc.so.6]" && name != "[libm.so.6]");
            let is_parallel = program == programs::PARALLEL;
            assert_eq!(compiled.is_parallel(), is_parallel);
            assert_eq!(needed, Vec::from_iter(is_parallel.then_some("[libomp.so.5]")));
        }
    }
}

#[test]
fn output_is_reproducible_and_unaffected_by_loading() {
    let compiled = compile(programs::PARALLEL, "cpu");
    compiled.load("entry").unwrap();
    compiled.assembly().unwrap();
    let fresh = compile(programs::PARALLEL, "cpu");
    assert_eq!(compiled.llvm_ir(), fresh.llvm_ir());
    assert!(compiled.shared_library().unwrap() == fresh.shared_library().unwrap());
}

#[test]
fn libc_and_libm_symbols_are_recognised() {
    for name in ["malloc", "select", "atexit", "exp", "y0", "gamma"] {
        assert!(is_libc_symbol(name), "{name}");
    }
    for name in ["matmul", "dot", "", "a\0b"] {
        assert!(!is_libc_symbol(name), "{name}");
    }
}

/// Runs a binutils tool on `file`, and returns the last word of each line that contains `marker`.
fn last_words(command: &[&str], file: &[u8], marker: &str) -> Vec<String> {
    let path = NamedTempFile::new().unwrap();
    fs::write(&path, file).unwrap();
    let output = Command::new(command[0]).args(&command[1..]).arg(path.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let lines = text.lines().filter(|line| line.contains(marker));
    lines.filter_map(|line| line.split(' ').next_back()).map(String::from).collect()
}
