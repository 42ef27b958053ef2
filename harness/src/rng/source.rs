//! Where the words of a stream come from.

use std::io::{self, Read, Write};

use rand_core::RngCore;
use spincheck_kernels::rng::{Algorithm, Seed, Sequence};

use super::battery::BLOCK;
use crate::{Error, Result};

/// A stream of 32-bit words. It is read once, and never rewound or padded.
pub struct Source<'a> {
    pub(super) name: String,
    pub(super) seed: Option<u64>,
    words: Words<'a>,
}

enum Words<'a> {
    BuiltIn(Sequence),
    Generator(&'a mut dyn RngCore),
    /// With room for a block.
    Bytes(&'a mut dyn Read, Vec<u8>),
}

impl<'a> Source<'a> {
    /// One of the generators that `--rng` names.
    pub fn built_in(algorithm: Algorithm, seed: u64) -> Self {
        Self {
            name: algorithm.to_string(),
            seed: Some(seed),
            words: Words::BuiltIn(Sequence::seeded(algorithm, Seed(seed))),
        }
    }

    /// Any generator, by its `next_u32`.
    pub fn generator(name: &str, generator: &'a mut dyn RngCore) -> Self {
        Self { name: name.into(), seed: None, words: Words::Generator(generator) }
    }

    /// Raw bytes, as little-endian words.
    pub fn bytes(name: &str, reader: &'a mut dyn Read) -> Self {
        Self { name: name.into(), seed: None, words: Words::Bytes(reader, Vec::new()) }
    }

    /// Fills a block. If the stream ends first, it gives the bytes that there were.
    pub(super) fn fill(&mut self, block: &mut [u32]) -> Result<Option<usize>> {
        match &mut self.words {
            Words::BuiltIn(sequence) => sequence.fill(block),
            Words::Generator(generator) => block.fill_with(|| generator.next_u32()),
            Words::Bytes(reader, bytes) => {
                bytes.clear();
                let read = reader.take(4 * block.len() as u64).read_to_end(bytes);
                if read.map_err(|error| Error::Device(format!("cannot read {}: {error}", self.name)))? < 4 * block.len()
                {
                    return Ok(Some(bytes.len()));
                }
                block.iter_mut().zip(bytes.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
            }
        }
        Ok(None)
    }

    /// Writes the words as little-endian bytes, until the stream or its reader ends.
    pub fn emit(&mut self, mut to: impl Write) -> Result<()> {
        let mut block = vec![0; BLOCK / 64];
        while self.fill(&mut block)?.is_none() {
            block.iter_mut().for_each(|word| *word = word.to_le());
            match to.write_all(bytemuck::cast_slice(&block)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written.map_err(|error| Error::Device(format!("cannot write the stream: {error}")))?,
            }
        }
        Ok(())
    }
}
