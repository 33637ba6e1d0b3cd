//! Prefetches and streaming stores, for the loops as they have been scheduled.

use rise::Mode;

use super::Scheduler;
use crate::model::{Access, Kind, Node, Profile};

const LINE: f64 = 64.0;
/// The hardware fetches ahead along runs of this many bytes by itself.
const LONG_RUN: f64 = 2048.0;
/// How many rows ahead a short run is asked for.
const ROWS_AHEAD: usize = 8;
/// A fold of this many steps gives a prefetch the time to arrive.
const LONG_FOLD: f64 = 32.0;
/// No iteration asks for more bytes than this.
const MAX_ASKED: f64 = 1024.0;

impl Scheduler<'_, '_> {
    pub(super) fn add_hints(&mut self) {
        let profile = self.script.profile();
        let mut hints = Vec::new();
        if !self.taste.skips_prefetching {
            profile.root.loops.iter().for_each(|node| self.prefetches(&profile, node, 0, &mut hints));
        }
        let arguments: f64 =
            profile.arrays.iter().filter(|array| array.is_external).map(|array| array.bytes()).sum();
        let is_large = arguments >= self.machine.caches[2] as f64;
        if is_large != self.taste.flips_streaming && self.writes_whole_lines(&profile) {
            hints.push("stream".into());
        }
        hints.dedup();
        hints.into_iter().for_each(|hint| _ = self.script.add(hint));
    }

    /// Whether the result is large, and each of its lines is written at once and once only.
    fn writes_whole_lines(&self, profile: &Profile) -> bool {
        let Some(result) = profile.variables.iter().position(|variable| variable.is_result) else {
            return false;
        };
        let sites = profile.root.sites();
        let accumulates = |node: &&Node| matches!(node.kind, Kind::Carry(_)) && node.fills == Some(result);
        let mut writes = sites.iter().flat_map(|site| {
            let own =
                site.work.accesses.iter().filter(|access| profile.arrays[access.array].variable == result);
            own.map(move |access| (&site.path, access))
        });
        let is_whole = |(path, access): (&Vec<&Node>, &Access)| {
            let lanes = path.iter().position(|node| node.mode == Mode::Vector);
            let Some(lanes) = lanes.filter(|at| profile.stride(access, *at) == Some(1.0)) else {
                return false;
            };
            let bytes = path[lanes].extent * profile.arrays[access.array].element_bytes;
            let goes_on = lanes > 0 && profile.stride(access, lanes - 1) == Some(path[lanes].extent);
            goes_on && (bytes >= LINE || path.len() == lanes + 1)
        };
        self.machine.level_of(profile.variables[result].bytes) > 1
            && !sites.iter().flat_map(|site| &site.path).any(accumulates)
            && writes.clone().next().is_some()
            && writes.all(is_whole)
    }

    fn prefetches(&self, profile: &Profile, node: &Node, depth: usize, hints: &mut Vec<String>) {
        if matches!(node.mode, Mode::Unrolled | Mode::Vector) {
            return;
        }
        let before = hints.len();
        node.body.loops.iter().for_each(|inner| self.prefetches(profile, inner, depth + 1, hints));
        let Some(busiest) = node.body.loops.iter().max_by(|a, b| a.effort().total_cmp(&b.effort())) else {
            return;
        };
        let sites = busiest.sites();
        let Some(site) = sites
            .iter()
            .max_by(|a, b| (a.trips() * a.work.effort()).total_cmp(&(b.trips() * b.work.effort())))
        else {
            return;
        };
        let rolled: Vec<&&Node> =
            site.path.iter().take_while(|inner| inner.mode == Mode::Sequential).collect();
        let is_long_tile = rolled.is_empty()
            && site.path.iter().any(|inner| inner.mode == Mode::Sequential && inner.extent >= LONG_FOLD);

        for reader in node.sites() {
            for access in reader.work.accesses.iter().filter(|access| !access.writes && access.warm == 0) {
                let (array, variable) = (&profile.arrays[access.array], profile.variable_of(access));
                let slides = reader
                    .path
                    .get(1)
                    .is_some_and(|rows| node.kind == Kind::Ordered && rows.kind == Kind::Ordered);
                let moves = access.varies.has(depth) || (slides && access.varies.has(depth + 1));
                let is_far = array.depth == 0 && self.machine.level_of(array.bytes()) > 1;
                let Some(name) = variable.name.as_ref().filter(|_| is_far && moves) else {
                    continue;
                };
                if hints[before..].iter().any(|hint| hint.starts_with(&format!("prefetch({name},"))) {
                    continue;
                }
                let inner =
                    reader.path.iter().enumerate().skip(1).filter(|(at, _)| access.varies.has(depth + at));
                let bytes = inner.map(|(_, inner)| inner.extent).product::<f64>() * array.element_bytes;
                let at = rolled.last().map_or(&node.name, |inner| &inner.name);
                let is_walked = site.work.accesses.iter().any(|own| {
                    profile.arrays[own.array].variable == array.variable
                        && (1..=rolled.len()).all(|at| own.varies.has(depth + at))
                });
                if node.body.loops.len() > 1 && (rolled.len() == 1 || (rolled.len() > 1 && is_walked)) {
                    // Of several phases, the busiest has the time to wait for the next iteration's data.
                    let is_elsewhere = reader.path.get(1).is_some_and(|phase| !std::ptr::eq(*phase, busiest));
                    let asked = bytes * access.offsets.len() as f64;
                    if is_elsewhere
                        && asked <= MAX_ASKED * rolled.iter().map(|inner| inner.extent).product::<f64>()
                        && asked <= self.machine.room(1) / 2.0
                        && asked >= LONG_RUN
                    {
                        hints.push(format!("prefetch({name}, {at}, {}, 1)", node.name));
                    }
                } else if is_long_tile && reader.path[1..].iter().all(|inner| inner.mode != Mode::Sequential)
                {
                    // The rows that a register tile starts from, or adds at its end. Nothing hides the wait for them.
                    if bytes > 2.0 * LINE && bytes <= MAX_ASKED {
                        hints.push(format!("prefetch({name}, {}, 1)", node.name));
                    }
                } else if node.body.loops.len() == 1 && rolled.len() <= 1 && site.work.operations.is_empty() {
                    // A copy of short rows that lie far apart.
                    let gap = profile.stride(access, depth).unwrap_or(0.0) * array.element_bytes;
                    let is_row = (1..reader.path.len()).all(|at| {
                        profile
                            .stride(access, depth + at)
                            .is_some_and(|step| step * array.element_bytes < gap)
                    });
                    if is_row
                        && bytes <= LONG_RUN
                        && gap > bytes + LINE
                        && gap >= LONG_RUN
                        && node.extent > 2.0 * ROWS_AHEAD as f64
                    {
                        let along = if *at == node.name { String::new() } else { format!(", {}", node.name) };
                        hints.push(format!("prefetch({name}, {at}{along}, {ROWS_AHEAD})"));
                    }
                }
            }
        }
    }
}
