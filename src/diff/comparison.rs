//! The policies of the same crawlers under an old and a new file.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crawlers::{Crawler, CrawlerEntry, Policy, PolicySet, TooManyRules, defaults};
use crate::proof::OldAndNew;
use crate::robots::{Matcher, RobotsTxt};

/// An equivalence class of crawlers that share a policy in both the old and the new file.
pub struct CrawlerClass {
    /// Indices into the entries of either policy set.
    pub entry_indices: Vec<usize>,
    policies: OldAndNew<usize>,
}

pub struct Comparison {
    pub old: PolicySet,
    pub new: PolicySet,
    pub classes: Vec<CrawlerClass>,
    pub covers_all_crawlers: bool,
}

impl Comparison {
    /// Compares `selected_crawlers`, or every possible crawler if it is `None`.
    pub fn new(
        old: &Arc<RobotsTxt>,
        new: &Arc<RobotsTxt>,
        selected_crawlers: Option<Vec<Crawler>>,
    ) -> Result<Self, TooManyRules> {
        let covers_all_crawlers = selected_crawlers.is_none();
        let crawlers =
            selected_crawlers.unwrap_or_else(|| defaults::collect_exhaustive_crawlers(&[old, new]));
        let old = PolicySet::new(old, crawlers.clone())?;
        let new = PolicySet::new(new, crawlers)?;
        let mut classes = Vec::new();
        let mut class_indices = FxHashMap::default();
        for (entry_index, (before, after)) in old.entries.iter().zip(&new.entries).enumerate() {
            let policies = OldAndNew {
                old: before.policy_index,
                new: after.policy_index,
            };
            let class_index = *class_indices.entry(policies).or_insert(classes.len());
            if class_index == classes.len() {
                classes.push(CrawlerClass {
                    entry_indices: Vec::new(),
                    policies,
                });
            }
            classes[class_index].entry_indices.push(entry_index);
        }
        Ok(Self {
            old,
            new,
            classes,
            covers_all_crawlers,
        })
    }

    /// Returns the entries of `classes`: `*` first, then in the order of the crawler table and the
    /// files.
    pub fn collect_entries(&self, classes: &[usize]) -> Vec<&CrawlerEntry> {
        let mut entry_indices: Vec<usize> = classes
            .iter()
            .flat_map(|&class| &self.classes[class].entry_indices)
            .copied()
            .collect();
        entry_indices.sort_unstable_by_key(|&entry_index| {
            (
                !self.new.entries[entry_index].crawler.is_wildcard(),
                entry_index,
            )
        });
        entry_indices
            .into_iter()
            .map(|entry_index| &self.new.entries[entry_index])
            .collect()
    }

    pub fn count_entries(&self, classes: &[usize]) -> usize {
        classes
            .iter()
            .map(|&class| self.classes[class].entry_indices.len())
            .sum()
    }

    pub fn get_policies(&self, class: usize) -> OldAndNew<&Policy> {
        let OldAndNew { old, new } = self.classes[class].policies;
        OldAndNew {
            old: &self.old.policies[old],
            new: &self.new.policies[new],
        }
    }

    pub fn get_matchers(&self, class: usize) -> OldAndNew<&Matcher> {
        self.get_policies(class)
            .map_both(|policy| policy.get_matcher())
    }
}
