//! What the operations on tiles compute.

use dpia::npu::Space::{self, Accumulator, Global, Operands, Unified};
use rise::{Op, Scalar, ScalarType};

use super::memory::View;
use super::text::Line;
use super::{Machine, Outcome, Value};

/// The elements of an input, row by row. A scalar has no dimension.
struct Input {
    values: Vec<Scalar>,
    extents: Vec<i64>,
}

impl Machine<'_> {
    pub(super) fn on_memory(&mut self, core: usize, line: &Line) -> Outcome<Option<Value>> {
        let name = line.name.trim_start_matches("hivm.hir.");
        if name == "pipe_barrier" {
            self.memories.barrier(core, line.after("PIPE_", '>').ok_or("the pipe is missing")?);
            return Ok(None);
        } else if name == "memref.load" {
            let view = self.view(core, line, 0)?;
            let value =
                self.memories.read(core, "S", &view)?.get(self.integer(core, line, 1)? as usize).copied();
            self.memories.issue(core, "S", &[view], None)?;
            return Ok(Some(Value::Number(value.ok_or("the index is out of range")?)));
        }
        let (pipe, from, to) = route(name);
        let last = line.operands.len().saturating_sub(1);
        let (output, mut views, mut inputs) = (self.view(core, line, last)?, Vec::new(), Vec::new());
        for position in 0..last {
            inputs.push(match self.value(core, line, position)?.clone() {
                Value::Number(value) => Input { values: vec![value], extents: Vec::new() },
                Value::View(view) => {
                    views.push(view.clone());
                    Input { values: self.memories.read(core, pipe, &view)?, extents: view.extents }
                }
            });
        }
        if output.space != to || views.iter().any(|view| view.space != from) {
            return Err(format!("it goes from {} to {}", from.name(), to.name()));
        }
        let values = match (name, &inputs[..]) {
            ("mmadL1", [left, right, is_first, sizes @ ..]) => {
                let old = (!is_first.values[0].is_true())
                    .then(|| self.memories.read(core, pipe, &output))
                    .transpose()?;
                product(line, [left, right], sizes, old, &output)?
            }
            ("vreduce", [input]) => reduce(line, input, &output)?,
            ("varange", [start, steps @ ..]) => {
                let number = |input: &Input| input.values[0].to_integer();
                let at = |point: Vec<i64>| {
                    point.iter().zip(steps).map(|(&at, step)| i128::from(at) * number(step)).sum::<i128>()
                };
                points(&output.extents)
                    .map(|point| Scalar::from_integer(output.element, number(start) + at(point)))
                    .collect()
            }
            _ => self.element_by_element(core, line, &inputs, &output)?,
        };
        self.memories.write(core, pipe, &output, &values)?;
        self.memories.issue(core, pipe, &views, Some(&output)).map(|()| None)
    }

    fn element_by_element(
        &self,
        core: usize,
        line: &Line,
        inputs: &[Input],
        output: &View,
    ) -> Outcome<Vec<Scalar>> {
        let key =
            ["broadcast = [", "broadcast_dims = ["].into_iter().find(|key| line.after(key, ']').is_some());
        let repeated = key.map_or(Ok(Vec::new()), |key| self.list(core, line, key))?;
        let fits = |(dimension, (own, wanted)): (i64, (&i64, &i64))| {
            own == wanted || (*own == 1 && repeated.contains(&dimension))
        };
        if let Some(input) =
            inputs.iter().find(|input| !(0..).zip(input.extents.iter().zip(&output.extents)).all(fits))
        {
            return Err(format!(
                "an input of shape {:?} does not fit the output's, {:?}",
                input.extents, output.extents
            ));
        }
        let (name, first) =
            (line.name.trim_start_matches("hivm.hir."), inputs.first().ok_or("there is no input")?);
        let op = operator(name, line, first.values[0].ty(), output.element);
        let compute = |point: Vec<i64>| {
            let operands: Vec<Scalar> = inputs.iter().map(|input| input.at(&point)).collect();
            match (name, op, &operands[..]) {
                ("load" | "store" | "copy" | "nd2nz" | "fixpipe" | "vbrc", _, &[x]) => Ok(x),
                ("vsel", _, &[mask, x, y]) => Ok(if mask.is_true() { x } else { y }),
                (_, Some(op), _) if op.arity() == operands.len() => Ok(op.apply(&operands)),
                _ => Err("the simulator does not know this form".to_owned()),
            }
        };
        points(&output.extents).map(compute).collect()
    }
}

impl Input {
    /// A dimension of extent one is repeated.
    fn at(&self, point: &[i64]) -> Scalar {
        self.values[self
            .extents
            .iter()
            .zip(point)
            .fold(0, |position, (extent, at)| position * extent + at % extent) as usize]
    }
}

/// The pipe of an operation, and the spaces of its inputs and its output.
fn route(name: &str) -> (&'static str, Space, Space) {
    match name {
        "load" => ("MTE2", Global, Unified),
        "store" => ("MTE3", Unified, Global),
        "nd2nz" => ("MTE2", Global, Operands),
        "mmadL1" => ("M", Operands, Accumulator),
        "fixpipe" => ("FIX", Accumulator, Global),
        _ => ("V", Unified, Unified),
    }
}

fn operator(name: &str, line: &Line, from: ScalarType, to: ScalarType) -> Option<Op> {
    let named = |name: &str| Op::PLAIN.into_iter().find(|op| op.name() == name);
    match name {
        "vcmp" => named(line.after("compare_mode = <", '>')?),
        "vcast" => match line.after("round_mode = <", '>')? {
            "floor" if from == to => Some(Op::Floor),
            "rint" if from == to => Some(Op::Round),
            "trunc" if from.is_float() && to.is_integer() => Some(Op::Cast(to)),
            "truncwithoverflow" if from.is_integer() => Some(Op::Cast(to)),
            "rint" if to.is_float() || (!from.is_float() && from.bytes() < to.bytes()) => Some(Op::Cast(to)),
            _ => None,
        },
        "vln" => Some(Op::Log),
        "vand" => Some(Op::BitAnd),
        "vor" => Some(Op::BitOr),
        "vxor" => Some(Op::BitXor),
        _ => named(name.strip_prefix('v')?),
    }
}

fn reduce(line: &Line, input: &Input, output: &View) -> Outcome<Vec<Scalar>> {
    let kinds = [("sum", Op::Add), ("prod", Op::Mul), ("min", Op::Min), ("max", Op::Max)];
    let (_, op) = kinds.into_iter().find(|(kind, _)| line.has(kind)).ok_or("the reduction is unknown")?;
    let dimension =
        line.after("reduce_dims = [", ']').and_then(|text| text.parse::<usize>().ok()).unwrap_or(usize::MAX);
    let mut expected = input.extents.clone();
    let count = std::mem::replace(expected.get_mut(dimension).ok_or("the dimension is missing")?, 1);
    if expected != output.extents {
        return Err(format!("the output's shape is {:?}, not {expected:?}", output.extents));
    }
    let total = |mut point: Vec<i64>| {
        let each = (0..count).map(|at| {
            point[dimension] = at;
            input.at(&point)
        });
        each.reduce(|total, next| op.apply(&[total, next]))
    };
    Ok(points(&output.extents).filter_map(total).collect())
}

fn product(
    line: &Line,
    [left, right]: [&Input; 2],
    sizes: &[Input],
    old: Option<Vec<Scalar>>,
    output: &View,
) -> Outcome<Vec<Scalar>> {
    let [m, k, n] = sizes.iter().map(|size| size.values[0].to_integer() as i64).collect::<Vec<_>>()[..]
    else {
        return Err("it takes three sizes".into());
    };
    let (flips_left, flips_right) = (line.has("a_transpose"), line.has("b_transpose"));
    let pair = |flips, x, y| if flips { [y, x] } else { [x, y] };
    if left.extents != pair(flips_left, m, k)
        || right.extents != pair(flips_right, k, n)
        || output.extents != [m, n]
    {
        return Err(format!("the operands are not {m} x {k} and {k} x {n}"));
    }
    let element = |(position, point): (usize, Vec<i64>)| {
        (0..k).fold(old.as_ref().map_or(Scalar::zero(output.element), |old| old[position]), |sum, at| {
            let factors =
                [left.at(&pair(flips_left, point[0], at)), right.at(&pair(flips_right, at, point[1]))];
            Op::Add.apply(&[sum, Op::Mul.apply(&factors.map(|factor| factor.cast(output.element)))])
        })
    };
    Ok(points(&output.extents).enumerate().map(element).collect())
}

/// Every position in a box, row by row.
fn points(extents: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..extents.iter().product()).map(move |mut position: i64| {
        let mut point = extents.to_vec();
        for (at, extent) in point.iter_mut().zip(extents).rev() {
            (*at, position) = (position % extent, position / extent);
        }
        point
    })
}
