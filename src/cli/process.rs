//! The command as a process: its arguments, its stack and its last words.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, io, panic, thread};

use super::say;

static INVOCATION: OnceLock<Invocation> = OnceLock::new();

/// How the command was started.
pub struct Invocation {
    /// The program and the first arguments that start the command again. If empty, that is this executable.
    pub launcher: Vec<OsString>,
    /// The arguments after the command's name.
    pub arguments: Vec<OsString>,
}

/// Runs the command and gives its exit status. It takes over the process's panic hook, so a process calls it once
/// and then exits.
pub fn main(invocation: Invocation) -> u8 {
    let arguments = &INVOCATION.get_or_init(|| invocation).arguments;
    // SAFETY: ignoring a signal installs no handler. A write past `ulimit -f` now fails like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    panic::set_hook(Box::new(report_panic));
    match thread::Builder::new().stack_size(crate::STACK_BYTES).spawn(|| super::execute(arguments)) {
        Ok(compiler) => compiler.join().unwrap_or(1),
        Err(cause) => {
            say(format_args!("error: cannot reserve the compiler's stack: {cause}"));
            1
        }
    }
}

/// Makes commands that repeat this one, with `option` after the subcommand.
pub(super) fn again(option: &'static str) -> io::Result<impl Fn() -> Command> {
    let Invocation { launcher, arguments } = INVOCATION.get().expect("the command is running");
    let program = launcher.first().cloned().map_or_else(|| env::current_exe().map(OsString::from), Ok)?;
    Ok(move || {
        let mut command = Command::new(&program);
        command.args(launcher.iter().skip(1)).arg(&arguments[0]).arg(option).args(&arguments[1..]);
        command
    })
}

fn report_panic(panic: &panic::PanicHookInfo) {
    say(format_args!("error: internal error: {}", panic.payload_as_str().unwrap_or("no message")));
    let place = panic.location().map(|place| format!(", at {place}")).unwrap_or_default();
    say(format_args!("  = note: this is a bug in risec{place}"));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        say(backtrace);
    }
}
