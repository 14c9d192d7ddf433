//! Selects and loads the robots.txt that governs a URL.
//!
//! A ROBOTS argument resolves to a [`RobotsSource`]: one file, or a [`SiteSet`]. A [`SiteStore`]
//! loads and validates its files. Commands that know their sites in advance call [`for_each_site`];
//! those that stream their input call [`SiteStore::cache_rules`].

mod arguments;
mod cache;
mod crawler_selector;
pub mod credentials;
mod directory;
mod fetch_args;
mod file;
mod location;
pub mod review;
pub mod routing;
mod site;
mod site_set;
mod store;

pub use arguments::{FileArgument, MultiSiteArgs, RobotsSource};
pub use cache::{RuleSource, SiteCache};
pub use crawler_selector::{CrawlerSelector, resolve_crawlers};
pub use directory::SiteDirectory;
pub use fetch_args::{FetchArgs, parse_seconds};
pub use file::{FileKind, MAX_BODY_BYTES, RobotsFile};
pub use location::{Location, parse_request_url, parse_robots_txt_url};
pub use site::Site;
pub use site_set::{LIVE_ARGUMENT, MAX_CONCURRENT_FETCHES, SiteSet, get_load_concurrency};
pub use store::{SiteStore, for_each_site};
