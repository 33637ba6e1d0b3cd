//! Why a scheduled program runs as fast as it does, according to the cost model.

use std::fmt::Write;

use rewrite::Context;
use rise::{Mode, Program};

use crate::Settings;
use crate::auto::Script;
use crate::model::{Axis, Cost, Kind, LIMITS, Node, Profile, Site, Statement, speedup};

/// Cycles become times at this rate.
const CYCLES_PER_SECOND: f64 = 3e9;
/// A scalar loop is mentioned if it takes this share of its stage's time.
const NOTABLE_SHARE: f64 = 0.05;

/// A paragraph for each outermost nest of a program in loop form.
pub(crate) fn explain(program: &Program, settings: &Settings, context: &Context) -> String {
    let script = Script::new(&program.body, program, settings, &[], context);
    let profile = script.profile();
    let mut explainer = Explainer { script, profile: &profile, settings, text: String::new() };
    profile.root.loops.iter().for_each(|node| explainer.nest(node));
    if profile.root.loops.is_empty() { "the program has no loops\n".into() } else { explainer.text }
}

struct Explainer<'a> {
    script: Script<'a>,
    profile: &'a Profile,
    settings: &'a Settings,
    text: String,
}

impl Explainer<'_> {
    fn nest(&mut self, node: &Node) {
        let costed = |site| {
            let cost = self.cost(&site);
            (site, cost)
        };
        let sites: Vec<(Site, Cost)> = node.sites().into_iter().map(costed).collect();
        let (mut whole, mut cycles) = (Cost::default(), 0.0);
        for (site, cost) in &sites {
            let shared = site.path.iter().find(|node| node.mode == Mode::Parallel);
            cycles += cost.total / shared.map_or(1.0, |node| speedup(node.extent, &self.settings.machine));
            whole += *cost;
        }
        let bound =
            (0..LIMITS.len()).max_by(|a, b| whole.limits[*a].total_cmp(&whole.limits[*b])).unwrap_or(0);
        let threads = if node.holds(Mode::Parallel) { "on all threads" } else { "on one thread" };
        let is_open = |node: &&Node| node.name == "while" || node.bounds.is_some();
        let time = match sites.iter().any(|(site, _)| site.path.iter().any(is_open)) {
            true => String::new(),
            false => format!("about {} ", duration(cycles / CYCLES_PER_SECOND)),
        };
        let _ = writeln!(self.text, "{}: bound by {}, {time}{threads}", self.title(node), LIMITS[bound]);

        let mut notes: Vec<String> = Vec::new();
        for (site, cost) in &sites {
            let is_notable = cost.total >= NOTABLE_SHARE * whole.total && cost.total > 0.0;
            let scalar = if is_notable { self.why_scalar(site) } else { None };
            for note in
                [scalar, self.gather(site).filter(|_| is_notable), self.copy(site)].into_iter().flatten()
            {
                notes.extend((!notes.contains(&note)).then_some(note));
            }
        }
        notes.iter().for_each(|note| _ = writeln!(self.text, "  {note}"));
    }

    fn title(&self, node: &Node) -> String {
        match node.fills.map(|variable| &self.profile.variables[variable]) {
            Some(variable) if let Some(name) = &variable.name => format!("stage `{name}`"),
            Some(variable) if variable.is_result => format!("the result (loop `{}`)", node.name),
            _ => format!("loop `{}`", node.name),
        }
    }

    fn cost(&self, site: &Site) -> Cost {
        let axes = site.path.iter().enumerate();
        let axes = axes.map(|(origin, node)| Axis::whole(origin, node.iterations(), node.mode));
        let (expanded, loops): (Vec<Axis>, Vec<Axis>) =
            axes.partition(|axis| matches!(axis.mode, Mode::Unrolled | Mode::Vector));
        let (profile, machine) = (self.profile, &self.settings.machine);
        Statement {
            profile,
            machine,
            work: site.work,
            loops: &loops,
            expanded: &expanded,
            packs: &[],
            combining: 0.0,
        }
        .cost(true)
    }

    fn why_scalar(&mut self, site: &Site) -> Option<String> {
        let depth = site.path.iter().rposition(|node| node.mode != Mode::Unrolled)?;
        let node = site.path[depth];
        if site.path.iter().any(|node| node.mode == Mode::Vector)
            || !node.body.loops.iter().all(|inner| inner.mode == Mode::Unrolled)
        {
            return None;
        }
        let strided = site
            .work
            .accesses
            .iter()
            .find(|access| self.profile.stride(access, depth).is_none_or(|step| step.abs() > 1.0));
        let mut refusal = |directive: String| {
            let error = self.script.outcome(&directive).err()?;
            Some(
                error
                    .message()
                    .split_once("does not apply: ")
                    .map_or(error.message(), |(_, why)| why)
                    .to_string(),
            )
        };
        let reason = match (node.kind, refusal(format!("vectorize({}, 4)", node.name))) {
            (Kind::Ordered, _) => "its iterations must run in order".into(),
            (Kind::Carry(_), _) => "each step updates an array, in which two lanes could meet".into(),
            (Kind::Scan, Some(_)) => "each element of this scan needs the one before".into(),
            // Regrouping is the step at which a reduction is refused, and it names the loop itself.
            (Kind::Reduction, Some(_)) => refusal(format!("rfactor({})", node.name))
                .unwrap_or("its operator is not known to be commutative".into()),
            (Kind::Map, Some(why)) => why,
            (_, None) if node.extent < 4.0 => "it is too short".into(),
            (_, None) => match strided {
                Some(access) => format!("its lanes would be scattered over {}", self.name_of(access.array)),
                None => {
                    format!("the strategy leaves it so, though `vectorize({}, lanes)` applies", node.name)
                }
            },
        };
        Some(format!("`{}` is scalar: {reason}", node.name))
    }

    fn gather(&self, site: &Site) -> Option<String> {
        let depth = site.path.iter().position(|node| node.mode == Mode::Vector)?;
        let is_gather = |access: &&crate::model::Access| {
            !access.writes && self.profile.stride(access, depth).is_none_or(|step| step.abs() > 4.0)
        };
        let access = site.work.accesses.iter().find(is_gather)?;
        Some(format!("`{}` gathers its lanes from {}", site.path[depth].name, self.name_of(access.array)))
    }

    /// A body that only moves data from one array to another.
    fn copy(&self, site: &Site) -> Option<String> {
        let ([from, to], true) = (site.work.accesses.as_slice(), site.work.operations.is_empty()) else {
            return None;
        };
        let (source, target) = (&self.profile.arrays[from.array], &self.profile.arrays[to.array]);
        (to.writes
            && !from.writes
            && !target.is_external
            && source.depth <= target.depth
            && self.profile.variable_of(to).name.is_some())
        .then_some(())?;
        let place = match target.depth.checked_sub(1).and_then(|depth| site.path.get(depth)) {
            Some(node) => format!("in each iteration of `{}`", node.name),
            None => "once".into(),
        };
        Some(format!(
            "{} is copied to {} ({}) {place}",
            self.name_of(from.array),
            self.name_of(to.array),
            size(target.bytes())
        ))
    }

    fn name_of(&self, array: usize) -> String {
        let variable = &self.profile.variables[self.profile.arrays[array].variable];
        match &variable.name {
            Some(name) => format!("`{name}`"),
            None if variable.is_result => "the result".into(),
            None => "an accumulator".into(),
        }
    }
}

fn duration(seconds: f64) -> String {
    scaled(seconds * 1e9, 1000.0, &["ns", "us", "ms", "s"])
}

fn size(bytes: f64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB"])
}

fn scaled(value: f64, base: f64, units: &[&str]) -> String {
    let power = (value.max(1.0).log(base) as usize).min(units.len() - 1);
    let value = value / base.powi(power as i32);
    format!("{value:.*} {}", usize::from(value < 10.0), units[power])
}
