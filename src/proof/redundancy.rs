//! Finds the rules that can each be deleted, faster than computing a witness for every other rule.

use std::cell::LazyCell;

use super::budget::RULE_COST;
use super::conflicts::ConflictingRuleIndex;
use super::unify::build_glob;
use super::witness::build_generic_path;
use super::{Prover, Undecided};
use crate::crawlers::PolicySet;
use crate::robots::{Matcher, Rule, Verdict};

impl Prover {
    /// Indexed by rule id: whether deleting that rule alone changes no verdict. Always `false` for
    /// the only rule of a group, and for a rule that an opposite rule outranks everywhere.
    pub fn find_redundant_rules(&mut self, policy_set: &PolicySet) -> Result<Vec<bool>, Undecided> {
        let robots = &policy_set.robots;
        let mut is_redundant: Vec<bool> = robots
            .rules
            .iter()
            .map(|rule| {
                rule.pattern.is_matchable()
                    && rule
                        .group
                        .is_some_and(|group| robots.groups[group].rules.len() > 1)
            })
            .collect();
        for policy in &policy_set.policies {
            let conflict_index = LazyCell::new(|| ConflictingRuleIndex::new(policy.get_matcher()));
            for rule in robots.iter_group_rules(policy.selection.get_groups()) {
                is_redundant[rule.id] = is_redundant[rule.id]
                    && self.is_generic_verdict_implied(policy.get_matcher(), rule)?
                    && self
                        .find_policy_deletion_witness(robots, policy, rule, &conflict_index)?
                        .is_none();
            }
        }
        Ok(is_redundant)
    }

    /// Whether the other rules give the generic path of `rule` its verdict. This one lookup rejects
    /// nearly every rule that is needed.
    fn is_generic_verdict_implied(
        &mut self,
        matcher: &Matcher,
        rule: &Rule,
    ) -> Result<bool, Undecided> {
        let path = build_generic_path(&build_glob(Some(&rule.pattern)));
        let mut cost = RULE_COST;
        let winner = matcher.find_winner_excluding(&path, Some(rule), &mut cost);
        self.charge_cost(cost)?;
        Ok(Verdict::from_winner(winner) == rule.verdict)
    }
}
