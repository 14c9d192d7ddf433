//! `crawlers`: what a file allows each crawler, with equivalent crawlers grouped together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::access::AccessSummary;
use crate::cli::diagnostic::RunStatus;
use crate::cli::sites::RobotsFile;
use crate::crawlers::table::Purpose;
use crate::crawlers::{Crawler, CrawlerEntry, PolicySet, defaults};
use crate::proof::Prover;

pub struct Overview {
    pub file: RobotsFile,
    pub policy_set: PolicySet,

    /// Sorted from most to least restricted.
    pub classes: Vec<CrawlerClass>,
    /// Index into `classes` for each policy.
    class_by_policy: Vec<usize>,
    pub status: RunStatus,
}

/// An equivalence class of crawlers with the same access.
pub struct CrawlerClass {
    pub summary: AccessSummary,
    /// Sorted indices into the policy set's entries.
    pub entry_indices: Vec<usize>,
}

impl Overview {
    pub fn new(file: &RobotsFile, selected_crawlers: Option<Vec<Crawler>>) -> Result<Self> {
        let policy_set = PolicySet::new(
            &file.robots,
            selected_crawlers.unwrap_or_else(|| defaults::collect_all_crawlers(&[&file.robots])),
        )?;
        let mut prover = Prover::default();
        let mut classes_by_key: BTreeMap<_, CrawlerClass> = BTreeMap::new();
        for policy in &policy_set.policies {
            let summary = AccessSummary::from_policy(policy, &mut prover)?;
            let class = classes_by_key
                .entry(summary.build_equivalence_key(policy))
                .or_insert(CrawlerClass {
                    summary,
                    entry_indices: Vec::new(),
                });
            class.entry_indices.extend(&policy.entry_indices);
        }
        let mut classes: Vec<CrawlerClass> = classes_by_key.into_values().collect();
        classes.sort_by_key(|class| {
            (
                Reverse(class.summary.access_level),
                Reverse(class.entry_indices.len()),
            )
        });
        let mut class_by_policy = vec![0; policy_set.policies.len()];
        for (class_index, class) in classes.iter_mut().enumerate() {
            class.entry_indices.sort_unstable();
            for &entry_index in &class.entry_indices {
                class_by_policy[policy_set.entries[entry_index].policy_index] = class_index;
            }
        }
        let status = RunStatus::new(false, file.error.clone());
        Ok(Self {
            file: file.clone(),
            policy_set,
            classes,
            class_by_policy,
            status,
        })
    }

    pub fn get_access_summary(&self, entry: &CrawlerEntry) -> &AccessSummary {
        &self.classes[self.class_by_policy[entry.policy_index]].summary
    }

    pub fn filter_entries_by_purpose(&self, purpose: Purpose) -> Vec<&CrawlerEntry> {
        self.policy_set
            .entries
            .iter()
            .filter(|entry| entry.crawler.get_purpose() == Some(purpose))
            .collect()
    }

    /// Returns the crawler's name as spelled in the file if it occurs there, and otherwise as in
    /// the crawler table.
    pub fn get_display_name<'a>(&'a self, entry: &'a CrawlerEntry) -> &'a [u8] {
        match entry.crawler.info {
            _ if entry.has_own_group() && !entry.crawler.is_wildcard() => self
                .file
                .robots
                .get_value(entry.selection.get_agent_lines()[0]),
            Some(info) => info.spelling.as_bytes(),
            None => entry.crawler.name.as_bytes(),
        }
    }
}
