//! Parameters whose memory receives part of the result.

use crate::{Program, Type};

/// An `inout` parameter. It decides where a component of the result goes, and nothing about its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InOut {
    /// Its position in [`Program::params`].
    pub param: usize,
    /// Whether the source mentions its old value. Rewriting leaves this alone, so that the ABI stays.
    pub is_read: bool,
}

/// The part of the result that is the new value of an `inout` parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    pub inout: InOut,
    /// The way to it from the result: 0 for `fst` and 1 for `snd`.
    pub fields: Vec<usize>,
}

impl Program {
    /// The program with the parameters at these rising positions `inout`, or why its result does not
    /// end in their new values.
    pub fn with_inout(self, params: &[usize]) -> Result<Self, String> {
        assert!(params.is_sorted_by(|a, b| a < b), "the positions rise");
        let inout = |&param: &usize| InOut { param, is_read: self.body.mentions(&self.params[param].symbol) };
        let program = Self { inout: params.iter().map(inout).collect(), ..self };
        let mut declared = params.iter().map(|&param| &program.params[param]);
        if let Some(param) = declared.find(|param| param.ty.leaves().iter().any(|leaf| leaf.bound.is_some()))
        {
            return Err(format!("the `inout` parameter `{}` holds an `Idx`", param.label()));
        }
        program.components().map(|_| program)
    }

    /// Where the result has the new value of each `inout` parameter.
    pub fn components(&self) -> Result<Vec<Component>, String> {
        let types = self.inout.iter().rev().map(|each| self.params[each.param].ty.clone());
        let Some(tail) = types.reduce(|rest, ty| Type::tuple(ty, rest)) else { return Ok(Vec::new()) };
        let (result, facts) = (self.body.ty(), self.facts());
        let mut suffixes = std::iter::successors(Some(result), |ty| Some(ty.as_tuple()?.1));
        let Some(skipped) = suffixes.position(|ty| ty.equals(&tail, &facts)) else {
            return Err(format!("the result {result} does not end in {tail}, as the `inout` parameters ask"));
        };
        let component = |(position, &inout): (usize, &InOut)| {
            let mut fields = vec![1; skipped + position];
            fields.extend((position + 1 < self.inout.len()).then_some(0));
            Component { inout, fields }
        };
        Ok(self.inout.iter().enumerate().map(component).collect())
    }
}
