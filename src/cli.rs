//! The command line: its commands, and what they share.

mod bench;
mod build;
mod entry;
mod equiv;
mod explore;
mod import;
mod inputs;
mod opt;
mod output;
mod process;
mod run;
mod tune;

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use mlir_exchange::dialect;
use risec::{Error, Result};
use strategies::Strategy;

use output::say;
pub use process::{Invocation, main};

/// An optimising compiler for array programs
#[derive(Parser)]
#[command(name = "risec", version)]
enum Command {
    /// Check every definition, rule and strategy of a file
    Check {
        /// A .rise, .mlir or .mlirbc file
        file: PathBuf,
    },
    /// Compile a program and run it on inputs
    Run(run::Run),
    /// Compile a program to a library, an object or an intermediate form
    Build(build::Build),
    /// Compile a program and time it
    Bench(bench::Bench),
    /// Search for a faster strategy by measuring
    Tune(tune::Tune),
    /// List the cheapest programs that equal a definition
    Explore(explore::Explore),
    /// Prove two definitions equal, or find inputs on which they differ
    Equiv(equiv::Equiv),
    /// Print the functions of an MLIR file as RISE
    Import(import::Import),
    /// Rewrite MLIR by a strategy, or optimise its functions
    Opt(opt::Opt),
    /// Print the definition of MLIR's rise dialect, in IRDL
    Dialect {
        /// Print the weaker form that mlir-translate --irdl-to-cpp accepts
        #[arg(long)]
        for_cpp: bool,
    },
}

/// Why a command failed, which decides the exit status.
enum Failure {
    Fault(Error),
    Usage(clap::Error),
}

/// Gives the exit status.
fn execute(arguments: &[std::ffi::OsString]) -> u8 {
    let line = ["risec".into()].into_iter().chain(arguments.iter().cloned());
    match Command::try_parse_from::<_, std::ffi::OsString>(line)
        .map_err(Failure::Usage)
        .and_then(Command::execute)
    {
        Ok(()) => 0,
        Err(Failure::Fault(error)) => {
            say(error);
            1
        }
        // This is also how help and the version are printed.
        Err(Failure::Usage(error)) => match error.print() {
            _ if error.use_stderr() => 2,
            Ok(()) => 0,
            Err(cause) => {
                say(format_args!("error: cannot write to standard output: {cause}"));
                1
            }
        },
    }
}

impl Command {
    fn execute(self) -> std::result::Result<(), Failure> {
        match self {
            Command::Check { file } => check(&file)?,
            Command::Run(run) => run.execute()?,
            Command::Build(build) => {
                build.execute(build.kind().map_err(|message| Failure::usage("build", message))?)?;
            }
            Command::Bench(bench) => bench.execute()?,
            Command::Tune(tune) => tune.execute()?,
            Command::Explore(explore) => explore.execute()?,
            Command::Equiv(equiv) => equiv.execute()?,
            Command::Import(import) => import.execute()?,
            Command::Opt(opt) => opt.execute()?,
            Command::Dialect { for_cpp } => {
                let text = if for_cpp { dialect::definition_for_cpp() } else { dialect::definition() };
                output::print(|out| out.write_all(text.as_bytes()))?;
            }
        }
        Ok(())
    }
}

/// Loading a module checks the types of its definitions and rules. A strategy with parameters has a meaning, and
/// is checked, only where it is called.
fn check(file: &Path) -> Result<()> {
    let module = risec::load(file)?;
    module.imported().try_for_each(|name| module.program(Some(name)).map(drop))?;
    strategies::check_rules(&module)?;
    strategies::check_sketches(&module)?;
    for strategy in module.strategies().iter().filter(|strategy| strategy.params.is_empty()) {
        Strategy::resolve(&strategy.name, &module)?;
    }
    Ok(())
}

impl Failure {
    fn usage(subcommand: &str, message: String) -> Self {
        let mut command = Command::command();
        command.build();
        let subcommand = command.find_subcommand_mut(subcommand).expect("the subcommand exists");
        Self::Usage(subcommand.error(ErrorKind::MissingRequiredArgument, message))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}
