//! How a verdict is reached, in four steps and with no I/O:
//!
//! 1. [`parse`] reads the file's lines, and each Allow or Disallow line becomes a [`Rule`].
//! 2. [`group`] picks the groups that a crawler obeys.
//! 3. [`url`] brings the URL to one spelling.
//! 4. [`matcher`] finds the rule that wins.
//!
//! A [`preference`] or an [`extension`] line changes no verdict.

pub mod crawl_delay;
pub mod extension;
mod file;
pub mod group;
mod line_table;
pub mod matcher;
pub mod parse;
pub mod pattern;
pub mod pattern_argument;
pub mod preference;
mod rule;
mod rule_table;
mod simd;
pub mod source;
pub mod url;

pub use file::RobotsTxt;
pub use group::GroupSelection;
pub use matcher::Matcher;
pub use pattern::Pattern;
pub use rule::{Precedence, Rule, RuleKey, Verdict, VerdictFilter};
pub use rule_table::RuleTable;
