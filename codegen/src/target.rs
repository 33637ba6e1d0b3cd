//! The machine that code is generated for.

mod cpu;

use std::fmt;

use inkwell::OptimizationLevel;
use inkwell::targets::{CodeModel, RelocMode, TargetMachine, TargetTriple};

use crate::Error;
pub(crate) use cpu::register_backends;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("risec runs on Linux, on x86-64 or AArch64");

/// A processor and an operating system that LLVM is known to accept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    arch: Arch,
    triple: String,
    cpu: String,
    /// Departures from what `cpu` implies, in LLVM's syntax: `+avx2,-fma`.
    amendments: String,
    features: cpu::Features,
    accelerator: Option<Accelerator>,
}

/// A device that computes in place of the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accelerator {
    Cuda,
    Vulkan,
    Npu,
}

impl Accelerator {
    /// As for [`Target::named`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Vulkan => "vulkan",
            Self::Npu => "npu",
        }
    }
}

impl From<Accelerator> for Target {
    fn from(accelerator: Accelerator) -> Self {
        let host = Self::describe(Arch::HOST, Arch::HOST.linux_triple(), Arch::HOST.baseline_cpu(), "");
        Self { accelerator: Some(accelerator), ..host.expect("LLVM knows the baseline CPU") }
    }
}

impl Target {
    /// This machine, with exactly the features that it reports.
    pub fn host() -> Self {
        let cpu = TargetMachine::get_host_cpu_name().to_string();
        let amendments = TargetMachine::get_host_cpu_features().to_string();
        let describe = |cpu| Self::describe(Arch::HOST, Arch::HOST.linux_triple(), cpu, &amendments);
        describe(&cpu).or_else(|| describe(Arch::HOST.baseline_cpu())).expect("LLVM knows the baseline CPU")
    }

    /// Resolves `cpu` (this machine), a CPU name such as `haswell`, a target triple or an accelerator.
    pub fn named(name: &str) -> Result<Self, Error> {
        match name {
            "cpu" | "native" => Ok(Self::host()),
            "cuda" => Ok(Accelerator::Cuda.into()),
            "vulkan" => Ok(Accelerator::Vulkan.into()),
            "npu" => Ok(Accelerator::Npu.into()),
            _ => Self::from_cpu_name(name).unwrap_or_else(|| Self::from_triple(name)),
        }
    }

    /// With one, the other properties are those of the oldest processor that could drive it from here.
    pub fn accelerator(&self) -> Option<Accelerator> {
        self.accelerator
    }

    /// The name of the accelerator, or else of the processor.
    pub fn name(&self) -> &str {
        self.accelerator.map_or(&self.cpu, |accelerator| accelerator.name())
    }

    /// The width of the widest vector register.
    pub fn vector_bits(&self) -> usize {
        match self.arch {
            Arch::X86_64 if self.has_feature("avx512f") => 512,
            Arch::X86_64 if self.has_feature("avx") => 256,
            Arch::X86_64 | Arch::AArch64 => 128,
        }
    }

    /// How many vector registers there are.
    pub fn vector_registers(&self) -> usize {
        match self.arch {
            Arch::X86_64 if !self.has_feature("avx512f") => 16,
            Arch::X86_64 | Arch::AArch64 => 32,
        }
    }

    /// Whether the processor has a feature, named as in LLVM: `fma`, `avx512bf16`.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    /// Whether this machine can execute code generated for this target.
    pub fn runs_here(&self) -> bool {
        // On AArch64, LLVM lists what the host has but not what it lacks.
        let is_subset =
            || self.cpu == self.arch.baseline_cpu() || self.features.is_subset(&Self::host().features);
        self.links_here() && cpu::host_supports(&self.features) && (self.arch == Arch::X86_64 || is_subset())
    }

    /// The normalised target triple.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// LLVM's name for the processor.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// Whether this machine's linker and C library suit the target.
    pub(crate) fn links_here(&self) -> bool {
        self.arch == Arch::HOST && (self.triple.ends_with("-linux-gnu") || self.triple.ends_with("-linux"))
    }

    /// The attributes of every function. Without the two widths, LLVM splits 512-bit vectors in two
    /// on most Intel processors.
    pub(crate) fn function_attributes(&self) -> Vec<(&'static str, String)> {
        let mut attributes = vec![
            ("target-cpu", self.cpu.clone()),
            ("prefer-vector-width", self.vector_bits().to_string()),
            ("min-legal-vector-width", self.vector_bits().to_string()),
            // The refined estimate of `1 / sqrt(x)` is NaN at zero and infinity, and infinite for subnormals.
            ("reciprocal-estimates", "none".to_owned()),
        ];
        if !self.amendments.is_empty() {
            attributes.push(("target-features", self.amendments.clone()));
        }
        attributes
    }

    pub(crate) fn machine(&self) -> Result<TargetMachine, Error> {
        let triple = TargetTriple::create(&self.triple);
        let backend = inkwell::targets::Target::from_triple(&triple).map_err(Error::llvm)?;
        let (level, code_model) = (OptimizationLevel::Aggressive, CodeModel::Small);
        backend
            .create_target_machine(&triple, &self.cpu, &self.amendments, level, RelocMode::PIC, code_model)
            .ok_or_else(|| Error::llvm(format!("no code generator for {self}")))
    }

    fn from_cpu_name(name: &str) -> Option<Result<Self, Error>> {
        let target = [Arch::HOST, Arch::X86_64, Arch::AArch64]
            .into_iter()
            .find_map(|arch| Self::describe(arch, arch.linux_triple(), name, ""))?;
        Some(if target.arch == Arch::X86_64 && !target.has_feature("64bit") {
            Err(Error::unsupported_target(name, "it is a 32-bit processor"))
        } else {
            Ok(target)
        })
    }

    fn from_triple(name: &str) -> Result<Self, Error> {
        let unknown = || Error::UnknownTarget(name.to_owned());
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
            return Err(unknown());
        }
        let normal = TargetMachine::normalize_triple(&TargetTriple::create(name));
        let normal = normal.as_str().to_string_lossy();
        let parts: Vec<&str> = normal.split('-').collect();
        let is_macos = |os: &str| os.starts_with("darwin") || os.starts_with("macos");
        let (arch, triple) = match (Arch::named(parts[0]), &parts[1..]) {
            (Some(arch), []) => (arch, arch.linux_triple()),
            (Some(arch), [_, "linux"] | [_, "linux", "gnu" | "musl" | "android"]) => (arch, &*normal),
            (Some(arch), ["apple", os]) if is_macos(os) => (arch, &*normal),
            (_, [_, _, ..]) => {
                let reason = "a triple must name x86_64 or aarch64, and Linux or macOS";
                return Err(Error::unsupported_target(name, reason));
            }
            _ => return Err(unknown()),
        };
        Self::describe(arch, triple, arch.baseline_cpu(), "").ok_or_else(unknown)
    }

    fn describe(arch: Arch, triple: &str, cpu: &str, amendments: &str) -> Option<Self> {
        let features = cpu::features(triple, cpu, amendments)?;
        Some(Self {
            arch,
            triple: triple.into(),
            cpu: cpu.into(),
            amendments: amendments.into(),
            features,
            accelerator: None,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.accelerator {
            Some(accelerator) => f.write_str(accelerator.name()),
            None => write!(f, "{} ({})", self.cpu, self.triple),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arch {
    X86_64,
    AArch64,
}

impl Arch {
    const HOST: Self = if cfg!(target_arch = "x86_64") { Self::X86_64 } else { Self::AArch64 };

    fn named(name: &str) -> Option<Self> {
        match name {
            "x86_64" | "amd64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::AArch64),
            _ => None,
        }
    }

    fn linux_triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::AArch64 => "aarch64-unknown-linux-gnu",
        }
    }

    fn baseline_cpu(self) -> &'static str {
        match self {
            Self::X86_64 => "x86-64",
            Self::AArch64 => "generic",
        }
    }
}
