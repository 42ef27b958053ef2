//! Numbers as programs and people write them.

/// A whole field as a number. It may have Fortran's `D` for its exponent, a decimal comma, or a typeset minus.
#[inline]
pub fn number(field: &[u8]) -> Option<f64> {
    fast_float2::parse(field).ok().or_else(|| respelled(field))
}

#[cold]
fn respelled(field: &[u8]) -> Option<f64> {
    let (sign, field) = field.strip_prefix("−".as_bytes()).map_or((1.0, field), |rest| (-1.0, rest));
    let mut buffer = [0; 64];
    let plain = buffer.get_mut(..field.len())?;
    for (plain, &byte) in plain.iter_mut().zip(field) {
        *plain = match byte {
            b'D' | b'd' => b'e',
            b',' => b'.',
            _ => byte,
        };
    }
    fast_float2::parse(plain).ok().map(|size: f64| sign * size)
}

/// The numbers of a line, between blanks and one more `separator`.
pub struct Numbers<'a> {
    rest: &'a [u8],
    separator: u8,
}

impl<'a> Numbers<'a> {
    pub fn new(line: &'a [u8], separator: u8) -> Self {
        Self { rest: line, separator }
    }
}

impl<'a> Iterator for Numbers<'a> {
    /// A number, or the word that is none.
    type Item = Result<f64, &'a [u8]>;

    /// Nearly all of a snapshot is small whole numbers, so those take a short way.
    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let is_gap = |byte: u8| byte <= b' ' || byte == self.separator;
        let text = &self.rest[self.rest.iter().position(|&byte| !is_gap(byte))?..];
        let first = usize::from(text[0] == b'-');
        let (mut at, mut whole) = (first, 0i64);
        while let Some(digit @ b'0'..=b'9') = text.get(at).filter(|_| at < 18) {
            (whole, at) = (whole.wrapping_mul(10).wrapping_add(i64::from(digit & 15)), at + 1);
        }
        let ends_at = |at: usize| at > first && text.get(at).is_none_or(|&byte| is_gap(byte));
        let (found, length) = if ends_at(at) {
            (Ok((whole * (1 - 2 * first as i64)) as f64), at)
        } else if let Some((value, at)) = fast_float2::parse_partial(text).ok().filter(|&(_, at)| ends_at(at)) {
            (Ok(value), at)
        } else {
            let word = text.split(|&byte| is_gap(byte)).next()?;
            (respelled(word).ok_or(word), word.len())
        };
        self.rest = &text[length..];
        Some(found)
    }
}
