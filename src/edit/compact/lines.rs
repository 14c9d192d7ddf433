//! Deletes lines, together with the empty lines that only separated them.

use rustc_hash::FxHashSet;

use crate::patch::{ManagedLines, Patch};
use crate::robots::RobotsTxt;
use crate::robots::parse::{Line, LineKind};

pub(super) fn is_comment(robots: &RobotsTxt, line: &Line) -> bool {
    line.kind == LineKind::Blank && get_trailing_comment(robots, line).is_some()
}

pub(super) fn get_trailing_comment<'r>(robots: &'r RobotsTxt, line: &Line) -> Option<&'r [u8]> {
    let rest = robots.get_bytes(&(line.value.end..line.span.end));
    Some(&rest[memchr::memchr(b'#', rest)?..])
}

/// Deletes the rules in `line_numbers`. A trailing comment stays, as in `lint --fix`.
pub(super) fn delete_rules(robots: &RobotsTxt, line_numbers: &FxHashSet<usize>) -> Patch {
    let (commented, plain): (FxHashSet<usize>, _) = line_numbers
        .iter()
        .partition(|&&number| get_trailing_comment(robots, robots.get_line(number)).is_some());
    let mut patch = delete_lines(robots, &plain);
    for number in commented {
        patch.merge_patch(Patch::delete_line(robots, robots.get_line(number)));
    }
    patch
}

/// Deletes the lines in `line_numbers`, and each empty line that would then follow another empty
/// line or a User-agent line, or end the file.
pub(super) fn delete_lines(robots: &RobotsTxt, line_numbers: &FxHashSet<usize>) -> Patch {
    let managed = ManagedLines::from_robots_txt(robots);
    let is_empty = |line: &Line| {
        robots.get_bytes(&line.span).trim_ascii().is_empty() && !managed.contains_line(line.number)
    };
    let mut retained: Vec<&Line> = Vec::new();
    let mut follows_deletion = false;
    for line in robots.lines.iter() {
        follows_deletion = line_numbers.contains(&line.number)
            || (follows_deletion
                && is_empty(line)
                && retained
                    .last()
                    .is_some_and(|last| last.kind == LineKind::UserAgent || is_empty(last)));
        if !follows_deletion {
            retained.push(line);
        }
    }
    while follows_deletion && retained.pop_if(|last| is_empty(last)).is_some() {}
    let mut retained = retained.into_iter().peekable();
    let mut patch = Patch::default();
    for line in robots.lines.iter() {
        if retained
            .next_if(|next| next.number == line.number)
            .is_none()
        {
            let next_line = robots.lines.get(line.number);
            let end = next_line.map_or(robots.body.len(), |next| next.span.start);
            patch.merge_patch(Patch::replace_span(line.span.start..end, ""));
        }
    }
    patch
}
