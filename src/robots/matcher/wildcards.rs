//! Wildcard rules, in sets that share a prefix. Each rule is indexed by a [`Key`] from the literals
//! after its prefix, so one pass over a path yields a few candidate rules.

use std::cmp::Reverse;

use fearless_simd::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::{Key, KeyFinder, MAX_KEY_BYTES};
use super::query::{Query, Rank};
use crate::robots::pattern::{find_bytes, matches_after_prefix};
use crate::robots::simd::{LANES, iter_set_bits, load_vector, mask_equal_bytes, mask_first_bytes};
use crate::robots::{Pattern, Rule};

pub(super) type SetId = u32;

pub(super) const NO_SET: SetId = SetId::MAX;

const FILTER_BITS: u32 = 13;
/// Costs charged to the proof budget, in equivalent byte comparisons.
const LOOKUP_COST: usize = 8;
const SEARCH_COST: usize = 12;
const LITERAL_BYTE_COST: usize = 4;
/// After this many hits in one path, keys are deduplicated so that repeats cannot multiply the
/// cost.
const MAX_UNTRACKED_HITS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct WildcardIndex {
    sets: Vec<WildcardSet>,
    /// Indexed by key hash: one bit per set that has a rule with that hash, modulo eight. With many
    /// keys the finder reports many offsets, and this filter rejects most of them without a map
    /// lookup.
    filter: Option<Box<[u8; 1 << FILTER_BITS]>>,
}

#[derive(Debug)]
struct WildcardSet {
    /// The set with the longest prefix that is a proper prefix of this set's.
    parent: SetId,
    candidates_by_key: FxHashMap<Key, Vec<Candidate>>,
    /// This field and the next two cover this set and all its ancestors.
    best_rank: Rank,
    filter_bits: u8,
    finder: KeyFinder,
}

#[derive(Debug)]
struct Candidate {
    rank: Rank,
    prefix_length: usize,
    /// The last literal of an anchored pattern includes the end marker.
    literals: Vec<Box<[u8]>>,
    /// Cost of setting up the literal searches, in equivalent byte comparisons.
    setup_cost: usize,
}

impl Candidate {
    fn new(rank: Rank, pattern: &Pattern) -> Self {
        let literals: Vec<Box<[u8]>> = pattern
            .get_core_with_anchor()
            .split(|&byte| byte == b'*')
            .skip(1)
            .filter(|literal| !literal.is_empty())
            .map(Box::from)
            .collect();
        Self {
            rank,
            prefix_length: pattern.get_prefix().len(),
            setup_cost: literals
                .iter()
                .map(|literal| SEARCH_COST + LITERAL_BYTE_COST * literal.len())
                .sum(),
            literals,
        }
    }

    fn iter_keys(&self) -> impl Iterator<Item = Key> {
        let literals = self.literals.iter();
        literals.flat_map(|literal| {
            literal
                .windows(literal.len().min(MAX_KEY_BYTES))
                .map(Key::new)
        })
    }
}

impl WildcardIndex {
    /// Adds the rules of one prefix. `ranks` must be ascending. Returns the new set, or `parent` if
    /// `ranks` is empty.
    pub fn add_set(
        &mut self,
        ranks: impl Iterator<Item = Rank>,
        ranked_rules: &[Rule],
        parent: SetId,
    ) -> SetId {
        let rules: Vec<Candidate> = ranks
            .map(|rank| Candidate::new(rank, &ranked_rules[rank as usize].pattern))
            .collect();
        let Some(best) = rules.first() else {
            return parent;
        };
        let id = self.sets.len() as SetId;
        let bit = 1 << (id % u8::BITS);
        let parent_set = self.sets.get(parent as usize);
        let mut set = WildcardSet {
            parent,
            candidates_by_key: FxHashMap::default(),
            best_rank: parent_set.map_or(best.rank, |set| set.best_rank.min(best.rank)),
            filter_bits: parent_set.map_or(0, |set| set.filter_bits) | bit,
            finder: parent_set.map(|set| set.finder).unwrap_or_default(),
        };
        let mut key_counts: FxHashMap<Key, usize> = FxHashMap::default();
        for key in rules.iter().flat_map(Candidate::iter_keys) {
            *key_counts.entry(key).or_default() += 1;
        }
        let filter = self
            .filter
            .get_or_insert_with(|| Box::new([0; 1 << FILTER_BITS]));
        for rule in rules {
            // Prefer a key that few rules share and few paths contain.
            let best_key = rule.iter_keys().min_by_key(|key| {
                (
                    key_counts[key],
                    Reverse(key.get_length()),
                    key.estimate_frequency(),
                )
            });
            if let Some(key) = best_key {
                filter[key.compute_hash(FILTER_BITS)] |= bit;
                set.finder.add_key(key);
                set.candidates_by_key.entry(key).or_default().push(rule);
            }
        }
        self.sets.push(set);
        id
    }

    /// Whether the set `id` or an ancestor has a rule with a rank below `best_rank`.
    #[inline(always)]
    pub fn can_outrank(&self, id: SetId, best_rank: Rank) -> bool {
        self.sets
            .get(id as usize)
            .is_some_and(|set| set.best_rank < best_rank)
    }

    /// Matches `query` against the rules of the set `id` and its ancestors.
    #[inline(always)]
    pub fn search_set<S: Simd>(&self, simd: S, id: SetId, query: &mut Query<'_>) {
        let (Some(set), Some(filter)) = (self.sets.get(id as usize), &self.filter) else {
            return;
        };
        let bytes = query.path.as_padded_bytes();
        let length = query.path.as_bytes().len();
        let mut hits = SeenKeys::default();
        for start in (0..length).step_by(LANES) {
            let offset_mask = set.finder.find_candidate_offsets(simd, &bytes[start..])
                & mask_first_bytes(length - start);
            for offset in iter_set_bits(offset_mask).map(|index| start + index) {
                let mut length_mask = set.finder.length_mask;
                while let Some(&key_bytes) =
                    bytes[offset..].first_chunk().filter(|_| length_mask != 0)
                {
                    let key =
                        Key::from_prefix(key_bytes, length_mask.trailing_zeros() as usize + 1);
                    length_mask &= length_mask - 1;
                    if filter[key.compute_hash(FILTER_BITS)] & set.filter_bits != 0
                        && hits.insert_key(key)
                    {
                        self.match_candidates(simd, set, key, query);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn match_candidates<S: Simd>(
        &self,
        simd: S,
        set: &WildcardSet,
        key: Key,
        query: &mut Query<'_>,
    ) {
        let mut next = Some(set);
        while let Some(set) = next {
            query.cost += LOOKUP_COST;
            for rule in set
                .candidates_by_key
                .get(&key)
                .map_or(&[][..], Vec::as_slice)
            {
                if rule.rank >= query.best_rank {
                    break;
                }
                if rule.matches_query(simd, query) {
                    query.add_match(rule.rank);
                }
            }
            next = self.sets.get(set.parent as usize);
        }
    }
}

impl Candidate {
    #[inline(always)]
    fn matches_query<S: Simd>(&self, simd: S, query: &mut Query<'_>) -> bool {
        let bytes = query.path.as_padded_bytes();
        let end = query.path.as_bytes().len() + 1;
        query.cost += end - self.prefix_length + self.setup_cost;
        let rest = &bytes[self.prefix_length..end];
        matches_after_prefix(
            self.literals.iter().map(Box::as_ref),
            false,
            rest,
            #[inline(always)]
            |rest, literal| find_literal(simd, rest, &bytes[end - rest.len()..], literal),
            |_| {},
        )
    }
}

/// Equivalent to [`find_bytes`], and faster on a short text. `padded` must start with `text`.
#[inline(always)]
fn find_literal<S: Simd>(simd: S, text: &[u8], padded: &[u8], literal: &[u8]) -> Option<usize> {
    let offset_count = (text.len() + 1).checked_sub(literal.len())?;
    if offset_count > LANES {
        return find_bytes(text, literal);
    }
    let last = literal.len() - 1;
    let offset_mask = mask_equal_bytes(load_vector(simd, padded), literal[0])
        & mask_equal_bytes(load_vector(simd, &padded[last..]), literal[last])
        & mask_first_bytes(offset_count);
    iter_set_bits(offset_mask).find(|&offset| text[offset..].starts_with(literal))
}

/// The keys of one path that passed the filter.
#[derive(Default)]
struct SeenKeys {
    hit_count: usize,
    last_key: Option<Key>,
    tracked_keys: Option<Box<FxHashSet<Key>>>,
}

impl SeenKeys {
    /// Records `key` and returns whether it is new. May return `true` for a repeated key.
    #[inline(always)]
    fn insert_key(&mut self, key: Key) -> bool {
        self.hit_count += 1;
        self.last_key.replace(key) != Some(key)
            && (self.hit_count <= MAX_UNTRACKED_HITS
                || self.tracked_keys.get_or_insert_default().insert(key))
    }
}
