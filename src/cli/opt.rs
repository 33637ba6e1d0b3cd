//! `risec opt`, a filter from MLIR to MLIR.

use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use mlir_exchange::Source;
use mlir_rewrite::{Observer, Report, Rewriter};
use rise::{Diagnostic, FloatMode};
use risec::optimise::{self, Outcome};
use risec::{Options, Result, Target};

use super::{output, say};

const MARKER: &str = "// -----";

#[derive(clap::Args)]
pub struct Opt {
    /// MLIR text or bytecode, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// An MLIR file of pdl patterns and strategies, or a .rise file of strategies (repeatable)
    #[arg(long, value_name = "R")]
    rules: Vec<PathBuf>,
    /// A strategy expression, or a file whose last strategy is meant [default: the last strategy in the rules;
    /// else greedy if there are rules; else rise]
    #[arg(long, value_name = "S")]
    strategy: Option<String>,
    /// Load the dialects that an IRDL file defines (repeatable)
    #[arg(long, value_name = "PATH")]
    irdl_file: Vec<PathBuf>,
    /// The processor that the strategy rise schedules for: cpu (this machine), a CPU name or a target triple
    #[arg(long, value_name = "T", value_parser = |name: &str| Target::named(name))]
    target: Option<Target>,
    /// Make the strategy rise keep the order and rounding of floating-point arithmetic
    #[arg(long)]
    strict_float: bool,
    /// Where to write the result [default: standard output]
    #[arg(short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Treat the parts between `// -----` lines as separate inputs
    #[arg(long)]
    split_input_file: bool,
    /// Print the module to standard error after each step that is not taken back
    #[arg(long, alias = "mlir-print-ir-after-all")]
    print_ir_after_all: bool,
    /// Print operations in generic form
    #[arg(long, alias = "mlir-print-op-generic")]
    print_op_generic: bool,
    /// Print locations
    #[arg(long, alias = "mlir-print-debuginfo")]
    print_debuginfo: bool,
    /// They always are. This is for command lines that were written for mlir-opt
    #[arg(long, hide = true)]
    allow_unregistered_dialect: bool,
}

impl Opt {
    pub fn execute(&self) -> Result<()> {
        let destination = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let sources: Vec<&Path> = self.rules.iter().chain(&self.irdl_file).map(PathBuf::as_path).collect();
        output::check_distinct(&sources, destination)?;

        let floats = if self.strict_float { FloatMode::Strict } else { FloatMode::Relaxed };
        let options = Options {
            target: self.target.clone().unwrap_or_else(Target::host),
            floats,
            ..Options::default()
        };
        // The process ends after this, so nothing large is worth freeing.
        let context = ManuallyDrop::new(mlir_bridge::context());
        let mut rewriter = Rewriter::new(&context)?;
        for path in &self.irdl_file {
            rewriter.add_dialects(&Source::load(path)?)?;
        }
        self.rules.iter().try_for_each(|path| rewriter.add_file(path))?;
        let strategy = rewriter.strategy(self.strategy.as_deref())?;

        let mut dump = |step: &str, module: &Module| {
            let text = module
                .as_operation()
                .to_string_with_flags(self.flags())
                .unwrap_or_else(|error| error.to_string());
            say(format_args!("// -----// IR Dump After {step} //----- //\n{text}"));
        };
        let mut rewrite = |source: &Source| {
            let observer = self.print_ir_after_all.then_some(&mut dump as Observer);
            let new = ManuallyDrop::new(rewriter.apply(
                &strategy,
                source,
                &through_rise(source, &options),
                observer,
            )?);
            new.reports.iter().for_each(|report| say(&report.text));
            Result::Ok(new.text(self.flags()).map_err(|cause| format!("cannot print the module: {cause}"))?)
        };
        let source = self.source()?;
        let Some(text) = source.text().filter(|_| self.split_input_file) else {
            return write(destination, rewrite(&source)?);
        };
        let results: Vec<_> =
            parts(source.name(), text).map(|part| rewrite(&part).inspect_err(|error| say(error))).collect();
        let (count, failures) = (results.len(), results.iter().filter(|result| result.is_err()).count());
        // As with mlir-opt, a test can check the parts that succeed beside the errors of the others.
        if failures == 0 || destination.is_none() {
            let texts: Vec<String> = results.into_iter().map(Result::unwrap_or_default).collect();
            write(destination, texts.join(&format!("\n{MARKER}\n")))?;
        }
        if failures == 0 { Ok(()) } else { Err(format!("{failures} of {count} parts failed").into()) }
    }

    fn source(&self) -> Result<Source> {
        if self.file != Path::new("-") {
            return Ok(Source::load(&self.file)?);
        }
        let mut bytes = Vec::new();
        io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|cause| format!("cannot read standard input: {cause}"))?;
        Ok(Source::new("<stdin>", bytes))
    }

    fn flags(&self) -> OperationPrintingFlags {
        let flags = OperationPrintingFlags::new().enable_debug_info(self.print_debuginfo, false);
        if self.print_op_generic { flags.print_generic_operation_form() } else { flags }
    }
}

/// The strategy `rise`.
fn through_rise<'a>(
    source: &'a Source,
    options: &'a Options,
) -> impl for<'c> Fn(
    &'c Context,
    &mut Module<'c>,
    Option<&str>,
    &str,
) -> std::result::Result<Vec<Report>, Diagnostic>
+ 'a {
    move |context, module, function, strategy| {
        let outcomes = optimise::functions(context, module, source, function, strategy, options);
        let report =
            |outcome: &Outcome| Report { is_optimised: outcome.refusal.is_none(), text: outcome.to_string() };
        Ok(outcomes.map_err(|error| error.0)?.iter().map(report).collect())
    }
}

/// Each has as many lines before it as in the file, so that errors point at the right one.
fn parts(name: &str, text: &str) -> impl Iterator<Item = Source> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let parts: Vec<_> =
        lines.split(|line| line.trim() == MARKER).map(|part| (part.len(), part.concat())).collect();
    parts.into_iter().scan(0, move |before, (lines, part)| {
        let source = Source::new(name, "\n".repeat(*before) + &part);
        *before += lines + 1;
        Some(source)
    })
}

fn write(destination: Option<&Path>, text: String) -> Result<()> {
    match destination {
        Some(path) => output::write_files(&[(path.into(), text.into())]),
        None => output::print(|out| out.write_all(text.as_bytes())),
    }
}
