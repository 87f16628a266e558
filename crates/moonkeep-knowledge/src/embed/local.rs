//! A sentence-transformers model that runs in this process.

use std::path::Path;
use std::{fmt, fs};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tokenizers::{Tokenizer, TruncationParams};

use crate::{Embedder, Error};

const CONFIG: &str = "config.json";
const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
const POOLING: &str = "1_Pooling/config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
/// All that a model's folder needs, the largest last.
pub(super) const FILES: [&str; 5] = [CONFIG, SENTENCE_CONFIG, POOLING, TOKENIZER, WEIGHTS];

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Runs a sentence-transformers model of the BERT family on the CPU. No text leaves the machine.
///
/// ```no_run
/// # use moonkeep_knowledge::*;
/// let name = "sentence-transformers/all-MiniLM-L6-v2";
/// let folder = Hub::new("models").fetch(name, &mut |_, _| {})?;
/// let embedder = std::sync::Arc::new(LocalEmbedder::load(folder)?);
/// let index = Index::open("knowledge.sqlite")?.with_embedder(embedder);
/// # Ok::<(), Error>(())
/// ```
pub struct LocalEmbedder {
    name: String,
    model: BertModel,
    tokenizer: Tokenizer,
    pooling: Pooling,
}

#[derive(Deserialize)]
struct SentenceConfig {
    max_seq_length: usize,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Pooling {
    pooling_mode_cls_token: bool,
    pooling_mode_mean_tokens: bool,
}

impl LocalEmbedder {
    /// Loads the model in a folder, as sentence-transformers saves it or a [`Hub`](crate::Hub)
    /// fetches it.
    ///
    /// # Errors
    /// A file is missing or damaged, or the model is of another kind.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        Self::read(folder).map_err(|cause| {
            let remedy = "choose a sentence-transformers model of the BERT family";
            Error::Embedder(format!("cannot load {}: {cause}; {remedy}", folder.display()))
        })
    }

    fn read(folder: &Path) -> Result<Self, Failure> {
        let config: Config = json(folder, CONFIG)?;
        // Its relatives would load, and then count positions differently.
        if let Some(kind) = config.model_type.as_deref().filter(|kind| *kind != "bert") {
            return Err(format!("its type is {kind:?}").into());
        }
        let pooling: Pooling = json(folder, POOLING)?;
        if pooling.pooling_mode_cls_token == pooling.pooling_mode_mean_tokens {
            return Err("it pools neither by the mean nor by the first token alone".into());
        }
        let SentenceConfig { max_seq_length } = json(folder, SENTENCE_CONFIG)?;
        let max_length = max_seq_length.min(config.max_position_embeddings);
        let mut tokenizer = Tokenizer::from_bytes(bytes(folder, TOKENIZER)?)?;
        tokenizer.with_padding(None);
        tokenizer.with_truncation(Some(TruncationParams { max_length, ..Default::default() }))?;

        let weights = bytes(folder, WEIGHTS)?;
        // By its weights, so that a moved folder keeps its vectors and a changed one does not.
        let name = format!("local model {:.16x}", Sha256::digest(&weights));
        let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
        Ok(Self { name, model: BertModel::load(weights, &config)?, tokenizer, pooling })
    }

    /// One text at a time, since on a CPU padding costs more than batches gain.
    fn embed_one(&self, text: &str) -> Result<Vec<f32>, Failure> {
        let encoding = self.tokenizer.encode(text, true)?;
        let tokens = Tensor::new(encoding.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let states = self.model.forward(&tokens, &tokens.zeros_like()?, None)?.squeeze(0)?;
        let pooled =
            if self.pooling.pooling_mode_cls_token { states.get(0) } else { states.mean(0) };
        Ok(pooled?.to_vec1()?)
    }
}

impl Embedder for LocalEmbedder {
    fn model(&self) -> &str {
        &self.name
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let vectors: Result<_, _> = texts.iter().map(|text| self.embed_one(text)).collect();
        vectors.map_err(|cause| Error::Embedder(cause.to_string()))
    }
}

impl fmt::Debug for LocalEmbedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("LocalEmbedder").field("model", &self.name).finish_non_exhaustive()
    }
}

fn bytes(folder: &Path, file: &str) -> Result<Vec<u8>, Failure> {
    fs::read(folder.join(file)).map_err(|cause| format!("{file}: {cause}").into())
}

fn json<T: DeserializeOwned>(folder: &Path, file: &str) -> Result<T, Failure> {
    serde_json::from_slice(&bytes(folder, file)?).map_err(|cause| format!("{file}: {cause}").into())
}
