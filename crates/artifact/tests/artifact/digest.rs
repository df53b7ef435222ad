use std::process::Command;

use pinion_artifact::{
    Manifest,
    archive::Archive,
    folder::{Folder, Scanner},
    kind::Kinds,
    spool::Spool,
};

use super::*;

const EXAMPLE: &[(&str, &str)] = &[
    ("bin/run*", "#!/bin/sh\n"),
    ("metadata.rb", "name 'web'\n"),
    ("recipes-old", "x\r\n"),
    ("recipes/default.rb", ""),
    ("start", "-> bin/run"),
];

fn tar(tree: &Tree, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new("tar").current_dir(tree.0.path()).args(["-cf", "-"]).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

fn read_archive(bytes: &[u8]) -> Result<Folder> {
    let archive = Archive::from_file(std::io::Cursor::new(bytes), Spool::new(&std::env::temp_dir()))?;
    let top = archive.top(&Kinds::default());
    Scanner::new(std::sync::Arc::new(archive), Kinds::default()).scan(&top, &top, None)
}

#[test]
fn the_documented_example() {
    let manifest = tree(EXAMPLE).scan().unwrap().manifest;
    assert_eq!(
        manifest.text(),
        "pinion-manifest 1
x bc1f407a11c9377c8b9b13f956b279c8462775105eb958fc9ae3c40de87cc96e bin/run
f 03eb120bb1e614cce452ad4ddabcb170101ed83ebb08e77878b9253f117f067b metadata.rb
f 6484443b04abd7cd481075aba09bde0b5365155845a085cb79278dd1c74c79ad recipes-old
f af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262 recipes/default.rb
l caa88a38b06231290c17e8f55dc5f78a1fabcc7d5e267f8f1d73b6dc90976ec6 start
"
    );
    assert_eq!(manifest.digest().to_string(), "b3:94ded503f01176a579cfe957c8950b6c6d92f5c98be2ae40e2ce22ec7bbc1c8a");
    assert_eq!(Manifest::parse(manifest.text()).unwrap(), manifest);
}

#[test]
fn every_difference_gives_another_digest() {
    let trees: &[&[(&str, &str)]] = &[
        &[("a", "x\n")],
        &[("a", "x\r\n")],
        &[("a*", "x\n")],
        &[("a", "1")],
        &[("b", "1")],
        &[("a", "-> 1")],
        &[("a", "bc")],
        &[("ab", "c")],
        &[("ab", "c"), ("empty", "")],
    ];
    let digests: std::collections::HashSet<_> = trees.iter().map(|files| tree(files).digest()).collect();
    assert_eq!(digests.len(), trees.len());
}

#[test]
fn a_folder_and_its_archives_have_one_digest() {
    let expected = tree(EXAMPLE).digest();
    let untidy = tree(&[EXAMPLE, &[("._x", "1"), ("recipes/.DS_Store", "2")]].concat());
    fs::create_dir(untidy.0.path().join("empty")).unwrap();
    assert_eq!(untidy.digest(), expected);

    let backwards = ["start", "recipes", "recipes-old", "metadata.rb", "bin", "._x"];
    for arguments in [&["."][..], &["-z", "."], &backwards, &["--format=pax", "."]] {
        assert_eq!(read_archive(&tar(&untidy, arguments)).unwrap().manifest.digest(), expected, "{arguments:?}");
    }
}

#[test]
fn an_archive_of_a_folder_loses_that_folder_and_no_other() {
    let files = tree(&[("web/conf/a", "1")]);
    let named = read_archive(&tar(&files, &["web"])).unwrap();
    assert_eq!(
        (named.root.file_name().and_then(|it| it.to_str()), &*named.manifest.entries()[0].path),
        (Some("web"), "conf/a")
    );
    assert_eq!(read_archive(&tar(&files, &["-C", "web", "."])).unwrap().manifest, named.manifest);
}

#[test]
fn an_archive_that_was_cut_off_is_refused_wherever_the_cut_is() {
    let files = tree(&[("a", "1"), ("b", "2")]);
    let (plain, zipped) = (tar(&files, &["a", "b"]), tar(&files, &["-z", "a", "b"]));
    for cut in [&plain[..0], &plain[..512], &plain[..1024], &plain[..1100], &plain[..2048], &zipped[..40]] {
        assert!(read_archive(cut).is_err(), "{} bytes", cut.len());
    }
}

#[test]
fn composed_and_decomposed_names_are_one() {
    let (composed, decomposed) = (("caf\u{e9}", "1"), ("cafe\u{301}", "1"));
    assert_eq!(tree(&[composed]).digest(), tree(&[decomposed]).digest());
    let refusal = tree(&[composed, decomposed]).refusal();
    assert!(refusal.contains(r"caf\u{e9}") && refusal.contains(r"cafe\u{301}"), "{refusal}");
}

#[test]
fn a_manifest_that_breaks_a_rule_is_refused() {
    let hash = pinion_model::FileHash::of(b"");
    let lines = |paths: &[&str]| {
        paths.iter().fold("pinion-manifest 1\n".to_owned(), |text, path| text + &format!("f {hash} {path}\n"))
    };
    assert!(Manifest::parse(&lines(&["a", "a-b", "b/c d"])).is_ok());
    let bad: &[&[&str]] = &[
        &["b", "a"],
        &["a", "a"],
        &["a", "a-b", "a/b"],
        &["/a"],
        &["../a"],
        &["a//b"],
        &["a/.git/b"],
        &["a\tb"],
        &["e\u{301}"],
    ];
    for paths in bad {
        assert!(Manifest::parse(&lines(paths)).is_err(), "{paths:?}");
    }
    assert!(Manifest::parse(lines(&["a"]).trim_end()).is_err());
}

#[test]
fn any_tree_has_the_digest_of_its_archive() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let parts = ["a", "b-", "b", ".c", "é", "x y", &"long".repeat(40)];
        let mut files = std::collections::BTreeMap::new();
        for _ in 0..random.usize(1..12) {
            let folders: String =
                (0..random.usize(0..3)).map(|_| format!("{}/", random.choice(parts).unwrap())).collect();
            let content = random.choice(["", "1", "\0\r\n", "-> a.file"]).unwrap();
            files.insert(format!("{folders}{}.file{}", random.choice(&parts[1..]).unwrap(), random.u8(..)), content);
        }
        let files = tree(&files.iter().map(|(path, content)| (path.as_str(), *content)).collect::<Vec<_>>());
        assert_eq!(read_archive(&tar(&files, &["."])).unwrap().manifest.digest(), files.digest(), "seed {seed}");
    }
}

#[test]
fn a_sparse_file_is_read_whole_or_refused() {
    let files = tree(&[("disk", "start")]);
    fs::File::options().write(true).open(files.0.path().join("disk")).unwrap().set_len(3 << 20).unwrap();
    for format in ["--format=gnu", "--format=pax"] {
        match read_archive(&tar(&files, &["--sparse", format, "."])) {
            Ok(archive) => assert_eq!(archive.manifest.digest(), files.digest(), "{format}"),
            Err(error) => assert!(format.ends_with("pax") && error.detail.contains("sparse"), "{error}"),
        }
    }
}
