//! A program, a way to compile it and the calls to make. As text, it is a `.rise` file with a header.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Program, Scalar, Sizes, Tensor, Term, Var, random};
use risec::{Options, Target};

#[derive(Clone)]
pub struct Case {
    pub program: Program,
    pub strategy: String,
    pub target: String,
    pub floats: FloatMode,
    /// The form of MLIR in which the program is exported, and then imported again.
    pub through: Option<String>,
    /// The strategy for what was imported.
    pub then: String,
    /// The sizes that are fixed when compiling, at their values in the first run.
    pub fixed: Vec<String>,
    pub runs: Vec<Run>,
}

#[derive(Clone)]
pub struct Run {
    pub sizes: BTreeMap<String, i64>,
    /// The seed of the inputs. An odd one mixes in extreme values.
    pub inputs: u64,
}

impl Case {
    pub fn parse(text: &str) -> risec::Result<Self> {
        let lines = |key: &'static str| {
            text.lines()
                .filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
        };
        let one = |key| lines(key).next().map(String::from);
        let runs: Option<Vec<Run>> = lines("run").map(Run::parse).collect();
        Ok(Self {
            program: Module::from_source("case.rise", text)?.program(None)?,
            strategy: one("strategy").unwrap_or("naive".into()),
            target: one("target").unwrap_or("cpu".into()),
            floats: if one("floats").as_deref() == Some("relaxed") {
                FloatMode::Relaxed
            } else {
                FloatMode::Strict
            },
            through: one("through"),
            then: one("then").unwrap_or("naive".into()),
            fixed: lines("fixed").flat_map(str::split_whitespace).map(String::from).collect(),
            runs: runs.filter(|runs| !runs.is_empty()).ok_or("no line like `// run: 7 n=3`".to_owned())?,
        })
    }

    pub fn is_for_gpu(&self) -> bool {
        self.target == "vulkan"
    }

    pub fn options(&self) -> risec::Result<Options> {
        let mut sizes = self.runs[0].sizes_of(&self.program);
        sizes.retain(|size, _| self.fixed.iter().any(|name| name == size.label()));
        Ok(Options::default()
            .with_sizes(sizes)
            .with_target(Target::named(&self.target)?)
            .with_floats(self.floats))
    }

    /// Vulkan does not promise the interpreter's bits, even with strict floats.
    pub fn is_exact(&self) -> bool {
        self.floats == FloatMode::Strict && !self.is_for_gpu()
    }

    /// Each parameter has a stream of its own, so that its values outlast the removal of another.
    pub fn inputs(&self, run: &Run) -> Result<Vec<Tensor>, String> {
        let (sizes, mut tensors) = (run.sizes_of(&self.program), Vec::new());
        for param in &self.program.params {
            let mut rng = ChaCha8Rng::seed_from_u64(run.inputs);
            rng.set_stream(
                param.label().bytes().fold(0, |hash: u64, byte| hash.rotate_left(8) ^ u64::from(byte)),
            );
            let mut own = random::inputs(&self.only(param), &sizes, &mut rng)?;
            for (tensor, leaf) in own.iter_mut().zip(param.ty.leaves()) {
                if run.inputs % 2 == 1 && leaf.bound.is_none() {
                    self.mix_in_extremes(tensor, &mut rng);
                }
            }
            tensors.extend(own);
        }
        Ok(tensors)
    }

    fn only(&self, param: &Var) -> Program {
        Program {
            params: vec![param.clone()],
            inout: Vec::new(),
            ..self.program.with_body(Term::literal(false))
        }
    }

    fn mix_in_extremes(&self, tensor: &mut Tensor, rng: &mut ChaCha8Rng) {
        let ty = tensor.element();
        let mut extremes: Vec<Scalar> = [0, 1, -1].map(|value| Scalar::from_integer(ty, value)).into();
        if !ty.is_float() {
            extremes.extend([ty.range().0, ty.range().1].map(|value| Scalar::from_integer(ty, value)));
        } else if self.is_exact() {
            let floats = [-0.0, 0.5, 2.5, 3e9, -1e19, f64::INFINITY, -f64::INFINITY, f64::NAN];
            extremes.extend(floats.map(|value| Scalar::from_float(ty, value)));
            extremes.push(Scalar::from_bits(ty, 1));
        }
        for position in 0..tensor.len() {
            if rng.random_ratio(1, 4) {
                tensor.set(position, *extremes.choose(rng).unwrap());
            }
        }
    }
}

impl Run {
    pub fn new(sizes: &Sizes, inputs: u64) -> Self {
        Self { sizes: sizes.iter().map(|(size, value)| (size.label().into(), *value)).collect(), inputs }
    }

    pub fn sizes_of(&self, program: &Program) -> Sizes {
        program.sizes.iter().filter_map(|size| Some((size.clone(), *self.sizes.get(size.label())?))).collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let inputs = words.next()?.parse().ok()?;
        let size = |word: &str| {
            word.split_once('=').and_then(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
        };
        Some(Self { sizes: words.map(size).collect::<Option<_>>()?, inputs })
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.inputs)?;
        self.sizes.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}

/// Whatever is the default goes unsaid.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let settings = [
            ("strategy", Some(self.strategy.clone()).filter(|strategy| strategy != "naive")),
            ("target", Some(self.target.clone()).filter(|target| target != "cpu")),
            ("floats", (self.floats == FloatMode::Relaxed).then(|| "relaxed".into())),
            ("through", self.through.clone()),
            ("then", Some(self.then.clone()).filter(|strategy| strategy != "naive")),
            ("fixed", Some(self.fixed.join(" ")).filter(|names| !names.is_empty())),
        ];
        for (key, value) in settings {
            value.map_or(Ok(()), |value| writeln!(f, "// {key}: {value}"))?;
        }
        self.runs.iter().try_for_each(|run| writeln!(f, "// run: {run}"))?;
        writeln!(f, "{}", self.program)
    }
}
