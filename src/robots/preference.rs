//! Preferences, which declare the permitted uses of a fetched page, and the `Content-Signal` and
//! `Content-Usage` lines that state them. The policy token's group is the third syntax.

use std::collections::BTreeSet;
use std::fmt;

use super::pattern::Pattern;
use super::rule::{Rule, RuleData, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `Content-Signal`, defined by Cloudflare.
    Signal,
    /// `Content-Usage`, defined by the IETF drafts.
    Usage,
}

impl Syntax {
    pub const ALL: [Self; 2] = [Self::Signal, Self::Usage];

    pub fn get_directive(self) -> &'static str {
        match self {
            Self::Signal => "Content-Signal",
            Self::Usage => "Content-Usage",
        }
    }

    pub fn from_key(key: &[u8]) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|syntax| key.eq_ignore_ascii_case(syntax.get_directive().as_bytes()))
    }

    /// Returns the name of `key` in this syntax, or `None` if the syntax lacks it.
    pub fn get_key_name(self, key: Key) -> Option<&'static str> {
        match (self, key) {
            (Self::Signal, _) | (Self::Usage, Key::Search) => Some(key.as_str()),
            (Self::Usage, Key::AiInput) => Some("ai-use"),
            (Self::Usage, Key::AiTrain) => Some("train-ai"),
            (Self::Usage, Key::Use) => None,
        }
    }

    pub fn get_value_name(self, value: Value) -> &'static str {
        match (self, value) {
            (Self::Usage, Value::Yes) => "y",
            (Self::Usage, Value::No) => "n",
            _ => value.as_str(),
        }
    }

    /// Parses the text after a line's path, and skips items with an unknown key or value. A
    /// `Content-Usage` value is an RFC 9651 dictionary: the last duplicate key wins, and a syntax
    /// error anywhere is an error for the whole value.
    pub fn parse_items(self, items: &[u8]) -> Result<Vec<Preference>, sfv::Error> {
        Ok(match self {
            Self::Signal => String::from_utf8_lossy(items)
                .to_ascii_lowercase()
                .split(',')
                .filter_map(|item| item.split_once('='))
                .filter_map(|(key, value)| self.find_preference(key.trim(), value.trim()))
                .collect(),
            Self::Usage => sfv::Parser::new(items.trim_ascii())
                .parse::<sfv::Dictionary>()?
                .iter()
                .filter_map(|(key, entry)| {
                    let sfv::ListEntry::Item(item) = entry else {
                        return None;
                    };
                    self.find_preference(key.as_str(), item.bare_item.as_token()?.as_str())
                })
                .collect(),
        })
    }

    /// Parses one `key=value` item.
    pub fn parse_item(self, item: &str) -> Option<Preference> {
        self.parse_items(item.as_bytes()).ok()?.pop()
    }

    fn find_preference(self, key_name: &str, value_name: &str) -> Option<Preference> {
        let key = Key::ALL
            .into_iter()
            .find(|&candidate| self.get_key_name(candidate) == Some(key_name))?;
        let value = *key
            .get_valid_values()
            .iter()
            .find(|&&candidate| self.get_value_name(candidate) == value_name)?;
        Some(Preference { key, value })
    }

    pub fn format_item(self, Preference { key, value }: Preference) -> Option<String> {
        Some(format!(
            "{}={}",
            self.get_key_name(key)?,
            self.get_value_name(value)
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Search,
    AiInput,
    AiTrain,
    Use,
}

impl Key {
    pub const ALL: [Self; 4] = [Self::Search, Self::AiInput, Self::AiTrain, Self::Use];

    /// Cloudflare's name, under which every syntax is reported.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::AiInput => "ai-input",
            Self::AiTrain => "ai-train",
            Self::Use => "use",
        }
    }

    pub fn get_valid_values(self) -> &'static [Value] {
        match self {
            Self::Use => &[Value::Immediate, Value::Reference, Value::Full],
            _ => &[Value::Yes, Value::No],
        }
    }
}

/// Ordered by restrictiveness. Of two values for one key, the greater takes precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Yes,
    No,
    Full,
    Reference,
    Immediate,
}

impl Value {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Full => "full",
            Self::Reference => "reference",
            Self::Immediate => "immediate",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preference {
    pub key: Key,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DeclaredValue {
    value: Value,
    /// `None` for a response header.
    line: Option<usize>,
}

/// At most one value per key, with the line that declares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Preferences {
    values: [Option<DeclaredValue>; Key::ALL.len()],
    /// The Disallow line by which the policy token's group states `ai-train=no`.
    token_opt_out_line: Option<usize>,
}

impl Preferences {
    /// Parses the value of a `Content-Usage` response header.
    pub fn from_usage_header(value: &str) -> Self {
        Self::from_items(Syntax::Usage, value.as_bytes(), None)
    }

    fn from_items(syntax: Syntax, items: &[u8], line: Option<usize>) -> Self {
        let mut preferences = Self::default();
        for Preference { key, value } in syntax.parse_items(items).unwrap_or_default() {
            preferences.declare_value(key, DeclaredValue { value, line });
        }
        preferences
    }

    /// Returns what the policy token's group states for the paths that `rule` wins.
    pub fn from_token_rule(rule: &Rule) -> Self {
        let is_opt_out = rule.verdict == Verdict::Disallowed;
        let mut preferences = Self {
            token_opt_out_line: is_opt_out.then_some(rule.line),
            ..Self::default()
        };
        let value = if is_opt_out { Value::No } else { Value::Yes };
        preferences.declare_value(
            Key::AiTrain,
            DeclaredValue {
                value,
                line: Some(rule.line),
            },
        );
        preferences
    }

    /// Whether the policy token's group states `ai-train=no`, regardless of the other syntaxes.
    pub fn has_token_opt_out(&self) -> bool {
        self.token_opt_out_line.is_some()
    }

    /// Whether both have the same values, and agree on the policy token's opt-out. Vendors have
    /// committed only to the token, so `ai-train=no` in another syntax does not replace it.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        self.get_values() == other.get_values()
            && self.has_token_opt_out() == other.has_token_opt_out()
    }

    pub fn is_empty(&self) -> bool {
        self.values.iter().all(Option::is_none)
    }

    pub fn get_value(&self, key: Key) -> Option<Value> {
        self.values[key as usize].map(|declared| declared.value)
    }

    /// Returns the values without line numbers, for comparing preferences.
    pub fn get_values(&self) -> [Option<Value>; Key::ALL.len()] {
        Key::ALL.map(|key| self.get_value(key))
    }

    pub fn iter_preferences(&self) -> impl Iterator<Item = Preference> {
        Key::ALL.into_iter().filter_map(|key| {
            Some(Preference {
                key,
                value: self.get_value(key)?,
            })
        })
    }

    pub fn get_line_numbers(&self) -> Vec<usize> {
        let lines: BTreeSet<usize> = self
            .values
            .iter()
            .flatten()
            .filter_map(|declared| declared.line)
            .chain(self.token_opt_out_line)
            .collect();
        lines.into_iter().collect()
    }

    fn declare_value(&mut self, key: Key, declared: DeclaredValue) {
        let current = &mut self.values[key as usize];
        if current.is_none_or(|current| declared.value > current.value) {
            *current = Some(declared);
        }
    }

    pub fn merge_preferences(&mut self, other: &Self) {
        self.token_opt_out_line = self.token_opt_out_line.or(other.token_opt_out_line);
        for (key, declared) in Key::ALL.into_iter().zip(other.values) {
            if let Some(declared) = declared {
                self.declare_value(key, declared);
            }
        }
    }
}

/// `search=yes, ai-train=no`
impl fmt::Display for Preferences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<String> = self
            .iter_preferences()
            .filter_map(|preference| Syntax::Signal.format_item(preference))
            .collect();
        f.write_str(&items.join(", "))
    }
}

#[derive(Debug)]
pub struct PreferenceLine {
    pub syntax: Syntax,
    /// The path of the line as a rule, for use by the matcher and the prover. Its `id` is the index
    /// among the file's preference lines, and its `value` is empty if the line has no path.
    pub scope: Rule,
    pub preferences: Preferences,
}

impl PreferenceLine {
    pub(super) fn new(
        id: usize,
        line: usize,
        group: Option<usize>,
        syntax: Syntax,
        value: &[u8],
    ) -> Self {
        let path_length = if value.starts_with(b"/") {
            value
                .iter()
                .take_while(|byte| !b" \t".contains(byte))
                .count()
        } else {
            0
        };
        let (path, items) = value.split_at(path_length);
        let pattern = if path.is_empty() {
            Pattern::new_match_all()
        } else {
            Pattern::new(path)
        };
        let scope = Rule::from(RuleData {
            id,
            line,
            group,
            verdict: Verdict::Disallowed,
            spelling: Some(path.into()),
            pattern,
            directory_rule: None,
        });
        let preferences = Preferences::from_items(syntax, items, Some(line));
        Self {
            syntax,
            scope,
            preferences,
        }
    }
}
