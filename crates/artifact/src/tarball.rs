//! Writes a tar archive piece by piece, so that a download never holds a whole file.
//! The same files always give the same bytes.

use std::os::unix::ffi::OsStrExt;

use pinion_model::version::{File, FileType};
use tar::{EntryType, Header};

const BLOCK: u64 = 512;
pub const END: [u8; 2 * BLOCK as usize] = [0; _];

/// All that comes before a file's content. For a link that is everything, and `target` is its content.
pub fn header(file: &File, target: &[u8]) -> std::io::Result<Vec<u8>> {
    let (mut header, mut builder) = (Header::new_gnu(), tar::Builder::new(Vec::new()));
    header.set_mode(if file.file_type == FileType::Plain { 0o644 } else { 0o755 });
    header.set_mtime(0);
    header.set_uid(0);
    header.set_gid(0);
    if file.file_type == FileType::Link {
        header.set_entry_type(EntryType::Symlink);
        header.set_size(0);
        // The literal setter keeps a target such as `a//b` byte for byte; only a long one needs the other.
        match header.set_link_name_literal(target) {
            Ok(()) => builder.append_data(&mut header, &file.path, std::io::empty())?,
            Err(_) => builder.append_link(&mut header, &file.path, std::ffi::OsStr::from_bytes(target))?,
        }
    } else {
        header.set_entry_type(EntryType::Regular);
        header.set_size(file.size);
        builder.append_data(&mut header, &file.path, std::io::empty())?;
    }
    Ok(std::mem::take(builder.get_mut()))
}

/// What follows content of this size.
pub fn padding(size: u64) -> &'static [u8] {
    &END[..(size.next_multiple_of(BLOCK) - size) as usize]
}
