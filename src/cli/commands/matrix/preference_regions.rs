//! The sets of URLs that have the same preferences for a crawler, as patterns with exceptions.

use super::region::PatternRegion;
use crate::cli::input::matrix::ExpectedPreferences;
use crate::crawlers::Policy;
use crate::proof::{Layer, PreferenceClass, Prover, Undecided};
use crate::robots::{Matcher, Pattern, Rule, Verdict};

pub(super) struct PreferenceRegion {
    pub region: PatternRegion,
    pub expected: ExpectedPreferences,
}

/// Returns regions that cover the allowed URLs with a preference. Each contains an allowed URL.
pub(super) fn compute_preference_regions(
    prover: &mut Prover,
    policy: &Policy,
) -> Result<Vec<PreferenceRegion>, Undecided> {
    let mut regions = Vec::new();
    for class in prover.find_preference_classes(policy.get_matcher(), &policy.preferences, &[])? {
        if class.preferences.is_empty() {
            continue;
        }
        for pattern in intersect_winners(prover, &class)? {
            let except = collect_overriding_patterns(policy, &class, &pattern);
            for region in PatternRegion::split_pattern(&pattern, except) {
                if has_allowed_url(prover, policy, &region)? {
                    regions.push(PreferenceRegion {
                        region,
                        expected: class.preferences.into(),
                    });
                }
            }
        }
    }
    Ok(regions)
}

fn intersect_winners(
    prover: &mut Prover,
    class: &PreferenceClass<'_>,
) -> Result<Vec<Pattern>, Undecided> {
    let mut patterns = vec![Pattern::new(b"/")];
    for winner in class.winners.iter().flatten() {
        let mut intersection = Vec::new();
        for pattern in &patterns {
            intersection.extend(prover.intersect_patterns(pattern, &winner.pattern)?);
        }
        patterns = intersection;
    }
    Ok(patterns)
}

/// Returns the scopes that take precedence over a winner of `class`, state something else, and may
/// overlap `pattern`.
fn collect_overriding_patterns(
    policy: &Policy,
    class: &PreferenceClass<'_>,
    pattern: &Pattern,
) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for (matcher, &winner) in policy.preferences.matchers.iter().zip(&class.winners) {
        let winner_preferences = policy.preferences.combine_preferences(winner);
        let scopes = matcher.get_rules().iter();
        let overriding_scopes = scopes
            .take_while(|scope| winner.is_none_or(|winner| winner.id != scope.id))
            .filter(|scope| {
                scope
                    .pattern
                    .is_compatible_with_prefix(pattern.get_prefix())
            })
            .filter(|scope| {
                let preferences = policy.preferences.get_scope_preferences(scope);
                !preferences.is_equivalent_to(&winner_preferences)
            });
        for scope in overriding_scopes {
            patterns.push(scope.pattern.clone());
        }
    }
    patterns.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    patterns.dedup();
    patterns
}

fn has_allowed_url(
    prover: &mut Prover,
    policy: &Policy,
    region: &PatternRegion,
) -> Result<bool, Undecided> {
    let included = Matcher::new(&Rule::from_patterns([region.pattern.clone()]));
    let excluded = region.build_exception_matcher();
    let layers = [
        Layer::from_included_patterns(&included),
        Layer::from_excluded_patterns(&excluded),
        Layer::with_verdict(Verdict::Allowed, policy.get_matcher()),
    ];
    prover.extend_budget_for_query(policy.get_matcher().get_rules().len());
    Ok(prover.find_combination(&[], &layers)?.is_some())
}
