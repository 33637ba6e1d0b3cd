//! Constants: scalars, dense arrays, resources and globals.

use std::cell::OnceCell;
use std::collections::HashMap;

use melior::ir::attribute::FloatAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, AttributeLike, TypeLike, ValueLike};
use mlir_sys as sys;
use rewrite::imperative::Stmt;
use rise::{Nat, Scalar, ScalarType, Tensor, Term};

use super::Result;
use super::importer::{Importer, cell, tabulate};
use super::value::{Value, View};
use crate::ir::{self, Op, Operation};

/// The bytes of each `dense_resource`, by its name.
pub(super) type Resources = OnceCell<HashMap<String, Vec<u8>>>;

impl<'m> Importer<'m> {
    pub fn constant(&mut self, op: Op<'m>, _: &str, _: &[Value]) -> Result<Vec<Value>> {
        let (Ok(attribute), &[output]) = (op.attribute("value"), &op.outputs()[..]) else {
            return Err(self.unsupported(op));
        };
        if output.r#type().is_mem_ref() {
            let error = self.error(op, format!("`{}` of a memref is not supported", op.kind()));
            return Err(error.help("use a `memref.global`"));
        }
        let (shape, ty) = self.shape_of(op, output)?;
        let Some(shape) = shape else {
            return Ok(vec![Value::literal(scalar(attribute, ty).ok_or_else(|| self.unsupported(op))?)]);
        };
        if let Some(splat) = splat(attribute, ty) {
            let shape = self.result_shape(op, &[])?;
            return Ok(vec![Value::Array(self.generate(op, &shape, &mut |_, _| Ok(Value::literal(splat)))?)]);
        }
        let name = self.result_name(op);
        let value = self.elements(op, &name, attribute, &shape, ty)?;
        Ok(vec![Value::Array(View::of(&self.declare(&name, value)))])
    }

    pub fn global(&mut self, op: Op<'m>) -> Result<View> {
        let name = op.text("name").ok_or_else(|| self.error(op, "this name is not UTF-8".into()))?;
        if let Some(view) = self.globals.get(&name) {
            return Ok(view.clone());
        }
        let global = self.functions.symbol(&name).ok_or_else(|| self.unsupported(op))?;
        let Some(attribute) = global.attribute("initial_value").ok().filter(|value| !value.is_unit()) else {
            return Err(self.error(op, format!("the global `@{name}` has no initial value")));
        };
        let (shape, ty) = self.shape_of(op, op.outputs()[0])?;
        let hint = name.trim_start_matches('_').replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let value = self.elements(op, &hint, attribute, &shape.unwrap_or_default(), ty)?;
        let var = cell("constant", value.ty().clone());
        self.prologue.push(Stmt::Declare(var.clone(), value));
        Ok(self.globals.entry(name).or_insert(View::of(&var)).clone())
    }

    fn elements(
        &self,
        op: Op<'m>,
        name: &str,
        attribute: Attribute,
        shape: &[Option<i64>],
        ty: ScalarType,
    ) -> Result<Term> {
        if ir::describe(attribute.r#type()) != Some((Some(shape.to_vec()), ty)) {
            return Err(
                self.error(op, format!("the value of `{}` does not have the type of its result", op.kind()))
            );
        }
        let lengths: Vec<i64> = shape.iter().flatten().copied().collect();
        let filled = |value| {
            tabulate(&lengths.iter().map(|length| Nat::from(*length)).collect::<Vec<_>>(), |_| {
                Term::literal(value)
            })
        };
        let raw = attribute.to_raw();
        if let Some(value) = lengths.contains(&0).then_some(Scalar::zero(ty)).or_else(|| splat(attribute, ty))
        {
            return Ok(filled(value));
        }
        let tensor = Tensor::zeros(ty, lengths.iter().map(|length| *length as usize).collect());
        let mut tensor =
            tensor.ok_or_else(|| self.error(op, "there is not enough memory for this constant".into()))?;
        let count = tensor.bytes().len();
        if attribute.is_dense_elements() && ty == ScalarType::Bool {
            // SAFETY: the attribute holds `count` booleans.
            let bit = |at: usize| unsafe { sys::mlirDenseElementsAttrGetBoolValue(raw, at as isize) };
            (0..count).for_each(|at| tensor.set(at, bit(at).into()));
        } else if attribute.is_dense_elements() {
            // SAFETY: it has the tensor's type and is no splat, so its data are the same `count` bytes.
            let bytes = unsafe {
                std::slice::from_raw_parts(sys::mlirDenseElementsAttrGetRawData(raw).cast(), count)
            };
            tensor.bytes_mut().copy_from_slice(bytes);
        } else {
            let text = attribute.to_string();
            let key = text.strip_prefix("dense_resource<").and_then(|rest| Some(rest.rsplit_once("> :")?.0));
            let key = key.ok_or_else(|| self.error(op, "only dense constants are supported".into()))?;
            let resources = self
                .functions
                .resources
                .get_or_init(|| resources(&self.functions.module.as_operation().to_string()));
            let bytes = resources
                .get(key)
                .ok_or_else(|| self.error(op, format!("the file holds no data for the resource `{key}`")))?;
            if bytes.len() != count || (ty == ScalarType::Bool && bytes.iter().any(|byte| *byte > 1)) {
                return Err(self.error(
                    op,
                    format!(
                        "the {} bytes of the resource `{key}` do not fit its type, which has {count}",
                        bytes.len()
                    ),
                ));
            }
            tensor.bytes_mut().copy_from_slice(bytes);
        }
        Ok(Term::table(name, tensor))
    }
}

/// The one value of a dense constant that has just one.
fn splat(attribute: Attribute, ty: ScalarType) -> Option<Scalar> {
    let raw = attribute.to_raw();
    // SAFETY: the attribute is live, and is read as a splat only once it is known to be one.
    unsafe {
        (attribute.is_dense_elements() && sys::mlirDenseElementsAttrIsSplat(raw)).then_some(())?;
        scalar(Attribute::from_raw(sys::mlirDenseElementsAttrGetSplatValue(raw)), ty)
    }
}

fn scalar(attribute: Attribute, ty: ScalarType) -> Option<Scalar> {
    if let Ok(float) = FloatAttribute::try_from(attribute) {
        return Some(Scalar::from_float(ty, float.value()));
    }
    let text = attribute.to_string();
    let value = match text.split(' ').next()? {
        "true" => 1,
        "false" => 0,
        digits => digits.parse().ok()?,
    };
    Some(Scalar::from_integer(ty, value))
}

/// The resources at the end of a printed module. MLIR's C interface does not say how long one is, or if it is there.
fn resources(module: &str) -> HashMap<String, Vec<u8>> {
    let section = module.rsplit_once("{-#").map_or("", |(_, section)| section);
    let entry = |line: &str| {
        let (name, data) = line.trim().rsplit_once(": \"0x")?;
        // The first four bytes are the alignment.
        let digits = data.trim_end_matches([',', '"']).as_bytes().get(8..)?;
        let digit = |digit: u8| if digit.is_ascii_digit() { digit - b'0' } else { (digit & 7) + 9 };
        Some((
            name.to_owned(),
            digits.chunks_exact(2).map(|pair| digit(pair[0]) << 4 | digit(pair[1])).collect(),
        ))
    };
    section.lines().filter_map(entry).collect()
}
