//! Vulkan's objects, destroyed when they are dropped: buffers, and a command buffer that runs in order.

use std::ops::Deref;
use std::sync::PoisonError;

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags, MemoryPropertyFlags, PipelineStageFlags};

use super::Device;
use crate::{Error, Result};

/// A handle that no command may be using when it is dropped.
pub struct Owned<T: Destroy> {
    device: &'static Device,
    handle: T,
}

pub trait Destroy: Copy {
    /// # Safety
    /// The handle must belong to `api`, and never be used again.
    unsafe fn destroy(self, api: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident $function:ident),*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, api: &ash::Device) {
                // SAFETY: the caller promises it.
                unsafe { api.$function(self, None) }
            }
        }
    )*};
}

destroyed_by!(
    Buffer destroy_buffer, CommandPool destroy_command_pool, DescriptorPool destroy_descriptor_pool,
    DescriptorSetLayout destroy_descriptor_set_layout, DeviceMemory free_memory, Pipeline destroy_pipeline,
    PipelineLayout destroy_pipeline_layout, ShaderModule destroy_shader_module
);

impl Device {
    pub(super) fn own<T: Destroy>(&'static self, created: VkResult<T>) -> Result<Owned<T>> {
        Ok(Owned { device: self, handle: created? })
    }
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the device made the handle, and every submission is waited for.
        unsafe { self.handle.destroy(&self.device.api) }
    }
}

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
}

impl Buffer {
    pub fn on_device(device: &'static Device, bytes: usize) -> Result<Self> {
        Self::new(device, bytes, MemoryPropertyFlags::DEVICE_LOCAL, MemoryPropertyFlags::empty())
    }

    /// A buffer that the host sees too, and its address there.
    pub fn mapped(device: &'static Device, bytes: usize) -> Result<(Self, *mut u8)> {
        let visible = MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT;
        let buffer = Self::new(device, bytes, visible, MemoryPropertyFlags::HOST_CACHED)?;
        // SAFETY: the memory is visible to the host, and not yet mapped.
        let address =
            unsafe { device.api.map_memory(*buffer.memory, 0, vk::WHOLE_SIZE, Default::default()) }?;
        Ok((buffer, address.cast()))
    }

    fn new(
        device: &'static Device,
        bytes: usize,
        needed: MemoryPropertyFlags,
        wanted: MemoryPropertyFlags,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        // Vulkan has no empty buffer, and drivers bound accesses in whole words.
        let info = vk::BufferCreateInfo::default().size(bytes.max(1).next_multiple_of(16) as u64);
        let info = info.usage(Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: the memory is allocated as the buffer requires, and bound once.
        unsafe {
            let handle = device.own(device.api.create_buffer(&info, None))?;
            let required = device.api.get_buffer_memory_requirements(*handle);
            let find = |flags| {
                let mut kinds = (0..).zip(device.memory.memory_types_as_slice());
                kinds.find(|(at, kind)| {
                    required.memory_type_bits >> at & 1 == 1 && kind.property_flags.contains(flags)
                })
            };
            let (kind, _): (u32, _) =
                find(needed | wanted).or_else(|| find(needed)).ok_or(Error::OutOfMemory)?;
            let info =
                vk::MemoryAllocateInfo::default().allocation_size(required.size).memory_type_index(kind);
            let memory = device.own(device.api.allocate_memory(&info, None))?;
            device.api.bind_buffer_memory(*handle, *memory, 0)?;
            Ok(Self { handle, memory })
        }
    }
}

/// Commands, each of which sees all that the earlier ones wrote.
pub struct Commands {
    pool: Owned<vk::CommandPool>,
    buffer: vk::CommandBuffer,
    pending: usize,
}

impl Commands {
    /// A long loop on the host must not fill memory with commands.
    const MOST_PENDING: usize = 1024;

    pub fn new(device: &'static Device) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        // SAFETY: the pool belongs to the device's queue, and the buffer to the pool.
        unsafe {
            let pool = device.own(device.api.create_command_pool(&info, None))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            Ok(Self { buffer: device.api.allocate_command_buffers(&info)?[0], pool, pending: 0 })
        }
    }

    pub fn record(&mut self, command: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        let (api, stages) =
            (&self.pool.device.api, PipelineStageFlags::COMPUTE_SHADER | PipelineStageFlags::TRANSFER);
        let writes = AccessFlags::SHADER_WRITE | AccessFlags::TRANSFER_WRITE;
        let reads = AccessFlags::SHADER_READ | AccessFlags::TRANSFER_READ | AccessFlags::HOST_READ;
        let barrier = vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(reads | writes);
        // SAFETY: with nothing pending the buffer is idle, and otherwise it is recording.
        unsafe {
            if self.pending == 0 {
                api.reset_command_pool(*self.pool, Default::default())?;
                api.begin_command_buffer(self.buffer, &Default::default())?;
            }
            command(api, self.buffer);
            let later = stages | PipelineStageFlags::HOST;
            api.cmd_pipeline_barrier(self.buffer, stages, later, Default::default(), &[barrier], &[], &[]);
        }
        self.pending += 1;
        if self.pending == Self::MOST_PENDING { self.finish() } else { Ok(()) }
    }

    /// Runs what is pending, and waits for it.
    pub fn finish(&mut self) -> Result<()> {
        if std::mem::take(&mut self.pending) == 0 {
            return Ok(());
        }
        let (device, buffers) = (self.pool.device, [self.buffer]);
        let queue = device.queue.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the buffer was recording, and the lock gives this thread the queue.
        unsafe {
            device.api.end_command_buffer(self.buffer)?;
            device.api.queue_submit(
                *queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                vk::Fence::null(),
            )?;
            Ok(device.api.queue_wait_idle(*queue)?)
        }
    }
}
