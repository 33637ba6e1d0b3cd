//! One argument of a call: a Python number, or the memory of a dense array.

use std::ffi::{CStr, c_void};
use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyType};
use rise::{Scalar, ScalarType};

pub enum Argument {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Array(Array),
}

/// Row-major, aligned memory that its owner keeps in place until this is dropped.
pub struct Array {
    /// Boxed, since an exporter may point into it.
    view: Box<ffi::Py_buffer>,
    pub element: ScalarType,
}

/// What a plan depends on in the arguments: their kinds, element types and shapes, and which may be written.
pub type Key = Vec<usize>;

impl Argument {
    /// `None` for anything that Python has to look at first.
    pub fn of(object: &Bound<PyAny>) -> Option<Self> {
        if let Ok(value) = object.cast_exact::<PyFloat>() {
            Some(Self::Float(value.value()))
        } else if let Ok(value) = object.cast_exact::<PyBool>() {
            Some(Self::Bool(value.is_true()))
        } else if object.is_exact_instance_of::<PyInt>() {
            let small = object.extract::<i64>().map(i128::from);
            small.or_else(|_| object.extract::<u64>().map(i128::from)).ok().map(Self::Integer)
        } else {
            Array::of(object).map(Self::Array)
        }
    }

    pub fn as_array(&self) -> Option<&Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    pub fn shape(&self) -> &[usize] {
        self.as_array().map_or(&[], Array::shape)
    }

    pub fn add_to(&self, key: &mut Key) {
        match self {
            Self::Bool(_) => key.push(0),
            Self::Integer(_) => key.push(1),
            Self::Float(_) => key.push(2),
            Self::Array(array) => {
                key.extend([
                    3 + usize::from(array.is_writable()),
                    array.element as usize,
                    array.shape().len(),
                ]);
                key.extend(array.shape());
            }
        }
    }

    /// Whether it can stand for elements of this type. A number can if it loses no more than rounding does.
    pub fn suits(&self, element: ScalarType) -> bool {
        match self {
            Self::Bool(_) => true,
            Self::Integer(_) => element != ScalarType::Bool,
            Self::Float(_) => element.is_float(),
            Self::Array(array) => array.element == stored(element),
        }
    }

    /// The bits of a number as an `element`, which it suits. An array has none.
    pub fn bits(&self, element: ScalarType, name: &str) -> PyResult<u64> {
        Ok(match *self {
            Self::Bool(value) => Scalar::from_integer(element, value.into()).bits(),
            Self::Float(value) => Scalar::from_float(element, value).bits(),
            Self::Integer(value) => {
                let scalar = Scalar::from_integer(element, value);
                if !element.is_float() && scalar.to_integer() != value {
                    return Err(PyValueError::new_err(format!(
                        "argument `{name}`: {value} does not fit {element}"
                    )));
                }
                scalar.bits()
            }
            Self::Array(_) => 0,
        })
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Bool(_) => "a bool".into(),
            Self::Integer(_) => "an int".into(),
            Self::Float(_) => "a float".into(),
            Self::Array(array) => dtype_name(array.element),
        }
    }
}

impl Array {
    pub fn of(object: &Bound<PyAny>) -> Option<Self> {
        let mut view = Box::new(ffi::Py_buffer::new());
        let flags = ffi::PyBUF_C_CONTIGUOUS | ffi::PyBUF_FORMAT;
        // SAFETY: the thread is attached, and the view is there to be filled.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), &mut *view, flags) } != 0 {
            drop(PyErr::take(object.py()));
            return None;
        }
        // SAFETY: a format was asked for, so there is one or none, which means bytes.
        let format = if view.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(view.format) } };
        let element = element_type(format.to_bytes(), view.itemsize as usize);
        let array = Self { view, element: element.unwrap_or(ScalarType::U8) };
        // A subclass may mean more than its memory says, as a masked array does. NumPy's scalars are read-only.
        static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let is_scalar = array.shape().is_empty() && !array.is_writable();
        if !is_scalar && !object.is_exact_instance(NDARRAY.import(object.py(), "numpy", "ndarray").ok()?) {
            return None;
        }
        element
            .filter(|element| array.bytes().is_empty() || array.bytes().start.is_multiple_of(element.bytes()))
            .map(|_| array)
    }

    pub fn shape(&self) -> &[usize] {
        match self.view.ndim {
            0 => &[],
            // SAFETY: the exporter gave one length for each dimension, and none is negative.
            rank => unsafe { std::slice::from_raw_parts(self.view.shape.cast(), rank as usize) },
        }
    }

    pub fn is_writable(&self) -> bool {
        self.view.readonly == 0
    }

    pub fn pointer(&self) -> *mut c_void {
        self.view.buf
    }

    pub fn bytes(&self) -> Range<usize> {
        self.view.buf.addr()..self.view.buf.addr() + self.view.len as usize
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.bytes(), other.bytes());
        a.start.max(b.start) < a.end.min(b.end)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: the view was filled once. An `Array` is not `Send`, so it is dropped by the attached thread that
        // made it.
        unsafe { ffi::PyBuffer_Release(&mut *self.view) };
    }
}

/// NumPy has no `bf16`, so that travels as its bits.
pub fn stored(element: ScalarType) -> ScalarType {
    if element == ScalarType::BF16 { ScalarType::U16 } else { element }
}

/// NumPy's name for the type in which `element` travels.
pub fn dtype_name(element: ScalarType) -> String {
    let element = stored(element);
    let family = match element {
        ScalarType::Bool => return "bool".into(),
        _ if element.is_float() => "float",
        _ if element.is_signed_integer() => "int",
        _ => "uint",
    };
    format!("{family}{}", 8 * element.bytes())
}

fn element_type(format: &[u8], bytes: usize) -> Option<ScalarType> {
    use ScalarType::*;
    let ([code] | [b'@' | b'=' | b'<', code]) = format else { return None };
    let family: &[ScalarType] = match code {
        b'?' => &[Bool],
        b'e' | b'f' | b'd' => &[F16, F32, F64],
        b'b' | b'h' | b'i' | b'l' | b'q' | b'n' => &[I8, I16, I32, I64],
        b'B' | b'H' | b'I' | b'L' | b'Q' | b'N' => &[U8, U16, U32, U64],
        _ => &[],
    };
    family.iter().copied().find(|element| element.bytes() == bytes)
}
