//! The arguments or the results of one call.

use std::mem::{self, ManuallyDrop};
use std::ops::{Deref, DerefMut};

use super::Data;

const INLINE: usize = 3;

/// A list that holds its first few values without an allocation, and drops numbers for free.
pub(crate) struct Row {
    length: usize,
    /// Each place that is not in use holds `Nil`.
    inline: ManuallyDrop<[Data; INLINE]>,
    /// All the values, if there are more.
    spilled: Vec<Data>,
}

impl Row {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { length: 0, inline: ManuallyDrop::new([const { Data::Nil }; _]), spilled: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: Data) {
        // With nothing to drop on the way, the compiler writes the value straight to its place.
        let value = ManuallyDrop::new(value);
        let place = if self.length < INLINE { &mut self.inline[self.length] } else { self.spill() };
        mem::forget(mem::replace(place, ManuallyDrop::into_inner(value)));
        self.length += 1;
    }

    /// A new place on the heap.
    fn spill(&mut self) -> &mut Data {
        if self.spilled.is_empty() {
            self.spilled.extend(self.inline.iter_mut().map(mem::take));
        }
        self.spilled.push_mut(Data::Nil)
    }

    /// Takes the first value out, or else gives `Nil`.
    pub(crate) fn take_first(&mut self) -> Data {
        self.first_mut().map(mem::take).unwrap_or_default()
    }
}

impl Deref for Row {
    type Target = [Data];

    #[inline]
    fn deref(&self) -> &[Data] {
        self.inline.get(..self.length).unwrap_or(&self.spilled)
    }
}

impl DerefMut for Row {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Data] {
        self.inline.get_mut(..self.length).unwrap_or(&mut self.spilled)
    }
}

impl FromIterator<Data> for Row {
    fn from_iter<I: IntoIterator<Item = Data>>(values: I) -> Self {
        let mut row = Self::new();
        values.into_iter().for_each(|value| row.push(value));
        row
    }
}

impl Drop for Row {
    #[inline(always)]
    fn drop(&mut self) {
        for value in self.inline.iter_mut().take(self.length) {
            if !matches!(value, Data::Nil | Data::Bool(_) | Data::Integer(_) | Data::Float(_)) {
                *value = Data::Nil;
            }
        }
    }
}
