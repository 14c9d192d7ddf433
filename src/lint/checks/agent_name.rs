//! User-agent values that crawlers do not parse as the intended name.

use rustc_hash::FxHashSet;

use super::declaration::{LineView, Lint, has_copied_blocklist};
use crate::crawlers::header::{find_named_crawlers, is_browser_token, is_header};
use crate::crawlers::table;
use crate::crawlers::table::{CrawlerInfo, Purpose};
use crate::escape::format_excerpt;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::severity::MAJOR_CRAWLERS;
use crate::robots::Verdict;
use crate::robots::group::{
    Agent, Group, WILDCARD, is_misspelled_policy_token, is_name_byte, parse_product_token,
};
use crate::robots::parse::LineKind;

pub static LINT: Lint = Lint::new(
    "agent-name",
    "A User-agent line does not match the intended crawler",
)
.with_line_check(check_line);

const QUOTES: [char; 7] = ['"', '\'', '“', '”', '‘', '’', '`'];

const SHORT_NAME_BYTES: usize = 8;

pub(super) fn strip_quotes(value: &str) -> &str {
    value.trim_matches(QUOTES)
}

/// Conservative check that this lint finds no error in the User-agent `value`: it is one name, or an
/// unknown name with a version or more words, as in a copied blocklist.
pub fn is_plain_agent_value(value: &[u8]) -> bool {
    let name = parse_product_token(value);
    let rest = &value[name.len()..];
    if name.is_empty() || rest.is_empty() {
        return !name.is_empty() || value == WILDCARD.as_bytes();
    }
    rest.iter()
        .all(|&byte| is_name_byte(byte) || b" ./".contains(&byte))
        && find_by_name_without_version(name).is_none()
        && !(rest[0] == b'/' && is_browser_token(name))
}

fn find_by_name_without_version(name: &str) -> Option<&'static CrawlerInfo> {
    table::find_by_name(name)
        .or_else(|| table::find_by_name(name.trim_end_matches(|c: char| c.is_ascii_digit())))
}

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    if view.line.kind != LineKind::UserAgent
        || view.value == WILDCARD.as_bytes()
        || is_misspelled_policy_token(view.value)
    {
        return None;
    }
    let value = String::from_utf8_lossy(view.value);
    let name = Agent::new(view.line.number, view.value).name;
    let finding = if value.is_empty() {
        LINT.build_error(view.line, "this line names no crawler")
            .with_advice("write the name of the crawler that the group is for")
            .with_affected_names(&[WILDCARD])
    } else if let Some(finding) = check_name_list(view, &value, &name) {
        finding
    } else if is_header(&value) && name != WILDCARD && table::find_by_name(&name).is_none() {
        check_header_value(view, &value, &name)?
    } else if name.is_empty() {
        report_missing_name(view, &value)
    } else {
        check_name_typo(view, &value, &name).or_else(|| check_trailing_word(view, &value, &name))?
    };
    let is_minor = finding.is_minor || has_no_impact(view, &name);
    let mut finding = finding
        .with_span(&view.line.value)
        .with_minor_flag(is_minor);
    if finding.fix.is_none() || !would_drop_wildcard_rules(view) {
        return Some(finding);
    }
    let caveat =
        "and check that the group has the `*` rules, which a crawler with its own group ignores";
    finding.fallback_advice = format!("correct the name, {caveat}");
    let advice = format!("{}, {caveat}", finding.advice);
    Some(
        finding
            .with_advice(advice)
            .with_max_applicability(Applicability::DisplayOnly),
    )
}

fn has_no_impact(view: &LineView<'_>, name: &str) -> bool {
    let Some(group) = view.robots.groups.find_enclosing_group(view.line.number) else {
        return false;
    };
    // A group that only allows a browser's header was pasted from a tool's instructions.
    let rules = &view.robots.rules[group.rules.clone()];
    let is_pasted = is_browser_token(name)
        && rules
            .iter()
            .all(|rule| rule.verdict == Verdict::Allowed || rule.get_value().is_empty());
    let is_redundant = view.value.is_empty() && group.agents.len() > 1;
    is_pasted
        || is_redundant
        || has_exact_line(view, group, WILDCARD)
        || is_duplicate_name(view, group, name)
}

/// `bingbot Mobile` next to `bingbot` targets no additional crawler, unlike a list that starts with
/// that name.
fn is_duplicate_name(view: &LineView<'_>, group: &Group, name: &str) -> bool {
    !view.value.iter().any(|byte| b",;|".contains(byte)) && has_exact_line(view, group, name)
}

/// Whether the first line of `group` for `name` is a different line whose value is exactly `name`.
fn has_exact_line(view: &LineView<'_>, group: &Group, name: &str) -> bool {
    let selection = view.robots.groups.select_by_name(name).unwrap_or_default();
    let lines = selection.get_agent_lines();
    let first = lines.get(lines.partition_point(|&line| line < group.agents[0].line));
    first.is_some_and(|&line| {
        line != view.line.number
            && line <= group.get_last_agent().line
            && view
                .robots
                .get_value(line)
                .eq_ignore_ascii_case(name.as_bytes())
    })
}

/// Whether a crawler moved into this group may gain URLs that `*` disallows, without a site-wide
/// rule that says so.
fn would_drop_wildcard_rules(view: &LineView<'_>) -> bool {
    let robots = view.robots;
    let Some(group) = robots.groups.find_enclosing_group(view.line.number) else {
        return false;
    };
    let is_site_wide = robots.rules[group.rules.clone()]
        .iter()
        .any(|rule| rule.get_value().is_empty() || rule.pattern.matches_everything());
    !is_site_wide
        && robots
            .iter_group_rules(robots.groups.select_wildcard().get_groups())
            .any(|rule| rule.verdict == Verdict::Disallowed && rule.pattern.is_matchable())
}

/// Whether the file has a copied blocklist and no `intended` name belongs to a crawler set. Such
/// findings are minor.
fn is_blocklist_noise(view: &LineView<'_>, intended: &[&str]) -> bool {
    let is_significant = intended.iter().any(|name| {
        *name == WILDCARD
            || table::find_by_name(parse_product_token(name.as_bytes()))
                .is_some_and(CrawlerInfo::is_set_member)
    });
    !is_significant && has_copied_blocklist(view.robots)
}

fn check_name_list(view: &LineView<'_>, value: &str, name: &str) -> Option<Finding> {
    let mut names: Vec<&str> = value
        .split([',', ';', '|'])
        .map(|item| strip_quotes(item.trim()))
        .filter(|item| !item.is_empty())
        .collect();
    // `SISTRIX Optimizer` is one crawler, though each word is a name too.
    let operators: FxHashSet<_> = value
        .split_whitespace()
        .filter_map(|word| table::find_by_name(word)?.operator)
        .collect();
    let is_one_name = operators.len() == 1
        && operators
            .iter()
            .any(|operator| operator.eq_ignore_ascii_case(name));
    if names.len() == 1
        && !is_one_name
        && value.contains(' ')
        && value
            .split_whitespace()
            .all(|word| table::find_by_name(word).is_some_and(CrawlerInfo::is_active))
    {
        names = value.split_whitespace().collect();
    }
    if value.contains('(')
        || !names
            .iter()
            .skip(1)
            .any(|next| parse_product_token(next.as_bytes()).len() > 1)
    {
        return None;
    }
    let matched_names = if name.is_empty() {
        "none of them".to_owned()
    } else {
        format!("only `{}`", format_excerpt(name))
    };
    let finding = LINT
        .build_error(
            view.line,
            format!("a User-agent line takes one name, so this list matches {matched_names}"),
        )
        .with_affected_names(&names);
    Some(
        view.attach_value_fix(finding, &names)
            .with_minor_flag(is_blocklist_noise(view, &names)),
    )
}

fn check_header_value(view: &LineView<'_>, value: &str, name: &str) -> Option<Finding> {
    let message = format!(
        "this is text of a User-Agent header, but crawlers compare only its first word, `{}`",
        format_excerpt(name)
    );
    // A second URL indicates another bot that spoofs the embedded crawler's header.
    let is_spoofed = value.matches("://").count() > 1;
    match find_named_crawlers(value, &[])
        .first()
        .filter(|_| !is_spoofed)
    {
        Some(embedded_crawler)
            if (is_browser_token(name) || name.is_empty())
                && view
                    .robots
                    .groups
                    .select_by_name(&embedded_crawler.name)
                    .is_none() =>
        {
            Some(
                view.attach_value_fix(
                    LINT.build_error(view.line, message)
                        .with_affected_names(&[&embedded_crawler.name]),
                    &[&embedded_crawler.name],
                )
                .with_minor_flag(is_blocklist_noise(view, &[&embedded_crawler.name])),
            )
        }
        None if is_browser_token(name) || name.is_empty() => Some(
            LINT.build_warning(view.line, message)
                .with_affected_names(&[name])
                .with_advice("write only the crawler's product token")
                .with_minor_flag(is_blocklist_noise(view, &[])),
        ),
        _ => None,
    }
}

fn report_missing_name(view: &LineView<'_>, value: &str) -> Finding {
    let message = format!(
        "`{}` matches no crawler: a name starts with a letter, and `*` counts only alone",
        format_excerpt(value)
    );
    let intended = strip_quotes(value).trim();
    let finding = LINT
        .build_error(view.line, message)
        .with_affected_names(&infer_intended_names(intended));
    if intended == WILDCARD || !parse_product_token(intended.as_bytes()).is_empty() {
        view.attach_value_fix(finding, &[intended])
            .with_minor_flag(is_blocklist_noise(view, &[intended]))
    } else {
        finding
            .with_advice("write the whole name of each crawler that the group is for")
            .with_minor_flag(is_blocklist_noise(view, &[intended.trim_matches('*')]))
    }
}

/// Returns the names that `value` evidently means. `*bot` means each name that contains `bot`.
fn infer_intended_names(value: &str) -> Vec<&str> {
    let fragment = value.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    if !value.contains('*') {
        return vec![fragment];
    }
    let fragment = fragment.to_ascii_lowercase();
    let names = MAJOR_CRAWLERS.iter().map(|crawler| &*crawler.name);
    names
        .filter(|name| name.to_ascii_lowercase().contains(&fragment))
        .collect()
}

fn check_name_typo(view: &LineView<'_>, value: &str, name: &str) -> Option<Finding> {
    let info = find_by_name_without_version(name);
    let intended = if name == value {
        None
    } else {
        table::find_typo_correction(value)
    };
    let intended =
        intended.or_else(|| info.is_none().then(|| table::find_typo_correction(name))?)?;
    // A name close to a minor crawler's is equally likely to be another bot's: Roverbot is not
    // rogerbot.
    if info.is_none()
        && !intended.purpose.is_ai()
        && intended.purpose != Purpose::Search
        && intended.name.len() <= SHORT_NAME_BYTES
    {
        return None;
    }
    // `Yandex Bot` is read as Yandex, which YandexBot obeys.
    let is_matched = intended.name.eq_ignore_ascii_case(name)
        || (intended.fallback == Some("Yandex") && name.eq_ignore_ascii_case("Yandex"));
    let finding = match info.filter(|info| info.is_active()) {
        _ if is_matched => return None,
        Some(info) => LINT.build_error(
            view.line,
            format!(
                "a name ends at the first space, so this group is {}'s and not {}'s",
                info.name, intended.name
            ),
        ),
        None if view.robots.groups.select_by_name(intended.name).is_some() => return None,
        None => LINT.build_warning(
            view.line,
            format!(
                "{} matches only its exact name, so it ignores a group for `{}`",
                intended.name,
                format_excerpt(value)
            ),
        ),
    };
    // A short name may belong to another crawler.
    let applicability = if intended.name.len() < SHORT_NAME_BYTES && !intended.purpose.is_ai() {
        Applicability::DisplayOnly
    } else {
        Applicability::Safe
    };
    Some(
        view.attach_value_fix(
            finding.with_affected_names(&[name, intended.name]),
            &[intended.name],
        )
        .with_max_applicability(applicability)
        .with_minor_flag(
            !intended.purpose.is_ai()
                && intended.purpose != Purpose::Search
                && has_copied_blocklist(view.robots),
        ),
    )
}

/// A version after a name is harmless, but an additional word was intended to change which crawlers
/// match.
fn check_trailing_word(view: &LineView<'_>, value: &str, name: &str) -> Option<Finding> {
    let info = table::find_by_name(name);
    let is_whole_name = info.is_some_and(|info| info.is_set_member() && info.spelling == info.name)
        || name == WILDCARD;
    if !is_whole_name
        || !value[name.len()..].starts_with(' ')
        || !value[name.len()..].trim().starts_with(char::is_alphabetic)
    {
        return None;
    }
    let message = format!(
        "a name ends at the first space, so `{}` is read as `{name}`",
        format_excerpt(value)
    );
    let is_search = name == WILDCARD || info.is_some_and(|info| info.purpose == Purpose::Search);
    let finding = LINT
        .build_warning(view.line, message)
        .with_affected_names(&[name])
        .with_advice("write one exact name on each User-agent line");
    Some(finding.mark_crawler_dependent().with_minor_flag(!is_search))
}
