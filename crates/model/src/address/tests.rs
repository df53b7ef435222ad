use super::*;

const SUM: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

#[test]
fn each_form_has_one_meaning() {
    for (written, meant) in [
        ("cookbooks/web", "./cookbooks/web"),
        ("../x.tgz//a/./b/", "../x.tgz//a/b"),
        ("./what?", "./what?"),
        ("github.com/o/r//m?ref=team/x", "git::https://github.com/o/r.git//m?ref=team/x"),
        ("github.com/o/r/a/b", "git::https://github.com/o/r.git//a/b"),
        ("git@git.example:o/r.git//m?depth=1&ref=v1+b", "git::git@git.example:o/r.git//m?ref=v1+b&depth=1"),
        ("git::file:///srv/r//m", "git::file:///srv/r//m"),
        ("https://files.example/a.zip//*/m?sig=a//b", "https://files.example/a.zip//*/m?sig=a//b"),
        (
            &format!("https://files.example/a?checksum={}", SUM.to_uppercase()),
            &format!("https://files.example/a?checksum=sha256:{SUM}&archive=tar.gz"),
        ),
        (
            "acme/vpc/aws//modules/a?version=~> 1.2",
            &format!("{DEFAULT_MODULE_REGISTRY}/acme/vpc/aws//modules/a?version=~> 1.2"),
        ),
        ("Modules.Example:8443/acme/vpc/aws", "modules.example:8443/acme/vpc/aws"),
        ("oci://images.example:5000/team/web", "oci://images.example:5000/team/web:latest"),
    ] {
        assert_eq!(written.parse::<Address>().unwrap().to_string(), *meant);
    }
}

#[test]
fn a_number_after_the_host_is_a_port_only_in_a_url() {
    let remote = |text: &str| match text.parse::<Address>().unwrap().package {
        Package::Git(git) => git.remote,
        other => panic!("{other:?}"),
    };
    assert_eq!(Url::parse(&remote("git::ssh://git@git.example:2222/o/r")).unwrap().port(), Some(2222));
    assert_eq!(remote("git@git.example:2222/o/r").split_once(':').unwrap().1, "2222/o/r");
}

#[test]
fn a_refusal_quotes_the_address_and_shows_the_right_form() {
    for (written, shown) in [
        ("git::https://git.example/r.git?ref=v1//m", "Write it like git::https://git.example/r.git//m?ref=v1"),
        ("https://git.example/r.git?ref=v1", "Write it like git::https://git.example/r.git?ref=v1"),
        ("git::ssh://git@git.example:o/r", "Write it like git::ssh://git@git.example/o/r"),
        ("github.com/o/r//../x", "leaves its package"),
        ("github.com/o/r?ref=--upload-pack=x", "its ref"),
        ("git::ext::sh", "not followed by a repository"),
        ("s3::https://files.example/a", "cannot fetch"),
        ("https://files.example/a.zip?checksum=md5:00", "checksum=sha256:"),
        ("acme/vpc/aws?version=new", "is not a constraint"),
        ("oci://web:1.0", "oci://REGISTRY/IMAGE:TAG"),
    ] {
        let refusal = written.parse::<Address>().unwrap_err().to_string();
        assert!(refusal.contains(written) && refusal.contains(shown), "{refusal}");
    }
}

#[test]
fn no_secret_is_kept_or_shown() {
    for (written, kept) in [
        ("git::https://ci:hunter2@git.example/r?ref=a@b", "git::https://git.example/r?ref=a@b"),
        ("git::https://hunter2@git.example/r?sshkey=hunter2&ref=v1//m", "git::https://git.example/r?ref=v1//m"),
        ("https://ci:hunter2/?@hunter2@files.example/a.zip?token=hunter2", "https://files.example/a.zip"),
        ("oci://ci:hunter2@images.example/web", "oci://images.example/web"),
        ("ci:hunter2@git.example/r?x=1", "git.example/r"),
    ] {
        assert_eq!(less_secrets(written), kept);
        assert!(
            !written.parse::<Address>().err().is_some_and(|error| error.to_string().contains("hunter2")),
            "{written}"
        );
    }
    for plain in [
        "git::ssh://git@git.example:22/r",
        "deploy@git.example:r",
        &format!("oci://images.example:5000/web:1@sha256:{SUM}"),
        "./a@b",
    ] {
        assert_eq!(less_secrets(plain), plain);
    }
}

#[test]
fn whatever_is_read_prints_as_text_that_reads_the_same() {
    let starts = [
        "",
        "./",
        "git::",
        "git::https://h.example/",
        "https://h.example/",
        "git@h.example:",
        "github.com/o/",
        "h.example/a/b/",
        "oci://h.example/",
    ];
    let pieces = [
        "r",
        "a.zip",
        "/",
        "//",
        "m",
        "..",
        ".",
        "?",
        "ref=",
        "version=",
        "1.2",
        "&",
        "depth=2",
        "%26",
        ":",
        "@",
        "x=y",
        "archive=zip",
    ];
    let (mut random, mut read) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..20_000 {
        let start = random.choice(starts).unwrap();
        let text: String =
            [start].into_iter().chain((0..random.usize(1..7)).map(|_| random.choice(pieces).unwrap())).collect();
        let Ok(address) = text.parse::<Address>() else { continue };
        assert_eq!(
            address.to_string().parse::<Address>().map(|it| it.to_string()).ok(),
            Some(address.to_string()),
            "{text}"
        );
        read += 1;
    }
    assert!(read > 5000, "{read}");
}
