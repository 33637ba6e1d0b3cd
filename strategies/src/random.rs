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
use rise::{Diagnostic, FloatMode, Module, Program, ScalarType, Sizes, Tensor};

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

/// A program with its inputs, and the directives that have been tried on it.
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
    /// One of `forms`.
    pub form: &'static str,
    pub text: String,
    pub refusal: Option<Diagnostic>,
}

impl Case {
    /// A case with no steps yet. One seed in three gives a program of `rise::random`.
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes) = match seed % 3 {
            0 => {
                let options = rise::random::Options { floats: false, low_level: rng.random_bool(0.3) };
                rise::random::program_with(options, &mut rng)
            }
            _ => realistic(ScalarType::I32, &mut rng),
        };
        let share = *[0.0, 0.5, 1.0].choose(&mut rng).expect("there are three");
        let fixed = program.sizes.iter().filter(|_| rng.random_bool(share));
        let settings = Settings {
            sizes: fixed.map(|size| (size.clone(), sizes[size])).collect(),
            floats: FloatMode::Strict,
            machine: crate::Machine { vector_bytes: 16, ..Default::default() },
            trace: false,
        };
        Self::drawing(program, sizes, settings, seed, rng)
    }

    /// A case with no steps yet, for a program of the caller's. The sizes must fit it.
    pub fn of(program: Program, sizes: Sizes, settings: Settings, seed: u64) -> Self {
        Self::drawing(program, sizes, settings, seed, ChaCha8Rng::seed_from_u64(seed))
    }

    fn drawing(program: Program, sizes: Sizes, settings: Settings, seed: u64, mut rng: ChaCha8Rng) -> Self {
        let inputs = rise::random::inputs(&program, &sizes, &mut rng).expect("the sizes fit the program");
        Self { program, sizes, settings, inputs, steps: Vec::new(), seed, rng }
    }

    /// Draws steps, then applies those that were accepted as one strategy.
    pub fn schedule(&mut self) -> Result<Scheduled, Diagnostic> {
        self.draw_steps(|_| {})?;
        Strategy::resolve(&self.strategy(), &MODULE)?.apply(&self.program, &self.settings)
    }

    /// Tries directives one after another, and first shows `watch` the strategy that each would give.
    /// A refusal is no error. After an error or a panic, the last step is the one at fault.
    pub fn draw_steps(&mut self, mut watch: impl FnMut(String)) -> Result<(), Diagnostic> {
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
            watch(self.strategy());
            let step = self.steps.last_mut().expect("a step was just added");
            let strategy = Strategy::resolve(&step.text, &MODULE)?;
            match runner.run(&strategy.plan(&self.program, &self.settings)?, &term, &context) {
                Ok(new) => term = runner.lower(&new, &context),
                Err(Stop::Fail(refusal)) => step.refusal = Some(refusal),
                // The first part of a composite step may show that the loop of its second never runs.
                Err(Stop::Error(error)) if is_about_a_lost_loop(&error, &step.text) => {
                    step.refusal = Some(error)
                }
                Err(Stop::Error(error)) => return Err(error),
            }
        }
        Ok(())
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

/// A program shaped like a real one, with small sizes. It has `element` in place of `i32`, if its types allow.
pub fn realistic(element: ScalarType, rng: &mut ChaCha8Rng) -> (Program, Sizes) {
    let entries = PROGRAMS.lines().filter(|line| line.starts_with("def ")).filter_map(defined_name);
    let entry = *entries.collect::<Vec<_>>().choose(rng).expect("there are programs");
    let retyped =
        Module::from_source("programs.rise", &source_of(entry).replace("i32", &element.to_string()));
    let program =
        retyped.and_then(|module| module.program(Some(entry))).or_else(|_| MODULE.program(Some(entry)));
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    loop {
        let mut size = || SIZES[rng.random_range(..SIZES.len())];
        let sizes: Sizes = program.sizes.iter().map(|symbol| (symbol.clone(), size())).collect();
        if program.check_sizes(&sizes).is_ok() {
            return (program, sizes);
        }
    }
}

/// The definition of `entry`, after those that it names.
fn source_of(entry: &str) -> String {
    let mut source = String::new();
    for paragraph in PROGRAMS.rsplit("\n\n") {
        let is_named =
            |name| name == entry || source.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
        if defined_name(paragraph).is_some_and(is_named) {
            source = format!("{paragraph}\n{source}");
        }
    }
    source
}

fn is_about_a_lost_loop(error: &Diagnostic, step: &str) -> bool {
    error.message().contains("there is no loop") && !error.message().contains(step)
}

fn defined_name(definition: &str) -> Option<&str> {
    definition.split_once("def ")?.1.split(['{', '(']).next()
}

fn work(items: &[Item], sizes: &Sizes) -> i64 {
    let count = |item: &Item| item.as_loop()?.extent().evaluate(&|size| sizes.get(size).copied());
    items.iter().map(|item| count(item).unwrap_or(1).max(1) * work(&item.inside, sizes).max(1)).sum()
}
