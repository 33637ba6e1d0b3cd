//! Vector loops: access patterns at guard pages, masks, and divergent control flow.

use dpia::flat::{Expr, Stmt, Storage};
use rise::ScalarType::{Bool, F32, I32, I64, U8};
use rise::{Nat, Op, Symbol};

use crate::harness::*;

/// An offset in terms of the counter and the length of the loop.
type Pattern = fn(&Nat, &Nat) -> Nat;

const ONE_TO_ONE: [Pattern; 7] = [
    |i, _| i.clone(),
    |i, n| n - 1 - i,
    |i, _| i * 2,
    |i, n| (n - 1 - i) * 3,
    |i, _| i * 7,
    |i, n| i * n,
    |i, n| i.least(&(n - 1)),
];

const REPEATING: [Pattern; 9] = [
    |_, n| n - 1,
    |i, _| i / 2,
    |i, _| i % 3,
    |i, n| (i - 1).clamp_below(n),
    |i, n| (i + 2).clamp_below(n) * 2,
    |i, n| (n - i * 2).clamp_below(n),
    |i, n| ((i + 5).clamp_below(n) - 7).clamp_below(n),
    |i, n| (i - 1).clamp_below(n) * n,
    |i, n| (i - 1).clamp_below(n) + i,
];

#[test]
fn masked_accesses_stay_within_their_arrays() {
    let [host, baseline] = targets();
    for (lanes, ty, target) in [(3, I32, &host), (16, F32, &host), (64, U8, &host), (4, I32, &baseline)] {
        check_patterns(lanes, ty, target, true);
    }
}

#[test]
fn unmasked_accesses_stay_within_their_arrays() {
    let [host, baseline] = targets();
    for (lanes, ty, target) in [(1, I32, &host), (3, Bool, &host), (16, I32, &host), (8, U8, &baseline)] {
        check_patterns(lanes, ty, target, false);
    }
}

/// Reads by each pattern and writes by each that is one to one, with arrays that are just long enough.
fn check_patterns(lanes: i64, ty: rise::ScalarType, target: &codegen::Target, masked: bool) {
    let dense = ONE_TO_ONE[0];
    let reads = ONE_TO_ONE.into_iter().chain(REPEATING).map(|read| [read, dense]);
    let copies: Vec<[Pattern; 2]> =
        reads.chain(ONE_TO_ONE[1..].iter().map(|&write| [dense, write])).collect();
    let mut draft = Draft::new();
    let n = draft.size();
    let lengths = Vec::from_iter(copies.iter().map(|_| [draft.size(), draft.size()]));
    let sources = Vec::from_iter(lengths.iter().map(|length| draft.buffer(INPUT, ty, &length[0])));
    for (([read, write], length), source) in copies.iter().zip(&lengths).zip(sources) {
        let out = draft.buffer(Storage::Output, ty, &length[1]);
        let copy = |i: &Nat| vec![out.set(write(i, &n), source.at(read(i, &n)))];
        draft.push(match masked {
            true => vectors(&n, lanes, copy),
            false => each(&n / lanes, |tile| vec![vector(lanes, |lane| copy(&(tile * lanes + lane)))]),
        });
    }
    let kernel = draft.load_for(target);
    let data = |at: i64| if ty == Bool { (at % 3 % 2) as u64 } else { (at % 250 + 2) as u64 };
    let sizes = if masked { [1, 2, lanes + 1, 4 * lanes - 1] } else { [0, lanes, 2 * lanes, 5 * lanes] };
    for (n, guard) in sizes.into_iter().flat_map(|n| Guard::ALL.map(|guard| (n, guard))) {
        let offsets =
            |pattern: Pattern| (0..n).map(move |i| pattern(&i.into(), &n.into()).as_constant().unwrap());
        let lengths =
            copies.iter().map(|copy| copy.map(|pattern| offsets(pattern).max().map_or(0, |at| at + 1)));
        let lengths = Vec::from_iter(lengths);
        let inputs =
            Vec::from_iter(lengths.iter().map(|length| Memory::new(ty, guard, (0..length[0]).map(data))));
        let outputs =
            Vec::from_iter(lengths.iter().map(|length| Memory::new(ty, guard, (0..length[1]).map(|_| 1))));
        let buffers = Vec::from_iter(inputs.iter().chain(&outputs));
        assert_eq!(kernel.call(&buffers, &[&[n], lengths.as_flattened()].concat()), 0);
        for (case, ([read, write], output)) in copies.iter().zip(&outputs).enumerate() {
            let mut expected = vec![1; lengths[case][1] as usize];
            offsets(*read).zip(offsets(*write)).for_each(|(from, to)| expected[to as usize] = data(from));
            assert_eq!(output.bits(), expected, "case {case}, {n} elements, {lanes} lanes, on {target}");
        }
    }
}

#[test]
fn a_branch_that_no_lane_takes_reads_nothing() {
    let mut draft = Draft::new();
    let (n, left) = (draft.size(), draft.size());
    let (x, out) = (draft.buffer(INPUT, I32, &n), draft.buffer(Storage::Output, I32, 256));
    draft.push(vector(256, |i| {
        let is_inside = op(Op::BitAnd, [Expr::NotNegative(i - &left), below(&(i - &left), &n)]);
        let inside = op(Op::Div, [x.at(i - &left), x.at(0)]);
        vec![out.set(i, choose(is_inside, inside, choose(below(&0.into(), &n), x.at(0), literal(I32, -1))))]
    }));
    let (kernel, result) = (draft.load(), Memory::filled(I32, 256, 7));
    for (n, left) in [(0, 0), (5, 3), (300, 0), (300, 200), (5, 1 << 32), (5, i64::MAX / 2)] {
        assert_eq!(kernel.call(&[&Memory::of(I32, 2..n + 2), &result], &[n, left]), 0);
        let outside = if n == 0 { -1 } else { 2 };
        let expected =
            (0..256).map(|i| if (0..n).contains(&(i - left)) { (i - left + 2) / 2 } else { outside });
        assert_eq!(result.values(), Vec::from_iter(expected));
    }
}

#[test]
fn loaded_indices_gather_and_scatter() {
    for is_fixed in [false, true] {
        let mut draft = Draft::new();
        let n = draft.size();
        let length = if is_fixed { 21.into() } else { n.clone() };
        let (order, x) = (draft.buffer(INPUT, I64, &n), draft.buffer(INPUT, I32, &length));
        let out = draft.buffer(Storage::Output, I32, &length);
        let (loaded, alias) = (Symbol::fresh("loaded"), Symbol::fresh("alias"));
        draft.push(vectors(&n, 8, |i| {
            let (j, k) = (Nat::var(&loaded), Nat::var(&alias));
            vec![
                Stmt::Let { name: alias.clone(), value: Expr::Index(i.clone()) },
                Stmt::Let { name: loaded.clone(), value: order.at(&k) },
                Stmt::Prefetch { buffer: x.0, offset: &k + 1000 },
                Stmt::Prefetch { buffer: x.0, offset: j.clone() },
                out.set(&n - 1 - &j, op(Op::Sub, [x.at(j), x.at(k)])),
            ]
        }));
        let (order, result) = (Memory::of(I64, (0..21).map(|i| i * 5 % 21)), Memory::filled(I32, 21, 0));
        assert_eq!(draft.load().call(&[&order, &Memory::of(I32, 0..21), &result], &[21]), 0);
        let found = result.values();
        (0..21).for_each(|i| assert_eq!(found[(20 - i * 5 % 21) as usize], i * 5 % 21 - i));
    }
}

#[test]
fn lanes_leave_a_while_loop_one_by_one() {
    const LANES: i64 = 16;
    let mut draft = Draft::new();
    let n = draft.size();
    let out = draft.buffer(Storage::Output, I32, &n);
    let [value, steps] = [0, 1].map(|_| draft.buffer(Storage::Stack, I32, LANES));
    let int = |value| literal(I32, value);
    draft.push(vectors(&n, LANES, |i| {
        let lane = &(i % LANES);
        let lane = &rise::Facts::default().with_index(&lane.vars()[0], &LANES.into()).simplify(lane);
        let collatz = Stmt::If {
            condition: op(Op::Eq, [op(Op::Rem, [value.at(lane), int(2)]), int(0)]),
            then: vec![value.set(lane, op(Op::Div, [value.at(lane), int(2)]))],
            otherwise: vec![
                each(1, |_| vec![value.set(lane, op(Op::Mul, [value.at(lane), int(3)]))]),
                value.set(lane, op(Op::Add, [value.at(lane), int(1)])),
            ],
        };
        let body = vec![
            value.set(lane, op(Op::Cast(I32), [Expr::Index(i + 1)])),
            steps.set(lane, int(-1)),
            Stmt::While {
                head: vec![steps.set(lane, op(Op::Add, [steps.at(lane), int(1)]))],
                condition: op(Op::Ne, [value.at(lane), int(1)]),
                body: vec![collatz],
            },
            out.set(i, steps.at(lane)),
        ];
        vec![value.declare(true, vec![steps.declare(true, body)])]
    }));
    assert!(!draft.compile(&codegen::Target::host()).llvm_ir().contains("alloca"));
    let next = |&x: &i64| (x != 1).then_some(if x % 2 == 0 { x / 2 } else { 3 * x + 1 });
    let expected = Vec::from_iter((1..=37).map(|x| std::iter::successors(Some(x), next).count() as i64 - 1));
    for target in targets() {
        let result = Memory::filled(I32, 37, 0);
        assert_eq!(draft.load_for(&target).call(&[&result], &[37]), 0);
        assert_eq!(result.values(), expected);
    }
}

#[test]
fn a_masked_accumulator_stays_in_registers() {
    let mut draft = Draft::new();
    let (m, n) = (draft.size(), draft.size());
    let (x, out) = (draft.buffer(INPUT, I32, &m * &n), draft.buffer(Storage::Output, I32, &n));
    let sums = draft.buffer(Storage::Stack, I32, 16);
    draft.push(each(n.div_ceil(&16.into()), |tile| {
        let columns = |cell: &dyn Fn(&Nat, Nat) -> Stmt| {
            vector(16, |lane| vec![when(below(&(tile * 16 + lane), &n), vec![cell(lane, tile * 16 + lane)])])
        };
        let body = vec![
            columns(&|lane, _| sums.set(lane, literal(I32, 0))),
            each(&m, |i| {
                vec![columns(&|lane, j| sums.set(lane, op(Op::Add, [sums.at(lane), x.at(i * &n + j)])))]
            }),
            columns(&|lane, j| out.set(j, sums.at(lane))),
        ];
        vec![sums.declare(false, body)]
    }));
    assert!(!draft.compile(&codegen::Target::host()).llvm_ir().contains("alloca"));
    let result = Memory::filled(I32, 21, -1);
    assert_eq!(draft.load().call(&[&Memory::of(I32, 0..63), &result], &[3, 21]), 0);
    assert_eq!(result.values(), Vec::from_iter((0..21).map(|j| 3 * j + 63)));
}

#[test]
fn streaming_stores_work_at_any_alignment() {
    let mut draft = Draft::new();
    let n = draft.size();
    let (x, out) = (draft.buffer(INPUT, F32, &n), draft.buffer(Storage::Output, F32, &n));
    let copy =
        |i: &Nat| vec![Stmt::Store { buffer: out.0, offset: i.clone(), value: x.at(i), streaming: true }];
    draft.push(vectors(&n, 16, copy));
    assert!(draft.assembly().contains("vmovntps") && draft.mlir().unwrap().contains("llvm.fence"));
    let kernel = draft.load();
    for n in [64, 65, 72] {
        let result = Memory::filled(F32, n, -1);
        assert_eq!(kernel.call(&[&Memory::of(F32, 0..n), &result], &[n]), 0);
        assert_eq!(result.values(), Vec::from_iter(0..n));
    }
}
