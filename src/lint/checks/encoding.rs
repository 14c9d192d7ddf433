//! A file in UTF-16, or a rule in a legacy character set.

use super::declaration::{LineView, Lint};
use crate::lint::finding::Finding;
use crate::lint::fix::{Fix, FixScope};
use crate::lint::input::LintInput;
use crate::patch::Patch;

pub static LINT: Lint = Lint::new("encoding", "The text is not UTF-8")
    .with_file_check(check_file)
    .with_line_check(check_line);

fn check_file(file: &LintInput<'_>) -> Option<Finding> {
    let robots = file.robots;
    if !robots.is_utf16() && !has_alternating_zero_bytes(&robots.body) {
        return None;
    }
    let message =
        "the file is UTF-16, in which Google finds no rule while some other crawlers decode it";
    let finding = LINT
        .build_error(&robots.find_first_content_line()?, message)
        .with_advice("save it as UTF-8");
    let text = match &robots.body[..] {
        [0xFF, 0xFE, units @ ..] => String::from_utf16le_lossy(units),
        [0xFE, 0xFF, units @ ..] => String::from_utf16be_lossy(units),
        _ => return Some(finding),
    };
    let fix = Fix::new_unsafe(
        Patch::replace_span(0..robots.body.len(), text.into_bytes()),
        FixScope {
            whole_file: true,
            ..FixScope::default()
        },
    );
    Some(Finding {
        fix: Some(fix),
        ..finding
    })
}

fn has_alternating_zero_bytes(body: &[u8]) -> bool {
    let Some(start) = body.first_chunk::<16>() else {
        return false;
    };
    let pairs = start.as_chunks::<2>().0;
    pairs.iter().all(|pair| pair[0] == 0) != pairs.iter().all(|pair| pair[1] == 0)
}

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    view.rule
        .filter(|rule| str::from_utf8(rule.get_value()).is_err())?;
    let message = "this rule has bytes that are not UTF-8, so it does not match the URL that crawlers request";
    Some(
        LINT.build_error(view.line, message)
            .with_span(&view.line.value)
            .with_advice("save the file as UTF-8"),
    )
}
