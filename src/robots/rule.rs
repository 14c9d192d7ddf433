//! Allow and Disallow rules, and their precedence.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::Pattern;
use crate::escape::escape_unprintable;

/// Whether a crawler may fetch a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The crawler may fetch the URL.
    Allowed,
    /// The crawler must not fetch the URL.
    Disallowed,
}

impl Verdict {
    /// The verdict of a winning rule. With no winner, the URL is allowed.
    pub(crate) fn from_winner(winner: Option<&Rule>) -> Self {
        winner.map_or(Self::Allowed, |rule| rule.verdict)
    }

    /// Returns the name in lowercase.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Disallowed => "disallowed",
        }
    }

    pub(crate) fn get_directive(self) -> &'static str {
        match self {
            Self::Allowed => "Allow",
            Self::Disallowed => "Disallow",
        }
    }

    pub(crate) fn to_opposite(self) -> Self {
        match self {
            Self::Allowed => Self::Disallowed,
            Self::Disallowed => Self::Allowed,
        }
    }
}

/// Accepts one verdict, or both if `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct VerdictFilter(pub Option<Verdict>);

impl VerdictFilter {
    #[inline]
    pub fn accepts_verdict(self, verdict: Verdict) -> bool {
        self.0.is_none_or(|only| only == verdict)
    }

    /// Scripts pipe allowed rows to a fetcher, so those must not include an unchecked URL.
    pub fn admits_error_rows(self) -> bool {
        self.0 != Some(Verdict::Allowed)
    }
}

/// An Allow or Disallow line. Clones share one allocation, so policies and results can own their rules.
#[derive(Clone)]
pub struct Rule(Arc<RuleData>);

#[doc(hidden)]
impl Deref for Rule {
    type Target = RuleData;

    #[inline]
    fn deref(&self) -> &RuleData {
        &self.0
    }
}

#[doc(hidden)]
impl From<RuleData> for Rule {
    fn from(data: RuleData) -> Self {
        Self(Arc::new(data))
    }
}

#[derive(Debug)]
pub struct RuleData {
    /// Index among the rules of the file.
    pub(crate) id: usize,
    pub(crate) line: usize,
    /// Index of the enclosing group, or `None` before the first User-agent line.
    pub(crate) group: Option<usize>,
    pub(crate) verdict: Verdict,
    /// The value as the file spells it, or `None` if that is the text of `pattern`.
    pub(super) spelling: Option<Box<[u8]>>,
    pub(crate) pattern: Pattern,
    /// The implied rule: Google's crawlers read `Allow: /help/index.html` as also `Allow: /help/$`.
    /// It differs from this rule only in `pattern`.
    pub(crate) directory_rule: Option<Rule>,
}

/// Sort key. Among the rules that match a URL, the one with the lowest key wins. From the highest
/// bit: the complement of the pattern's length, whether the rule is a Disallow, and the line number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Precedence(u64);

impl Precedence {
    fn new(rule: &Rule, line: usize) -> Self {
        let is_disallow = u64::from(rule.verdict == Verdict::Disallowed);
        let high_bits = !(rule.pattern.get_length() as u64) << 1 | is_disallow;
        Self(high_bits << u32::BITS | line as u64)
    }
}

/// Equal for rules that differ only in encoding and line number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleKey<'r> {
    pub verdict: Verdict,
    pub pattern: &'r str,
}

impl Rule {
    pub(crate) fn new(
        id: usize,
        line: usize,
        group: Option<usize>,
        verdict: Verdict,
        value: &[u8],
    ) -> Self {
        let with_pattern = |pattern: Pattern| RuleData {
            id,
            line,
            group,
            verdict,
            spelling: (pattern.as_str().as_bytes() != value).then(|| value.into()),
            pattern,
            directory_rule: None,
        };
        let mut rule = with_pattern(Pattern::new(value));
        if verdict == Verdict::Allowed {
            rule.directory_rule = rule
                .pattern
                .to_directory_pattern()
                .map(with_pattern)
                .map(Self::from);
        }
        rule.into()
    }

    /// Builds a synthetic Disallow rule, for proofs about the URLs that `pattern` matches.
    pub(crate) fn from_pattern(id: usize, pattern: Pattern) -> Self {
        Self::from(RuleData {
            id,
            line: id + 1,
            group: None,
            verdict: Verdict::Disallowed,
            spelling: None,
            pattern,
            directory_rule: None,
        })
    }

    /// Calls [`Self::from_pattern`] for each of `patterns`, with sequential ids.
    pub(crate) fn from_patterns(patterns: impl IntoIterator<Item = Pattern>) -> Vec<Self> {
        patterns
            .into_iter()
            .enumerate()
            .map(|(id, pattern)| Self::from_pattern(id, pattern))
            .collect()
    }

    /// Returns the value as the file spells it.
    pub fn get_value(&self) -> &[u8] {
        self.spelling
            .as_deref()
            .unwrap_or(self.pattern.as_str().as_bytes())
    }

    /// Iterates over this rule and, if `include_directory_rule` is set, its directory rule.
    pub(crate) fn iter_effective_rules(
        &self,
        include_directory_rule: bool,
    ) -> impl Iterator<Item = &Self> {
        let directory_rule = self
            .directory_rule
            .as_ref()
            .filter(|_| include_directory_rule);
        std::iter::once(self).chain(directory_rule)
    }

    /// Returns the sort key, which is unique among the rules of a file.
    pub(crate) fn get_precedence(&self) -> Precedence {
        Precedence::new(self, self.line)
    }

    /// Whether this rule takes precedence over `other` wherever both match, regardless of line
    /// order.
    pub(crate) fn outranks_rule(&self, other: &Rule) -> bool {
        Precedence::new(self, other.line) < other.get_precedence()
    }

    pub(crate) fn get_key(&self) -> RuleKey<'_> {
        RuleKey {
            verdict: self.verdict,
            pattern: self.pattern.as_str(),
        }
    }

    /// `Disallow: /a`, with the value as the file spells it.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let colon: &[u8] = if self.get_value().is_empty() {
            b":"
        } else {
            b": "
        };
        [
            self.verdict.get_directive().as_bytes(),
            colon,
            self.get_value(),
        ]
        .concat()
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rule")
            .field("line_number", &self.line)
            .field("verdict", &self.verdict)
            .field("pattern", &self.pattern.as_str())
            .finish()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape_unprintable(&self.to_bytes()))
    }
}
