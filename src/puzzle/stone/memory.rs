//! Zeroed memory for a tree.
//!
//! A large tree is visited at random, so with ordinary pages most of its time goes to page faults
//! and address translation. It gets a mapping of its own, in huge pages where the system has them.

use std::io;

use memmap2::MmapMut;

use crate::resources::{Reservation, Resources};

/// Less than this is not counted against the budget either.
const HUGE_PAGE: usize = 2 << 20;

pub struct TreeMemory<'a> {
    resources: &'a Resources,
    small: Vec<u32>,
    large: Option<MmapMut>,
    reservation: Option<Reservation<'a>>,
}

impl<'a> TreeMemory<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self { resources, small: Vec::new(), large: None, reservation: None }
    }

    /// Gives back what the last tree had.
    pub fn release(&mut self) {
        self.large = None;
        self.reservation = None;
    }

    /// Waits until the next tree can have `bytes` in all. Holding nothing meanwhile means that no two
    /// files wait for each other.
    pub fn reserve(&mut self, bytes: usize) -> io::Result<()> {
        self.release();
        if bytes >= HUGE_PAGE {
            self.reservation = Some(self.resources.reserve(bytes as u64)?);
        }
        Ok(())
    }

    /// `length` zeroed words. A lack of memory is an error and not an abort.
    pub fn zeroed(&mut self, length: usize) -> io::Result<&mut [u32]> {
        let bytes = length.checked_mul(size_of::<u32>()).ok_or(io::ErrorKind::OutOfMemory)?;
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
