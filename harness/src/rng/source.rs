//! Where the words come from.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use rand_core::RngCore;
use spincheck_kernels::rng::{Rng, Seed, Seeding, Sequence};

use super::battery::BLOCK;
use crate::{Error, Result};

/// More would leave each stream too few words in a row in a block.
const MAX_STREAMS: usize = 1024;

/// Interleaved streams of 32-bit words, or just one. They are read once, and never rewound or padded.
pub struct Source<'a> {
    pub(super) name: String,
    pub(super) built_in: Option<Rng>,
    /// A stream of 64-bit words counts as two: its low halves, and its high ones.
    pub(super) streams: usize,
    pub(super) is_wide: bool,
    words: Words<'a>,
}

/// Why a block was not filled.
pub(super) enum Short {
    /// The input ended after so many bytes of it.
    Ended(usize),
    Stalled,
}

/// Overwrites words with the next ones of a stream.
type Fill<'a> = Box<dyn FnMut(&mut [u32]) + 'a>;

enum Words<'a> {
    /// With the words that are already interleaved.
    Generators(Vec<Fill<'a>>, VecDeque<u32>),
    /// With room for a block.
    Bytes(Box<dyn Read + 'a>, Vec<u8>),
}

pub(crate) fn allowed(streams: usize, seeding: Seeding) -> Result<usize> {
    if seeding != Seeding::Distinct && streams < 3 {
        return Err(Error::Input(format!("--seeding {seeding} shows only in --streams 3 or more")));
    }
    let refusal = || Error::Input(format!("--streams must be from 1 to {MAX_STREAMS}; test a group of neighbours"));
    Some(streams).filter(|streams| (1..=MAX_STREAMS).contains(streams)).ok_or_else(refusal)
}

impl<'a> Source<'a> {
    fn of(name: String, fills: Vec<Fill<'a>>) -> Result<Self> {
        let streams = allowed(fills.len(), Seeding::Distinct)?;
        Ok(Self { name, built_in: None, streams, is_wide: false, words: Words::Generators(fills, VecDeque::new()) })
    }

    /// Streams of one of the generators that `--rng` names. They are the ranks of two jobs: the first half under
    /// its seed, and the rest under the next.
    pub fn built_in(rng: Rng, streams: usize) -> Result<Self> {
        let ranks = allowed(streams, rng.seeding)?.div_ceil(2);
        let jobs = [0, 1].map(|job| Rng { seed: Seed(rng.seed.0.wrapping_add(job)), ..rng }.states(ranks));
        let fill = |state| {
            let mut sequence = Sequence::new(rng.algorithm, state);
            Box::new(move |words: &mut [u32]| sequence.fill(words)) as Fill
        };
        let fills = jobs.iter().flat_map(|states| states.chunks(rng.algorithm.words())).take(streams).map(fill);
        Ok(Self { built_in: Some(rng), ..Self::of(super::name(rng), fills.collect())? })
    }

    /// A stream from each of these, by its `next_u32`.
    pub fn generators(name: &str, generators: impl IntoIterator<Item = impl RngCore + 'a>) -> Result<Self> {
        fn fill<'a>(mut generator: impl RngCore + 'a) -> Fill<'a> {
            Box::new(move |words| words.fill_with(|| generator.next_u32()))
        }
        Self::of(name.into(), generators.into_iter().take(MAX_STREAMS + 1).map(fill).collect())
    }

    /// Raw little-endian words of 32 or 64 bits, one from each stream in turn.
    pub fn bytes(name: &str, reader: impl Read + 'a, streams: usize, bits: usize) -> Result<Self> {
        if ![32, 64].contains(&bits) {
            return Err(Error::Input("--word must be 32 or 64".into()));
        }
        let streams = allowed(streams, Seeding::Distinct)? * bits / 32;
        Ok(Self {
            name: name.into(),
            built_in: None,
            streams,
            is_wide: bits == 64,
            words: Words::Bytes(Box::new(reader), Vec::new()),
        })
    }

    /// Fills a block, or says why not.
    pub(super) fn fill(&mut self, block: &mut [u32]) -> Result<Option<Short>> {
        match &mut self.words {
            Words::Generators(fills, _) if fills.len() == 1 => fills[0](block),
            Words::Generators(fills, ready) => {
                let rows = block.len().saturating_sub(ready.len()).div_ceil(fills.len());
                let (mut column, first) = (vec![0; rows], ready.len());
                ready.resize(first + rows * fills.len(), 0);
                let table = &mut ready.make_contiguous()[first..];
                for (stream, fill) in fills.iter_mut().enumerate() {
                    fill(&mut column);
                    table.chunks_exact_mut(self.streams).zip(&column).for_each(|(row, &word)| row[stream] = word);
                }
                block.copy_from_slice(&ready.make_contiguous()[..block.len()]);
                ready.drain(..block.len());
            }
            Words::Bytes(reader, bytes) => {
                bytes.clear();
                match reader.take(4 * block.len() as u64).read_to_end(bytes) {
                    Ok(read) if read < 4 * block.len() => return Ok(Some(Short::Ended(read))),
                    Err(error) if error.kind() == io::ErrorKind::TimedOut => return Ok(Some(Short::Stalled)),
                    read => read.map_err(|error| Error::Device(format!("cannot read {}: {error}", self.name)))?,
                };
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
