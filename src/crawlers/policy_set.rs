//! Crawlers with their policies. Crawlers with the same groups and preferences share one policy.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thiserror::Error;

use super::{Crawler, Decision, DecisionKey, Policy};
use crate::prose::format_thousands;
use crate::robots::group::RuleSetKey;
use crate::robots::{GroupSelection, RobotsTxt, Rule};

/// Maximum total rule count. Without it, memory is quadratic when many crawlers each merge one
/// large group with their own.
const MAX_MERGED_RULES: usize = 1_000_000;

/// The merged groups of the crawlers exceed the limit of 1,000,000 rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error(
    "the rule count of these crawlers' merged groups exceeds the limit of {}; select fewer crawlers",
    format_thousands(MAX_MERGED_RULES)
)]
pub struct TooManyRules;

#[derive(Clone, Debug)]
pub struct CrawlerEntry {
    pub crawler: Crawler,
    pub selection: GroupSelection,
    /// Index into [`PolicySet::policies`].
    pub policy_index: usize,
}

impl CrawlerEntry {
    /// Whether the file has a group with this crawler's own name.
    pub fn has_own_group(&self) -> bool {
        self.selection
            .get_name()
            .is_some_and(|name| name.eq_ignore_ascii_case(&self.crawler.name))
    }
}

/// The crawlers of one run, with their policies under one file.
#[derive(Debug)]
pub struct PolicySet {
    pub robots: Arc<RobotsTxt>,
    pub entries: Vec<CrawlerEntry>,
    pub policies: Vec<Policy>,
    policy_indices_by_key: FxHashMap<RuleSetKey, usize>,
    rule_count: usize,
}

impl PolicySet {
    pub fn new(
        robots: &Arc<RobotsTxt>,
        crawlers: impl IntoIterator<Item = Crawler>,
    ) -> Result<Self, TooManyRules> {
        let mut policy_set = Self {
            robots: Arc::clone(robots),
            // A run on many sites keeps a set for each, usually with one crawler.
            entries: Vec::with_capacity(1),
            policies: Vec::with_capacity(1),
            policy_indices_by_key: FxHashMap::default(),
            rule_count: 0,
        };
        for crawler in crawlers {
            policy_set.add_crawler(crawler)?;
        }
        Ok(policy_set)
    }

    /// Adds `crawler` and returns the index of its entry.
    pub fn add_crawler(&mut self, crawler: Crawler) -> Result<usize, TooManyRules> {
        let selection = crawler.select_groups(&self.robots);
        let policy_index = *self
            .policy_indices_by_key
            .entry(selection.get_rule_set_key())
            .or_insert(self.policies.len());
        if policy_index == self.policies.len() {
            self.policies
                .push(Policy::new(&self.robots, selection.clone()));
            let added = &self.policies[policy_index];
            self.rule_count += added.count_rule_lines() + added.preferences.count_line_scopes();
        }
        if self.rule_count > MAX_MERGED_RULES {
            return Err(TooManyRules);
        }
        self.policies[policy_index]
            .entry_indices
            .push(self.entries.len());
        self.entries.push(CrawlerEntry {
            crawler,
            selection,
            policy_index,
        });
        Ok(self.entries.len() - 1)
    }

    /// Returns an end-anchored rule that wins for `prefix`, if the longer `path` has the opposite
    /// verdict.
    pub fn find_conflicting_end_anchor(&self, prefix: &[u8], path: &[u8]) -> Option<&Rule> {
        self.policies.iter().find_map(|policy| {
            if !policy.get_matcher().may_match_anchored_rule(prefix) {
                return None;
            }
            let rule = policy.decide_path(prefix).rule?;
            (rule.pattern.is_anchored() && rule.verdict != policy.decide_path(path).get_verdict())
                .then_some(rule)
        })
    }

    /// `keys` has one element per policy.
    pub fn iter_decisions(&self, keys: &[DecisionKey]) -> impl Iterator<Item = Decision<'_>> {
        let keys_by_policy = self.policies.iter().zip(keys);
        keys_by_policy.map(|(policy, &key)| policy.get_decision(key))
    }

    pub fn find_entry(&self, name: &str) -> Option<&CrawlerEntry> {
        self.entries
            .iter()
            .find(|entry| entry.crawler.name.eq_ignore_ascii_case(name))
    }

    /// Returns the entry that represents `policy` in reports.
    pub fn get_first_entry(&self, policy: &Policy) -> &CrawlerEntry {
        &self.entries[policy.entry_indices[0]]
    }

    pub fn get_policy(&self, entry: &CrawlerEntry) -> &Policy {
        &self.policies[entry.policy_index]
    }

    pub fn iter_entries<'a>(
        &'a self,
        policy: &'a Policy,
    ) -> impl Iterator<Item = &'a CrawlerEntry> + Clone {
        policy
            .entry_indices
            .iter()
            .map(|&entry_index| &self.entries[entry_index])
    }
}
