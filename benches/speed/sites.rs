//! Benchmarks `check` of many sites, from a directory and from `@live`.

use std::time::Duration;

use anyhow::Result;

use crate::inputs::{self, RobotsSpec};
use crate::peer_comparison::RobotsFile;
use crate::timing::{Bench, print_heading, print_row};
use crate::{real_files, server};

const DIRECTORY_SITE_COUNT: usize = 2000;
const FAST_SITE_COUNT: usize = 100;
const SLOW_SITE_COUNT: usize = 1000;
const SINGLE_FILE_COMMAND: &str = "check robots.txt Googlebot -i list";
const LIVE_COMMAND: &str = "check @live Googlebot -i list";

pub fn bench_sites(bench: &Bench) -> Result<()> {
    print_heading("Many sites");
    bench_site_directory(bench)?;
    server::raise_open_file_limit(FAST_SITE_COUNT + SLOW_SITE_COUNT)?;
    bench_fast_sites(bench)?;
    bench_slow_sites(bench)
}

fn bench_site_directory(bench: &Bench) -> Result<()> {
    let specs = inputs::generate_mixed_specs(DIRECTORY_SITE_COUNT);
    let files = specs.into_iter().zip(0..).map(|(spec, seed)| RobotsFile {
        name: format!("site{seed}.example.com"),
        body: inputs::generate_seeded_robots_txt(spec, seed).into_bytes(),
    });
    real_files::bench_all_sites(bench, &Vec::from_iter(files))
}

fn bench_fast_sites(bench: &Bench) -> Result<()> {
    let body = inputs::generate_robots_txt(RobotsSpec::TYPICAL);
    let paths = inputs::generate_paths(body.as_bytes(), 1_000_000);
    let origins = start_sites(FAST_SITE_COUNT, &body, Duration::ZERO)?;

    bench.write_file("robots.txt", &body)?;
    bench.write_file(
        "list",
        inputs::format_round_robin_list(&origins[..1], &paths),
    )?;
    let one_host = bench.time_robotest(SINGLE_FILE_COMMAND)?;

    bench.write_file("list", inputs::format_round_robin_list(&origins, &paths))?;
    bench.ensure_row_count(LIVE_COMMAND, paths.len())?;
    let one_file = bench.time_robotest(SINGLE_FILE_COMMAND)?;
    let live = bench.time_robotest(LIVE_COMMAND)?;
    print_row(
        "@live, a million URLs on 100 hosts; one file",
        live,
        live / one_file,
        2.0,
    );
    print_row(
        "the same; one file and one host",
        live,
        live / one_host,
        2.0,
    );
    Ok(())
}

fn bench_slow_sites(bench: &Bench) -> Result<()> {
    let body = inputs::generate_robots_txt(RobotsSpec::TYPICAL);
    let paths = inputs::generate_paths(body.as_bytes(), SLOW_SITE_COUNT);
    let origins = start_sites(SLOW_SITE_COUNT, &body, Duration::from_millis(100))?;

    bench.write_file(
        "list",
        inputs::format_round_robin_list(&origins, &paths[..1]),
    )?;
    let one_fetch = bench.time_robotest(LIVE_COMMAND)?;

    bench.write_file("list", inputs::format_round_robin_list(&origins, &paths))?;
    bench.ensure_row_count(LIVE_COMMAND, SLOW_SITE_COUNT)?;
    let total_seconds = bench.time_robotest(LIVE_COMMAND)?;
    print_row(
        "@live, 1,000 hosts that take 100 ms; one",
        total_seconds,
        total_seconds / one_fetch,
        50.0,
    );
    Ok(())
}

/// Returns the origins.
fn start_sites(count: usize, body: &str, delay: Duration) -> Result<Vec<String>> {
    (0..count)
        .map(|_| server::start_serial_server(body, delay))
        .collect()
}
