//! Determines for each rule whether deleting its line would change a verdict.

use std::cell::LazyCell;

use super::budget::{RULE_COST, SKIPPED_PAIR_COST};
use super::conflicts::{ATTEMPTS_BEFORE_SHADOW_CHECK, ConflictingRuleIndex};
use super::prover::{Scope, is_winner};
use super::{Prover, Undecided, Witness};
use crate::crawlers::{Policy, PolicySet};
use crate::robots::{Matcher, RobotsTxt, Rule};

/// A verdict that changes when a line is deleted.
#[derive(Clone, Debug)]
pub struct DeletionEffect {
    /// Index into [`PolicySet::policies`].
    pub policy_index: usize,
    pub witness: Witness,
}

/// The rules of a policy, before and after one line is deleted.
struct DeletionScenario<'a> {
    matcher: &'a Matcher,
    deleted: &'a Rule,
    /// Rules gained when deleting the only rule of a group merges that group with the next.
    gained: Matcher,
}

impl DeletionScenario<'_> {
    fn find_winner_after_deletion(&self, path: &[u8], cost: &mut usize) -> Option<&Rule> {
        let retained = self
            .matcher
            .find_winner_excluding(path, Some(self.deleted), cost);
        if self.gained.get_rules().is_empty() {
            return retained;
        }
        retained
            .into_iter()
            .chain(self.gained.find_winner_excluding(path, None, cost))
            .min_by_key(|rule| rule.get_precedence())
    }
}

impl Prover {
    /// Returns the effect of deleting each rule, indexed by rule id. `None` means that no verdict
    /// changes.
    pub fn find_deletion_effects(
        &mut self,
        policy_set: &PolicySet,
    ) -> Result<Vec<Option<DeletionEffect>>, Undecided> {
        let robots = &policy_set.robots;
        let mut deletions = vec![None; robots.rules.len()];
        for (policy_index, policy) in policy_set.policies.iter().enumerate() {
            let conflict_index = LazyCell::new(|| ConflictingRuleIndex::new(policy.get_matcher()));

            for rule in robots.iter_group_rules(policy.selection.get_groups()) {
                if deletions[rule.id].is_some() {
                    continue;
                }
                let witness =
                    self.find_policy_deletion_witness(robots, policy, rule, &conflict_index)?;
                deletions[rule.id] = witness.map(|witness| DeletionEffect {
                    policy_index,
                    witness,
                });
            }
        }
        Ok(deletions)
    }

    /// Finds a URL whose verdict under `policy` changes when the line of `rule` is deleted.
    pub(super) fn find_policy_deletion_witness(
        &mut self,
        robots: &RobotsTxt,
        policy: &Policy,
        rule: &Rule,
        conflict_index: &ConflictingRuleIndex<'_>,
    ) -> Result<Option<Witness>, Undecided> {
        let gained = get_rules_gained_by_deletion(robots, policy, rule);
        let include_directory_rules = policy.selection.has_directory_rules;
        let gained = gained
            .iter()
            .flat_map(|rule| rule.iter_effective_rules(include_directory_rules));
        let scenario = DeletionScenario {
            matcher: policy.get_matcher(),
            deleted: rule,
            gained: Matcher::new(gained),
        };
        self.charge_cost(scenario.gained.get_rules().len() * RULE_COST)?;
        if include_directory_rules && rule.directory_rule.is_some() {
            self.find_directory_rule_deletion_witness(&scenario)
        } else {
            self.find_deletion_witness(&scenario, conflict_index)
        }
    }

    /// A verdict can change only where the deleted rule won, or where a gained rule wins.
    fn find_deletion_witness(
        &mut self,
        scenario: &DeletionScenario<'_>,
        conflict_index: &ConflictingRuleIndex<'_>,
    ) -> Result<Option<Witness>, Undecided> {
        let deleted = scenario.deleted;
        let outranked = conflict_index
            .iter_conflicts(deleted)
            .filter(|conflicting_rule| {
                conflicting_rule
                    .is_none_or(|conflicting_rule| deleted.outranks_rule(conflicting_rule))
            });
        for (attempt_count, conflicting_rule) in outranked
            .take_while(|_| deleted.pattern.is_matchable())
            .enumerate()
        {
            if attempt_count == ATTEMPTS_BEFORE_SHADOW_CHECK
                && self.find_url_won_by(scenario.matcher, deleted)?.is_none()
            {
                break;
            }
            if let Some(witness) =
                self.find_winner_change(scenario, Some(deleted), conflicting_rule)?
            {
                return Ok(Some(witness));
            }
        }
        for gained in scenario.gained.get_rules().iter().rev() {
            for conflicting_rule in conflict_index.iter_conflicts(gained) {
                if conflicting_rule.is_none_or(|conflicting_rule| {
                    conflicting_rule.id == deleted.id || gained.outranks_rule(conflicting_rule)
                }) && let Some(witness) =
                    self.find_winner_change(scenario, conflicting_rule, Some(gained))?
                {
                    return Ok(Some(witness));
                }
            }
        }
        Ok(None)
    }

    fn find_winner_change(
        &mut self,
        scenario: &DeletionScenario<'_>,
        old: Option<&Rule>,
        new: Option<&Rule>,
    ) -> Result<Option<Witness>, Undecided> {
        self.charge_cost(SKIPPED_PAIR_COST)?;
        self.find_url(
            &[Scope::from_rule(old), Scope::from_rule(new)],
            &|path, cost| {
                is_winner(scenario.matcher, old, path, cost)
                    && scenario
                        .find_winner_after_deletion(path, cost)
                        .map(Rule::get_precedence)
                        == new.map(Rule::get_precedence)
            },
        )
    }

    /// The index can exclude only one rule, so a line with a directory rule requires a full
    /// comparison of both rule sets.
    fn find_directory_rule_deletion_witness(
        &mut self,
        scenario: &DeletionScenario<'_>,
    ) -> Result<Option<Witness>, Undecided> {
        let retained = scenario
            .matcher
            .get_rules()
            .iter()
            .filter(|rule| rule.id != scenario.deleted.id);
        let matcher_after_deletion = Matcher::new(retained.chain(scenario.gained.get_rules()));
        Ok(self
            .find_first_difference(scenario.matcher, &matcher_after_deletion)?
            .map(|difference| difference.witness))
    }
}

fn get_rules_gained_by_deletion<'r>(
    robots: &'r RobotsTxt,
    policy: &Policy,
    rule: &Rule,
) -> &'r [Rule] {
    let Some(group) = rule
        .group
        .filter(|&group| robots.groups[group].rules.len() == 1)
    else {
        return &[];
    };
    match robots.groups.get(group + 1) {
        Some(next) if !policy.selection.has_group(group + 1) => &robots.rules[next.rules.clone()],
        _ => &[],
    }
}
