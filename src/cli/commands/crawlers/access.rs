//! Summarizes the access that one policy grants.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use crate::crawlers::Policy;
use crate::proof::{Access, Prover, Region, Undecided};
use crate::robots::matcher::PreferenceMatcher;
use crate::robots::preference::{Key, Preferences, Value};
use crate::robots::{Rule, RuleKey, Verdict};

/// Only a wildcard can match this byte, so it represents any text that the file does not mention.
const UNMATCHED_BYTE: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessLevel {
    FullyAllowed,
    /// A URL that no specific rule matches is allowed.
    MostlyAllowed,
    MostlyDisallowed,
    FullyDisallowed,
}

impl AccessLevel {
    /// Stops at the first exception, so it costs less than [`AccessSummary::from_policy`].
    pub fn from_policy(policy: &Policy, prover: &mut Prover) -> Result<Self, Undecided> {
        visit_exceptions(policy, prover, |_| ControlFlow::Break(()))
    }

    /// [`Self::as_str`] with a space for the hyphen.
    pub fn format_label(self) -> String {
        self.as_str().replace('-', " ")
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::FullyAllowed => "open",
            Self::MostlyAllowed => "mostly-open",
            Self::MostlyDisallowed => "mostly-closed",
            Self::FullyDisallowed => "closed",
        }
    }

    pub fn to_access(self) -> Access {
        match self {
            Self::FullyAllowed => Access::All,
            Self::MostlyAllowed | Self::MostlyDisallowed => Access::Some,
            Self::FullyDisallowed => Access::None,
        }
    }
}

/// Calls `visit` with each winning rule that gives some URL the opposite of the default verdict, or
/// with `None` if such a URL matches no rule. Returns the access level.
fn visit_exceptions(
    policy: &Policy,
    prover: &mut Prover,
    mut visit: impl FnMut(Option<&Rule>) -> ControlFlow<()>,
) -> Result<AccessLevel, Undecided> {
    let default_verdict = policy.decide_path(&[b'/', UNMATCHED_BYTE]).get_verdict();
    let mut has_exceptions = false;
    prover.extend_budget_for_query(policy.get_matcher().get_rules().len());
    prover.visit_winners(
        policy.get_matcher(),
        Region::default(),
        |winner| Verdict::from_winner(winner) != default_verdict,
        |winner, _| {
            has_exceptions = true;
            visit(winner)
        },
    )?;
    Ok(match (default_verdict, has_exceptions) {
        (Verdict::Allowed, false) => AccessLevel::FullyAllowed,
        (Verdict::Allowed, true) => AccessLevel::MostlyAllowed,
        (Verdict::Disallowed, true) => AccessLevel::MostlyDisallowed,
        (Verdict::Disallowed, false) => AccessLevel::FullyDisallowed,
    })
}

pub struct PathPreferences {
    pub path: Rule,
    pub preferences: Preferences,
}

pub struct AccessSummary {
    pub access_level: AccessLevel,
    /// The rules that are proved to give some URL the opposite of the default verdict, in file
    /// order.
    pub exceptions: Vec<Rule>,
    /// The preferences of a URL that no path-specific line matches.
    pub preferences: Preferences,
    pub preferences_by_path: Vec<PathPreferences>,
}

/// Equal for crawlers with the same access and preferences.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct EquivalenceKey<'r> {
    access_level: AccessLevel,
    rules: BTreeSet<RuleKey<'r>>,
    preferences: BTreeMap<String, [Option<Value>; Key::ALL.len()]>,
}

impl AccessSummary {
    pub fn from_policy(policy: &Policy, prover: &mut Prover) -> Result<Self, Undecided> {
        let mut exceptions = Vec::new();
        let access_level = visit_exceptions(policy, prover, |rule| {
            exceptions.extend(rule.cloned());
            ControlFlow::Continue(())
        })?;
        exceptions.sort_by_key(|rule| rule.line);
        let mut summary = Self {
            access_level,
            exceptions,
            preferences: Preferences::default(),
            preferences_by_path: Vec::new(),
        };
        if access_level != AccessLevel::FullyDisallowed {
            summary.add_preferences(&policy.preferences);
        }
        Ok(summary)
    }

    fn add_preferences(&mut self, matcher: &PreferenceMatcher) {
        self.preferences = matcher.find_preferences(&[b'/', UNMATCHED_BYTE]);
        let scopes = matcher
            .matchers
            .iter()
            .flat_map(|matcher| matcher.get_rules());
        let paths: BTreeMap<&str, &Rule> = scopes
            .map(|scope| (scope.pattern.as_str(), scope))
            .collect();
        for path in paths
            .into_values()
            .filter(|path| !path.pattern.matches_everything())
        {
            let mut sample_path: Vec<u8> = path
                .pattern
                .iter_literals()
                .collect::<Vec<_>>()
                .join(&UNMATCHED_BYTE);
            if !path.pattern.is_anchored() {
                sample_path.push(UNMATCHED_BYTE);
            }
            self.preferences_by_path.push(PathPreferences {
                path: path.clone(),
                preferences: matcher.find_preferences(&sample_path),
            });
        }
    }

    pub fn build_equivalence_key<'r>(&self, policy: &'r Policy) -> EquivalenceKey<'r> {
        let rules = policy
            .get_matcher()
            .get_rules()
            .iter()
            .filter(|_| self.access_level.to_access() == Access::Some);
        let by_path = self.preferences_by_path.iter().map(|path_preferences| {
            (
                path_preferences.path.pattern.as_str().to_owned(),
                path_preferences.preferences.get_values(),
            )
        });
        EquivalenceKey {
            access_level: self.access_level,
            rules: rules.map(|rule| rule.get_key()).collect(),
            preferences: by_path
                .chain([(String::new(), self.preferences.get_values())])
                .collect(),
        }
    }
}
