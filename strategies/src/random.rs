//! Random schedules of random programs, for differential tests.
//!
//! The forms come from the table of directives and from the library, so a new one is drawn at once.

mod arguments;
mod forms;

use std::fmt;
use std::sync::LazyLock;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rewrite::Context;
use rewrite::outline::{Item, outline};
use rise::{Diagnostic, FloatMode, Module, Program, Sizes, Tensor};

use crate::elevate::Stop;
use crate::run::Runner;
use crate::{Scheduled, Settings, Strategy};
pub use forms::forms;

const MAX_STEPS: usize = 10;
/// A schedule ends once it has this many innermost iterations, or nodes, so that it can be interpreted.
const MAX_WORK: i64 = 6000;
const MAX_NODES: u64 = 2500;
const SIZES: [i64; 10] = [0, 1, 1, 2, 3, 3, 4, 5, 5, 7];

const PROGRAMS: &str = include_str!("random/programs.rise");
static MODULE: LazyLock<Module> = LazyLock::new(|| {
    Module::from_source("programs.rise", PROGRAMS).unwrap_or_else(|error| panic!("{error}"))
});

/// An integer program with its inputs, and the directives that have been tried on it.
pub struct Case {
    pub program: Program,
    /// Every size. Those that are not in the settings stay open until run time.
    pub sizes: Sizes,
    pub settings: Settings,
    pub inputs: Vec<Tensor>,
    pub steps: Vec<Step>,
    seed: u64,
    rng: ChaCha8Rng,
}

pub struct Step {
    /// One of [`forms`].
    pub form: &'static str,
    pub text: String,
    pub refusal: Option<Diagnostic>,
}

impl Case {
    /// A case with no steps yet. One seed in three gives a program of [`rise::random`].
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes) = match seed % 3 {
            0 => {
                let options = rise::random::Options { floats: false, low_level: rng.random_bool(0.3) };
                rise::random::program_with(options, &mut rng)
            }
            _ => realistic(&mut rng),
        };
        let share = *[0.0, 0.5, 1.0].choose(&mut rng).expect("there are three");
        let fixed = program.sizes.iter().filter(|_| rng.random_bool(share));
        let settings = Settings {
            sizes: fixed.map(|size| (size.clone(), sizes[size])).collect(),
            floats: FloatMode::Strict,
            machine: crate::Machine { vector_bytes: 16, ..Default::default() },
            trace: false,
        };
        let inputs = rise::random::inputs(&program, &sizes, &mut rng).expect("the sizes fit the program");
        Self { program, sizes, settings, inputs, steps: Vec::new(), seed, rng }
    }

    /// Tries directives one after another, then applies those that were accepted as one strategy.
    /// A refusal is no error. After an error or a panic, the last step is the one at fault.
    pub fn schedule(&mut self) -> Result<Scheduled, Diagnostic> {
        let context = Context::new(&self.program, self.settings.floats, &self.settings.sizes);
        let mut runner = Runner::new(&self.program, &self.settings, &[]);
        let mut term = runner.lower(&self.program.body, &context);
        for _ in 0..self.rng.random_range(1..=MAX_STEPS) {
            let items = outline(&term);
            if work(&items, &self.sizes) > MAX_WORK || term.size() > MAX_NODES {
                break;
            }
            let scene = arguments::Scene {
                items: &items,
                inputs: &self.program.params,
                context: &context,
                on_gpu: self.settings.machine.gpu.is_some(),
            };
            let Some((form, text)) = scene.draw(&mut self.rng) else { break };
            self.steps.push(Step { form, text, refusal: None });
            let step = self.steps.last_mut().expect("a step was just added");
            let strategy = Strategy::resolve(&step.text, &MODULE)?;
            match runner.run(&strategy.plan(&self.program, &self.settings)?, &term, &context) {
                Ok(new) => term = new,
                Err(Stop::Fail(refusal)) => step.refusal = Some(refusal),
                Err(Stop::Error(error)) => return Err(error),
            }
        }
        Strategy::resolve(&self.strategy(), &MODULE)?.apply(&self.program, &self.settings)
    }

    /// The steps that were not refused.
    pub fn strategy(&self) -> String {
        let accepted = self.steps.iter().filter(|step| step.refusal.is_none()).map(|step| step.text.as_str());
        ["naive"].into_iter().chain(accepted).collect::<Vec<_>>().join(" ; ")
    }

    /// The sizes that the scheduled program still takes.
    pub fn open_sizes(&self) -> Sizes {
        let mut open = self.sizes.clone();
        open.retain(|size, _| !self.settings.sizes.contains_key(size));
        open
    }
}

/// All that it takes to repeat the case by hand.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "// seed {}", self.seed)?;
        for size in &self.program.sizes {
            let state = if self.settings.sizes.contains_key(size) { "fixed" } else { "open" };
            write!(f, ", {size} = {} ({state})", self.sizes[size])?;
        }
        write!(f, "\n{}\nstrategy drawn = {}", self.program.to_string().trim_end(), self.strategy())
    }
}

fn realistic(rng: &mut ChaCha8Rng) -> (Program, Sizes) {
    let definitions = PROGRAMS.lines().filter_map(|line| line.strip_prefix("def ")?.split(['{', '(']).next());
    let entry = definitions.collect::<Vec<_>>().choose(rng).copied();
    let program = MODULE.program(entry).unwrap_or_else(|error| panic!("{error}"));
    loop {
        let mut size = || SIZES[rng.random_range(..SIZES.len())];
        let sizes: Sizes = program.sizes.iter().map(|symbol| (symbol.clone(), size())).collect();
        if program.check_sizes(&sizes).is_ok() {
            return (program, sizes);
        }
    }
}

fn work(items: &[Item], sizes: &Sizes) -> i64 {
    let count = |item: &Item| item.as_loop()?.extent().evaluate(&|size| sizes.get(size).copied());
    items.iter().map(|item| count(item).unwrap_or(1).max(1) * work(&item.inside, sizes).max(1)).sum()
}
