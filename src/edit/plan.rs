//! Plans the rules to delete and add so that the URLs of a pattern get a verdict.
//!
//! Each such rule matches a subset of the pattern, so no other URL can change.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::error::EditError;
use super::exceptions::KeptRules;
use crate::escape::format_excerpt;
use crate::proof::{Layer, Prover, Region, Undecided};
use crate::robots::{GroupSelection, Matcher, Pattern, RobotsTxt, Rule, Verdict};

pub(super) struct Goal<'a> {
    pub verdict: Verdict,
    pub pattern: &'a Pattern,
    /// Matches the URLs that later steps override, which may have either verdict.
    pub overridden: Matcher,
    /// If set, the verdicts must be those of these rules, instead of `verdict` for every URL.
    pub kept_rules: Option<KeptRules>,
}

/// A URL whose verdict differs from that of [`Goal::kept_rules`].
struct Mismatch {
    path: Vec<u8>,
    expected_winner: Rule,
    actual_winner: Option<Rule>,
}

impl Goal<'_> {
    pub fn is_satisfied(&self, prover: &mut Prover, matcher: &Matcher) -> Result<bool, Undecided> {
        self.is_satisfied_within(prover, matcher, self.pattern)
    }

    fn is_satisfied_within(
        &self,
        prover: &mut Prover,
        matcher: &Matcher,
        subpattern: &Pattern,
    ) -> Result<bool, Undecided> {
        if self.kept_rules.is_some() {
            return Ok(self.find_mismatch(prover, matcher, subpattern)?.is_none());
        }
        prover.extend_budget_for_query(matcher.get_rules().len());
        let region = Region::from_pattern(subpattern).exclude_rules(&self.overridden);
        Ok(prover
            .find_example_by_winner(matcher, region, |winner| {
                Verdict::from_winner(winner) != self.verdict
            })?
            .is_none())
    }

    fn find_mismatch(
        &self,
        prover: &mut Prover,
        actual: &Matcher,
        subpattern: &Pattern,
    ) -> Result<Option<Mismatch>, Undecided> {
        let Some(KeptRules {
            matcher: expected, ..
        }) = &self.kept_rules
        else {
            return Ok(None);
        };
        let included = Matcher::new([&Rule::from_pattern(0, subpattern.clone())]);
        // The layer with the opposite verdict comes first, because it has few winners.
        for [first, second] in [[actual, expected], [expected, actual]] {
            prover.extend_budget_for_query(actual.get_rules().len());
            let layers = [
                Layer::from_included_patterns(&included),
                Layer::from_excluded_patterns(&self.overridden),
                Layer::with_verdict(self.verdict.to_opposite(), first),
                Layer::with_verdict(self.verdict, second),
            ];
            if let Some(witness) = prover.find_combination(&[], &layers)? {
                let path = witness.path;
                // `expected` has the requested rule, so it always has a winner.
                return Ok(expected.find_winner(&path).cloned().map(|winner| Mismatch {
                    expected_winner: winner,
                    actual_winner: actual.find_winner(&path).cloned(),
                    path,
                }));
            }
        }
        Ok(None)
    }

    fn keeps_rule(&self, rule: &Rule) -> bool {
        let mut exceptions = self.kept_rules.iter().flat_map(|kept| &kept.exceptions);
        exceptions.any(|exception| exception.rule.get_key() == rule.get_key())
    }

    /// Returns the rules that win with the opposite verdict for some URL of the goal.
    fn find_conflicting_rules<'r>(
        &self,
        prover: &mut Prover,
        matcher: &'r Matcher,
    ) -> Result<Vec<&'r Rule>, Undecided> {
        prover.extend_budget_for_query(matcher.get_rules().len());
        let mut conflicting_rules = Vec::new();
        let region = Region::from_pattern(self.pattern).exclude_rules(&self.overridden);
        let is_conflicting =
            |winner: Option<&Rule>| winner.is_some_and(|rule| rule.verdict != self.verdict);
        prover.visit_winners(matcher, region, is_conflicting, |rule, _| {
            conflicting_rules.extend(rule);
            ControlFlow::Continue(())
        })?;
        Ok(conflicting_rules)
    }
}

pub(super) struct Plan<'r> {
    /// The rules of the file that may overlap the pattern and are not deleted.
    retained: Vec<&'r Rule>,
    pub deleted: Vec<&'r Rule>,
    pub added: Vec<Rule>,
}

impl<'r> Plan<'r> {
    pub fn from_goal(
        prover: &mut Prover,
        goal: &Goal<'_>,
        robots: &'r RobotsTxt,
        selection: &GroupSelection,
        is_deletable: &dyn Fn(&Rule) -> bool,
    ) -> Result<Self, EditError> {
        let retained = robots.iter_selected_rules(selection).filter(|rule| {
            rule.pattern
                .is_compatible_with_prefix(goal.pattern.get_prefix())
        });
        let mut plan = Self {
            retained: retained.collect(),
            deleted: Vec::new(),
            added: Vec::new(),
        };
        while plan.delete_conflicting_rules(prover, goal, robots, is_deletable)? {}
        if !goal.is_satisfied(prover, &plan.build_matcher())? {
            plan.add_rule(goal.verdict, goal.pattern);
            if goal.kept_rules.is_some() {
                while plan.correct_mismatch(prover, goal)? {}
            } else {
                while plan.outrank_conflicting_rules(prover, goal)? {}
            }
            plan.remove_redundant_rules(prover, goal)?;
        }
        Ok(plan)
    }

    fn build_matcher(&self) -> Matcher {
        Matcher::new(self.retained.iter().copied().chain(&self.added))
    }

    fn add_rule(&mut self, verdict: Verdict, pattern: &Pattern) {
        if (self.added.iter()).all(|rule| rule.verdict != verdict || rule.pattern != *pattern) {
            self.added
                .push(build_new_rule(self.added.len(), verdict, pattern));
        }
    }

    /// Deletes the conflicting rules that match a subset of the pattern. Returns whether any was
    /// deleted.
    fn delete_conflicting_rules(
        &mut self,
        prover: &mut Prover,
        goal: &Goal<'_>,
        robots: &'r RobotsTxt,
        is_deletable: &dyn Fn(&Rule) -> bool,
    ) -> Result<bool, Undecided> {
        let mut ids = FxHashSet::default();
        for conflicting_rule in
            goal.find_conflicting_rules(prover, &Matcher::new(self.retained.iter().copied()))?
        {
            let source_rule = &robots.rules[conflicting_rule.id];
            let mut is_subset = is_deletable(source_rule) && !goal.keeps_rule(conflicting_rule);
            for effective_rule in source_rule.iter_effective_rules(true) {
                is_subset = is_subset && prover.is_subset(&effective_rule.pattern, goal.pattern)?;
            }
            if is_subset && ids.insert(source_rule.id) {
                self.deleted.push(source_rule);
            }
        }
        self.retained.retain(|rule| !ids.contains(&rule.id));
        Ok(!ids.is_empty())
    }

    /// Adds longer rules for the intersection of each conflicting rule with the pattern. Returns
    /// whether any was needed.
    fn outrank_conflicting_rules(
        &mut self,
        prover: &mut Prover,
        goal: &Goal<'_>,
    ) -> Result<bool, EditError> {
        let matcher = self.build_matcher();
        let mut padded_patterns = Vec::new();
        for conflicting_rule in goal.find_conflicting_rules(prover, &matcher)? {
            for subpattern in prover.intersect_patterns(goal.pattern, &conflicting_rule.pattern)? {
                let region = Region::from_pattern(&subpattern).exclude_rules(&goal.overridden);
                if prover
                    .find_example_by_winner(&matcher, region, |winner| {
                        winner.is_some_and(|rule| std::ptr::eq(rule, conflicting_rule))
                    })?
                    .is_some()
                {
                    let subpattern = if goal.verdict == Verdict::Allowed {
                        avoid_directory_rule(prover, subpattern, goal.pattern)?
                    } else {
                        subpattern
                    };
                    padded_patterns.push(pad_pattern(&subpattern, goal.verdict, conflicting_rule)?);
                }
            }
        }
        for pattern in &padded_patterns {
            self.add_rule(goal.verdict, pattern);
        }
        Ok(!padded_patterns.is_empty())
    }

    /// Adds a rule that gives one mismatching URL its expected verdict, and returns whether there
    /// was such a URL. This outranks a file type's Allow, and then restores the exceptions that the
    /// longer rule outranks as well.
    fn correct_mismatch(
        &mut self,
        prover: &mut Prover,
        goal: &Goal<'_>,
    ) -> Result<bool, EditError> {
        let Some(mismatch) = goal.find_mismatch(prover, &self.build_matcher(), goal.pattern)?
        else {
            return Ok(false);
        };
        let verdict = mismatch.expected_winner.verdict;
        let mut subpattern = goal.pattern.clone();
        for winner in mismatch
            .actual_winner
            .iter()
            .chain([&mismatch.expected_winner])
        {
            if !prover.is_subset(&subpattern, &winner.pattern)? {
                subpattern = prover
                    .intersect_patterns(&subpattern, &winner.pattern)?
                    .into_iter()
                    .find(|pattern| pattern.matches_path(&mismatch.path))
                    .ok_or(EditError::NoConvergence)?;
            }
        }
        if let Some(winner) = &mismatch.actual_winner {
            subpattern = pad_pattern(&subpattern, verdict, winner)?;
        }
        self.add_rule(verdict, &subpattern);
        Ok(true)
    }

    /// Iterates in reverse, because the first added rule is the requested one and should be
    /// retained.
    fn remove_redundant_rules(
        &mut self,
        prover: &mut Prover,
        goal: &Goal<'_>,
    ) -> Result<(), Undecided> {
        for index in (0..self.added.len()).rev() {
            let rule = self.added.remove(index);
            if !goal.is_satisfied_within(prover, &self.build_matcher(), &rule.pattern)? {
                self.added.insert(index, rule);
            }
        }
        Ok(())
    }
}

/// Builds the new rule number `index`. Ids count down from `u32::MAX`, so that they differ from
/// those of the file.
pub(super) fn build_new_rule(index: usize, verdict: Verdict, pattern: &Pattern) -> Rule {
    let id = u32::MAX as usize - index;
    Rule::new(id, id, None, verdict, pattern.as_str().as_bytes())
}

/// For Google, `Allow: /a/index.html*.pdf$` also allows `/a/`. `Allow: /a/*index.html*.pdf$` does
/// not, and is used instead if it is still a subset of `enclosing_pattern`.
fn avoid_directory_rule(
    prover: &mut Prover,
    subpattern: Pattern,
    enclosing_pattern: &Pattern,
) -> Result<Pattern, Undecided> {
    let Some((directory, file_name)) = subpattern
        .as_str()
        .rsplit_once('/')
        .filter(|_| subpattern.to_directory_pattern().is_some())
    else {
        return Ok(subpattern);
    };
    let wider = Pattern::new(format!("{directory}/*{file_name}").as_bytes());
    Ok(if prover.is_subset(&wider, enclosing_pattern)? {
        wider
    } else {
        subpattern
    })
}

/// Returns a pattern equivalent to `subpattern` that is long enough to outrank `conflicting_rule`.
/// A `*` next to another, or at the end, adds length without changing the matches.
fn pad_pattern(
    subpattern: &Pattern,
    verdict: Verdict,
    conflicting_rule: &Rule,
) -> Result<Pattern, EditError> {
    let required_length =
        conflicting_rule.pattern.get_length() + usize::from(verdict == Verdict::Disallowed);
    let stars = "*".repeat(required_length.saturating_sub(subpattern.get_length()));
    let mut text = subpattern.as_str().to_owned();
    match text.rfind('*') {
        _ if !subpattern.is_anchored() || stars.is_empty() => text += &stars,
        Some(star) => text.insert_str(star, &stars),
        None => {
            return Err(EditError::ConflictingRule {
                rule: format_excerpt(conflicting_rule.to_bytes()),
                pattern: format_excerpt(text),
            });
        }
    }
    Ok(Pattern::new(text.as_bytes()))
}
