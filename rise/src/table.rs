//! Constant arrays that stay packed, such as a model's weights.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Nat, Node, Prim, Program, Scalar, ScalarType, Tensor, Term, Type, Var};

/// Up to this many constants are written out as literals, which the algebra can look into.
const MAX_WRITTEN_OUT: usize = 128;

/// A constant tensor that is cheap to clone, hash and compare. Equality ignores its name.
#[derive(Clone)]
pub struct Table {
    name: Arc<str>,
    digest: u64,
    tensor: Arc<Tensor>,
}

impl Term {
    /// The constant: literals if it is small, and else a [`Prim::Table`] that is printed as `name`.
    pub fn table(name: &str, tensor: Tensor) -> Self {
        match tensor.len() {
            1..=MAX_WRITTEN_OUT => Self::written_out(&tensor.scalars().collect::<Vec<_>>(), tensor.shape()),
            _ => Table::new(name, tensor).term(),
        }
    }

    /// Row-major values, of which there is at least one, as nested array literals.
    pub fn written_out(values: &[Scalar], shape: &[usize]) -> Self {
        let Some((rows, rest)) = shape.split_first() else { return Self::literal(values[0]) };
        let each = values.chunks(values.len() / rows).map(|row| Self::written_out(row, rest));
        Self::prim(Prim::Array, each.collect::<Vec<_>>())
    }

    /// The contents of a [`Prim::Table`], or of an array that is written out in literals.
    pub fn as_table(&self) -> Option<Table> {
        fn gather(term: &Term, values: &mut Vec<Scalar>) -> Option<()> {
            match term.as_prim() {
                Some((Prim::Array, parts)) => parts.iter().try_for_each(|part| gather(part, values)),
                _ => term.as_literal().map(|value| values.push(value)),
            }
        }
        let mut values = Vec::new();
        match self.as_prim()? {
            (Prim::Table(table), _) => return Some(table.clone()),
            _ => gather(self, &mut values)?,
        }
        let shape = self.ty().shape().into_iter().map(|n| n.as_constant()?.try_into().ok());
        Some(Table::of_scalars(values[0].ty(), shape.collect::<Option<_>>()?, &values))
    }
}

impl Program {
    /// The tables in order of appearance, each with a variable whose label no other table, parameter or size has.
    pub fn tables(&self) -> Vec<(Var, Table)> {
        fn gather(term: &Term, found: &mut Vec<Table>) {
            match term.node() {
                Node::Prim(Prim::Table(table), _) if !found.contains(table) => found.push(table.clone()),
                Node::Prim(_, args) => args.iter().for_each(|arg| gather(arg, found)),
                Node::Lambda(binder) => gather(&binder.body, found),
                _ => {}
            }
        }
        let mut found = Vec::new();
        gather(&self.body, &mut found);
        let symbols = self.sizes.iter().chain(self.params.iter().map(|param| &param.symbol));
        let mut taken: Vec<String> = symbols.map(|symbol| symbol.label().into()).collect();
        // A definition of either name would be taken for the entry.
        taken.extend([self.name.clone(), "main".into()]);
        let named = found.into_iter().map(|table| {
            let numbered = (2usize..).map(|n| format!("{}_{n}", table.name));
            let mut names = std::iter::once(table.name.to_string()).chain(numbered);
            let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
            taken.push(name.clone());
            (Var::fresh(name, table.ty()), table)
        });
        named.collect()
    }

    /// The program with each of its `tables` as one more parameter.
    #[must_use]
    pub fn taking_tables(&self, tables: &[(Var, Table)]) -> Self {
        fn lift(term: &Term, tables: &[(Var, Table)]) -> Term {
            match term.as_prim() {
                Some((Prim::Table(table), _)) => {
                    tables.iter().find(|(_, own)| own == table).map_or(term.clone(), |(var, _)| var.term())
                }
                _ if !term.contains(&|prim| matches!(prim, Prim::Table(_))) => term.clone(),
                _ => term.map_children(|child, _| lift(child, tables)),
            }
        }
        let mut program = self.with_body(lift(&self.body, tables));
        program.params.extend(tables.iter().map(|(var, _)| var.clone()));
        program
    }

    /// The reverse of [`Self::taking_tables`].
    #[must_use]
    pub fn holding_tables(mut self, tables: &[(Var, Table)]) -> Self {
        for (var, table) in tables {
            self.params.retain(|param| param.symbol != var.symbol);
            self.body =
                self.body.substitute(var, &Table { name: var.label().into(), ..table.clone() }.term());
        }
        self
    }
}

impl Table {
    pub fn new(name: &str, mut tensor: Tensor) -> Self {
        if tensor.element() == ScalarType::Bool {
            tensor.bytes_mut().iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
        // A sample is enough to tell tables apart, and equality looks at everything.
        let (mut hasher, bytes) = (DefaultHasher::new(), tensor.bytes());
        (tensor.element(), tensor.shape()).hash(&mut hasher);
        bytes.chunks(64).step_by(1 + bytes.len() / 4096).for_each(|chunk| chunk.hash(&mut hasher));
        Self { name: name.into(), digest: hasher.finish(), tensor: tensor.into() }
    }

    /// A table of row-major values that fill `shape`.
    pub fn of_scalars(element: ScalarType, shape: Vec<usize>, values: &[Scalar]) -> Self {
        let mut tensor = Tensor::zeros(element, shape).expect("it is smaller than the values are");
        values.iter().enumerate().for_each(|(position, value)| tensor.set(position, *value));
        Self::new("table", tensor)
    }

    /// The table whose little-endian bytes `text` holds, or why it holds none of this type.
    pub(crate) fn from_base64(
        name: &str,
        element: ScalarType,
        shape: Vec<usize>,
        text: &str,
    ) -> Result<Self, String> {
        let bytes = STANDARD.decode(text).map_err(|cause| format!("this is not base64: {cause}"))?;
        let needed = shape.iter().fold(element.bytes(), |bytes, length| bytes.saturating_mul(*length));
        if bytes.len() != needed {
            return Err(format!(
                "{shape:?} elements of {element} take {needed} bytes, but this holds {}",
                bytes.len()
            ));
        }
        let mut tensor = Tensor::zeros(element, shape).ok_or("there is not enough memory for this table")?;
        tensor.bytes_mut().copy_from_slice(&bytes);
        Ok(Self::new(name, tensor))
    }

    pub fn to_base64(&self) -> String {
        STANDARD.encode(self.bytes())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn ty(&self) -> Type {
        let shape: Vec<Nat> = self.shape().iter().map(|length| Nat::from(*length as i64)).collect();
        Type::arrays(&shape, self.element().into())
    }

    pub fn term(self) -> Term {
        Term::prim(Prim::Table(self), [])
    }
}

impl Deref for Table {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.tensor
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tensor, &other.tensor) || self.digest == other.digest && self.tensor == other.tensor
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} #{:016x}", self.ty(), self.digest)
    }
}
