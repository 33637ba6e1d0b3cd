//! A function that keeps another's signature, and calls a kernel for its work.
//!
//! A kernel takes flat, dense arrays that do not overlap, and refuses sizes that do not fit before it writes. So an
//! array with strides, or with elements that a kernel stores differently, goes through a copy. Where memrefs overlap
//! or the kernel refuses, the original body runs.

use rise::{Leaf, Nat, Program, ScalarType};

use super::buffers::{Buffer, Operand, element_of};
use super::{Exported, Exporter, Value};
use crate::entry::sources_of_sizes;
use crate::text::{list, quoted};

/// Writes what runs in place of the kernel, and gives its results.
type FallBack<'f> = &'f dyn Fn(&mut Exporter) -> Vec<String>;

/// What is needed to write the call.
pub(super) struct Call<'a> {
    /// Imported from the function, with one parameter for each argument.
    pub program: &'a Program,
    /// The function's types, as MLIR prints them.
    pub parameters: Vec<String>,
    pub results: Vec<String>,
    /// Whether each argument is declared not to overlap another.
    pub are_distinct: Vec<bool>,
    pub kernel: String,
    pub original: String,
}

impl Call<'_> {
    /// Whether there are valid arguments that the kernel must not get.
    pub fn needs_original(&self) -> bool {
        let (program, is_memref) = (self.program, |at: &usize| self.parameters[*at].starts_with("memref"));
        let open_lengths: usize = self.parameters.iter().map(|ty| ty.matches("?x").count()).sum();
        let has_memrefs = (0..self.parameters.len()).any(|at| is_memref(&at));
        !program.conditions.is_empty()
            || has_memrefs && open_lengths > program.sizes.len()
            || !self.may_overlap().is_empty()
            || program.inout.iter().any(|each| self.parameters[each.param].contains("strided"))
    }

    /// The pairs of memrefs of which one is written.
    fn may_overlap(&self) -> Vec<[usize; 2]> {
        let is_written = |at: usize| self.program.inout.iter().any(|each| each.param == at);
        let memrefs = || {
            (0..self.parameters.len())
                .filter(|at| self.parameters[*at].starts_with("memref") && !self.are_distinct[*at])
        };
        let pairs = memrefs().flat_map(|a| memrefs().filter(move |b| a < *b).map(move |b| [a, b]));
        pairs.filter(|[a, b]| is_written(*a) || is_written(*b)).collect()
    }

    /// A module with the function, called `caller`, after declarations of those that it calls.
    pub fn module(&self) -> Exported<String> {
        let mut e = Exporter::new(rise::FloatMode::Strict, rise::Facts::default());
        let leaves = self.program.params.iter().flat_map(|param| param.ty.leaves());
        let operand = |(ty, leaf): (&String, Leaf)| Operand { name: e.code.fresh(), ty: ty.clone(), leaf };
        let arguments: Vec<Operand> = self.parameters.iter().zip(leaves).map(operand).collect();
        let lengths: Vec<Vec<Nat>> = arguments.iter().map(|argument| e.measure(argument)).collect();
        for found in sources_of_sizes(self.program).0 {
            let size = e.nat(&((&lengths[found.input][found.dimension] - found.rest) / found.factor));
            e.indices.insert(found.size, size);
        }
        let types = list(&self.results, String::clone);
        let signature = format!("({}) -> ({types})", self.parameters.join(", "));
        let original = format!(
            "func.call @{}({}) : {signature}",
            quoted(&self.original),
            list(&arguments, |each| each.name.clone())
        );
        let fall_back = |e: &mut Exporter| e.results(&self.results, original.clone());

        let mut kernel = String::new();
        let results = if self.needs_original() {
            let fits = self.fits(&mut e, &arguments, &lengths);
            e.either(
                &fits.name,
                &self.results,
                &mut |e| self.call(e, &arguments, Some(&fall_back), &mut kernel),
                &mut |e| Ok(fall_back(e)),
            )?
        } else {
            self.call(&mut e, &arguments, None, &mut kernel)?
        };
        e.code.line(terminator("return", &results, &self.results));
        Ok(format!(
            "func.func private @{}{kernel}\nfunc.func private @{}{signature}\nfunc.func @caller({}) -> ({types}) {{\n{}}}",
            quoted(&self.kernel),
            quoted(&self.original),
            list(&arguments, |each| format!("{}: {}", each.name, each.ty)),
            e.code.finish()
        ))
    }

    /// Whether the lengths are as the program has them, and each written element has memory of its own.
    fn fits(&self, e: &mut Exporter, arguments: &[Operand], lengths: &[Vec<Nat>]) -> Value {
        let wanted = arguments.iter().flat_map(|argument| &argument.leaf.shape);
        let is_own = |e: &mut Exporter, a: &Nat, b: &Nat| e.nat(a) == e.nat(b);
        let mut gaps: Vec<Nat> = Vec::new();
        for (length, wanted) in lengths.iter().flatten().zip(wanted) {
            gaps.extend(
                [length - wanted, wanted - length].into_iter().filter(|_| !is_own(e, length, wanted)),
            );
        }
        let mut extents = Vec::new();
        for (at, (argument, lengths)) in arguments.iter().zip(lengths).enumerate() {
            let placed = argument.ty.starts_with("memref").then(|| e.placement(argument, lengths));
            if let Some((_, strides)) =
                placed.as_ref().filter(|_| self.program.inout.iter().any(|each| each.param == at))
            {
                let inner = strides
                    .iter()
                    .zip(lengths)
                    .skip(1)
                    .map(|(stride, length)| stride * length)
                    .chain([1.into()]);
                gaps.extend(
                    strides.iter().zip(inner).map(|(stride, inner)| stride - inner).filter(|gap| !gap.is(0)),
                );
            }
            extents.push(placed.map(|(bytes, _)| bytes));
        }
        let mut fits = e.guard(&gaps);
        for [a, b] in self
            .may_overlap()
            .into_iter()
            .filter_map(|[a, b]| Some([extents[a].as_ref()?, extents[b].as_ref()?]))
        {
            let (before, after) = (e.guard(&[&b[0] - &a[1]]), e.guard(&[&a[0] - &b[1]]));
            let apart = e.plain("arith.ori", &[&before, &after]);
            fits = e.plain("arith.andi", &[&fits, &apart]);
        }
        fits
    }

    /// Calls the kernel, whose type goes to `kernel`, and gives the function's results.
    fn call(
        &self,
        e: &mut Exporter,
        arguments: &[Operand],
        fall_back: Option<FallBack>,
        kernel: &mut String,
    ) -> Exported<Vec<String>> {
        let (mut inputs, mut unread, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for (at, argument) in arguments.iter().enumerate() {
            let inout = self.program.inout.iter().find(|each| each.param == at);
            let is_read = inout.is_none_or(|each| each.is_read);
            let buffer = e.input(argument, is_read);
            written.extend(inout.and(buffer.copy.clone()).map(|copy| (copy, argument.clone())));
            if is_read { &mut inputs } else { &mut unread }.push(buffer);
        }
        let leaves = self.program.body.ty().leaves();
        let outputs: Vec<Operand> =
            self.results.iter().zip(leaves).map(|(ty, leaf)| e.allocate(element_of(ty), leaf)).collect();
        let returned = outputs.iter().map(|output| e.input(output, false)).collect::<Vec<Buffer>>();
        written.extend(
            returned
                .iter()
                .zip(&outputs)
                .filter_map(|(buffer, output)| Some((buffer.copy.clone()?, output.clone()))),
        );
        let buffers: Vec<&Buffer> = inputs.iter().chain(&returned).chain(&unread).collect();
        let mut passed: Vec<(String, String)> =
            buffers.iter().map(|buffer| (buffer.name.clone(), buffer.ty.clone())).collect();
        passed
            .extend(self.program.sizes.iter().map(|size| (e.integer_of(&Nat::var(size)).name, "i64".into())));
        *kernel = format!("({}) -> i32", list(&passed, |(_, ty)| ty.clone()));
        let names = list(&passed, |(name, _)| name.clone());
        let status = e.code.value(format!("func.call @{}({names}) : {kernel}", quoted(&self.kernel)));
        let zero = e.integer(ScalarType::I32, 0);
        let is_done = e.code.value(format!("arith.cmpi eq, {status}, {} : i32", zero.name));

        let mut finish = |e: &mut Exporter| {
            written.iter().for_each(|(copy, operand)| e.copy(copy, operand));
            Ok(outputs.iter().zip(&self.results).map(|(output, ty)| e.output(output, ty)).collect())
        };
        let results = match fall_back {
            Some(fall_back) => e.either(&is_done, &self.results, &mut finish, &mut |e| {
                outputs.iter().for_each(|output| e.free(output));
                Ok(fall_back(e))
            })?,
            None => {
                e.code.line(format!("cf.assert {is_done}, \"there is not enough memory\""));
                finish(e)?
            }
        };
        buffers.iter().filter_map(|buffer| buffer.copy.as_ref()).for_each(|copy| e.free(copy));
        Ok(results)
    }
}

type Branch<'a> = &'a mut dyn FnMut(&mut Exporter) -> Exported<Vec<String>>;

impl Exporter {
    fn either(
        &mut self,
        test: &str,
        types: &[String],
        then: Branch,
        otherwise: Branch,
    ) -> Exported<Vec<String>> {
        let mut branch = |work: Branch| {
            let (text, values) = self.region(self.facts.clone(), work)?;
            Ok::<_, rise::Diagnostic>(text + &terminator("scf.yield", &values, types))
        };
        let (then, otherwise) = (branch(then)?, branch(otherwise)?);
        Ok(self.results(
            types,
            format!("scf.if {test} -> ({}) {{\n{then}\n}} else {{\n{otherwise}\n}}", types.join(", ")),
        ))
    }

    pub(super) fn results(&mut self, types: &[String], operation: String) -> Vec<String> {
        let names: Vec<String> = types.iter().map(|_| self.code.fresh()).collect();
        self.code.line(if names.is_empty() {
            operation
        } else {
            format!("{} = {operation}", names.join(", "))
        });
        names
    }
}

fn terminator(name: &str, values: &[String], types: &[String]) -> String {
    if values.is_empty() {
        name.into()
    } else {
        format!("{name} {} : {}", values.join(", "), types.join(", "))
    }
}
