//! Tab-separated rows without a header. Only control characters are escaped.

use super::delimited::DelimitedFormat;
use crate::escape::escape_unprintable;

pub struct Tsv;

impl DelimitedFormat for Tsv {
    const SEPARATOR: u8 = b'\t';
    const HEADER: &'static str = "";
    const SUMMARY_HEADER: &'static str = "";

    fn write_cell(text: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(escape_unprintable(text).as_bytes());
    }
}
