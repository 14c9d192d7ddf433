//! Patterns that crawlers interpret differently from what the author expects.

use percent_encoding::percent_encode_byte;

use super::declaration::{LineView, Lint};
use crate::escape::format_excerpt;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::robots::Pattern;
use crate::robots::url::normalize::{
    decode_leading_escape, is_never_sent_raw, is_raw_only_in_query,
};
use crate::robots::url::split::UrlParts;

pub static LINT: Lint = Lint::new("path-syntax", "A pattern does not match the intended URLs")
    .with_line_check(check_line);

/// Each is common in regular expressions and rare in URLs.
const REGEX_FRAGMENTS: [&str; 12] = [
    "[0-9", "[a-z", "[A-Z", "[^", "\\d", "\\w", "\\.", "\\?", "(.", "/.+", "/.*", "/^",
];

/// These bytes occur in a URL when HTML or template text is misparsed as a link.
const MARKUP_BYTES: &[u8] = b"\"<>{}";

/// Line breaks in HTML and PowerShell.
const LINE_BREAK_SUFFIXES: [&str; 5] = ["<br>", "<br/>", "<br />", "</p>", "`n"];

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    view.rule.filter(|rule| !rule.get_value().is_empty())?;
    if let Some(finding) = check_hash_truncation(view) {
        return Some(finding);
    }
    // Fast path: most rules contain nothing that the checks below detect.
    if has_only_common_syntax(view.value) {
        return None;
    }
    let value = str::from_utf8(view.value).ok()?;
    let checks = [
        check_line_break_suffix,
        check_multiple_paths,
        check_regex_syntax,
        check_stray_space,
        check_placeholder,
        check_unencoded_character,
        check_escaped_unreserved,
        check_misplaced_dollar,
    ];
    let finding = checks.iter().find_map(|check| check(view, value))?;
    Some(if resembles_regex(value) {
        finding.with_max_applicability(Applicability::DisplayOnly)
    } else {
        finding
    })
}

/// Whether `value` may be a regular expression, whose intent no automatic fix can infer.
pub(super) fn resembles_regex(value: &str) -> bool {
    // In a query, `|` separates values.
    let path = value.split(['?', '=']).next().unwrap_or_default();
    let has_alternation = path
        .split_once('|')
        .is_some_and(|(_, rest)| rest.contains(char::is_alphanumeric));
    has_alternation
        || value.contains(['^', '\\'])
        || [".*", ".+", "]+", "]*", ")?", ")+"]
            .iter()
            .chain(&REGEX_FRAGMENTS)
            .any(|fragment| value.contains(fragment))
}

fn has_only_common_syntax(value: &[u8]) -> bool {
    let unanchored = value.strip_suffix(b"$").unwrap_or(value);
    let is_common = |byte: &u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'/' | b'_' | b'?' | b'=' | b'&' | b'.' | b'*');
    unanchored.iter().all(is_common) && !unanchored.windows(2).any(|pair| pair == b".*")
}

fn build_value_warning(view: &LineView<'_>, message: impl Into<String>) -> Finding {
    LINT.build_warning(view.line, message)
        .with_span(&view.line.value)
}

fn check_hash_truncation(view: &LineView<'_>) -> Option<Finding> {
    let span = view.line.value.end..view.line.span.end;
    let comment = view.robots.get_bytes(&span);
    if !matches!(comment, [b'#', next, ..] if !b" \t#".contains(next)) {
        return None;
    }
    let message = format!(
        "`#` starts a comment, so crawlers read this rule as `{}`",
        format_excerpt(view.content)
    );
    let advice = "crawlers never request a fragment, so delete the rule unless the shortened pattern is intended; put a space before a real comment";
    let finding = LINT
        .build_warning(view.line, message)
        .with_span(&span)
        .with_advice(advice);
    // `/search#q=` targets every view of one page, and a rule for that page is the closest
    // equivalent.
    let is_for_all_views = comment.iter().any(|byte| b"*=".contains(byte));
    Some(finding.with_minor_flag(is_for_all_views && !view.rule?.pattern.matches_path(b"/")))
}

/// Offers no fix that encodes the suffix, because the rule would still match no page.
fn check_line_break_suffix(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let value = value.to_ascii_lowercase();
    let path = LINE_BREAK_SUFFIXES
        .iter()
        .find_map(|suffix| value.strip_suffix(suffix))?;
    // `/*<br>` intentionally disallows URLs from broken links.
    (!path.ends_with('*')).then(|| {
        let suffix = format_excerpt(&view.value[path.len()..]);
        build_value_warning(
            view,
            format!("crawlers read `{suffix}` as part of the path, not as a line break"),
        )
        .with_advice(format!("delete `{suffix}`"))
    })
}

fn check_multiple_paths(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let mut paths = Vec::new();
    let mut rest = value;
    while let Some(offset) = (UrlParts {
        origin: b"",
        rest: rest.as_bytes(),
    })
    .find_second_url()
    .filter(|&offset| rest[offset..].starts_with('/'))
    {
        paths.push(rest[..offset].trim_end_matches([' ', '\t', ',', ';']));
        rest = &rest[offset..];
    }
    paths.push(rest);
    let is_comma_list = paths.len() == 1 && value.contains(",/") && !value.contains(['?', '*']);
    if is_comma_list {
        paths = value.split(',').collect();
    }
    // In `/a /` and `/ /a`, the space is more likely a typo than a separator before a site-wide
    // path.
    if paths.len() == 1
        || paths
            .iter()
            .any(|path| !path.starts_with(['/', '*']) || path.len() == 1)
    {
        return None;
    }
    let finding = build_value_warning(
        view,
        "a rule takes one path, so crawlers read the entire value as one pattern",
    );
    // In `/old to /new`, the words between the paths are a comment.
    if paths.iter().any(|path| path.contains(' ')) {
        return Some(
            finding
                .with_advice("write a separate rule for each intended path")
                .mark_crawler_dependent(),
        );
    }
    let finding = view.attach_value_fix(finding, &paths);
    Some(if is_comma_list {
        finding.with_max_applicability(Applicability::DisplayOnly)
    } else {
        finding.mark_crawler_dependent()
    })
}

fn check_regex_syntax(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let has_alternation = value.split('(').skip(1).any(|group| {
        group
            .split_once(')')
            .is_some_and(|(inside, _)| inside.contains('|'))
    });
    // These patterns intentionally disallow dotfiles.
    let is_dot_files = matches!(value, "/.*" | "/*/.*" | "*/.*");
    (has_alternation || (!is_dot_files && REGEX_FRAGMENTS.iter().any(|fragment| value.contains(fragment)))).then(|| {
        build_value_warning(view, "this looks like a regular expression, but all except `*` and a final `$` is matched literally")
            .with_advice("use `*` for any text, and one rule for each alternative")
    })
}

/// A space next to a `*`, a `/` or the final `$` is a typo. Any other space is part of a name.
fn check_stray_space(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let words: Vec<&str> = value.split_whitespace().collect();
    let are_all_stray = words
        .windows(2)
        .all(|pair| pair[0].ends_with(['/', '*']) || pair[1].starts_with(['/', '*', '$']));
    let intended = words.concat();
    // `/* */` is intended for URLs that contain a space.
    if words.len() == 1
        || !are_all_stray
        || value.contains("* *")
        || Pattern::new(intended.as_bytes()).matches_everything()
    {
        return None;
    }
    Some(
        view.attach_value_fix(
            build_value_warning(
                view,
                "no URL contains a raw space, so this rule never matches",
            ),
            &[intended],
        )
        .mark_crawler_dependent(),
    )
}

/// Offers no fix, because encoding the braces of `/{locale}/cart` would not match any page either.
fn check_placeholder(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let (before, after) = value.split_once('{')?;
    let encoded_value = value.replace('{', "%7B").replace('}', "%7D");
    if before.contains(['*', '?']) || !after.contains('}') || view.has_sibling_rule(&encoded_value)
    {
        return None;
    }
    let finding = build_value_warning(
        view,
        "braces are not a placeholder in a rule, and paths encode them as %7B and %7D, so this rule never matches",
    );
    let advice = "write the real path, with `*` for any text, or %7B and %7D for real braces";
    Some(finding.with_advice(advice).mark_crawler_dependent())
}

fn check_unencoded_character(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let byte = value
        .bytes()
        .find(|&byte| is_never_sent_raw(byte) || is_raw_only_in_query(byte))?;
    let encodings = Pattern::expand_encodings(view.value);
    let encoded = &encodings[0];
    let encoded_value: String = value
        .chars()
        .map(|c| match u8::try_from(c) {
            Ok(byte) if is_never_sent_raw(byte) || is_raw_only_in_query(byte) => {
                percent_encode_byte(byte).to_owned()
            }
            _ => c.to_string(),
        })
        .collect();
    // `*a` and `/*a` match the same URLs.
    let alternate_prefix_value = encoded_value
        .strip_prefix("/*")
        .map_or_else(|| format!("/{encoded_value}"), |rest| format!("*{rest}"));
    if view.has_sibling_rule(&encoded_value)
        || view.has_sibling_rule(encoded.as_str())
        || view.has_sibling_rule(&alternate_prefix_value)
    {
        return None;
    }
    let character_name = if byte.is_ascii_graphic() {
        format!("`{}`", char::from(byte))
    } else {
        "white space".to_owned()
    };
    let can_match = encodings
        .iter()
        .skip(1)
        .any(|encoding| Some(encoding) == view.rule.map(|rule| &rule.pattern));
    let finding = if can_match {
        let message = format!(
            "this rule matches {character_name} only raw in a query, and not the URLs that encode it as %{byte:02X}"
        );
        build_value_warning(view, message)
            .with_added_rules(view.robots, view.rule?.verdict, &[encoded_value])
            .with_max_applicability(Applicability::Unsafe)
    } else {
        let message =
            format!("URLs encode {character_name} as %{byte:02X} here, so this rule never matches");
        view.attach_value_fix(build_value_warning(view, message), &[encoded_value])
            .mark_crawler_dependent()
    };
    Some(if MARKUP_BYTES.contains(&byte) {
        finding.mark_harmless("such URLs come from broken links")
    } else if can_match {
        finding.mark_harmless("it matches the URL as written")
    } else {
        finding
    })
}

/// RFC 9309 treats `%7E` as `~`, so the prover cannot detect what this fix changes for Google. It
/// is therefore never marked safe.
fn check_escaped_unreserved(view: &LineView<'_>, value: &str) -> Option<Finding> {
    let mut parts = value.contains('%').then(|| value.split('%'))?;
    let mut decoded = parts.next()?.to_owned();
    for part in parts {
        match decode_leading_escape(format!("%{part}").as_bytes())
            .filter(|&byte| byte.is_ascii_alphanumeric() || byte == b'~')
        {
            Some(byte) => decoded += &format!("{}{}", char::from(byte), &part[2..]),
            None => decoded += &format!("%{part}"),
        }
    }
    let is_same_rule =
        Some(&Pattern::new(decoded.as_bytes())) == view.rule.map(|rule| &rule.pattern);
    if decoded == value || !is_same_rule || view.has_sibling_rule(&decoded) {
        return None;
    }
    let finding = build_value_warning(
        view,
        "Google does not decode an escaped letter, digit or `~` in a rule, so it does not match this rule to the intended URLs",
    );
    Some(
        view.attach_value_fix(finding, &[decoded])
            .with_max_applicability(Applicability::Unsafe)
            .mark_crawler_dependent(),
    )
}

fn check_misplaced_dollar(view: &LineView<'_>, value: &str) -> Option<Finding> {
    // `/$metadata` and `/$FILE/` are real paths, and `/$(` is script text misparsed as a link.
    let (offset, _) = value.match_indices('$').find(|&(offset, _)| {
        let starts_name = value[..offset].ends_with(['/', '?', '&', '*', '='])
            && value[offset + 1..].starts_with(|c: char| c.is_alphabetic() || c == '%' || c == '(');
        offset + 1 < value.len() && !starts_name
    })?;
    let (head, tail) = value.split_at(offset + 1);
    let (body, anchor) = value
        .strip_suffix('$')
        .map_or((value, ""), |body| (body, "$"));
    let encoded_value = format!("{}{anchor}", body.replace('$', "%24"));
    if view.has_sibling_rule(&encoded_value) {
        return None;
    }
    let start = view.line.value.start + offset;
    let finding = LINT
        .build_warning(
            view.line,
            "`$` is an anchor only at the end of a rule; here it matches a dollar sign",
        )
        .with_span(&(start..start + 1));
    // As an anchor, `*$` would match every URL of its prefix, so the dollar sign is literal.
    let is_literal = head.ends_with("*$");
    let is_anchor = !is_literal
        && tail.trim_matches(['*', '$', '/']).is_empty()
        && !Pattern::new(head.as_bytes()).matches_path(b"/");
    if is_anchor {
        return Some(
            view.attach_value_fix(finding, &[head])
                .with_max_applicability(Applicability::DisplayOnly),
        );
    }
    // Google compares `$` and `%24` as they are, so both spellings are needed.
    let finding = finding.with_added_rules(view.robots, view.rule?.verdict, &[encoded_value]);
    Some(if is_literal {
        finding.mark_harmless("this appears intentional")
    } else {
        let advice = format!(
            "remove the `$` if it is a typo; for a literal dollar sign, {}",
            finding.advice
        );
        finding.with_advice(advice)
    })
}
