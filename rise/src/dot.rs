//! Dot products of the narrow numbers that two 32-bit words hold.

use crate::ScalarType::{self, BF16, F32, I8, I16, I32, U8};
use crate::{Op, Scalar};

/// How the two `u32` operands of an [`Op::Dot`] are read. The first number is in the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dot {
    /// Four `u8` against four `i8`.
    U8I8,
    /// Two `i16` against two. The sum wraps.
    I16,
    /// Two `bf16` against two, multiplied and added as `f32`.
    BF16,
}

impl Dot {
    /// Those that take more numbers at a time come first.
    pub const ALL: [Dot; 3] = [Dot::U8I8, Dot::I16, Dot::BF16];

    /// The types of the numbers in the left and the right word.
    pub fn elements(self) -> [ScalarType; 2] {
        match self {
            Dot::U8I8 => [U8, I8],
            Dot::I16 => [I16, I16],
            Dot::BF16 => [BF16, BF16],
        }
    }

    /// How many numbers a word holds.
    pub fn count(self) -> usize {
        4 / self.elements()[0].bytes()
    }

    pub fn result(self) -> ScalarType {
        if self == Dot::BF16 { F32 } else { I32 }
    }

    pub(crate) fn apply(self, words: [Scalar; 2]) -> Scalar {
        let product = |position: usize| {
            let factors = [0, 1].map(|side| {
                let element = self.elements()[side];
                Scalar::from_bits(element, words[side].bits() >> (8 * element.bytes() * position))
            });
            Op::Mul.apply(&factors.map(|factor| factor.cast(self.result())))
        };
        (1..self.count()).fold(product(0), |sum, position| Op::Add.apply(&[sum, product(position)]))
    }
}
