//! Running a strategy, with a check of its result against the interpreter.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rewrite::Context;
use rewrite::egraph::{Limits, Saturation, Stages};
use rise::{FloatMode, Module, Program, Sizes, Tolerance, compare, random};
use strategies::{Scheduled, Settings, Strategy};

pub const ALGEBRA: &str = include_str!("algebra.rise");

pub struct Case {
    pub module: Module,
    pub program: Program,
    pub settings: Settings,
}

impl Case {
    pub fn new(source: &str, entry: Option<&str>) -> Self {
        let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
        let program = module.program(entry).unwrap_or_else(|error| panic!("{error}"));
        Self { module, program, settings: settings(FloatMode::Relaxed, Sizes::new()) }
    }

    /// Fixes the sizes, in the order of their declaration.
    pub fn with_sizes(mut self, values: &[i64]) -> Self {
        self.settings.sizes = self.program.sizes.iter().cloned().zip(values.iter().copied()).collect();
        self
    }

    pub fn strict(mut self) -> Self {
        self.settings.floats = FloatMode::Strict;
        self
    }

    pub fn context(&self) -> Context {
        Context::new(&self.program, self.settings.floats, &self.settings.sizes)
    }

    pub fn saturation(&self) -> Saturation {
        Saturation::new(&self.program.body, &[], Limits::default(), Stages::Whole, &self.context())
    }

    pub fn attempt(&self, strategy: &str) -> Result<Scheduled, String> {
        let strategy = Strategy::resolve(strategy, &self.module);
        strategy
            .and_then(|strategy| strategy.apply(&self.program, &self.settings))
            .map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn apply(&self, strategy: &str) -> Scheduled {
        self.attempt(strategy).unwrap_or_else(|error| panic!("{}: {error}", self.program.name))
    }

    /// Like [`Self::apply`], and the result must be right with the open sizes from 0 up, where those are legal.
    #[track_caller]
    pub fn checked(&self, strategy: &str) -> Scheduled {
        let (scheduled, mut rng, mut runs) = (self.apply(strategy), ChaCha8Rng::seed_from_u64(1), 0);
        let procedure = dpia::translate(&scheduled.program).unwrap();
        for (first, step) in [(0, 0), (0, 1), (1, -1), (1, 0), (2, 1), (5, -1)] {
            let open =
                scheduled.program.sizes.iter().zip(0..).map(|(size, at)| (size.clone(), first + step * at));
            let (open, mut all): (Sizes, _) = (open.collect(), self.settings.sizes.clone());
            all.extend(open.clone());
            let Ok(inputs) = random::inputs(&self.program, &all, &mut rng) else { continue };
            let expected = self.program.interpret(&all, &inputs).unwrap();
            let translated = procedure.interpret(&open, &inputs).map_err(|error| error.to_string());
            for found in [scheduled.program.interpret(&open, &inputs), translated] {
                if let Err(fault) =
                    found.and_then(|found| compare(&expected, &found, Tolerance::Relative(1e-4)))
                {
                    panic!("{fault} for {all:?} in\n{}", scheduled.program);
                }
            }
            runs += 1;
        }
        assert!(runs > 0, "no sizes suit `{}`", self.program.name);
        scheduled
    }

    #[track_caller]
    pub fn assert_fails(&self, strategy: &str, phrases: &[&str]) {
        let error = self.attempt(strategy).map(drop).unwrap_err();
        phrases.iter().for_each(|phrase| assert!(error.contains(phrase), "no `{phrase}` in\n{error}"));
    }
}

pub fn settings(floats: FloatMode, sizes: Sizes) -> Settings {
    Settings { sizes, floats, machine: Default::default(), trace: true }
}

/// The most folds that are inside each other.
pub fn fold_depth(scheduled: &Scheduled) -> usize {
    depth(scheduled, &["fold "])
}

pub fn loop_depth(scheduled: &Scheduled) -> usize {
    depth(scheduled, &["fold ", "for "])
}

fn depth(scheduled: &Scheduled, kinds: &[&str]) -> usize {
    let mut around: Vec<bool> = Vec::new();
    let depth_at = |line: &str| {
        around.truncate((line.len() - line.trim_start().len()) / 2);
        around.push(kinds.iter().any(|kind| line.trim_start().starts_with(kind)));
        around.iter().filter(|counts| **counts).count()
    };
    scheduled.loops.lines().map(depth_at).max().unwrap_or(0)
}
