use std::{
    collections::HashMap,
    os::unix::fs::{MetadataExt, symlink},
};

use pinion_artifact::{Manifest, manifest::Entry};
use pinion_model::{FileHash, delivery::ContentsRequest, version::FileType};

use super::*;

type Files = BTreeMap<String, (FileType, String)>;

#[derive(Default)]
struct Memory(HashMap<FileHash, String>);

impl Store for Memory {
    fn add_to(&self, spool: &mut Spool, wanted: &ContentsRequest) -> Result<()> {
        let texts = wanted.versions.iter().flat_map(|it| &it.hashes).map(|hash| &self.0[hash]);
        texts.into_iter().try_for_each(|text| spool.add(text.as_bytes(), text.len() as u64).map(drop))
    }
}

/// Makes `root` hold `files`, whose paths start with their artifacts, and is cut off after so many steps.
fn sync(root: &Path, files: &Files, force: bool, mut steps: usize) -> Result<()> {
    let (mut store, mut entries) = (Memory::default(), BTreeMap::<Name, Vec<Entry>>::new());
    for (path, (file_type, text)) in files {
        let ((artifact, path), hash) = (path.split_once('/').unwrap(), FileHash::of(text.as_bytes()));
        entries.entry(artifact.parse()?).or_default().push(Entry { path: path.into(), file_type: *file_type, hash });
        store.0.insert(hash, text.clone());
    }
    let versions = entries.iter().map(|(artifact, entries)| {
        let manifest = Manifest::new(entries.clone()).unwrap();
        store.0.insert(manifest.digest().manifest_hash(), manifest.text().into());
        (artifact, manifest.digest())
    });
    let wanted =
        Wanted { id: "id", owner: "it".into(), revision: 1, versions: versions.collect(), is_pruned: &|_| true };
    Run::survey(root, wanted, &store)?.apply(&store, force, &mut || {
        steps.checked_sub(1).map(|left| steps = left).ok_or_else(|| Error::internal("cut off"))
    })
}

/// An empty folder counts as a file of no content, so that none is left behind unseen.
fn on_disk(root: &Path, folder: &str) -> Files {
    let mut files = Files::new();
    for entry in
        fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap).filter(|it| it.file_name() != record::FOLDER)
    {
        let (path, about) = (format!("{folder}{}", entry.file_name().display()), entry.metadata().unwrap());
        let file_type = if about.is_symlink() { FileType::Link } else { FileType::of_mode(about.mode()) };
        match about.is_dir().then(|| on_disk(root, &format!("{path}/"))) {
            Some(inner) if !inner.is_empty() => files.extend(inner),
            Some(_) => drop(files.insert(path + "/", (file_type, String::new()))),
            None => drop(files.insert(
                path,
                (file_type, std::io::read_to_string(open_content(&entry.path(), file_type).unwrap()).unwrap()),
            )),
        }
    }
    files
}

fn plain(paths: &[&str]) -> Files {
    paths.iter().map(|path| (path.to_string(), (FileType::Plain, "1".into()))).collect()
}

#[test]
fn any_series_of_versions_with_interruptions_ends_in_the_exact_tree_beside_strangers() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..12 {
        let (root, mut strangers) = (tempfile::tempdir().unwrap(), Files::new());
        for round in 0..12 {
            let mut files = Files::new();
            for _ in 0..random.usize(..8) {
                let path = Vec::from_iter((0..random.usize(2..5)).map(|_| ["a", "b"][random.usize(..2)])).join("/");
                if files.keys().all(|other| !other.starts_with(&path) && !path.starts_with(other)) {
                    files.insert(path, (FileType::ALL[random.usize(..3)], ["a", "b", "c"][random.usize(..3)].into()));
                }
            }
            if random.bool() {
                let outcome = sync(root.path(), &files, false, random.usize(..5));
                assert!(outcome.as_ref().err().is_none_or(|error| error.detail == "cut off"), "{outcome:?}");
                continue;
            }
            sync(root.path(), &files, false, usize::MAX).unwrap();
            files.extend(strangers.clone());
            assert_eq!(on_disk(root.path(), ""), files);
            let stranger = format!("{}mine{round}", ["", "a/"][random.usize(..2)]);
            strangers
                .extend(fs::write(root.path().join(&stranger), "1").map(|()| plain(&[&stranger])).unwrap_or_default());
        }
    }
}

#[test]
fn what_a_person_put_there_stops_even_a_forced_run() {
    let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let refusal = |paths: &[&str]| {
        let before = on_disk(root.path(), "");
        let refusal = sync(root.path(), &plain(paths), true, usize::MAX).unwrap_err().detail;
        assert_eq!(on_disk(root.path(), ""), before);
        refusal
    };
    sync(root.path(), &plain(&["web/conf/a", "web/lib/a"]), false, usize::MAX).unwrap();
    fs::write(root.path().join("web/conf/mine"), "1").unwrap();
    assert!(refusal(&["web/conf/mine"]).contains("web/conf/mine was not put there"));
    assert!(refusal(&["web/conf"]).contains("web/conf is a folder"));
    assert!(refusal(&[&format!("web/{}", "x".repeat(300))]).contains("cannot hold"));

    fs::rename(root.path().join("web/lib"), outside.path().join("lib")).unwrap();
    symlink(outside.path().join("lib"), root.path().join("web/lib")).unwrap();
    assert!(refusal(&["web/lib/b"]).contains("web/lib was not put there"));
    sync(root.path(), &plain(&[]), true, usize::MAX).unwrap();
    assert_eq!(on_disk(outside.path(), ""), plain(&["lib/a"]));
    assert_eq!(Vec::from_iter(on_disk(root.path(), "").into_keys()), ["web/conf/mine", "web/lib"]);
}

#[test]
fn an_edit_of_the_same_size_in_the_same_instant_is_seen() {
    let root = tempfile::tempdir().unwrap();
    for wanted in [plain(&["web/a"]), plain(&["web/b"])] {
        sync(root.path(), &plain(&["web/a"]), false, usize::MAX).unwrap();
        fs::write(root.path().join("web/a"), "2").unwrap();
        assert!(sync(root.path(), &wanted, false, usize::MAX).unwrap_err().detail.contains("web/a"));
        sync(root.path(), &wanted, true, usize::MAX).unwrap();
        assert_eq!(on_disk(root.path(), ""), wanted);
    }
}
