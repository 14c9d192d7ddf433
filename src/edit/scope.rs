//! The set of crawlers that an edit step applies to.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::error::EditError;
use crate::crawlers::{Crawler, CrawlerEntry, PolicySet};
use crate::proof::Prover;
use crate::robots::RobotsTxt;
use crate::robots::group::{Group, WILDCARD};

#[derive(Clone, Default)]
pub(super) struct CrawlerScope {
    pub crawlers: Vec<Crawler>,
    lowercase_names: FxHashSet<String>,
}

impl CrawlerScope {
    pub fn new(crawlers: &[Crawler], excluded: &Self) -> Self {
        let mut scope = Self::default();
        for crawler in crawlers
            .iter()
            .filter(|crawler| !excluded.contains_name(&crawler.name))
        {
            if scope
                .lowercase_names
                .insert(crawler.name.to_ascii_lowercase())
            {
                scope.crawlers.push(crawler.clone());
            }
        }
        scope
    }

    /// Returns `*` and each crawler that has a group and is not fully disallowed, except those in
    /// `excluded`.
    pub fn from_default_crawlers(
        robots: &Arc<RobotsTxt>,
        excluded: &Self,
    ) -> Result<Self, EditError> {
        let policy_set = PolicySet::new(
            robots,
            robots
                .groups
                .collect_names()
                .into_iter()
                .map(Crawler::from_name),
        )?;
        let mut prover = Prover::default();
        let mut crawlers = vec![Crawler::from_name(WILDCARD)];
        for policy in &policy_set.policies {
            if !prover.is_fully_disallowed(policy.get_matcher())? {
                crawlers.extend(
                    policy_set
                        .iter_entries(policy)
                        .map(|entry| entry.crawler.clone()),
                );
            }
        }
        Ok(Self::new(&crawlers, excluded))
    }

    pub fn contains_name(&self, name: &str) -> bool {
        self.lowercase_names.contains(&name.to_ascii_lowercase())
    }

    /// Whether `crawler` will fall back to the group of another crawler in this scope, and so needs
    /// no group of its own.
    pub fn covers_by_fallback(&self, crawler: &Crawler, robots: &RobotsTxt) -> bool {
        let mut fallback_names = crawler.iter_fallback_chain().skip(1);
        robots.groups.select_by_name(&crawler.name).is_none()
            && fallback_names
                .find(|name| {
                    self.contains_name(name) || robots.groups.select_by_name(name).is_some()
                })
                .is_some_and(|name| self.contains_name(name))
    }

    /// Whether this scope has `crawler`, or a fallback that `crawler` obeys in `robots` or would obey
    /// if it had a group.
    pub fn reaches_crawler(&self, crawler: &Crawler, robots: &RobotsTxt) -> bool {
        self.contains_name(&crawler.name) || self.covers_by_fallback(crawler, robots)
    }

    /// Whether `entry` is in this scope, or obeys the group of a crawler that is.
    pub fn affects_entry(&self, entry: &CrawlerEntry) -> bool {
        self.contains_name(&entry.crawler.name)
            || entry
                .selection
                .get_name()
                .is_some_and(|name| self.contains_name(name))
    }

    /// Whether `group` names no crawler outside this scope.
    pub fn owns_group(&self, group: &Group) -> bool {
        group
            .agents
            .iter()
            .all(|agent| agent.name.is_empty() || self.contains_name(&agent.name))
    }
}
