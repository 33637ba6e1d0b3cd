//! Random programs keep their promises, and so exercise the verifier and the interpreter.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::random::{self, Coverage, Options};
use rise::{Prim, Program, Sizes, Tensor, Term, Tolerance, compare};

fn run(program: &Program, sizes: &Sizes, seed: u64) -> Vec<Tensor> {
    let inputs = random::inputs(program, sizes, &mut ChaCha8Rng::seed_from_u64(seed));
    let outputs = inputs.and_then(|inputs| program.interpret(sizes, &inputs));
    outputs.unwrap_or_else(|cause| panic!("seed {seed} with {sizes:?}: {cause}"))
}

fn draw(options: Options, seed: u64) -> (Program, Sizes) {
    random::program_with(options, &mut ChaCha8Rng::seed_from_u64(seed))
}

fn has_type(term: &Term, test: &impl Fn(&rise::Type) -> bool) -> bool {
    let mut found = test(term.ty());
    let _ = term.map_children(|child, _| {
        found |= has_type(child, test);
        child.clone()
    });
    found
}

#[test]
fn programs_are_well_typed_and_defined() {
    for seed in 0..3000 {
        let (program, sizes) = draw(Options::default(), seed);
        assert_eq!(program.verify(), Ok(()), "seed {seed}");
        let fixed = program.specialise(&sizes).unwrap();
        assert_eq!(fixed.verify(), Ok(()), "seed {seed}, specialised");
        let (open, fixed) = (run(&program, &sizes, seed), run(&fixed, &Sizes::new(), seed));
        assert_eq!(compare(&open, &fixed, Tolerance::EXACT), Ok(()), "seed {seed}");
    }
}

#[test]
fn conditions_suffice_for_other_sizes() {
    let (mut rng, mut runs) = (ChaCha8Rng::seed_from_u64(0), 0);
    for seed in 0..2000 {
        let (program, _) = draw(Options::default(), seed);
        let sizes: Sizes = program.sizes.iter().map(|size| (size.clone(), rng.random_range(0..5))).collect();
        if program.check_sizes(&sizes).is_ok() {
            run(&program, &sizes, seed);
            runs += 1;
        }
    }
    assert!(runs > 500, "only {runs} programs took other sizes");
}

#[test]
fn every_primitive_is_drawn() {
    let mut coverage = Coverage::default();
    assert!(coverage.missing().contains(&"Prim::Prefetch"));
    (0..400).for_each(|seed| coverage.record(&draw(Options::default(), seed).0));
    assert_eq!(coverage.missing(), Vec::<&str>::new());
}

#[test]
fn options_leave_out_floats_and_the_low_level() {
    for seed in 0..500 {
        let (program, sizes) = draw(Options { floats: false, low_level: false }, seed);
        assert_eq!(program.verify(), Ok(()), "seed {seed}");
        run(&program, &sizes, seed);
        let holds_float = |ty: &rise::Type| ty.leaves().iter().any(|leaf| leaf.element.is_float());
        assert!(!has_type(&program.body, &holds_float), "seed {seed}");
        assert_eq!(random::tolerance(&program), Tolerance::EXACT);
        let is_low_level = |prim: &Prim| {
            use Prim::*;
            matches!(
                prim,
                Map(Some(_)) | Nest(..) | Fold(..) | Update | ToMem(_) | AsVector(_) | Window { .. }
            )
        };
        assert!(!program.body.contains(&is_low_level), "seed {seed}");
    }
}

#[test]
fn a_seed_decides_the_program_and_its_inputs() {
    for seed in 0..100 {
        let [a, b] = [(); 2].map(|()| draw(Options::default(), seed));
        assert_eq!(compare(&run(&a.0, &a.1, seed), &run(&b.0, &b.1, seed), Tolerance::EXACT), Ok(()));
    }
}
