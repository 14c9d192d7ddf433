//! Step 4: find the winning rule for a normalized path.
//!
//! The first few paths are matched by linear scan. After that an index is built: [`trie`] resolves
//! the rules without a `*`, and [`wildcards`] selects candidates among the rules with one.

mod anchors;
mod keys;
mod preferences;
mod query;
mod trie;
mod wildcards;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Rule;
use anchors::AnchorFilter;
pub use preferences::PreferenceMatcher;
pub use query::END_MARKER;
use query::{NO_RANK, Query, Rank, with_padding};
use trie::Trie;

/// The path that is always allowed, regardless of the rules.
pub const ROBOTS_TXT_PATH: &[u8] = b"/robots.txt";

/// Number of linear scans that together cost less than building the index.
const MAX_LINEAR_SCANS: usize = 4;

/// Normalized paths in the layout that [`Matcher::find_winner_ranks`] requires, with the buffers to search them.
pub struct PathBatch<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) paths: &'a [Range<u32>],
    pub(crate) buffers: &'a mut SearchBuffers,
}

/// Reusable buffers for batch searches.
#[derive(Default)]
pub struct SearchBuffers {
    ranks: Vec<Rank>,
}

/// Matches paths against the rules of one crawler.
#[derive(Debug)]
pub struct Matcher {
    /// Sorted by precedence, so the first match wins. An index into this vector is a rank.
    ranked_rules: Vec<Rule>,
    index: OnceLock<Trie>,
    scan_count: AtomicUsize,
    anchor_filter: OnceLock<AnchorFilter>,
}

impl Matcher {
    pub fn new<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> Self {
        let mut ranked_rules: Vec<Rule> = rules
            .into_iter()
            .filter(|rule| rule.pattern.is_matchable())
            .cloned()
            .collect();
        ranked_rules.sort_by_cached_key(Rule::get_precedence);
        Self {
            ranked_rules,
            index: OnceLock::new(),
            scan_count: AtomicUsize::new(0),
            anchor_filter: OnceLock::new(),
        }
    }

    /// Returns the rules that can match a path, in precedence order.
    pub fn get_rules(&self) -> &[Rule] {
        &self.ranked_rules
    }

    /// Reference implementation: iterates over every matching rule by linear scan, in precedence
    /// order.
    pub fn scan_matching_rules(&self, path: &[u8]) -> impl Iterator<Item = &Rule> {
        self.ranked_rules
            .iter()
            .filter(move |rule| rule.pattern.matches_path(path))
    }

    pub fn find_winner(&self, path: &[u8]) -> Option<&Rule> {
        self.ranked_rules.get(self.find_winner_rank(path))
    }

    /// Returns `false` only if no anchored rule matches `path`. Much faster than a search.
    #[inline]
    pub fn may_match_anchored_rule(&self, path: &[u8]) -> bool {
        self.anchor_filter
            .get_or_init(|| AnchorFilter::new(&self.ranked_rules))
            .may_match_path(path)
    }

    /// Returns the same rules as [`Self::scan_matching_rules`], using the index.
    pub fn find_matching_rules(&self, path: &[u8]) -> Vec<&Rule> {
        if self.should_scan(1) {
            return self.scan_matching_rules(path).collect();
        }
        let mut ranks = Vec::new();
        with_padding(path, |path| {
            self.get_or_build_index().search_path(&mut Query {
                all_matches: Some(&mut ranks),
                ..Query::new(path, NO_RANK)
            });
        });
        ranks.sort_unstable();
        ranks.dedup();
        ranks
            .into_iter()
            .map(|rank| &self.ranked_rules[rank as usize])
            .collect()
    }

    /// Returns the index of the winner in [`Self::get_rules`], or the rule count if no rule
    /// matches.
    pub fn find_winner_rank(&self, path: &[u8]) -> usize {
        if self.should_scan(1) {
            return self.find_rank_by_scan(path);
        }
        self.ranked_rules
            .len()
            .min(self.find_rank_by_index(path, NO_RANK, &mut 0) as usize)
    }

    /// Batch version of [`Self::find_winner_rank`]. In `text`, each range of `paths` must be
    /// followed by [`END_MARKER`], and the last one also by the full padding.
    #[inline]
    pub fn find_winner_ranks<'s>(
        &self,
        text: &[u8],
        paths: &[Range<u32>],
        buffers: &'s mut SearchBuffers,
    ) -> impl Iterator<Item = usize> + use<'s> {
        if self.should_scan(paths.len()) {
            buffers.ranks.clear();
            buffers.ranks.extend(paths.iter().map(|path| {
                self.find_rank_by_scan(&text[path.start as usize..path.end as usize]) as Rank
            }));
        } else {
            self.get_or_build_index()
                .search_batch(text, paths, &mut buffers.ranks);
        }
        let rule_count = self.ranked_rules.len();
        buffers
            .ranks
            .iter()
            .map(move |&rank| rule_count.min(rank as usize))
    }

    fn should_scan(&self, path_count: usize) -> bool {
        self.index.get().is_none()
            && self.scan_count.fetch_add(path_count, Ordering::Relaxed) + path_count
                <= MAX_LINEAR_SCANS
    }

    fn find_rank_by_scan(&self, path: &[u8]) -> usize {
        let rules = self.ranked_rules.iter();
        rules
            .take_while(|rule| !rule.pattern.matches_path(path))
            .count()
    }

    fn get_or_build_index(&self) -> &Trie {
        self.index.get_or_init(|| Trie::new(&self.ranked_rules))
    }

    /// Finds the winner using the index, ignoring the rule `excluded`. Adds the number of bytes
    /// compared to `cost`.
    pub fn find_winner_excluding(
        &self,
        path: &[u8],
        excluded: Option<&Rule>,
        cost: &mut usize,
    ) -> Option<&Rule> {
        let best = self.find_rank_by_index(
            path,
            excluded.map_or(NO_RANK, |rule| self.get_rule_rank(rule)),
            cost,
        );
        self.ranked_rules.get(best as usize)
    }

    fn get_rule_rank(&self, rule: &Rule) -> Rank {
        let index = self
            .ranked_rules
            .binary_search_by_key(&rule.get_precedence(), Rule::get_precedence);
        index.map_or(NO_RANK, |index| index as Rank)
    }

    fn find_rank_by_index(&self, path: &[u8], excluded: Rank, cost: &mut usize) -> Rank {
        with_padding(path, |padded| {
            let mut query = Query {
                excluded_rank: excluded,
                ..Query::new(padded, NO_RANK)
            };
            self.get_or_build_index().search_path(&mut query);
            *cost += path.len() + query.cost;
            query.best_rank
        })
    }
}
