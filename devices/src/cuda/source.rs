//! A plan as C.

use dpia::flat::{Buffer, Storage};
use dpia::launch::{Argument, Plan, Step};
use rise::{Atom, Nat, NatOp, ScalarType, Symbol};

use super::MAX_GRID;
use crate::plan::{self, Role};

const RUNTIME: &str = include_str!("runtime.c");

/// What a library offers.
#[derive(Clone, Copy)]
pub enum Exports<'a> {
    /// The C ABI under this name, and the same with `_device` appended for device pointers and a stream.
    Entries(&'a str),
    /// What [`Program`](super::Program) needs.
    Session,
}

/// A C file that carries out `plan` with the kernels in `ptx`.
pub fn source(plan: &Plan, ptx: &str, exports: Exports) -> String {
    let host = Host { plan, roles: plan::roles(plan), variables: plan::variables(plan) };
    let names: String = plan.launches.iter().map(|launch| format!("\"{}\", ", launch.name)).collect();
    // C has no empty arrays.
    let [buffers, values, kernels] =
        [plan.buffers.len(), host.variables.len(), plan.launches.len()].map(|n| n.max(1));
    format!(
        "enum {{ RISEC_BUFFERS = {buffers}, RISEC_VALUES = {values}, RISEC_KERNELS = {kernels} }};
static const long long risec_max_grid[] = {{{}}};
static const char *const risec_kernel_names[] = {{{names}0}};
static const char risec_ptx[] = {};
{RUNTIME}
static void risec_describe(risec_call *c, void *const *slots) {{\n{}}}
static void risec_check_inputs(risec_call *c) {{\n{}}}
static void risec_steps(risec_call *c) {{\n{}}}
{}",
        list(MAX_GRID),
        literal(ptx.as_bytes()),
        host.describe(),
        host.check_inputs(),
        host.steps(&plan.steps),
        host.exports(exports),
    )
}

struct Host<'a> {
    plan: &'a Plan,
    roles: Vec<Role>,
    variables: Vec<Symbol>,
}

impl Host<'_> {
    fn describe(&self) -> String {
        let first_size = plan::argument_count(self.plan);
        let sizes = (0..self.plan.sizes.len()).map(|at| {
            format!("risec_require(c, c->values[{at}] = *(int64_t *)slots[{}]);\n", first_size + at)
        });
        let conditions =
            self.plan.conditions.iter().map(|it| format!("risec_require(c, {});\n", self.nat(it)));
        let buffers = self
            .plan
            .buffers
            .iter()
            .zip(&self.roles)
            .enumerate()
            .filter(|(_, (_, role))| **role != Role::Absent);
        let buffers = buffers.map(|(id, (buffer, &role))| {
            let flags = [
                (role.is_on_device(), "RISEC_RESIDENT"),
                (role.is_uploaded(), "RISEC_UPLOADED"),
                (role.is_downloaded(), "RISEC_DOWNLOADED"),
                (role == Role::Constant || buffer.is_by_value(), "RISEC_ALWAYS_ON_HOST"),
            ];
            let flags: Vec<&str> = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
            let source = match role {
                Role::Constant => format!("(void *){}", literal(plan::constant_bytes(self.plan, id))),
                Role::Temporary => "NULL".into(),
                _ => format!("slots[{id}]"),
            };
            let bytes = self.nat(&buffer.bytes());
            format!(
                "c->buffers[{id}] = (risec_buffer){{{}, {source}, risec_max({bytes}, 0)}};\n",
                flags.join(" | ")
            )
        });
        sizes.chain(conditions).chain(buffers).collect()
    }

    fn check_inputs(&self) -> String {
        let check = |(id, buffer): (usize, &Buffer)| match &buffer.storage {
            Storage::Input { bound: Some(bound), .. } => {
                Some(format!("risec_check_indices(c, {id}, {});\n", self.nat(bound)))
            }
            _ => None,
        };
        self.plan.buffers.iter().enumerate().filter_map(check).collect()
    }

    fn steps(&self, steps: &[Step]) -> String {
        steps.iter().map(|step| self.step(step)).collect()
    }

    fn step(&self, step: &Step) -> String {
        match step {
            Step::Launch(position) => {
                let launch = &self.plan.launches[*position];
                let arguments = launch.arguments.iter().map(|argument| match argument {
                    Argument::Buffer(id) => format!("c->buffers[{id}].address"),
                    Argument::Scalar(id) => format!("risec_scalar(c, {id})"),
                    Argument::Integer(value) => self.nat(value),
                });
                format!(
                    "risec_launch(c, {position}, (int64_t[]){{{}}}, (unsigned[]){{{}}}, (uint64_t[]){{{}}}, {});\n",
                    list(launch.grid.iter().map(|count| self.nat(count))),
                    list(launch.threads),
                    list(arguments.chain(["0, 0, 0".into()])),
                    launch.arguments.len() + 3,
                )
            }
            Step::Read { name, buffer, offset } => {
                let element = self.plan.buffers[*buffer].element;
                let (ty, test) = if element == ScalarType::Bool {
                    ("uint8_t".into(), " != 0")
                } else {
                    (c_type(element), "")
                };
                let place = format!("c->buffers[{buffer}].address + {} * sizeof read", self.nat(offset));
                format!(
                    "{{ {ty} read = 0; risec_fetch(c, &read, {place}, sizeof read); {} = read{test}; }}\n",
                    self.variable(name)
                )
            }
            Step::For { index, start, end, body } => {
                let (index, start, end) = (self.variable(index), self.nat(start), self.nat(end));
                format!(
                    "for ({index} = {start}; !c->status && {index} < {end}; {index}++) {{\n{}}}\n",
                    self.steps(body)
                )
            }
            Step::If { condition, then, otherwise } => {
                format!(
                    "if ({} >= 0) {{\n{}}} else {{\n{}}}\n",
                    self.nat(condition),
                    self.steps(then),
                    self.steps(otherwise)
                )
            }
            Step::While { head, condition, body } => {
                let (head, condition, body) = (self.steps(head), self.nat(condition), self.steps(body));
                format!("for (;;) {{\n{head}if (c->status || {condition} < 0) break;\n{body}}}\n")
            }
        }
    }

    fn exports(&self, exports: Exports) -> String {
        let Exports::Entries(symbol) = exports else {
            return "int32_t risec_session(void *const *slots, risec_user *user, void *state) {
return risec_invoke(slots, false, NULL, user, state);\n}\n"
                .into();
        };
        let buffers = self.plan.buffers[..plan::argument_count(self.plan)].iter();
        let by_value = buffers.map(|buffer| buffer.is_by_value().then(|| c_type(buffer.element)));
        let by_value: Vec<_> =
            by_value.chain(self.plan.sizes.iter().map(|_| Some("int64_t".into()))).collect();
        let each = || by_value.iter().enumerate();
        let parameters = list(each().map(|(at, ty)| format!("{} p{at}", ty.as_deref().unwrap_or("void *"))));
        let slots = list(each().map(|(at, ty)| format!("{}p{at}", if ty.is_some() { "&" } else { "" })));
        // An assembler name can be anything, even what a header declares.
        let entry = |name: &str, symbol: &str, more: &str, place: &str| {
            format!(
                "int32_t {name}({parameters}{more}) __asm__(\"{symbol}\");
int32_t {name}({parameters}{more}) {{ return risec_invoke((void *[]){{{slots}}}, {place}, NULL, NULL); }}\n"
            )
        };
        entry("risec_on_host", symbol, "", "false, NULL")
            + &entry("risec_on_device", &format!("{symbol}_device"), ", void *stream", "true, stream")
    }

    fn nat(&self, value: &Nat) -> String {
        let terms = value.summands().iter().map(|summand| {
            let coefficient = match i64::try_from(summand.coefficient) {
                Ok(1) if !summand.factors.is_empty() => None,
                Ok(small) => Some(format!("(int64_t){}ull", small as u64)),
                Err(_) => Some("risec_add(c, INT64_MAX, 1)".into()),
            };
            let factors = coefficient.into_iter().chain(summand.factors.iter().map(|atom| self.atom(atom)));
            factors.reduce(|x, y| format!("risec_mul(c, {x}, {y})")).unwrap_or_default()
        });
        terms.reduce(|x, y| format!("risec_add(c, {x}, {y})")).unwrap_or_else(|| "0".into())
    }

    fn atom(&self, atom: &Atom) -> String {
        let (op, x, y) = match atom {
            Atom::Var(name) => return self.variable(name),
            Atom::Binary(op, x, y) => (op, self.nat(x), self.nat(y)),
        };
        match op {
            NatOp::Div => format!("risec_div(c, {x}, {y})"),
            NatOp::Mod => format!("risec_mod({x}, {y})"),
            NatOp::Min => format!("risec_min({x}, {y})"),
            NatOp::Max => format!("risec_max({x}, {y})"),
        }
    }

    fn variable(&self, name: &Symbol) -> String {
        let position = self.variables.iter().position(|known| known == name);
        format!("c->values[{}]", position.expect("a plan binds every name that it uses"))
    }
}

fn c_type(element: ScalarType) -> String {
    match element {
        ScalarType::F32 => "float".into(),
        ScalarType::F64 => "double".into(),
        _ => format!("{}int{}_t", if element.is_signed_integer() { "" } else { "u" }, 8 * element.bytes()),
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn literal(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'\n' => text.push_str("\\n\"\n\""),
            b' '..=b'~' if !b"\"\\?".contains(&byte) => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}
