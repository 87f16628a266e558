use super::*;

const HOST: (&str, &str) = ("Host", "127.0.0.1:61153");
const ORIGIN: (&str, &str) = ("Origin", "http://127.0.0.1:61153");

fn guard() -> (Guard, String) {
    let guard = Guard::new(61153).unwrap();
    let cookie = format!("theme=dark; {COOKIE}={}", guard.session);
    (guard, cookie)
}

/// 200 if the request passes. No refusal may set a cookie.
fn status(guard: &Guard, method: &str, target: &str, headers: &[(&str, &str)]) -> u16 {
    let Err(answer) = guard.check(method, target, headers.iter().copied()) else { return 200 };
    assert!(answer.status == 302 || answer.headers.iter().all(|(name, _)| *name != "set-cookie"));
    answer.status
}

#[test]
fn only_the_three_names_of_this_machine_are_hosts() {
    let (guard, cookie) = guard();
    let with = |host| status(&guard, "GET", "/", &[("Host", host), ("Cookie", &cookie)]);
    assert_eq!(["127.0.0.1:61153", "localhost:61153", "[::1]:61153", "[::1]"].map(with), [200; 4]);
    let foreign =
        ["a.test:61153", "127.0.0.1.a.test:61153", "localhost.a.test", "localhost:1@a.test", ""];
    assert_eq!(foreign.map(with), [400; 5]);
    assert_eq!(status(&guard, "GET", "/", &[("Cookie", &cookie)]), 400);
    assert_eq!(status(&guard, "GET", "/", &[HOST, ("Host", "a.test"), ("Cookie", &cookie)]), 400);
}

#[test]
fn every_path_and_method_needs_the_cookie() {
    let (guard, cookie) = guard();
    let paths = "/ /chat /socket /socket/negotiate /a.js /lib/b.js /a.css /file/a.png /preview/1 \
                 /changelog/1.md /missing";
    for path in paths.split(' ').map(|it| format!("{}{it}", guard.prefix())) {
        for method in ["GET", "HEAD", "POST", "OPTIONS"] {
            assert_eq!(status(&guard, method, &path, &[HOST, ORIGIN, ("Cookie", &cookie)]), 200);
            assert_eq!(status(&guard, method, &path, &[HOST, ORIGIN]), 403);
        }
    }
}

#[test]
fn a_cookie_that_is_nearly_right_is_wrong() {
    let (guard, _) = guard();
    let (token, start) = (&guard.session, &guard.session[..63]);
    for cookie in [
        format!("{COOKIE}={start}x"),
        format!("{COOKIE}={start}"),
        format!("{COOKIE}={token}0"),
        format!("{COOKIE}="),
        format!("other={token}"),
        format!("{COOKIE}={}", token.to_uppercase()),
    ] {
        assert_eq!(status(&guard, "GET", "/", &[HOST, ("Cookie", &cookie)]), 403, "{cookie}");
    }
}

#[test]
fn the_cookie_excuses_no_origin_and_a_change_needs_one() {
    let (guard, cookie) = guard();
    let with =
        |origin| status(&guard, "GET", "/", &[HOST, ("Cookie", &cookie), ("Origin", origin)]);
    let own = ["http://127.0.0.1:61153", "HTTP://LOCALHOST:61153", "http://[::1]:61153", ""];
    assert_eq!(own.map(with), [200; 4]);
    let foreign = [
        "http://a.test:61153",
        "null",
        "http://127.0.0.1:61154",
        "https://127.0.0.1:61153",
        "http://127.0.0.1",
    ];
    assert_eq!(foreign.map(with), [403; 5]);
    let cookie = ("Cookie", &*cookie);
    assert_eq!(status(&guard, "GET", "/", &[HOST, cookie, ORIGIN, ("Origin", "null")]), 403);
    assert_eq!(status(&guard, "POST", "/", &[HOST, cookie]), 403);
    assert_eq!(status(&guard, "POST", "/", &[HOST, cookie, ("Origin", "")]), 403);
}

#[test]
fn a_link_works_once_and_not_for_long() {
    let (guard, _) = guard();
    let link = || guard.new_link().unwrap().replace("http://127.0.0.1:61153", "");
    let (first, session) = (link(), format!("/enter?token={}", guard.session));
    for wrong in ["/enter", "/enter?token=", &first[..first.len() - 1], &session] {
        assert_eq!(status(&guard, "GET", wrong, &[HOST]), 403, "{wrong}");
    }
    assert_eq!(status(&guard, "POST", &first, &[HOST, ORIGIN]), 403);

    let Guard { prefix, session, .. } = &guard;
    let welcome = guard.check("GET", &first, [HOST]).unwrap_err();
    let cookie = format!("moonkeep_session={session}; Path={prefix}; HttpOnly; SameSite=Lax");
    assert_eq!(welcome.status, 302);
    assert_eq!(welcome.headers, [("location", format!("{prefix}/")), ("set-cookie", cookie)]);
    assert_eq!(guard.check("GET", &first, [HOST]), guard.check("GET", "/", [HOST]));

    let late = link();
    lock(&guard.links)[0].1 = Instant::now();
    assert_eq!(status(&guard, "GET", &late, &[HOST]), 403);
}

#[test]
fn refusals_after_the_first_are_only_counted() {
    let (guard, _) = guard();
    assert_eq!([0; 3].map(|_| status(&guard, "GET", "/", &[HOST])), [403; 3]);
    assert_eq!(lock(&guard.refusals).since_warning, 2);
}
