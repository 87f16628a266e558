//! Content that cannot be parted from its restrictions by accident.

use std::fmt;

use crate::{Policy, Provider, Refusal, Restrictions};

/// Content together with what it demands. The only way to the content is
/// [`deliver`](Self::deliver), which asks the policy and tightens the receiving conversation.
///
/// ```
/// # use moonkeep_guard::*;
/// fn send(text: &str) {}
/// let payload = Payload::new(String::from("salaries"), Restrictions::default());
/// let mut conversation = Restrictions::default();
/// send(&payload.deliver(&Policy::default(), &Provider::unknown(), &mut conversation)?);
/// # Ok::<(), Undelivered>(())
/// ```
///
/// It does not pass for a string, and does not print as one:
///
/// ```compile_fail,E0308
/// # use moonkeep_guard::*;
/// fn send(text: &str) {}
/// let payload = Payload::new(String::from("salaries"), Restrictions::default());
/// send(&payload);
/// ```
///
/// ```compile_fail,E0277
/// # use moonkeep_guard::*;
/// let payload = Payload::new(String::from("salaries"), Restrictions::default());
/// let text = format!("{payload}");
/// ```
#[derive(Clone)]
pub struct Payload<T = String> {
    content: T,
    restrictions: Restrictions,
}

impl<T> Payload<T> {
    /// Binds content to the restrictions of its origin.
    pub fn new(content: T, restrictions: Restrictions) -> Self {
        Self { content, restrictions }
    }

    /// What the content demands.
    pub fn restrictions(&self) -> &Restrictions {
        &self.restrictions
    }

    /// Hands the content to a conversation with `provider`, and adds its restrictions to those of
    /// the `conversation`.
    ///
    /// # Errors
    /// The provider may not see the content or the conversation. The conversation stays as it was,
    /// and the error holds the payload for another try.
    pub fn deliver(
        self,
        policy: &Policy,
        provider: &Provider,
        conversation: &mut Restrictions,
    ) -> Result<T, Undelivered<T>> {
        let merged = conversation.merge(&self.restrictions);
        match policy.admit(provider, &merged) {
            Ok(()) => {
                *conversation = merged;
                Ok(self.content)
            }
            Err(refusal) => Err(Undelivered { refusal, payload: self }),
        }
    }
}

impl Payload {
    /// This text, the separator and the other text, under the restrictions of both.
    #[must_use]
    pub fn join(self, separator: &str, other: &Self) -> Self {
        let restrictions = self.restrictions.merge(&other.restrictions);
        Self::new(self.content + separator + &other.content, restrictions)
    }
}

/// Leaves the content out.
impl<T> fmt::Debug for Payload<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut payload = formatter.debug_struct("Payload");
        payload.field("restrictions", &self.restrictions).finish_non_exhaustive()
    }
}

/// A payload that a provider may not see.
#[derive(thiserror::Error)]
#[error("{refusal}")]
#[non_exhaustive]
pub struct Undelivered<T = String> {
    /// Why not.
    pub refusal: Refusal,
    /// The payload, unchanged.
    pub payload: Payload<T>,
}

// Deriving it would demand `T: Debug`, though the content is never shown.
impl<T> fmt::Debug for Undelivered<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Undelivered").field(&self.refusal).field(&self.payload).finish()
    }
}
