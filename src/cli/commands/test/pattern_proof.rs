//! Proves a pattern row for all its URLs.

use std::ops::ControlFlow;

use crate::cli::diagnostic::Diagnostic;
use crate::cli::input::matrix::TestCase;
use crate::crawlers::Policy;
use crate::proof::{Layer, Prover, Region, Witness};
use crate::robots::{Matcher, Rule};

pub enum PatternProof<'p> {
    /// Has the rules and preference scopes that win for some URL of the row.
    Proved(Vec<&'p Rule>),
    Counterexample(Witness),
}

/// `has_won` is indexed by rule id. Rules that have won already may be missing from the result.
pub fn prove_pattern<'p>(
    prover: &mut Prover,
    case: &TestCase,
    policy: &'p Policy,
    has_won: &[bool],
) -> Result<PatternProof<'p>, Diagnostic> {
    let matcher = policy.get_matcher();
    let exceptions = Matcher::new(&case.exceptions);
    let mut first_url = None;
    let mut winners = Vec::new();
    for pattern in &case.patterns {
        let region = Region::from_pattern(pattern).exclude_rules(&exceptions);
        prover.extend_budget_for_query(matcher.get_rules().len() + case.exceptions.len());
        first_url = first_url.or(prover.find_url_in_region(region)?);
        if case.expected.is_none() {
            continue;
        }
        if let Some(witness) =
            prover.find_example_by_winner(matcher, region, |winner| !case.accepts_winner(winner))?
        {
            return Ok(PatternProof::Counterexample(witness));
        }
        prover.visit_winners(
            matcher,
            region,
            |rule| rule.is_some_and(|rule| !has_won[rule.id]),
            |rule, _| {
                winners.extend(rule);
                ControlFlow::Continue(())
            },
        )?;
    }
    let Some(first_url) = first_url else {
        return Err(Diagnostic::new_error(if case.exceptions.is_empty() {
            "the pattern matches no URL that a robots.txt governs"
        } else {
            "`except` excludes every URL of the pattern"
        }));
    };
    let Some(expected) = &case.preferences else {
        return Ok(PatternProof::Proved(winners));
    };
    let patterns = Matcher::new(&Rule::from_patterns(case.patterns.iter().cloned()));
    let filters = [
        Layer::from_included_patterns(&patterns),
        Layer::from_excluded_patterns(&exceptions),
    ];
    let classes = prover.find_preference_classes(matcher, &policy.preferences, &filters)?;
    // A disallowed URL has no preference, so a row without an allowed URL fails.
    if classes.is_empty() {
        return Ok(PatternProof::Counterexample(first_url));
    }
    for class in classes {
        if !expected.is_satisfied_by(&class.preferences) {
            return Ok(PatternProof::Counterexample(class.witness));
        }
        winners.extend(policy.preferences.iter_winners(&class.witness.path));
    }
    Ok(PatternProof::Proved(winners))
}
