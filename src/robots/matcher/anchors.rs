//! A filter that rejects most paths that no `$`-anchored rule matches, from their last bytes alone.

use rustc_hash::FxHashSet;

use super::keys::{Key, MAX_KEY_BYTES};
use crate::robots::Rule;
use crate::robots::simd::iter_set_bits;

#[derive(Debug, Default)]
pub(super) struct AnchorFilter {
    /// The last bytes of each anchored rule's last literal.
    suffixes: FxHashSet<Key>,
    /// Bit `n` is set if some suffix has length `n`.
    length_mask: u64,
}

impl AnchorFilter {
    pub fn new(rules: &[Rule]) -> Self {
        let mut filter = Self::default();
        for rule in rules.iter().filter(|rule| rule.pattern.is_anchored()) {
            let literal = rule.pattern.iter_literals().next_back().unwrap_or_default();
            let suffix = &literal[literal.len().saturating_sub(MAX_KEY_BYTES)..];
            filter.suffixes.insert(Key::new(suffix));
            filter.length_mask |= 1 << suffix.len();
        }
        filter
    }

    #[inline]
    pub fn may_match_path(&self, path: &[u8]) -> bool {
        iter_set_bits(self.length_mask)
            .map_while(|length| path.len().checked_sub(length))
            .any(|start| self.suffixes.contains(&Key::new(&path[start..])))
    }
}
