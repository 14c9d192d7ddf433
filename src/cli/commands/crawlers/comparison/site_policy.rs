//! Evaluates one site's robots.txt for the compared crawlers.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use crate::cli::commands::crawlers::access::AccessLevel;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::sites::RobotsFile;
use crate::crawlers::{Crawler, Policy, PolicySet};
use crate::proof::{Layer, Prover, Undecided};
use crate::robots::Verdict;
use crate::robots::preference::{Key, Value};

/// The value of each [`Key`] for one URL and one crawler.
type ValuesByKey = [Option<Value>; Key::ALL.len()];

/// The most restrictive value that a site states for one key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StatedValue {
    pub value: Value,
    /// Whether some compared crawler may fetch a URL that has another value or none.
    pub is_partial: bool,
}

/// Holds no reference to the file, so that memory use does not depend on the files' sizes.
pub struct SitePolicy {
    /// One for each compared crawler.
    pub access_levels: Vec<AccessLevel>,
    stated_values: [Option<StatedValue>; Key::ALL.len()],
}

impl SitePolicy {
    /// `file` must have been validated. Its content error is returned: an HTML page must not count
    /// as a site that allows everything.
    pub fn evaluate_file(file: &RobotsFile, crawlers: &[Crawler]) -> Result<Self, Diagnostic> {
        if let Some(error) = &file.error {
            return Err(error.clone());
        }
        Self::from_policy_set(&file.build_policy_set(crawlers.iter().cloned())?)
            .map_err(|error| Diagnostic::from(error).with_location(&file.name))
    }

    fn from_policy_set(policy_set: &PolicySet) -> Result<Self, Undecided> {
        let mut prover = Prover::default();
        let mut levels_by_policy = Vec::new();
        let mut occurring_values = BTreeSet::new();
        for policy in &policy_set.policies {
            let access_level = AccessLevel::from_policy(policy, &mut prover)?;
            if access_level != AccessLevel::FullyDisallowed {
                collect_preference_values(policy, &mut prover, &mut occurring_values)?;
            }
            levels_by_policy.push(access_level);
        }
        Ok(Self {
            access_levels: policy_set
                .entries
                .iter()
                .map(|entry| levels_by_policy[entry.policy_index])
                .collect(),
            stated_values: Key::ALL.map(|key| summarize_values(&occurring_values, key)),
        })
    }

    pub fn get_stated_value(&self, key: Key) -> Option<StatedValue> {
        self.stated_values[key as usize]
    }
}

/// Adds the preferences of every allowed URL to `occurring_values`. `policy` must allow some URL.
fn collect_preference_values(
    policy: &Policy,
    prover: &mut Prover,
    occurring_values: &mut BTreeSet<ValuesByKey>,
) -> Result<(), Undecided> {
    if policy.preferences.is_empty() {
        occurring_values.insert(ValuesByKey::default());
        return Ok(());
    }
    let mut layers = Vec::new();
    for matcher in &policy.preferences.matchers {
        prover.extend_budget_for_query(matcher.get_rules().len());
        layers.push(Layer::from_rules(matcher.as_ref()));
    }
    let allowed = [Layer::with_verdict(Verdict::Allowed, policy.get_matcher())];
    let _ = prover.visit_combinations(&[], &layers, &mut |prover, winners, _| {
        let scopes = winners.iter().filter_map(|layer| layer.winner);
        let values = policy.preferences.combine_preferences(scopes).get_values();
        if !occurring_values.contains(&values)
            && prover.find_combination(winners, &allowed)?.is_some()
        {
            occurring_values.insert(values);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(())
}

fn summarize_values(occurring_values: &BTreeSet<ValuesByKey>, key: Key) -> Option<StatedValue> {
    let mut values = occurring_values.iter().map(|values| values[key as usize]);
    let value = values.clone().flatten().max()?;
    Some(StatedValue {
        value,
        is_partial: values.any(|other| other != Some(value)),
    })
}
