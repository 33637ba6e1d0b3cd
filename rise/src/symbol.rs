//! Names that cannot be confused: each has an identity of its own, and a label for people.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Identities below this are de Bruijn indices, which only [`crate::Term`] makes.
const FIRST_FREE: u64 = 1 << 32;

/// A variable's identity. Equality ignores the label, and a later symbol orders after an earlier one.
#[derive(Clone)]
pub struct Symbol {
    id: u64,
    label: Arc<str>,
}

impl Symbol {
    /// A symbol that differs from every other.
    pub fn fresh(label: impl Into<Arc<str>>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(FIRST_FREE);
        Self { id: NEXT.fetch_add(1, Relaxed), label: label.into() }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The same variable under another label.
    #[must_use]
    pub fn relabelled(&self, label: impl Into<Arc<str>>) -> Self {
        Self { id: self.id, label: label.into() }
    }

    pub(crate) fn bound(index: u32, label: Arc<str>) -> Self {
        Self { id: index.into(), label }
    }

    pub(crate) fn de_bruijn_index(&self) -> Option<u32> {
        u32::try_from(self.id).ok()
    }

    pub(crate) fn shared_label(&self) -> Arc<str> {
        self.label.clone()
    }

    /// This symbol's bit in a one-word Bloom filter.
    pub(crate) fn filter_bit(&self) -> u64 {
        1 << (self.id % 64)
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Symbol {}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}'{}", self.label, self.id % FIRST_FREE)
    }
}
