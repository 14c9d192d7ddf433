//! `cargo bench [-- TABLE... | ROBOTS... | DIRECTORY]` times whole runs of the binary, and library calls. Every goal is a ratio of two times.

#![expect(clippy::print_stdout, reason = "the tables are the result")]

mod commands;
mod edge_cases;
mod inputs;
mod library;
mod library_growth;
mod log_formats;
mod peer_comparison;
#[path = "../peer/libraries.rs"]
mod peers;
mod real_files;
mod scaling;
mod server;
mod sitemaps;
mod sites;
mod timing;

use std::path::Path;

use anyhow::Result;
use timing::Bench;

struct Benchmark {
    name: &'static str,
    run: fn(&Bench) -> Result<()>,
}

#[rustfmt::skip]
const BENCHMARKS: [Benchmark; 12] = [
    Benchmark { name: "race", run: |bench| peer_comparison::bench_million_urls(bench, &peer_comparison::generate_files()) },
    Benchmark { name: "library", run: |_| library::bench_library(&peer_comparison::generate_files()) },
    Benchmark { name: "one-url", run: peer_comparison::bench_single_url },
    Benchmark { name: "corners", run: edge_cases::bench_edge_cases },
    Benchmark { name: "formats", run: commands::bench_formats },
    Benchmark { name: "commands", run: commands::bench_other_commands },
    Benchmark { name: "logs", run: log_formats::bench_log_formats },
    Benchmark { name: "log-versions", run: log_formats::bench_log_versions },
    Benchmark { name: "sitemaps", run: sitemaps::bench_sitemaps },
    Benchmark { name: "growth", run: scaling::bench_scaling },
    Benchmark { name: "library-growth", run: |_| library_growth::bench_library_growth() },
    Benchmark { name: "sites", run: sites::bench_sites },
];

fn main() -> Result<()> {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` also starts this program, but without `--bench`.
    if args.pop_if(|last| last == "--bench").is_none() {
        return Ok(());
    }
    let bench = Bench::new()?;
    if let [directory] = &args[..]
        && Path::new(directory).is_dir()
        && !BENCHMARKS
            .iter()
            .any(|benchmark| benchmark.name == directory)
    {
        return real_files::bench_directory(&bench, Path::new(directory));
    }
    let selected: Vec<_> = BENCHMARKS
        .iter()
        .filter(|benchmark| args.is_empty() || args.iter().any(|arg| arg == benchmark.name))
        .collect();
    if selected.is_empty() {
        let files = peer_comparison::read_files(&args)?;
        peer_comparison::bench_million_urls(&bench, &files)?;
        return library::bench_library(&files);
    }
    selected
        .iter()
        .try_for_each(|benchmark| (benchmark.run)(&bench))
}
