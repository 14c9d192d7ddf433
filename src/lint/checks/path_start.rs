//! Rules whose pattern starts with neither `/` nor `*`, and so matches no path.

use super::agent_name::strip_quotes;
use super::declaration::{LineView, Lint, normalize_host};
use super::path_syntax::resembles_regex;
use crate::escape::format_excerpt;
use crate::lint::finding::Finding;
use crate::lint::fix::{Applicability, Fix};
use crate::robots::Pattern;
use crate::robots::url::split::split_url;

pub static LINT: Lint =
    Lint::new("path-start", "A rule can never match").with_line_check(check_line);

/// Host name suffixes that are not also file extensions.
const TOP_LEVEL_DOMAINS: [&str; 5] = [".com", ".org", ".net", ".edu", ".gov"];

struct InferredPattern<'a> {
    /// Why the value cannot match.
    cause: &'static str,
    /// The host that the value starts with.
    host: Option<&'a str>,
    pattern: String,
    is_ambiguous: bool,
}

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    view.rule
        .filter(|rule| !matches!(rule.get_value().first(), None | Some(b'/' | b'*')))?;
    let value = str::from_utf8(view.value).ok()?;
    let InferredPattern {
        cause,
        host,
        pattern,
        is_ambiguous,
    } = infer_pattern(value);
    let finding = LINT
        .build_error(
            view.line,
            format!("this rule never matches, because {cause}"),
        )
        .with_span(&view.line.value);
    if view.has_sibling_rule(&pattern) {
        let advice = format!(
            "delete it, since the group has the same rule for `{}`",
            format_excerpt(&pattern)
        );
        return Some(
            finding
                .mark_harmless("another rule has the intended pattern")
                .with_fix(advice, Fix::delete_rule(view.robots, view.line)),
        );
    }
    // An inferred pattern must not disallow the whole site.
    if Pattern::new(pattern.as_bytes()).matches_everything() && strip_quotes(value) != pattern {
        return Some(
            finding
                .with_advice("delete the rule; each host is governed only by its own robots.txt"),
        );
    }
    if let Some(host) = host.filter(|host| !is_own_host(view, host)) {
        return Some(finding.with_advice(format!(
            "put the rule, with the path `{}`, in the robots.txt that {} serves",
            format_excerpt(&pattern),
            format_excerpt(host)
        )));
    }
    let is_host_uncertain =
        host.is_some() && (view.get_own_hosts().is_empty() || view.has_multiple_hosts());
    let is_guess = is_ambiguous || resembles_regex(value) || is_host_uncertain;
    Some(
        view.attach_value_fix(finding, &[pattern])
            .with_max_applicability(if is_guess {
                Applicability::DisplayOnly
            } else {
                Applicability::Safe
            }),
    )
}

/// If the file has no known host, the advice assumes that it belongs to the main site rather than a subdomain.
fn is_own_host(view: &LineView<'_>, host: &str) -> bool {
    let own_hosts = view.get_own_hosts();
    if own_hosts.is_empty() {
        host.starts_with("www.") || host.split('.').count() <= 2
    } else {
        own_hosts.contains(&normalize_host(host))
    }
}

/// Returns the host that the rule `value` starts with.
pub(super) fn find_host(value: &str) -> Option<&str> {
    infer_pattern(value)
        .host
        .filter(|_| !value.starts_with(['/', '*']))
}

fn infer_pattern(value: &str) -> InferredPattern<'_> {
    let unquoted = strip_quotes(value);
    let origin_length = split_url(unquoted.as_bytes()).map_or(0, |parts| parts.origin.len());
    let mut host = None;
    let (cause, path) = if origin_length > 0 {
        host = unquoted[..origin_length].rsplit('/').next();
        (
            "it is a complete URL and only the path is compared",
            &unquoted[origin_length..],
        )
    } else if let Some(path) = strip_host(unquoted) {
        host = unquoted.strip_suffix(path);
        ("it starts with a host and only the path is compared", path)
    } else if unquoted.len() < value.len() && !value.starts_with(unquoted) {
        ("the quotes are read as part of the path", unquoted)
    } else {
        (
            "every path starts with `/`",
            value
                .trim_start_matches(['^', ':', ' ', '\\'])
                .trim_start_matches("./")
                .trim_start_matches("../"),
        )
    };
    // A query, parameter or extension is intended to match at any offset.
    let is_infix = path.starts_with(['?', '&'])
        || (!path.contains('/') && (path.starts_with('.') || path.contains('=')));
    let start = if path.starts_with(['/', '*']) {
        ""
    } else if is_infix {
        "/*"
    } else {
        "/"
    };
    let is_keyword = ["all", "none", "nothing", "everything", "yes", "no"]
        .contains(&path.to_ascii_lowercase().as_str());
    InferredPattern {
        cause,
        host,
        pattern: format!("{start}{path}"),
        // `/ne` would also disallow `/newsroom`.
        is_ambiguous: is_infix
            || is_keyword
            || path.contains(' ')
            || (path.len() < 3 && !path.contains('/')),
    }
}

fn strip_host(text: &str) -> Option<&str> {
    let (host, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let has_labels = host.split('.').count() > 2 && host.split('.').all(|label| !label.is_empty());
    let has_top_level_domain = TOP_LEVEL_DOMAINS
        .iter()
        .any(|domain| host.ends_with(domain));
    (host.starts_with("www.") || (has_labels && (has_top_level_domain || !path.is_empty())))
        .then_some(path)
}
