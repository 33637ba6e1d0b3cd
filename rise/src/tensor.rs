//! Flat row-major arrays: how data enters and leaves a program.

use crate::{Scalar, ScalarType};

/// The data of one [`crate::Leaf`]. A scalar has an empty shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    element: ScalarType,
    shape: Vec<usize>,
    /// Words, so that every element type is aligned. Bytes past the last element are zero.
    words: Vec<u64>,
}

/// A Rust type that has the bits of a scalar type.
pub trait Element: bytemuck::Pod {
    const TYPE: ScalarType;
}

macro_rules! elements {
    ($($rust:ty: $rise:ident),*) => {$(
        impl Element for $rust {
            const TYPE: ScalarType = ScalarType::$rise;
        }
    )*};
}

elements!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, f32: F32, f64: F64);

impl Tensor {
    /// A copy of row-major elements, or `None` if they do not fill the shape or there is not enough memory.
    pub fn from_slice<T: Element>(shape: &[usize], elements: &[T]) -> Option<Self> {
        let count = shape.iter().try_fold(1usize, |count, length| count.checked_mul(*length));
        let mut tensor = (count == Some(elements.len())).then(|| Self::zeros(T::TYPE, shape.into()))??;
        tensor.bytes_mut().copy_from_slice(bytemuck::cast_slice(elements));
        Some(tensor)
    }

    /// The elements in row-major order, if they have this type.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        (self.element == T::TYPE).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// A tensor of zeros, or `None` if there is not enough memory.
    pub fn zeros(element: ScalarType, shape: Vec<usize>) -> Option<Self> {
        let bytes = match shape.contains(&0) {
            true => 0,
            false => shape.iter().try_fold(element.bytes(), |bytes, length| bytes.checked_mul(*length))?,
        };
        let mut words = Vec::new();
        words.try_reserve_exact(bytes.div_ceil(8)).ok()?;
        words.resize(bytes.div_ceil(8), 0);
        Some(Self { element, shape, words })
    }

    pub fn element(&self) -> ScalarType {
        self.element
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |count, length| count.saturating_mul(*length))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element at a row-major position.
    pub fn get(&self, position: usize) -> Scalar {
        let mut bits = [0; 8];
        let width = self.element.bytes();
        bits[..width].copy_from_slice(&self.bytes()[position * width..][..width]);
        Scalar::from_bits(self.element, u64::from_le_bytes(bits))
    }

    pub fn set(&mut self, position: usize, value: Scalar) {
        assert_eq!(value.ty(), self.element);
        let width = self.element.bytes();
        self.bytes_mut()[position * width..][..width].copy_from_slice(&value.bits().to_le_bytes()[..width]);
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// A row-major position for a message: ` at [2, 3]`, or nothing for a scalar.
    pub fn place(&self, mut position: usize) -> String {
        let mut indices = self.shape.clone();
        for index in indices.iter_mut().rev() {
            (*index, position) = (position % *index, position / *index);
        }
        if indices.is_empty() { String::new() } else { format!(" at {indices:?}") }
    }

    /// The elements, little-endian.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len() * self.element.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let count = self.len() * self.element.bytes();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..count]
    }
}
