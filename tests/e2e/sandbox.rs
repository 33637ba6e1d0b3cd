//! Running commands in a folder of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rise::{ScalarType, Tensor};
use risec::data::literal::{self, Literal};
use risec::data::npy;
use tempfile::TempDir;

pub const RISEC: &str = env!("CARGO_BIN_EXE_risec");

pub const MATMUL: &str = "def matmul{m, k, n}(a: Array[m, k, f32], b: Array[k, n, f32]) =
    a |> map(fun(row => transpose(b) |> map(dot(row))))";

/// A temporary folder that starts with one program, `p.rise`.
pub struct Sandbox(TempDir);

/// What a command did.
#[must_use]
pub struct Outcome {
    command: String,
    /// `None` after a signal.
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn with(program: &str) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("p.rise", program);
        sandbox
    }

    /// Runs `risec` with arguments that are separated by spaces.
    pub fn risec(&self, arguments: &str) -> Outcome {
        self.run(Command::new(RISEC).args(arguments.split_whitespace()))
    }

    /// Runs a shell command, in which `$RISEC` is the compiler.
    pub fn shell(&self, script: &str) -> Outcome {
        let script = script.replace("$RISEC", "\"$RISEC\"");
        self.run(Command::new("sh").args(["-ec", &script]).env("RISEC", RISEC))
    }

    pub fn run(&self, command: &mut Command) -> Outcome {
        let output = command.current_dir(self.0.path()).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { command: format!("{command:?}"), status: output.status.code(), stdout, stderr }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write_npy(&self, name: &str, element: ScalarType, value: &str) {
        self.write(name, npy::encode(&tensor(element, value)).unwrap());
    }

    /// The element type and the value in a `.npy` file, such as `f32 [1.0]`.
    pub fn npy(&self, name: &str) -> String {
        let tensor = npy::decode(&self.read(name)).unwrap();
        format!("{} {}", tensor.element(), literal::display(&tensor))
    }

    /// The names in the folder, hidden ones too, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        self.status == Some(0)
    }

    /// Checks that the command succeeded, and gives its standard output.
    #[track_caller]
    pub fn succeeds(&self) -> &str {
        assert!(
            self.is_success(),
            "{} gave {:?}:\n{}{}",
            self.command,
            self.status,
            self.stdout,
            self.stderr
        );
        &self.stdout
    }

    /// Checks that the command succeeded, printed these lines and had nothing else to say.
    #[track_caller]
    pub fn prints(&self, lines: &[&str]) {
        assert_eq!(self.succeeds().lines().collect::<Vec<_>>(), lines, "{}", self.command);
        assert_eq!(self.stderr, "", "{}", self.command);
    }

    /// Checks for status 1 and an error that holds `message`.
    #[track_caller]
    pub fn fails(&self, message: &str) {
        self.exits(1, message);
    }

    /// Like [`Self::fails`], for an error of one line.
    #[track_caller]
    pub fn fails_briefly(&self, message: &str) {
        self.fails(message);
        assert_eq!(self.stderr.lines().count(), 1, "{}", self.stderr);
    }

    #[track_caller]
    pub fn exits(&self, status: i32, message: &str) {
        let Self { command, stdout, stderr, .. } = self;
        let is_expected = stderr.contains(message) && !stderr.contains("internal error") && stdout.is_empty();
        assert!(
            self.status == Some(status) && is_expected,
            "{command} gave {:?}:\n{stdout}{stderr}",
            self.status
        );
    }
}

pub fn tensor(element: ScalarType, value: &str) -> Tensor {
    Literal::parse(value).unwrap().to_tensor(element).unwrap()
}
