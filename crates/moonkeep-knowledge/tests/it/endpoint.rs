//! The endpoint embedder, against a server with OpenAI's `embeddings` API.

use std::sync::Arc;

use moonkeep_knowledge::{Embedder, EndpointEmbedder, Index, Owner};
use serde_json::json;

use crate::server::{CUT_OFF, Reply, Server, impatient, without_pauses};

const KEY: &str = "sk-very-secret";

/// A vector counts the letters a and b. They come in reverse, as the API allows.
fn start() -> (Server, EndpointEmbedder) {
    let server = Server::start(|request| {
        if request.header("authorization") != format!("Bearer {KEY}") {
            let message = format!("Incorrect API key: {}", request.header("authorization"));
            return Reply::Json(401, json!({ "error": { "message": message } }));
        }
        let inputs = request.body["input"].as_array().unwrap().iter().enumerate().rev();
        let data = inputs.map(|(index, text)| {
            let embedding = ['a', 'b'].map(|it| text.as_str().unwrap().matches(it).count());
            json!({ "object": "embedding", "index": index, "embedding": embedding })
        });
        Reply::Json(200, json!({ "object": "list", "data": data.collect::<Vec<_>>() }))
    });
    let embedder = EndpointEmbedder::new(&format!("{}/v1/", server.address), "mini").unwrap();
    (server, embedder.with_key(KEY).with_retry_policy(without_pauses()))
}

#[test]
fn texts_go_in_batches_and_come_back_in_order() {
    let (server, embedder) = start();
    let vectors = embedder.with_batch_size(2).embed(&["a", "b", "aab"]).unwrap();
    assert_eq!(vectors, [[1.0, 0.0], [0.0, 1.0], [2.0, 1.0]]);
    let requests = server.requests();
    assert_eq!((requests.len(), requests[0].line.as_str()), (2, "POST /v1/embeddings"));
    assert_eq!(requests[0].body, json!({ "model": "mini", "input": ["a", "b"] }));
}

#[test]
fn a_text_that_could_pass_the_token_limit_goes_in_pieces() {
    let (server, embedder) = start();
    let vectors = embedder.with_token_limit(8).embed(&["aaaabbbb", "äää"]).unwrap();
    assert_eq!(vectors[0], [2.0, 2.0]);
    assert_eq!(server.requests()[0].body["input"], json!(["aaaa", "bbbb", "ää", "ä"]));
}

#[test]
fn passing_faults_are_retried_twice() {
    let (server, embedder) = start();
    let status =
        |status| Reply::Json(status, json!({ "error": { "message": format!("no, {KEY}") } }));
    let mut messages = Vec::new();
    for reply in [status(429), status(500), CUT_OFF, Reply::Raw("")] {
        server.fail(vec![reply.clone(); 2]);
        assert_eq!(embedder.embed(&["a"]).unwrap(), [[1.0, 0.0]]);
        server.fail(vec![reply; 3]);
        messages.push(server.message(embedder.embed(&["a"])));
        assert_eq!(server.requests().len(), 6);
    }
    insta::assert_snapshot!(messages.join("\n"), @r#"
    SERVER/v1/embeddings: the server answered with status 429 and "no, …"; try again later, or check the quota
    SERVER/v1/embeddings: the server answered with status 500 and "no, …"; see the server's log
    SERVER/v1/embeddings: the answer was cut off; check the network and the server
    SERVER/v1/embeddings: the answer was cut off; check the network and the server
    "#);
}

#[test]
fn lasting_faults_are_not_retried() {
    let (server, embedder) = start();
    let replies = [
        Reply::Raw("HTTP/1.1 429 X\r\nRetry-After: 3600\r\n\r\n"),
        Reply::Raw("HTTP/1.1 307 X\r\nLocation: /elsewhere\r\n\r\n"),
        Reply::Raw("HTTP/1.1 200 OK\r\n\r\n<html>"),
        Reply::Json(200, json!({ "data": [] })),
        Reply::Json(200, json!({ "data": KEY })),
    ];
    server.fail(replies.clone());
    let mut messages = replies.map(|_| server.message(embedder.embed(&["a"]))).to_vec();
    assert!(!format!("{embedder:?}").contains(KEY));
    let embedder = embedder.with_key("sk-wrong");
    messages.push(server.message(embedder.embed(&["a"])));
    messages.push(server.message(embedder.with_key("a\r\nHost: b").embed(&["a"])));
    assert_eq!(server.requests().len(), 6);
    insta::assert_snapshot!(messages.join("\n"), @r"
    SERVER/v1/embeddings: the server answered with status 429; try again later, or check the quota
    SERVER/v1/embeddings: the server answered with status 307; write the address that it redirects to
    SERVER/v1/embeddings: the answer is not JSON; check that the address leads to the right kind of server
    SERVER/v1/embeddings: the answer has 0 vectors for 1 texts; check that the address leads to the right kind of server
    SERVER/v1/embeddings: the answer has other fields; check that the address leads to the right kind of server
    SERVER/v1/embeddings: the server refused the credentials; check the key, token or password
    SERVER/v1/embeddings: a key, token, name or password holds a control character; enter it again
    ");
}

#[test]
fn a_slow_server_times_out() {
    let (server, embedder) = start();
    server.fail([Reply::Silence]);
    let message = server.message(embedder.with_patience(impatient()).embed(&["a"]));
    assert!(message.contains("did not answer in time"), "{message}");
}

#[test]
fn a_zero_vector_is_not_stored() {
    let (server, embedder) = start();
    let index = Index::in_memory().unwrap().with_embedder(Arc::new(embedder));
    let message = server.message(index.ingest(&Owner::User, "x", "xyz"));
    assert!(message.contains("mini at SERVER/v1 gave a vector without a direction"), "{message}");
}

#[test]
fn a_bad_address_is_not_quoted() {
    for address in ["", "localhost:1", "ftp://localhost", "http://me:hunter2@localhost"] {
        let message = EndpointEmbedder::new(address, "mini").unwrap_err().to_string();
        assert!(message.contains("address is not valid") && !message.contains("hunter2"));
    }
}

#[test]
fn a_text_that_the_server_finds_too_long_is_sent_again_in_pieces() {
    for (status, refusal) in [
        (
            500,
            json!({ "error": { "message": "input is too large to process. increase the physical batch size" } }),
        ),
        (400, json!({ "error": { "message": "the input length exceeds the context length" } })),
    ] {
        let server = Server::start(move |request| {
            let inputs = request.body["input"].as_array().unwrap();
            if inputs.iter().any(|it| it.as_str().unwrap().chars().count() > 510) {
                return Reply::Json(status, refusal.clone());
            }
            Reply::Json(200, json!({ "data": vec![json!({ "embedding": [1, 0] }); inputs.len()] }))
        });
        let embedder = EndpointEmbedder::new(&server.address, "small").unwrap();
        assert_eq!(embedder.embed(&["a", &"假".repeat(800)]).unwrap(), [[1.0, 0.0]; 2]);
        assert_eq!(server.requests().len(), 4, "a refused request was repeated");
    }
}
