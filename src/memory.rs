//! Refusing allocations that the machine cannot honour.
//!
//! Linux grants more memory than it has and kills the process that touches it, so a failed
//! allocation is not a check that can be relied on.

/// Requests below this are granted without asking the system.
const SMALL: u128 = 64 << 20;

/// Fails if `what`, which takes `bytes`, does not fit in the memory that is available now.
pub fn ensure(what: &str, bytes: u128) -> Result<(), String> {
    match (bytes > SMALL).then(rise::available_memory).flatten().map(|free| free as u128) {
        Some(available) if bytes > available => Err(format!(
            "not enough memory for {what}: {} needed, {} available",
            readable(bytes),
            readable(available)
        )),
        _ => Ok(()),
    }
}

fn readable(bytes: u128) -> String {
    let units = [("EB", 1e18), ("PB", 1e15), ("TB", 1e12), ("GB", 1e9)];
    let (unit, scale) = units.into_iter().find(|(_, scale)| bytes as f64 >= *scale).unwrap_or(("MB", 1e6));
    format!("{:.1} {unit}", bytes as f64 / scale)
}
