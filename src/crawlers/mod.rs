//! Crawler identification: the [`table`] of known crawlers, resolution of [`names`] and User-Agent
//! [`header`]s, and the [`PolicySet`] that maps each crawler to its rules.

pub mod address_lists;
pub mod agent_lines;
mod crawler;
mod decision;
pub mod defaults;
pub mod header;
pub mod names;
mod policy;
mod policy_set;
pub mod table;
pub mod token_support;

pub use crawler::Crawler;
pub use decision::{Decision, DecisionKey, OwnedDecision, Reason};
pub use policy::Policy;
pub use policy_set::{CrawlerEntry, PolicySet, TooManyRules};
