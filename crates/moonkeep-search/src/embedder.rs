//! Choosing the embedder.

use std::sync::Arc;

use moonkeep_guard::services::EmbeddingService;
use moonkeep_guard::{Binding, SecurityPolicy};
use moonkeep_host::Host;
use moonkeep_knowledge::{Embedder, EndpointEmbedder, Error, Progress};

use crate::{Search, Settings, retry_policy, reveal, services};

impl Search {
    pub(crate) fn embedder(
        &self,
        host: &Host,
        download: Progress<'_>,
    ) -> Result<Option<Arc<dyn Embedder>>, Error> {
        let settings = host.cached_settings::<Settings>();
        let (wanted, model) = (settings.embedding_provider.trim(), settings.local_model.trim());
        if settings.keywords_only {
            return Ok(None);
        }
        if wanted.is_empty() && !model.is_empty() {
            return self.local(host, model, download).map(Some);
        }

        let binding = host.catalog().role::<Binding<Host, moonkeep_host::Error>>();
        let policy = binding.map(|it| it.policy(host)).unwrap_or_default();
        let demands = settings.demands().restrictions(&policy)?;
        let known = services(host).map(|it| it.embedders(host)).unwrap_or_default();
        if wanted.is_empty() {
            // Documents leave the house only by someone's choice.
            let in_house = demands.requiring_security(SecurityPolicy::SelfHosted);
            let first = known.iter().find(|it| policy.admit(&it.provider, &in_house).is_ok());
            return first.map(|service| connect(host, service)).transpose();
        }
        let service = find(&known, wanted)?;
        policy.admit(&service.provider, &demands).map_err(|refusal| {
            Error::Setup(format!("{:?} may not embed the documents: {refusal}", service.name))
        })?;
        connect(host, service).map(Some)
    }

    #[cfg(feature = "local-embeddings")]
    fn local(
        &self,
        host: &Host,
        model: &str,
        download: Progress<'_>,
    ) -> Result<Arc<dyn Embedder>, Error> {
        use moonkeep_knowledge::{Hub, LocalEmbedder};

        let mut loaded = crate::lock(&self.local_model);
        if let Some((_, embedder)) = loaded.as_ref().filter(|(name, _)| name == model) {
            return Ok(embedder.clone());
        }
        let folder = if std::path::Path::new(model).is_absolute() {
            model.into()
        } else {
            let hub = Hub::new(host.home().path(&crate::MODELS_FOLDER));
            hub.with_network(host.network()).fetch(model, download)?
        };
        let embedder = Arc::new(LocalEmbedder::load(folder)?);
        *loaded = Some((model.to_owned(), embedder.clone()));
        Ok(embedder)
    }

    #[cfg(not(feature = "local-embeddings"))]
    fn local(&self, _: &Host, _: &str, _: Progress<'_>) -> Result<Arc<dyn Embedder>, Error> {
        let remedy = "build with the feature `local-embeddings`, or reset `Knowledge.LocalModel`";
        Err(Error::Setup(format!("this build runs no local model; {remedy}")))
    }
}

fn find<'a>(known: &'a [EmbeddingService], wanted: &str) -> Result<&'a EmbeddingService, Error> {
    let is_wanted = |text: &str| text.trim().to_lowercase() == wanted.to_lowercase();
    let mut found =
        known.iter().filter(|it| it.provider.id().is_some_and(is_wanted) || is_wanted(&it.name));
    let cause = match (found.next(), found.next()) {
        (Some(service), None) => return Ok(service),
        (None, _) => "there is no embedding provider",
        _ => "several embedding providers are called",
    };
    Err(Error::Setup(format!("{cause} {wanted:?}; set `Knowledge.EmbeddingProvider` to an `Id`")))
}

fn connect(host: &Host, service: &EmbeddingService) -> Result<Arc<dyn Embedder>, Error> {
    let connect = || {
        let address = service.address.as_deref().ok_or_else(|| {
            Error::Setup("no `embeddings` API is known for it; choose another".to_owned())
        })?;
        let embedder = EndpointEmbedder::new(address, &service.model)?
            .with_network(host.network_for(address))
            .with_retry_policy(retry_policy(service.timeout))
            .with_batch_size(service.batch_size)
            .with_token_limit(service.token_limit);
        let key = service.key.map(|key| reveal(host, key)).transpose()?.flatten();
        Ok(key.into_iter().fold(embedder, EndpointEmbedder::with_key))
    };
    let named =
        |error: Error| Error::Setup(format!("the embedding provider {:?}: {error}", service.name));
    Ok(Arc::new(connect().map_err(named)?))
}
