//! Whether an array fits in memory. The system grants more than it has and kills the process
//! later, so the allocator cannot be asked.

use std::fs::read_to_string;

use super::machine::{Stop, length};
use super::value::Value;
use crate::Type;

/// Requests below this are granted without asking the system.
const SMALL_BYTES: usize = 1 << 24;
/// What a shared allocation costs besides its elements.
const HEADER_BYTES: usize = 64;

/// Checks that a value of type `ty` fits even if none of its parts are shared, and gives its bytes.
pub fn check_room_for(ty: &Type) -> Result<usize, Stop<'_>> {
    let bytes = footprint(ty)?;
    if has_room(bytes) { Ok(bytes) } else { Err(Stop::Memory(ty)) }
}

pub fn has_room(bytes: usize) -> bool {
    bytes < SMALL_BYTES
        || available_memory().is_none_or(|free| bytes < free)
            && Vec::<u8>::new().try_reserve_exact(bytes).is_ok()
}

fn footprint(ty: &Type) -> Result<usize, Stop<'_>> {
    let slot = |ty| Ok(footprint(ty)?.saturating_add(size_of::<Value>()));
    Ok(match ty {
        Type::Array(n, element) | Type::Vec(n, element) => {
            length(n)?.saturating_mul(slot(element)?).saturating_add(HEADER_BYTES)
        }
        Type::Fragment(_, tile) => footprint(tile)?,
        Type::Tuple(first, second) => slot(first)?.saturating_add(slot(second)?).saturating_add(HEADER_BYTES),
        _ => 0,
    })
}

/// The bytes that Linux has free, within the limit of the container if there is one.
pub fn available_memory() -> Option<usize> {
    let number = |path: &str, key: &str| -> Option<usize> {
        let text = read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
    };
    let free = number("/proc/meminfo", "MemAvailable:")?.saturating_mul(1024);
    let limit = number("/sys/fs/cgroup/memory.max", "").unwrap_or(usize::MAX);
    Some(free.min(limit.saturating_sub(number("/sys/fs/cgroup/memory.stat", "anon ").unwrap_or(0))))
}
