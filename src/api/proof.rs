//! Proofs over all URLs: the [`Diff`] of two files, and counterexamples for one policy.

use thiserror::Error;

use super::crawler::to_core_crawlers;
use super::{Crawler, RobotsTxt};
use crate::crawlers::{Policy, TooManyRules};
use crate::diff::{self, Comparison};
use crate::proof::{Prover, Undecided};
use crate::robots::pattern_argument::{PatternError, parse_pattern};
use crate::robots::{Rule, Verdict};

/// The reason that a proof has no result.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum ProofError {
    /// The pattern is invalid.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The list of crawlers is empty, so nothing would be compared.
    #[error("the list of crawlers to compare is empty")]
    NoCrawlers,
    /// The proof exceeded its work limit.
    #[error(transparent)]
    Undecided(#[from] Undecided),
    /// The merged groups exceed the rule limit.
    #[error(transparent)]
    TooManyRules(#[from] TooManyRules),
}

/// The proved differences between two files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diff {
    /// One change for each pair of winning rules with opposite verdicts.
    pub verdict_changes: Vec<VerdictChange>,
    /// The changes of preferences among the URLs that both files allow.
    pub preference_changes: Vec<PreferenceChange>,
    /// Whether there are too many pairs to list. Each line that changes a verdict still has a change.
    pub is_sample: bool,
}

/// A set of URLs whose verdict changes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerdictChange {
    /// The affected crawlers.
    pub crawlers: Vec<Crawler>,
    /// An affected URL, valid for [`Policy::check_url`].
    pub example_url: String,
    /// The verdict under the new file.
    pub new_verdict: Verdict,
    /// The winning rule of the old file.
    pub old_rule: Option<Rule>,
    /// The winning rule of the new file.
    pub new_rule: Option<Rule>,
}

/// A set of URLs whose preferences change. [`Policy::check_url`] gives the values for the example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PreferenceChange {
    /// The affected crawlers.
    pub crawlers: Vec<Crawler>,
    /// An affected URL, valid for [`Policy::check_url`].
    pub example_url: String,
}

impl Diff {
    /// Whether no verdict and no preference changes.
    pub fn is_equivalent(&self) -> bool {
        self.verdict_changes.is_empty() && self.preference_changes.is_empty()
    }
}

impl RobotsTxt {
    /// Proves what replacing this file with `new` changes, over all URLs, for `crawlers` or, if that is `None`,
    /// for every possible crawler.
    ///
    /// ```
    /// use robotest::{RobotsTxt, Verdict};
    ///
    /// let old = RobotsTxt::parse_bytes(b"User-agent: *\nDisallow: /cart/");
    /// let new = RobotsTxt::parse_bytes(b"User-agent: *\nDisallow: /cart");
    /// let change = &old.prove_diff(&new, None)?.verdict_changes[0];
    /// assert_eq!(change.example_url, "/cart");
    /// assert_eq!(change.new_verdict, Verdict::Disallowed);
    /// # Ok::<(), robotest::ProofError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if `crawlers` is empty or a limit is exceeded.
    pub fn prove_diff(&self, new: &Self, crawlers: Option<&[Crawler]>) -> Result<Diff, ProofError> {
        if crawlers.is_some_and(<[_]>::is_empty) {
            return Err(ProofError::NoCrawlers);
        }
        let comparison = Comparison::new(&self.0, &new.0, crawlers.map(to_core_crawlers))?;
        let diff = diff::Diff::from_comparison_with_fallback(comparison);
        if let Some(undecided) = diff.undecided {
            return Err(undecided.into());
        }
        let verdict_changes = diff.changes.iter().map(|change| {
            let winners = change.difference.get_winners();
            VerdictChange {
                crawlers: collect_crawlers(&diff.comparison, &change.classes),
                example_url: change.difference.witness.url.clone(),
                new_verdict: change.difference.get_new_verdict(),
                old_rule: winners.old.cloned(),
                new_rule: winners.new.cloned(),
            }
        });
        let preference_changes = diff
            .preference_changes
            .iter()
            .map(|change| PreferenceChange {
                crawlers: collect_crawlers(&diff.comparison, &change.classes),
                example_url: change.example.clone(),
            });
        Ok(Diff {
            verdict_changes: verdict_changes.collect(),
            preference_changes: preference_changes.collect(),
            is_sample: diff.is_sample(),
        })
    }
}

fn collect_crawlers(comparison: &Comparison, classes: &[usize]) -> Vec<Crawler> {
    let entries = comparison.collect_entries(classes).into_iter();
    entries
        .map(|entry| Crawler(entry.crawler.clone()))
        .collect()
}

impl Policy {
    /// Finds a URL that matches `pattern` and has `verdict`. `None` proves that there is no such URL, other than
    /// `/robots.txt`.
    ///
    /// ```
    /// use robotest::{RobotsTxt, Verdict};
    ///
    /// let robots = RobotsTxt::parse_bytes(b"User-agent: *\nDisallow: /a/\nAllow: /*.css");
    /// let policy = robots.build_policy("*")?;
    /// assert_eq!(policy.find_url("/a/", Verdict::Allowed)?.as_deref(), Some("/a/app.css"));
    /// assert_eq!(policy.find_url("/b/", Verdict::Disallowed)?, None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if `pattern` is invalid or the work limit is exceeded.
    pub fn find_url(&self, pattern: &str, verdict: Verdict) -> Result<Option<String>, ProofError> {
        let mut prover = Prover::default();
        for pattern in parse_pattern(pattern)? {
            if let Some(witness) =
                prover.find_example(self.get_matcher(), Some(&pattern), verdict)?
            {
                return Ok(Some(witness.url));
            }
        }
        Ok(None)
    }
}
