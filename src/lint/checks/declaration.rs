//! The declaration of a lint, and the inputs of its checks.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::path_start::find_host;
use crate::crawlers::Crawler;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::input::LintInput;
use crate::lint::severity::{AffectedCrawlers, Impact};
use crate::proof::Undecided;
use crate::robots::group::is_misspelled_policy_token;
use crate::robots::parse::Line;
use crate::robots::url::normalize::decode_leading_escape;
use crate::robots::url::parse_absolute_url;
use crate::robots::{RobotsTxt, Rule, Verdict};
use crate::severity::Severity;

pub(in crate::lint) type LineCheck = fn(&LineView<'_>) -> Option<Finding>;
pub(in crate::lint) type RulesCheck = fn(&mut Analysis<'_>) -> Result<Vec<Finding>, Undecided>;

/// The lints that report a misread line or a wrong group.
const DELETION_BLOCKING_IDS: [&str; 7] = [
    "invalid-line",
    "invisible-character",
    "agent-name",
    "joined-groups",
    "stranded-lines",
    "rule-outside-group",
    "group-drops-rules",
];

pub struct Lint {
    pub id: &'static str,
    pub summary: &'static str,
    /// Detects that the entire file is unusable.
    pub(in crate::lint) file_check: Option<fn(&LintInput<'_>) -> Option<Finding>>,
    /// Checks the text of one line.
    pub(in crate::lint) line_check: Option<LineCheck>,
    /// Checks the combined behavior of the rules.
    pub(in crate::lint) rules_check: Option<RulesCheck>,
    /// Whether no finding is an error or warning, so that verifying a fix can skip the lint.
    pub(in crate::lint) reports_only_notes: bool,
}

impl Lint {
    pub(super) const fn new(id: &'static str, summary: &'static str) -> Self {
        Self {
            id,
            summary,
            file_check: None,
            line_check: None,
            rules_check: None,
            reports_only_notes: false,
        }
    }

    pub(super) const fn with_file_check(
        self,
        check: fn(&LintInput<'_>) -> Option<Finding>,
    ) -> Self {
        Self {
            file_check: Some(check),
            ..self
        }
    }

    pub(super) const fn with_line_check(self, check: LineCheck) -> Self {
        Self {
            line_check: Some(check),
            ..self
        }
    }

    pub(super) const fn with_rules_check(self, check: RulesCheck) -> Self {
        Self {
            rules_check: Some(check),
            ..self
        }
    }

    pub(super) const fn mark_notes_only(self) -> Self {
        Self {
            reports_only_notes: true,
            ..self
        }
    }

    pub(in crate::lint) fn blocks_deletions(&self) -> bool {
        DELETION_BLOCKING_IDS.contains(&self.id)
    }

    pub(super) fn build_finding(
        &self,
        severity: Severity,
        line: &Line,
        message: impl Into<String>,
    ) -> Finding {
        Finding {
            id: self.id,
            summary: self.summary,
            severity,
            impact: if severity == Severity::Note {
                Impact::None
            } else {
                Impact::MissedEffect
            },
            affected_crawlers: AffectedCrawlers {
                names: Vec::new(),
                includes_line_readers: true,
            },
            line: line.clone(),
            span: line.get_content_span(),
            message: message.into(),
            advice: String::new(),
            fallback_advice: String::new(),
            evidence: None,
            applicability: Applicability::DisplayOnly,
            fix: None,
            is_crawler_dependent: false,
            is_minor: false,
            blocks_deletions: self.blocks_deletions(),
            is_suppressed: false,
        }
    }

    pub(super) fn build_error(&self, line: &Line, message: impl Into<String>) -> Finding {
        self.build_finding(Severity::Error, line, message)
    }

    pub(super) fn build_warning(&self, line: &Line, message: impl Into<String>) -> Finding {
        self.build_finding(Severity::Warning, line, message)
    }

    pub(super) fn build_note(&self, line: &Line, message: impl Into<String>) -> Finding {
        self.build_finding(Severity::Note, line, message)
    }
}

/// A file with at least this many User-agent lines is assumed to contain a copied blocklist, in
/// which most names are obsolete.
const MIN_COPIED_BLOCKLIST_NAMES: usize = 10;

pub(super) fn has_copied_blocklist(robots: &RobotsTxt) -> bool {
    robots
        .groups
        .iter_agents()
        .nth(MIN_COPIED_BLOCKLIST_NAMES - 1)
        .is_some()
}

/// Whether `crawler` would obey `*` without its own group. A misspelled policy token is no crawler.
pub(super) fn would_obey_wildcard(crawler: &Crawler) -> bool {
    crawler.obeys_wildcard() && !is_misspelled_policy_token(crawler.name.as_bytes())
}

/// State shared by the line checks of one file.
pub(super) struct FileContext<'a> {
    file: &'a LintInput<'a>,
    /// The rules with a correctly spelled directive. Computed lazily, like the hosts, because few
    /// files need them.
    rules: OnceCell<FxHashSet<GroupRuleKey>>,
    sitemap_hosts: OnceCell<FxHashSet<String>>,
    own_hosts: OnceCell<FxHashSet<String>>,
    has_multiple_hosts: OnceCell<bool>,
}

pub(super) fn normalize_host(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    host.strip_prefix("www.").unwrap_or(&host).to_owned()
}

fn has_standard_directive(robots: &RobotsTxt, line: &Line) -> bool {
    let key = robots.get_bytes(&line.key);
    let directive = line.kind.get_directive().unwrap_or_default();
    line.has_colon && key.eq_ignore_ascii_case(directive.as_bytes())
}

#[derive(PartialEq, Eq, Hash)]
struct GroupRuleKey {
    group: Option<usize>,
    verdict: Verdict,
    /// With percent-escapes in upper case. The rest of a path is case-sensitive.
    value: Vec<u8>,
}

impl GroupRuleKey {
    fn new(group: Option<usize>, verdict: Verdict, value: &[u8]) -> Self {
        let mut normalized = value.to_vec();
        for index in memchr::memchr_iter(b'%', value) {
            if decode_leading_escape(&value[index..]).is_some() {
                normalized[index..index + 3].make_ascii_uppercase();
            }
        }
        Self {
            group,
            verdict,
            value: normalized,
        }
    }
}

impl<'a> FileContext<'a> {
    pub fn new(file: &'a LintInput<'a>) -> Self {
        Self {
            file,
            rules: OnceCell::new(),
            sitemap_hosts: OnceCell::new(),
            own_hosts: OnceCell::new(),
            has_multiple_hosts: OnceCell::new(),
        }
    }

    fn has_rule(&self, group: Option<usize>, verdict: Verdict, value: &[u8]) -> bool {
        let rules = self.rules.get_or_init(|| {
            let robots = self.file.robots;
            let entries = robots.rules.get_entries();
            let mut rules = FxHashSet::with_capacity_and_hasher(entries.len(), FxBuildHasher);
            for entry in entries {
                let line = robots.get_line(entry.get_line_number());
                if has_standard_directive(robots, line) {
                    let value = robots.get_bytes(&line.value);
                    rules.insert(GroupRuleKey::new(entry.get_group(), entry.verdict, value));
                }
            }
            rules
        });
        rules.contains(&GroupRuleKey::new(group, verdict, value))
    }
}

/// A non-blank line and its context.
pub struct LineView<'a> {
    context: &'a FileContext<'a>,
    pub(super) file: &'a LintInput<'a>,
    pub(super) robots: &'a RobotsTxt,
    pub(super) line: &'a Line,
    pub(super) rule: Option<&'a Rule>,
    pub(super) key: &'a [u8],
    pub(super) value: &'a [u8],
    /// The line without its comment.
    pub(super) content: &'a [u8],
}

impl<'a> LineView<'a> {
    pub(super) fn new(
        context: &'a FileContext<'a>,
        line: &'a Line,
        rule: Option<&'a Rule>,
    ) -> Self {
        let robots = context.file.robots;
        Self {
            context,
            file: context.file,
            robots,
            line,
            rule,
            key: robots.get_bytes(&line.key),
            value: robots.get_bytes(&line.value),
            content: robots.get_bytes(&line.get_content_span()),
        }
    }

    /// Whether the group of this line's rule also has a rule with the same verdict and `value`.
    pub(super) fn has_sibling_rule(&self, value: &str) -> bool {
        self.rule.is_some_and(|rule| {
            self.context
                .has_rule(rule.group, rule.verdict, value.as_bytes())
        })
    }

    /// Returns the host that served the file and the hosts of its sitemaps, in lowercase and
    /// without `www.`.
    pub(super) fn get_own_hosts(&self) -> &FxHashSet<String> {
        self.context.own_hosts.get_or_init(|| {
            let mut hosts = self.get_sitemap_hosts().clone();
            let own_host = self.file.response.url.and_then(|url| url.host_str());
            hosts.extend(own_host.map(normalize_host));
            hosts
        })
    }

    /// Whether the response, the Sitemap lines and the rules together name more than one host.
    pub(super) fn has_multiple_hosts(&self) -> bool {
        *self.context.has_multiple_hosts.get_or_init(|| {
            let mut hosts = self.get_own_hosts().clone();
            let values = self
                .robots
                .rules
                .iter()
                .filter_map(|rule| str::from_utf8(rule.get_value()).ok());
            hosts.extend(values.filter_map(find_host).map(normalize_host));
            hosts.len() > 1
        })
    }

    /// Returns the hosts of the Sitemap lines that are absolute URLs.
    pub(super) fn get_sitemap_hosts(&self) -> &FxHashSet<String> {
        self.context.sitemap_hosts.get_or_init(|| {
            let mut hosts = FxHashSet::default();
            for line in self.robots.iter_sitemap_lines() {
                if let Ok(url) = parse_absolute_url(self.robots.get_bytes(&line.value)) {
                    hosts.extend(url.host_str().map(normalize_host));
                }
            }
            hosts
        })
    }

    /// Attaches a fix to `finding` that replaces this line with one line per element of `values`.
    pub(super) fn attach_value_fix(&self, finding: Finding, values: &[impl AsRef<str>]) -> Finding {
        let directive = self
            .line
            .kind
            .get_directive()
            .map_or(String::from_utf8_lossy(self.key), Cow::from);
        let lines: Vec<String> = values
            .iter()
            .map(|value| format!("{directive}: {}", value.as_ref()))
            .collect();
        finding.with_line_replacement(self.robots, &lines)
    }
}
