//! A verdict with its reason.

use crate::robots::{Rule, Verdict};

/// The reason for a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// A rule matches the URL.
    Rule,
    /// No rule in the crawler's groups matches, so the URL is allowed.
    NoRule,
    /// No group applies to the crawler, so the URL is allowed.
    NoGroup,
    /// The URL is `/robots.txt`, which is always allowed.
    RobotsTxt,
}

impl Reason {
    const ALL: [Self; 4] = [Self::Rule, Self::NoRule, Self::NoGroup, Self::RobotsTxt];
    pub(crate) const COUNT: usize = Self::ALL.len();
}

/// A verdict with its reason, which borrows its rule from a [`Policy`](super::Policy).
#[derive(Clone, Copy, Debug)]
pub struct Decision<'r> {
    pub(crate) rule: Option<&'r Rule>,
    pub(crate) reason: Reason,
    key: DecisionKey,
}

impl<'r> Decision<'r> {
    pub(crate) fn from_rule(rule: &'r Rule) -> Self {
        DecisionKey::from_rule(rule, NO_RANK).to_decision(Some(rule))
    }

    /// Returns a copy that does not borrow from the policy.
    pub(crate) fn to_owned_decision(self) -> OwnedDecision {
        OwnedDecision {
            rule: self.rule.cloned(),
            key: self.key,
        }
    }

    /// Inverse of [`Policy::get_decision`](super::Policy::get_decision), for a decision that a policy returned.
    #[inline(always)]
    pub(crate) fn to_key(self) -> DecisionKey {
        self.key
    }

    #[inline]
    pub(crate) fn get_verdict(&self) -> Verdict {
        self.key.get_verdict()
    }

    /// See [`DecisionKey::get_index`].
    #[inline]
    pub(crate) fn get_index(&self) -> usize {
        self.key.get_index()
    }
}

/// The rank of a decision that has no rule, or that no policy returned.
const NO_RANK: u32 = u32::MAX;

/// A [`Decision`] without its rule. It borrows nothing, so a buffer of keys can be stored beside the
/// policy. It has what each output row needs, because reading that from the rules of a large file
/// causes CPU cache misses that cost 8% more time.
#[derive(Clone, Copy, Debug)]
// One instruction copies an aligned key.
#[repr(align(8))]
pub struct DecisionKey {
    /// Identifies the rule within its policy.
    pub(super) rank: u32,
    /// The decision index, shifted left by one bit that is set for [`Verdict::Disallowed`].
    index_and_verdict: u32,
}

impl DecisionKey {
    pub const ROBOTS_TXT: Self = Self::without_rule(Reason::RobotsTxt);

    pub(super) fn from_rule(rule: &Rule, rank: u32) -> Self {
        let index = (Reason::COUNT + rule.id) as u32;
        Self {
            rank,
            index_and_verdict: index << 1 | u32::from(rule.verdict == Verdict::Disallowed),
        }
    }

    pub(super) const fn without_rule(reason: Reason) -> Self {
        Self {
            rank: NO_RANK,
            index_and_verdict: (reason as u32) << 1,
        }
    }

    /// `rule` must be the one that this key identifies.
    #[inline(always)]
    pub(super) fn to_decision(self, rule: Option<&Rule>) -> Decision<'_> {
        Decision {
            rule,
            reason: Reason::ALL
                .get(self.get_index())
                .copied()
                .unwrap_or(Reason::Rule),
            key: self,
        }
    }

    #[inline]
    pub fn get_verdict(&self) -> Verdict {
        if self.index_and_verdict & 1 == 1 {
            Verdict::Disallowed
        } else {
            Verdict::Allowed
        }
    }

    /// Returns an index that identifies this decision within a file. It is less than
    /// [`Reason::COUNT`] plus the rule count.
    #[inline]
    pub fn get_index(&self) -> usize {
        (self.index_and_verdict >> 1) as usize
    }
}

/// A [`Decision`] in a result that outlives its policy.
#[derive(Clone, Debug)]
pub struct OwnedDecision {
    rule: Option<Rule>,
    key: DecisionKey,
}

impl OwnedDecision {
    pub fn as_decision(&self) -> Decision<'_> {
        self.key.to_decision(self.rule.as_ref())
    }
}
