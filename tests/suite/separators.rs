//! Lines of a plain list whose URL contains a comma or a semicolon.

use rstest::rstest;

use crate::sandbox::Sandbox;

const ROBOTS: &str = "User-agent: *\nDisallow: /*.pdf$\nDisallow: /$\nDisallow: /a,b\n";
const LINES: [&str; 9] = [
    "https://a.test/a,b",
    "https://a.test/a;b",
    "/c,d.pdf",
    "/c.pdf,200",
    "/c,d.pdf;200",
    "https://a.test/,200",
    "https://a.test?q=1,2",
    "https://a.test,200/a",
    "https://a.test/c%20d,e",
];

#[test]
fn separator_after_anchored_match_is_bad_row() {
    let output = Sandbox::new()
        .with_file("r", ROBOTS)
        .run_with_stdin(LINES.join("\n"), "check r Googlebot")
        .assert_exit_code(2);
    assert_eq!(
        output.get_tsv_column(0).join(" "),
        "disallowed allowed disallowed error error error allowed error allowed"
    );
}

/// A trailing space sends a line through the general parser.
#[rstest]
fn fast_path_agrees_with_general_parser(#[values("tsv", "csv", "json")] format: &str) {
    let sandbox = Sandbox::new().with_file("r", ROBOTS);
    let [fast, general] = ["\n", " \n"].map(|line_end| {
        let list = LINES.join(line_end) + line_end;
        sandbox.run_with_stdin(list, &format!("check r Googlebot -f {format}"))
    });
    assert_eq!(fast.stdout, general.stdout);
    assert_eq!(fast.stderr, general.stderr);
    assert_eq!(fast.stdout.contains("\"/a,b\""), format != "tsv");
}

/// Consecutive lines of one origin skip the URL parser, and must still use their own site's rules.
#[rstest]
fn run_of_lines_agrees_with_general_parser(
    #[values("r", "sites")] source: &str,
    #[values("tsv", "csv")] format: &str,
) {
    let sandbox = Sandbox::new()
        .with_file("r", ROBOTS)
        .with_file("sites/a.test/robots.txt", ROBOTS)
        .with_file("sites/b.test/robots.txt", "User-agent: *\nDisallow: /b$\n");
    let run = [
        "https://a.test/x",
        "https://a.test/y",
        "https://a.test/a,b",
        "https://a.test/c.pdf;200",
        "https://a.test/x",
        "https://a.test/b,200",
        "https://b.test/b,200",
        "https://b.test/b,200",
        "https://a.test/c.pdf,200",
    ];
    let [fast, general] = ["\r\n", " \n"].map(|line_end| {
        let list = (run.join(line_end) + line_end).repeat(3);
        sandbox.run_with_stdin(list, &format!("check {source} Googlebot -f {format}"))
    });
    assert_eq!(fast.stdout, general.stdout);
    assert_eq!(fast.stderr, general.stderr);
    let error_count = fast.stdout.lines().filter(|row| row.starts_with("error"));
    assert_eq!(error_count.count(), if source == "r" { 6 } else { 12 });
}
