//! Linking a kernel into a crate, from its `build.rs`.
//!
//! [`Kernel::compile`] writes `ENTRY.rs`, which defines a safe function on slices. The crate takes it in with
//! `include!(concat!(env!("OUT_DIR"), "/ENTRY.rs"));`.

mod binding;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Compilation, FloatMode, Options, Result, Sizes, Strategy, Target};

/// What to compile, and how: `Kernel::new("src/matmul.rise").size("k", 64).compile()`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Kernel {
    path: PathBuf,
    entry: Option<String>,
    strategy: String,
    sizes: Vec<(String, i64)>,
    target: Option<String>,
    floats: FloatMode,
}

impl Kernel {
    /// The default entry of a `.rise`, `.mlir` or `.mlirbc` file, under `auto`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (entry, sizes, target, floats) = Default::default();
        Self { path: path.into(), entry, strategy: "auto".into(), sizes, target, floats }
    }

    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// A strategy expression, or a `.rise` file.
    pub fn strategy(self, strategy: &str) -> Self {
        Self { strategy: strategy.into(), ..self }
    }

    /// Fixes a size, which is then no parameter of the function.
    pub fn size(mut self, name: &str, value: i64) -> Self {
        self.sizes.push((name.into(), value));
        self
    }

    /// `cpu` for this machine, a CPU name or a triple. The default is what the crate is built for: its
    /// `-C target-cpu`, or else the baseline of its target.
    pub fn target(self, name: &str) -> Self {
        Self { target: Some(name.into()), ..self }
    }

    pub fn floats(self, floats: FloatMode) -> Self {
        Self { floats, ..self }
    }

    /// Writes a static library and `ENTRY.rs` to `OUT_DIR`, and tells Cargo what to link and to watch.
    pub fn compile(&self) -> Result<()> {
        let folder = PathBuf::from(variable("OUT_DIR")?);
        crate::with_deep_stack(|| self.compile_to(&folder))?
            .iter()
            .for_each(|line| println!("cargo::{line}"));
        Ok(())
    }

    /// Gives the instructions for Cargo.
    fn compile_to(&self, folder: &Path) -> Result<Vec<String>> {
        let module = crate::load(&self.path)?;
        let program = module.program(self.entry.as_deref())?;
        let size = |(name, value): &(String, i64)| -> Result<_> {
            let symbol = program.sizes.iter().find(|size| size.label() == name);
            Ok((symbol.ok_or_else(|| format!("`{}` has no size `{name}`", program.name))?.clone(), *value))
        };
        let sizes = self.sizes.iter().map(size).collect::<Result<Sizes>>()?;
        let target = Target::named(&self.target.clone().map_or_else(crate_target, Ok)?)?;
        if target.accelerator().is_some() {
            return Err(format!("a build script compiles for a CPU, and not for {target}").into());
        }
        let source = program.specialise(&sizes)?;
        let options = Options { sizes, target, floats: self.floats, ..Options::default() };
        let compilation = Compilation::new(&program, &Strategy::resolve(&self.strategy, &module)?, options)?;

        // Two crates of one program may have kernels of one name, and never have one `OUT_DIR`.
        let name = binding::identifier(&program.name);
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(folder);
        let symbol = format!("risec_{name}_{hash:016x}");
        let (object, is_parallel) = compilation.object(&symbol)?;
        archive(folder, &symbol, &object)?;
        write(&folder.join(format!("{name}.rs")), binding::source(&source, &name, &symbol).as_bytes())?;

        let strategy =
            self.strategy.ends_with(".rise").then(|| crate::load(self.strategy.as_ref())).transpose()?;
        let imports = [&module].into_iter().chain(&strategy).flat_map(|module| module.files());
        let files = imports.map(|file| file.name.clone()).chain([self.path.display().to_string()]);
        let mut lines: Vec<String> = files.map(|file| format!("rerun-if-changed={file}")).collect();
        lines.push(format!("rustc-link-search=native={}", folder.display()));
        lines.push(format!("rustc-link-lib=static={symbol}"));
        lines.extend(is_parallel.then(|| "rustc-link-lib=dylib:+verbatim=libomp.so.5".into()));
        lines.push("rustc-link-lib=dylib=m".into());
        Ok(lines)
    }
}

fn crate_target() -> Result<String> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let cpu = flags.rsplit('\x1f').find_map(|flag| Some(flag.split_once("target-cpu=")?.1));
    cpu.map_or_else(|| variable("TARGET"), |cpu| Ok(cpu.into()))
}

fn variable(name: &str) -> Result<String> {
    Ok(env::var(name).map_err(|_| format!("{name} is not set: this is meant for a build script"))?)
}

fn archive(folder: &Path, name: &str, object: &[u8]) -> Result<()> {
    let [member, library] = [format!("{name}.o"), format!("lib{name}.a")].map(|file| folder.join(file));
    write(&member, object)?;
    let program = env::var("AR").unwrap_or_else(|_| "ar".into());
    let output = Command::new(&program).arg("crs").args([library, member]).output();
    match output.map_err(|cause| format!("cannot run `{program}`: {cause}"))? {
        output if output.status.success() => Ok(()),
        output => {
            Err(format!("`{program}` failed: {}", String::from_utf8_lossy(&output.stderr).trim_end()).into())
        }
    }
}

fn write(path: &Path, contents: &[u8]) -> Result<()> {
    Ok(fs::write(path, contents).map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}
