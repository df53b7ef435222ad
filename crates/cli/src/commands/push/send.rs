//! The stream of a push.

use std::{
    collections::BTreeSet,
    io::{BufWriter, Write},
};

use pinion_artifact::stream::{FRAME_OVERHEAD, write_frame};
use pinion_model::{
    Error, FileHash, Result,
    plan::Change,
    push::{PushRequest, STREAM_TYPE},
};

use super::progress;
use crate::{client::Client, sources::Source};

/// Only files of the sources are ever sent, whatever the server asks for.
pub fn send(
    client: &Client,
    request: &PushRequest,
    sources: &[Source],
    mut missing: BTreeSet<FileHash>,
) -> Result<Change> {
    let mut files = Vec::new();
    for Source { folder, .. } in sources {
        let hashes = folder.manifest.hashes().filter(|hash| missing.remove(hash));
        files.extend(hashes.filter_map(|hash| Some((folder, hash, folder.size(hash)?))));
    }
    let header = serde_json::to_vec(request).map_err(Error::internal)?;
    let length =
        files.iter().map(|(.., size)| *size).chain([header.len() as u64]).map(|size| size + FRAME_OVERHEAD).sum();
    let bar = progress(length, "Sending [{bar:30}] {bytes}/{total_bytes} {bytes_per_sec}");

    let write_stream = |pipe| {
        let mut stream = BufWriter::with_capacity(64 << 10, pipe);
        write_frame(&mut stream, &header[..], header.len() as u64)?;
        for (folder, hash, size) in &files {
            write_frame(&mut stream, folder.open(*hash).map_err(std::io::Error::other)?, *size)?;
        }
        stream.flush()
    };
    let (reader, writer) = std::io::pipe().map_err(Error::internal)?;
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| write_stream(writer));
        let answer = client.post_stream(&client.in_project("pushes"), STREAM_TYPE, &mut bar.wrap_read(reader));
        match writing.join().expect("writing the stream does not panic") {
            // A broken pipe only means that the call has ended, and the call tells why.
            Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Error::invalid(format!("A file could not be sent: {cause}"))
                    .remedy("Nothing was stored. Push again."))
            }
            _ => answer,
        }
    })
}
