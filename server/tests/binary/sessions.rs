use crate::harness::*;

#[test]
fn the_first_start_prints_a_link_that_makes_one_admin() {
    let server = Server::serve(tempfile::tempdir().unwrap(), &[]);
    let fields = format!(
        "secret={}&name=ops&password={PASSWORD}",
        server.ready["link"].as_str().unwrap().rsplit('/').next().unwrap()
    );
    assert_eq!(server.form("", "/actions/redeem-link", &fields).header("location"), "/");
    assert_eq!(server.page(&server.sign_in("ops"), "/settings/people").status, 200);

    server.form("", "/actions/redeem-link", &fields.replace("ops", "second"));
    assert!(server.sh("pinion admin token --user second").fails(1).contains("no user second"));
    assert_eq!(server.sh("stat -c %a pinion-data pinion-data/signing.key").ok(), "700\n600\n");
}

#[test]
fn a_form_from_elsewhere_is_refused() {
    let server = Server::start();
    let cookie = server.sign_in("admin");
    let elsewhere: [&[(&str, &str)]; 4] = [
        &[],
        &[("origin", "http://other.example")],
        &[("origin", "null")],
        &[("sec-fetch-site", "same-site"), ("origin", &server.url)],
    ];
    for headers in elsewhere {
        let answer =
            server.http("POST", "/actions/create-project", &[headers, &[("cookie", &cookie)]].concat(), "name=forged");
        assert_eq!(answer.status, 403, "{headers:?}");
    }
    assert_eq!(server.http("POST", "/api/v1/projects", &[("cookie", &cookie)], r#"{"name":"forged"}"#).status, 401);
    assert_eq!(server.sh("pinion project list").ok(), "default\n");
}

#[test]
fn a_session_has_a_guarded_cookie_a_new_id_and_an_end() {
    let server = Server::start();
    let failed = server.form("", "/actions/sign-in", "name=admin&password=wrong&next=/");
    let planted = failed.header("set-cookie").split(';').next().unwrap();
    let answer =
        server.form(planted, "/actions/sign-in", &format!("name=admin&password={PASSWORD}&next=//other.example"));
    assert_eq!(answer.header("location"), "/");
    let (cookie, attributes) = answer.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Lax"), "{attributes}");
    assert_eq!((server.page(planted, "/settings").status, server.page(cookie, "/settings").status), (303, 200));

    server.form(cookie, "/actions/sign-out", "");
    assert_eq!(server.page(cookie, "/settings").header("location"), "/sign-in?next=%2Fsettings");
}

#[test]
fn pages_have_a_policy_and_peoples_text_stays_text() {
    let server = Server::start().with_cookbooks();
    let markup = "</textarea><img src=x>";
    server.sh(&format!("pinion env attributes staging --set 'note={markup}' -m '{markup}'")).ok();
    server.write("cookbooks/web/a.rb", format!("x = '{markup}'"));
    server.write("cookbooks/web/b", markup);
    server.sh("pinion push cookbooks/web").ok();
    let cookie = server.sign_in("admin");
    for page in [
        "diff?to=web",
        "artifacts/web/versions/latest/files/a.rb",
        "artifacts/web/versions/latest/files/b",
        "search?q=%3Cimg%20src=x%3E",
        "environments/staging/settings",
        "environments/staging/revisions/2",
        "audit",
        "audit/5",
        "artifacts/%3Cimg%20src=x%3E",
    ] {
        let answer = server.page(&cookie, &format!("/projects/default/{page}"));
        assert!(answer.text.contains("&lt;img src=x") && !answer.text.contains("<img"), "{page}: {}", answer.text);
        let policy = answer.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("'unsafe-inline'"), "{policy}");
    }
    let file =
        server.api_as(&server.token, "GET", &format!("{PROJECT}/artifacts/web/versions/latest/files/metadata.rb"), "");
    assert!(
        file.header("content-security-policy").contains("sandbox")
            && file.header("x-content-type-options") == "nosniff"
    );
}
