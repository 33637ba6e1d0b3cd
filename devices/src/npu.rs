//! A simulator for the text of an NPU kernel, as far as the compiler uses the `hivm` dialect.
//!
//! It computes what the operations are documented to, with the interpreter's arithmetic. An access out of
//! bounds, a buffer that overflows, a missing barrier and a race between cores are errors.

mod memory;
mod operations;
mod text;

use std::collections::HashMap;
use std::ffi::c_void;
use std::slice;

use dpia::flat::{Buffer, Storage};
use dpia::npu::Kernel;
use rise::{Nat, NatOp, Scalar, Symbol};

use crate::{Error, Loaded, Result, Run};
use memory::{Memories, View};
use text::{Line, Module};

/// Few counts of tiles are a multiple of it.
const CORES: usize = 3;

/// What went wrong, without its line.
type Outcome<T> = std::result::Result<T, String>;

pub struct Simulator {
    module: Module,
    arguments: Vec<Buffer>,
    sizes: Vec<Symbol>,
}

impl Simulator {
    /// `kernel` gives only the types of the arguments. What runs is `hivm`.
    pub fn new(hivm: &str, kernel: &Kernel) -> Result<Self> {
        let arguments =
            kernel.buffers.iter().filter(|buffer| buffer.storage.is_argument()).cloned().collect();
        Ok(Self {
            module: Module::parse(hivm).map_err(Error::Device)?,
            arguments,
            sizes: kernel.sizes.clone(),
        })
    }
}

impl Loaded for Simulator {
    unsafe fn session(
        &self,
        slots: &[*mut c_void],
        user: &mut dyn FnMut(&mut Run) -> Result<()>,
    ) -> Result<()> {
        let (pointers, sizes) = slots.split_at(self.arguments.len());
        // SAFETY: the last slots are the addresses of the sizes.
        let sizes: HashMap<&Symbol, i64> =
            self.sizes.iter().zip(sizes.iter().map(|slot| unsafe { slot.cast::<i64>().read() })).collect();
        let evaluate = |value: &Nat| value.evaluate(&|size| sizes.get(size).copied()).filter(|it| *it >= 0);
        let (mut memories, mut values, mut results) = (Memories::new(CORES), Vec::new(), Vec::new());
        for (buffer, &pointer) in self.arguments.iter().zip(pointers) {
            let length = evaluate(&buffer.bytes()).ok_or(Error::BadArguments)? as usize;
            let bytes = match length {
                0 => &[],
                // SAFETY: the caller vouches for this many bytes.
                _ => unsafe { slice::from_raw_parts(pointer.cast::<u8>(), length) },
            };
            let view = memories.global(buffer.element, bytes.to_vec());
            results.extend(
                matches!(buffer.storage, Storage::Output | Storage::InOut).then(|| (view.clone(), pointer)),
            );
            values.push(match buffer.storage {
                Storage::Input { by_value: true, .. } => Value::Number(memories.peek(&view, 0)),
                _ => Value::View(view),
            });
        }
        values.extend(self.sizes.iter().map(|size| Value::Number(sizes[size].into())));
        let names: HashMap<&str, Value> =
            self.module.parameters.iter().map(String::as_str).zip(values).collect();
        let mut machine =
            Machine { module: &self.module, memories, names: vec![names; CORES], shared: HashMap::new() };
        user(&mut || machine.together(&self.module.body))?;
        for (view, pointer) in results {
            let bytes = machine.memories.bytes(&view);
            // SAFETY: the slot is an output, and these bytes began as a copy of it.
            unsafe { pointer.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }
}

#[derive(Clone)]
enum Value {
    /// An `index` is an `i64`.
    Number(Scalar),
    View(View),
}

struct Machine<'m> {
    module: &'m Module,
    memories: Memories,
    /// The SSA values of each core.
    names: Vec<HashMap<&'m str, Value>>,
    /// The workspaces and tables, by the line that makes them.
    shared: HashMap<usize, View>,
}

impl<'m> Machine<'m> {
    /// Each core runs as far as the next `sync_block`. Control flow around one must be the same in all.
    fn together(&mut self, lines: &'m [Line]) -> Result<()> {
        for line in lines {
            if line.name == "hivm.hir.sync_block" {
                self.memories.meet().map_err(|cause| line.fault(cause))?;
            } else if line.meets {
                let paths = (0..CORES).map(|core| self.path(core, line)).collect::<Outcome<Vec<_>>>();
                let paths = paths.map_err(|cause| line.fault(cause))?;
                if paths.iter().any(|path| *path != paths[0]) {
                    return Err(line.fault("not every core reaches the `sync_block` inside".into()));
                }
                for &(block, index) in &paths[0] {
                    (0..CORES).for_each(|core| self.enter(core, line, index));
                    self.together(&line.blocks[block])?;
                }
            } else {
                (0..CORES).try_for_each(|core| self.alone(core, slice::from_ref(line)))?;
            }
        }
        Ok(())
    }

    fn alone(&mut self, core: usize, lines: &'m [Line]) -> Result<()> {
        for line in lines {
            if line.blocks.is_empty() {
                let value = self.operation(core, line).map_err(|cause| line.fault(cause))?;
                self.names[core].extend(line.result.as_deref().zip(value));
                continue;
            }
            for (block, index) in self.path(core, line).map_err(|cause| line.fault(cause))? {
                self.enter(core, line, index);
                self.alone(core, &line.blocks[block])?;
            }
        }
        Ok(())
    }

    /// The blocks that a loop or a branch runs, each with the loop's index.
    fn path(&self, core: usize, line: &Line) -> Outcome<Vec<(usize, i64)>> {
        let number = |position| self.integer(core, line, position);
        if line.name == "scf.if" {
            let block = usize::from(number(0)? == 0);
            return Ok(Vec::from_iter((block < line.blocks.len()).then_some((block, 0))));
        }
        Ok((number(1)?..number(2)?).step_by(number(3)?.max(1) as usize).map(|index| (0, index)).collect())
    }

    fn enter(&mut self, core: usize, line: &'m Line, index: i64) {
        if line.name == "scf.for" {
            self.names[core].insert(&line.operands[0], Value::Number(index.into()));
        }
    }

    fn operation(&mut self, core: usize, line: &Line) -> Outcome<Option<Value>> {
        let number = |position| self.integer(core, line, position);
        let integer = |value: i64| Value::Number(value.into());
        Ok(Some(match line.name.as_str() {
            "arith.constant" => Value::Number(line.constant()?),
            "arith.index_cast" => integer(number(0)?),
            "arith.addi" => integer(number(0)?.wrapping_add(number(1)?)),
            "arith.subi" => integer(number(0)?.wrapping_sub(number(1)?)),
            "arith.muli" => integer(number(0)?.wrapping_mul(number(1)?)),
            "arith.minsi" => integer(number(0)?.min(number(1)?)),
            "arith.maxsi" => integer(number(0)?.max(number(1)?)),
            "arith.floordivsi" => {
                let quotient = Nat::binary(NatOp::Div, &number(0)?.into(), &number(1)?.into()).as_constant();
                integer(quotient.filter(|_| number(1) != Ok(0)).ok_or("the division has no result")?)
            }
            "arith.cmpi" if line.has("sge") => integer((number(0)? >= number(1)?).into()),
            "arith.cmpi" if line.has("eq") => integer((number(0)? == number(1)?).into()),
            "arith.select" => integer(number(if number(0)? != 0 { 1 } else { 2 })?),
            "hivm.hir.get_block_idx" => integer(core as i64),
            "hivm.hir.get_block_num" => integer(CORES as i64),
            "hivm.hir.pointer_cast" => Value::View(self.memories.local(core, number(0)?, line.memref()?)?),
            "memref.get_global" | "memref_ext.alloc_workspace" => Value::View(self.shared(core, line)?),
            "memref.reinterpret_cast" => {
                let [offset, extents, strides] =
                    ["offset: [", "sizes: [", "strides: ["].map(|key| self.list(core, line, key));
                Value::View(self.view(core, line, 0)?.part(offset?.iter().sum(), extents?, strides?))
            }
            _ => return self.on_memory(core, line),
        }))
    }

    fn shared(&mut self, core: usize, line: &Line) -> Outcome<View> {
        if !self.shared.contains_key(&line.number) {
            let ty = line.memref()?;
            let bytes = match self.module.tables.iter().find(|(name, _)| line.has(name)) {
                Some((_, bytes)) => bytes.clone(),
                None => {
                    memory::unwritten(ty.length.map_or_else(|| self.integer(core, line, 0), Ok)?, ty.element)?
                }
            };
            self.shared.insert(line.number, self.memories.global(ty.element, bytes));
        }
        Ok(self.shared[&line.number].clone())
    }

    /// The numbers and names between `key` and the next `]`.
    fn list(&self, core: usize, line: &Line, key: &str) -> Outcome<Vec<i64>> {
        let item = |word: &str| match self.names[core].get(word) {
            Some(Value::Number(value)) => Ok(value.to_integer() as i64),
            _ => word.parse().map_err(|_| format!("`{word}` is not a number")),
        };
        line.after(key, ']').ok_or_else(|| format!("`{key}` is missing"))?.split(", ").map(item).collect()
    }

    fn value(&self, core: usize, line: &Line, position: usize) -> Outcome<&Value> {
        let name = line.operands.get(position).ok_or("an operand is missing")?;
        self.names[core].get(name.as_str()).ok_or_else(|| format!("{name} is not defined"))
    }

    fn integer(&self, core: usize, line: &Line, position: usize) -> Outcome<i64> {
        match self.value(core, line, position)? {
            Value::Number(value) => Ok(value.to_integer() as i64),
            Value::View(_) => Err("a memref stands for a number".into()),
        }
    }

    fn view(&self, core: usize, line: &Line, position: usize) -> Outcome<View> {
        match self.value(core, line, position)? {
            Value::View(view) => Ok(view.clone()),
            Value::Number(_) => Err("a number stands for a memref".into()),
        }
    }
}
