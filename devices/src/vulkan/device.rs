//! Finding a device and opening it, once for the process.

use std::env;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, OnceLock};

use ash::vk::{self, PhysicalDeviceType as Kind};
use libloading::Library;

use crate::{Error, Result};

const LOADER: &str = "libvulkan.so.1";
/// Part of the name of the device to use.
const CHOICE: &str = "RISEC_VULKAN_DEVICE";
const PREFERENCE: [Kind; 4] = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU, Kind::CPU];

pub struct Device {
    pub(super) api: ash::Device,
    pub(super) queue: Mutex<vk::Queue>,
    pub(super) queue_family: u32,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    name: String,
    features: Vec<&'static str>,
    cuts_loops: bool,
}

struct Candidate {
    physical: vk::PhysicalDevice,
    name: String,
    kind: Kind,
    queue_family: u32,
}

impl Device {
    /// The device that `RISEC_VULKAN_DEVICE` names, else the likeliest to be fastest.
    pub fn get() -> Result<&'static Self> {
        static DEVICE: OnceLock<Result<Device>> = OnceLock::new();
        DEVICE.get_or_init(Self::find).as_ref().map_err(Clone::clone)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the driver silently ends a thread's loops after 65535 iterations, as lavapipe does.
    pub fn cuts_loops(&self) -> bool {
        self.cuts_loops
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    fn find() -> Result<Self> {
        let instance = instance()?;
        // SAFETY: the instance is never destroyed.
        let all = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let mut usable: Vec<Candidate> =
            all.into_iter().filter_map(|it| Candidate::of(&instance, it)).collect();
        usable.sort_by_key(|it| {
            PREFERENCE.iter().position(|kind| *kind == it.kind).unwrap_or(PREFERENCE.len())
        });
        let wanted = env::var(CHOICE).unwrap_or_default();
        match usable.iter().find(|it| it.name.to_lowercase().contains(&wanted.to_lowercase())) {
            Some(chosen) => Self::open(&instance, chosen),
            None if usable.is_empty() => Err(missing("no driver offers compute with Vulkan 1.2")),
            None => {
                let names: Vec<&str> = usable.iter().map(|it| it.name.as_str()).collect();
                Err(missing(&format!("{CHOICE} is `{wanted}`, which matches none of: {}", names.join(", "))))
            }
        }
    }

    fn open(instance: &ash::Instance, chosen: &Candidate) -> Result<Self> {
        let (mut offered11, mut offered12) =
            (vk::PhysicalDeviceVulkan11Features::default(), vk::PhysicalDeviceVulkan12Features::default());
        let mut offered =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut offered11).push_next(&mut offered12);
        let mut properties12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut properties12);
        // SAFETY: the device has Vulkan 1.2, and so knows these structures.
        let memory = unsafe {
            instance.get_physical_device_features2(chosen.physical, &mut offered);
            instance.get_physical_device_properties2(chosen.physical, &mut properties);
            instance.get_physical_device_memory_properties(chosen.physical)
        };
        let (limits, offered) = (properties.properties.limits, offered.features);

        let vk::PhysicalDeviceFeatures { shader_int16, shader_int64, shader_float64, .. } = offered;
        let vk::PhysicalDeviceVulkan11Features { storage_buffer16_bit_access, .. } = offered11;
        let vk::PhysicalDeviceVulkan12Features { storage_buffer8_bit_access, shader_int8, .. } = offered12;
        let enabled =
            vk::PhysicalDeviceFeatures { shader_int16, shader_int64, shader_float64, ..Default::default() };
        let mut enabled11 =
            vk::PhysicalDeviceVulkan11Features { storage_buffer16_bit_access, ..Default::default() };
        let mut enabled12 = vk::PhysicalDeviceVulkan12Features {
            storage_buffer8_bit_access,
            shader_int8,
            ..Default::default()
        };
        let features = [
            ("shaderInt8", shader_int8),
            ("shaderInt16", shader_int16),
            ("shaderInt64", shader_int64),
            ("shaderFloat64", shader_float64),
            ("storageBuffer8BitAccess", storage_buffer8_bit_access),
            ("storageBuffer16BitAccess", storage_buffer16_bit_access),
            (
                "shaderSignedZeroInfNanPreserveFloat32",
                properties12.shader_signed_zero_inf_nan_preserve_float32,
            ),
            (
                "shaderSignedZeroInfNanPreserveFloat64",
                properties12.shader_signed_zero_inf_nan_preserve_float64,
            ),
        ];

        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(chosen.queue_family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&enabled);
        let info = info.push_next(&mut enabled11).push_next(&mut enabled12);
        // SAFETY: only offered features are asked for, and the queue is the one that was asked for.
        let (queue, api) = unsafe {
            let api = instance.create_device(chosen.physical, &info, None)?;
            (api.get_device_queue(chosen.queue_family, 0), api)
        };
        Ok(Self {
            api,
            queue: Mutex::new(queue),
            queue_family: chosen.queue_family,
            limits,
            memory,
            name: chosen.name.clone(),
            features: features.into_iter().filter(|it| it.1 == vk::TRUE).map(|it| it.0).collect(),
            cuts_loops: properties12.driver_id == vk::DriverId::MESA_LLVMPIPE,
        })
    }
}

impl Candidate {
    fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: the instance has listed this device.
        let (properties, families) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
            )
        };
        let queue_family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))? as u32;
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        (properties.api_version >= vk::API_VERSION_1_2).then_some(Self {
            physical,
            name,
            kind: properties.device_type,
            queue_family,
        })
    }
}

fn instance() -> Result<ash::Instance> {
    let absent = |_| missing("the loader, libvulkan.so.1, is not installed");
    let application =
        vk::ApplicationInfo::default().application_name(c"risec").api_version(vk::API_VERSION_1_2);
    // SAFETY: the loader is made to be loaded at run time, is never unloaded, and has this function.
    unsafe {
        let loader = ManuallyDrop::new(Library::new(LOADER).map_err(absent)?);
        let get_instance_proc_addr = *loader.get("vkGetInstanceProcAddr").map_err(absent)?;
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let created =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
        created.map_err(|_| missing("no driver is installed (Mesa's lavapipe needs no GPU)"))
    }
}

fn missing(cause: &str) -> Error {
    Error::NoDevice { api: "Vulkan", cause: cause.into() }
}
