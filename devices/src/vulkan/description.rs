//! The launch description: a plan as JSON, for those who run the kernels from their own Vulkan code.

use dpia::flat::Storage;
use dpia::launch::{Argument, Launch, Plan, Step};
use rise::{Atom, Nat, NatOp, Symbol};
use serde_json::{Value, json};

use super::Shaders;
use crate::plan::{self, Role};

/// It changes whenever a reader of the old form could misread the new.
const VERSION: u32 = 1;

pub fn description(plan: &Plan, shaders: Shaders) -> String {
    let writer = Writer { plan, roles: plan::roles(plan), variables: plan::variables(plan) };
    let kernels =
        plan.launches.iter().zip(shaders.local_bytes).map(|(launch, &bytes)| writer.kernel(launch, bytes));
    let description = json!({
        "format": "risec-vulkan",
        "version": VERSION,
        "features": shaders.features,
        "sizes": plan.sizes.iter().map(|size| writer.name(size)).collect::<Value>(),
        "conditions": plan.conditions.iter().map(|condition| writer.nat(condition)).collect::<Value>(),
        "buffers": (0..plan.buffers.len()).filter_map(|id| writer.buffer(id)).collect::<Value>(),
        "kernels": kernels.collect::<Value>(),
        "steps": writer.steps(&plan.steps),
    });
    format!("{description:#}\n")
}

struct Writer<'a> {
    plan: &'a Plan,
    roles: Vec<Role>,
    variables: Vec<Symbol>,
}

impl Writer<'_> {
    fn buffer(&self, id: usize) -> Option<Value> {
        let (buffer, role) = (&self.plan.buffers[id], self.roles[id]);
        let mut entry = json!({
            "name": buffer.name,
            "role": (role != Role::Absent).then(|| format!("{role:?}").to_lowercase())?,
            "element": buffer.element.to_string(),
            "length": self.nat(&buffer.length),
        });
        match &buffer.storage {
            Storage::Input { bound: Some(bound), .. } => entry["bound"] = self.nat(bound),
            Storage::Constant(_) => {
                let digits = plan::constant_bytes(self.plan, id).iter().map(|byte| format!("{byte:02x}"));
                entry["hex"] = digits.collect::<String>().into();
            }
            _ => {}
        }
        Some(entry)
    }

    fn kernel(&self, launch: &Launch, local_bytes: u64) -> Value {
        let (mut bindings, mut constants) = (Vec::new(), Vec::new());
        for argument in &launch.arguments {
            match argument {
                Argument::Buffer(id) => bindings.push(self.position(*id)),
                Argument::Scalar(id) => constants.push(json!({ "scalar": self.position(*id) })),
                Argument::Integer(value) => constants.push(json!({ "integer": self.nat(value) })),
            }
        }
        json!({
            "entry": launch.name,
            "bindings": bindings,
            "constants": constants,
            "grid": launch.grid.each_ref().map(|count| self.nat(count)),
            "threads": launch.threads,
            "local_bytes": local_bytes,
        })
    }

    fn steps(&self, steps: &[Step]) -> Value {
        let step = |step: &Step| match step {
            Step::Launch(position) => json!({ "launch": position }),
            Step::Read { name, buffer, offset } => {
                json!({ "read": self.name(name), "buffer": self.position(*buffer), "offset": self.nat(offset) })
            }
            Step::For { index, start, end, body } => {
                json!({ "for": self.name(index), "start": self.nat(start), "end": self.nat(end), "body": self.steps(body) })
            }
            Step::If { condition, then, otherwise } => {
                json!({ "if": self.nat(condition), "then": self.steps(then), "else": self.steps(otherwise) })
            }
            Step::While { head, condition, body } => {
                json!({ "while": self.nat(condition), "head": self.steps(head), "body": self.steps(body) })
            }
        };
        steps.iter().map(step).collect()
    }

    fn nat(&self, value: &Nat) -> Value {
        let terms = value.summands().iter().map(|summand| {
            let is_implied = summand.coefficient == 1 && !summand.factors.is_empty();
            let coefficient = serde_json::Number::from_i128(summand.coefficient);
            let coefficient = coefficient.map_or_else(|| json!(summand.coefficient as f64), Value::Number);
            let factors = summand.factors.iter().map(|atom| self.atom(atom));
            (!is_implied).then_some(coefficient).into_iter().chain(factors).reduce(|x, y| json!(["*", x, y]))
        });
        terms.flatten().reduce(|x, y| json!(["+", x, y])).unwrap_or_else(|| 0.into())
    }

    fn atom(&self, atom: &Atom) -> Value {
        let (op, x, y) = match atom {
            Atom::Var(name) => return self.name(name).into(),
            Atom::Binary(op, x, y) => (op, self.nat(x), self.nat(y)),
        };
        let operator = match op {
            NatOp::Div => "/",
            NatOp::Mod => "%",
            NatOp::Min => "min",
            NatOp::Max => "max",
        };
        json!([operator, x, y])
    }

    /// A size keeps its label. Other labels need not be unique.
    fn name(&self, symbol: &Symbol) -> String {
        let position = self.variables.iter().position(|known| known == symbol);
        match position.expect("a plan binds every name that it uses") {
            size if size < self.plan.sizes.len() => symbol.label().into(),
            other => format!("{}#{other}", symbol.label()),
        }
    }

    /// Where a buffer stands among those that are listed.
    fn position(&self, id: usize) -> usize {
        self.roles[..id].iter().filter(|role| **role != Role::Absent).count()
    }
}
