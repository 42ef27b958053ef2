//! Text, a line at a time, with no copying.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::fault;

/// What is read at once, and what a file's kind is told from.
const CHUNK: usize = 1 << 18;
const MAX_LINE: usize = 1 << 26;

pub struct Lines<'a> {
    source: Box<dyn Read + 'a>,
    text: Vec<u8>,
    /// Where the next line begins.
    next: usize,
    has_ended: bool,
    was_torn: bool,
    /// Of the last line, from 1 on.
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: impl Read + 'a) -> io::Result<Self> {
        let source = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes));
        let mut lines = Self { source, text: Vec::new(), next: 0, has_ended: false, was_torn: false, number: 0 };
        lines.refill()?;
        if lines.text.contains(&0) {
            return Err(fault("it is neither text nor .npy; for raw binary, give --shape and --dtype"));
        }
        Ok(lines)
    }

    /// The start of the text.
    pub fn opening(&self) -> &[u8] {
        &self.text
    }

    /// The next line, without its ending: LF, CRLF or CR.
    #[inline]
    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        Ok(self.next_or_unfinished()?.map(|found| found.0))
    }

    /// The same, and whether it has none.
    #[inline]
    pub fn next_or_unfinished(&mut self) -> io::Result<Option<(&[u8], bool)>> {
        loop {
            let rest = &self.text[self.next..];
            let (length, ending) = match memchr::memchr2(b'\n', b'\r', rest) {
                Some(at) if at + 1 < rest.len() || self.has_ended => {
                    (at, 1 + usize::from(rest[at..].starts_with(b"\r\n")))
                }
                None if self.has_ended && (rest.is_empty() || self.was_torn) => return Ok(None),
                None if self.has_ended => (rest.len(), 0),
                _ => {
                    self.refill()?;
                    continue;
                }
            };
            let start = self.next;
            (self.next, self.number) = (start + length + ending, self.number + 1);
            return Ok(Some((&self.text[start..][..length], ending == 0)));
        }
    }

    /// Whether the last line ends the file with no line ending, as when its writer was stopped.
    pub fn is_unfinished(&self) -> bool {
        self.has_ended && self.next == self.text.len() && !matches!(self.text.last(), Some(b'\n' | b'\r'))
    }

    /// Whether the bytes ended where their packing does not allow it.
    pub fn was_torn(&self) -> bool {
        self.was_torn
    }

    /// An error in the last line.
    pub fn fault(&self, cause: impl Display) -> io::Error {
        fault(format!("line {}: {cause}", self.number))
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.text.drain(..std::mem::take(&mut self.next));
        if self.text.len() > MAX_LINE {
            return Err(fault(format!("line {} is longer than {} MiB", self.number + 1, MAX_LINE >> 20)));
        }
        let wanted = CHUNK.max(self.text.len());
        match (&mut self.source).take(wanted as u64).read_to_end(&mut self.text) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => (self.has_ended, self.was_torn) = (true, true),
            read => self.has_ended = read? < wanted,
        }
        Ok(())
    }
}

/// Some of a user's text, for a message.
pub fn quoted(text: &[u8]) -> String {
    let shown: String = String::from_utf8_lossy(text.trim_ascii()).chars().take(40).collect();
    format!("`{}`", shown.escape_debug())
}

/// The words of a line.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
