//! The push stream: frames of an 8-byte big-endian length and that many bytes. The first is the request, in JSON.
//! Files carry no names or hashes, because the server works out each hash for itself.

use std::io::{self, BufRead, Read, Write};

use pinion_model::{Result, json};

use crate::{
    limits::{self, MAX_LISTING_BYTES},
    spool::{Spool, cut_off},
};

/// What a frame adds to its content.
pub const FRAME_OVERHEAD: u64 = 8;

pub fn write_frame(stream: &mut impl Write, content: impl Read, size: u64) -> io::Result<()> {
    stream.write_all(&size.to_be_bytes())?;
    match io::copy(&mut content.take(size), stream)? {
        copied if copied == size => Ok(()),
        _ => Err(io::Error::other("a file shrank while it was being sent")),
    }
}

fn read_length(stream: &mut impl Read) -> Result<u64> {
    let mut length = [0; FRAME_OVERHEAD as usize];
    stream.read_exact(&mut length).map_err(cut_off)?;
    Ok(u64::from_be_bytes(length))
}

pub fn read_request<T: serde::de::DeserializeOwned>(stream: &mut impl Read) -> Result<T> {
    let length = read_length(stream)?;
    limits::check(length, MAX_LISTING_BYTES, "bytes in a push's first frame")?;
    let mut request = Vec::new();
    stream.take(length).read_to_end(&mut request).map_err(cut_off)?;
    json::parse(&request)
}

pub fn read_files(stream: &mut impl BufRead, spool: &mut Spool) -> Result<()> {
    while !stream.fill_buf().map_err(cut_off)?.is_empty() {
        let size = read_length(stream)?;
        spool.add(&mut *stream, size)?;
    }
    Ok(())
}
