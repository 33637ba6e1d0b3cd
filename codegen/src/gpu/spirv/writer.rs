//! The binary form of a SPIR-V module. Each type and constant is declared once.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op, StorageClass};

const VERSION: u32 = 0x0001_0500;

pub type Id = u32;

/// A scalar type. A 16-bit float is held as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Bool,
    Integer(u32),
    Float(u32),
}

/// The parts of a module in their order, and then those of the function under construction.
#[derive(Clone, Copy)]
pub enum Section {
    Header,
    EntryPoints,
    Modes,
    Decorations,
    Declarations,
    Functions,
    Variables,
    Code,
}

pub struct Writer {
    sections: [Vec<u32>; 8],
    last_id: Id,
    declared: HashMap<(Op, Vec<u32>), Id>,
    capabilities: BTreeSet<Capability>,
    /// The extended instructions of GLSL.
    glsl: Id,
}

/// Each optional capability, and the feature of Vulkan that allows it.
const FEATURES: &[(Capability, &str)] = &[
    (Capability::Int8, "shaderInt8"),
    (Capability::Int16, "shaderInt16"),
    (Capability::Int64, "shaderInt64"),
    (Capability::Float64, "shaderFloat64"),
    (Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"),
    (Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"),
    (Capability::SignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserveFloat32"),
    (Capability::Float64, "shaderSignedZeroInfNanPreserveFloat64"),
];

impl Number {
    pub const I32: Self = Self::Integer(32);
    pub const I64: Self = Self::Integer(64);
    pub const F32: Self = Self::Float(32);

    /// The type that MLIR spells so.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "i1" => Self::Bool,
            "i8" => Self::Integer(8),
            "i16" | "f16" | "bf16" => Self::Integer(16),
            "i32" => Self::I32,
            "i64" | "index" => Self::I64,
            "f32" => Self::F32,
            "f64" => Self::Float(64),
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Integer(bits) | Self::Float(bits) => bits,
        }
    }
}

impl Writer {
    pub fn new() -> Self {
        let (sections, declared) = Default::default();
        let capabilities = [Capability::Shader, Capability::SignedZeroInfNanPreserve].into();
        let mut writer = Self { sections, last_id: 1, declared, capabilities, glsl: 1 };
        writer.add(Section::Header, Op::ExtInstImport, &[vec![writer.glsl], string("GLSL.std.450")].concat());
        writer.add(
            Section::Header,
            Op::MemoryModel,
            &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        );
        writer
    }

    pub fn features(&self) -> Vec<&'static str> {
        FEATURES
            .iter()
            .filter(|(needs, _)| self.capabilities.contains(needs))
            .map(|(_, name)| *name)
            .collect()
    }

    pub fn finish(self) -> Vec<u32> {
        let header = [spirv::MAGIC_NUMBER, VERSION, 0, self.last_id + 1, 0];
        let capabilities =
            self.capabilities.iter().flat_map(|&it| [2 << 16 | Op::Capability as u32, it as u32]);
        header.into_iter().chain(capabilities).chain(self.sections.concat()).collect()
    }

    pub fn add(&mut self, section: Section, op: Op, operands: &[u32]) {
        let words = &mut self.sections[section as usize];
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }

    pub fn fresh(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.add(Section::Code, op, operands);
    }

    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh();
        self.effect(op, &[&[ty, id], operands].concat());
        id
    }

    /// The operands of [`Op::ExtInst`].
    pub fn extended(&self, op: spirv::GlslStd450Op, operands: &[Id]) -> Vec<u32> {
        [&[self.glsl, op as u32], operands].concat()
    }

    /// A pointer to the element that `path` leads to.
    pub fn access(&mut self, class: StorageClass, element: Number, path: &[Id]) -> Id {
        let element = self.number(element);
        let pointer = self.ty(Op::TypePointer, &[class as u32, element]);
        self.value(Op::AccessChain, pointer, path)
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.add(Section::Decorations, Op::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    pub fn begin_function(&mut self) -> Id {
        let void = self.ty(Op::TypeVoid, &[]);
        let (signature, function, label) = (self.ty(Op::TypeFunction, &[void]), self.fresh(), self.fresh());
        self.add(Section::Functions, Op::Function, &[void, function, 0, signature]);
        self.add(Section::Functions, Op::Label, &[label]);
        function
    }

    pub fn end_function(&mut self) {
        self.effect(Op::Return, &[]);
        self.effect(Op::FunctionEnd, &[]);
        for part in [Section::Variables, Section::Code] {
            let words = mem::take(&mut self.sections[part as usize]);
            self.sections[Section::Functions as usize].extend(words);
        }
    }

    /// Without this, a driver may assume that no float is infinite or NaN.
    pub fn keep_special_floats(&mut self, entry: Id) {
        let wide = self.capabilities.contains(&Capability::Float64).then_some(64);
        for bits in [32].into_iter().chain(wide) {
            self.add(
                Section::Modes,
                Op::ExecutionMode,
                &[entry, ExecutionMode::SignedZeroInfNanPreserve as u32, bits],
            );
        }
    }

    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.ty(Op::TypePointer, &[class as u32, ty]), self.fresh());
        let section =
            if class == StorageClass::Function { Section::Variables } else { Section::Declarations };
        self.add(section, Op::Variable, &[pointer, id, class as u32]);
        id
    }

    pub fn constant(&mut self, number: Number, bits: u64) -> Id {
        let (ty, bits) = (self.number(number), bits & u64::MAX >> (64 - number.bits()));
        let (op, words) = match number.bits() {
            1 => (if bits == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, vec![ty]),
            64 => (Op::Constant, vec![ty, bits as u32, (bits >> 32) as u32]),
            _ => (Op::Constant, vec![ty, bits as u32]),
        };
        self.declare(op, &words, 1).0
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, operands, 0).0
    }

    pub fn number(&mut self, number: Number) -> Id {
        self.capabilities.extend(match number {
            Number::Integer(8) => Some(Capability::Int8),
            Number::Integer(16) => Some(Capability::Int16),
            Number::Integer(64) => Some(Capability::Int64),
            Number::Float(64) => Some(Capability::Float64),
            _ => None,
        });
        match number {
            Number::Bool => self.ty(Op::TypeBool, &[]),
            Number::Integer(bits) => self.ty(Op::TypeInt, &[bits, 0]),
            Number::Float(bits) => self.ty(Op::TypeFloat, &[bits]),
        }
    }

    pub fn array(&mut self, element: Number, length: u64) -> Id {
        let operands = [self.number(element), self.constant(Number::I32, length)];
        self.ty(Op::TypeArray, &operands)
    }

    /// The type of a storage buffer.
    pub fn buffer_block(&mut self, element: Number) -> Id {
        self.capabilities.extend(match element.bits() {
            8 => Some(Capability::StorageBuffer8BitAccess),
            16 => Some(Capability::StorageBuffer16BitAccess),
            _ => None,
        });
        let ty = self.number(element);
        let (array, is_new) = self.declare(Op::TypeRuntimeArray, &[ty], 0);
        if is_new {
            self.decorate(array, Decoration::ArrayStride, &[element.bits() / 8]);
        }
        self.block(&[(array, 0)])
    }

    /// A structure that the host fills, from the type and the offset of each member.
    pub fn block(&mut self, members: &[(Id, u32)]) -> Id {
        let types: Vec<Id> = members.iter().map(|member| member.0).collect();
        let (block, is_new) = self.declare(Op::TypeStruct, &types, 0);
        if is_new {
            self.decorate(block, Decoration::Block, &[]);
            for (position, &(_, offset)) in (0..).zip(members) {
                self.add(
                    Section::Decorations,
                    Op::MemberDecorate,
                    &[block, position, Decoration::Offset as u32, offset],
                );
            }
        }
        block
    }

    /// The result's place among the operands is `position`. Also says whether the declaration is new.
    fn declare(&mut self, op: Op, operands: &[u32], position: usize) -> (Id, bool) {
        if let Some(&id) = self.declared.get(&(op, operands.to_vec())) {
            return (id, false);
        }
        let id = self.fresh();
        self.add(Section::Declarations, op, &[&operands[..position], &[id], &operands[position..]].concat());
        self.declared.insert((op, operands.to_vec()), id);
        (id, true)
    }
}

/// A literal string, which ends with at least one zero byte.
pub fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (position, byte) in text.bytes().enumerate() {
        words[position / 4] |= u32::from(byte) << (8 * (position % 4));
    }
    words
}
