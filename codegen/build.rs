//! Compiles the one piece of C++ that covers a gap in LLVM's C API.

use std::{env, path::PathBuf};

const PREFIX: &str = "LLVM_SYS_221_PREFIX";
const SOURCE: &str = "src/target/cpu.cpp";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed={PREFIX}");
    let prefix = PathBuf::from(env::var_os(PREFIX).unwrap_or_else(|| "/usr/lib/llvm-22".into()));
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(prefix.join("include"))
        .file(SOURCE)
        .compile("risec_cpu");
}
