//! A trie of rule prefixes. One traversal finds the best rule without a wildcard, and the wildcard
//! rules whose prefix matches.
//!
//! The traversal reads the end marker after the path, so `/a$` is an ordinary prefix.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u32x16};

use super::query::{NO_RANK, Query, Rank};
use super::wildcards::{NO_SET, SetId, WildcardIndex};
use crate::padded::Padded;
use crate::robots::Rule;
use crate::robots::simd::{LANES, iter_set_bits};

/// A label and the following byte are loaded as one vector. Longer byte sequences span several nodes.
const VECTOR_BYTES: usize = 16;
const MAX_LABEL_BYTES: usize = VECTOR_BYTES - 1;

/// The state of a walk: the index of the next node to compare or, with [`FINISHED`], that of the last
/// node that matched.
type State = u32;

const FINISHED: State = 1 << 31;
/// The root's parent, in which no rule ends.
const SENTINEL_INDEX: State = 0;
const ROOT_INDEX: State = 1;

#[derive(Debug)]
pub(super) struct Trie {
    nodes: Vec<Node>,
    /// Indexed like `nodes`.
    matches: Vec<NodeMatches>,
    /// Indexed by rank: the next best rule without a wildcard that ends in the same node.
    next_rank: Vec<Rank>,
    /// For each node, the next state for each byte from its minimum to its maximum child byte, and
    /// then that for all other bytes.
    transitions: Vec<State>,
    wildcards: WildcardIndex,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Node {
    /// The bytes that must follow the edge byte leading to this node, zero-padded.
    label: [u8; VECTOR_BYTES],
    label_length: u8,
    min_child_byte: u8,
    child_count: u8,
    /// The path offset at which `label` is compared.
    depth: u32,
    first_transition: u32,
    /// The next state if `label` does not match: the parent's index, with [`FINISHED`].
    mismatch_state: State,
}

/// The rules whose prefix matches a path that reaches a node.
#[derive(Clone, Copy, Debug)]
struct NodeMatches {
    /// The lowest rank among the rules without a wildcard that end in this node.
    own_rank: Rank,
    /// The lowest `own_rank` of this node and its ancestors.
    best_rank: Rank,
    /// The wildcard set of this node, or else that of its nearest ancestor with one.
    wildcard_set: SetId,
    /// Whether a rule of `wildcard_set` may outrank `best_rank`.
    needs_wildcard_search: bool,
}

/// A rule to be inserted into the trie.
struct Entry<'r> {
    /// The first 16 bytes of `prefix` as an integer, which sorts faster than a slice. Saves 4% of a
    /// short run on the largest files.
    sort_key: u128,
    prefix: &'r [u8],
    rank: Rank,
    has_wildcard: bool,
}

impl<'r> Entry<'r> {
    fn new(rule: &'r Rule, rank: Rank) -> Self {
        let pattern = &rule.pattern;
        let has_wildcard = pattern.get_core().len() > pattern.get_prefix().len();
        let prefix = if has_wildcard {
            pattern.get_prefix()
        } else {
            pattern.get_core_with_anchor()
        };
        Self {
            sort_key: u128::from_be_bytes(copy_first_bytes(prefix)),
            prefix,
            rank,
            has_wildcard,
        }
    }
}

/// Sorted entries that share their first `depth` bytes and have no node yet.
struct PendingSubtree<'a, 'r> {
    entries: &'a [Entry<'r>],
    depth: usize,
    /// Index of the transition that leads to the subtree, or `None` for the root.
    transition_index: Option<usize>,
    parent_index: State,
}

/// Copies the first 16 bytes, zero-padded.
#[inline]
fn copy_first_bytes(bytes: &[u8]) -> [u8; VECTOR_BYTES] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; VECTOR_BYTES];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    })
}

impl Trie {
    pub fn new(ranked_rules: &[Rule]) -> Self {
        let mut entries: Vec<Entry<'_>> = ranked_rules
            .iter()
            .zip(0..)
            .map(|(rule, rank)| Entry::new(rule, rank))
            .collect();
        entries.sort_unstable_by_key(|entry| (entry.sort_key, entry.prefix, entry.rank));
        let mut trie = Self {
            nodes: vec![Node::default()],
            matches: vec![NodeMatches {
                own_rank: NO_RANK,
                best_rank: NO_RANK,
                wildcard_set: NO_SET,
                needs_wildcard_search: false,
            }],
            next_rank: vec![NO_RANK; entries.len()],
            transitions: Vec::new(),
            wildcards: WildcardIndex::default(),
        };
        trie.nodes.reserve(entries.len() * 2);
        let mut pending = vec![PendingSubtree {
            entries: &entries,
            depth: 0,
            transition_index: None,
            parent_index: SENTINEL_INDEX,
        }];
        while let Some(subtree) = pending.pop() {
            trie.add_subtree(&subtree, ranked_rules, &mut pending);
        }
        trie
    }

    /// Adds the root node of `subtree` and pushes its child subtrees onto `pending`.
    fn add_subtree<'a, 'r>(
        &mut self,
        subtree: &PendingSubtree<'a, 'r>,
        ranked_rules: &[Rule],
        pending: &mut Vec<PendingSubtree<'a, 'r>>,
    ) {
        let PendingSubtree { entries, depth, .. } = *subtree;
        let [first, last] = [entries.first(), entries.last()]
            .map(|entry| entry.map_or(&[][..], |entry| entry.prefix));
        let pairs = first[depth..]
            .iter()
            .zip(&last[depth..])
            .take(MAX_LABEL_BYTES);
        let end = depth + pairs.take_while(|(a, b)| a == b).count();
        let terminal_count = entries
            .iter()
            .take_while(|entry| entry.prefix.len() == end)
            .count();
        let (terminal_entries, mut descendant_entries) = entries.split_at(terminal_count);
        self.add_matches(terminal_entries, subtree.parent_index, ranked_rules);

        let node_index = self.nodes.len() as State;
        let mut node = Node {
            label: copy_first_bytes(&first[depth..end]),
            label_length: (end - depth) as u8,
            depth: depth as u32,
            first_transition: self.transitions.len() as u32,
            mismatch_state: subtree.parent_index | FINISHED,
            ..Node::default()
        };
        if let Some(lowest) = descendant_entries.first() {
            node.min_child_byte = lowest.prefix[end];
            node.child_count = last[end] - node.min_child_byte + 1;
        }
        let transition_count = self.transitions.len() + usize::from(node.child_count) + 1;
        self.transitions
            .resize(transition_count, node_index | FINISHED);
        while let Some(next) = descendant_entries.first() {
            let byte = next.prefix[end];
            let (entries, rest) = descendant_entries
                .split_at(descendant_entries.partition_point(|entry| entry.prefix[end] == byte));
            pending.push(PendingSubtree {
                entries,
                depth: end + 1,
                transition_index: Some(
                    node.first_transition as usize + usize::from(byte - node.min_child_byte),
                ),
                parent_index: node_index,
            });
            descendant_entries = rest;
        }
        if let Some(index) = subtree.transition_index {
            self.transitions[index] = node_index;
        }
        self.nodes.push(node);
    }

    /// Adds the [`NodeMatches`] of the next node, in which `entries` end.
    fn add_matches(&mut self, entries: &[Entry<'_>], parent_index: State, ranked_rules: &[Rule]) {
        let parent = self.matches[parent_index as usize];
        let mut own_rank = NO_RANK;
        for entry in entries.iter().rev().filter(|entry| !entry.has_wildcard) {
            self.next_rank[entry.rank as usize] = std::mem::replace(&mut own_rank, entry.rank);
        }
        let wildcard_ranks = entries
            .iter()
            .filter(|entry| entry.has_wildcard)
            .map(|entry| entry.rank);
        let best_rank = own_rank.min(parent.best_rank);
        let wildcard_set =
            self.wildcards
                .add_set(wildcard_ranks, ranked_rules, parent.wildcard_set);
        self.matches.push(NodeMatches {
            own_rank,
            best_rank,
            wildcard_set,
            needs_wildcard_search: self.wildcards.can_outrank(wildcard_set, best_rank),
        });
    }

    /// Returns the state after `node`, for the path at `path_start` in `text`. Branchless, because
    /// comparisons with a path are unpredictable.
    #[inline(always)]
    fn get_next_state<S: Simd>(&self, simd: S, node: &Node, text: &[u8], path_start: u32) -> State {
        let offset = path_start as usize + node.depth as usize;
        let bytes = &text[offset..offset + VECTOR_BYTES];
        let equal_bytes =
            u8x16::from_slice(simd, bytes).simd_eq(u8x16::load_array(simd, node.label));
        let label_length = usize::from(node.label_length) % VECTOR_BYTES;
        let label_matches = equal_bytes.to_bitmask().trailing_ones() as usize >= label_length;
        let child_index = bytes[label_length]
            .wrapping_sub(node.min_child_byte)
            .min(node.child_count);
        let next_state =
            self.transitions[node.first_transition as usize + usize::from(child_index)];
        select(label_matches, next_state, node.mismatch_state)
    }

    pub fn search_path(&self, query: &mut Query<'_>) {
        dispatch!(Level::new(), simd => {
            let mut state = ROOT_INDEX;
            while let Some(node) = self.nodes.get(state as usize) {
                state = self.get_next_state(simd, node, query.path.as_padded_bytes(), 0);
            }
            let matches = self.matches[to_node_index(state)];
            if query.excluded_rank == NO_RANK && query.all_matches.is_none() {
                query.best_rank = query.best_rank.min(matches.best_rank);
            } else {
                self.add_each_match(to_node_index(state), query);
            }
            if self.wildcards.can_outrank(matches.wildcard_set, query.best_rank) {
                self.wildcards.search_set(simd, matches.wildcard_set, query);
            }
        });
    }

    /// Passes `query` the rules without a wildcard that end in the node `node_index` or an ancestor.
    fn add_each_match(&self, mut node_index: usize, query: &mut Query<'_>) {
        while self.matches[node_index].best_rank < query.best_rank {
            let mut rank = self.matches[node_index].own_rank;
            while rank < query.best_rank {
                query.add_match(rank);
                rank = self.next_rank[rank as usize];
            }
            node_index = to_node_index(self.nodes[node_index].mismatch_state);
        }
    }

    /// Fills `ranks` with the best rank for each of `paths`.
    pub fn search_batch(&self, text: &[u8], paths: &[Range<u32>], ranks: &mut Vec<Rank>) {
        ranks.resize(paths.len(), NO_RANK);
        dispatch!(Level::new(), simd => {
            for (paths, ranks) in paths.chunks(LANES).zip(ranks.chunks_mut(LANES)) {
                let states = self.run_walks(simd, text, paths);
                self.resolve_ranks(simd, &states, text, paths, ranks);
            }
        });
    }

    /// Returns the final state for each of up to 64 `paths`. The walks are interleaved one step at a
    /// time, which exposes instruction-level parallelism and avoids a branch misprediction at the
    /// end of each walk.
    #[inline(always)]
    fn run_walks<S: Simd>(&self, simd: S, text: &[u8], paths: &[Range<u32>]) -> [State; LANES] {
        let root = self.nodes[ROOT_INDEX as usize];
        let mut states = [FINISHED; LANES];
        for (state, path) in states.iter_mut().zip(paths) {
            *state = self.get_next_state(simd, &root, text, path.start);
        }
        while let unfinished_mask @ 1.. = mask_unfinished_states(simd, &states) {
            for index in iter_set_bits(unfinished_mask) {
                let node = &self.nodes[states[index] as usize];
                states[index] = self.get_next_state(simd, node, text, paths[index].start);
            }
        }
        states
    }

    /// Sets each of `ranks` to the best rule for a final state, including the wildcard rules.
    #[inline(always)]
    fn resolve_ranks<S: Simd>(
        &self,
        simd: S,
        states: &[State; LANES],
        text: &[u8],
        paths: &[Range<u32>],
        ranks: &mut [Rank],
    ) {
        let mut search_mask = 0;
        for (index, (rank, &state)) in ranks.iter_mut().zip(states).enumerate() {
            let matches = self.matches[to_node_index(state)];
            *rank = matches.best_rank;
            search_mask |= u64::from(matches.needs_wildcard_search) << index;
        }
        for index in iter_set_bits(search_mask) {
            let path = &paths[index];
            let path = Padded::new(&text[path.start as usize..], path.len());
            let mut query = Query::new(path, ranks[index]);
            let set = self.matches[to_node_index(states[index])].wildcard_set;
            self.wildcards.search_set(simd, set, &mut query);
            ranks[index] = query.best_rank;
        }
    }
}

#[inline(always)]
fn to_node_index(state: State) -> usize {
    (state & !FINISHED) as usize
}

#[inline(always)]
fn mask_unfinished_states<S: Simd>(simd: S, states: &[State; LANES]) -> u64 {
    let mut mask = 0;
    for (index, &chunk) in states.as_chunks().0.iter().enumerate() {
        let is_unfinished = u32x16::load_array(simd, chunk).simd_lt(FINISHED);
        mask |= is_unfinished.to_bitmask() << (index * chunk.len());
    }
    mask
}
