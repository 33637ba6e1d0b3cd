//! The child's side: compiling one candidate, checking its outputs, and timing it on request.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rise::{FloatMode, Program, Sizes, Tensor, Tolerance};
use serde::{Deserialize, Serialize};

use super::{Failure, FailureKind};
use crate::{Argument, Error, Executable, Result, Signature, Timing};

/// How long a candidate runs in one turn of a duel.
pub(super) const ROUND: Duration = Duration::from_millis(30);
/// The interpreter's steps for a second opinion on outputs that differ, which take a few seconds.
const WIDE_FUEL: u64 = 100_000_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// As for `--strategy`.
    pub strategy: String,
    pub sizes: BTreeMap<String, i64>,
    /// Holds the inputs, and the expected outputs. The first child to get that far writes those.
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub threads: usize,
    /// The best of a round; 0 in the first reply.
    pub seconds: f64,
}

/// Answers a tuner on standard input and output, until that goes away. `compile` is given a strategy.
pub fn serve(
    program: &Program,
    tolerance: Tolerance,
    floats: FloatMode,
    compile: impl FnOnce(&str, &Sizes) -> Result<Executable>,
) -> Result<()> {
    // SAFETY: this only asks for a signal, so that an endless kernel does not outlive a killed tuner.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let mut lines = io::stdin().lines().map_while(io::Result::ok);
    let request: Request = serde_json::from_str(&lines.next().unwrap_or_default())
        .map_err(|cause| format!("expected a tuner's request: {cause}"))?;
    let known =
        program.sizes.iter().filter_map(|size| Some((size.clone(), *request.sizes.get(size.label())?)));
    let (sizes, signature): (Sizes, _) = (known.collect(), Signature::of(program));

    let executable = match compile(&request.strategy, &sizes) {
        Ok(executable) => executable,
        Err(error) => return refuse(FailureKind::Refused, error.0.message()),
    };
    let inputs = read(&signature.inputs, &sizes, |position| input_file(&request.folder, position))?;
    let outputs = match executable.call(&sizes, &inputs) {
        Ok(outputs) => outputs,
        Err(error) => return refuse(FailureKind::Crashed, error.0.message()),
    };
    let compare = |folder: &Path| {
        let kept = read(&signature.outputs, &sizes, |at| folder.join(at.to_string()))?;
        Result::Ok(rise::compare(&kept, &outputs, tolerance))
    };
    let (expected, wide) = (request.folder.join("expected"), request.folder.join("wide"));
    if !expected.exists() {
        keep(&outputs, &expected).map_err(unusable)?;
    } else if let Err(difference) = compare(&expected)? {
        // Over a long sum, the written order is the less accurate one.
        if floats == FloatMode::Relaxed
            && !wide.exists()
            && let Ok(accurate) = program.interpret_widely(&sizes, &inputs, &mut { WIDE_FUEL })
        {
            // Another child may have got there first.
            keep(&accurate, &wide)
                .or_else(|cause| if wide.exists() { Ok(()) } else { Err(unusable(cause)) })?;
        }
        if !wide.exists() || compare(&wide)?.is_err() {
            return refuse(FailureKind::Wrong, &difference);
        }
    }
    drop(outputs);

    let threads = executable.threads();
    executable.with_call(&sizes, &inputs, |call| {
        answer(Ok(Reply { threads, seconds: 0.0 }))?;
        lines.try_for_each(|_| answer(Ok(Reply { threads, seconds: Timing::round(&mut *call, ROUND)? })))
    })
}

pub(super) fn input_file(folder: &Path, position: usize) -> PathBuf {
    folder.join(format!("input{position}"))
}

fn read(arguments: &[Argument], sizes: &Sizes, file: impl Fn(usize) -> PathBuf) -> Result<Vec<Tensor>> {
    let one = |(position, argument): (usize, &Argument)| {
        let mut tensor = argument.zeros(sizes)?;
        File::open(file(position))
            .and_then(|mut file| file.read_exact(tensor.bytes_mut()))
            .map_err(unusable)?;
        Ok(tensor)
    };
    arguments.iter().enumerate().map(one).collect()
}

/// The folder appears complete or not at all, since the process may be ended at any moment.
fn keep(outputs: &[Tensor], folder: &Path) -> io::Result<()> {
    let partial = folder.with_extension(std::process::id().to_string());
    fs::create_dir(&partial)?;
    for (position, output) in outputs.iter().enumerate() {
        fs::write(partial.join(position.to_string()), output.bytes())?;
    }
    fs::rename(partial, folder)
}

fn refuse(kind: FailureKind, message: &str) -> Result<()> {
    answer(Err(Failure { kind, message: message.into() }))
}

fn answer(reply: std::result::Result<Reply, Failure>) -> Result<()> {
    let line = serde_json::to_string(&reply).expect("a reply has a JSON form");
    writeln!(io::stdout(), "{line}").map_err(|cause| format!("cannot answer the tuner: {cause}").into())
}

fn unusable(cause: io::Error) -> Error {
    format!("cannot use the tuner's temporary files: {cause}").into()
}
