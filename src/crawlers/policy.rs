//! The rules that one crawler obeys, and its decision for a path.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Decision, DecisionKey, Reason};
use crate::robots::matcher::{PathBatch, PreferenceMatcher, ROBOTS_TXT_PATH};
use crate::robots::preference::Preferences;
use crate::robots::{GroupSelection, Matcher, RobotsTxt, Rule, RuleTable, Verdict};

/// Number of paths that are decided from their candidate rules alone, before all rules are built.
const MAX_CANDIDATE_SCANS: usize = 4;
/// Limit on the path length times the rule count of such a scan: each wildcard rule searches the path.
const MAX_SCAN_COST: usize = 4 << 20;
/// The rank that identifies the first of [`Policy::scanned_winners`]. No matcher has so many rules.
const FIRST_SCANNED_RANK: u32 = 1 << 31;

/// The rules that a crawler obeys: its groups, merged. Build it once and reuse it, since it indexes
/// its rules after the first few URLs.
#[derive(Debug)]
pub struct Policy {
    /// The selection of the first crawler with this policy.
    pub(crate) selection: GroupSelection,
    pub(crate) preferences: PreferenceMatcher,
    /// Indices into [`PolicySet::entries`](super::PolicySet::entries). Never empty.
    pub(crate) entry_indices: Vec<usize>,
    rule_table: RuleTable,
    /// The ids of the rules of each selected group.
    rule_ids: Vec<Range<usize>>,
    ranked_rules: OnceLock<Box<RankedRules>>,
    /// Owns the winners of the first paths, because a decision borrows its rule from the policy.
    scanned_winners: [OnceLock<Rule>; MAX_CANDIDATE_SCANS],
    scan_count: AtomicUsize,
}

impl Policy {
    pub(crate) fn new(robots: &RobotsTxt, selection: GroupSelection) -> Self {
        let groups = selection.get_groups().iter();
        Self {
            preferences: PreferenceMatcher::from_selection(robots, &selection),
            entry_indices: Vec::new(),
            rule_table: robots.rules.clone(),
            rule_ids: groups
                .map(|&group| robots.groups[group].rules.clone())
                .collect(),
            ranked_rules: OnceLock::new(),
            scanned_winners: Default::default(),
            scan_count: AtomicUsize::new(0),
            selection,
        }
    }

    pub(crate) fn count_rule_lines(&self) -> usize {
        self.rule_ids.iter().map(Range::len).sum()
    }

    #[inline]
    pub(crate) fn get_matcher(&self) -> &Matcher {
        &self.get_ranked_rules().matcher
    }

    #[inline]
    fn get_ranked_rules(&self) -> &RankedRules {
        self.ranked_rules.get_or_init(|| {
            let rules = self
                .rule_ids
                .iter()
                .flat_map(|ids| &self.rule_table[ids.clone()]);
            let matcher = self.build_matcher(rules);
            let keys = matcher
                .get_rules()
                .iter()
                .zip(0..)
                .map(|(rule, rank)| DecisionKey::from_rule(rule, rank));
            let keys = keys.chain([self.get_no_match_key()]).collect();
            Box::new(RankedRules { matcher, keys })
        })
    }

    fn build_matcher<'r>(&self, rules: impl Iterator<Item = &'r Rule>) -> Matcher {
        Matcher::new(
            rules.flat_map(|rule| rule.iter_effective_rules(self.selection.has_directory_rules)),
        )
    }

    fn get_no_match_key(&self) -> DecisionKey {
        DecisionKey::without_rule(if self.rule_ids.is_empty() {
            Reason::NoGroup
        } else {
            Reason::NoRule
        })
    }

    /// Returns the first of `path_count` free indices into `scanned_winners`. Returns `None` if all
    /// rules are built, or the scans would exceed [`MAX_CANDIDATE_SCANS`] or [`MAX_SCAN_COST`].
    #[inline]
    fn reserve_scans(&self, path_count: usize, byte_count: usize) -> Option<usize> {
        let is_cheap = self.ranked_rules.get().is_none()
            && byte_count.saturating_mul(self.count_rule_lines()) <= MAX_SCAN_COST;
        is_cheap
            .then(|| self.scan_count.fetch_add(path_count, Ordering::Relaxed))
            .filter(|first_index| first_index + path_count <= MAX_CANDIDATE_SCANS)
    }

    /// Decides with a matcher of the rules that may match `path`. `scan_index` must be reserved.
    fn scan_candidates(&self, path: &[u8], scan_index: usize) -> Decision<'_> {
        if path == ROBOTS_TXT_PATH {
            return DecisionKey::ROBOTS_TXT.to_decision(None);
        }
        let candidates: Vec<Rule> = self
            .rule_ids
            .iter()
            .flat_map(|ids| self.rule_table.iter_candidates(ids.clone(), path))
            .collect();
        let matcher = self.build_matcher(candidates.iter());
        let Some(winner) = matcher.find_winner(path) else {
            return self.get_no_match_key().to_decision(None);
        };
        let winner = self.scanned_winners[scan_index].get_or_init(|| winner.clone());
        DecisionKey::from_rule(winner, FIRST_SCANNED_RANK + scan_index as u32)
            .to_decision(Some(winner))
    }

    /// Returns `None` if `decision` is disallowed or no preference applies to `path`.
    #[inline]
    pub(crate) fn find_preferences(
        &self,
        path: &[u8],
        decision: Decision<'_>,
    ) -> Option<Preferences> {
        if self.preferences.is_empty() || decision.get_verdict() == Verdict::Disallowed {
            return None;
        }
        Some(self.preferences.find_preferences(path)).filter(|preferences| !preferences.is_empty())
    }

    #[inline(always)]
    pub(crate) fn decide_path(&self, path: &[u8]) -> Decision<'_> {
        match self.reserve_scans(1, path.len()) {
            Some(scan_index) => self.scan_candidates(path, scan_index),
            None => {
                let ranked = self.get_ranked_rules();
                ranked.get_decision(path, ranked.matcher.find_winner_rank(path))
            }
        }
    }

    /// `key` must come from this policy.
    #[inline]
    pub(crate) fn get_decision(&self, key: DecisionKey) -> Decision<'_> {
        key.to_decision(match key.rank.checked_sub(FIRST_SCANNED_RANK) {
            Some(index) => self
                .scanned_winners
                .get(index as usize)
                .and_then(OnceLock::get),
            None => self.get_matcher().get_rules().get(key.rank as usize),
        })
    }

    /// Calls `visit` with the index and the decision of each URL in `batch`, in order. `batch` is a
    /// `&mut` [`UrlBatch`](crate::UrlBatch). The verdicts are those of [`Self::check_url`], computed
    /// with SIMD for many URLs at once.
    ///
    /// ```
    /// let robots = robotest::RobotsTxt::parse_bytes(b"User-agent: *\nDisallow: /*.pdf$");
    /// let policy = robots.build_policy("*")?;
    /// let mut batch = robotest::UrlBatch::default();
    /// for url in ["https://example.com/a.pdf", "https://example.com/a.html"] {
    ///     batch.push_url(url)?;
    /// }
    /// let mut verdicts = Vec::new();
    /// policy.check_batch(&mut batch, |_index, decision| verdicts.push(decision.is_allowed()));
    /// assert_eq!(verdicts, [false, true]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline(always)]
    pub fn check_batch<'p, 'b>(
        &'p self,
        batch: impl Into<PathBatch<'b>>,
        mut visit: impl FnMut(usize, Decision<'p>),
    ) {
        let PathBatch {
            text,
            paths,
            buffers,
        } = batch.into();
        let get_path = |span: &Range<u32>| &text[span.start as usize..span.end as usize];
        let byte_count = paths.iter().take(MAX_CANDIDATE_SCANS).map(Range::len).sum();
        if let Some(first_index) = self.reserve_scans(paths.len(), byte_count) {
            for (index, span) in paths.iter().enumerate() {
                visit(
                    index,
                    self.scan_candidates(get_path(span), first_index + index),
                );
            }
            return;
        }
        let ranked = self.get_ranked_rules();
        let ranks = ranked.matcher.find_winner_ranks(text, paths, buffers);
        for (index, (rank, span)) in ranks.zip(paths).enumerate() {
            visit(index, ranked.get_decision(get_path(span), rank));
        }
    }
}

/// All rules of a policy.
#[derive(Debug)]
struct RankedRules {
    matcher: Matcher,
    /// Indexed by rank. The last element is the key for no match.
    keys: Vec<DecisionKey>,
}

impl RankedRules {
    /// `rank` is that of the winner for `path`.
    #[inline(always)]
    fn get_decision(&self, path: &[u8], rank: usize) -> Decision<'_> {
        if path == ROBOTS_TXT_PATH {
            return DecisionKey::ROBOTS_TXT.to_decision(None);
        }
        self.keys[rank].to_decision(self.matcher.get_rules().get(rank))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_costly_or_repeated_checks_build_all_rules() {
        let robots =
            RobotsTxt::from_bytes(format!("User-agent: *\n{}", "Disallow: /*q\n".repeat(100)));
        let builds_all_rules = |path: &[u8], check_count| {
            let policy = Policy::new(&robots, robots.groups.select_wildcard());
            for _ in 0..check_count {
                policy.decide_path(path);
            }
            policy.ranked_rules.get().is_some()
        };
        assert!(!builds_all_rules(b"/a", MAX_CANDIDATE_SCANS));
        assert!(builds_all_rules(b"/a", MAX_CANDIDATE_SCANS + 1));
        assert!(builds_all_rules(&vec![b'/'; MAX_SCAN_COST / 99], 1));
    }
}
