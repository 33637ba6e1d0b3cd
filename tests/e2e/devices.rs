//! The hosts for Vulkan and CUDA, on kernels that are written in the `gpu` dialect.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;

use dpia::flat::{Buffer, Storage};
use dpia::launch::{Argument, Launch, Plan, Step};
use melior::Context;
use melior::ir::Module;
use rise::ScalarType::{I8, I16, I32};
use rise::{Nat, Symbol, Table};
use risec::GpuProgram;

use crate::sandbox::{MATMUL, Sandbox, tensor};

/// Its grid is longer than one launch can be.
const LONG: usize = 140_000;

#[test]
fn vulkan_takes_every_kind_of_step() {
    assert_eq!(on_vulkan("[3, 5]", 2), Ok(vec![1, 21]));
    let long = on_vulkan("[3, 5]", LONG).unwrap();
    assert_eq!(long[..2], [9, 21]);
    assert!((2..LONG).all(|at| long[at] == at as i32 ^ 1));
    assert_eq!(on_vulkan("[3, 5]", 3), Err(devices::Error::BadArguments));
}

#[test]
fn a_loop_that_the_driver_cuts_short_is_an_error() {
    match on_vulkan("[3, 70000]", 4) {
        Ok(values) => assert_eq!(values, [70004, 21, 3, 2]),
        Err(error) => assert!(error.to_string().contains("after 65535 loop iterations"), "{error}"),
    }
}

#[test]
fn spirv_is_valid_and_described() {
    let (words, description) = steps(&mlir_bridge::context(), "[3, 5]").spirv().unwrap();
    let sandbox = Sandbox::with("");
    sandbox.write("steps.spv", words);
    sandbox.shell("spirv-val --target-env vulkan1.2 steps.spv").prints(&[]);
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(json(&description), json(include_str!("../formats/steps.launch.json")), "{description}");
}

#[test]
fn a_cuda_library_takes_every_kind_of_step_and_cleans_up() {
    let (sandbox, context) = (Sandbox::with(""), mlir_bridge::context());
    let (ptx, host) =
        (steps(&context, "[3, 5]").ptx().unwrap(), steps(&context, "[3, 5]").cuda_entries("steps"));
    sandbox.write("steps.ptx", ptx.text);
    sandbox.run(Command::new(ptxas()).args(["-arch=sm_90", "steps.ptx"])).prints(&[]);
    sandbox.write("libsteps.so", host.unwrap().shared_library().unwrap());
    sandbox.shell("nm -D --defined-only libsteps.so | cut -c18-").prints(&["T steps", "T steps_device"]);
    sandbox
        .shell("readelf -d libsteps.so | grep NEEDED | grep -cvE 'libc.so|libdl|libpthread' || true")
        .prints(&["0"]);
    mock_driver(&sandbox, &ptx.llvm_ir);
    sandbox.write("caller.c", include_str!("devices/caller.c"));
    sandbox.shell("cc -DWITH_DRIVER caller.c ./libsteps.so libcuda.so.1 -o caller").prints(&[]);

    let call = |setting: &str, arguments: &str, expected: &str| {
        sandbox
            .shell(&format!("rm -f log; LD_LIBRARY_PATH=. MOCK_LOG=log {setting} ./caller {arguments}"))
            .prints(&[expected]);
        std::fs::read_to_string(sandbox.path("log")).unwrap_or_default()
    };
    call("", "2", "0: 1 21 21");
    call("", &LONG.to_string(), "0: 9 21 139998");
    assert_eq!(call("", "3", "1: 0 0 0") + &call("", "-4", "1: 0 0 0"), "");
    assert_eq!(call("", "6 0", "0: 9 21 4").matches("DtoD").count(), 0);
    assert_eq!(call("", "6 4", "0: 9 21 4").matches("DtoD").count(), 2);
    call("MOCK_FAIL='cuMemAllocAsync 3 2'", "6", "2: 0 0 0");
    call("MOCK_FAIL='cuInit 1 100'", "6", "3: 0 0 0");
    call("MOCK_FAIL='cuLibraryGetKernel 2 500'", "6", "1500: 0 0 0");
    call("MOCK_FAIL='cuLaunchKernel 5 719'", "6", "1719: 0 0 0");
}

#[test]
fn a_missing_device_takes_one_line() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox.write("libcuda.so.1", "");
    for command in ["run --random", "bench", "tune"] {
        let risec = format!("$RISEC {command} p.rise --size m=2 --size k=2 --size n=2");
        sandbox
            .shell(&format!("LD_LIBRARY_PATH=. {risec} --target cuda"))
            .fails_briefly("there is no CUDA device");
        let no_driver = "VK_ICD_FILENAMES=/dev/null/none VK_DRIVER_FILES=/dev/null/none";
        sandbox
            .shell(&format!("{no_driver} {risec} --target vulkan"))
            .fails_briefly("there is no Vulkan device");
    }
}

/// NVIDIA's assembler.
pub fn ptxas() -> PathBuf {
    vendor_tool("ptxas")
}

pub fn vendor_tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools").join(name);
    assert!(path.exists(), "{} is missing: run `make tools`", path.display());
    path
}

/// Puts a `libcuda.so.1` in the sandbox, which runs the kernels of `llvm_ir` on the CPU.
pub fn mock_driver(sandbox: &Sandbox, llvm_ir: &str) {
    let lines: Vec<&str> = llvm_ir.lines().filter(|line| !line.starts_with("target ")).collect();
    let portable =
        lines.join("\n").replace("ptx_kernel ", "").replace("@llvm.nvvm.", "@mock.").replace(" immarg", "");
    sandbox.write("kernels.ll", portable);
    if !sandbox.path("libcuda.so.1").exists() {
        sandbox.write("mock.c", include_str!("devices/mock_cuda.c"));
        sandbox.shell("cc -std=gnu11 -O1 -shared -fPIC mock.c -o libcuda.so.1 -ldl").prints(&[]);
    }
    let llc = Path::new(option_env!("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22")).join("bin/llc");
    sandbox
        .run(Command::new(llc).args(["-O1", "-relocation-model=pic", "-filetype=obj", "kernels.ll"]))
        .prints(&[]);
    sandbox.shell("cc -shared -Wl,-Bsymbolic,-z,defs kernels.o libcuda.so.1 -lm -o kernels.so").prints(&[]);
}

fn on_vulkan(table: &str, n: usize) -> devices::Result<Vec<i32>> {
    // SAFETY: the kernels match the plan, and its conditions keep them within their buffers.
    let loaded = unsafe { steps(&mlir_bridge::context(), table).load_on_vulkan() }.unwrap();
    let (mut xs, mut limit, mut out, mut n) =
        ((0..n as i32).collect::<Vec<_>>(), 20i16, vec![0; n], n as i64);
    let slots: [*mut c_void; 4] =
        [xs.as_mut_ptr().cast(), (&raw mut limit).cast(), out.as_mut_ptr().cast(), (&raw mut n).cast()];
    // SAFETY: each slot has the type and the length that the plan gives it.
    unsafe { loaded.session(&slots, &mut |run| run()) }?;
    Ok(out)
}

/// Swaps neighbours. Then it adds the whole table to `out[0]` if there are four elements or more, and
/// `table[0]` to `out[1]` until that exceeds the limit.
fn steps<'c>(context: &'c Context, table: &str) -> GpuProgram<'c> {
    let [size, index, gap] = ["n", "i", "gap"].map(Symbol::fresh);
    let (n, one) = (Nat::var(&size), Nat::from(1));
    let buffer = |name: &str, element, length: &Nat, storage| Buffer {
        name: name.into(),
        element,
        length: length.clone(),
        storage,
    };
    let buffers = vec![
        buffer("xs", I32, &n, Storage::Input { by_value: false, bound: None }),
        buffer("limit", I16, &one, Storage::Input { by_value: true, bound: None }),
        buffer("out", I32, &n, Storage::Output),
        buffer("unused", I32, &one, Storage::Stack),
        buffer("table", I32, &2.into(), Storage::Constant(Table::new("table", tensor(I32, table)))),
        buffer("gap", I8, &one, Storage::Heap { per_thread: false }),
    ];
    let single = |name: &str, arguments| Launch {
        name: name.into(),
        arguments,
        grid: [1, 1, 1].map(Nat::from),
        threads: [1; 3],
    };
    let add = |name, place: i64, entry| {
        single(
            name,
            vec![
                Argument::Buffer(2),
                Argument::Integer(place.into()),
                Argument::Buffer(4),
                Argument::Integer(entry),
            ],
        )
    };
    let launches = vec![
        Launch {
            grid: [one.clone(), &n / 2, one],
            threads: [2, 1, 1],
            ..single("swap", vec![Argument::Buffer(0), Argument::Buffer(2)])
        },
        add("add", 0, Nat::var(&index)),
        single("measure", vec![Argument::Scalar(1), Argument::Buffer(2), Argument::Buffer(5)]),
        add("add_again", 1, 0.into()),
    ];
    let whole_table = Step::For { index, start: 0.into(), end: 2.into(), body: vec![Step::Launch(1)] };
    let head = vec![Step::Launch(2), Step::Read { name: gap.clone(), buffer: 5, offset: 0.into() }];
    let steps = vec![
        Step::Launch(0),
        Step::If { condition: &n - 4, then: vec![whole_table], otherwise: Vec::new() },
        Step::While { head, condition: Nat::var(&gap), body: vec![Step::Launch(3)] },
    ];
    let text = include_str!("devices/steps.mlir");
    let add = &text[text.find("gpu.func @add").unwrap()..text.find("// gap[0]").unwrap()];
    let module =
        Module::parse(context, &text.replace(add, &(add.to_owned() + &add.replace("@add", "@add_again"))))
            .unwrap();
    GpuProgram {
        plan: Plan { buffers, sizes: vec![size], conditions: vec![-&(&n % 2), &n - 2], launches, steps },
        module,
    }
}
