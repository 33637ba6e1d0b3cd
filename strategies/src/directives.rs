//! The built-in directives: what each takes, and the rule that it runs.

use rewrite::schedule::Overhang;
use rewrite::{Context, Rewritten, schedule};
use rise::{AddressSpace, Dot, Level, Reuse, Term, Unit, Var};

use crate::Machine;
use crate::plan::Arguments;

pub(crate) struct Directive {
    pub name: &'static str,
    pub params: &'static [Param],
    pub rule: fn(&Call) -> Rewritten,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Param {
    Loop,
    /// The outermost loop of the term at hand. It takes no argument.
    Here,
    /// One or more.
    Loops,
    Stage,
    Array,
    Number,
    /// One or more.
    Numbers,
    Word(&'static [&'static str]),
}

pub(crate) struct Call<'a> {
    pub term: &'a Term,
    pub arguments: &'a Arguments,
    pub inputs: &'a [Var],
    pub context: &'a Context,
    pub machine: &'a Machine,
}

use Param::{Array, Here, Loop, Loops, Number, Numbers, Stage, Word};

pub(crate) static DIRECTIVES: &[Directive] = &[
    Directive { name: "split", params: &[Loop, Number], rule: split },
    Directive { name: "split", params: &[Here, Number], rule: split },
    Directive {
        name: "split",
        params: &[Loop, Number, Word(&["mask", "peel", "shift", "pad"])],
        rule: split,
    },
    Directive {
        name: "fuse",
        params: &[Loop, Loop],
        rule: |c| schedule::fuse(c.term, c.name(0), c.name(1), c.context),
    },
    Directive {
        name: "reorder",
        params: &[Loops],
        rule: |c| schedule::reorder(c.term, &c.names(), c.context),
    },
    Directive { name: "sink", params: &[Loop], rule: |c| c.on_name(schedule::sink) },
    Directive { name: "parallel", params: &[Loop], rule: |c| c.on_name(schedule::parallel) },
    Directive { name: "parallel", params: &[Here], rule: |c| c.on_name(schedule::parallel) },
    Directive { name: "vectorize", params: &[Loop], rule: |c| c.on_name(schedule::vectorize) },
    Directive { name: "vectorize", params: &[Here], rule: |c| c.on_name(schedule::vectorize) },
    Directive { name: "unroll", params: &[Loop], rule: |c| c.on_name(schedule::unroll) },
    Directive { name: "unroll", params: &[Here], rule: |c| c.on_name(schedule::unroll) },
    Directive { name: "bind", params: &[Loop, Word(&["grid", "workgroup", "warp", "thread"])], rule: bind },
    Directive { name: "storeIn", params: &[Stage, Word(&["global", "local", "private"])], rule: store_in },
    Directive { name: "pipeline", params: &[Stage], rule: |c| c.on_name(schedule::pipeline) },
    Directive {
        name: "onVectorUnit",
        params: &[Loop],
        rule: |c| schedule::on_unit(c.term, c.name(0), Unit::Vector, c.context),
    },
    Directive {
        name: "onMatrixUnit",
        params: &[Loop],
        rule: |c| schedule::on_unit(c.term, c.name(0), Unit::Matrix, c.context),
    },
    Directive { name: "rfactor", params: &[Loop], rule: |c| c.on_name(schedule::rfactor) },
    Directive {
        name: "selectByLane",
        params: &[Loop, Number],
        rule: |c| schedule::select_by_lane(c.term, c.name(0), c.arguments.numbers[0], c.context),
    },
    Directive {
        name: "blockScan",
        params: &[Loop, Number],
        rule: |c| schedule::block_scan(c.term, c.name(0), c.arguments.numbers[0], c.context),
    },
    Directive { name: "tensorize", params: &[Loop], rule: tensorize_fold },
    Directive { name: "tensorize", params: &[Loop, Word(&["i8", "i16", "bf16"])], rule: tensorize_fold },
    Directive {
        name: "tensorize",
        params: &[Loop, Loop, Loop],
        rule: |c| schedule::tensorize_nest(c.term, [0, 1, 2].map(|which| c.name(which)), c.context),
    },
    Directive { name: "cacheRead", params: &[Array], rule: cache_read },
    Directive { name: "cacheRead", params: &[Array, Loop], rule: cache_read },
    Directive { name: "cacheWrite", params: &[Loop], rule: |c| c.on_name(schedule::cache_write) },
    Directive { name: "inline", params: &[Stage], rule: |c| c.on_name(schedule::inline) },
    Directive {
        name: "computeAt",
        params: &[Stage, Loop],
        rule: |c| schedule::compute_at(c.term, c.name(0), c.name(1), c.context),
    },
    Directive {
        name: "storeInLoopOrder",
        params: &[Stage],
        rule: |c| c.on_name(schedule::store_in_loop_order),
    },
    Directive { name: "computeRoot", params: &[Stage], rule: |c| c.on_name(schedule::compute_root) },
    Directive { name: "computeApart", params: &[Loop], rule: |c| c.on_name(schedule::compute_apart) },
    Directive { name: "circularBuffer", params: &[Stage, Loop], rule: |c| slide(c, Reuse::Circular) },
    Directive { name: "rotateValues", params: &[Stage, Loop], rule: |c| slide(c, Reuse::Rotate) },
    Directive { name: "peelBorders", params: &[Loop], rule: |c| c.on_name(schedule::peel_borders) },
    Directive {
        name: "tileSteps",
        params: &[Loop, Numbers],
        rule: |c| schedule::tile_steps(c.term, c.name(0), &c.arguments.numbers, c.context),
    },
    Directive { name: "prefetch", params: &[Array, Loop, Number], rule: prefetch },
    Directive { name: "prefetch", params: &[Array, Loop, Loop, Number], rule: prefetch },
    Directive { name: "stream", params: &[], rule: |c| schedule::stream(c.term, None, c.context) },
    Directive {
        name: "stream",
        params: &[Stage],
        rule: |c| schedule::stream(c.term, Some(c.name(0)), c.context),
    },
];

impl Directive {
    /// How it is called, such as `split(LOOP, NUMBER)`.
    pub fn usage(&self) -> String {
        let param = |param: &Param| match param {
            Here => None,
            Loop => Some("LOOP".into()),
            Loops => Some("LOOP, ...".into()),
            Stage => Some("STAGE".into()),
            Array => Some("ARRAY".into()),
            Number => Some("NUMBER".into()),
            Numbers => Some("NUMBER, ...".into()),
            Word(words) => Some(words.join("|")),
        };
        let params: Vec<String> = self.params.iter().filter_map(param).collect();
        if params.is_empty() { self.name.into() } else { format!("{}({})", self.name, params.join(", ")) }
    }

    pub fn takes(&self, count: usize) -> bool {
        let fixed = self.params.iter().filter(|param| **param != Here).count();
        count == fixed || (count > fixed && matches!(self.params.last(), Some(Loops | Numbers)))
    }
}

impl Call<'_> {
    fn name(&self, which: usize) -> &str {
        &self.arguments.names[which].0
    }

    fn names(&self) -> Vec<&str> {
        self.arguments.names.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn on_name(&self, rule: fn(&Term, &str, &Context) -> Rewritten) -> Rewritten {
        rule(self.term, self.name(0), self.context)
    }
}

fn split(call: &Call) -> Rewritten {
    let tail = match call.arguments.word {
        Some("peel") => Overhang::Peel,
        Some("shift") => Overhang::Shift,
        Some("pad") => Overhang::Pad,
        _ => Overhang::Mask,
    };
    schedule::split(call.term, call.name(0), call.arguments.numbers[0], tail, call.context)
}

fn bind(call: &Call) -> Rewritten {
    let level = call.arguments.word.and_then(Level::named).expect("the word is a level");
    schedule::bind(call.term, call.name(0), level, call.context)
}

fn store_in(call: &Call) -> Rewritten {
    let space = call.arguments.word.and_then(AddressSpace::named).expect("the word is an address space");
    schedule::store_in(call.term, call.name(0), space, call.context)
}

fn tensorize_fold(call: &Call) -> Rewritten {
    let dots = match call.arguments.word {
        Some("i8") => vec![Dot::U8I8],
        Some("i16") => vec![Dot::I16],
        Some(_) => vec![Dot::BF16],
        None => call.machine.dots(),
    };
    schedule::tensorize_fold(call.term, call.name(0), &dots, call.context)
}

fn cache_read(call: &Call) -> Rewritten {
    schedule::cache_read(call.term, call.name(0), call.names().get(1).copied(), call.inputs, call.context)
}

fn slide(call: &Call, reuse: Reuse) -> Rewritten {
    schedule::slide_at(call.term, call.name(0), call.name(1), reuse, call.context)
}

fn prefetch(call: &Call) -> Rewritten {
    let loops = [call.name(1), call.name(call.arguments.names.len() - 1)];
    schedule::prefetch(call.term, call.name(0), loops, call.arguments.numbers[0], call.inputs, call.context)
}
