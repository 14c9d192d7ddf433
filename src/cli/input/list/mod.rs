//! URL lists: plain lists, exports and sitemaps, from files, stdin or arguments.
//!
//! [`layout`] detects the format from the input's [`head`]. [`plain`] and [`export`] extract the
//! URL from a line or a row, [`reader`] yields batches, and [`scan`] runs a command over them.

mod columns;
mod export;
mod export_header;
mod head;
mod in_archive;
mod item;
mod layout;
mod plain;
pub mod reader;
pub mod scan;
pub mod totals;
pub mod visitor;
mod visitor_state;
mod worker;

use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::escape::format_excerpt;
pub use crate::robots::url::batch::{PaddedUrl, UrlBatch};
pub use item::ListItem;
pub use layout::ListOptions;
pub use reader::UrlList;

/// Builds the error for a `url` whose origin is not `site`, the origin of the robots.txt.
pub fn build_origin_mismatch_error(url: &[u8], site: &str) -> Diagnostic {
    let cause = format!(
        "`{}` is not on {site}, so that site's robots.txt does not govern it",
        format_excerpt(url)
    );
    Diagnostic::new_error(cause).with_hint(Hint::UseMultiSiteMode)
}
