//! Refusing allocations that the machine cannot honour.
//!
//! Linux grants more memory than it has and kills the process that touches it, so a failed
//! allocation is not a check that can be relied on.

use std::fs;

/// Requests below this are granted without asking the system.
const SMALL: u128 = 64 << 20;

/// Fails if `what`, which takes `bytes`, does not fit in the memory that is available now.
pub fn ensure(what: &str, bytes: u128) -> Result<(), String> {
    match (bytes > SMALL).then(available).flatten() {
        Some(available) if bytes > available => Err(format!(
            "not enough memory for {what}: {} needed, {} available",
            readable(bytes),
            readable(available)
        )),
        _ => Ok(()),
    }
}

/// What the system can still give, capped by the container's limit.
fn available() -> Option<u128> {
    let number = |text: &str| text.split_whitespace().next()?.parse::<u128>().ok();
    let system = fs::read_to_string("/proc/meminfo").ok().and_then(|text| {
        let kibibytes = number(text.split_once("MemAvailable:")?.1)?;
        Some(kibibytes * 1024)
    });
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.iter().filter_map(|path| number(&fs::read_to_string(path).ok()?)).chain(system).min()
}

fn readable(bytes: u128) -> String {
    let units = [("EB", 1e18), ("PB", 1e15), ("TB", 1e12), ("GB", 1e9)];
    let (unit, scale) = units.into_iter().find(|(_, scale)| bytes as f64 >= *scale).unwrap_or(("MB", 1e6));
    format!("{:.1} {unit}", bytes as f64 / scale)
}
