//! From a seed to a case.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Program, ScalarType, Sizes, random};

use super::case::{Case, Run};
use super::expected::Expected;

/// A way through the compiler.
pub struct Route {
    /// Of every hundred seeds. A slow route gets few.
    weight: u64,
    target: &'static str,
    strategy: &'static str,
    through: Option<&'static str>,
}

const DIRECTIVES: &str = "directives";

const ROUTES: [Route; 9] = [
    Route { weight: 32, target: "cpu", strategy: "naive", through: None },
    Route { weight: 36, target: "cpu", strategy: DIRECTIVES, through: None },
    Route { weight: 10, target: "cpu", strategy: "auto", through: None },
    Route { weight: 6, target: "cpu", strategy: "saturate", through: None },
    Route { weight: 3, target: "vulkan", strategy: "auto", through: None },
    Route { weight: 4, target: "vulkan", strategy: DIRECTIVES, through: None },
    Route { weight: 4, target: "cpu", strategy: "naive", through: Some("mlir-linalg") },
    Route { weight: 3, target: "cpu", strategy: "naive", through: Some("mlir") },
    Route { weight: 2, target: "cpu", strategy: DIRECTIVES, through: Some("mlir-rise") },
];

/// Around the multiples of common tiles, and long enough for several threads.
const LENGTHS: [i64; 24] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 67, 129, 256, 1025, 4099];

impl Route {
    /// Any hundred seeds in a row give each route its weight.
    pub fn of(seed: u64) -> &'static Self {
        let mut lots = ROUTES.iter().flat_map(|route| (0..route.weight).map(move |_| route));
        lots.nth((seed % 100 * 37 % 100) as usize).expect("the weights sum to a hundred")
    }

    pub fn name(&self) -> String {
        let through = self.through.map_or(String::new(), |form| format!(", through {form}"));
        format!("{}, {}{through}", self.target, self.strategy)
    }
}

/// Trying a directive runs the compiler, which may fail. So `watch` sees each case before it is tried.
pub fn draw(seed: u64, mut watch: impl FnMut(&Case)) -> risec::Result<Case> {
    let (route, mut rng) = (Route::of(seed), ChaCha8Rng::seed_from_u64(seed));
    let (program, sizes) = program(route, &mut rng);
    let share = *[0.0, 0.0, 0.5, 1.0].choose(&mut rng).unwrap();
    // The oldest processor of this kind has no masks and no fused multiplication.
    let is_old = route.target == "cpu" && rng.random_ratio(1, 8);
    let mut case = Case {
        strategy: "naive".into(),
        target: if is_old { std::env::consts::ARCH } else { route.target }.into(),
        floats: if rng.random_ratio(2, 5) { FloatMode::Relaxed } else { FloatMode::Strict },
        through: route.through.map(String::from),
        then: if route.through.is_some() && seed / 100 % 2 == 1 { "auto" } else { "naive" }.into(),
        fixed: program
            .sizes
            .iter()
            .filter(|_| rng.random_bool(share))
            .map(|size| size.label().into())
            .collect(),
        runs: vec![Run::new(&sizes, 0)],
        program: with_some_inout(program, &mut rng),
    };
    // `auto` has little to decide for the few elements of a fixed small size.
    if route.strategy == "auto" {
        let large = other_sizes(&case.program, &Sizes::new(), &mut rng).map(|sizes| Run::new(&sizes, 0));
        if let Some(run) = large.filter(|run| Expected::of(&case, run).is_some()) {
            case.runs = vec![run];
        }
    }
    let options = case.options()?;
    for inputs in 1..=3 {
        let sizes = other_sizes(&case.program, &options.sizes, &mut rng);
        case.runs.extend(sizes.map(|sizes| Run::new(&sizes, inputs)));
    }
    watch(&case);
    case.strategy = route.strategy.into();
    if route.strategy == DIRECTIVES {
        let mut schedule =
            strategies::random::Case::of(case.program.clone(), sizes, options.settings(), seed);
        schedule.draw_steps(|strategy| watch(&Case { strategy, ..case.clone() }))?;
        case.strategy = schedule.strategy();
    }
    Ok(case)
}

/// A generated program has every primitive. One from the library has more for a strategy to work on.
fn program(route: &Route, rng: &mut ChaCha8Rng) -> (Program, Sizes) {
    if rng.random_bool(if route.strategy == "naive" { 0.1 } else { 0.45 }) {
        let element = match rng.random_range(0..4) {
            0 => ScalarType::I32,
            1 => ScalarType::F32,
            _ => *ScalarType::ALL.choose(rng).unwrap(),
        };
        return strategies::random::realistic(element, rng);
    }
    // A GPU and the importer of loops both refuse a CPU's vectors and threads.
    let takes_marks = route.target == "cpu" && route.through != Some("mlir");
    let low_level = takes_marks && rng.random_bool(if route.strategy == "naive" { 0.7 } else { 0.3 });
    random::program_with(random::Options { floats: rng.random_ratio(3, 4), low_level }, rng)
}

fn with_some_inout(program: Program, rng: &mut ChaCha8Rng) -> Program {
    let marked = (0..program.params.len()).filter_map(|param| program.clone().with_inout(&[param]).ok());
    marked.collect::<Vec<_>>().choose(rng).filter(|_| rng.random()).cloned().unwrap_or(program)
}

/// Sizes that meet the program's conditions and agree with `fixed`, if chance finds any.
fn other_sizes(program: &Program, fixed: &Sizes, rng: &mut ChaCha8Rng) -> Option<Sizes> {
    (0..50).find_map(|_| {
        let (mut order, mut sizes) = (program.sizes.clone(), Sizes::new());
        let mut room = *[100, 1000, 5000].choose(rng).unwrap();
        order.shuffle(rng);
        for size in order {
            let fitting = &LENGTHS[..LENGTHS.partition_point(|length| *length <= room.max(2))];
            let length = *fixed.get(&size).or(fitting.choose(rng))?;
            room /= length.max(1);
            sizes.insert(size, length);
        }
        program.check_sizes(&sizes).is_ok().then_some(sizes)
    })
}
