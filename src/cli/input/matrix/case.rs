//! One row of a matrix and its expectation.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::pattern::PatternParts;
use super::preference::ExpectedPreferences;
use crate::escape::{format_excerpt, trim_invisible};
use crate::robots::parse::{Line, LineKind};
use crate::robots::url::split::is_url;
use crate::robots::{Pattern, Rule, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedResult {
    Verdict(Verdict),
    Error,
}

impl ExpectedResult {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verdict(verdict) => verdict.as_str(),
            Self::Error => "error",
        }
    }

    pub fn from_cell(cell: &[u8]) -> Option<Self> {
        let cell = trim_invisible(str::from_utf8(cell).ok()?);
        let variants = [
            Self::Verdict(Verdict::Allowed),
            Self::Verdict(Verdict::Disallowed),
            Self::Error,
        ];
        variants
            .into_iter()
            .find(|expected| expected.as_str().eq_ignore_ascii_case(cell))
    }
}

#[derive(Debug)]
pub struct MatrixRow {
    pub line: usize,
    pub crawler: Box<str>,
    /// The URL or the pattern.
    pub url_or_pattern: Box<[u8]>,
    /// Set if `url_or_pattern` starts with an origin.
    pub origin: Option<Arc<str>>,
    pub rule: Box<str>,
    pub note: Box<str>,
    pub case: Result<TestCase, String>,
}

impl MatrixRow {
    pub fn list_exceptions(&self) -> Vec<&str> {
        let rules = self.case.iter().flat_map(|case| &case.exceptions);
        rules.map(|rule| rule.pattern.as_str()).collect()
    }

    pub fn get_expected_preferences(&self) -> Option<&ExpectedPreferences> {
        self.case.as_ref().ok()?.preferences.as_ref()
    }

    pub fn is_pattern(&self) -> bool {
        self.case
            .as_ref()
            .is_ok_and(|case| !case.patterns.is_empty())
    }

    /// Whether its `url` looks like a pattern, although it is tested as one URL.
    pub fn has_pattern_for_url(&self) -> bool {
        let looks_like_pattern = matches!(self.url_or_pattern.last(), Some(b'$' | b'*'))
            || self
                .url_or_pattern
                .array_windows()
                .any(|pair| pair == b"/*");
        looks_like_pattern && self.case.is_ok() && !self.is_pattern()
    }
}

/// The expectation of a valid row.
#[derive(Debug)]
pub struct TestCase {
    /// `None` if the row tests only `preferences`.
    pub expected: Option<ExpectedResult>,
    /// Required of each allowed URL of the row, of which there must be at least one.
    pub preferences: Option<ExpectedPreferences>,
    /// All encodings of the row's pattern. Empty if the row has a URL.
    pub patterns: Vec<Pattern>,
    /// Synthetic rules for the patterns whose URLs the row excludes.
    pub exceptions: Vec<Rule>,
    /// The rule that must win. A trailing invisible character may belong to the rule or only to the
    /// cell, so there can be two candidates.
    expected_rules: Vec<ExpectedRule>,
}

#[derive(Debug)]
struct ExpectedRule {
    verdict: Verdict,
    /// The fully percent-encoded form, so that an expected `/a%20b` also matches `/a b`.
    pattern: Pattern,
}

impl ExpectedRule {
    fn new(verdict: Verdict, value: &[u8]) -> Self {
        Self {
            verdict,
            pattern: Pattern::expand_encodings(value).swap_remove(0),
        }
    }

    fn matches_rule(&self, rule: &Rule) -> bool {
        rule.verdict == self.verdict
            && (rule.pattern == self.pattern
                || Self::new(rule.verdict, rule.get_value()).pattern == self.pattern)
    }
}

/// The cells that define a row's expectation. A missing or blank cell is empty.
pub struct CaseCells<'a> {
    pub expected: &'a [u8],
    pub url: &'a [u8],
    pub pattern: &'a [u8],
    pub except: &'a [u8],
    pub rule: &'a [u8],
    pub preference: &'a [u8],
}

impl TestCase {
    pub fn from_cells(cells: &CaseCells<'_>) -> Result<Self> {
        let expected = ExpectedResult::from_cell(cells.expected);
        let preferences = (!cells.preference.is_empty())
            .then(|| ExpectedPreferences::from_cell(cells.preference))
            .transpose()?;
        let is_preference_only =
            preferences.is_some() && cells.expected.is_empty() && cells.rule.is_empty();
        ensure!(
            expected.is_some() || is_preference_only,
            "`expected` is `{}`, but must be allowed, disallowed or error",
            format_excerpt(cells.expected)
        );
        if preferences.is_some()
            && let Some(expected) = expected
        {
            ensure!(
                expected == ExpectedResult::Verdict(Verdict::Allowed),
                "`expected_preference` requires `expected` to be allowed or empty, got {}; only an allowed URL has preferences",
                expected.as_str()
            );
        }
        let has_url = !cells.url.is_empty();
        let has_pattern = !cells.pattern.is_empty();
        ensure!(
            !(has_url && has_pattern),
            "the row has both a url and a pattern; use a separate row for each"
        );
        ensure!(
            has_pattern || !(is_url(cells.except) || cells.except.starts_with(b"*")),
            "`except` requires a pattern, but the row has a url"
        );
        if expected == Some(ExpectedResult::Error) {
            ensure!(
                !has_pattern && cells.rule.is_empty(),
                "expected value `error` requires a url and no rule"
            );
        } else {
            ensure!(
                has_url || has_pattern,
                "the row has neither a url nor a pattern"
            );
        }
        let (patterns, exceptions) = if has_pattern {
            let parts = PatternParts::from_cell(cells.pattern)?;
            (
                parts.parse_encodings()?,
                parts.parse_exceptions(cells.except)?,
            )
        } else {
            Default::default()
        };
        Ok(Self {
            expected,
            preferences,
            patterns,
            exceptions,
            expected_rules: if cells.rule.is_empty() {
                Vec::new()
            } else {
                parse_expected_rule(cells.rule)?
            },
        })
    }

    pub fn accepts_winner(&self, winner: Option<&Rule>) -> bool {
        let is_expected_rule = winner.is_some_and(|winner| {
            self.expected_rules
                .iter()
                .any(|expected_rule| expected_rule.matches_rule(winner))
        });
        let actual = ExpectedResult::Verdict(Verdict::from_winner(winner));
        self.expected.is_none_or(|expected| expected == actual)
            && (self.expected_rules.is_empty() || is_expected_rule)
    }
}

fn parse_expected_rule(cell: &[u8]) -> Result<Vec<ExpectedRule>> {
    let text = str::from_utf8(cell).context("the rule is not UTF-8; save the matrix as UTF-8")?;
    let mut texts = vec![trim_invisible(text).as_bytes(), cell];
    texts.dedup();
    let mut expected_rules = Vec::new();
    for text in texts {
        let line = Line::from_span(text, 0..text.len(), 1);
        if let LineKind::Rule(verdict) = line.kind {
            expected_rules.push(ExpectedRule::new(verdict, &text[line.value]));
        }
    }
    ensure!(
        !expected_rules.is_empty(),
        "`{}` is not a rule; expected a line such as `Disallow: /drafts/`",
        format_excerpt(cell)
    );
    Ok(expected_rules)
}
