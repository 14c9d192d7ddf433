//! A wildcard Allow that outranks the Disallow of a directory that it was not written for.

use rustc_hash::FxHashSet;

use super::declaration::Lint;
use crate::crawlers::Policy;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::{Finding, MAX_SUGGESTED_LINES};
use crate::lint::fix::Applicability;
use crate::lint::path_classes::{
    has_asset_extension, is_data_path, is_private_directory, is_private_path,
};
use crate::proof::{Undecided, Witness};
use crate::robots::{Rule, Verdict};

pub static LINT: Lint = Lint::new("allow-too-wide", "An Allow matches more URLs than intended")
    .with_rules_check(check_rules);

/// Limit on the directories tested per Allow. Without it, the cost is the Allow count times the Disallow count.
const MAX_DIRECTORIES_CHECKED: usize = 50;

/// An Allow whose pattern is `prefix`, `*` and `suffix`, without the anchor.
struct WildcardAllow<'a> {
    rule: &'a Rule,
    prefix: &'a str,
    suffix: &'a str,
}

/// A URL under a disallowed directory for which the Allow wins.
struct Exposure<'a> {
    disallow: &'a Rule,
    witness: Witness,
}

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    let mut reported_ids = FxHashSet::default();
    for policy in analysis.iter_major_policies() {
        let rules = policy.get_matcher().get_rules();
        let mut allows = rules.iter().filter_map(WildcardAllow::from_rule).peekable();
        if allows.peek().is_none() {
            continue;
        }
        let mut directories: Vec<&Rule> = rules
            .iter()
            .filter(|rule| is_directory_disallow(rule))
            .collect();
        directories.sort_by_cached_key(|rule| {
            let path = rule.pattern.as_str();
            (!is_private_directory(path), !is_data_path(path), path.len())
        });
        directories.truncate(MAX_DIRECTORIES_CHECKED);
        for allow in allows {
            if !analysis.reported_lines.contains(&allow.rule.line)
                && !reported_ids.contains(&allow.rule.id)
                && let Some(finding) = check_script_prefix(analysis, policy, &allow, &directories)
                    .or_else(|| check_private_directories(analysis, policy, &allow, &directories))
            {
                reported_ids.insert(allow.rule.id);
                findings.push(finding);
            }
        }
    }
    Ok(findings)
}

fn is_directory_disallow(rule: &Rule) -> bool {
    rule.verdict == Verdict::Disallowed
        && !rule.pattern.is_anchored()
        && !rule.pattern.matches_everything()
        && !rule.pattern.as_str().contains(['?', '=', '&', '.'])
}

impl<'a> WildcardAllow<'a> {
    fn from_rule(rule: &'a Rule) -> Option<Self> {
        if rule.verdict != Verdict::Allowed || rule.pattern.matches_everything() {
            return None;
        }
        let (prefix, suffix) = str::from_utf8(rule.pattern.get_core())
            .ok()?
            .split_once('*')?;
        Some(Self {
            rule,
            prefix,
            suffix: suffix.trim_start_matches('*'),
        })
    }

    /// Whether the pattern ends in an asset type, followed by `$` or by the `?` that starts a query.
    fn is_anchored_asset_type(&self) -> bool {
        match self.suffix.strip_suffix('?') {
            Some(path) => has_asset_extension(path),
            None => self.rule.pattern.is_anchored() && has_asset_extension(self.suffix),
        }
    }

    /// Whether a URL with the suffix plausibly exists under `disallow`. Any URL accepts a query, and any directory can
    /// contain a file type or a subdirectory. A longer path or part of a name identifies URLs elsewhere on the site.
    fn is_plausible_under(&self, disallow: &Rule) -> bool {
        let path = self.suffix.split(['?', '&']).next().unwrap_or_default();
        match path.strip_prefix('/') {
            Some(rest) => {
                let is_subdirectory = rest
                    .find('/')
                    .is_some_and(|offset| offset + 1 == rest.len());
                rest.is_empty() || (is_subdirectory && disallow.pattern.get_core().ends_with(b"/"))
            }
            None => path.is_empty() || path.starts_with('.') || path.contains('='),
        }
    }

    /// Tests a URL under the directory of `disallow` that ends in the suffix and `continuation`.
    fn find_exposure<'r>(
        &self,
        policy: &Policy,
        disallow: &'r Rule,
        continuation: &str,
    ) -> Option<Exposure<'r>> {
        let directory = String::from_utf8_lossy(disallow.pattern.get_core()).replace('*', "page");
        let directory = format!("/{}", directory.trim_start_matches('/'));
        // An Allow that starts with the directory is an intentional exception.
        if directory.len() <= self.prefix.len() || !directory.starts_with(self.prefix) {
            return None;
        }
        let suffix = self.suffix.replace("?*", "?").replace('*', "page");
        let separator = match suffix.bytes().next()? {
            b'?' => "",
            b'/' if directory.ends_with('/') => "page",
            b'/' => "",
            b'&' => "?other=1",
            _ if suffix.contains('=') && !suffix.contains('?') => "?",
            _ if directory.ends_with('/') => "page",
            _ => "/page",
        };
        let path = format!("{directory}{separator}{suffix}{continuation}").into_bytes();
        policy
            .get_matcher()
            .find_winner(&path)
            .filter(|winner| winner.id == self.rule.id)?;
        let runner_up =
            policy
                .get_matcher()
                .find_winner_excluding(&path, Some(self.rule), &mut 0)?;
        // Another wildcard Allow has its own finding, but a literal one is an intentional exception.
        if runner_up.verdict == Verdict::Allowed && WildcardAllow::from_rule(runner_up).is_none() {
            return None;
        }
        let witness = Witness::from_path(path)?;
        Some(Exposure { disallow, witness })
    }

    /// Returns the patterns for the URLs of this Allow under the directory of `disallow`.
    fn format_overriding_patterns(&self, disallow: &Rule) -> Vec<String> {
        let directory = String::from_utf8_lossy(disallow.pattern.get_core());
        let anchor = if self.rule.pattern.is_anchored() {
            "$"
        } else {
            ""
        };
        let mut patterns = vec![format!("{directory}*{}{anchor}", self.suffix)];
        if let Some(rest) = self
            .suffix
            .strip_prefix('/')
            .filter(|_| directory.ends_with('/'))
        {
            patterns.push(format!("{directory}{rest}{anchor}"));
        }
        patterns
    }

    /// Attaches a fix that ends the pattern at the end of the path.
    fn attach_anchor_fix(&self, analysis: &Analysis<'_>, finding: Finding) -> Finding {
        let core = String::from_utf8_lossy(self.rule.pattern.get_core());
        let lines = [format!("Allow: {core}$"), format!("Allow: {core}?")];
        finding
            .with_advice("end the pattern with `$`")
            .with_line_replacement(analysis.robots, &lines)
            .with_max_applicability(Applicability::DisplayOnly)
    }
}

/// `Allow: /*.js` is a prefix match, so it also allows `.json` and `.jsp` files.
fn check_script_prefix(
    analysis: &Analysis<'_>,
    policy: &Policy,
    allow: &WildcardAllow<'_>,
    directories: &[&Rule],
) -> Option<Finding> {
    if allow.rule.pattern.is_anchored() || !allow.suffix.ends_with(".js") {
        return None;
    }
    let Exposure { disallow, witness } = directories
        .iter()
        .find_map(|disallow| allow.find_exposure(policy, disallow, "on"))?;
    let message = format!(
        "`.js` is a prefix of `.json` and `.jsp`, so this rule allows such files under `{}` (line {})",
        format_excerpt(disallow.to_bytes()),
        disallow.line
    );
    let finding = LINT.build_warning(analysis.get_rule_line(allow.rule), message);
    let crawler = analysis.get_representative_crawler(policy);
    let finding = allow.attach_anchor_fix(analysis, finding).with_evidence(
        Some(witness),
        crawler,
        Verdict::Allowed,
    );
    let directory = disallow.pattern.as_str();
    let is_significant = allow.is_plausible_under(disallow)
        && (is_private_directory(directory) || is_data_path(directory));
    Some(if is_significant {
        finding
    } else {
        finding.mark_harmless("the directory name suggests no such files")
    })
}

fn check_private_directories(
    analysis: &Analysis<'_>,
    policy: &Policy,
    allow: &WildcardAllow<'_>,
    directories: &[&Rule],
) -> Option<Finding> {
    // `Allow: /*/admin-ajax.php` is written for the private directory.
    if allow.is_anchored_asset_type() || is_private_path(allow.suffix) {
        return None;
    }
    let mut exposures: Vec<Exposure<'_>> = Vec::new();
    for disallow in directories
        .iter()
        .take_while(|disallow| is_private_directory(disallow.pattern.as_str()))
    {
        let directory = disallow.pattern.get_core();
        // The fix for a directory also covers its subdirectories.
        if !exposures
            .iter()
            .any(|exposure| directory.starts_with(exposure.disallow.pattern.get_core()))
        {
            exposures.extend(allow.find_exposure(policy, disallow, ""));
        }
    }
    exposures.sort_by_key(|exposure| !allow.is_plausible_under(exposure.disallow));
    let Exposure { disallow, witness } = exposures.first()?;
    let message = format!(
        "this rule outranks `{}` (line {}), so it allows URLs in that private directory",
        format_excerpt(disallow.to_bytes()),
        disallow.line
    );
    let finding = LINT
        .build_warning(analysis.get_rule_line(allow.rule), message)
        .with_advice("start the Allow with the public directory that it is for")
        .with_evidence(
            Some(witness.clone()),
            analysis.get_representative_crawler(policy),
            Verdict::Allowed,
        );
    if !allow.is_plausible_under(disallow) {
        return Some(finding.mark_harmless("such URLs are unlikely to exist there"));
    }
    if has_asset_extension(allow.suffix) {
        return Some(allow.attach_anchor_fix(analysis, finding));
    }
    let patterns: Vec<String> = exposures
        .iter()
        .flat_map(|exposure| allow.format_overriding_patterns(exposure.disallow))
        .collect();
    Some(if patterns.len() > MAX_SUGGESTED_LINES {
        finding
    } else {
        finding
            .with_added_rules(analysis.robots, Verdict::Disallowed, &patterns)
            .restrict_fix_to_winner(allow.rule, Verdict::Disallowed)
    })
}
