//! Where AI Studio's administrators leave their instructions.

use moonkeep_plugins::DeploymentNames;

pub(crate) fn names() -> DeploymentNames {
    DeploymentNames::new("mindwork-ai-studio")
        .shared_with_ai_studio()
        .with_registry_key(r"Software\github\MindWork AI Studio\Enterprise IT")
        .with_variable_prefix("MINDWORK_AI_STUDIO_ENTERPRISE_")
        .with_windows_folder(r"MindWorkAI\AI-Studio")
        .with_macos_folder("MindWork/AI Studio")
        .with_flatpak_folder("MindWorkAI")
        .with_extra_roots(
            "external_http_custom_root_certificates.yaml",
            [
                "MINDWORK_AI_STUDIO_EXTERNAL_HTTP_CUSTOM_ROOT_CERTIFICATES_ENABLED",
                "MINDWORK_AI_STUDIO_EXTERNAL_HTTP_CUSTOM_ROOT_CERTIFICATE_BUNDLE_PATH",
                "MINDWORK_AI_STUDIO_EXTERNAL_HTTP_CUSTOM_ROOT_CERTIFICATE_ALLOWED_HOSTS",
            ],
        )
}
