//! How the primitives that look like functions are spelt.

use crate::{FragmentOp, Grouping, Nat, Node, Op, Prim, Reuse, Schedule, Step, Tail, Term};

/// Whether the term reads best as `xs |> stage`.
pub fn pipes(term: &Term) -> bool {
    use Prim::*;
    match term.as_prim() {
        Some((Map(_) | Reduce(_) | Scan(_) | Iterate(_) | While | ReduceByIndex, _)) => true,
        Some((
            Split(_) | Take(_) | Drop(_) | Slide { .. } | PadClamp(..) | PadConst(..) | AsVector(_),
            _,
        )) => true,
        Some((Join | Transpose | Reverse | Unzip | AsScalar, [xs])) => !matches!(xs.node(), Node::Var(_)),
        _ => false,
    }
}

/// The name, and the arguments that are part of the primitive.
pub fn spelling(prim: &Prim, size: &impl Fn(&Nat) -> String) -> (String, Vec<String>) {
    let grouped =
        |name: &str, grouping| format!("{name}{}", if grouping == Grouping::Left { "Seq" } else { "" });
    let (name, sizes): (&str, &[&Nat]) = match prim {
        Prim::Op(op @ (Op::Cast(to) | Op::Bitcast(to))) => return (op.name(), vec![to.to_string()]),
        Prim::Op(op) => return (op.name(), Vec::new()),
        Prim::Reduce(grouping) => return (grouped("reduce", *grouping), Vec::new()),
        Prim::Scan(grouping) => return (grouped("scan", *grouping), Vec::new()),
        Prim::Fold(each, grouping) => return (grouped("fold", *grouping), vec![schedule(each)]),
        Prim::FoldAll(each, grouping) => return (grouped("foldAll", *grouping), vec![schedule(each)]),
        Prim::Nest(schedules, layout) => {
            let schedules: Vec<String> = schedules.iter().map(schedule).collect();
            let steps: Vec<String> = layout.steps().iter().map(|each| step(each, size)).collect();
            return ("nest".into(), [schedules, steps].map(|list| format!("[{}]", list.join(", "))).into());
        }
        Prim::ToMem(Some(space)) => return ("toMemIn".into(), vec![space.name().into()]),
        Prim::ToMem(None) => ("toMem", &[]),
        Prim::Map(None) => ("map", &[]),
        Prim::Map(Some(mode)) => (mode.map_name(), &[]),
        Prim::Fst => ("fst", &[]),
        Prim::Snd => ("snd", &[]),
        Prim::Update => ("update", &[]),
        Prim::ClampIdx(n) => ("clampIdx", &[n]),
        Prim::Generate(n) => ("generate", &[n]),
        Prim::Iterate(n) => ("iterate", &[n]),
        Prim::While => ("while", &[]),
        Prim::ReduceByIndex => ("reduceByIndex", &[]),
        Prim::Combine(laws) => (laws.name(), &[]),
        Prim::Zip => ("zip", &[]),
        Prim::Unzip => ("unzip", &[]),
        Prim::Split(n) => ("split", &[n]),
        Prim::Join => ("join", &[]),
        Prim::Transpose => ("transpose", &[]),
        Prim::Reverse => ("reverse", &[]),
        Prim::Take(n) => ("take", &[n]),
        Prim::Drop(n) => ("drop", &[n]),
        Prim::Concat => ("concat", &[]),
        Prim::Slide { size, step } => ("slide", &[size, step]),
        Prim::PadClamp(l, r) => ("padClamp", &[l, r]),
        Prim::PadConst(l, r) => ("padConst", &[l, r]),
        Prim::AsVector(n) => ("asVector", &[n]),
        Prim::AsScalar => ("asScalar", &[]),
        Prim::VectorFromScalar(n) => ("vectorFromScalar", &[n]),
        Prim::Window { slots, reuse: Reuse::Circular } => ("circularBuffer", &[slots]),
        Prim::Window { slots, reuse: Reuse::Rotate } => ("rotateValues", &[slots]),
        Prim::Fragment(op @ FragmentOp::Load(role)) => return (op.name().into(), vec![role.to_string()]),
        Prim::Fragment(op @ FragmentOp::Fill(rows, columns)) => (op.name(), &[rows, columns]),
        Prim::Fragment(op) => (op.name(), &[]),
        Prim::Stream => ("stream", &[]),
        Prim::Prefetch => ("prefetch", &[]),
        Prim::If | Prim::Let | Prim::Apply | Prim::Pair | Prim::Array | Prim::Table(_) | Prim::Index => {
            unreachable!("{prim:?} has syntax of its own")
        }
    };
    (name.into(), sizes.iter().copied().map(size).collect())
}

fn schedule(schedule: &Schedule) -> String {
    let mode = schedule.mode.name();
    if schedule.tail == Tail::Peel { format!("peel({mode})") } else { mode.into() }
}

fn step(step: &Step, size: &impl Fn(&Nat) -> String) -> String {
    match step {
        Step::Permute(order) => {
            format!("permute({})", order.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
        }
        Step::Overlap { dim, extent } => format!("overlap({dim}, {})", size(extent)),
        Step::Merge { dim, extent } => format!("merge({dim}, {})", size(extent)),
        Step::Split { dim, outer, inner } => format!("split({dim}, {}, {})", size(outer), size(inner)),
    }
}
