//! Parameters, statuses and refusals.

use dpia::flat::{Expr, Storage};
use rise::ScalarType::{self, Bool, F64, I32, I64, U8};
use rise::{Mode, Nat, Op, Scalar, Symbol};

use crate::harness::*;

#[test]
fn scalars_arrive_by_value() {
    let mut draft = Draft::new();
    let inputs =
        ScalarType::ALL.map(|ty| draft.buffer(Storage::Input { by_value: true, bound: None }, ty, 1));
    let out = draft.buffer(Storage::Output, F64, 13);
    let copy = |input: &Array| out.set(input.0 as i64, op(Op::Cast(F64), [input.at(0)]));
    draft.push(range(Mode::Parallel, 0, 1, |_| inputs.iter().map(copy).collect()));
    let mut memory =
        Vec::from(ScalarType::ALL.map(|ty| Memory::of(ty, [if ty == ScalarType::U64 { 9 } else { -2 }])));
    memory[0] = Memory::new(Bool, Guard::After, [0x40]);
    memory.push(Memory::filled(F64, 13, 0));
    assert_eq!(draft.load().call(&Vec::from_iter(&memory), &[]), 0);
    assert_eq!(memory[13].values(), [1, -2, -2, -2, -2, 254, 65534, 4294967294, 9, -2, -2, -2, -2]);
}

#[test]
fn constants_of_every_type_can_be_read() {
    let mut draft = Draft::new();
    let out = draft.buffer(Storage::Output, I32, 39);
    draft.buffer(Storage::Constant(rise::Table::of_scalars(I32, vec![0], &[])), I32, 0);
    for (row, ty) in (0..).zip(ScalarType::ALL) {
        let table = draft.buffer(
            Storage::Constant(rise::Table::of_scalars(
                ty,
                vec![3],
                &[1, 0, 1].map(|x| Scalar::from_integer(ty, x)),
            )),
            ty,
            3,
        );
        draft.push(vector(3, |i| vec![out.set(i + 3 * row, op(Op::Cast(I32), [table.at(i)]))]));
    }
    let result = Memory::filled(I32, 39, 7);
    assert_eq!(draft.load().call(&[&result], &[]), 0);
    assert_eq!(result.values(), [1, 0, 1].repeat(13));
}

#[test]
fn a_failed_or_overflowing_condition_gives_status_1() {
    let mut draft = Draft::new();
    let (m, n, k) = (draft.size(), draft.size(), draft.size());
    draft.0.conditions = vec![&m * &n * 4 + &k, -&(&n % 4), &m - 1];
    let out = draft.buffer(Storage::Output, I32, 1);
    draft.push(out.set(0, literal(I32, 1)));
    let kernel = draft.load();
    let big = 1 << 31;
    let cases = [([1, 0, 0], 0), ([3, 8, 5], 0), ([0, 4, 0], 1), ([1, 5, 0], 1), ([1, 4, -1], 1)];
    for (sizes, status) in cases.into_iter().chain([([big, big, 0], 1), ([1, 4, i64::MAX], 1)]) {
        let result = Memory::filled(I32, 1, 0);
        assert_eq!((kernel.call(&[&result], &sizes), result.values()[0]), (status, 1 - i64::from(status)));
    }
}

#[test]
fn an_index_out_of_range_gives_status_1() {
    let mut draft = Draft::new();
    let n = draft.size();
    draft.buffer(Storage::Input { by_value: true, bound: Some(n.clone()) }, I64, 1);
    draft.buffer(Storage::Input { by_value: false, bound: Some(&n + 2) }, I64, &n);
    let kernel = draft.load();
    for (one, many, status) in [(2, [0, 4, 1], 0), (3, [0, 4, 1], 1), (0, [0, 0, 5], 1), (0, [-1, 0, 0], 1)] {
        assert_eq!(kernel.call(&[&Memory::of(I64, [one]), &Memory::of(I64, many)], &[3]), status);
    }
}

#[test]
fn a_failed_allocation_gives_status_2() {
    for per_thread in [false, true] {
        let mut draft = Draft::new();
        let n = draft.size();
        let out = draft.buffer(Storage::Output, U8, 1);
        let heap = draft.buffer(Storage::Heap { per_thread }, U8, &n);
        draft.push(range(Mode::Parallel, 0, 1, |_| {
            vec![each(&n, |i| vec![heap.set(i, literal(U8, 5))]), out.set(0, heap.at(&n / 2))]
        }));
        let kernel = draft.load();
        for (length, status, value) in
            [(1 << 60, 2, 0), (i64::MAX / 3 * 2, 2, 0), (i64::MAX, 2, 0), (9, 0, 5)]
        {
            let result = Memory::filled(U8, 1, 0);
            assert_eq!((kernel.call(&[&result], &[length]), result.values()[0]), (status, value));
        }
    }
}

#[test]
fn a_malformed_kernel_is_refused() {
    let (out, stack) = (Array(0, I32), Array(1, I32));
    let cases = [
        (out.set(Nat::var(&Symbol::fresh("stray")), out.at(0)), "no i64 called `stray`"),
        (out.set(0, Expr::Index(0.into())), "expected i32, found i64"),
        (out.set(0, stack.at(0)), "`b1` is not in scope"),
        (out.set(0, op(Op::Exp, [out.at(0)])), "`exp` does not take i32"),
        (vector(2, |_| vec![vector(2, |_| Vec::new())]), "cannot be Vector"),
    ];
    for (statement, complaint) in cases {
        let mut draft = Draft::new();
        draft.buffer(Storage::Output, I32, 1);
        draft.buffer(Storage::Stack, I32, 1);
        draft.push(statement);
        let error = draft.mlir().unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
