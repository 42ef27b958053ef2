//! Reading that gives up when a producer stalls.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const CHUNK: u64 = 1 << 20;

/// A reader that fails with [`io::ErrorKind::TimedOut`] once it would have to wait beyond its deadline.
pub struct Patient {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    deadline: Instant,
}

impl Patient {
    pub fn new(mut reader: impl Read + Send + 'static, patience: Duration) -> Self {
        let (sender, chunks) = mpsc::sync_channel(4);
        std::thread::spawn(move || {
            let read = || {
                let mut chunk = Vec::with_capacity(CHUNK as usize);
                let count = reader.by_ref().take(CHUNK).read_to_end(&mut chunk);
                count.map(|count| (count > 0).then_some(chunk)).transpose()
            };
            std::iter::from_fn(read).try_for_each(|chunk| sender.send(chunk).ok())
        });
        Self { chunks, chunk: Cursor::default(), deadline: Instant::now() + patience }
    }
}

impl Read for Patient {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.chunk.read(bytes)
    }
}
