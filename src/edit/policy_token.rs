//! Sets the site-wide `ai-train` value in the policy token's group, and protects its opt-out from
//! other edits.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::error::EditError;
use super::groups;
use super::plan::build_new_rule;
use super::request::RuleRequest;
use super::rule_patch::RulePatchBuilder;
use super::scope::CrawlerScope;
use crate::crawlers::token_support::TOKEN_SUPPORT;
use crate::crawlers::{Crawler, Policy};
use crate::proof::{Layer, Prover};
use crate::robots::group::POLICY_TOKEN;
use crate::robots::preference::{Key, Value};
use crate::robots::{Matcher, Pattern, RobotsTxt, Rule, Verdict};

/// A crawler whose own group takes precedence over the token, and allows an opted-out URL.
#[derive(Clone, Debug)]
pub struct TokenOverride {
    pub crawler: &'static str,
    pub vendor: &'static str,
    pub example_url: String,
}

impl fmt::Display for TokenOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "at {}, a {} group takes precedence over the {POLICY_TOKEN} opt-out, and it allows {}",
            self.vendor, self.crawler, self.example_url
        )
    }
}

/// Makes the token's group state `value` for every URL that none of its path rules matches. A file
/// without the group needs none for `yes`.
pub(super) fn set_site_wide_value(
    robots: &Arc<RobotsTxt>,
    value: Value,
) -> Result<Arc<RobotsTxt>, EditError> {
    let verdict = to_verdict(value);
    if get_site_wide_verdict(robots) == verdict {
        return Ok(Arc::clone(robots));
    }
    let token = [Crawler::from_name(POLICY_TOKEN)];
    let scope = CrawlerScope::new(&token, &CrawlerScope::default());
    let robots = match robots.groups.select_policy_token() {
        Some(_) => groups::apply_patch(robots, &groups::isolate_crawlers(robots, &token, &scope))?,
        None => Arc::clone(robots),
    };
    let selection = robots.groups.select_policy_token().unwrap_or_default();
    let mut builder = RulePatchBuilder::new(&robots, &scope);
    let mut replaced: Vec<&Rule> = robots.iter_selected_rules(&selection).collect();
    replaced.retain(|rule| {
        rule.verdict != verdict && rule.pattern.matches_everything() && builder.is_editable(rule)
    });
    let site_wide_rule = build_new_rule(0, verdict, &Pattern::new(b"/"));
    let mut added = match verdict {
        Verdict::Disallowed => build_opt_in_rules(&robots),
        Verdict::Allowed => Vec::new(),
    };
    added.push(site_wide_rule.clone());
    builder.add_change(&replaced, &added, &site_wide_rule, &selection, &token);
    let new = groups::apply_patch(&robots, &builder.into_patch()?)?;
    if get_site_wide_verdict(&new) != verdict {
        return Err(EditError::ManagedPreference(Key::AiTrain.as_str()));
    }
    Ok(new)
}

fn to_verdict(value: Value) -> Verdict {
    match value {
        Value::No => Verdict::Disallowed,
        _ => Verdict::Allowed,
    }
}

fn get_site_wide_verdict(robots: &RobotsTxt) -> Verdict {
    let selection = robots.groups.select_policy_token().unwrap_or_default();
    groups::get_site_wide_verdict(robots, selection.get_groups())
}

/// Returns the token's equivalent of the `*` group's `ai-train` lines for paths. Without it, the
/// token's site-wide `no` would override a path's `yes`.
fn build_opt_in_rules(robots: &RobotsTxt) -> Vec<Rule> {
    let mut values: BTreeMap<&str, Value> = BTreeMap::new();
    let wildcard = robots.groups.select_wildcard();
    for line in robots.iter_group_preferences(wildcard.get_groups()) {
        let pattern = &line.scope.pattern;
        let token_rule = (robots.token_matcher.as_ref())
            .and_then(|matcher| matcher.find_winner(pattern.get_core()))
            .filter(|rule| !rule.pattern.matches_everything());
        if let Some(value) = line.preferences.get_value(Key::AiTrain)
            && !pattern.matches_everything()
            && token_rule.is_none()
        {
            let combined = values.entry(pattern.as_str()).or_insert(value);
            *combined = value.max(*combined);
        }
    }
    if values.values().all(|&value| value == Value::No) {
        return Vec::new();
    }
    let rules = values.into_iter().rev().enumerate();
    rules
        .map(|(index, (path, value))| {
            build_new_rule(index, to_verdict(value), &Pattern::new(path.as_bytes()))
        })
        .collect()
}

/// Returns the crawlers that the token's opt-out does not reach in `robots`. Ignores the URLs that
/// `requested_rules` allow to such a crawler by name.
pub(super) fn find_token_overrides(
    robots: &RobotsTxt,
    requested_rules: &[RuleRequest],
) -> Result<Vec<TokenOverride>, EditError> {
    let Some(token_matcher) = robots.token_matcher.as_deref() else {
        return Ok(Vec::new());
    };
    let mut overrides = Vec::new();
    for support in &TOKEN_SUPPORT {
        let Some(name) = support.overriding_crawler else {
            continue;
        };
        let crawler = Crawler::from_name(name);
        if !crawler.overrides_policy_token(robots) {
            continue;
        }
        let allows = requested_rules.iter().filter(|rule| {
            let mut crawlers = rule.crawlers.iter().flatten();
            rule.verdict == Verdict::Allowed
                && crawlers.any(|crawler| crawler.name.eq_ignore_ascii_case(name))
        });
        let requested = Matcher::new(&Rule::from_patterns(
            allows.map(|rule| rule.pattern.clone()),
        ));
        let policy = Policy::new(robots, crawler.select_groups(robots));
        let layers = [
            Layer::with_verdict(Verdict::Disallowed, token_matcher),
            Layer::with_verdict(Verdict::Allowed, policy.get_matcher()),
            Layer::from_excluded_patterns(&requested),
        ];
        let witness = Prover::default().find_combination(&[], &layers)?;
        overrides.extend(witness.map(|witness| TokenOverride {
            crawler: name,
            vendor: support.vendor,
            example_url: witness.url,
        }));
    }
    Ok(overrides)
}

/// Fails if `new` gives a crawler a group that cancels the token's opt-out at its vendor.
pub(super) fn verify_opt_out_reach(
    old: &RobotsTxt,
    new: &RobotsTxt,
    requested_rules: &[RuleRequest],
) -> Result<(), EditError> {
    let mut overrides = find_token_overrides(new, requested_rules)?.into_iter();
    overrides
        .find(|found| !Crawler::from_name(found.crawler).overrides_policy_token(old))
        .map_or(Ok(()), |found| {
            Err(EditError::TokenOverridden(found.to_string()))
        })
}
