//! Index arithmetic, and sequential and parallel loops.

use dpia::flat::{Expr, Stmt, Storage};
use rise::ScalarType::{F32, I64};
use rise::{FloatMode, Mode, Nat, Op};

use crate::harness::*;

#[test]
fn index_expressions_agree_with_their_definition() {
    let formulas: [fn(&Nat, &Nat) -> Nat; 10] = [
        |i, _| (i - 9) / 4 + (i - 9) % 8 * 100,
        |i, n| (i - n) / 3 + (i - n) % 5 * 100,
        |i, n| (i + n) / 3 + (i + n) % 5 * 100,
        |i, n| i / (n + 1) + i % (n + 1) * 100,
        |i, n| (i - 7) / (n + 1) + (i - 7) % (n + 1) * 100,
        |i, n| (i - 7) / n + (i - 7) % n * 100,
        |i, n| (n - 4) / (i - 7) + (n - 4) % (i - 7) * 100,
        |i, _| (i - 7) / -3 + (i - 7) % -3 * 100,
        |i, n| (i - 2).clamp_below(n),
        |i, n| i * i * n - i * 3 + 1,
    ];
    for mode in [Mode::Sequential, Mode::Vector] {
        let mut draft = Draft::new();
        let n = draft.size();
        let out = draft.buffer(Storage::Output, I64, 160);
        for (row, formula) in (0..).zip(formulas) {
            draft.push(range(mode, 0, 16, |i| vec![out.set(i + 16 * row, Expr::Index(formula(i, &n)))]));
        }
        let (kernel, result) = (draft.load(), Memory::filled(I64, 160, 0));
        for n in [0, 1, 5, 11] {
            assert_eq!(kernel.call(&[&result], &[n]), 0);
            let row = |formula: &fn(&Nat, &Nat) -> Nat| {
                Vec::from_iter((0..16).map(|i| formula(&i.into(), &n.into()).as_constant().unwrap()))
            };
            assert_eq!(result.values(), formulas.iter().flat_map(row).collect::<Vec<_>>(), "{n} in {mode:?}");
        }
    }
}

#[test]
fn sequential_loops_are_affine_where_their_bounds_allow() {
    type Bounds = fn(&Nat, &Nat) -> [Nat; 2];
    let cases: [(Bounds, bool); 7] = [
        (|i, n| [i.clone(), n * n / (n + 1)], true),
        (|i, n| [(i - 2).greatest(&0.into()), (n - i * 2).least(&3.into()) + 1], true),
        (|i, n| [i % 3, (n - i * 4).least(&7.into()).div_ceil(&2.into())], true),
        (|i, n| [i / 2, n - (i * 2).greatest(&3.into())], true),
        (|i, n| [i.least(&2.into()), n.clone()], false),
        (|i, n| [0.into(), i.greatest(n)], false),
        (|i, _| [0.into(), i * i], false),
    ];
    for (bounds, is_affine) in cases {
        let mut draft = Draft::new();
        let n = draft.size();
        let sum = draft.buffer(Storage::Output, I64, 1);
        draft.push(each(&n, |i| {
            let [start, end] = bounds(i, &n);
            let add = |j: &Nat| vec![sum.set(0, op(Op::Add, [sum.at(0), Expr::Index(i * 100 + j + 1)]))];
            vec![range(Mode::Sequential, start, end, add)]
        }));
        let mlir = draft.mlir().unwrap();
        assert_eq!(mlir.matches("affine.for").count(), 1 + usize::from(is_affine), "{mlir}");
        let result = Memory::filled(I64, 1, 0);
        assert_eq!(draft.load().call(&[&result], &[9]), 0);
        let row = |i: i64| {
            let [start, end] = bounds(&i.into(), &9.into()).map(|bound| bound.as_constant().unwrap());
            (start..end).map(move |j| i * 100 + j + 1)
        };
        assert_eq!(result.values(), [(0..9).flat_map(row).sum::<i64>()], "{mlir}");
    }
}

#[test]
fn a_while_loop_runs_its_head_once_more_than_its_body() {
    let mut draft = Draft::new();
    let counts = draft.buffer(Storage::Output, I64, 2);
    let bump = |at: i64| vec![counts.set(at, op(Op::Add, [counts.at(at), literal(I64, 1)]))];
    draft.push(Stmt::While {
        head: bump(0),
        condition: op(Op::Lt, [counts.at(0), literal(I64, 5)]),
        body: bump(1),
    });
    let result = Memory::filled(I64, 2, 0);
    assert_eq!(draft.load().call(&[&result], &[]), 0);
    assert_eq!(result.values(), [5, 4]);
}

#[test]
fn threads_share_outer_locals_and_own_their_scratch() {
    let mut draft = Draft::new();
    let (rows, n) = (draft.size(), draft.size());
    let out = draft.buffer(Storage::Output, I64, 16);
    let scratch = draft.buffer(Storage::Heap { per_thread: true }, I64, &n);
    let (shared, sum) = (draft.buffer(Storage::Stack, I64, 8), draft.buffer(Storage::Stack, I64, 1));
    draft.push(each(2, |pass| {
        let row = |row: &Nat| {
            let add = |i: &Nat| vec![sum.set(0, op(Op::Add, [sum.at(0), scratch.at(&n - 1 - i)]))];
            vec![
                each(&n, |i| vec![scratch.set(i, Expr::Index(row + pass))]),
                sum.declare(
                    false,
                    vec![sum.set(0, shared.at(row)), each(&n, add), shared.set(row, sum.at(0))],
                ),
            ]
        };
        let body = vec![
            each(8, |i| vec![shared.set(i, literal(I64, 1))]),
            range(Mode::Parallel, 2, &rows, row),
            each(8, |i| vec![out.set(pass * 8 + i, shared.at(i))]),
        ];
        vec![shared.declare(false, body)]
    }));
    assert!(!draft.mlir().unwrap().contains("scf.for"));
    let (kernel, result) = (draft.load(), Memory::filled(I64, 16, 0));
    for (rows, n) in [(0, 5), (2, 5), (3, 0), (8, 300_001)] {
        assert_eq!(kernel.call(&[&result], &[rows, n]), 0);
        let expected =
            (0..16).map(|i| if (2..rows).contains(&(i % 8)) { 1 + (i % 8 + i / 8) * n } else { 1 });
        assert_eq!(result.values(), Vec::from_iter(expected));
    }
}

#[test]
fn a_register_tile_stays_in_registers() {
    let mut draft = Draft::new();
    draft.0.floats = FloatMode::Relaxed;
    let (m, k) = (draft.size(), draft.size());
    let (a, b) = (draft.buffer(INPUT, F32, &m * &k * 6), draft.buffer(INPUT, F32, &k * 64));
    let (c, tile) = (draft.buffer(Storage::Output, F32, &m * 384), draft.buffer(Storage::Stack, F32, 384));
    let rows =
        |cell: &dyn Fn(i64, &Nat) -> Stmt| Vec::from_iter((0..6).map(|r| vector(64, |j| vec![cell(r, j)])));
    draft.push(range(Mode::Parallel, 0, &m, |i| {
        let mut body = rows(&|r, j| tile.set(j + r * 64, literal(F32, 0)));
        body.push(each(&k, |p| {
            rows(&|r, j| {
                let product = op(Op::Mul, [a.at((i * 6 + r) * &k + p), b.at(p * 64 + j)]);
                tile.set(j + r * 64, op(Op::Add, [tile.at(j + r * 64), product]))
            })
        }));
        body.extend(rows(&|r, j| c.set((i * 6 + r) * 64 + j, tile.at(j + r * 64))));
        vec![tile.declare(false, body)]
    }));

    let assembly = draft.assembly();
    let inner_loop = assembly.split(".LBB").find(|block| block.contains("vfmadd")).unwrap();
    assert_eq!(inner_loop.matches("vfmadd").count() % 24, 0, "{assembly}");
    assert!(!inner_loop.contains("(%rsp)") && !inner_loop.contains("vmovaps"), "{assembly}");

    let (left, right) = (Memory::of(F32, 0..36), Memory::of(F32, 0..192));
    let result = Memory::filled(F32, 768, -1);
    assert_eq!(draft.load().call(&[&left, &right, &result], &[2, 3]), 0);
    let expected = (0..768).map(|at| (0..3).map(|p| (at / 64 * 3 + p) * (p * 64 + at % 64)).sum::<i64>());
    assert_eq!(result.values(), Vec::from_iter(expected));
}
