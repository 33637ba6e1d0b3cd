//! The last stages for a target that is not a CPU.

use codegen::{Accelerator, Target};
use devices::{cuda, npu, vulkan};
use dpia::gpu::{Kernels, Mapped};
use melior::Context;

use super::{Compilation, Emit};
use crate::executable::Code;
use crate::{Error, Executable, GpuProgram, Result, machine};

/// The device that `target` would run on: none for a CPU, and an error if this machine has no such device.
pub fn device_name(target: &Target) -> Result<Option<String>> {
    let name = |accelerator| match accelerator {
        Accelerator::Cuda => Ok(cuda::device_name()?),
        Accelerator::Vulkan => Ok(vulkan::Device::get()?.name().to_owned()),
        Accelerator::Npu => Err(no_npu()),
    };
    target.accelerator().map(name).transpose()
}

impl Compilation {
    pub(super) fn emit_for(&self, accelerator: Accelerator, kind: Emit, symbol: &str) -> Result<Vec<u8>> {
        use Accelerator::{Cuda, Npu, Vulkan};
        let context = mlir_bridge::context();
        let program = || self.gpu_program(&context);
        Ok(match (accelerator, kind) {
            (Cuda | Vulkan, Emit::Mlir) => program()?.module.as_operation().to_string().into(),
            (Cuda, Emit::Llvm) => program()?.ptx()?.llvm_ir.into(),
            (Cuda, Emit::Ptx | Emit::Assembly) => program()?.ptx()?.text.into(),
            (Cuda, Emit::Object) => program()?.cuda_entries(symbol)?.object(),
            (Cuda, Emit::SharedLibrary) => program()?.cuda_entries(symbol)?.shared_library()?,
            (Vulkan, Emit::Spirv) => program()?.spirv()?.0,
            (Vulkan, Emit::LaunchDescription) => program()?.spirv()?.1.into(),
            (Npu, Emit::Mlir) => mlir_bridge::emit_hivm(&self.procedure()?.on_npu()?, symbol).into(),
            _ => return Err(refusal(&self.options.target)),
        })
    }

    pub(super) fn load_on(&self, accelerator: Accelerator) -> Result<Executable> {
        device_name(&self.options.target)?;
        let context = mlir_bridge::context();
        let program = self.gpu_program(&context)?;
        let buffers = program.plan.buffers.clone();
        let loaded = match accelerator {
            Accelerator::Cuda => program.load_on_cuda()?,
            // SAFETY: the kernels and the plan come from one procedure, whose accesses are all in range.
            Accelerator::Vulkan => unsafe { program.load_on_vulkan() }?,
            Accelerator::Npu => return Err(no_npu()),
        };
        Ok(Executable::new(self.source.clone(), buffers, Code::Device(loaded)))
    }

    /// Loads an NPU kernel into the simulator: `hivm` as [`Emit::Mlir`] gave it, or an edited copy.
    pub fn simulate(&self, hivm: &str) -> Result<Executable> {
        let kernel = self.procedure()?.on_npu()?;
        let simulator = npu::Simulator::new(hivm, &kernel)?;
        Ok(Executable::new(self.source.clone(), kernel.buffers, Code::Device(Box::new(simulator))))
    }

    fn gpu_program<'c>(&self, context: &'c Context) -> Result<GpuProgram<'c>> {
        let kernels = self.kernels()?;
        Ok(GpuProgram {
            module: mlir_bridge::emit_gpu(context, &kernels, self.features())?,
            plan: kernels.plan,
        })
    }

    /// The kernels for a GPU, and how the host launches them.
    #[doc(hidden)]
    pub fn kernels(&self) -> Result<Kernels> {
        Ok(self.on_gpu()?.flatten(self.options.floats)?)
    }

    pub(super) fn is_for_gpu(&self) -> bool {
        machine::gpu_limits(&self.options.target).is_some()
    }

    /// The imperative form, with its address spaces settled and its barriers placed.
    #[doc(hidden)]
    pub fn on_gpu(&self) -> Result<Mapped> {
        let target = &self.options.target;
        let limits = machine::gpu_limits(target).ok_or_else(|| format!("{target} is not a GPU"))?;
        Ok(self.procedure()?.on_gpu(limits)?)
    }
}

/// The error for a kind of output that `target` does not have.
pub(super) fn refusal(target: &Target) -> Error {
    let kinds = match target.accelerator() {
        None => "mlir, llvm, asm, obj or so; ptx is for cuda and spirv for vulkan",
        Some(Accelerator::Cuda) => "mlir, llvm, ptx, obj or so",
        Some(Accelerator::Vulkan) => "mlir or spirv",
        Some(Accelerator::Npu) => "mlir",
    };
    format!("the code for {} can be emitted only as {kinds}", target.name()).into()
}

fn no_npu() -> Error {
    "there is no NPU runtime: use `run --simulate`, or `build --emit mlir`".to_owned().into()
}
