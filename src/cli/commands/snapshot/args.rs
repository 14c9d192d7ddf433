//! The arguments of `snapshot`, and their validation.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::input::stream::Input;
use crate::cli::options::FetchArgs;
use crate::cli::sites::Site;
use crate::escape::format_excerpt;
use crate::robots::url::split::is_absolute_url;

#[derive(clap::Args)]
pub struct SnapshotArgs {
    /// The directory that contains HOST/robots.txt for each site. It is created if missing
    dir: PathBuf,
    /// Sites' URLs or hosts. Without any, the sites in the directory are fetched again
    #[arg(value_name = "SITE")]
    sites: Vec<String>,
    #[command(flatten)]
    fetch: FetchArgs,
}

pub struct SnapshotRequest {
    pub directory: PathBuf,
    /// If empty, the sites in `directory` are fetched again.
    pub sites: Vec<Site>,
    pub fetch: FetchArgs,
}

impl SnapshotArgs {
    pub fn into_request(self) -> Result<SnapshotRequest> {
        ensure!(
            !is_absolute_url(Input::new(&self.dir).get_name()),
            "DIR is a URL; the order is `robotest snapshot DIR [SITE]...`"
        );
        let sites = self.sites.iter().map(|site| parse_storable_site(site));
        Ok(SnapshotRequest {
            directory: self.dir,
            sites: sites.collect::<Result<_>>()?,
            fetch: self.fetch,
        })
    }
}

/// A directory name has no scheme, so this fails unless the name maps back to the same robots.txt
/// URL.
fn parse_storable_site(argument: &str) -> Result<Site> {
    let requested_site = Site::from_url_or_name(argument)?;
    let stored_site = Site::from_directory_name(&requested_site.to_directory_name())?;
    ensure!(
        !stored_site.name.starts_with('.'),
        "`{}` is no site",
        format_excerpt(argument)
    );
    ensure!(
        stored_site.get_origin() == requested_site.get_origin(),
        "the sites of a directory are fetched over https, or over http for loopback hosts, so it can store only {}",
        stored_site.get_origin()
    );
    Ok(stored_site)
}
