//! Blocks of memory from the system's allocator, with a few small ones kept for reuse.
//!
//! Lua's collector frees hundreds of small objects at once, and the script then makes the same
//! sizes again. Keeping those blocks takes half the time of handing them back and forth.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr;

/// What `malloc` guarantees, and so what Lua may rely on.
const ALIGNMENT: usize = 2 * size_of::<usize>();

/// A kept block holds the address of the next, so it has at least that size.
const SMALLEST: usize = size_of::<*mut u8>();
const LARGEST: usize = 96;

pub(super) struct Blocks {
    /// For each size, the first of a chain of free blocks, or null.
    free: [Cell<*mut u8>; LARGEST + 1],
    /// How many more bytes may be kept.
    room: Cell<usize>,
}

impl Blocks {
    /// Keeps at most `room` bytes.
    pub(super) fn new(room: usize) -> Self {
        Self { free: [const { Cell::new(ptr::null_mut()) }; _], room: Cell::new(room) }
    }

    /// A block of `size` bytes with the content of `old`, or null if the system has none.
    ///
    /// # Safety
    /// `size` is not 0, and `old` is null or as for [`Blocks::free`].
    #[inline]
    pub(super) unsafe fn resize(&self, old: *mut u8, old_size: usize, size: usize) -> *mut u8 {
        let Ok(layout) = Layout::from_size_align(size, ALIGNMENT) else { return ptr::null_mut() };
        if !old.is_null() {
            return alloc::realloc(old, Self::layout(old_size), size);
        }
        match self.free.get(size).filter(|first| !first.get().is_null()) {
            Some(first) => {
                self.room.set(self.room.get() + size);
                first.replace(first.get().cast::<*mut u8>().read())
            }
            None => alloc::alloc(layout),
        }
    }

    /// # Safety
    /// [`Blocks::resize`] has given `block` for this size, and nothing uses it any more.
    #[inline]
    pub(super) unsafe fn free(&self, block: *mut u8, size: usize) {
        if (SMALLEST..=LARGEST).contains(&size) && size <= self.room.get() {
            self.room.set(self.room.get() - size);
            block.cast::<*mut u8>().write(self.free[size].replace(block));
        } else {
            alloc::dealloc(block, Self::layout(size));
        }
    }

    unsafe fn layout(size: usize) -> Layout {
        Layout::from_size_align_unchecked(size, ALIGNMENT)
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        for (size, first) in self.free.iter().enumerate() {
            while !first.get().is_null() {
                // SAFETY: a chain has only free blocks of its size.
                unsafe { alloc::dealloc(self.resize(ptr::null_mut(), 0, size), Self::layout(size)) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_blocks_are_used_again_as_far_as_there_is_room() {
        let blocks = Blocks::new(100);
        // SAFETY: each block is freed once, with its size.
        unsafe {
            let new = |size| blocks.resize(ptr::null_mut(), 0, size);
            let given = [4, 97, 40, 40, 40].map(|size| (new(size), size));
            given.iter().for_each(|(block, size)| blocks.free(*block, *size));
            assert_eq!(blocks.room.get(), 20);
            let again = [new(40), new(40)];
            assert_eq!((again, blocks.room.get()), ([given[3].0, given[2].0], 100));
            blocks.free(blocks.resize(again[0], 40, 48), 48);
            blocks.free(again[1], 40);
        }
    }
}
