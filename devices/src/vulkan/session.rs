//! One call of a program: its buffers on the device, and the walk through its steps.

use std::collections::HashMap;
use std::ffi::c_void;
use std::{ptr, slice};

use ash::vk;
use dpia::flat::{BufferId, Storage};
use dpia::launch::{Argument, Step};
use rise::{Nat, Scalar, Symbol};

use super::resources::{Buffer, Commands, Owned};
use super::{FIRST_INTEGER_OFFSET, Program, binding_count};
use crate::plan::{self, Role};
use crate::{Error, Result};

/// Arrays travel to and from the device in pieces of at most this many bytes.
const STAGING_BYTES: usize = 16 << 20;
/// What the kernels' watch on their loops starts as, and remains unless a loop was cut.
const WATCH: [u32; 2] = [2, 0];

pub struct Session<'a> {
    program: &'a Program,
    slots: &'a [*mut c_void],
    roles: Vec<Role>,
    values: HashMap<Symbol, i64>,
    /// The length of each buffer.
    bytes: Vec<usize>,
    commands: Commands,
    /// The bindings of each launch.
    sets: Vec<vk::DescriptorSet>,
    pool: Option<Owned<vk::DescriptorPool>>,
    buffers: HashMap<BufferId, Buffer>,
    staging: (Buffer, *mut u8),
    watch: (Buffer, *mut u8),
}

impl<'a> Session<'a> {
    /// Checks the arguments, and copies the inputs to the device.
    ///
    /// # Safety
    /// As for [`Loaded::session`](crate::Loaded::session).
    pub unsafe fn new(program: &'a Program, slots: &'a [*mut c_void]) -> Result<Self> {
        let (device, plan) = (program.device, &program.plan);
        let first_size = plan::argument_count(plan);
        assert_eq!(slots.len(), first_size + plan.sizes.len(), "a program takes one slot per parameter");
        // SAFETY: the last slots are the addresses of the sizes.
        let sizes = slots[first_size..].iter().map(|slot| unsafe { slot.cast::<i64>().read() });
        let (roles, values) = (plan::roles(plan), plan.sizes.iter().cloned().zip(sizes).collect());
        for condition in plan.sizes.iter().map(Nat::var).chain(plan.conditions.iter().cloned()) {
            if evaluate(&condition, &values)? < 0 {
                return Err(Error::BadArguments);
            }
        }
        let length = |(buffer, role): (&dpia::flat::Buffer, &Role)| match role {
            Role::Absent => Ok(0),
            _ => Ok(evaluate(&buffer.bytes(), &values)?.max(0) as usize),
        };
        let bytes = plan.buffers.iter().zip(&roles).map(length).collect::<Result<Vec<_>>>()?;
        let largest = bytes.iter().copied().max().unwrap_or(0);
        let mut session = Self {
            program,
            slots,
            roles,
            values,
            bytes,
            commands: Commands::new(device)?,
            sets: Vec::new(),
            pool: None,
            buffers: HashMap::new(),
            staging: Buffer::mapped(device, largest.min(STAGING_BYTES))?,
            watch: Buffer::mapped(device, size_of_val(&WATCH))?,
        };
        session.reset_watch();
        session.check_indices()?;
        session.allocate()?;
        session.bind()?;
        session.upload()?;
        Ok(session)
    }

    pub fn run(&mut self) -> Result<()> {
        self.reset_watch();
        self.steps(&self.program.plan.steps)?;
        self.finish()
    }

    pub fn download(&mut self) -> Result<()> {
        for id in 0..self.roles.len() {
            if self.roles[id].is_downloaded() && self.bytes[id] > 0 {
                // SAFETY: the slot is an output of this length, which nothing else refers to.
                self.fetch(id, 0, unsafe {
                    slice::from_raw_parts_mut(self.slots[id].cast(), self.bytes[id])
                })?;
            }
        }
        Ok(())
    }

    fn reset_watch(&mut self) {
        // SAFETY: the mapping is aligned and has room for it, and every submission has been waited for.
        unsafe { self.watch.1.cast::<[u32; 2]>().write(WATCH) };
    }

    fn check_indices(&self) -> Result<()> {
        for (id, buffer) in self.program.plan.buffers.iter().enumerate() {
            let Storage::Input { bound: Some(bound), .. } = &buffer.storage else { continue };
            let (range, indices) = (0..self.nat(bound)?, self.input(id).as_chunks().0);
            if !indices.iter().all(|&index| range.contains(&i64::from_le_bytes(index))) {
                return Err(Error::BadArguments);
            }
        }
        Ok(())
    }

    fn allocate(&mut self) -> Result<()> {
        let device = self.program.device;
        // Kernels index with 32 signed bits.
        let limit = device.limits.max_storage_buffer_range.min(i32::MAX as u32) as usize / 16 * 16;
        for id in (0..self.roles.len()).filter(|&id| self.roles[id].is_on_device()) {
            let (name, bytes) = (&self.program.plan.buffers[id].name, self.bytes[id]);
            if bytes > limit {
                return Err(Error::Device(format!(
                    "array `{name}` has {bytes} bytes, and {} allows {limit}",
                    device.name()
                )));
            }
            self.buffers.insert(id, Buffer::on_device(device, bytes)?);
        }
        Ok(())
    }

    fn bind(&mut self) -> Result<()> {
        let Program { device, plan, pipelines } = self.program;
        let kind = vk::DescriptorType::STORAGE_BUFFER;
        let count: u32 = plan.launches.iter().map(|launch| binding_count(device, launch)).sum();
        let sizes = [vk::DescriptorPoolSize::default().ty(kind).descriptor_count(count.max(1))];
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(pipelines.len().max(1) as u32)
            .pool_sizes(&sizes);
        // SAFETY: the description outlives the call.
        let pool = **self.pool.insert(device.own(unsafe { device.api.create_descriptor_pool(&info, None) })?);
        for (launch, pipeline) in plan.launches.iter().zip(pipelines) {
            let layouts = [*pipeline.bindings];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            // SAFETY: the pool was sized for these sets.
            let set = unsafe { device.api.allocate_descriptor_sets(&info) }?[0];
            let buffers = launch.arguments.iter().filter_map(|argument| match argument {
                Argument::Buffer(id) => Some(&self.buffers[id]),
                _ => None,
            });
            for (binding, buffer) in (0..).zip(buffers.chain(device.cuts_loops().then_some(&self.watch.0))) {
                let whole =
                    [vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(vk::WHOLE_SIZE)];
                let write =
                    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind);
                // SAFETY: the set has this binding, and is not in use.
                unsafe { device.api.update_descriptor_sets(&[write.buffer_info(&whole)], &[]) };
            }
            self.sets.push(set);
        }
        Ok(())
    }

    fn upload(&mut self) -> Result<()> {
        for id in 0..self.roles.len() {
            let contents = match self.roles[id] {
                role if !role.is_uploaded() => continue,
                Role::Constant => plan::constant_bytes(&self.program.plan, id),
                _ => self.input(id),
            };
            for (start, piece) in (0..).step_by(STAGING_BYTES).zip(contents.chunks(STAGING_BYTES)) {
                // SAFETY: the staging buffer has room for any piece, and no command is pending.
                unsafe { ptr::copy_nonoverlapping(piece.as_ptr(), self.staging.1, piece.len()) };
                let region = vk::BufferCopy::default().dst_offset(start).size(piece.len() as u64);
                self.copy(*self.staging.0.handle, *self.buffers[&id].handle, region)?;
            }
        }
        Ok(())
    }

    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            match step {
                Step::Launch(position) => self.launch(*position)?,
                Step::Read { name, buffer, offset } => {
                    let (element, mut bits) = (self.program.plan.buffers[*buffer].element, [0; 8]);
                    let start = (self.nat(offset)? as usize).saturating_mul(element.bytes());
                    self.fetch(*buffer, start, &mut bits[..element.bytes()])?;
                    let value = Scalar::from_bits(element, u64::from_le_bytes(bits)).to_integer();
                    self.values.insert(name.clone(), value as i64);
                }
                Step::For { index, start, end, body } => {
                    for value in self.nat(start)?..self.nat(end)? {
                        self.values.insert(index.clone(), value);
                        self.steps(body)?;
                    }
                }
                Step::If { condition, then, otherwise } => {
                    self.steps(if self.nat(condition)? >= 0 { then } else { otherwise })?;
                }
                Step::While { head, condition, body } => loop {
                    self.steps(head)?;
                    if self.nat(condition)? < 0 {
                        break;
                    }
                    self.steps(body)?;
                },
            }
        }
        Ok(())
    }

    fn launch(&mut self, position: usize) -> Result<()> {
        let Program { device, plan, pipelines } = self.program;
        let (launch, pipeline, set) = (&plan.launches[position], &pipelines[position], self.sets[position]);
        let mut pushed = vec![0; FIRST_INTEGER_OFFSET];
        for argument in &launch.arguments {
            match argument {
                Argument::Buffer(_) => {}
                Argument::Scalar(id) => pushed.extend(self.input(*id).iter().chain(&[0; 8]).take(8)),
                Argument::Integer(value) => pushed.extend(self.nat(value)?.to_le_bytes()),
            }
        }
        let mut pieces = Vec::new();
        for (count, &limit) in launch.grid.iter().zip(&device.limits.max_compute_work_group_count) {
            let too_many = |_| Error::Device(format!("kernel `{}` has 2^31 workgroups or more", launch.name));
            let count = i32::try_from(self.nat(count)?.max(0)).map_err(too_many)? as u32;
            let starts = (0..count).step_by(limit as usize);
            pieces.push(starts.map(|first| (first, limit.min(count - first))).collect::<Vec<_>>());
        }
        for (z, y) in pieces[2].iter().flat_map(|z| pieces[1].iter().map(move |y| (z, y))) {
            for x in &pieces[0] {
                pushed[..12].copy_from_slice([x.0, y.0, z.0].map(u32::to_le_bytes).as_flattened());
                let (point, layout) = (vk::PipelineBindPoint::COMPUTE, *pipeline.layout);
                // SAFETY: the set and the constants match the layout, and the counts are within the limits.
                self.commands.record(|api, commands| unsafe {
                    api.cmd_bind_pipeline(commands, point, *pipeline.pipeline);
                    api.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[]);
                    api.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, &pushed);
                    api.cmd_dispatch(commands, x.1, y.1, z.1);
                })?;
            }
        }
        Ok(())
    }

    /// Fills `to` with the bytes of a buffer from `start` on.
    fn fetch(&mut self, id: BufferId, start: usize, to: &mut [u8]) -> Result<()> {
        assert!(start.saturating_add(to.len()) <= self.bytes[id], "a plan reads only within its buffers");
        for (start, piece) in (start as u64..).step_by(STAGING_BYTES).zip(to.chunks_mut(STAGING_BYTES)) {
            let region = vk::BufferCopy::default().src_offset(start).size(piece.len() as u64);
            self.copy(*self.buffers[&id].handle, *self.staging.0.handle, region)?;
            // SAFETY: the finished copy has put this many bytes there.
            unsafe { ptr::copy_nonoverlapping(self.staging.1, piece.as_mut_ptr(), piece.len()) };
        }
        self.finish()
    }

    fn copy(&mut self, from: vk::Buffer, to: vk::Buffer, region: vk::BufferCopy) -> Result<()> {
        self.commands.record(|api, commands| {
            // SAFETY: each caller keeps the region within both buffers.
            unsafe { api.cmd_copy_buffer(commands, from, to, &[region]) }
        })?;
        self.commands.finish()
    }

    /// Waits for the device, and makes sure that no loop was cut.
    fn finish(&mut self) -> Result<()> {
        self.commands.finish()?;
        // SAFETY: `new` has written it, and no command is pending.
        if unsafe { self.watch.1.cast::<[u32; 2]>().read() } == WATCH {
            return Ok(());
        }
        Err(Error::Device(format!(
            "{} stops a thread after 65535 loop iterations, and this program needs more: use smaller sizes or a GPU",
            self.program.device.name()
        )))
    }

    fn input(&self, id: BufferId) -> &'a [u8] {
        match self.bytes[id] {
            0 => &[],
            // SAFETY: the slot is an argument of this length, which outlives the session.
            bytes => unsafe { slice::from_raw_parts(self.slots[id].cast(), bytes) },
        }
    }

    fn nat(&self, value: &Nat) -> Result<i64> {
        evaluate(value, &self.values)
    }
}

fn evaluate(value: &Nat, values: &HashMap<Symbol, i64>) -> Result<i64> {
    value.evaluate(&|name| values.get(name).copied()).ok_or(Error::BadArguments)
}
