//! Archives as other programs write them.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub(crate) type Writer = ZipWriter<Cursor<Vec<u8>>>;

pub(crate) fn finish(writer: Writer) -> Vec<u8> {
    writer.finish().unwrap().into_inner()
}

/// An unfinished archive with these entries, whatever their names.
pub(crate) fn start(entries: &[(&str, &[u8])]) -> Writer {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer
}

pub(crate) fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    finish(start(entries))
}

/// An archive of empty entries.
pub(crate) fn named(names: &[&str]) -> Vec<u8> {
    zip(&names.iter().map(|name| (*name, &[][..])).collect::<Vec<_>>())
}

/// Overwrites each occurrence of some bytes, to get what the writer would refuse to write.
pub(crate) fn patch(mut archive: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    let starts: Vec<_> = (0..archive.len()).filter(|&at| archive[at..].starts_with(from)).collect();
    assert!(!starts.is_empty());
    starts.into_iter().for_each(|at| archive[at..][..to.len()].copy_from_slice(to));
    archive
}
