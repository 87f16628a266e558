//! An app's home folder: safe saves, secrets, relative paths and backups.
