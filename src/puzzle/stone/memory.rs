//! Zeroed memory for a tree.
//!
//! A large tree is visited at random, so with ordinary pages most of its time goes to page faults
//! and address translation. It gets a mapping of its own, in huge pages where the system has them.

use std::io;

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

#[derive(Default)]
pub struct TreeMemory {
    small: Vec<u32>,
    large: Option<MmapMut>,
}

impl TreeMemory {
    /// `length` zeroed words. A lack of memory is an error and not an abort.
    pub fn zeroed(&mut self, length: usize) -> io::Result<&mut [u32]> {
        let bytes = length.checked_mul(size_of::<u32>()).ok_or(io::ErrorKind::OutOfMemory)?;
        self.large = None;
        if bytes < HUGE_PAGE {
            self.small.clear();
            self.small.try_reserve(length)?;
            self.small.resize(length, 0);
            return Ok(&mut self.small);
        }
        let mapping = self.large.insert(MmapMut::map_anon(bytes)?);
        // It is only advice.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        Ok(bytemuck::cast_slice_mut(mapping))
    }
}
