//! Runs the files in `tests/files`, which carry their expectations in comments.
//!
//! A line `// loops: STRATEGY` applies the strategy to the file's last definition, and the `// |` lines
//! after it hold the loops that it must give. `// trace:` is for the trace, and `// error:` for the
//! message. `with n = 4` after the strategy fixes a size. Every scheduled program is also run.
//!
//! `RISEC_BLESS=1` rewrites the `// |` lines, for review with `git diff`.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Module, Program, Sizes};
use strategies::{Settings, Strategy};

use crate::support::{check_result, settings};

const EXPECTED: &str = "// |";
/// Far more than any case needs, even on a busy machine. It is for strategies that do not end.
const PATIENCE: Duration = Duration::from_secs(20);

#[test]
fn files_meet_their_expectations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let (mut faults, mut cases) = (Vec::new(), 0);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let (name, source) =
            (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        // Without the comments, a message's line numbers do not move when an expectation does.
        let code: Vec<&str> =
            source.lines().filter(|line| !line.starts_with("//") && !line.is_empty()).collect();
        let module = Module::from_source(name, &code.join("\n")).unwrap_or_else(|error| panic!("{error}"));
        let (mut lines, mut blessed) = (source.lines().peekable(), String::new());
        while let Some(line) = lines.next() {
            blessed += &format!("{line}\n");
            let Some((kind @ ("// loops" | "// trace" | "// error"), request)) = line.split_once(": ") else {
                continue;
            };
            let expected = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(EXPECTED)));
            let expected: String = expected.map(|line| format!("{line}\n")).collect();
            cases += 1;
            match output(&module, &kind[3..], request) {
                Ok(text) => {
                    let found: String = text.lines().map(|line| format!("{EXPECTED} {line}\n")).collect();
                    if found != expected && std::env::var_os("RISEC_BLESS").is_none() {
                        faults.push(format!("{name}\n{line}\nexpected\n{expected}found\n{found}"));
                    }
                    blessed += &found;
                }
                Err(fault) => {
                    faults.push(format!("{name}\n{line}\n{fault}\n"));
                    blessed += &expected;
                }
            }
        }
        if blessed != source && std::env::var_os("RISEC_BLESS").is_some() {
            fs::write(&path, blessed).unwrap();
        }
    }
    assert!(cases > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

fn output(module: &Module, kind: &str, request: &str) -> Result<String, String> {
    let program = module.program(None).map_err(|error| error.to_string())?;
    let (strategy, fixed) = request.split_once(" with ").unwrap_or((request, ""));
    let sizes = fixed.split(", ").filter_map(|size| size.split_once(" = ")).map(|(name, value)| {
        (program.sizes.iter().find(|size| size.label() == name).unwrap().clone(), value.parse().unwrap())
    });
    let settings = Settings { sizes: sizes.collect(), ..settings() };

    let start = Instant::now();
    let outcome =
        Strategy::resolve(strategy, module).and_then(|strategy| strategy.apply(&program, &settings));
    match (outcome, kind) {
        _ if start.elapsed() > PATIENCE => Err(format!("it took {:?}", start.elapsed())),
        (Err(error), "error") => {
            let says_something = |line: &&str| line.trim() != "|" && !line.contains("--> --strategy");
            Ok(error.to_string().lines().filter(says_something).collect::<Vec<_>>().join("\n"))
        }
        (Err(error), _) => Err(error.to_string()),
        (Ok(scheduled), "error") => Err(format!("it was accepted:\n{}", scheduled.loops)),
        (Ok(scheduled), _) => {
            run(&program, &scheduled.program, &settings.sizes)?;
            Ok(if kind == "trace" { scheduled.trace } else { scheduled.loops })
        }
    }
}

/// Open sizes are primes, so that no tile divides them.
fn run(source: &Program, scheduled: &Program, fixed: &Sizes) -> Result<(), String> {
    let open: Sizes = scheduled.sizes.iter().cloned().zip([5, 7, 3].into_iter().cycle()).collect();
    let sizes: Sizes = open.clone().into_iter().chain(fixed.clone()).collect();
    let inputs = rise::random::inputs(source, &sizes, &mut ChaCha8Rng::seed_from_u64(0))?;
    check_result(scheduled, &open, &inputs, &source.interpret(&sizes, &inputs)?)
}
