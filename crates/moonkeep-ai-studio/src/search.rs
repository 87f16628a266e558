//! AI Studio's embedding providers and data sources, as document search takes them.

use std::time::Duration;

use moonkeep_guard::services::{
    Credentials, EmbeddingService, EriService, SearchServices, SecretField,
};
use moonkeep_guard::{Provider, ProviderFamily};
use moonkeep_host::{Host, Object};
use moonkeep_objects::Descriptor;

use crate::objects::{AuthMethod, Connection, DataSource, EmbeddingProvider, UsernamePasswordMode};
use crate::settings::App;

pub(crate) fn services() -> SearchServices<Host> {
    SearchServices::new(
        |host| host.cached_objects().iter().map(|it| embedder(it, timeout(host))).collect(),
        |host| host.cached_objects().iter().map(|it| data_source(it, timeout(host))).collect(),
    )
}

/// Within the bounds to which AI Studio clamps it.
fn timeout(host: &Host) -> Duration {
    let seconds = host.cached_settings::<App>().http_client_timeout_seconds;
    Duration::from_secs(seconds.clamp(120, 3600).unsigned_abs().into())
}

fn embedder(
    Object { id, fields, .. }: &Object<EmbeddingProvider>,
    timeout: Duration,
) -> EmbeddingService {
    let provider = Provider::new(id.to_string(), fields.connection.family);
    let mut service = EmbeddingService::new(&fields.name, provider, &fields.connection.model.id);
    service.address = embeddings_api(&fields.connection);
    service.key = Some(SecretField::new(EmbeddingProvider::TABLE, *id, "APIKey"));
    service.batch_size = fields.embedding_batch_size as usize;
    service.token_limit = fields.token_limit as usize;
    service.timeout = Some(timeout);
    service
}

fn embeddings_api(connection: &Connection) -> Option<String> {
    let address = match connection.family {
        ProviderFamily::SelfHosted | ProviderFamily::LiteLlm => {
            let server = connection.hostname.trim().trim_end_matches('/').trim_end_matches("/v1");
            return Some(format!("{server}/v1"));
        }
        ProviderFamily::OpenAi => "https://api.openai.com/v1",
        ProviderFamily::Mistral => "https://api.mistral.ai/v1",
        ProviderFamily::Google => "https://generativelanguage.googleapis.com/v1beta/openai",
        ProviderFamily::AlibabaCloud => "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ProviderFamily::OpenRouter => "https://openrouter.ai/api/v1",
        ProviderFamily::Fireworks => "https://api.fireworks.ai/inference/v1",
        ProviderFamily::Helmholtz => "https://api.helmholtz-blablador.fz-juelich.de/v1",
        ProviderFamily::Gwdg => "https://chat-ai.academiccloud.de/v1",
        ProviderFamily::Ionos => "https://openai.inference.de-txl.ionos.com/v1",
        _ => return None,
    };
    Some(address.to_owned())
}

fn data_source(source: &Object<DataSource>, timeout: Duration) -> EriService {
    let Object { id, fields, .. } = source;
    let scheme = if fields.hostname.contains("://") { "" } else { "https://" };
    let address = format!("{scheme}{}:{}", &*fields.hostname, fields.port);
    let mut service = EriService::new(&*fields.name, crate::guard::data_source(source), address);
    let secret = |field| SecretField::new(DataSource::TABLE, *id, field);
    service.credentials = match (fields.auth_method, fields.username_password_mode) {
        (AuthMethod::None, _) => Credentials::None,
        (AuthMethod::Kerberos, _) => Credentials::Kerberos,
        (AuthMethod::Token, _) => Credentials::Token(secret("Token")),
        (AuthMethod::UsernamePassword, Some(UsernamePasswordMode::OsUsernameSharedPassword)) => {
            Credentials::AccountPassword(secret("Password"))
        }
        (AuthMethod::UsernamePassword, _) => {
            Credentials::Password(fields.username.clone(), secret("Password"))
        }
    };
    service.retrieval_process = Some(fields.selected_retrieval_id.to_string());
    service.max_matches = Some(fields.max_matches.into());
    service.timeout = Some(timeout);
    service
}
