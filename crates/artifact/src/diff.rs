//! Compares the files of two versions.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::{Duration, Instant},
};

use pinion_model::{
    FileHash,
    diff::{Contents, DiffLine, FileDiff, FileSide, Hunk, Sign},
    version::{File, FileType},
    words::size,
};
use similar::{ChangeTag, TextDiff};

use crate::limits::{MAX_DIFF_BYTES, MAX_DIFF_FILE_BYTES};

const CONTEXT_LINES: usize = 3;
/// After this the diff is still right, but may show more lines as changed than it must, and marks no words.
const TIME_FOR_BEST_DIFF: Duration = Duration::from_secs(1);
/// With more new or removed files than this, only renames with no edit are looked for.
const MAX_RENAME_CANDIDATES: usize = 50;

/// The file before and the file after. One may be absent.
pub type Pair = (Option<File>, Option<File>);

/// The files that differ, with a file that only moved paired with itself.
pub fn pairs(from: Vec<File>, to: Vec<File>) -> Vec<Pair> {
    let mut old: BTreeMap<String, File> = from.into_iter().map(|file| (file.path.clone(), file)).collect();
    let is_link = |file: &File| file.file_type == FileType::Link;
    let (mut pairs, mut new) = (Vec::new(), Vec::new());
    for file in to {
        match old.remove(&file.path) {
            Some(before) if (before.hash, before.file_type) == (file.hash, file.file_type) => {}
            // A link's target and a file's content have nothing to do with each other.
            Some(before) if is_link(&before) != is_link(&file) => {
                pairs.extend([(Some(before), None), (None, Some(file))])
            }
            Some(before) => pairs.push((Some(before), Some(file))),
            None => new.push(file),
        }
    }
    let mut gone = BTreeMap::<_, Vec<File>>::new();
    old.into_values().rev().for_each(|file| gone.entry((file.hash, is_link(&file))).or_default().push(file));
    for file in new {
        let before = gone.get_mut(&(file.hash, is_link(&file))).filter(|_| file.size > 0).and_then(Vec::pop);
        pairs.push((before, Some(file)));
    }
    pairs.extend(gone.into_values().flatten().map(|file| (Some(file), None)));
    pairs
}

fn sides(pair: &Pair) -> impl Iterator<Item = &File> + Clone {
    pair.0.iter().chain(&pair.1)
}

/// Whether it is the file at `path`, before or after.
pub fn concerns(pair: &Pair, path: &str) -> bool {
    sides(pair).any(|file| file.path == path)
}

fn has_same_content((from, to): &Pair) -> bool {
    from.as_ref().map(|file| file.hash) == to.as_ref().map(|file| file.hash)
}

/// The files whose content [`compare`] should be given, within the limits.
pub fn to_read(pairs: &[Pair]) -> Vec<&File> {
    let mut room = MAX_DIFF_BYTES;
    let fits = |pair: &&Pair| {
        let left = room.checked_sub(sides(pair).map(|file| file.size).sum());
        left.filter(|_| sides(pair).all(|file| file.size <= MAX_DIFF_FILE_BYTES)).map(|left| room = left).is_some()
    };
    pairs.iter().filter(|pair| !has_same_content(pair)).filter(fits).flat_map(sides).collect()
}

/// Text is UTF-8 with no NUL. Anything else is shown as binary.
fn as_text(content: &[u8]) -> Option<&str> {
    str::from_utf8(content).ok().filter(|text| !text.contains('\0'))
}

/// In order of path.
pub fn compare(mut pairs: Vec<Pair>, contents: &HashMap<FileHash, impl AsRef<[u8]>>) -> Vec<FileDiff> {
    let content =
        |file: &Option<File>| file.as_ref().map_or(Some(&[][..]), |file| contents.get(&file.hash).map(AsRef::as_ref));
    join_edited_renames(&mut pairs, |file| content(file).and_then(as_text));
    let deadline = Instant::now() + TIME_FOR_BEST_DIFF;
    let mut diffs: Vec<_> =
        pairs.iter().map(|pair| compare_file(pair, content(&pair.0).zip(content(&pair.1)), deadline)).collect();
    diffs.sort_by(|a, b| a.path().cmp(b.path()));
    diffs
}

/// A removed file and a new one that share more than half their lines are one file, renamed.
fn join_edited_renames<'a>(pairs: &mut Vec<Pair>, text: impl Fn(&Option<File>) -> Option<&'a str>) {
    let candidates = |pick: fn(&Pair) -> (&Option<File>, &Option<File>)| -> Vec<(usize, HashSet<&str>)> {
        let alone = pairs.iter().map(pick).enumerate().filter(|(_, (_, other))| other.is_none());
        let files = alone.filter(|(_, (file, _))| file.as_ref().is_some_and(|file| file.file_type != FileType::Link));
        files
            .take(MAX_RENAME_CANDIDATES + 1)
            .filter_map(|(place, (file, _))| Some((place, text(file)?.lines().collect())))
            .collect()
    };
    let (mut removed, added) = (candidates(|pair| (&pair.0, &pair.1)), candidates(|pair| (&pair.1, &pair.0)));
    if removed.len().max(added.len()) > MAX_RENAME_CANDIDATES {
        return;
    }
    for (place, lines) in added {
        let percent_shared =
            |old: &HashSet<&str>| 100 * old.intersection(&lines).count() / old.len().max(lines.len()).max(1);
        let best = removed.iter().map(|(_, old)| percent_shared(old)).enumerate().max_by_key(|(_, shared)| *shared);
        if let Some((best, 51..)) = best {
            pairs[place].0 = pairs[removed.swap_remove(best).0].0.take();
        }
    }
    pairs.retain(|pair| sides(pair).next().is_some());
}

fn compare_file(pair: &Pair, contents: Option<(&[u8], &[u8])>, deadline: Instant) -> FileDiff {
    let texts = contents.and_then(|(old, new)| as_text(old).zip(as_text(new)));
    let sizes = sides(pair).map(|file| size(file.size)).collect::<Vec<_>>().join(" → ");
    let (kind, note) = match texts {
        _ if has_same_content(pair) => (Contents::Same, None),
        _ if contents.is_none() => (Contents::TooLarge, Some(format!("too large to compare here, {sizes}"))),
        None => (Contents::Binary, Some(format!("binary, {sizes}"))),
        Some((old, new)) if old != new && old.replace("\r\n", "\n") == new.replace("\r\n", "\n") => {
            (Contents::LineEndsOnly, Some(format!("line ends only, {} → {}", line_ends(old), line_ends(new))))
        }
        Some(_) => (Contents::Text, None),
    };
    let hunks =
        texts.filter(|_| kind != Contents::Same).map(|(old, new)| hunks(old, new, deadline)).unwrap_or_default();
    let count = |sign| hunks.iter().flat_map(|hunk: &Hunk| &hunk.lines).filter(|line| line.sign == sign).count();
    let side =
        |file: &Option<File>| file.clone().map(|File { path, file_type, size, .. }| FileSide { path, file_type, size });
    FileDiff {
        from: side(&pair.0),
        to: side(&pair.1),
        contents: kind,
        notes: notes(pair).into_iter().chain(note).collect(),
        added: count(Sign::Added),
        removed: count(Sign::Removed),
        hunks,
    }
}

fn line_ends(text: &str) -> &'static str {
    match text.matches("\r\n").count() {
        0 => "LF",
        count if count == text.matches('\n').count() => "CRLF",
        _ => "mixed",
    }
}

fn notes((from, to): &Pair) -> Vec<String> {
    let renamed = from.as_ref().zip(to.as_ref()).filter(|(from, to)| from.path != to.path);
    let type_note = match (from.as_ref().map(|it| it.file_type), to.as_ref().map(|it| it.file_type)) {
        (None, Some(FileType::Plain)) => Some("new"),
        (None, Some(FileType::Executable)) => Some("new, executable"),
        (None, Some(FileType::Link)) => Some("new link"),
        (Some(FileType::Link), None) => Some("link removed"),
        (Some(_), None) => Some("removed"),
        (Some(FileType::Plain), Some(FileType::Executable)) => Some("now executable"),
        (Some(FileType::Executable), Some(FileType::Plain)) => Some("no longer executable"),
        (Some(FileType::Link), Some(_)) => Some("link"),
        _ => None,
    };
    renamed
        .map(|(from, _)| format!("renamed from {}", from.path))
        .into_iter()
        .chain(type_note.map(String::from))
        .collect()
}

fn hunks(old: &str, new: &str, deadline: Instant) -> Vec<Hunk> {
    // Only LF ends a line, as for patch tools. The library's own splitting would end one at a lone CR too.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().deadline(deadline).diff_slices(&old, &new);
    let hunk = |steps: Vec<similar::DiffOp>| {
        let changes = steps.iter().flat_map(|step| diff.iter_inline_changes_deadline(step, Some(deadline)));
        let lines = changes.map(|change| {
            let sign = match change.tag() {
                ChangeTag::Equal => Sign::Kept,
                ChangeTag::Delete => Sign::Removed,
                ChangeTag::Insert => Sign::Added,
            };
            let mut line = DiffLine { sign, text: String::new(), marks: Vec::new() };
            for &(is_changed, piece) in change.values() {
                line.marks.extend(is_changed.then_some([line.text.len(), line.text.len() + piece.len()]));
                line.text += piece;
            }
            line
        });
        Hunk { from_offset: steps[0].old_range().start, to_offset: steps[0].new_range().start, lines: lines.collect() }
    };
    diff.grouped_ops(CONTEXT_LINES).into_iter().map(hunk).collect()
}
