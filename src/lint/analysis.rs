//! Shared state for the lints that use the prover.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fix::IntendedRule;
use super::severity::is_major_name;
use crate::crawlers::{Crawler, CrawlerEntry, Policy, PolicySet};
use crate::lint::input::LintInput;
use crate::proof::{Prover, Undecided};
use crate::robots::group::WILDCARD;
use crate::robots::parse::Line;
use crate::robots::{RobotsTxt, Rule};

pub struct Analysis<'a> {
    pub(super) file: &'a LintInput<'a>,
    pub(super) robots: &'a RobotsTxt,
    pub(super) policy_set: &'a PolicySet,
    pub(super) prover: Prover,
    /// Numbers of the lines that already have a finding.
    pub(super) reported_lines: FxHashSet<usize>,
    /// Indexed by rule id: whether deleting the rule's line would change no verdict. Empty until
    /// [`Self::compute_redundancy`] is called.
    pub(super) is_redundant: Vec<bool>,
    /// What the broken rules may match once they are repaired.
    pub(super) meant_rules: Vec<IntendedRule>,
    entries_by_lowercase_name: FxHashMap<String, &'a CrawlerEntry>,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(file: &'a LintInput<'a>, policy_set: &'a PolicySet) -> Self {
        Self::with_redundancy(file, policy_set, Vec::new())
    }

    /// Like [`Self::new`], for a caller that has computed [`Self::is_redundant`].
    pub(super) fn with_redundancy(
        file: &'a LintInput<'a>,
        policy_set: &'a PolicySet,
        is_redundant: Vec<bool>,
    ) -> Self {
        let entries = policy_set
            .entries
            .iter()
            .map(|entry| (entry.crawler.name.to_ascii_lowercase(), entry));
        Self {
            file,
            robots: file.robots,
            policy_set,
            prover: Prover::default(),
            reported_lines: FxHashSet::default(),
            is_redundant,
            meant_rules: Vec::new(),
            entries_by_lowercase_name: entries.collect(),
        }
    }

    pub(super) fn compute_redundancy(&mut self) -> Result<(), Undecided> {
        if self.is_redundant.is_empty() {
            let effects = self.prover.find_deletion_effects(self.policy_set)?;
            self.is_redundant = effects.iter().map(Option::is_none).collect();
        }
        Ok(())
    }

    /// Iterates over the policies that a major crawler or `*` obeys.
    pub(super) fn iter_major_policies(&self) -> impl Iterator<Item = &'a Policy> + use<'a> {
        let policy_set = self.policy_set;
        policy_set.policies.iter().filter(|policy| {
            policy_set
                .iter_entries(policy)
                .any(|entry| is_major_name(&entry.crawler.name))
        })
    }

    /// Returns the entry for `name`, which is a search crawler, a name in the file, or `*`. Any
    /// other name gets the entry of `*`.
    pub(super) fn get_entry(&self, name: &str) -> &'a CrawlerEntry {
        let entries = &self.entries_by_lowercase_name;
        entries
            .get(&name.to_ascii_lowercase())
            .unwrap_or_else(|| &entries[WILDCARD])
    }

    pub(super) fn get_policy(&self, name: &str) -> &'a Policy {
        self.policy_set.get_policy(self.get_entry(name))
    }

    /// Returns the crawler that represents `policy` in findings: a major one if possible.
    pub(super) fn get_representative_crawler(&self, policy: &Policy) -> &'a Crawler {
        let mut entries = policy
            .entry_indices
            .iter()
            .map(|&index| &self.policy_set.entries[index]);
        let major_entry = entries.find(|entry| is_major_name(&entry.crawler.name));
        &major_entry
            .unwrap_or_else(|| self.policy_set.get_first_entry(policy))
            .crawler
    }

    pub(super) fn get_rule_line(&self, rule: &Rule) -> &'a Line {
        self.robots.get_line(rule.line)
    }

    pub(super) fn is_fully_disallowed(&mut self, policy: &Policy) -> Result<bool, Undecided> {
        self.prover.is_fully_disallowed(policy.get_matcher())
    }
}
