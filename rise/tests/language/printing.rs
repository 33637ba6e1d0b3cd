//! Printed programs parse to the same terms, with the same labels.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Module, Op, Prim, Program, Scalar, ScalarType, Symbol, Term, Type, Var};

use crate::support::{rise_files, round_trip, with_large_stack};

fn program(sizes: Vec<Symbol>, params: Vec<Var>, body: Term) -> Program {
    Program { name: "main".into(), sizes, params, inout: Vec::new(), conditions: Vec::new(), body }
}

#[track_caller]
fn assert_round_trip(program: &Program) -> Program {
    round_trip(program).unwrap_or_else(|failure| panic!("{failure}"))
}

#[test]
fn the_example_programs() {
    for path in ["../tests/programs/pitfalls", "../tests/programs/everyday"].into_iter().flat_map(rise_files)
    {
        assert_round_trip(&Module::load(&path).unwrap().program(None).unwrap());
    }
}

#[test]
fn random_programs() {
    with_large_stack(|| {
        for seed in 0..2000 {
            let (program, sizes) = rise::random::program(&mut ChaCha8Rng::seed_from_u64(seed));
            let again = assert_round_trip(&program);
            let sizes = again.sizes.iter().zip(&program.sizes).map(|(new, old)| (new.clone(), sizes[old]));
            assert_eq!(again.check_sizes(&sizes.collect()), Ok(()), "{program}");
        }
    });
}

#[test]
fn literals_of_every_type() {
    for ty in ScalarType::ALL {
        let sign = 1 << (8 * ty.bytes() - 1);
        let patterns = [0, 1, sign, sign - 1, sign + 1, u64::MAX].map(|bits| Scalar::from_bits(ty, bits));
        let floats =
            [0.1, -1e30, 1e-7, f64::NAN, f64::INFINITY, -f64::INFINITY].map(|x| Scalar::from_float(ty, x));
        for value in patterns.into_iter().chain(floats).map(Term::literal) {
            let negated = Term::try_prim(Prim::Op(Op::Neg), vec![value.clone()]);
            let cast = Term::op(Op::Cast(ScalarType::F64), [value.clone()]);
            for body in [value, cast].into_iter().chain(negated) {
                assert_round_trip(&program(Vec::new(), Vec::new(), body));
            }
        }
    }
}

#[test]
fn labels_that_clash() {
    for label in ["x", "n", "max", "let", "f32", "inf", "where", "rule", "Array", "Nat", "seq", "sum", "a.b"]
    {
        let n = Symbol::fresh(label);
        let length = rise::Nat::var(&n);
        let [a, b] = [(); 2].map(|()| Var::fresh(label, Type::I64));
        let [i, j] = [(); 2].map(|()| Var::fresh(label, Type::Idx(length.clone())));
        let sum = Term::op(
            Op::Max,
            [Term::op(Op::Add, [a.term(), b.term()]), Term::nat(i.nat() + j.nat() + &length)],
        );
        let generate = |var, body| Term::prim(Prim::Generate(length.clone()), [Term::lambda(var, body)]);
        let body = generate(&i, Term::let_in(&b, a.term(), generate(&j, sum)));
        assert_round_trip(&program(vec![n], vec![a], body));
    }
}

#[test]
fn the_layout_is_indented() {
    let source = "\
def scale{m, n}(rows: Array[m, n, f32]): Array[m, n / 2, 2, f32]
    where n % 2 == 0 =
  rows |> map(fun(row =>
    let total = row |> reduce(fun(a, b => a + b), 0.0) in
    row |> map(fun(x => if total > 0.0 then x / total else -x)) |> split(2)))";
    assert_eq!(crate::support::compile(source).unwrap().to_string(), source);
}
