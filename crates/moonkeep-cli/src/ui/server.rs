//! The routes, behind the guard.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse as _, Redirect, Response};
use axum::routing::get;
use moonkeep_access::Guard;

use super::model::App;
use super::pages::{self, Page};
use super::visit::{Done, Fields, Visit};

const LARGEST_BODY_MIB: usize = 4;

/// How long a request for news waits before it says that there is none.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// Pictures come inside the page, so nothing is loaded but its own script and style.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const FILES: [(&str, &str, &str); 2] = [
    ("page.css", "text/css; charset=utf-8", include_str!("page.css")),
    ("page.js", "text/javascript; charset=utf-8", include_str!("page.js")),
];

pub(super) fn router(app: &Arc<App>, guard: &Arc<Guard>) -> Router {
    let below = |path: &str| format!("{}/{path}", guard.prefix());
    let mut router = Router::new().route(&below("changes"), get(changes));
    for (name, kind, text) in FILES {
        router =
            router.route(&below(name), get(async move || ([(header::CONTENT_TYPE, kind)], text)));
    }
    for page in pages::bound(app) {
        let serve = move |State(app), request| serve(app, page, request);
        router = router.route(&below(page.path), get(serve).post(serve));
    }
    (router.fallback(async || (StatusCode::NOT_FOUND, "There is no such page. Go back.")))
        .with_state(Arc::clone(app))
        // The last layer is the outermost, so it comes first for every method and path.
        .layer(middleware::from_fn_with_state(Arc::clone(guard), admit))
}

async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let target = request.uri().path_and_query().map_or("", |it| it.as_str());
    let mut response = match guard.check(request.method().as_str(), target, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(answer) => {
            let head = Response::builder().status(answer.status);
            let head =
                answer.headers.into_iter().fold(head, |head, (name, it)| head.header(name, it));
            head.body(Body::from(answer.body))
                .unwrap_or_else(|_| StatusCode::FORBIDDEN.into_response())
        }
    };
    for (name, value) in Guard::HEADERS.iter().chain(&[("content-security-policy", POLICY)]) {
        response.headers_mut().insert(*name, HeaderValue::from_static(value));
    }
    response
}

/// Answers with the model's version, once that is another than the page has.
async fn changes(State(app): State<Arc<App>>, uri: Uri) -> String {
    let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
    let (seen, mut models) = (query.get("since").parse().ok(), app.models.subscribe());
    _ = tokio::time::timeout(LONGEST_WAIT, models.wait_for(|it| Some(it.version) != seen)).await;
    app.model().version.to_string()
}

async fn serve(app: Arc<App>, page: &'static Page, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, LARGEST_BODY_MIB << 20).await else {
        let message = format!("A form can send at most {LARGEST_BODY_MIB} MiB. Shorten its text.");
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    };
    let answer = move || {
        let mut visit = Visit::new(&app, head.uri.query().unwrap_or_default());
        if head.method == Method::POST {
            let fields = Fields::parse(&body);
            let outcome = (page.act)(&visit, &fields);
            if page.changes_the_home {
                app.publish();
            }
            if let Ok(Done::GoTo(address)) = &outcome {
                return Redirect::to(address).into_response();
            }
            visit.record(fields.get("form"), outcome);
        }
        Html(pages::render(page, &visit).into_string()).into_response()
    };
    tokio::task::spawn_blocking(answer).await.unwrap_or_else(|_| {
        (StatusCode::INTERNAL_SERVER_ERROR, "The server has failed. Its terminal says why.")
            .into_response()
    })
}
