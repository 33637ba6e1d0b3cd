//! NumPy's `.npy` files.

use std::io;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use rise::{ScalarType, Tensor};

/// The header's parser takes twice as long for each level of brackets. A plain array's header opens two.
const MAX_HEADER_BRACKETS: usize = 8;

/// The array in a file, with the element type that it has there.
pub fn decode(mut bytes: &[u8]) -> Result<Tensor, String> {
    if header_brackets(bytes) > MAX_HEADER_BRACKETS {
        return Err("the .npy header describes no plain array of bools, integers or floats".into());
    }
    let header = NpyHeader::from_reader(&mut bytes).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => "the .npy file is truncated within its header".to_owned(),
        _ => format!("the .npy header is not valid: {}", cause.to_string().lines().next().unwrap_or("")),
    })?;
    let dtype = header.dtype();
    let (element, endianness) = element_type(&dtype).ok_or_else(|| {
        format!("the element type {} is not a bool, an integer or a float of up to 64 bits", dtype.descr())
    })?;
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let (needed, present) = (super::byte_count(element, &shape), bytes.len() as u128);
    if needed != present {
        let fault = if present < needed { "is truncated" } else { "holds more than one array" };
        return Err(format!(
            "the .npy file {fault}: shape {shape:?} of {element} takes {needed} bytes, and it has {present}"
        ));
    }

    let mut tensor = super::zeros(element, shape.clone())?;
    let data = tensor.bytes_mut();
    match header.order() {
        Order::C => data.copy_from_slice(bytes),
        Order::Fortran => gather(bytes, header.strides(), &shape, element.bytes(), data),
    }
    if endianness == Endianness::Big {
        data.chunks_exact_mut(element.bytes()).for_each(<[u8]>::reverse);
    }
    if element == ScalarType::Bool {
        data.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
    }
    Ok(tensor)
}

/// The file for a tensor. NumPy has no `bf16`, so that is written as `f32`.
pub fn encode(tensor: &Tensor) -> Result<Vec<u8>, String> {
    let element = tensor.element();
    let Some(kind) = type_char(element) else {
        return encode(&super::convert(tensor.clone(), ScalarType::F32)?.tensor);
    };
    crate::memory::ensure("writing the file", tensor.bytes().len() as u128)?;
    let order = if element.bytes() == 1 { '|' } else { '<' };
    let dtype = format!("{order}{kind}{}", element.bytes()).parse().expect("NumPy has this type");
    let shape: Vec<u64> = tensor.shape().iter().map(|&length| length as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype)).shape(&shape);
    let mut bytes = options.writer(Vec::new()).write_header_only().map_err(|cause| cause.to_string())?;
    bytes.extend_from_slice(tensor.bytes());
    Ok(bytes)
}

/// How many brackets the header opens. Those that it closes do not count, since they may be inside a string.
fn header_brackets(file: &[u8]) -> usize {
    let (length, rest) = match file.get(6..).unwrap_or_default() {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return 0,
    };
    rest.iter().take(length as usize).filter(|byte| b"([{".contains(byte)).count()
}

fn element_type(dtype: &DType) -> Option<(ScalarType, Endianness)> {
    let DType::Plain(plain) = dtype else { return None };
    let is_it = |ty: &ScalarType| {
        type_char(*ty) == Some(plain.type_char()) && ty.bytes() as u64 == plain.size_field()
    };
    Some((ScalarType::ALL.into_iter().find(is_it)?, plain.endianness()))
}

fn type_char(element: ScalarType) -> Option<TypeChar> {
    match element {
        ScalarType::BF16 => None,
        ScalarType::Bool => Some(TypeChar::Bool),
        _ if element.is_float() => Some(TypeChar::Float),
        _ if element.is_signed_integer() => Some(TypeChar::Int),
        _ => Some(TypeChar::Uint),
    }
}

/// Copies elements of `width` bytes, which lie `strides` apart in `source`, into row-major order.
fn gather(source: &[u8], strides: &[u64], shape: &[usize], width: usize, target: &mut [u8]) {
    for (mut position, element) in target.chunks_exact_mut(width).enumerate() {
        let mut offset = 0;
        for (length, &stride) in shape.iter().zip(strides).rev() {
            offset += position % length * stride as usize;
            position /= length;
        }
        element.copy_from_slice(&source[offset * width..][..width]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::literal::{Literal, display};

    fn file(version: u8, descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
        let length = (header.len() as u32).to_le_bytes();
        let length = &length[..if version == 1 { 2 } else { 4 }];
        [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
    }

    fn decoded(bytes: &[u8]) -> String {
        decode(bytes).map_or_else(|error| error, |tensor| display(&tensor).to_string())
    }

    #[test]
    fn every_layout_reads() {
        for version in 1..=3 {
            let columns = [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0];
            assert_eq!(
                decoded(&file(version, "'>i2'", "True", "(2, 3)", &columns)),
                "[[1, 2, 3], [4, 5, 256]]"
            );
        }
        let cube = file(1, "'|u1'", "True", "(2, 2, 2)", &[0, 4, 2, 6, 1, 5, 3, 7]);
        assert_eq!(decoded(&cube), "[[[0, 1], [2, 3]], [[4, 5], [6, 7]]]");
        assert_eq!(decoded(&file(1, "'<f2'", "False", "()", &[0, 0x3e])), "1.5");
        assert_eq!(decoded(&file(1, "'<f8'", "True", "(2, 0)", &[])), "[[], []]");
        assert_eq!(decode(&file(1, "'|b1'", "False", "(2,)", &[0, 7])).unwrap().bytes(), [0, 1]);
    }

    #[test]
    fn every_element_type_round_trips() {
        for element in ScalarType::ALL {
            for text in ["1", "[]", "[[0, 1, 1], [1, 0, 0]]"] {
                let tensor = Literal::parse(text).unwrap().to_tensor(element).unwrap();
                let stored = if element == ScalarType::BF16 { ScalarType::F32 } else { element };
                let expected = Literal::parse(text).unwrap().to_tensor(stored);
                assert_eq!(decode(&encode(&tensor).unwrap()), expected);
            }
        }
    }

    #[test]
    fn faulty_files_get_one_line() {
        let whole = file(1, "'<i4'", "False", "(2,)", &[0; 8]);
        assert!((8..whole.len()).all(|length| decoded(&whole[..length]).contains("truncated")));
        for (bytes, message) in [
            (file(1, "'<c8'", "False", "()", &[0; 8]), "element type '<c8'"),
            (file(1, "[('x', '<i4')]", "False", "()", &[0; 4]), "element type"),
            (file(1, "'<f4'", "False", "(1000000000000, 1000)", &[]), "truncated"),
            (file(1, "'<f4'", "False", "(1,)", &[0; 9]), "more than one array"),
            (file(1, "'<f4'", "False", "(1,", &[]), "header is not valid"),
            (file(2, "'<f4'", "False", &"{".repeat(100_000), &[]), "no plain array"),
            (file(1, "'<f4'", "False", &"{'}': ".repeat(60), &[]), "no plain array"),
        ] {
            let error = decoded(&bytes);
            assert!(error.contains(message) && !error.contains('\n'), "{error}");
        }
    }
}
