//! What running configuration plugins show to the user. None of it is stored.

mod api_key_prompt;
mod introduction;
mod mailbox_provider;
mod mandatory_info;

pub use api_key_prompt::ApiKeyPrompt;
pub use introduction::Introduction;
pub use mailbox_provider::{MailboxProvider, TransportSecurity};
pub use mandatory_info::MandatoryInfo;
