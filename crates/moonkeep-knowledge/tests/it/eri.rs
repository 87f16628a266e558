//! The ERI client, against a server of version 1.

use moonkeep_guard::SecurityPolicy;
use moonkeep_knowledge::{EriClient, Error, SignIn};
use serde_json::json;

use crate::server::{CUT_OFF, Reply, Server, impatient, without_pauses};

/// A server that allows these providers, and finds an image and twice `text`.
pub(crate) fn start(allowed: &'static str, text: &'static str) -> Server {
    Server::start(move |request| {
        let session =
            |success: bool| json!({ "success": success, "token": success.then_some("s1") });
        let context = |kind| {
            json!({ "name": "Wiki", "category": "page", "path": null, "type": kind, "added": 1,
                "matchedContent": text, "surroundingContent": ["before"], "links": ["https://a.test"] })
        };
        let body = match request.line.as_str() {
            "POST /auth?authMethod=NONE" => session(true),
            "POST /auth?authMethod=TOKEN" => {
                session(request.header("authorization") == "Bearer t0k")
            }
            "POST /auth?authMethod=USERNAME_PASSWORD" => {
                session((request.header("user"), request.header("password")) == ("ada", "pässw0rd"))
            }
            _ if request.header("token") != "s1" => return unauthorized(),
            "GET /security/requirements" => json!({ "allowedProviderType": allowed }),
            "POST /retrieval" => json!(["IMAGE", "TEXT", "TEXT"].map(context)),
            _ => return Reply::Json(404, json!({})),
        };
        Reply::Json(200, body)
    })
}

pub(crate) fn client(server: &Server, sign_in: SignIn) -> EriClient {
    EriClient::new(&server.address, sign_in).unwrap().with_retry_policy(without_pauses())
}

fn unauthorized() -> Reply {
    Reply::Json(401, json!({ "error": "Invalid token" }))
}

fn password(password: &str) -> SignIn {
    SignIn::Password { user: "ada".into(), password: password.into() }
}

#[test]
fn each_way_of_signing_in_works() {
    let server = start("ANY", "30 days");
    for sign_in in [SignIn::None, SignIn::Token("t0k".into()), password("pässw0rd")] {
        let client = client(&server, sign_in.clone());
        assert_eq!(client.search("leave", 5).unwrap().len(), 2);
        let shown = format!("{client:?} {sign_in:?}");
        assert!(["t0k", "w0rd", "s1"].iter().all(|secret| !shown.contains(secret)), "{shown}");
    }
    for sign_in in [SignIn::Token("wrong".into()), password("wrong")] {
        assert_eq!(
            server.message(client(&server, sign_in).search("leave", 5)),
            "SERVER/auth: the server refused the credentials; check the key, token or password"
        );
    }
}

#[test]
fn a_search_names_its_process_and_its_cap() {
    let server = start("ANY", "30 days");
    let client = client(&server, SignIn::None).with_retrieval_process("wiki").with_max_matches(1);
    let [passage] = &client.search("a \"b\"", 5).unwrap()[..] else { panic!("not one passage") };
    assert_eq!([&passage.document, &passage.text], ["Wiki", "30 days"]);
    assert_eq!([&passage.surroundings[..], &passage.links].concat(), ["before", "https://a.test"]);
    insta::assert_snapshot!(server.requests()[1].body, @r#"{"latestUserPrompt":"a \"b\"","latestUserPromptType":"TEXT","thread":{"contentBlocks":[{"content":"a \"b\"","role":"USER","type":"TEXT"}]},"retrievalProcessId":"wiki","parameters":null,"maxMatches":1}"#);
}

#[test]
fn an_expired_session_is_renewed_once() {
    let server = start("ANY", "30 days");
    let client = client(&server, SignIn::None);
    let [auth, retrieval] = ["POST /auth?authMethod=NONE", "POST /retrieval"];
    client.search("a", 1).unwrap();
    client.search("b", 1).unwrap();
    assert_eq!(server.lines(), [auth, retrieval, retrieval]);

    server.fail([unauthorized()]);
    assert_eq!(client.search("c", 1).unwrap().len(), 1);
    assert_eq!(server.lines(), [retrieval, auth, retrieval]);

    let session = Reply::Json(200, json!({ "success": true, "token": "s2" }));
    server.fail([unauthorized(), session]);
    assert!(server.message(client.search("d", 1)).contains("refused the credentials"));
    assert_eq!(server.lines(), [retrieval, auth, retrieval]);
}

#[test]
fn faults_are_retried_and_then_named() {
    let server = start("ANY", "30 days");
    let client = client(&server, SignIn::None);
    let status = |status| Reply::Json(status, json!({}));
    for (reply, cause) in [(status(429), "429"), (status(500), "500"), (CUT_OFF, "cut off")] {
        server.fail(vec![reply.clone(); 2]);
        assert_eq!(client.search("a", 1).unwrap().len(), 1);
        server.fail(vec![reply; 3]);
        let message = server.message(client.search("a", 1));
        assert!(message.starts_with("SERVER/retrieval: ") && message.contains(cause), "{message}");
    }
    server.fail([Reply::Silence]);
    assert!(server.message(client.with_patience(impatient()).search("a", 1)).contains("in time"));
}

#[test]
fn the_servers_requirement_is_read_and_kept() {
    let server = start("SELF_HOSTED", "");
    let kept = client(&server, SignIn::None);
    assert_eq!(
        [kept.security().unwrap(), kept.security().unwrap()],
        [SecurityPolicy::SelfHosted; 2]
    );
    assert_eq!(server.lines().len(), 2);
    for allowed in ["NONE", "FRIENDS"] {
        assert!(matches!(client(&start(allowed, ""), SignIn::None).security(), Err(Error::Closed)));
    }
}

#[test]
fn answers_are_read_as_real_servers_write_them() {
    let server = Server::start(|request| {
        let body = match request.line.as_str() {
            "POST /auth?authMethod=NONE" => {
                json!({ "Success": true, "Token": "s", "Message": null })
            }
            "POST /auth?authMethod=TOKEN" => {
                json!({ "success": false, "message": "t0k has expired" })
            }
            "GET /security/requirements" => json!({ "AllowedProviderType": 2 }),
            _ => json!([
                { "Name": "A", "Type": 3, "MatchedContent": "iVBOR" },
                { "Name": null, "Path": "https://a.test/b", "Type": 2, "MatchedContent": "text", "Links": null },
            ]),
        };
        Reply::Json(200, body)
    });
    let anonymous = client(&server, SignIn::None);
    assert_eq!(anonymous.security().unwrap(), SecurityPolicy::SelfHosted);
    let [passage] = &anonymous.search("q", 9).unwrap()[..] else { panic!("not one passage") };
    assert_eq!(
        [&passage.text, &passage.document, &passage.links[0]],
        ["text", "https://a.test/b", "https://a.test/b"]
    );
    let refused = server.message(client(&server, SignIn::Token("t0k".into())).security());
    assert_eq!(refused, r#"SERVER/auth: signing in failed, and the server says "… has expired""#);
}

#[test]
fn a_request_that_has_had_all_its_time_is_not_repeated() {
    let server = Server::start(|_| Reply::Silence);
    let policy = without_pauses().with_final_timeout(std::time::Duration::from_millis(500));
    let message =
        server.message(client(&server, SignIn::None).with_retry_policy(policy).security());
    assert!(message.contains("did not answer in time"), "{message}");
    assert!(server.requests().len() <= 1);
}
