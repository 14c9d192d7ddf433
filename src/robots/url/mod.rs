//! Step 3: convert an input URL to the normalized path and query that rules are matched against.
//!
//! [`split`] separates the origin from the rest, [`normalize`] encodes the rest as a crawler sends
//! it, and [`UrlParser`] does both for a sequence of URLs. [`classify`] provides the fast path for
//! most of them.

pub mod batch;
pub mod classify;
mod error;
pub mod host;
pub mod normalize;
mod parser;
pub mod split;

pub use error::{UrlError, UrlErrorKind};
pub use parser::{
    Escaping, ParsedUrl, UrlParser, is_canonical_origin, parse_absolute_url, parse_single_path,
};
