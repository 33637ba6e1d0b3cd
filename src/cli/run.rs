//! `risec run`

use std::path::PathBuf;

use rise::{FloatMode, Prim, Program, Sizes, Tensor, Tolerance};
use risec::data::{self, literal};
use risec::{Accelerator, Argument, Emit, Executable, Result, Signature, Slot};

use super::entry::{Entry, EntryOptions};
use super::inputs::{InputOptions, Missing};
use super::output::{self, say};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    entry: EntryOptions,
    #[command(flatten)]
    inputs: InputOptions,
    /// Draw the inputs that are not given at random
    #[arg(long)]
    random: bool,
    /// A .npy or .png file for the next output, in place of printing it (repeatable)
    #[arg(short, long = "output", value_name = "PATH")]
    outputs: Vec<PathBuf>,
    /// Use the interpreter instead of native code
    #[arg(long)]
    interpret: bool,
    /// Run the hivm operations of --target npu in a simulator
    #[arg(long, conflicts_with = "interpret")]
    simulate: bool,
    /// Check the outputs against the interpreter's
    #[arg(long, conflicts_with = "interpret")]
    verify: bool,
}

impl Run {
    pub fn execute(&self) -> Result<()> {
        let entry = self.entry.load()?;
        let (program, signature) = (&entry.program, Signature::of(&entry.program));
        let saved = self.saved_outputs(program, &signature)?;
        let missing = if self.random { Missing::Draw } else { Missing::Refuse };
        let (sizes, inputs) = self.inputs.bind(&entry, missing)?;
        output::check_distinct(&self.entry.sources(), self.outputs.iter().map(PathBuf::as_path))?;
        let outputs = match (self.interpret, self.entry.asks_for_rewriting()) {
            (false, _) if self.simulate => simulator(&entry, &sizes)?.call(&sizes, &inputs)?,
            (false, _) => entry.executable(&sizes)?.call(&sizes, &inputs)?,
            (true, false) => program.interpret(&sizes, &inputs)?,
            (true, true) => entry.compile(&sizes)?.program().interpret(&Sizes::new(), &inputs)?,
        };
        if self.verify {
            verify(program, &sizes, &inputs, &outputs, self.entry.floats())?;
        }
        if !self.outputs.is_empty() {
            self.write(saved.into_iter().map(|at| (&signature.outputs[at], &outputs[at])))
        } else if self.verify && self.random {
            Ok(())
        } else {
            output::print(|out| {
                outputs.iter().try_for_each(|each| writeln!(out, "{}", literal::display(each)))
            })
        }
    }

    /// The outputs that the paths are for: all, or all but the arrays that are updated in place.
    fn saved_outputs(&self, program: &Program, signature: &Signature) -> Result<Vec<usize>> {
        let (expected, found) = (signature.outputs.len(), self.outputs.len());
        if found == 0 || found == expected {
            return Ok((0..found).collect());
        }
        let is_updated = |at: &usize| {
            signature.slots.iter().any(|slot| matches!(slot, Slot::InOut { output, .. } if output == at))
        };
        let (updated, others): (Vec<usize>, Vec<usize>) = (0..expected).partition(is_updated);
        if found == others.len() {
            let names: Vec<&str> = updated.iter().map(|at| signature.outputs[*at].name.as_str()).collect();
            say(format_args!("warning: no --output is left for the new value of `{}`", names.join("`, `")));
            return Ok(others);
        }
        let (name, ty) = (&program.name, program.body.ty());
        Err(format!("`{name}` gives {ty}, which takes {expected} --output, not {found}").into())
    }

    fn write<'a>(&self, outputs: impl Iterator<Item = (&'a Argument, &'a Tensor)>) -> Result<()> {
        let mut files = Vec::new();
        for (path, (result, tensor)) in self.outputs.iter().zip(outputs) {
            let unwritable = |cause| format!("cannot write {}: {cause}", path.display());
            files.push((path.clone(), data::encode(path, tensor, &result.leaf).map_err(unwritable)?));
        }
        output::write_files(&files)?;
        for path in &self.outputs {
            if path
                .extension()
                .is_some_and(|own| !["npy", "png"].iter().any(|known| own.eq_ignore_ascii_case(known)))
            {
                say(format_args!(
                    "warning: {} is in NumPy's .npy format, whatever its name says",
                    path.display()
                ));
            }
        }
        Ok(())
    }
}

fn simulator(entry: &Entry, sizes: &Sizes) -> Result<Executable> {
    if entry.target().accelerator() != Some(Accelerator::Npu) {
        return Err("--simulate needs --target npu".to_owned().into());
    }
    let compilation = entry.compile(sizes)?;
    compilation.simulate(&String::from_utf8_lossy(&compilation.emit(Emit::Mlir, "kernel")?))
}

fn verify(
    program: &Program,
    sizes: &Sizes,
    inputs: &[Tensor],
    found: &[Tensor],
    floats: FloatMode,
) -> Result<()> {
    let (expected, tolerance) = (program.interpret(sizes, inputs)?, tolerance(program, floats));
    let is_accurate = || {
        let wide = program.interpret_widely(sizes, inputs, &mut { u64::MAX });
        wide.is_ok_and(|wide| rise::compare(&wide, found, tolerance).is_ok())
    };
    let how = match rise::compare(&expected, found, tolerance) {
        Ok(()) if rise::compare(&expected, found, Tolerance::EXACT).is_ok() => "exactly",
        Ok(()) => "within rounding",
        Err(_) if floats == FloatMode::Relaxed && is_accurate() => "in f64; the written order rounds more",
        Err(difference) => {
            return Err(format!("native code differs from the interpreter: {difference}").into());
        }
    };
    say(format_args!("verified: native code agrees with the interpreter {how}"));
    Ok(())
}

/// How far the outputs of two right implementations may differ.
pub fn tolerance(program: &Program, floats: FloatMode) -> Tolerance {
    let is_approximate = |prim: &Prim| matches!(prim, Prim::Op(op) if op.is_transcendental());
    match floats {
        FloatMode::Relaxed => Tolerance::Relative(1e-4),
        FloatMode::Strict if program.body.contains(&is_approximate) => Tolerance::Relative(1e-5),
        FloatMode::Strict => Tolerance::EXACT,
    }
}
