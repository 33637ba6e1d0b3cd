//! One `hivm` operation for each operation on tiles.

use dpia::npu::{Operand, Operation, Region, Space};
use rise::{Op, ScalarType};

use super::{Writer, type_name};

impl Writer<'_> {
    pub(super) fn tile(&mut self, operation: &Operation, inputs: &[Operand], output: &Region) {
        let mut operands: Vec<(String, String)> = inputs.iter().map(|input| self.operand(input)).collect();
        let regions: Vec<&Region> = inputs.iter().filter_map(as_region).collect();
        let is_repeated = |&dimension: &usize| {
            !output.extents[dimension].is(1) && regions.iter().any(|region| region.extents[dimension].is(1))
        };
        let repeated: Vec<usize> = (0..output.extents.len()).filter(is_repeated).collect();
        let (name, options): (String, String) = match operation {
            Operation::Move => (self.mover(regions[0], output).into(), String::new()),
            Operation::Broadcast if regions.is_empty() => ("vbrc".into(), String::new()),
            Operation::Broadcast if repeated.is_empty() => ("copy".into(), String::new()),
            Operation::Broadcast => ("vbrc".into(), format!(" broadcast_dims = {repeated:?}")),
            Operation::Vector(op) => {
                match vector_operation(*op, self.kernel.buffers[regions[0].buffer].element) {
                    (name, _) if !repeated.is_empty() => (name, format!(" broadcast = {repeated:?}")),
                    plain => plain,
                }
            }
            Operation::Select => ("vsel".into(), String::new()),
            Operation::Reduce { op, dimension } => {
                let kind = match op {
                    Op::Add => "sum".into(),
                    Op::Mul => "prod".into(),
                    _ => op.name(),
                };
                (format!("vreduce <{kind}>"), format!(" reduce_dims = [{dimension}]"))
            }
            Operation::Ramp { start, steps } => {
                let steps: Vec<String> = steps.iter().map(|step| self.nat(step)).collect();
                (format!("varange offset[{}] strides[{}]", self.nat(start), steps.join(", ")), String::new())
            }
            Operation::Product { is_transposed, step } => {
                let terms = &regions[0].extents[usize::from(!is_transposed[0])];
                operands.push((self.compare("eq", step), "i1".into()));
                operands.extend(
                    [&output.extents[0], terms, &output.extents[1]].map(|it| (self.nat(it), "index".into())),
                );
                let flags =
                    ["a_transpose", "b_transpose"].into_iter().zip(is_transposed).filter(|flag| *flag.1);
                let flags: Vec<&str> = flags.map(|flag| flag.0).collect();
                (
                    if flags.is_empty() {
                        "mmadL1".into()
                    } else {
                        format!("mmadL1 {{{}}}", flags.join(", "))
                    },
                    String::new(),
                )
            }
        };
        let (names, types): (Vec<String>, Vec<String>) = operands.into_iter().unzip();
        let inputs = if names.is_empty() {
            String::new()
        } else {
            format!(" ins({} : {})", names.join(", "), types.join(", "))
        };
        let (view, ty) = self.view(output);
        self.line(format!("hivm.hir.{name}{inputs} outs({view} : {ty}){options}"));
    }

    fn mover(&self, from: &Region, to: &Region) -> &'static str {
        match (self.kernel.space(from.buffer), self.kernel.space(to.buffer)) {
            (_, Space::Operands) => "nd2nz {dst_continuous}",
            (Space::Accumulator, _) => "fixpipe {enable_nz2nd}",
            (Space::Global, _) => "load",
            (_, Space::Global) => "store",
            _ => "copy",
        }
    }

    /// Its name and its type.
    fn operand(&mut self, operand: &Operand) -> (String, String) {
        match operand {
            Operand::Region(region) => self.view(region),
            Operand::Literal(value) => (self.literal(*value), type_name(value.ty())),
            Operand::Input(id) => (self.buffer(*id), self.buffer_type(*id)),
            Operand::Index(value) => {
                let index = self.nat(value);
                (self.value(format!("arith.index_cast {index} : index to i64")), "i64".into())
            }
        }
    }
}

fn as_region(operand: &Operand) -> Option<&Region> {
    if let Operand::Region(region) = operand { Some(region) } else { None }
}

/// The name, and what follows the operands.
fn vector_operation(op: Op, from: ScalarType) -> (String, String) {
    let cast = |rounding| ("vcast".into(), format!(" round_mode = <{rounding}>"));
    match op {
        Op::Cast(to) if from.is_float() && to.is_integer() => cast("trunc"),
        Op::Cast(to) if to.is_integer() && to.bytes() < from.bytes() => cast("truncwithoverflow"),
        Op::Cast(_) | Op::Round => cast("rint"),
        Op::Floor => cast("floor"),
        Op::Log => ("vln".into(), String::new()),
        _ if op.is_comparison() => ("vcmp".into(), format!(" compare_mode = <{}>", op.name())),
        _ => (format!("v{}", op.name().trim_start_matches("bit").to_lowercase()), String::new()),
    }
}
