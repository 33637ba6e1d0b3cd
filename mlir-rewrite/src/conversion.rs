//! Converting types, one to any number.
//!
//! While a conversion is under way, `builtin.unrealized_conversion_cast` joins what has been converted to what has
//! not, so the module is well typed after every step. Casts that undo each other are removed at the end.

mod retype;
mod template;

use std::cell::RefCell;
use std::collections::HashMap;

use melior::Context;
use melior::ir::r#type::FunctionType;
use melior::ir::{Location, Type};

pub use template::Template;

use crate::attributes;
use crate::ir::{Blueprint, Header, Ir, OpId, Point, Value};
use crate::parse;

pub const CAST: &str = "builtin.unrealized_conversion_cast";

pub struct Types<'c> {
    context: &'c Context,
    templates: Vec<Template>,
    known: RefCell<HashMap<Type<'c>, Vec<Type<'c>>>>,
    /// The first template that gave something which is no type, and what that was.
    fault: RefCell<Option<(usize, String)>>,
}

impl<'c> Types<'c> {
    pub fn new(context: &'c Context, templates: Vec<Template>) -> Self {
        Self { context, templates, known: RefCell::default(), fault: RefCell::default() }
    }

    /// Fails if a template has made something that is no type. The type that it matched was then left as it was.
    pub fn check(&self) -> Result<(), rise::Diagnostic> {
        self.fault.borrow().as_ref().map_or(Ok(()), |(template, text)| {
            Err(rise::Diagnostic::new(format!("`{text}` is not a type")).at(&self.templates[*template].span))
        })
    }

    /// By the first template that matches. Without one, a type stays.
    pub fn one(&self, ty: Type<'c>) -> Vec<Type<'c>> {
        let convert = || {
            let text = ty.to_string();
            let (position, parts) =
                self.templates.iter().enumerate().find_map(|(at, own)| Some((at, own.apply(&text)?)))?;
            let read = |part: String| {
                let parsed = parse::ty(self.context, &part);
                if parsed.is_none() {
                    self.fault.borrow_mut().get_or_insert((position, part));
                }
                parsed
            };
            parts.into_iter().map(read).collect::<Option<Vec<_>>>()
        };
        self.known.borrow_mut().entry(ty).or_insert_with(|| convert().unwrap_or_else(|| vec![ty])).clone()
    }

    pub fn all(&self, types: &[Type<'c>]) -> Vec<Type<'c>> {
        types.iter().flat_map(|ty| self.one(*ty)).collect()
    }

    /// Whether no type would change among its operands, results, blocks' arguments and signature.
    pub fn are_legal(&self, ir: &Ir<'c>, id: OpId) -> bool {
        let op = ir.op(id);
        let arguments = ir.blocks_of(id).flat_map(|block| ir.arguments(block));
        let values = op.operands.iter().chain(&op.results).copied().chain(arguments);
        let signature = signature(&op.header).map(|parts| parts.concat()).unwrap_or_default();
        values.map(|value| ir.ty(value)).chain(signature).all(|ty| self.one(ty) == [ty])
    }

    /// What each value becomes.
    pub fn values(
        &self,
        ir: &mut Ir<'c>,
        values: &[Value],
        at: Point,
        location: Location<'c>,
    ) -> Vec<Vec<Value>> {
        let mut convert = |value: &Value| {
            let types = self.one(ir.ty(*value));
            match undone(ir, &[*value], &types) {
                Some(sources) => sources,
                None => self.cast(ir, vec![*value], &types, at, location),
            }
        };
        values.iter().map(&mut convert).collect()
    }

    /// Values of the types of `op`'s results, made of those that a rule gave in its place.
    pub fn stand_ins(&self, ir: &mut Ir<'c>, op: OpId, values: Vec<Value>) -> Result<Vec<Value>, String> {
        let (types, location) = (ir.types(&ir.op(op).results), ir.op(op).header.location());
        let is_converted = ir.types(&values) == self.all(&types);
        if !is_converted && values.len() != types.len() {
            let wanted: Vec<String> = self.all(&types).iter().map(Type::to_string).collect();
            return Err(format!(
                "`{}` needs values of the types ({}) in its place",
                ir.name(op),
                wanted.join(", ")
            ));
        }
        let mut values = values.into_iter();
        let stand_in = |ty: Type<'c>| {
            let parts = values.by_ref().take(if is_converted { self.one(ty).len() } else { 1 }).collect();
            self.cast(ir, parts, &[ty], Point::Before(op), location)[0]
        };
        Ok(types.into_iter().map(stand_in).collect())
    }

    /// The values themselves, if they have those types.
    fn cast(
        &self,
        ir: &mut Ir<'c>,
        values: Vec<Value>,
        types: &[Type<'c>],
        at: Point,
        location: Location<'c>,
    ) -> Vec<Value> {
        let operands = ir.types(&values);
        if operands == types || types.is_empty() {
            return if types.is_empty() { Vec::new() } else { values };
        }
        let results = Some(types);
        let blueprint = Blueprint {
            name: CAST,
            location,
            attributes: &[],
            operands: &operands,
            results,
            regions: 0,
            successors: 0,
        };
        let header = Header::new(self.context, &blueprint).expect("its result types are given");
        let cast = ir.create(header, values, types, at);
        ir.op(cast).results.clone()
    }
}

/// If `values` are the results of a cast from `types`, its operands.
pub fn undone<'c>(ir: &Ir<'c>, values: &[Value], types: &[Type<'c>]) -> Option<Vec<Value>> {
    let cast = ir.op(ir.definer(*values.first()?)?);
    (cast.header.name() == CAST && cast.results == values && ir.types(&cast.operands) == types)
        .then(|| cast.operands.clone())
}

/// The types of a function's arguments and of its results.
fn signature<'c>(header: &Header<'c>) -> Option<[Vec<Type<'c>>; 2]> {
    let function = FunctionType::try_from(attributes::ty(header.attribute("function_type")?)?).ok()?;
    let inputs = (0..function.input_count()).filter_map(|position| function.input(position).ok());
    let results = (0..function.result_count()).filter_map(|position| function.result(position).ok());
    Some([inputs.collect(), results.collect()])
}
