//! Writes on a second thread. Storing the answers to a large file takes as long as finding them.

use std::fs::File;
use std::io::{self, Write};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded};

/// Large enough that waking the thread is rare.
const CHUNK: usize = 512 << 10;
const CHUNKS: usize = 4;

pub struct WriteBehind {
    chunk: Vec<u8>,
    full: Sender<Vec<u8>>,
    empty: Receiver<Vec<u8>>,
    thread: JoinHandle<io::Result<()>>,
}

impl WriteBehind {
    pub fn new(mut file: File) -> io::Result<Self> {
        let ((full, to_write), (written, empty)) =
            (bounded::<Vec<u8>>(CHUNKS), bounded(CHUNKS + 2));
        let thread = thread::Builder::new().spawn(move || {
            for mut chunk in to_write {
                file.write_all(&chunk)?;
                chunk.clear();
                let _ = written.try_send(chunk);
            }
            Ok(())
        })?;
        Ok(Self { chunk: Vec::new(), full, empty, thread })
    }

    /// Waits until all is written, and gives the error that stopped the writing, if any did.
    pub fn finish(self) -> io::Result<()> {
        let _ = self.full.send(self.chunk);
        drop(self.full);
        self.thread.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
    }
}

impl Write for WriteBehind {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.chunk.extend_from_slice(bytes);
        if self.chunk.len() >= CHUNK {
            let chunk =
                std::mem::replace(&mut self.chunk, self.empty.try_recv().unwrap_or_default());
            self.full.send(chunk).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
