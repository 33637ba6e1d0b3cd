//! Any device with Vulkan 1.2.

mod description;
mod device;
mod resources;
mod session;

use std::ffi::{CString, c_void};

use ash::vk;
use dpia::launch::{Argument, Launch, Plan};

use crate::{Error, Loaded, Result, Run};
pub use description::description;
pub use device::Device;
use resources::Owned;
use session::Session;

/// The push constants start with the first workgroup, as three 32-bit numbers and a gap.
const FIRST_INTEGER_OFFSET: usize = 16;

/// The kernels of a plan, as one SPIR-V module.
#[derive(Clone, Copy)]
pub struct Shaders<'a> {
    pub words: &'a [u32],
    /// The optional features that they need, as Vulkan names them.
    pub features: &'a [&'static str],
    /// The local memory of each launch.
    pub local_bytes: &'a [u64],
}

/// A plan with a pipeline for each of its launches.
pub struct Program {
    device: &'static Device,
    plan: Plan,
    pipelines: Vec<Pipeline>,
}

struct Pipeline {
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    bindings: Owned<vk::DescriptorSetLayout>,
}

impl Program {
    /// # Safety
    /// The shaders must be valid, match the plan and stay within their buffers. They must watch their loops
    /// just if the device [cuts them](Device::cuts_loops).
    pub unsafe fn new(device: &'static Device, plan: Plan, shaders: Shaders) -> Result<Self> {
        if let Some(feature) = shaders.features.iter().find(|feature| !device.has(feature)) {
            return Err(Error::Device(format!(
                "{} lacks {feature}, which this program needs",
                device.name()
            )));
        }
        for (launch, &local_bytes) in plan.launches.iter().zip(shaders.local_bytes) {
            check_limits(device, launch, local_bytes)?;
        }
        let code = vk::ShaderModuleCreateInfo::default().code(shaders.words);
        // SAFETY: the caller vouches for the code. A module must have an entry point, so none is made without.
        let create = || device.own(unsafe { device.api.create_shader_module(&code, None) });
        let mut pipelines = Vec::new();
        if let Some(module) = (!plan.launches.is_empty()).then(create).transpose()? {
            for launch in &plan.launches {
                pipelines.push(Pipeline::new(device, *module, launch)?);
            }
        }
        Ok(Self { device, plan, pipelines })
    }
}

impl Loaded for Program {
    unsafe fn session(
        &self,
        slots: &[*mut c_void],
        user: &mut dyn FnMut(&mut Run) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the slots, and they outlive the session.
        let mut session = unsafe { Session::new(self, slots) }?;
        user(&mut || session.run())?;
        session.download()
    }
}

impl Pipeline {
    fn new(device: &'static Device, module: vk::ShaderModule, launch: &Launch) -> Result<Self> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        let binding = |position| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(position).stage_flags(stage);
            binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).descriptor_count(1)
        };
        let bindings: Vec<_> = (0..binding_count(device, launch)).map(binding).collect();
        let pushed = [vk::PushConstantRange::default().stage_flags(stage).size(pushed_bytes(launch))];
        let name = CString::new(launch.name.as_str()).expect("a kernel's name is an identifier");
        // SAFETY: each description outlives its call and is within the device's limits.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let bindings = device.own(device.api.create_descriptor_set_layout(&info, None))?;
            let sets = [*bindings];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&pushed);
            let layout = device.own(device.api.create_pipeline_layout(&info, None))?;
            let entry = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(&name);
            let info = vk::ComputePipelineCreateInfo::default().stage(entry).layout(*layout);
            let created = device.api.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = device.own(created.map(|all| all[0]).map_err(|(_, cause)| cause))?;
            Ok(Self { pipeline, layout, bindings })
        }
    }
}

fn check_limits(device: &Device, launch: &Launch, local_bytes: u64) -> Result<()> {
    let limits = &device.limits;
    let threads = launch.threads.map(u64::from);
    let demands = [
        ("threads in a workgroup", threads.iter().product(), limits.max_compute_work_group_invocations),
        ("threads along x", threads[0], limits.max_compute_work_group_size[0]),
        ("threads along y", threads[1], limits.max_compute_work_group_size[1]),
        ("threads along z", threads[2], limits.max_compute_work_group_size[2]),
        ("bytes of local memory", local_bytes, limits.max_compute_shared_memory_size),
        ("buffers", binding_count(device, launch).into(), limits.max_per_stage_descriptor_storage_buffers),
        ("bytes of scalars and sizes", pushed_bytes(launch).into(), limits.max_push_constants_size),
    ];
    match demands.into_iter().find(|&(_, needed, limit)| needed > limit.into()) {
        Some((what, needed, limit)) => Err(Error::Device(format!(
            "kernel `{}` has {needed} {what}, and {} allows {limit}",
            launch.name,
            device.name()
        ))),
        None => Ok(()),
    }
}

fn buffer_count(launch: &Launch) -> usize {
    launch.arguments.iter().filter(|argument| matches!(argument, Argument::Buffer(_))).count()
}

fn binding_count(device: &Device, launch: &Launch) -> u32 {
    buffer_count(launch) as u32 + u32::from(device.cuts_loops())
}

fn pushed_bytes(launch: &Launch) -> u32 {
    (FIRST_INTEGER_OFFSET + 8 * (launch.arguments.len() - buffer_count(launch))) as u32
}

impl From<vk::Result> for Error {
    fn from(cause: vk::Result) -> Self {
        match cause {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Self::OutOfMemory
            }
            _ => Self::Device(format!("the Vulkan driver failed: {cause}")),
        }
    }
}
