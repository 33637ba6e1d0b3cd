//! `risec explore`, and the options that it shares with `risec equiv`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use rewrite::egraph::{Growth, Limits, Saturation, Stages};
use rewrite::outline::{outline, render};
use rewrite::{Context, Rule};
use rise::{FloatMode, Program, Sizes};
use risec::Result;
use strategies::explore::{default_rules, proof_file};

use super::{entry, output};

/// Graphviz takes minutes for more, and nobody could read the picture.
const MAX_DRAWN_NODES: usize = 2000;

#[derive(clap::Args)]
pub struct Explore {
    #[command(flatten)]
    search: SearchOptions,
    /// The definition to explore [default: main, else the last]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How many programs to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=100))]
    count: u16,
    /// List only the loops and stages of each
    #[arg(long)]
    loops: bool,
    /// Draw the e-graph in this file, in Graphviz's language
    #[arg(long, value_name = "PATH")]
    dot: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct SearchOptions {
    /// A .rise file
    pub file: PathBuf,
    /// Fix a size variable (repeatable)
    #[arg(long = "size", value_name = "NAME=N", value_parser = entry::parse_size)]
    sizes: Vec<(String, i64)>,
    /// Use no rule that changes the rounding of floats
    #[arg(long)]
    strict_float: bool,
    /// Stop when the e-graph has this many nodes
    #[arg(long, value_name = "N", default_value_t = Limits::default().nodes)]
    nodes: usize,
    /// Stop after this many iterations
    #[arg(long, value_name = "N", default_value_t = Limits::default().iterations)]
    iterations: usize,
    /// Stop after this time. The result then depends on the machine
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Write the steps that were found to this file, as a strategy
    #[arg(long, value_name = "PATH")]
    pub proof: Option<PathBuf>,
}

impl Explore {
    pub fn execute(&self) -> Result<()> {
        let module = risec::load(&self.search.file)?;
        let program = module.program(self.entry.as_deref())?;
        let context = Context::new(&program, self.search.floats(), &self.search.sizes(&program)?);
        let rules = default_rules(&Rule::all_checked(&module)?);
        let mut saturation =
            Saturation::new(&program.body, &rules, self.search.limits(), Stages::Whole, &context);

        let mut files = Vec::new();
        if let Some(path) = &self.dot {
            let nodes = saturation.nodes();
            if nodes > MAX_DRAWN_NODES {
                let advice = format!("at most {MAX_DRAWN_NODES} can be drawn: lower --nodes or --iterations");
                return Err(format!("the e-graph has {nodes} nodes, and {advice}").into());
            }
            files.push((path.clone(), saturation.dot().into_bytes()));
        }
        let found = saturation.cheapest(self.count.into());
        if let Some(path) = &self.search.proof {
            files.push((
                path.clone(),
                proof_file(&saturation.proof(&found[0]), &program, &context)?.into_bytes(),
            ));
        }
        self.search.write(&files)?;

        let naive = saturation.naive_cost();
        output::print(|out| {
            write_growth(&saturation, out)?;
            for (rank, found) in found.iter().enumerate() {
                let share = if naive > 0.0 { found.cost / naive } else { 1.0 };
                writeln!(out, "\n// {}: cost {:.0}, {share:.3} of naive", rank + 1, found.cost)?;
                let text = match self.loops {
                    true => render(&outline(&found.term)),
                    false => program.with_body(found.term.clone()).to_string(),
                };
                writeln!(out, "{}", text.trim_end())?;
            }
            Ok(())
        })
    }
}

fn write_growth(saturation: &Saturation, out: &mut dyn Write) -> io::Result<()> {
    let mut totals: BTreeMap<&str, Growth> = BTreeMap::new();
    writeln!(out, "// iteration    nodes  classes  applications")?;
    for (number, iteration) in saturation.history().iter().enumerate() {
        let mut rules = Vec::new();
        for (name, growth) in &iteration.rules {
            let total = totals.entry(name).or_default();
            (total.applications, total.nodes) =
                (total.applications + growth.applications, total.nodes + growth.nodes);
            rules.push(format!("{name} {}", growth.applications));
        }
        writeln!(
            out,
            "// {:9} {:8} {:8}  {}",
            number + 1,
            iteration.nodes,
            iteration.classes,
            rules.join(", ")
        )?;
    }
    writeln!(out, "// The search ended because {}.\n//", saturation.stop)?;
    writeln!(out, "// rule             applications  new nodes")?;
    totals.iter().try_for_each(|(name, total)| {
        writeln!(out, "// {name:20} {:8} {:10}", total.applications, total.nodes)
    })
}

impl SearchOptions {
    pub fn limits(&self) -> Limits {
        Limits { nodes: self.nodes, iterations: self.iterations, time: self.seconds }
    }

    pub fn floats(&self) -> FloatMode {
        if self.strict_float { FloatMode::Strict } else { FloatMode::Relaxed }
    }

    pub fn sizes(&self, program: &Program) -> Result<Sizes> {
        entry::sizes_of(&self.sizes, program)
    }

    pub fn write(&self, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        output::check_distinct(&[&self.file], files.iter().map(|(path, _)| path.as_path()))?;
        output::write_files(files)
    }
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| format!("`{text}` is not a number of seconds"))
}
