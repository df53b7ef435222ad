//! The parsers that are Pinion's own, on good inputs spoilt at random. None may panic, and what one accepts must hold.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pinion_artifact::{Manifest, manifest::Entry, spool::Spool, stream};
use pinion_model::{FileHash, address::Address, push::PushRequest, reference::Reference, version::FileType};

use super::*;

const TROUBLE: [&str; 26] = [
    "<<A",
    "a",
    "\0",
    "\n",
    "\r",
    " ",
    "/",
    "..",
    "//",
    "@",
    "?",
    "::",
    "%",
    "%ff",
    "#{",
    "\\",
    "'",
    "\"",
    "(",
    "[",
    "{",
    "é",
    "\u{feff}",
    "e\u{301}",
    "-1",
    "99999999999999999999",
];

/// `PINION_TEST_CASES` makes the run long, and `PINION_TEST_SEED` another.
fn fuzz(samples: &[impl AsRef<[u8]>], parse: impl Fn(&[u8]) -> bool) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(setting("PINION_TEST_SEED", 1)), 0);
    let cases = setting("PINION_TEST_CASES", 2000);
    for _ in 0..cases {
        let mut input = random.choice(samples).unwrap().as_ref().to_vec();
        for _ in 0..random.usize(1..5) {
            let other = random.choice(samples).unwrap().as_ref();
            let start = random.usize(..other.len());
            let piece = match random.u8(..5) {
                0 => Vec::new(),
                1 => vec![random.u8(..)],
                2 => other[start..random.usize(start..=other.len())].to_vec(),
                3 => random.choice(TROUBLE).unwrap().repeat(1 << random.u8(..10)).into(),
                _ => random.choice(TROUBLE).unwrap().into(),
            };
            let at = random.usize(..=input.len());
            input.splice(at..input.len().min(at + random.usize(..4)), piece);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| parse(&input)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("on {:?}", input.escape_ascii().to_string())));
    }
    assert!(0 < accepted && accepted < cases, "{accepted} of {cases} were accepted");
}

fn manifest_of(files: &[(&str, &[u8])]) -> Manifest {
    let entry = |(path, content): &(&str, &[u8])| Entry {
        path: path.to_string(),
        file_type: FileType::Plain,
        hash: FileHash::of(content),
    };
    Manifest::new(files.iter().map(entry).collect()).unwrap()
}

#[test]
fn manifests() {
    fuzz(&[manifest_of(&[("a/long/path/to/a/file", b""), ("a-b", b"1"), ("café au lait", b"2")]).text()], |input| {
        let Ok(manifest) = Manifest::parse(&String::from_utf8_lossy(input)) else { return false };
        assert_eq!(manifest.text(), String::from_utf8_lossy(input));
        assert!(
            manifest
                .entries()
                .iter()
                .all(|it| Path::new(&it.path).components().all(|part| matches!(part, std::path::Component::Normal(_))))
        );
        true
    });
}

#[test]
fn push_streams() {
    let (manifest, mut sample) = (manifest_of(&[("file", b"text")]), Vec::new());
    let request =
        format!(r#"{{"artifacts": [{{"name": "web", "digest": "{}"}}], "reason": "why"}}"#, manifest.digest());
    for frame in [&request, manifest.text(), "text", ""] {
        stream::write_frame(&mut sample, frame.as_bytes(), frame.len() as u64).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    fuzz(&[sample], |mut input| {
        let request = stream::read_request::<PushRequest>(&mut input).and_then(|mut it| it.clean());
        request.and_then(|()| stream::read_files(&mut input, &mut Spool::new(folder.path()))).is_ok()
    });
}

#[test]
fn metadata() {
    let ruby = [
        "name 'web'\nversion \"1.#{2}.3\"\ndepends 'tls', '~> 2.0'\n%w[a b].each { |it| depends it }\n",
        "name = :web\nname name.to_s\nversion IO.read(File.join(File.dirname(__FILE__), 'VERSION')).strip\n",
        "name 'web'\n{ 'a' => '>= 1.0' }.each do |it, range|\n  depends(it, range) if respond_to?(:depends)\nend\nlong_description <<~TEXT\n  é\nTEXT\n",
    ];
    let json = [r#"{"name": "web", "version": "1.0.0", "dependencies": {"tls": ">= 2.0", "apt": []}}"#];
    let hcl = [
        "module \"a\" {\n  source = \"x/y/${var.z}\"\n  list = [1, { b = true }]\n  text = <<-TEXT\n  %{ if c }é%{ endif }\n  TEXT\n}\n",
    ];
    let yaml = ["apiVersion: v2\nname: &n web\nversion: 1.0.0\ndependencies:\n  - { name: *n, version: '^1' }\n"];
    let kinds = Kinds::default();
    for (file, samples) in
        [("metadata.rb", &ruby[..]), ("metadata.json", &json), ("main.tf", &hcl), ("Chart.yaml", &yaml)]
    {
        fuzz(samples, |input| {
            let contents = |hash| Ok(if hash == FileHash::of(input) { input.to_vec() } else { b"1.0.0".to_vec() });
            Metadata::read(&manifest_of(&[(file, input), ("VERSION", b"1.0.0")]), &contents, &kinds).is_ok()
        });
    }
}

#[test]
fn addresses() {
    let samples = [
        "./cookbooks/web",
        "git::https://user:secret@git.example/infra.git//modules/vpc?ref=v1.2.0&depth=1",
        "git@git.example:team/infra.git//web",
        "https://files.example/web.tar.gz//inner?checksum=sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "registry.example/team/vpc/aws//modules/a?version=~> 5.0",
        "oci://registry.example:5000/team/web:1.0",
    ];
    fuzz(&samples, |input| String::from_utf8_lossy(input).parse::<Address>().map(|it| it.to_string()).is_ok());
}

#[test]
fn references() {
    let samples = [
        "web",
        "web@production@3",
        "web@staging@2027-01-31T22:00:00Z",
        "web@~> 1.2, < 2",
        "web@b3:94ded503f011",
        "web@latest",
        "web@git:abcdef1",
    ];
    fuzz(&samples, |input| {
        let Ok(reference) = String::from_utf8_lossy(input).parse::<Reference>() else { return false };
        assert_eq!(reference.to_string().parse::<Reference>().unwrap().to_string(), reference.to_string());
        true
    });
}
