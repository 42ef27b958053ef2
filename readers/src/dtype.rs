//! The types of the values in a binary file.

use std::fmt;
use std::str::FromStr;

/// A kind of number, by numpy's name for it, such as `int8`, `float64` or `>i4`. It is little-endian without `>`.
#[derive(Debug, Clone, Copy)]
pub struct Dtype {
    /// The bytes of one value.
    pub size: usize,
    /// Rust's name for it.
    name: &'static str,
    is_big_endian: bool,
    convert: fn(&[u8], &mut Vec<f32>),
}

impl FromStr for Dtype {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        macro_rules! of {
            ($type:ty) => {
                Ok(Self {
                    size: size_of::<$type>(),
                    name: stringify!($type),
                    is_big_endian: text.starts_with('>'),
                    convert: |bytes, values| {
                        values.extend(bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_le_bytes(bytes) as f32))
                    },
                })
            };
        }
        match text.trim_start_matches(['<', '>', '|', '=']).to_ascii_lowercase().as_str() {
            "int8" | "i1" | "char" => of!(i8),
            "uint8" | "u1" | "bool" | "b1" => of!(u8),
            "int16" | "i2" => of!(i16),
            "uint16" | "u2" => of!(u16),
            "int32" | "i4" => of!(i32),
            "uint32" | "u4" => of!(u32),
            "int64" | "i8" => of!(i64),
            "uint64" | "u8" => of!(u64),
            "float32" | "f4" => of!(f32),
            "float64" | "f8" | "double" => of!(f64),
            _ => Err(format!(
                "the type {} is none of bool, int8 to int64, uint8 to uint64, float32 and float64",
                crate::lines::quoted(text.as_bytes())
            )),
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", if self.is_big_endian { ">" } else { "" }, &self.name[..1], self.size)
    }
}

impl Dtype {
    /// Appends the values of some bytes, which it may reorder.
    pub(crate) fn decode(self, bytes: &mut [u8], values: &mut Vec<f32>) {
        if self.is_big_endian {
            bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        (self.convert)(bytes, values);
    }
}
