//! A path's opt-in that has no effect, because another syntax states `no` for a path that is no
//! more specific.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::declaration::Lint;
use crate::crawlers::{Crawler, Policy};
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::{Finding, format_suggested_lines};
use crate::lint::fix::{Applicability, Fix, FixScope};
use crate::patch::Patch;
use crate::proof::{Layer, Undecided, Witness};
use crate::prose::format_list;
use crate::robots::group::POLICY_TOKEN;
use crate::robots::matcher::PreferenceMatcher;
use crate::robots::preference::{Key, Preference, Preferences, Syntax, Value};
use crate::robots::{Matcher, RobotsTxt, Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "opt-in-overridden",
    "Another syntax overrides a path's opt-in",
)
.with_rules_check(check_rules);

struct OverriddenOptIn<'a> {
    scope: &'a Rule,
    crawler: &'a Crawler,
    witness: Witness,
    /// Keyed by line number.
    overrides: BTreeMap<usize, Override<'a>>,
}

/// A preference line or token rule that states `no` for a URL of an opt-in.
struct Override<'a> {
    scope: &'a Rule,
    preferences: Preferences,
    /// The keys for which it overrides the opt-in.
    keys: Vec<Key>,
    /// The longer paths in the opt-in's syntax that do not opt in to training.
    exceptions: Vec<&'a Rule>,
}

/// Keyed by the line number of the opt-in.
type OptInsByLine<'a> = BTreeMap<usize, OverriddenOptIn<'a>>;

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut opt_ins = OptInsByLine::new();
    for policy in &analysis.policy_set.policies {
        let matchers = &policy.preferences.matchers;
        if matchers.len() < 2
            || analysis
                .get_representative_crawler(policy)
                .is_policy_token()
        {
            continue;
        }
        for (index, own) in matchers.iter().enumerate() {
            let mut scopes = own.get_rules().iter();
            if !scopes.any(|scope| is_path_opt_in(&policy.preferences, scope)) {
                continue;
            }
            for other in matchers[..index].iter().chain(&matchers[index + 1..]) {
                collect_overrides(analysis, policy, own, other, &mut opt_ins)?;
            }
        }
    }
    // The `preference` lint reports two lines that contradict each other for the same path.
    opt_ins.retain(|line, opt_in| {
        let mut lines = opt_in.overrides.keys().chain([line]);
        !lines.any(|line| analysis.reported_lines.contains(line))
    });
    Ok(opt_ins
        .into_values()
        .map(|opt_in| build_finding(analysis, opt_in))
        .collect())
}

fn is_path_opt_in(preferences: &PreferenceMatcher, scope: &Rule) -> bool {
    let values = preferences.get_scope_preferences(scope).get_values();
    !scope.pattern.matches_everything() && values.contains(&Some(Value::Yes))
}

/// Adds to `opt_ins` each opt-in of the syntax `own` that `other` overrides for a crawlable URL.
fn collect_overrides<'a>(
    analysis: &mut Analysis<'a>,
    policy: &'a Policy,
    own: &'a Matcher,
    other: &'a Matcher,
    opt_ins: &mut OptInsByLine<'a>,
) -> Result<(), Undecided> {
    let crawler = analysis.get_representative_crawler(policy);
    let matcher = &policy.preferences;
    let layers = [Layer::from_rules(own), Layer::from_rules(other)];
    let allowed = [Layer::with_verdict(Verdict::Allowed, policy.get_matcher())];
    let prover = &mut analysis.prover;
    let _ = prover.visit_combinations(&[], &layers, &mut |prover, winners, _| {
        if let (Some(scope), Some(other_scope)) = (winners[0].winner, winners[1].winner)
            && let Some(found) = find_override(matcher, own, scope, other_scope)
            && let Some(witness) = prover.find_combination(winners, &allowed)?
        {
            let opt_in = opt_ins.entry(scope.line).or_insert(OverriddenOptIn {
                scope,
                crawler,
                witness,
                overrides: BTreeMap::new(),
            });
            opt_in.overrides.insert(other_scope.line, found);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(())
}

fn find_override<'a>(
    matcher: &PreferenceMatcher,
    own: &'a Matcher,
    scope: &Rule,
    other_scope: &'a Rule,
) -> Option<Override<'a>> {
    // A `no` for a longer path is a deliberate exception to the opt-in.
    if !is_path_opt_in(matcher, scope)
        || other_scope.pattern.get_length() > scope.pattern.get_length()
    {
        return None;
    }
    let opt_in = matcher.get_scope_preferences(scope);
    let preferences = matcher.get_scope_preferences(other_scope);
    let keys: Vec<Key> = Key::ALL
        .into_iter()
        .filter(|&key| {
            opt_in.get_value(key) == Some(Value::Yes)
                && preferences.get_value(key) == Some(Value::No)
        })
        .collect();
    let is_exception = |rule: &&Rule| {
        preferences.has_token_opt_out()
            && rule.pattern.get_length() > scope.pattern.get_length()
            && rule
                .pattern
                .is_compatible_with_prefix(scope.pattern.get_prefix())
            && matcher.get_scope_preferences(rule).get_value(Key::AiTrain) != Some(Value::Yes)
    };
    (!keys.is_empty()).then(|| Override {
        scope: other_scope,
        preferences,
        keys,
        exceptions: own.get_rules().iter().filter(is_exception).collect(),
    })
}

/// Returns `None` if `scope` is a rule of the policy token's group.
fn find_syntax(robots: &RobotsTxt, scope: &Rule) -> Option<Syntax> {
    Syntax::from_key(robots.get_bytes(&robots.get_line(scope.line).key))
}

fn build_finding(analysis: &Analysis<'_>, opt_in: OverriddenOptIn<'_>) -> Finding {
    let robots = analysis.robots;
    let mut patch = Patch::default();
    let mut causes = Vec::new();
    let mut steps = Vec::new();
    let mut scope = FixScope {
        opt_ins: true,
        ..FixScope::default()
    };
    let mut applicability = Applicability::Unsafe;
    for (&number, found) in &opt_in.overrides {
        let syntax = find_syntax(robots, found.scope);
        let keys: Vec<&str> = found.keys.iter().map(|key| key.as_str()).collect();
        causes.push(format!(
            "{} states {}=no in line {number}",
            syntax.map_or(POLICY_TOKEN, Syntax::get_directive),
            keys.join("=no, ")
        ));
        let line = robots.get_line(number);
        let lines = format_opt_in_lines(opt_in.scope, found, syntax);
        let quoted = format_suggested_lines(&lines);
        if found.scope.pattern == opt_in.scope.pattern {
            // Neither line is more specific, so the author's intent is unknown.
            applicability = Applicability::DisplayOnly;
            patch.merge_patch(Patch::rewrite_line(robots, line, &lines));
            steps.push(format!("replace line {number} with {quoted}"));
        } else {
            patch.merge_patch(Patch::insert_after(robots, line, &lines));
            steps.push(format!("add {quoted} below line {number}"));
        }
        if syntax.is_none() {
            scope.names.push(POLICY_TOKEN.to_owned());
            // The token would extend a named group's opt-in to every crawler.
            let wildcard = robots.groups.select_wildcard();
            if !opt_in
                .scope
                .group
                .is_some_and(|group| wildcard.has_group(group))
            {
                applicability = Applicability::DisplayOnly;
            }
        }
    }
    let message = format!(
        "the opt-in for `{}` has no effect: {}, and `no` wins between syntaxes",
        format_excerpt(opt_in.scope.get_value()),
        format_list(&causes, 3)
    );
    LINT.build_warning(analysis.get_rule_line(opt_in.scope), message)
        .with_advice("state the opt-in in every syntax, or delete it")
        .with_fix(steps.join(", and "), Fix::new_unsafe(patch, scope))
        .with_max_applicability(applicability)
        .with_evidence(Some(opt_in.witness), opt_in.crawler, Verdict::Allowed)
}

/// Returns the lines that state `opt_in` in the `syntax` of `found`, and preserve its other values.
fn format_opt_in_lines(opt_in: &Rule, found: &Override<'_>, syntax: Option<Syntax>) -> Vec<String> {
    let pattern = opt_in.pattern.as_str();
    let Some(syntax) = syntax else {
        let exceptions = found.exceptions.iter().rev();
        return std::iter::once(format!("Allow: {pattern}"))
            .chain(exceptions.map(|rule| format!("Disallow: {}", rule.pattern.as_str())))
            .collect();
    };
    let items: Vec<String> = found
        .preferences
        .iter_preferences()
        .filter_map(|Preference { key, value }| {
            let value = if found.keys.contains(&key) {
                Value::Yes
            } else {
                value
            };
            syntax.format_item(Preference { key, value })
        })
        .collect();
    // Unlike a rule, the path of a preference line cannot start with `*`.
    let slash = if pattern.starts_with('/') { "" } else { "/" };
    vec![format!(
        "{}: {slash}{pattern} {}",
        syntax.get_directive(),
        items.join(", ")
    )]
}
