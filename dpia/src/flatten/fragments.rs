//! The primitives on fragments, for a matrix unit. A fragment becomes a row of registers in each thread of a warp.

use rise::ScalarType::{F16, F32, U32};
use rise::{Level, Loop, Mode, Nat, Order, Role, ScalarType, Symbol, Type, Var};

use super::access::all_hold;
use super::levels::Team;
use super::{Flattener, Scope, Variable, branch};
use crate::flat::{Expr, Matrix, Registers, Stmt, Tile};
use crate::{Comm, Error, Exp, Fragment, Operation, Place, Result, View};

/// How many 32-bit registers each thread has for a fragment, whatever its role and shape.
const REGISTERS: i64 = 8;
/// The rows, depth and columns of the products that the unit has.
const PRODUCTS: [[i64; 3]; 3] = [[16, 16, 16], [32, 16, 8], [8, 16, 32]];
/// In bytes, what the start of a tile and its stride must be multiples of. Every buffer starts so.
const START_ALIGNMENT: i64 = 32;
const STRIDE_ALIGNMENT: i64 = 16;

/// The type as a thread holds it.
pub(super) fn in_registers(ty: &Type) -> Type {
    match ty {
        Type::Fragment(role, _) => Type::arrays(&[1.into(), REGISTERS.into()], register(*role).into()),
        Type::Array(n, element) => Type::array(n, in_registers(element)),
        Type::Tuple(a, b) => Type::tuple(in_registers(a), in_registers(b)),
        _ => ty.clone(),
    }
}

fn register(role: Role) -> ScalarType {
    if role == Role::Accumulator { F32 } else { U32 }
}

impl Flattener {
    pub(super) fn matrix(&mut self, fragment: &Fragment, team: &Team, scope: &Scope) -> Result<Vec<Stmt>> {
        if !self.group().limits.has_matrix_units {
            return Err(Error("this target has no matrix unit, so it cannot hold fragments".into()));
        }
        if team.level != Level::Warp {
            return Err(Error(
                "a fragment belongs to a warp: compute it inside a warp-level loop, and outside that loop's threads".into(),
            ));
        }
        let Fragment { op, to, loops, definition } = fragment;
        let (guard, statements) = match op {
            Operation::Load(element) => {
                let (from, guard) = self.tile(element, loops, scope)?;
                let (to, stores) = self.results(to, team, scope)?;
                if matches!(to.role, Role::Left(order) | Role::Right(order) if order != from.order) {
                    let name = &self.buffers[from.buffer].name;
                    return Err(Error(format!(
                        "`{name}` does not lie in the order of a fragment for {}",
                        to.role
                    )));
                }
                (guard, [vec![Stmt::Matrix(Matrix::Load { from, to }.into())], stores].concat())
            }
            Operation::Store(from) => {
                let element = self.slots.resolve(&to.at(loops[0].index()).at(loops[1].index()));
                let (to, guard) = self.tile(&element, loops, scope)?;
                let leaf = (element.root.symbol.clone(), element.locate(Vec::new()).leaf);
                self.group().writers.entry(leaf).or_default().insert(Level::Warp);
                (guard, vec![Stmt::Matrix(Matrix::Store { from: self.operand(from, scope)?, to }.into())])
            }
            Operation::MultiplyAdd(operands) => {
                let [left, right, sum] = operands.each_ref().map(|place| self.operand(place, scope));
                let (operands, (to, stores)) = ([left?, right?, sum?], self.results(to, team, scope)?);
                (
                    Vec::new(),
                    [vec![Stmt::Matrix(Matrix::MultiplyAdd { operands, to }.into())], stores].concat(),
                )
            }
            Operation::Elementwise(_) => {
                self.registers(to)?;
                (Vec::new(), self.comm(&over_registers(definition.clone(), &[1, REGISTERS]), scope)?)
            }
        };
        Ok(if guard.is_empty() { statements } else { branch(all_hold(&guard), statements, Vec::new()) })
    }

    fn operand(&mut self, fragment: &Place, scope: &Scope) -> Result<Registers<Expr>> {
        let Registers { role, shape, values } = self.registers(fragment)?;
        let values = values.into_iter().map(|place| self.expr(&Exp::Read(place), scope)).collect();
        Ok(Registers { role, shape, values })
    }

    /// Names for the registers of a result, and the statements that store them in `fragment`.
    fn results(
        &mut self,
        fragment: &Place,
        team: &Team,
        scope: &Scope,
    ) -> Result<(Registers<Symbol>, Vec<Stmt>)> {
        let Registers { role, shape, values: places } = self.registers(fragment)?;
        let (mut values, mut stores) = (Vec::new(), Vec::new());
        for place in places {
            let var = Var::fresh("register", register(role).into());
            self.variables
                .insert(var.symbol.clone(), Variable::Value(Expr::Var(var.symbol.clone(), register(role))));
            stores.extend(self.team_store(&place, &Exp::var(&var), team, scope));
            values.push(var.symbol);
        }
        Ok((Registers { role, shape, values }, stores))
    }

    /// Where a thread keeps its part of a fragment, if the unit has such fragments.
    fn registers(&mut self, fragment: &Place) -> Result<Registers<Place>> {
        let (ty, root) = (fragment.ty(), self.slots.resolve(fragment).root);
        let Type::Fragment(role, tile) = &ty else { unreachable!("{ty} is a fragment") };
        let (element, dims) = match role {
            Role::Left(_) => (F16, [0, 1]),
            Role::Right(_) => (F16, [1, 2]),
            Role::Accumulator => (F32, [0, 2]),
        };
        let mut shapes = PRODUCTS.into_iter().map(|product| dims.map(|dim| product[dim]));
        let Some(shape) = shapes.find(|shape| **tile == Type::arrays(&shape.map(Nat::from), element.into()))
        else {
            return Err(Error(format!(
                "the matrix unit has no {ty}: it multiplies `f16` into `f32`, 16 deep, for results of 16 x 16, \
                 32 x 8 or 8 x 32"
            )));
        };
        if !self.group().private.contains(&root.symbol) {
            return Err(Error(format!(
                "`{}` holds fragments, so it must be private to a warp",
                root.label()
            )));
        }
        let row = fragment.through(View::Elements).at(0);
        Ok(Registers { role: *role, shape, values: (0..REGISTERS).map(|at| row.at(at)).collect() })
    }

    /// The tile that `element` covers as the `loops` run, and what is not negative if it is in range. Otherwise
    /// no part of it is, so skipping it loses nothing.
    fn tile(&mut self, element: &Place, loops: &[Loop; 2], scope: &Scope) -> Result<(Tile, Vec<Nat>)> {
        let element = self.slots.resolve(element);
        let fault = |reason: &str| {
            Error(format!("a fragment's tile cannot be in `{}`: {reason}", element.root.label()))
        };
        let (at, is_private) =
            (element.locate(Vec::new()), self.group().private.contains(&element.root.symbol));
        let array = match &self.variables[&element.root.symbol] {
            Variable::Memory { arrays, .. } if !is_private => arrays[at.leaf].clone(),
            _ => return Err(fault("it is private to each thread; use local memory")),
        };
        let buffer = &self.buffers[array.buffer];
        let scope = Scope { facts: scope.facts.with_loops(loops), ..scope.clone() };
        let indices: Vec<Nat> = at.indices.iter().map(|index| self.index(index, &scope)).collect();
        let offset = indices
            .iter()
            .zip(&array.strides)
            .fold(Nat::from(0), |sum, (index, stride)| sum + index * stride);
        let [rows, columns] = loops.each_ref().map(|over| &over.var.symbol);
        let linear = offset.linear_in(rows).and_then(|(down, rest)| Some((down, rest.linear_in(columns)?)));
        let Some((Some(down), Some(across), start)) =
            linear.map(|(down, (across, start))| (down.as_constant(), across.as_constant(), start))
        else {
            return Err(fault("its rows are not a constant distance apart; copy it through local memory"));
        };
        let (order, stride, run) = match (down, across) {
            (_, 1) => (Order::RowMajor, down, loops[1].extent()),
            (1, _) => (Order::ColumnMajor, across, loops[0].extent()),
            _ => return Err(fault("neither its rows nor its columns are contiguous")),
        };
        let bytes = buffer.element.bytes() as i64;
        let is_aligned = (&start * bytes).exact_div(&START_ALIGNMENT.into()).is_some();
        if !is_aligned || stride * bytes % STRIDE_ALIGNMENT != 0 || run.as_constant() > Some(stride) {
            return Err(fault(&format!(
                "it must start at a multiple of {START_ALIGNMENT} bytes, with rows that do not overlap and are a \
                 multiple of {STRIDE_ALIGNMENT} bytes apart"
            )));
        }

        let mut guard = self.open_guard(&at.guards, &scope).unwrap_or_else(|| vec![Nat::from(-1)]);
        for (index, extent) in indices.iter().zip(&array.shape) {
            let moving = loops.iter().find(|over| {
                let origin = index - over.index();
                [&origin, extent].iter().all(|value| value.exact_div(over.extent()).is_some())
            });
            let index = moving.map_or(index.clone(), |over| index - over.index());
            guard.extend([extent - 1 - &index, index]);
        }
        let guard = scope.facts.undecided(&guard).unwrap_or_else(|| vec![Nat::from(-1)]);
        if guard.iter().any(|value| value.mentions(rows) || value.mentions(columns)) {
            return Err(fault("it may overhang the array, which must then be a whole number of tiles"));
        }
        Ok((Tile { buffer: array.buffer, offset: start, order, stride }, guard))
    }
}

/// The definition with its leading loops unrolled over these extents.
fn over_registers(mut definition: Comm, extents: &[i64]) -> Comm {
    if let (Comm::ParFor { over, body, .. }, [extent, inner @ ..]) = (&mut definition, extents) {
        (over.var.ty, over.schedule.mode) = (Type::Idx((*extent).into()), Mode::Unrolled);
        **body = over_registers((**body).clone(), inner);
    }
    definition
}
