//! The options that choose an entry and say how to compile it.

use std::path::{Path, PathBuf};

use rise::{Diagnostic, FloatMode, Module, Program, Sizes};
use risec::{Compilation, Executable, Options, Result, Target};
use strategies::Strategy;

use super::say;

#[derive(clap::Args)]
pub struct EntryOptions {
    /// A .rise, .mlir or .mlirbc file
    pub file: PathBuf,
    /// The definition to compile [default: main, else the last]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// naive, auto, a strategy of FILE, a strategy expression or a .rise file [default: auto]
    #[arg(long, value_name = "S")]
    strategy: Option<String>,
    /// Fix a size variable (repeatable)
    #[arg(long = "size", value_name = "NAME=N", value_parser = parse_size)]
    sizes: Vec<(String, i64)>,
    /// cpu (this machine), a CPU name, a target triple, cuda, vulkan or npu [default: cpu]
    #[arg(long, value_name = "T", value_parser = parse_target)]
    target: Option<std::result::Result<Target, codegen::Error>>,
    /// Keep the order and rounding of floating-point arithmetic
    #[arg(long)]
    strict_float: bool,
    /// Print what the strategy does to standard error
    #[arg(long)]
    trace: bool,
    /// Print to standard error what bounds each stage, why loops stayed scalar and where copies are made
    #[arg(long)]
    explain: bool,
}

/// The chosen program, with the options for compiling it.
pub struct Entry<'a> {
    pub program: Program,
    /// What `--size` gives.
    pub sizes: Sizes,
    module: Module,
    target: Option<Target>,
    options: &'a EntryOptions,
}

impl EntryOptions {
    pub fn load(&self) -> Result<Entry<'_>> {
        let target = self.target.clone().transpose()?;
        let module = risec::load(&self.file)?;
        let program = module.program(self.entry.as_deref())?;
        Ok(Entry { sizes: sizes_of(&self.sizes, &program)?, program, module, target, options: self })
    }

    pub fn strategy(&self) -> &str {
        self.strategy.as_deref().unwrap_or("auto")
    }

    /// The program's file, and the strategy's if it has one.
    pub fn sources(&self) -> Vec<&Path> {
        let strategy = Path::new(self.strategy());
        let is_file = strategy.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rise"));
        [&*self.file].into_iter().chain(is_file.then_some(strategy)).collect()
    }

    /// Whether an option was given that has no effect unless the program is rewritten.
    pub fn asks_for_rewriting(&self) -> bool {
        self.strategy.is_some() || self.trace || self.explain
    }

    pub fn floats(&self) -> FloatMode {
        if self.strict_float { FloatMode::Strict } else { FloatMode::Relaxed }
    }
}

/// What `--size` gives.
pub fn sizes_of(given: &[(String, i64)], program: &Program) -> Result<Sizes> {
    let names: Vec<&str> = program.sizes.iter().map(|size| size.label()).collect();
    let mut sizes = Sizes::new();
    for (name, value) in given {
        let Some(size) = program.sizes.iter().find(|size| size.label() == name) else {
            return Err(unknown_name(program, "size", name, &names).into());
        };
        if let Some(other) = sizes.insert(size.clone(), *value).filter(|other| other != value) {
            return Err(format!("size {name} is given as both {other} and {value}").into());
        }
    }
    program.check_sizes(&sizes)?;
    Ok(sizes)
}

impl Entry<'_> {
    pub fn target(&self) -> Target {
        self.target.clone().unwrap_or_else(Target::host)
    }

    /// Takes `target` unless one was given.
    pub fn default_to(&mut self, target: Option<Target>) {
        self.target = self.target.take().or(target);
    }

    pub fn options(&self, sizes: &Sizes) -> Options {
        Options {
            sizes: sizes.clone(),
            target: self.target(),
            floats: self.options.floats(),
            trace: self.options.trace,
        }
    }

    /// Applies the strategy, with `sizes` fixed.
    pub fn compile(&self, sizes: &Sizes) -> Result<Compilation> {
        self.compile_with(self.options.strategy(), sizes)
    }

    pub fn resolve(&self, strategy: &str) -> Result<Strategy<'_>> {
        Ok(Strategy::resolve(strategy, &self.module)?)
    }

    /// Applies another strategy than that of `--strategy`.
    pub fn compile_with(&self, strategy: &str, sizes: &Sizes) -> Result<Compilation> {
        let compilation = Compilation::new(&self.program, &self.resolve(strategy)?, self.options(sizes))?;
        compilation.warnings().iter().for_each(|warning| say(format_args!("warning: {warning}")));
        if self.options.trace {
            say(compilation.trace().trim_end());
        }
        if self.options.explain {
            say(compilation.explain()?.trim_end());
        }
        Ok(compilation)
    }

    /// Native code for this machine, with `sizes` fixed.
    pub fn executable(&self, sizes: &Sizes) -> Result<Executable> {
        self.check_runs_here()?;
        self.compile(sizes)?.load()
    }

    pub fn check_runs_here(&self) -> Result<()> {
        match &self.target {
            Some(target) if !target.runs_here() => Err(codegen::Error::CannotRun(target.to_string()).into()),
            Some(target) => risec::device_name(target).map(drop),
            None => Ok(()),
        }
    }
}

/// The error for a `name` that is none of the program's sizes or inputs, as `kind` says.
pub fn unknown_name(program: &Program, kind: &str, name: &str, names: &[&str]) -> Diagnostic {
    let error = Diagnostic::new(format!("`{}` has no {kind} `{name}`", program.name));
    let known = if names.is_empty() { "none".into() } else { names.join(", ") };
    error.note(format!("its {kind}s: {known}")).suggest(name, names.iter().copied())
}

pub fn parse_size(text: &str) -> std::result::Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N, such as n=1024")?;
    let value = value.trim().parse().map_err(|_| format!("`{value}` is not a whole number below 2^63"))?;
    Ok((name.trim().to_owned(), value))
}

/// Only an unknown name is a fault of usage. A known target that is not supported is reported later.
fn parse_target(
    name: &str,
) -> std::result::Result<std::result::Result<Target, codegen::Error>, codegen::Error> {
    match Target::named(name) {
        Err(unknown @ codegen::Error::UnknownTarget(_)) => Err(unknown),
        known => Ok(known),
    }
}
