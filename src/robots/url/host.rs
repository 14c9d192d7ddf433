//! Detects hosts that cannot belong to a public site.

use url::{Host, Url};

/// Domain names used in templates and tutorials, without `www.`, hyphens and the top-level domain.
const PLACEHOLDER_DOMAINS: [&str; 13] = [
    "example",
    "yourdomain",
    "yoursite",
    "yourwebsite",
    "yourdomainname",
    "mydomain",
    "mysite",
    "mywebsite",
    "domain",
    "domainname",
    "sitename",
    "undefined",
    "null",
];

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_loopback_domain(name),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

pub fn is_loopback_domain(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// Whether the host is a loopback address, has no dot, is under `.local`, `.example` or `.invalid`, or is a
/// placeholder.
pub fn is_non_public_host(url: &Url) -> bool {
    let Some(name) = url.domain() else {
        return is_loopback(url);
    };
    let name = name.trim_end_matches('.');
    if let Some((_, "example" | "invalid")) = name.rsplit_once('.') {
        return true;
    }
    match name.trim_start_matches("www.").split_once('.') {
        None | Some((_, "local")) => true,
        Some((label, "com" | "org" | "net" | "tld")) => {
            PLACEHOLDER_DOMAINS.contains(&label.replace(['-', '_'], "").as_str())
        }
        Some(_) => is_loopback(url),
    }
}
