//! Memory that faults when it is overrun. The differential campaign uses this file too.

use std::ffi::c_void;
use std::{ptr, slice};

use rise::ScalarType;

/// How much may not be touched on either side. It is whole pages on any system.
const FENCE: usize = 1 << 16;
/// Fills what the array leaves of its pages.
const MARGIN: u8 = 0xc5;

/// An array between two fences of pages that may not be touched.
pub struct Memory {
    pub ty: ScalarType,
    pages: *mut u8,
    room: usize,
    /// Where in the pages the array is.
    bytes: std::ops::Range<usize>,
}

/// Where the nearest fence is.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    After,
    Before,
    /// One element before, so that the array has no more than its element's alignment.
    Askew,
}

impl Guard {
    pub const ALL: [Self; 3] = [Self::After, Self::Before, Self::Askew];
}

impl Memory {
    pub fn new(ty: ScalarType, guard: Guard, bits: impl IntoIterator<Item = u64>) -> Self {
        let bytes: Vec<u8> =
            bits.into_iter().flat_map(|x| x.to_le_bytes().into_iter().take(ty.bytes())).collect();
        let skew = if guard == Guard::Askew { ty.bytes() } else { 0 };
        // SAFETY: the mapping is new, and only the part of it that is made writable is filled.
        unsafe {
            let room = (skew + bytes.len()).next_multiple_of(libc::sysconf(libc::_SC_PAGESIZE) as usize);
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let mapping = libc::mmap(ptr::null_mut(), room + 2 * FENCE, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(mapping.add(FENCE), room, libc::PROT_READ | libc::PROT_WRITE), 0);
            let pages = mapping.add(FENCE).cast::<u8>();
            let start = if guard == Guard::After { room - bytes.len() } else { skew };
            pages.write_bytes(MARGIN, room);
            pages.add(start).copy_from(bytes.as_ptr(), bytes.len());
            Self { ty, pages, room, bytes: start..start + bytes.len() }
        }
    }

    pub fn slot(&self) -> *mut c_void {
        self.pages.wrapping_add(self.bytes.start).cast()
    }

    pub fn bits(&self) -> Vec<u64> {
        let value = |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        self.all()[self.bytes.clone()].chunks(self.ty.bytes()).map(value).collect()
    }

    /// Whether nothing has been written between the array and the fences.
    pub fn has_clean_margins(&self) -> bool {
        let margins = [&self.all()[..self.bytes.start], &self.all()[self.bytes.end..]];
        margins.iter().all(|margin| margin.iter().all(|byte| *byte == MARGIN))
    }

    fn all(&self) -> &[u8] {
        // SAFETY: these bytes are mapped, and no kernel is running.
        unsafe { slice::from_raw_parts(self.pages, self.room) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.pages.sub(FENCE).cast(), self.room + 2 * FENCE) };
    }
}
