//! Fragments and `tensorize` on nests: in both interpreters, on the CPU, on a mock of a tensor core, and through
//! NVIDIA's assembler.

use std::process::Command;

use risec::{Emit, Options};

use crate::devices::{mock_driver, ptxas};
use crate::dots::{Case, text};
use crate::sandbox::Sandbox;

const PROGRAMS: &str = include_str!("../tensorize/fragments.rise");
const EXAMPLE: &str = include_str!("../../examples/gpu/tensor_cores.rise");
const PRODUCTS: [&str; 3] = ["plain", "transposed", "batched"];

#[test]
fn the_rule_keeps_the_result_with_every_tail() {
    for (entry, sizes) in PRODUCTS.into_iter().zip([[17, 16, 3], [2, 21, 18], [3, 5, 2]]) {
        for sizes in [sizes, [2, 0, 3], [0, 3, 2]] {
            let case = Case::new(PROGRAMS, entry, &sizes);
            case.check_interpreters(&case.compile("fragments", Options::default()));
        }
        let case = Case::new(PROGRAMS, entry, &[37, 45, 21]);
        case.check_natively(&case.compile("warps", Options::default()));
    }
}

#[test]
fn a_deep_product_keeps_the_tensor_cores_when_it_is_cut() {
    let case = Case::new(PROGRAMS, "plain", &[3, 45, 2]);
    let parts = "split(k, 20) ; reorder(k.o, row, col) ; rfactor(k.o) ; tensorize(row, col, k.i)";
    case.check_interpreters(&case.compile(parts, Options::default()));

    let options = "--entry plain --size m=17 --size k=1100 --size n=18";
    let build = format!("build p.rise {options} --target cuda --emit strategy");
    assert!(Sandbox::with(PROGRAMS).risec(&build).succeeds().contains("rfactor(k.o)"));
    assert!(run_on_mock(PROGRAMS, options) > 0);
}

#[test]
fn every_primitive_prints_parses_and_runs() {
    let case = Case::new(PROGRAMS, "byHand", &[]);
    let compilation = case.compile("naive", case.fixed("cpu"));
    case.check_interpreters(&compilation);
    case.check_natively(&compilation);
    let dpia = text(&compilation, Emit::Dpia);
    for primitive in ["loadFragment", "fillFragment", "multiplyAdd", "mapFragment", "storeFragment"] {
        assert!(dpia.contains(primitive), "{dpia}");
    }
}

#[test]
fn warps_do_not_race_for_their_tiles() {
    for (entry, strategy, sizes) in [("plain", "warps", &[35, 33, 5][..]), ("byHand", "naive", &[])] {
        let case = Case::new(PROGRAMS, entry, sizes);
        let mapped = case.compile(strategy, case.fixed("cuda")).on_gpu().unwrap();
        case.check("watched for races", mapped.interpret(&case.sizes, &case.inputs));
    }
}

#[test]
fn the_kernels_are_right_on_a_mock_of_the_tensor_core() {
    let sizes = "--size m=70 --size k=45 --size n=37";
    assert_eq!(run_on_mock(PROGRAMS, "--entry byHand --strategy naive"), 2);
    assert!(run_on_mock(PROGRAMS, &format!("--entry transposed --strategy warps {sizes}")) > 0);
    assert!(run_on_mock(EXAMPLE, "--strategy fast --size m=130 --size k=72 --size n=9") > 0);
    for entry in PRODUCTS.into_iter().chain(["convolution", "layers"]) {
        assert!(run_on_mock(PROGRAMS, &format!("--entry {entry} {sizes}")) > 0, "{entry}");
    }
}

#[test]
fn the_example_assembles_without_spills_and_loads_each_fragment_once() {
    let sandbox = Sandbox::with(EXAMPLE);
    for strategy in ["fast", "auto"] {
        let sizes = "--size m=4096 --size k=4096 --size n=4096";
        sandbox
            .risec(&format!("build p.rise --target cuda --strategy {strategy} {sizes} -o k.ptx"))
            .prints(&[]);
        let ptx = sandbox.text("k.ptx");
        let counts =
            ["wmma.load", "wmma.mma", "wmma.store", "bar.sync"].map(|name| ptx.matches(name).count());
        assert_eq!(counts, [4 * (4 + 4), 4 * 4 * 4, 4 * 4, 2], "{strategy}");
        for chip in ["-arch=sm_80", "-arch=sm_90"] {
            let outcome = sandbox.run(Command::new(ptxas()).args([chip, "-v", "k.ptx"]));
            let report = outcome.succeeds().to_owned() + &outcome.stderr;
            assert!(
                report.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"),
                "{report}"
            );
        }
    }
}

#[test]
fn auto_keeps_off_the_tensor_cores_where_they_would_change_the_result() {
    let chosen = |source: &str, options: &str| {
        Sandbox::with(source)
            .risec(&format!("build p.rise --emit strategy {options}"))
            .succeeds()
            .contains("tensorize")
    };
    assert!(chosen(EXAMPLE, "--target cuda"));
    assert!(!chosen(EXAMPLE, "--target cuda --strict-float"));
    assert!(!chosen(EXAMPLE, "--target vulkan"));
    assert!(!chosen(&EXAMPLE.replacen("f16]", "f32]", 1), "--target cuda"));
}

#[test]
fn the_rule_gives_its_reason() {
    let refuses = |source: &str, strategy: &str, reason: &str| {
        Sandbox::with(source)
            .risec(&format!("build p.rise --emit loops --strategy {strategy}"))
            .fails(reason);
    };
    refuses(&EXAMPLE.replacen("f16]", "bf16]", 1), "warps", "the factors of `k` are not both `f16`");
    refuses(EXAMPLE, "warps --strict-float", "which `--strict-float` forbids");
    refuses(EXAMPLE, "tensorize(row,row,k)", "`row` is listed twice");
    refuses(EXAMPLE, "tensorize(k,row,n)", "`k` is a fold");
    refuses(EXAMPLE, "unroll(k,2);tensorize(row,n,k.i)", "`k.i` is not a fold directly inside the two maps");
    refuses(
        &EXAMPLE.replace("cast(f32), col", "cast(f32), row"),
        "warps",
        "one factor must change with `row`",
    );
}

#[test]
fn what_the_hardware_cannot_do_is_an_error() {
    let build = |source: &str, options: &str| {
        Sandbox::with(source).risec(&format!("build p.rise --emit mlir {options}"))
    };
    let by_hand = |old: &str, new: &str, message: &str| {
        assert!(PROGRAMS.contains(old));
        build(&PROGRAMS.replace(old, new), "--entry byHand --strategy naive --target cuda").fails(message);
    };
    by_hand(
        "left(columnMajor)",
        "left(rowMajor)",
        "does not lie in the order of a fragment for left(rowMajor)",
    );
    by_hand("left(columnMajor)", "left", "expected a role");
    by_hand(
        "left(columnMajor)",
        "right(columnMajor)",
        "cannot be added to `Fragment[accumulator, 16, 16, f32]`",
    );
    by_hand(
        "(a: Array[16, 16, f16])",
        "(a: Array[16, 16, f32])",
        "the matrix unit has no Fragment[left(rowMajor), 16, 16, f32]",
    );
    by_hand("transpose(kept)", "map(reverse, kept)", "neither its rows nor its columns are contiguous");
    by_hand("transpose(kept)", "map2d(fun(x => x), replicate(16, kept[0]))", "with rows that do not overlap");
    by_hand(
        "toMemIn(local, storeFragment(once))",
        "toMemIn(private, storeFragment(once))",
        "private to each thread",
    );
    by_hand("storeFragment(once)", "once[0]", "mismatched types");
    build(PROGRAMS, "--entry plain --strategy fragments --target cuda").fails("a fragment belongs to a warp");
    build(PROGRAMS, "--entry plain --strategy warps --target vulkan").fails("this target has no matrix unit");
    build(PROGRAMS, "--entry byHand --strategy naive --target cuda --strict-float")
        .fails("`--strict-float` forbids");
    build("def main(x: f32) = fillFragment(16, 16, x)", "").fails("cannot take or give a fragment");
}

/// Checks a program against the interpreter on the mock driver, and gives the number of its tensor-core products.
fn run_on_mock(source: &str, options: &str) -> usize {
    let sandbox = Sandbox::with(source);
    let outcome = sandbox.risec(&format!("build p.rise --target cuda --emit llvm {options}"));
    let lines = outcome.succeeds().lines().map(|line| definition(line).unwrap_or_else(|| line.into()));
    let helpers = "\ndeclare void @mock_move_tile(ptr, i64, i32, i32, i32, i32)\ndeclare void @mock_multiply_add(ptr, i32, i32)";
    mock_driver(&sandbox, &(lines.collect::<Vec<_>>().join("\n") + helpers));
    let run = format!("LD_LIBRARY_PATH=. $RISEC run p.rise --target cuda --random --verify {options}");
    sandbox.shell(&run).succeeds();
    outcome.stdout.lines().filter(|line| line.contains("call") && line.contains("k16.mma.")).count()
}

/// For the declaration of a `wmma` intrinsic, a function that hands its registers to the mock.
fn definition(line: &str) -> Option<String> {
    let (result, rest) = line.strip_prefix("declare ")?.split_once(" @llvm.nvvm.wmma.m16n16k16.")?;
    let name = rest.split_once('(')?.0;
    let words: Vec<&str> = name.split('.').collect();
    let by_columns = |at: usize| usize::from(words[at] == "col");
    let (types, first) = match words[0] {
        "mma" => ([vec!["<2 x half>"; 16], vec!["float"; 8]].concat(), 16),
        "store" => (vec!["float"; 8], 0),
        _ => (Vec::new(), 0),
    };
    let mut params: Vec<String> = types.iter().enumerate().map(|(at, ty)| format!("{ty} %r{at}")).collect();
    let spill =
        |(at, param)| format!("%p{at} = getelementptr i32, ptr %all, i32 {at}\nstore {param}, ptr %p{at}\n");
    let spills: String = params.iter().enumerate().map(spill).collect();
    let call = if words[0] == "mma" {
        format!("call void @mock_multiply_add(ptr %all, i32 {}, i32 {})", by_columns(1), by_columns(2))
    } else {
        let tile = format!("ptr addrspace({}) %tile", &words[5][1..]);
        let (bytes, stores) = (if words[4] == "f16" { 2 } else { 4 }, usize::from(words[0] == "store"));
        params = [vec![tile.clone()], params, vec!["i32 %stride".into()]].concat();
        let arguments =
            format!("ptr %all, i64 %at, i32 %stride, i32 {bytes}, i32 {}, i32 {stores}", by_columns(2));
        format!("%at = ptrtoint {tile} to i64\ncall void @mock_move_tile({arguments})")
    };
    let end = match result {
        "void" => "ret void".into(),
        _ => format!(
            "%at.end = getelementptr i32, ptr %all, i32 {first}\n%end = load {result}, ptr %at.end\nret {result} %end"
        ),
    };
    let head = format!("define {result} @llvm.nvvm.wmma.m16n16k16.{name}({})", params.join(", "));
    Some(format!("{head} {{\n%all = alloca [24 x i32]\n{spills}{call}\n{end}\n}}"))
}
