//! Tests of fetching robots.txt from a site, against a real HTTP server on loopback.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Barrier;
use std::time::Duration;

use rstest::rstest;

use crate::sandbox::{BINARY, CommandOutput, Sandbox, compress_gzip, run_to_completion};
use crate::server::Server;

const BODY: &str = "User-agent: *\nDisallow: /a\n";

fn run_check(site: &str) -> CommandOutput {
    Sandbox::new().run_command(&format!("check {site} Googlebot /a"))
}

#[rstest]
#[case::found(&[200, 203], 1, "")]
#[case::missing(&[404, 410], 0, "crawlers ignore them and allow everything")]
#[case::challenge(&[202], 2, "challenge")]
#[case::part(&[206], 2, "partial content")]
#[case::dead_end(&[304, 400, 451], 2, "everything is allowed")]
#[case::unauthorized(&[401], 2, "crawlers may get a different response; --header")]
#[case::possible_firewall(&[403, 429], 2, "crawlers may get a different response; --user-agent")]
#[case::server_error(&[500, 502, 503], 2, "its last good copy")]
fn http_status_determines_exit_code_and_message(
    #[case] statuses: &[u16],
    #[case] code: i32,
    #[case] message: &str,
) {
    for &status in statuses {
        let server = Server::new(move |request| request.send_response(status, &[], BODY));
        assert_eq!(
            run_check(&server.origin)
                .assert_exit_code(code)
                .assert_stderr_contains(message)
                .stdout
                .is_empty(),
            code == 2
        );
    }
}

#[test]
fn firewall_challenge_error_omits_crawler_behavior() {
    let server =
        Server::new(|request| request.send_response(503, &["cf-mitigated: challenge"], ""));
    let output = run_check(&server.origin)
        .assert_exit_code(2)
        .assert_stderr_contains("challenge");
    assert!(!output.stderr.contains("Google"), "{}", output.stderr);
}

#[test]
fn status_404_fails_lint_only_if_body_has_rules() {
    let with_body = |body: &'static str| {
        Server::new(move |request| request.send_response(404, &[], body)).origin
    };
    let sandbox = Sandbox::new();
    sandbox
        .run_command(&format!("lint {}", with_body(BODY)))
        .assert_exit_code(1)
        .assert_stdout_contains("error[wrong-status]");
    sandbox
        .run_command(&format!("lint {}", with_body("<h1>Not found</h1>")))
        .assert_exit_code(0)
        .assert_stderr_contains("there is no file");
}

#[rstest]
#[case::the_same_twice("Location: /moved", 1)]
#[case::two_different("Location: /elsewhere", 2)]
fn duplicate_location_headers_are_followed_only_if_equal(
    #[case] second: &'static str,
    #[case] code: i32,
) {
    let server = Server::new(move |request| match request.path {
        "/robots.txt" => request.send_response(301, &["Location: /moved", second], ""),
        _ => request.send_text(BODY),
    });
    run_check(&server.origin).assert_exit_code(code);
}

#[test]
fn vary_user_agent_header_produces_note() {
    let server = Server::new(|request| {
        request.send_response(200, &["Vary: Accept-Encoding, user-agent"], BODY)
    });
    run_check(&server.origin)
        .assert_exit_code(1)
        .assert_stderr_contains("--user-agent");
}

#[test]
fn connection_reset_during_body_exits_with_code_2() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        // Closing a connection whose request is still unread resets it.
        let (mut socket, _) = listener.accept().unwrap();
        socket.peek(&mut [0]).unwrap();
        write!(socket, "HTTP/1.1 200 OK\r\n\r\n{BODY}").unwrap();
        std::thread::sleep(Duration::from_millis(100));
    });
    run_check(&site)
        .assert_exit_code(2)
        .assert_stderr_contains("reset");
}

#[test]
fn follows_at_most_five_redirects_across_hosts() {
    let check_with_redirects = |redirect_count: usize| {
        let mut site = Server::from_body(BODY).origin;
        for status in [301, 302, 303, 307, 308]
            .into_iter()
            .cycle()
            .take(redirect_count)
        {
            site = Server::new(move |request| {
                request.send_response(status, &[&format!("Location: {site}/moved")], "")
            })
            .origin;
        }
        run_check(&site)
    };
    check_with_redirects(5).assert_exit_code(1);
    check_with_redirects(6)
        .assert_exit_code(2)
        .assert_stderr_contains("redirect count exceeds the limit of 5")
        .assert_stderr_contains("everything is allowed");
}

#[rstest]
#[case::to_itself("/robots.txt", "redirect loop")]
#[case::to_a_file("file:///robots.txt", "not an http(s) URL")]
fn invalid_redirect_exits_with_code_2(#[case] location: &'static str, #[case] cause: &str) {
    let server = Server::new(move |request| {
        request.send_response(302, &[&format!("Location: {location}")], "")
    });
    run_check(&server.origin)
        .assert_exit_code(2)
        .assert_stderr_contains(cause);
}

#[test]
fn gzip_body_is_decompressed() {
    run_check(
        &Server::new(|request| {
            request.send_response(200, &["Content-Encoding: gzip"], compress_gzip(BODY))
        })
        .origin,
    )
    .assert_exit_code(1);
}

fn build_truncated_gzip_response() -> Vec<u8> {
    let compressed = compress_gzip(BODY);
    [
        b"Content-Encoding: gzip\r\n\r\n",
        &compressed[..compressed.len() - 10],
    ]
    .concat()
}

#[rstest]
#[case::shorter_than_its_length(format!("Content-Length: 100\r\n\r\n{BODY}").into_bytes())]
#[case::without_the_last_chunk(b"Transfer-Encoding: chunked\r\n\r\ne\r\nUser-agent: *\n\r\n".to_vec())]
#[case::gzip_without_its_end(build_truncated_gzip_response())]
fn truncated_body_exits_with_code_2(#[case] response: Vec<u8>) {
    let server = Server::new(move |request| {
        request.write_raw([b"HTTP/1.1 200 OK\r\n", &response[..]].concat())
    });
    run_check(&server.origin)
        .assert_exit_code(2)
        .assert_stderr_contains("cannot fetch")
        .assert_output_excludes("rawl");
}

#[rstest]
#[case::in_a_header("HTTP/1.1 200 OK\r\nX-Slow: ")]
#[case::in_the_body("HTTP/1.1 200 OK\r\n\r\n")]
fn timeout_applies_to_slowly_streamed_response(#[case] start: &'static str) {
    let server = Server::new(move |request| {
        request.write_raw(start)?;
        loop {
            std::thread::sleep(Duration::from_millis(20));
            request.write_raw("#")?;
        }
    });
    Sandbox::new()
        .run_command(&format!(
            "check {} Googlebot /a --timeout 0.3",
            server.origin
        ))
        .assert_exit_code(2)
        .assert_stderr_contains("timed out");
}

#[test]
fn closed_connection_exits_with_code_2() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    run_check(&site)
        .assert_exit_code(2)
        .assert_stderr_contains("cannot fetch")
        .assert_output_excludes("rawl");
}

#[test]
fn tls_requires_trusted_certificate() {
    let (server, certificate) = Server::with_tls(BODY);
    run_check(&server.origin)
        .assert_exit_code(2)
        .assert_stderr_contains("TLS failed");
    // Other systems use a system certificate store, which a test must not modify.
    if cfg!(target_os = "linux") {
        let sandbox = Sandbox::new().with_file("trusted.pem", certificate);
        let mut command = sandbox.build_command(BINARY);
        run_to_completion(
            command
                .env("SSL_CERT_FILE", "trusted.pem")
                .args(["check", &server.origin, "*", "/a"]),
            b"",
        )
        .assert_exit_code(1);
    }
}

#[test]
fn request_targets_root_file_without_credentials() {
    let server = Server::new(|request| match request.path {
        "/robots.txt" => {
            let location = format!(
                "Location: {}/next",
                request.origin.replace("//", "//user:secret@")
            );
            request.send_response(302, &["Set-Cookie: a=b", &location], "")
        }
        _ => request.send_text(BODY),
    });
    run_check(&format!("{}/draft/robots.txt", server.origin))
        .assert_exit_code(2)
        .assert_stderr_contains("crawlers read only");
    run_check(&server.origin.replace("//", "//user:secret@"))
        .assert_exit_code(2)
        .assert_stderr_contains("password")
        .assert_output_excludes("secret");
    assert_eq!(server.get_request_heads(), [""; 0]);

    Sandbox::new()
        .run_command(&format!(
            "check {}/robots.txt * /a --user-agent Probe/1",
            server.origin
        ))
        .assert_exit_code(1);
    let requests = server.get_request_heads();
    assert!(
        requests.len() == 2
            && requests
                .iter()
                .all(|head| head.contains("user-agent: probe/1"))
    );
    assert!(!requests.concat().contains("cookie") && !requests.concat().contains("authorization"));
}

/// The site allows the URL and the proxy's response disallows it, so the exit code shows which one
/// was used.
#[rstest]
#[case::own_scheme(&["http_proxy=PROXY"], 1)]
#[case::upper_case(&["HTTP_PROXY=PROXY"], 1)]
#[case::other_scheme(&["https_proxy=PROXY"], 0)]
#[case::all_schemes(&["ALL_PROXY=PROXY"], 1)]
#[case::own_scheme_first(&["all_proxy=gopher://127.0.0.1", "http_proxy=PROXY"], 1)]
#[case::exempt(&["http_proxy=PROXY", "no_proxy=a.test, 127.0.0.0/8"], 0)]
#[case::another_exempt(&["http_proxy=PROXY", "no_proxy=a.test"], 1)]
#[case::unusable(&["http_proxy=gopher://127.0.0.1"], 2)]
fn proxy_variables_follow_curl_semantics(#[case] settings: &[&str], #[case] code: i32) {
    let site = Server::from_body("User-agent: *\n");
    let proxy = Server::from_body(BODY);
    let sandbox = Sandbox::new();
    let mut command = sandbox.build_command(BINARY);
    for (name, value) in settings
        .iter()
        .filter_map(|setting| setting.split_once('='))
    {
        command.env(name, value.replace("PROXY", &proxy.origin));
    }
    run_to_completion(command.args(["check", &site.origin, "*", "/a"]), b"").assert_exit_code(code);
}

#[test]
fn failed_socks_proxy_is_reported_without_password_and_not_bypassed() {
    let site = Server::from_body(BODY);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let sandbox = Sandbox::new();
    let mut command = sandbox.build_command(BINARY);
    command.env("all_proxy", format!("socks5://user:secret@{address}"));
    run_to_completion(command.args(["check", &site.origin, "*", "/a"]), b"")
        .assert_exit_code(2)
        .assert_stderr_contains(&format!("the proxy {address}"))
        .assert_output_excludes("secret");
    assert!(site.get_request_heads().is_empty());
}

#[test]
fn cross_origin_url_is_invalid_row() {
    let site = Server::from_body(BODY).origin;
    let output = Sandbox::new()
        .run_command(&format!("check {site} * {site}/a https://example.com/a"))
        .assert_exit_code(2);
    assert_eq!(
        output
            .assert_stderr_contains("does not govern it")
            .get_tsv_column(0),
        ["disallowed", "error"]
    );
}

#[rstest]
#[case::crawlers("crawlers SITE", 0)]
#[case::old_side_of_a_diff("diff SITE robots.txt", 1)]
#[case::new_side_of_a_diff("diff robots.txt SITE", 1)]
#[case::test_command("test SITE review/matrix.csv", 1)]
#[case::matrix("matrix SITE", 0)]
#[case::lint("lint SITE", 0)]
#[case::sitemap("sitemap SITE map.txt", 1)]
#[case::logs("logs SITE site/access.log", 0)]
fn every_command_accepts_site_url_and_reports_fetch_failure(#[case] line: &str, #[case] code: i32) {
    let (healthy_origin, failing_origin) = (
        Server::from_body(BODY).origin,
        Server::new(|request| request.send_response(503, &[], "")).origin,
    );
    let sandbox = Sandbox::new().with_file("map.txt", format!("{healthy_origin}/a"));
    sandbox
        .run_command(&line.replace("SITE", &healthy_origin))
        .assert_exit_code(code);
    sandbox
        .run_command(&line.replace("SITE", &failing_origin))
        .assert_exit_code(2)
        .assert_stderr_contains("503");
}

#[test]
fn lint_fetches_sites_in_parallel() {
    // No server responds until all twenty have received a request.
    static ALL_REQUESTED: Barrier = Barrier::new(20);
    let site = |_| {
        Server::new(|request| {
            ALL_REQUESTED.wait();
            request.send_text(BODY)
        })
    };
    let sites: Vec<String> = (0..20).map(site).map(|server| server.origin).collect();
    let output = Sandbox::new()
        .run_command(&format!("lint {}", sites.join(" ")))
        .assert_exit_code(0);
    let expected: Vec<_> = sites
        .iter()
        .map(|site| format!("{site}/robots.txt: status 200, 27 bytes"))
        .collect();
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn lint_fix_preview_fetches_sites_in_parallel() {
    static BOTH_REQUESTED: Barrier = Barrier::new(2);
    let [first, second] = [(); 2].map(|()| {
        Server::new(|request| {
            BOTH_REQUESTED.wait();
            request.send_text(BODY)
        })
    });
    let command_line = format!("lint --fix --diff {} {}", first.origin, second.origin);
    Sandbox::new()
        .run_command(&command_line)
        .assert_exit_code(0);
}

#[test]
fn invalid_user_agent_header_is_rejected() {
    let server = Server::from_body(BODY);
    let run = |agent: &str| {
        Sandbox::new().run_with_args(&["check", &server.origin, "*", "/a", "--user-agent", agent])
    };
    run("Bücher/1")
        .assert_exit_code(2)
        .assert_stderr_contains("printable ASCII");
    run("a\nb")
        .assert_exit_code(2)
        .assert_stderr_contains("printable ASCII");
    run("Probe/1\r").assert_exit_code(1);
}

#[test]
fn unsupported_content_encoding_exits_with_code_2() {
    let site = |encoding: &'static str| {
        Server::new(move |request| request.send_response(200, &[encoding], BODY)).origin
    };
    run_check(&site("Content-Encoding: deflate"))
        .assert_exit_code(2)
        .assert_stderr_contains("Content-Encoding `deflate`")
        .assert_output_excludes("A crawler");
    run_check(&site("Content-Encoding: none")).assert_exit_code(1);
}

#[rstest]
fn error_row_has_the_http_status(
    #[values(401, 451, 503)] status: u16,
    #[values("", " --explain")] option: &str,
) {
    let origin = Server::new(move |request| request.send_response(status, &[], "")).origin;
    let rows = Sandbox::new()
        .run_command(&format!("check @live * {origin}/a no-url -f json{option}"))
        .assert_exit_code(2)
        .parse_json_lines();
    assert_eq!(rows[0]["status"], status);
    assert_eq!(rows[1]["verdict"], "error");
    assert_eq!(rows[1].get("status"), None);
}
