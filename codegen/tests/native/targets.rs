//! Target names and what follows from them.

use codegen::{Error, Target};

use crate::BASELINE;

#[test]
fn names_give_vector_widths_and_register_counts() {
    for (name, bits, registers) in [
        ("x86-64", 128, 16),
        ("x86_64-linux-gnu", 128, 16),
        ("haswell", 256, 16),
        ("x86-64-v3", 256, 16),
        ("icelake-server", 512, 32),
        ("znver5", 512, 32),
        ("aarch64-unknown-linux-gnu", 128, 32),
        ("neoverse-n1", 128, 32),
    ] {
        let target = Target::named(name).unwrap();
        assert_eq!((target.vector_bits(), target.vector_registers()), (bits, registers), "{name}");
    }
}

#[test]
fn the_host_and_its_baseline_run_here() {
    assert_eq!(Target::named("cpu").unwrap(), Target::host());
    assert!(Target::host().runs_here());
    assert!(Target::named(BASELINE).unwrap().runs_here());
    assert!(!Target::named("x86_64-apple-darwin").unwrap().runs_here());
}

#[test]
#[cfg(target_arch = "x86_64")]
fn other_processors_run_here_if_their_instructions_do() {
    let runs = |name| Target::named(name).unwrap().runs_here();
    assert_eq!(runs("haswell"), is_x86_feature_detected!("avx2"));
    assert_eq!(runs("skylake-avx512"), is_x86_feature_detected!("avx512vl"));
    assert_eq!(Target::host().vector_bits() == 512, is_x86_feature_detected!("avx512f"));
    // No processor has both Bulldozer's XOP and AVX-512.
    assert!(!(runs("bdver2") && runs("x86-64-v4")));
    assert!(!runs("aarch64-linux-gnu"));
}

#[test]
fn unknown_names_are_refused() {
    for name in ["haswel", "", "help", "+avx2", "x86_64\0", "two words", "é"] {
        assert_eq!(Target::named(name), Err(Error::UnknownTarget(name.into())));
    }
}

#[test]
fn unsupported_targets_say_so() {
    for name in ["i386", "pentium4", "i686-linux-gnu", "x86_64-linux-gnux32", "a-b-c"] {
        let message = Target::named(name).unwrap_err().to_string();
        assert!(message.starts_with(&format!("target `{name}` is not supported yet")), "{message}");
    }
}
