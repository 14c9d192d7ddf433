//! Step 2: the groups of a file, and group selection by user-agent name.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::parse::is_space;

pub const WILDCARD: &str = "*";
/// The User-agent value of the group that states the `ai-train` preference. It names no crawler.
pub const POLICY_TOKEN: &str = "__usage_ai-training";

/// Number of name lookups by linear scan that together cost less than building the index.
const MAX_LINEAR_SCANS: usize = 16;

pub fn is_policy_token(name: &str) -> bool {
    name.eq_ignore_ascii_case(POLICY_TOKEN)
}

/// Whether the User-agent `value` resembles the [`POLICY_TOKEN`] but does not match it.
pub fn is_misspelled_policy_token(value: &[u8]) -> bool {
    /// The letters of each known variant, with the maximum edit distance from it.
    const VARIANTS: [(&str, usize); 5] = [
        ("usageaitraining", 2),
        ("usageaitrain", 1),
        ("usagetrainai", 1),
        ("usagetraining", 0),
        ("aitraining", 0),
    ];
    let letters: String = value
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect();
    !is_policy_token(parse_product_token(value))
        && VARIANTS.iter().any(|&(variant, max_distance)| {
            letters.len().abs_diff(variant.len()) <= max_distance
                && strsim::osa_distance(&letters, variant) <= max_distance
        })
}

/// Consecutive User-agent lines and the rules that follow them.
#[derive(Debug)]
pub struct Group {
    /// Never empty.
    pub agents: Vec<Agent>,
    /// Index range into the rules of the file.
    pub rules: Range<usize>,
    /// Whether any rule of the group implies a directory rule.
    has_directory_rules: bool,
}

impl Group {
    pub fn get_last_agent(&self) -> &Agent {
        &self.agents[self.agents.len() - 1]
    }

    pub fn has_policy_token(&self) -> bool {
        self.agents.iter().any(|agent| is_policy_token(&agent.name))
    }
}

/// A User-agent line.
#[derive(Debug)]
pub struct Agent {
    pub line: usize,
    /// The product token or `*`. Empty if the value has neither.
    pub name: String,
}

impl Agent {
    pub fn new(line: usize, value: &[u8]) -> Self {
        let is_wildcard =
            value.first() == Some(&b'*') && value.get(1).is_none_or(|&byte| is_space(byte));
        let name = if is_wildcard {
            WILDCARD
        } else {
            parse_product_token(value)
        };
        Self {
            line,
            name: name.to_owned(),
        }
    }

    /// Returns the name up to its first digit. A crawler whose name has no digit reads `Googlebot2`
    /// as `Googlebot`. The policy token must match exactly, so it is never such a prefix.
    pub fn get_name_before_digits(&self) -> &str {
        self.name
            .split(|c: char| c.is_ascii_digit())
            .next()
            .filter(|prefix| !is_policy_token(prefix))
            .unwrap_or(&self.name)
    }

    /// Returns this line's spelling of `name`, if it matches case-insensitively.
    pub fn find_name_spelling(&self, name: &str) -> Option<&str> {
        let spelling = self.name.get(..name.len())?;
        let is_match = spelling.eq_ignore_ascii_case(name)
            && [self.name.len(), self.get_name_before_digits().len()].contains(&name.len());
        is_match.then_some(spelling)
    }
}

pub const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// The leading run of letters, digits, `-` and `_`.
pub fn parse_product_token(text: &[u8]) -> &str {
    let length = text.iter().take_while(|&&byte| is_name_byte(byte)).count();
    str::from_utf8(&text[..length]).unwrap_or_default()
}

/// The groups that a crawler obeys, merged. An empty selection allows every URL.
#[derive(Clone, Debug, Default)]
pub struct GroupSelection {
    mentions: Option<Arc<NameOccurrences>>,
    /// Whether the crawler obeys implied directory rules, and a selected group or its successor
    /// has one.
    pub has_directory_rules: bool,
    /// Whether the file has a group for the [`POLICY_TOKEN`], and it addresses the crawler.
    pub is_addressed_by_token: bool,
}

/// Hash key that is equal for selections of one file that have the same rules and preferences.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleSetKey {
    groups: Box<[usize]>,
    has_directory_rules: bool,
    is_addressed_by_token: bool,
}

impl GroupSelection {
    /// The name that selected the groups, as the file spells it.
    pub fn get_name(&self) -> Option<&str> {
        Some(&self.mentions.as_ref()?.spelling)
    }

    /// Indexes into [`Groups`], in ascending order.
    pub fn get_groups(&self) -> &[usize] {
        self.mentions
            .as_ref()
            .map_or(&[], |occurrences| &occurrences.groups)
    }

    /// For each selected group, the number of the User-agent line that has the name.
    pub fn get_agent_lines(&self) -> &[usize] {
        self.mentions
            .as_ref()
            .map_or(&[], |occurrences| &occurrences.agent_lines)
    }

    pub fn get_rule_set_key(&self) -> RuleSetKey {
        RuleSetKey {
            groups: self.get_groups().into(),
            has_directory_rules: self.has_directory_rules,
            is_addressed_by_token: self.is_addressed_by_token,
        }
    }

    pub fn is_wildcard(&self) -> bool {
        self.get_name() == Some(WILDCARD)
    }

    pub fn has_group(&self, group: usize) -> bool {
        self.get_groups().binary_search(&group).is_ok()
    }
}

/// The groups and User-agent lines in which one name occurs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct NameOccurrences {
    spelling: String,
    groups: Vec<usize>,
    agent_lines: Vec<usize>,
}

impl NameOccurrences {
    /// Must be called in line order.
    fn add_line(&mut self, spelling: &str, group_index: usize, line: usize) {
        if self.groups.is_empty() {
            spelling.clone_into(&mut self.spelling);
        }
        if self.groups.last() != Some(&group_index) {
            self.groups.push(group_index);
            self.agent_lines.push(line);
        }
    }
}

/// All groups of a file, in order.
#[derive(Debug, Default)]
pub struct Groups {
    groups: Vec<Group>,
    /// Built after [`MAX_LINEAR_SCANS`] lookups.
    occurrences_by_lowercase_name: OnceLock<HashMap<String, Arc<NameOccurrences>>>,
    scan_count: AtomicUsize,
}

impl std::ops::Deref for Groups {
    type Target = [Group];

    fn deref(&self) -> &[Group] {
        &self.groups
    }
}

impl Groups {
    /// Adds a User-agent line. Only a rule ends a User-agent sequence, so `agent` joins the last
    /// group if that has no rules.
    pub(super) fn add_agent(&mut self, agent: Agent, rule_count: usize) {
        if self.last().is_none_or(|group| !group.rules.is_empty()) {
            self.groups.push(Group {
                agents: Vec::with_capacity(1),
                rules: rule_count..rule_count,
                has_directory_rules: false,
            });
        }
        let group_index = self.len() - 1;
        self.groups[group_index].agents.push(agent);
    }

    pub(super) fn add_rule(&mut self, id: usize, has_directory_rule: bool) {
        if let Some(group) = self.groups.last_mut() {
            group.rules.end = id + 1;
            group.has_directory_rules |= has_directory_rule;
        }
    }

    /// Selects the groups that match `name`, without fallback.
    pub fn select_by_name(&self, name: &str) -> Option<GroupSelection> {
        let should_scan = self.occurrences_by_lowercase_name.get().is_none()
            && self.scan_count.fetch_add(1, Ordering::Relaxed) < MAX_LINEAR_SCANS;
        let occurrences = if should_scan {
            self.scan_for_name(name).map(Arc::new)
        } else {
            let index = self
                .occurrences_by_lowercase_name
                .get_or_init(|| self.build_index());
            index.get(&name.to_ascii_lowercase()).cloned()
        };
        Some(GroupSelection {
            mentions: Some(occurrences?),
            ..GroupSelection::default()
        })
    }

    fn scan_for_name(&self, name: &str) -> Option<NameOccurrences> {
        let mut occurrences = NameOccurrences::default();
        for (group_index, group) in self.iter().enumerate() {
            for agent in &group.agents {
                if let Some(spelling) = agent.find_name_spelling(name) {
                    occurrences.add_line(spelling, group_index, agent.line);
                }
            }
        }
        (!name.is_empty() && !occurrences.groups.is_empty()).then_some(occurrences)
    }

    fn build_index(&self) -> HashMap<String, Arc<NameOccurrences>> {
        let mut index: HashMap<String, Arc<NameOccurrences>> = HashMap::new();
        for (group_index, group) in self.iter().enumerate() {
            for agent in &group.agents {
                let names = [&agent.name, agent.get_name_before_digits()];
                for name in names.into_iter().filter(|name| !name.is_empty()) {
                    let occurrences = index.entry(name.to_ascii_lowercase()).or_default();
                    Arc::make_mut(occurrences).add_line(name, group_index, agent.line);
                }
            }
        }
        index
    }

    /// Selects the `*` groups, which apply to crawlers that the file does not name.
    pub fn select_wildcard(&self) -> GroupSelection {
        self.select_by_name(WILDCARD).unwrap_or_default()
    }

    /// Selects the groups of the [`POLICY_TOKEN`]. The `*` groups never apply to it.
    pub fn select_policy_token(&self) -> Option<GroupSelection> {
        self.select_by_name(POLICY_TOKEN)
    }

    /// Selects the groups of the first entry of `names` that occurs in the file.
    pub fn select_first_match<'n>(
        &self,
        mut names: impl Iterator<Item = &'n str>,
        obeys_directory_rules: bool,
    ) -> GroupSelection {
        let selection = names
            .find_map(|name| self.select_by_name(name))
            .unwrap_or_default();
        // Include the next group, because deleting a line can merge it into this one.
        let mut adjacent_groups = selection
            .get_groups()
            .iter()
            .flat_map(|&group| self[group..].iter().take(2));
        GroupSelection {
            has_directory_rules: obeys_directory_rules
                && adjacent_groups.any(|group| group.has_directory_rules),
            ..selection.clone()
        }
    }

    /// Returns the group that contains the line number `line`.
    pub fn find_enclosing_group(&self, line: usize) -> Option<&Group> {
        self[..self.partition_point(|group| group.agents[0].line <= line)].last()
    }

    /// Whether some User-agent line has a name or the wildcard.
    pub fn has_any_name(&self) -> bool {
        self.iter_agents().any(|agent| !agent.name.is_empty())
    }

    pub fn iter_agents(&self) -> impl Iterator<Item = &Agent> {
        self.iter().flat_map(|group| &group.agents)
    }

    /// Returns the distinct crawler names, which exclude the wildcard and the policy token.
    pub fn collect_names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let mut names = Vec::new();
        for Agent { name, .. } in self.iter_agents() {
            let is_crawler = !name.is_empty() && name != WILDCARD && !is_policy_token(name);
            if is_crawler && seen.insert(name.to_ascii_lowercase()) {
                names.push(name.as_str());
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::robots::RobotsTxt;

    #[test]
    fn scan_and_index_select_same_groups() {
        let names = [
            "*",
            "",
            "a",
            "A",
            "a1",
            "A12",
            "a1b",
            "ab",
            "1",
            POLICY_TOKEN,
            "__usage_ai-training2",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let body: String = (0..random.usize(..12))
                .map(|_| match names.get(random.usize(..names.len() + 4)) {
                    Some(name) => format!("User-agent: {name}\n"),
                    None => "Disallow: /\n".to_owned(),
                })
                .collect();
            let groups = RobotsTxt::from_bytes(body.as_bytes()).groups;
            let index = groups.build_index();
            for name in names {
                let indexed = index.get(&name.to_ascii_lowercase()).map(Arc::as_ref);
                assert_eq!(
                    groups.scan_for_name(name).as_ref(),
                    indexed,
                    "{name} in {body}"
                );
            }
        }
    }
}
