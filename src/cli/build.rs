//! `risec build`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueEnum;
use risec::{Accelerator, Emit, Result, c};

use super::entry::{Entry, EntryOptions};
use super::output;

#[derive(clap::Args)]
pub struct Build {
    #[command(flatten)]
    entry: EntryOptions,
    /// What to write [default: what the extension of PATH says]
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,
    /// Where to write it. Text goes to standard output without this
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The name to export the entry under
    #[arg(long, value_name = "NAME", value_parser = |name: &str| c::check_symbol(name).map(|()| name.to_owned()))]
    symbol: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// The program after the strategy (.rise)
    Rise,
    /// Its loops, under the names that directives take (.loops)
    Loops,
    /// A strategy file that gives the same code, with what auto chose written out
    Strategy,
    /// Its imperative form (.dpia)
    Dpia,
    /// The scheduled loops in MLIR (.mlir)
    Mlir,
    /// The unscheduled program on tensors, in MLIR's linalg and scf dialects
    MlirLinalg,
    /// The program in MLIR's rise dialect: as written, or after the strategy if one is given
    MlirRise,
    /// Optimised LLVM IR (.ll)
    Llvm,
    /// Assembly language (.s)
    Asm,
    /// An object file, with a C header (.o)
    Obj,
    /// A shared library, with a C header (.so)
    So,
    /// CUDA kernels (.ptx)
    Ptx,
    /// Vulkan kernels, with a launch description in JSON (.spv)
    Spirv,
}

impl Build {
    /// What to emit, or how the options fail to say so.
    pub fn kind(&self) -> std::result::Result<Kind, String> {
        match (self.emit, &self.output) {
            (None, None) => Err("say what to build, with --emit KIND or -o PATH".into()),
            (Some(kind), None) if kind.is_native() => Err(format!("--emit {} needs -o PATH", kind.name())),
            (Some(Kind::Spirv), None) if io::stdout().is_terminal() => {
                Err("--emit spirv needs -o PATH".into())
            }
            (Some(kind), _) => Ok(kind),
            (None, Some(path)) => {
                let kind = path.extension().and_then(|extension| Kind::of_extension(extension.to_str()?));
                kind.ok_or_else(|| {
                    format!("the extension of {} names no kind; add --emit KIND", path.display())
                })
            }
        }
    }

    pub fn execute(&self, kind: Kind) -> Result<()> {
        let mut entry = self.entry.load()?;
        entry.default_to(kind.accelerator().map(Into::into));
        let symbol = self.symbol.clone().unwrap_or_else(|| c::default_symbol(&entry.program.name));
        // The file, and the extension and contents of one that goes beside it.
        let (bytes, companion) = match self.unscheduled(kind, &entry)? {
            Some(text) => (text.into_bytes(), None),
            None => {
                let compilation = entry.compile(&entry.sizes)?;
                let bytes = compilation.emit(kind.emit(), &symbol)?;
                let companion = match kind {
                    Kind::Spirv => Some(("json", compilation.emit(Emit::LaunchDescription, &symbol)?)),
                    _ => kind.is_native().then(|| ("h", compilation.header(&symbol).into_bytes())),
                };
                (bytes, companion)
            }
        };
        let Some(path) = &self.output else { return output::print(|out| out.write_all(&bytes)) };

        let mut files = vec![(path.clone(), bytes)];
        if let (Some((extension, bytes)), Ok(Some(_))) = (companion, output::destination(path)) {
            files.push((path.with_extension(extension), bytes));
        }
        output::check_distinct(&self.entry.sources(), files.iter().map(|(path, _)| path.as_path()))?;
        output::write_files(&files)
    }

    /// The text of a kind that shows the program as written. Its function has the entry's own name.
    fn unscheduled(&self, kind: Kind, entry: &Entry) -> Result<Option<String>> {
        let symbol = self.symbol.as_ref().unwrap_or(&entry.program.name);
        let program = || entry.program.specialise(&entry.sizes);
        Ok(match (kind, self.entry.asks_for_rewriting()) {
            (Kind::MlirLinalg, is_asked) => {
                if is_asked && self.entry.strategy() != "naive" {
                    output::say(
                        "warning: `--emit mlir-linalg` shows the program as written, and runs no strategy",
                    );
                }
                Some(mlir_exchange::export::linalg(&program()?, symbol, self.entry.floats())?)
            }
            (Kind::MlirRise, false) => Some(mlir_exchange::dialect::write(&program()?, symbol)?),
            _ => None,
        })
    }
}

impl Kind {
    fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "ll" => Some(Kind::Llvm),
            "s" => Some(Kind::Asm),
            "o" => Some(Kind::Obj),
            "spv" => Some(Kind::Spirv),
            _ => Kind::from_str(extension, false).ok(),
        }
    }

    fn emit(self) -> Emit {
        match self {
            Kind::Rise => Emit::Rise,
            Kind::Loops => Emit::Loops,
            Kind::Strategy => Emit::Strategy,
            Kind::Dpia => Emit::Dpia,
            Kind::Mlir => Emit::Mlir,
            Kind::Llvm => Emit::Llvm,
            Kind::Asm => Emit::Assembly,
            Kind::Obj => Emit::Object,
            Kind::So => Emit::SharedLibrary,
            Kind::Ptx => Emit::Ptx,
            Kind::Spirv => Emit::Spirv,
            Kind::MlirLinalg => Emit::MlirLinalg,
            Kind::MlirRise => Emit::MlirRise,
        }
    }

    /// The only target that has this kind of output.
    fn accelerator(self) -> Option<Accelerator> {
        match self {
            Kind::Ptx => Some(Accelerator::Cuda),
            Kind::Spirv => Some(Accelerator::Vulkan),
            _ => None,
        }
    }

    fn is_native(self) -> bool {
        matches!(self, Kind::Obj | Kind::So)
    }

    fn name(self) -> String {
        self.to_possible_value().expect("no kind is skipped").get_name().to_owned()
    }
}
