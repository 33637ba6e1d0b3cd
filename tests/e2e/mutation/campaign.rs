//! Feeds mutated inputs to a reader, and watches for panics and hangs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use super::mutator::Mutator;

const DEFAULT_INPUTS: u64 = 10_000;
/// Far more than any input needs, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);
/// A run ends at this many.
const MAX_FAULTS: usize = 20;

/// Gives `percent` of all inputs to `read`, whose errors are also rendered.
pub fn campaign(
    percent: u64,
    samples: Vec<impl Into<Vec<u8>>>,
    read: impl Fn(&[u8]) -> risec::Result<()> + Send + 'static,
) {
    let total = env::var("RISEC_MUTATIONS").map_or(DEFAULT_INPUTS, |text| text.parse().expect("a count"));
    let count = (total * percent).div_ceil(100);
    let (mutator, (started, progress)) = (Mutator::new(samples), mpsc::channel());
    let inputs = mutator.clone();
    let work = move || {
        let (mut accepted, mut faults) = (0, Vec::new());
        for number in 0..count {
            if faults.len() == MAX_FAULTS {
                break;
            }
            started.send(number).expect("the test is waiting");
            let input = inputs.input(number);
            match catch_unwind(AssertUnwindSafe(|| read(&input).map_err(|error| error.to_string()))) {
                Ok(Ok(())) => accepted += 1,
                Ok(Err(message)) if !message.contains("internal error") => {}
                Ok(Err(message)) => faults.push((number, message)),
                Err(panic) => {
                    faults.push((number, panic.downcast_ref().cloned().unwrap_or("a panic".into())))
                }
            }
        }
        (accepted, faults)
    };
    let worker = thread::Builder::new().stack_size(risec::STACK_BYTES).spawn(work).unwrap();

    let shown = |number| format!("input {number}: {:?}", String::from_utf8_lossy(&mutator.input(number)));
    let mut current = 0;
    loop {
        match progress.recv_timeout(PATIENCE) {
            Ok(number) => current = number,
            Err(RecvTimeoutError::Timeout) => panic!("a hang on {}", shown(current)),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let (accepted, faults) = worker.join().unwrap();
    println!("{count} inputs: {accepted} accepted, {} faults", faults.len());
    let each = faults.iter().map(|(number, fault)| format!("{}\n{fault}", shown(*number)));
    assert!(faults.is_empty(), "{}", each.collect::<Vec<_>>().join("\n\n"));
    assert!(0 < accepted && accepted < count, "the inputs should reach both ends of the reader");
}

#[test]
#[should_panic(expected = "out of bounds")]
fn a_careless_reader_is_caught() {
    campaign(10, vec!["a b"], |bytes| if bytes[2] == b'b' { Ok(()) } else { Err("no b".to_owned().into()) });
}
