//! A GPU program's way from MLIR's `gpu` dialect to files and devices.

use codegen::HostCode;
use codegen::gpu::{Ptx, Shape, Spirv, SpirvOptions};
use devices::cuda::{self, Exports};
use devices::{Loaded, vulkan};
use dpia::launch::Plan;
use melior::ir::Module;

use crate::Result;

/// Kernels, and the plan that launches them.
pub struct GpuProgram<'c> {
    pub plan: Plan,
    pub module: Module<'c>,
}

impl GpuProgram<'_> {
    pub fn ptx(self) -> Result<Ptx> {
        Ok(Ptx::new(self.module, &shapes(&self.plan))?)
    }

    /// The C ABI under the name `symbol`, and the entry for device pointers.
    pub fn cuda_entries(self, symbol: &str) -> Result<HostCode> {
        self.cuda_host(Exports::Entries(symbol))
    }

    /// The SPIR-V module and its launch description.
    pub fn spirv(self) -> Result<(Vec<u8>, String)> {
        let spirv = Spirv::new(self.module, &shapes(&self.plan), SpirvOptions::default())?;
        let bytes = spirv.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Ok((bytes, vulkan::description(&self.plan, shaders(&spirv))))
    }

    pub fn load_on_cuda(self) -> Result<Box<dyn Loaded>> {
        cuda::device_name()?;
        // SAFETY: the library has just been made with these exports.
        let loaded =
            self.cuda_host(Exports::Session)?.with_library(|path| unsafe { cuda::Program::load(path) })?;
        Ok(Box::new(loaded?))
    }

    /// # Safety
    /// The kernels must match the plan, and stay within their buffers.
    pub unsafe fn load_on_vulkan(self) -> Result<Box<dyn Loaded>> {
        let device = vulkan::Device::get()?;
        let spirv =
            Spirv::new(self.module, &shapes(&self.plan), SpirvOptions { watch_loops: device.cuts_loops() })?;
        // SAFETY: the caller vouches for the kernels, and they were made for this device.
        Ok(Box::new(unsafe { vulkan::Program::new(device, self.plan, shaders(&spirv)) }?))
    }

    fn cuda_host(self, exports: Exports) -> Result<HostCode> {
        let ptx = Ptx::new(self.module, &shapes(&self.plan))?;
        Ok(HostCode::compile(&cuda::source(&self.plan, &ptx.text, exports))?)
    }
}

fn shapes(plan: &Plan) -> Vec<Shape> {
    let shapes = plan.launches.iter().map(|launch| Shape {
        name: launch.name.clone(),
        threads: launch.threads,
        is_cut: [0, 1, 2]
            .map(|axis| launch.grid[axis].as_constant().is_none_or(|count| count > cuda::MAX_GRID[axis])),
    });
    shapes.collect()
}

fn shaders(spirv: &Spirv) -> vulkan::Shaders<'_> {
    vulkan::Shaders { words: &spirv.words, features: &spirv.features, local_bytes: &spirv.local_bytes }
}
