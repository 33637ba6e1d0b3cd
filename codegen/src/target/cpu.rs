//! What LLVM knows about processors, and what this machine's processor can execute.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::Once;

use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{InitializationConfig, Target, TargetMachine};

/// Feature names as LLVM spells them, such as `avx2`.
pub type Features = BTreeSet<String>;

/// Features that hypervisors and firmware often hide, and that LLVM uses only through intrinsics.
const NEVER_GENERATED: &str = "aes amx-bf16 amx-complex amx-fp16 amx-int8 amx-tile cldemote clflushopt clwb \
    clzero enqcmd fsgsbase hreset invpcid kl movdir64b movdiri mwaitx pconfig pku ptwrite rdpid rdpru rdrnd \
    rdseed rtm serialize sgx sha shstk tsxldtrk uintr waitpkg wbnoinvd widekl xsavec xsaveopt xsaves";

const OPTIONS: [&CStr; 5] = [
    c"risec",
    // Skylake and its successors decode a loop slowly if its jump touches a 32-byte boundary. The padding
    // that avoids this is harmless elsewhere.
    c"-x86-branches-within-32B-boundaries",
    // When two long loops over one buffer are unrolled whole, its elements become values, which then spill.
    c"-unroll-full-max-count=8",
    // Strategies say what to unroll. More of it only fills the instruction cache.
    c"-unroll-allow-partial=false",
    c"-unroll-runtime=false",
];

/// Every feature of `cpu` after `amendments` (such as `+avx2,-fma`), or `None` for an unknown CPU.
pub fn features(triple: &str, cpu: &str, amendments: &str) -> Option<Features> {
    unsafe extern "C" fn insert(name: *const c_char, features: *mut c_void) {
        // SAFETY: LLVM's feature names are C strings, and `features` is the set borrowed below.
        let (name, features) = unsafe { (CStr::from_ptr(name), &mut *features.cast::<Features>()) };
        features.insert(name.to_string_lossy().into_owned());
    }

    register_backends();
    let [triple, cpu, amendments] = [triple, cpu, amendments].map(|text| CString::new(text).ok());
    let (triple, cpu, amendments) = (triple?, cpu?, amendments?);
    let mut features = Features::new();
    let state = (&raw mut features).cast();
    // SAFETY: the strings and the set outlive the call, which keeps none of them.
    let known = unsafe {
        risec_visit_cpu_features(triple.as_ptr(), cpu.as_ptr(), amendments.as_ptr(), insert, state)
    };
    known.then_some(features)
}

/// Whether this machine has each of `features` that generated code may depend on.
pub fn host_supports(features: &Features) -> bool {
    let host = TargetMachine::get_host_cpu_features().to_string();
    let mut absent = host.split(',').filter_map(|feature| feature.strip_prefix('-'));
    absent.all(|name| !features.contains(name) || NEVER_GENERATED.split(' ').any(|unused| unused == name))
}

pub fn register_backends() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let config = InitializationConfig { disassembler: false, ..Default::default() };
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
        let arguments = OPTIONS.map(CStr::as_ptr);
        // SAFETY: the arguments are static C strings, and `Once` keeps this from racing on LLVM's options.
        unsafe { LLVMParseCommandLineOptions(arguments.len() as c_int, arguments.as_ptr(), c"".as_ptr()) };
    });
}

unsafe extern "C" {
    fn risec_visit_cpu_features(
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        visit: unsafe extern "C" fn(*const c_char, *mut c_void),
        state: *mut c_void,
    ) -> bool;
}
