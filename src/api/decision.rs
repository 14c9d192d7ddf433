//! [`Decision`]: the result of checking one URL against a policy.

use crate::DecisionRef;
use crate::crawlers::{OwnedDecision, Policy, Reason};
use crate::robots::preference::Preferences;
use crate::robots::url::{UrlError, parse_single_path};
use crate::robots::{Rule, Verdict};

/// Whether a crawler may fetch a URL, why, and which uses of the page the file permits.
#[derive(Clone, Debug)]
pub struct Decision {
    decision: OwnedDecision,
    preferences: Option<Preferences>,
}

impl Policy {
    /// Checks `url`, which is an HTTP(S) URL or a path that starts with `/`. It is normalized as a crawler would
    /// send it. The caller must ensure that its origin is the one that served the file.
    ///
    /// # Errors
    ///
    /// Fails if `url` has neither form.
    pub fn check_url(&self, url: impl AsRef<[u8]>) -> Result<Decision, UrlError> {
        let path = &*parse_single_path(url.as_ref())?;
        let decision = self.decide_path(path);
        Ok(Decision {
            decision: decision.to_owned_decision(),
            preferences: self.find_preferences(path, decision),
        })
    }
}

impl Decision {
    /// Whether the crawler may fetch the URL.
    pub fn is_allowed(&self) -> bool {
        self.decision.as_decision().is_allowed()
    }

    /// Returns the winning rule, if the reason is [`Reason::Rule`].
    pub fn get_rule(&self) -> Option<&Rule> {
        self.decision.as_decision().rule
    }

    /// Returns the reason for the verdict.
    pub fn get_reason(&self) -> Reason {
        self.decision.as_decision().reason
    }

    /// Returns the value that `Content-Signal` and `Content-Usage` lines declare for `key`: `yes` or `no` for
    /// `search`, `ai-input` and `ai-train`, and `immediate`, `reference` or `full` for `use`. A disallowed URL has
    /// no preferences.
    ///
    /// ```
    /// let robots = robotest::RobotsTxt::parse_bytes(b"User-agent: *\nContent-Usage: train-ai=n");
    /// let decision = robots.build_policy("*")?.check_url("/post")?;
    /// assert_eq!(decision.get_preference("ai-train"), Some("no"));
    /// assert_eq!(decision.get_preference("search"), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn get_preference(&self, key: &str) -> Option<&'static str> {
        let mut preferences = self.preferences.as_ref()?.iter_preferences();
        let preference = preferences.find(|preference| preference.key.as_str() == key)?;
        Some(preference.value.as_str())
    }
}

impl<'p> DecisionRef<'p> {
    /// Whether the crawler may fetch the URL.
    #[inline]
    pub fn is_allowed(&self) -> bool {
        self.get_verdict() == Verdict::Allowed
    }

    /// Returns the winning rule, if the reason is [`Reason::Rule`].
    #[inline]
    pub fn get_rule(&self) -> Option<&'p Rule> {
        self.rule
    }

    /// Returns the reason for the verdict.
    #[inline]
    pub fn get_reason(&self) -> Reason {
        self.reason
    }
}

impl Rule {
    /// Returns the 1-based line number.
    pub fn get_line_number(&self) -> usize {
        self.line
    }

    /// Returns the verdict for the URLs for which this rule wins.
    pub fn get_verdict(&self) -> Verdict {
        self.verdict
    }

    /// Returns the normalized pattern, or `None` if the rule cannot match any URL.
    pub fn get_pattern(&self) -> Option<&str> {
        self.pattern.is_matchable().then(|| self.pattern.as_str())
    }
}
