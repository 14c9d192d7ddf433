//! Preference changes among the URLs that both files allow.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::comparison::Comparison;
use crate::crawlers::Policy;
use crate::escape::escape_invalid_utf8;
use crate::proof::{Layer, OldAndNew, Prover, Undecided};
use crate::robots::Verdict;
use crate::robots::preference::Preferences;
use crate::robots::url::ParsedUrl;

/// A change of preferences that affects some URLs for the crawlers of `classes`.
#[derive(Clone, Debug)]
pub struct PreferenceChange {
    pub preferences: OldAndNew<Preferences>,
    pub classes: Vec<usize>,
    /// An affected URL, valid as a command-line argument.
    pub example: String,
    /// Number of affected listed URLs. 0 in a comparison of all URLs.
    pub url_count: usize,
}

/// Whether the old and new preference lines of `policies` differ.
pub fn has_preference_changes(policies: OldAndNew<&Policy>) -> bool {
    !policies
        .old
        .preferences
        .is_same_as(&policies.new.preferences)
}

/// Appends the proved preference changes of `class` to `changes`.
pub fn prove_preference_changes(
    prover: &mut Prover,
    comparison: &Comparison,
    class: usize,
    changes: &mut Vec<PreferenceChange>,
) -> Result<(), Undecided> {
    let policies @ OldAndNew { old, new } = comparison.get_policies(class);
    if !has_preference_changes(policies) {
        return Ok(());
    }
    let matchers = old
        .preferences
        .matchers
        .iter()
        .chain(&new.preferences.matchers);
    let layers: Vec<Layer<'_>> = matchers
        .map(|matcher| Layer::from_rules(matcher.as_ref()))
        .collect();
    let allowed = [
        Layer::with_verdict(Verdict::Allowed, old.get_matcher()),
        Layer::with_verdict(Verdict::Allowed, new.get_matcher()),
    ];
    let mut seen = BTreeSet::new();
    let _ = prover.visit_combinations(&[], &layers, &mut |prover, winners, _| {
        let (old_winners, new_winners) = winners.split_at(old.preferences.matchers.len());
        let preferences = OldAndNew {
            old: old.preferences.combine_preferences(
                old_winners
                    .iter()
                    .filter_map(|layer_winner| layer_winner.winner),
            ),
            new: new.preferences.combine_preferences(
                new_winners
                    .iter()
                    .filter_map(|layer_winner| layer_winner.winner),
            ),
        };
        if !preferences.old.is_equivalent_to(&preferences.new)
            && !seen.contains(&preferences)
            && let Some(witness) = prover.find_combination(winners, &allowed)?
        {
            seen.insert(preferences);
            let example = witness.url;
            match changes
                .iter_mut()
                .find(|change| change.preferences == preferences && change.example == example)
            {
                Some(change) => change.classes.push(class),
                None => changes.push(PreferenceChange {
                    preferences,
                    classes: vec![class],
                    example,
                    url_count: 0,
                }),
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(())
}

/// Changes among listed URLs, keyed by preferences and classes.
#[derive(Default)]
pub struct ListedPreferenceChanges(
    BTreeMap<(OldAndNew<Preferences>, Vec<usize>), PreferenceChange>,
);

impl ListedPreferenceChanges {
    pub fn compare_url(
        &mut self,
        comparison: &Comparison,
        classes: &[usize],
        target: &ParsedUrl<'_>,
    ) {
        let mut classes_by_change: BTreeMap<OldAndNew<Preferences>, Vec<usize>> = BTreeMap::new();
        for &class in classes {
            let policies = comparison.get_policies(class);
            let preferences =
                policies.map_both(|policy| policy.preferences.find_preferences(target.path));
            let verdicts =
                policies.map_both(|policy| policy.decide_path(target.path).get_verdict());
            let stays_allowed =
                verdicts.old == Verdict::Allowed && verdicts.new == Verdict::Allowed;
            if stays_allowed && !preferences.old.is_equivalent_to(&preferences.new) {
                classes_by_change
                    .entry(preferences)
                    .or_default()
                    .push(class);
            }
        }
        for (preferences, classes) in classes_by_change {
            self.add_change(PreferenceChange {
                preferences,
                classes,
                example: escape_invalid_utf8(target.url).into_owned(),
                url_count: 1,
            });
        }
    }

    /// Keeps the example that sorts first, so that the result does not depend on thread scheduling.
    pub fn add_change(&mut self, change: PreferenceChange) {
        let total = self
            .0
            .entry((change.preferences, change.classes.clone()))
            .or_insert_with(|| PreferenceChange {
                url_count: 0,
                ..change.clone()
            });
        total.url_count += change.url_count;
        if change.example < total.example {
            total.example = change.example;
        }
    }

    pub fn into_changes(self) -> Vec<PreferenceChange> {
        self.0.into_values().collect()
    }
}
