//! Converts numbers on a second thread, for a case that is too large to share out in parts.
//!
//! The helper has a reader of its own, and says how far that had come with each block of numbers.
//! So the main reader can take over at any number, and every refusal still comes from it.

use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::buffer::Buffer;
use super::number::Number;
use super::numbers::Numbers;
use super::reader::{Progress, Reader};
use crate::resources::{Core, Resources};

/// A block has one number for so many bytes of a part, which keeps it within a core's own cache.
const BYTES_OF_PART_PER_NUMBER: usize = 32;
/// Enough that neither thread waits when the other is briefly held up.
const BLOCKS: usize = 16;

struct Block {
    /// How far the helper had come before the first number.
    start: Progress,
    numbers: Vec<Number>,
}

impl Numbers<'_, '_> {
    /// Whether so many numbers repay the start of a thread.
    pub fn are_worth_reading_ahead(&self, count: usize) -> bool {
        self.reader.buffer.file().is_some_and(|file| count > file.part_size / 2)
    }

    /// If a core is idle, gives `take` the numbers that follow this batch, for as long as it takes
    /// them all and the core can be spared. `take` says how many it took, and so does this.
    pub fn read_ahead(
        &mut self,
        resources: &Resources,
        mut take: impl FnMut(&[Number]) -> usize,
    ) -> usize {
        let Some(file) = self.reader.buffer.file().filter(|_| self.is_between_batches()) else {
            return 0;
        };
        let Some(core) = resources.borrow_core() else { return 0 };
        let (offset, vectors) = (self.reader.buffer.offset(), self.reader.vectors);
        let block_size = file.part_size / BYTES_OF_PART_PER_NUMBER + 1;
        let (mut total, mut last_used) = (0, None);
        thread::scope(|scope| {
            let (send, blocks) = bounded(BLOCKS);
            let (recycle, spare) = unbounded();
            let help = move |core: &Core| {
                let mut reader = Reader::new(Buffer::of_file(file, offset), 0, vectors);
                convert(Numbers::mid_line(&mut reader), block_size, core, &send, &spare);
            };
            // Without another thread there are no blocks, and the main reader goes on.
            core.start(scope, help);
            for Block { start, numbers } in blocks {
                let taken = take(&numbers);
                total += taken;
                if taken > 0 {
                    last_used = Some((start, taken));
                }
                if taken < numbers.len() {
                    break;
                }
                let _ = recycle.send(numbers);
            }
        });
        // Reading the last block again leaves the last number at hand for a message.
        if let Some((start, taken)) = last_used {
            match self.reader.catch_up(file, start) {
                Ok(()) => self.start_again(taken),
                Err(failure) => self.fail(failure),
            }
        }
        total
    }
}

fn convert(
    mut source: Numbers,
    block_size: usize,
    core: &Core,
    send: &Sender<Block>,
    spare: &Receiver<Vec<Number>>,
) {
    while !core.is_wanted_back() {
        let start = source.reader.progress();
        let mut numbers = spare.try_recv().unwrap_or_default();
        numbers.clear();
        numbers.reserve(block_size + Numbers::BATCH);
        while numbers.len() < block_size {
            let batch = source.pending();
            let count = batch.len();
            numbers.extend_from_slice(batch);
            source.skip(count);
            if numbers.last().is_some_and(|number| number.value() == Number::END) {
                break;
            }
        }
        if send.send(Block { start, numbers }).is_err() {
            return;
        }
    }
}
