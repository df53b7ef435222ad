//! The stream of a push.

use std::io::{BufWriter, Read, Write};

use pinion_artifact::stream::{FRAME_OVERHEAD, write_frame};
use pinion_model::{
    Error, Result,
    plan::Change,
    push::{PushRequest, STREAM_TYPE},
};

use super::progress;
use crate::client::Client;

/// A file's size, and how to read it.
pub type Outgoing<'a> = (u64, Box<dyn Fn() -> Result<Box<dyn Read + 'a>> + Sync + 'a>);

pub fn send(client: &Client, request: &PushRequest, files: &[Outgoing]) -> Result<Change> {
    let header = serde_json::to_vec(request).map_err(Error::internal)?;
    let length =
        files.iter().map(|(size, _)| *size).chain([header.len() as u64]).map(|size| size + FRAME_OVERHEAD).sum();
    let bar = progress(length, "Sending [{bar:30}] {bytes}/{total_bytes} {bytes_per_sec}");

    let write_stream = |pipe| {
        let mut stream = BufWriter::with_capacity(64 << 10, pipe);
        write_frame(&mut stream, &header[..], header.len() as u64)?;
        for (size, open) in files {
            write_frame(&mut stream, open().map_err(std::io::Error::other)?, *size)?;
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
