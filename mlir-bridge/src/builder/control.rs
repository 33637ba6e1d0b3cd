//! Branches, loops and calls.

use melior::ir::attribute::FlatSymbolRefAttribute;
use melior::ir::{AffineMap, Attribute, Region};
use rise::ScalarType;

use super::{Builder, Type, Value};

/// One end of an `affine.for`.
pub struct Bound<'c> {
    pub map: AffineMap<'c>,
    /// The dimensions, then the symbols.
    pub operands: Vec<Value>,
}

impl<'c> Builder<'c> {
    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        let regions = vec![self.scf_body(then), Region::new()];
        self.operation("scf.if", &[condition], &[], &[], regions);
    }

    pub fn branch(&self, condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let regions = vec![self.scf_body(then), self.scf_body(otherwise)];
        self.operation("scf.if", &[condition], &[], &[], regions);
    }

    /// A branch that has a value, which is a vector if that of either side is.
    pub fn choose(
        &self,
        condition: Value,
        then: impl FnOnce() -> Value,
        otherwise: impl FnOnce() -> Value,
    ) -> Value {
        let sides = [self.within(self.frame(&[]).0, then), self.within(self.frame(&[]).0, otherwise)];
        let lanes = sides[0].1.lanes().max(sides[1].1.lanes());
        let ty = Type::Number(sides[0].1.element(), lanes);
        let regions = sides.map(|(frame, value)| {
            self.within(frame, || self.effect("scf.yield", &[self.splat(value, lanes)], &[])).0.into_region()
        });
        self.operation("scf.if", &[condition], &[], &[ty], regions.into())[0]
    }

    pub fn affine_for(&self, start: Bound<'c>, end: Bound<'c>, body: impl FnOnce(Value)) {
        // SAFETY: the map is live, and the attribute belongs to the same context.
        let map = |bound: &Bound| unsafe {
            Attribute::from_raw(mlir_sys::mlirAffineMapAttrGet(bound.map.to_raw()))
        };
        let attributes = [
            ("lowerBoundMap", map(&start)),
            ("upperBoundMap", map(&end)),
            ("step", self.integer_attribute(Type::Index, 1)),
            self.segments(&[start.operands.len() as i32, end.operands.len() as i32, 0]),
        ];
        let body = self.loop_body("affine.yield", body);
        self.operation("affine.for", &[start.operands, end.operands].concat(), &attributes, &[], vec![body]);
    }

    pub fn scf_for(&self, start: Value, end: Value, body: impl FnOnce(Value)) {
        let operands = [start, end, self.index(1)];
        self.operation("scf.for", &operands, &[], &[], vec![self.loop_body("scf.yield", body)]);
    }

    pub fn parallel_for(&self, start: Value, end: Value, body: impl FnOnce(Value)) {
        let (operands, attributes) = ([start, end, self.index(1)], [self.segments(&[1, 1, 1, 0])]);
        self.operation("scf.parallel", &operands, &attributes, &[], vec![self.loop_body("scf.reduce", body)]);
    }

    /// Whether `holds` for each index below `end`.
    pub fn for_all(&self, end: Value, holds: impl FnOnce(Value) -> Value) -> Value {
        let so_far = ScalarType::Bool.into();
        let body = self.region(&[Type::Index, so_far], |arguments| {
            self.effect("scf.yield", &[self.all([arguments[1], holds(arguments[0])])], &[]);
        });
        let operands = [self.index(0), end, self.index(1), self.constant(true.into())];
        self.operation("scf.for", &operands, &[], &[so_far], vec![body])[0]
    }

    /// Runs `step` on its own last result, until that is false in every lane.
    pub fn repeat(&self, first: Value, step: impl FnOnce(Value) -> Value) {
        let before = self.region(&[first.ty], |arguments| {
            let next = step(arguments[0]);
            self.effect("scf.condition", &[self.any_lane(next), next], &[]);
        });
        let after = self.region(&[first.ty], |arguments| self.effect("scf.yield", arguments, &[]));
        self.operation("scf.while", &[first], &[], &[first.ty], vec![before, after]);
    }

    /// Applies `step` to the state for as long as `test` holds of it.
    pub fn iterate<const N: usize>(
        &self,
        first: [Value; N],
        test: impl FnOnce([Value; N]) -> Value,
        step: impl FnOnce([Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let (types, state) =
            (first.map(|value| value.ty), |values: &[Value]| std::array::from_fn(|at| values[at]));
        let before = self.region(&types, |values| {
            self.effect("scf.condition", &[&[test(state(values))], values].concat(), &[]);
        });
        let after = self.region(&types, |values| self.effect("scf.yield", &step(state(values)), &[]));
        state(&self.operation("scf.while", &first, &[], &types, vec![before, after]))
    }

    pub fn call(&self, function: &str, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let callee = FlatSymbolRefAttribute::new(self.context, function).into();
        self.operation("func.call", arguments, &[("callee", callee)], results, Vec::new())
    }

    /// Calls an LLVM intrinsic that no dialect offers.
    pub fn intrinsic(&self, name: &str, arguments: &[Value], ty: Type) -> Value {
        let attributes = [
            ("intrin", self.string_attribute(name)),
            ("op_bundle_sizes", self.segments(&[]).1),
            self.segments(&[arguments.len() as i32, 0]),
        ];
        self.value("llvm.call_intrinsic", arguments, &attributes, ty)
    }

    fn scf_body(&self, body: impl FnOnce()) -> Region<'c> {
        self.region(&[], |_| {
            body();
            self.effect("scf.yield", &[], &[]);
        })
    }

    fn loop_body(&self, terminator: &str, body: impl FnOnce(Value)) -> Region<'c> {
        self.region(&[Type::Index], |arguments| {
            body(arguments[0]);
            self.effect(terminator, &[], &[]);
        })
    }
}
