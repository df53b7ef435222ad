use std::{collections::HashMap, io::Read, process::Command};

use pinion_artifact::diff;
use pinion_model::{
    diff::{Diff, FileDiff},
    version::File,
};

use super::*;

fn compare(old: &Tree, new: &Tree) -> Vec<FileDiff> {
    let mut contents = HashMap::new();
    let [old, new] = [old, new].map(|tree| {
        let folder = tree.scan().unwrap();
        let file = |entry: &pinion_artifact::manifest::Entry| {
            let mut content = Vec::new();
            let size = folder.open(entry.hash).unwrap().read_to_end(&mut content).unwrap() as u64;
            contents.insert(entry.hash, content);
            File { path: entry.path.clone(), file_type: entry.file_type, hash: entry.hash, size }
        };
        folder.manifest.entries().iter().map(file).collect()
    });
    diff::compare(diff::pairs(old, new), &contents)
}

#[test]
fn what_lines_cannot_show_is_said_in_words() {
    let old = [
        ("crlf", "x\n"),
        ("image", "\0\r\n"),
        ("moved", "same"),
        ("run", "sh"),
        ("story", "a\nb\nc\nd\n"),
        ("was", "1"),
    ];
    let new = [
        ("crlf", "x\r\n"),
        ("image", "\0"),
        ("new/place", "same"),
        ("run*", "sh"),
        ("tale", "a\nb\nc\ne\n"),
        ("was", "-> run"),
    ];
    let notes: Vec<_> =
        compare(&tree(&old), &tree(&new)).iter().map(|it| format!("{}: {}", it.path(), it.notes.join("; "))).collect();
    assert_eq!(
        notes,
        [
            "crlf: line ends only, LF → CRLF",
            "image: binary, 3 bytes → 1 byte",
            "new/place: renamed from moved",
            "run: now executable",
            "tale: renamed from story",
            "was: removed",
            "was: new link"
        ]
    );
}

#[test]
fn the_words_that_changed_are_marked() {
    let files = compare(&tree(&[("a", "set expires 1h now\n")]), &tree(&[("a", "set expires 24h now\n")]));
    let marked: Vec<_> = files[0].hunks[0]
        .lines
        .iter()
        .flat_map(|line| line.marks.iter().map(|[start, end]| &line.text[*start..*end]))
        .collect();
    assert_eq!(marked, ["1h", "24h"]);
}

#[test]
fn git_applies_any_unified_diff_and_arrives_at_the_new_digest() {
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [old, new] = [(); 2].map(|()| {
            let mut files = vec![("kept".to_owned(), String::new())];
            for name in ["a", "b c", "d/e", "é"] {
                let lines = (0..random.usize(..14))
                    .map(|_| random.choice(["one\n", "two words\n", "\n", "\tx\r\n", "-- y\n", "a\rb"]).unwrap());
                let content = lines.collect();
                files.extend(
                    random
                        .choice([None, Some(""), Some(""), Some("*")])
                        .unwrap()
                        .map(|mode| (format!("{name}{mode}"), content)),
                );
            }
            tree(&files.iter().map(|(path, content)| (&**path, &**content)).collect::<Vec<_>>())
        });
        let [with_old, with_new] =
            [(&old, "\0old"), (&new, "\0new")].map(|(tree, content)| (tree.0.path().join("binary"), content));
        [&with_old, &with_new].iter().for_each(|(file, content)| fs::write(file, content).unwrap());
        let patch = Diff {
            from: None,
            to: None,
            commits: vec![],
            commits_lost: vec![],
            remote: None,
            files: compare(&old, &new),
        }
        .unified();
        let saved = tree(&[("patch", &patch)]);
        let mut git = Command::new("git");
        let applied = git
            .current_dir(old.0.path())
            .args(["apply", "--allow-empty"])
            .arg(saved.0.path().join("patch"))
            .output()
            .unwrap();
        assert!(applied.status.success(), "seed {seed}: {applied:?}\n{patch}");
        // The patch only names a binary.
        fs::write(with_old.0, with_new.1).unwrap();
        assert_eq!(old.digest(), new.digest(), "seed {seed}:\n{patch}");
    }
}
