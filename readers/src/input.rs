//! A file's bytes, unpacked if they are gzip.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use flate2::bufread::MultiGzDecoder;

use crate::fault;

const BUFFER: usize = 1 << 16;

enum Source<F> {
    Plain(BufReader<F>),
    Packed(Box<BufReader<MultiGzDecoder<BufReader<F>>>>),
}

pub struct Input<F> {
    source: Source<F>,
    position: u64,
    /// None if it is packed, or a pipe.
    pub length: Option<u64>,
}

impl<F: Read + Seek> Input<F> {
    pub fn new(mut file: F) -> io::Result<Self> {
        let length = file.seek(SeekFrom::End(0)).and_then(|length| file.rewind().map(|()| length)).ok();
        let mut file = BufReader::with_capacity(BUFFER, file);
        Ok(if file.fill_buf()?.starts_with(b"\x1f\x8b\x08") {
            let source = Source::Packed(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(file)).into());
            Self { source, position: 0, length: None }
        } else {
            Self { source: Source::Plain(file), position: 0, length }
        })
    }

    pub fn starts_with(&mut self, magic: &[u8]) -> io::Result<bool> {
        Ok(self.buffered().fill_buf()?.starts_with(magic))
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn go_to(&mut self, position: u64) -> io::Result<()> {
        match &mut self.source {
            _ if position == self.position => {}
            Source::Plain(file) if self.length.is_some() => {
                file.seek_relative(position as i64 - self.position as i64)?
            }
            _ => return Err(fault("its frames do not lie one after another, so it must be a file, and unpacked")),
        }
        self.position = position;
        Ok(())
    }

    fn buffered(&mut self) -> &mut dyn BufRead {
        match &mut self.source {
            Source::Plain(file) => file,
            Source::Packed(file) => file,
        }
    }
}

impl<F: Read + Seek> Read for Input<F> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        self.buffered().read(to).inspect(|&count| self.position += count as u64)
    }
}
