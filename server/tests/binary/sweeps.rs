//! Two sweeps over every route: each refuses the anonymous and the unprivileged, and each write leaves an event.
//! The tables are checked against the router, so a new route fails here until it has a row.

use std::collections::BTreeSet;

use crate::harness::*;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Needs {
    /// The way in, or out.
    Nothing,
    /// About the caller's own account.
    SignIn,
    Viewer,
    MoreThanViewer,
}

use Needs::*;

const PLAN: &str = r#"{"project":"default","action":"unpin","lines":[{"environment":"staging","type":"pin","artifact":"web","to":null,"since":9}]}"#;

/// The route, whom it serves, whether it writes, and a body that works. `{…}` is filled by [`Sweep::fill`].
#[rustfmt::skip]
const API: &[(&str, Needs, bool, &str)] = &[
    ("GET /projects", SignIn, false, ""),
    ("POST /projects", MoreThanViewer, true, r#"{"name":"shop"}"#),
    ("GET /projects/{project}/matrix", Viewer, false, ""),
    ("GET /projects/{project}/environments", Viewer, false, ""),
    ("POST /projects/{project}/environments", MoreThanViewer, true, r#"{"name":"qa"}"#),
    ("GET /projects/{project}/environments/{environment}", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/revisions", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/revisions/{revision}", Viewer, false, ""),
    ("GET /projects/{project}/artifacts", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}/archive.tar", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}/files/{path}", Viewer, false, ""),
    ("GET /projects/{project}/references/{reference}", Viewer, false, ""),
    ("POST /projects/{project}/plans", MoreThanViewer, false, r#"{"from":"staging","to":"production","mode":"all"}"#),
    ("POST /projects/{project}/changes", MoreThanViewer, true, r#"{"from":"staging","to":"production","mode":"all"}"#),
    ("POST /projects/{project}/offers", MoreThanViewer, false, r#"{"artifacts":[]}"#),
    ("POST /projects/{project}/pushes", MoreThanViewer, true, "{archive}"),
    ("GET /projects/{project}/diff?to=web", Viewer, false, ""),
    ("GET /projects/{project}/comparison?from=staging&to=production", Viewer, false, ""),
    ("GET /projects/{project}/search?q=web", Viewer, false, ""),
    ("GET /projects/{project}/events", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/graph", Viewer, false, ""),
    ("GET /projects/{project}/audit", MoreThanViewer, false, ""),
    ("GET /projects/{project}/audit/{sequence}", MoreThanViewer, false, ""),
    ("GET /audit", MoreThanViewer, false, ""),
    ("GET /audit/{sequence}", MoreThanViewer, false, ""),
    ("GET /projects/{project}/requests", Viewer, false, ""),
    ("GET /projects/{project}/requests/{request}", Viewer, false, ""),
    ("GET /projects/{project}/inbox", Viewer, false, ""),
    ("GET /projects/{project}/blocks", Viewer, false, ""),
    ("GET /projects/{project}/exceptions", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/trends", Viewer, false, ""),
    ("GET /projects/{project}/audit/export", MoreThanViewer, false, ""),
    ("GET /audit/export", MoreThanViewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/evidence", MoreThanViewer, false, ""),
    ("GET /projects/{project}/webhooks", MoreThanViewer, false, ""),
    ("GET /projects/{project}/webhooks/{webhook}/deliveries", MoreThanViewer, false, ""),
    ("POST /projects/{project}/requests/{request}/{response}", MoreThanViewer, true, ""),
    ("POST /projects/{project}/exceptions/{sequence}/review", MoreThanViewer, true, ""),
    ("POST /projects/{project}/checks", MoreThanViewer, true, r#"{"check":"smoke","environment":"staging","result":"passed","revision":1}"#),
    ("POST /projects/{project}/blocks", MoreThanViewer, true, r#"{"reference":"web","reason":"leaks"}"#),
    ("DELETE /projects/{project}/blocks/{reference}", MoreThanViewer, true, ""),
    ("POST /projects/{project}/webhooks", MoreThanViewer, true, r#"{"name":"chat","url":"{receiver}"}"#),
    ("POST /projects/{project}/webhooks/{webhook}/deliveries/{sequence}/resend", MoreThanViewer, true, ""),
    ("DELETE /projects/{project}/webhooks/{webhook}", MoreThanViewer, true, ""),
    ("GET /projects/{project}/environments/{environment}/outdated", Viewer, false, ""),
    ("POST /projects/{project}/contents", Viewer, false, r#"{"versions":[]}"#),
    ("POST /projects/{project}/origins", Viewer, false, r#"{"pushes":[]}"#),
    ("GET /projects/{project}/environments/{environment}/objects", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/nodes", Viewer, false, ""),
    ("PUT /projects/{project}/environments/{environment}/nodes/{node}", Viewer, false, r#"{"state":"{state}"}"#),
    ("DELETE /projects/{project}/environments/{environment}/nodes/{node}", MoreThanViewer, true, ""),
    ("GET /chef-keys", SignIn, false, ""),
    ("POST /chef-keys", MoreThanViewer, true, r#"{"keys":[["admin",{key_in_json}]]}"#),
    ("DELETE /chef-keys/{user}/{key}", MoreThanViewer, true, ""),
    ("GET /kinds", SignIn, false, ""),
    ("GET /kinds/{kind}", SignIn, false, ""),
    ("POST /kinds", MoreThanViewer, true, r#"{"text":"name: note"}"#),
    ("DELETE /kinds/{kind}", MoreThanViewer, true, ""),
    ("GET /me", SignIn, false, ""),
    ("POST /login", Nothing, true, r#"{"name":"admin","password":"{password}"}"#),
    ("PUT /me/password", SignIn, true, r#"{"current":"{password}","new":"{password}"}"#),
    ("GET /users", MoreThanViewer, false, ""),
    ("POST /users", MoreThanViewer, true, r#"{"name":"oncall"}"#),
    ("POST /users/{user}/invitation", MoreThanViewer, true, ""),
    ("POST /users/{user}/grants", MoreThanViewer, true, r#"{"role":"manager"}"#),
    ("DELETE /users/{user}/grants?role=manager", MoreThanViewer, true, ""),
    ("GET /tokens", SignIn, false, ""),
    ("POST /tokens", SignIn, true, "{}"),
    ("DELETE /tokens/{token}", MoreThanViewer, true, ""),
    ("PATCH /users/{user}", MoreThanViewer, true, r#"{"disabled":true}"#),
];

#[rustfmt::skip]
const APP: &[(&str, Needs, bool, &str)] = &[
    ("GET /", Viewer, false, ""),
    ("GET /projects/{project}", Viewer, false, ""),
    ("GET /projects/{project}/review?to=production&mode=all", MoreThanViewer, false, ""),
    ("POST /projects/{project}/review?to=staging&unpin=web", MoreThanViewer, false, "plan={plan}&ticked[]=web&reason="),
    ("GET /projects/{project}/artifacts", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}", Viewer, false, ""),
    ("GET /projects/{project}/environments", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/settings", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/revisions", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/revisions/{revision}", Viewer, false, ""),
    ("GET /projects/{project}/diff?to=web", Viewer, false, ""),
    ("GET /projects/{project}/comparison?from=staging&to=production", Viewer, false, ""),
    ("GET /projects/{project}/search?q=web", Viewer, false, ""),
    ("GET /projects/{project}/events", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/graph", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}/archive.tar", Viewer, false, ""),
    ("GET /projects/{project}/artifacts/{artifact}/versions/{version}/files/{path}", Viewer, false, ""),
    ("GET /projects/{project}/audit", MoreThanViewer, false, ""),
    ("GET /projects/{project}/audit/{sequence}", MoreThanViewer, false, ""),
    ("GET /audit", MoreThanViewer, false, ""),
    ("GET /audit/{sequence}", MoreThanViewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/gates", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/trends", Viewer, false, ""),
    ("GET /projects/{project}/approvals", Viewer, false, ""),
    ("GET /projects/{project}/requests", Viewer, false, ""),
    ("GET /projects/{project}/requests/{request}", Viewer, false, ""),
    ("GET /projects/{project}/exceptions", Viewer, false, ""),
    ("GET /projects/{project}/blocks", Viewer, false, ""),
    ("GET /projects/{project}/audit/export", MoreThanViewer, false, ""),
    ("GET /audit/export", MoreThanViewer, false, ""),
    ("GET /projects/{project}/evidence?environment=staging", MoreThanViewer, false, ""),
    ("GET /projects/{project}/webhooks", MoreThanViewer, false, ""),
    ("GET /projects/{project}/webhooks/{webhook}", MoreThanViewer, false, ""),
    ("POST /projects/{project}/webhooks", MoreThanViewer, true, "name=chat&url={receiver}"),
    ("POST /actions/resend", MoreThanViewer, true, "project=default&name={webhook}&event={delivery}"),
    ("POST /actions/remove-webhook", MoreThanViewer, true, "project=default&name={webhook}"),
    ("POST /actions/respond", MoreThanViewer, true, "project=default&id={request}&response=approve&text="),
    ("POST /actions/review-exception", MoreThanViewer, true, "project=default&event={exception}&text="),
    ("POST /actions/block", MoreThanViewer, true, "project=default&reference=tls&reason=leaks"),
    ("POST /actions/unblock", MoreThanViewer, true, "project=default&reference=tls&reason="),
    ("POST /actions/freeze", MoreThanViewer, true, "project=default&environment=staging&window=until lifted"),
    ("POST /actions/unfreeze", MoreThanViewer, true, "project=default&environment=staging&window=until lifted"),
    ("POST /actions/edit-gates", MoreThanViewer, true, "project=default&environment=staging&since=99&{gates}"),
    ("POST /actions/set-emails", MoreThanViewer, true, "user={user}&emails=dev@example.test"),
    ("GET /sign-in/provider", Nothing, false, ""),
    ("GET /sign-in/return", Nothing, false, ""),
    ("GET /settings", SignIn, false, ""),
    ("GET /settings/projects", SignIn, false, ""),
    ("GET /projects/{project}/environments/{environment}/nodes", Viewer, false, ""),
    ("GET /projects/{project}/environments/{environment}/delivery", Viewer, false, ""),
    ("POST /actions/remove-node", MoreThanViewer, true, "project=default&environment=staging&name=web1"),
    ("GET /settings/chef-keys", SignIn, false, ""),
    ("POST /actions/add-chef-key", MoreThanViewer, true, "name=admin&key={key_in_form}&scope="),
    ("POST /actions/remove-chef-key", MoreThanViewer, true, "name={user}&id={key}"),
    ("GET /settings/kinds", SignIn, false, ""),
    ("GET /settings/kinds/{kind}", SignIn, false, ""),
    ("POST /actions/add-kind", MoreThanViewer, true, "text=name: note"),
    ("POST /actions/remove-kind", MoreThanViewer, true, "name={kind}"),
    ("GET /settings/tokens", SignIn, false, ""),
    ("POST /settings/tokens", SignIn, true, "scope="),
    ("GET /settings/people", MoreThanViewer, false, ""),
    ("POST /settings/people", MoreThanViewer, true, "name=oncall&role=viewer&scope="),
    ("POST /settings/invitations", MoreThanViewer, true, "user={user}"),
    ("POST /actions/apply-plan", MoreThanViewer, true, "plan={plan}&ticked[]=web&reason=&review=/"),
    ("POST /actions/create-project", MoreThanViewer, true, "name=shop"),
    ("POST /actions/create-environment", MoreThanViewer, true, "project=default&name=qa&settings[upstream]="),
    ("POST /actions/edit-settings", MoreThanViewer, true, "project=default&environment=staging&since=99&settings[open]=true"),
    ("POST /actions/edit-attributes", MoreThanViewer, true, r#"project=default&environment=staging&since=99&attributes={"a":1}&reason="#),
    ("POST /actions/archive", MoreThanViewer, true, "project=default&environment=production&archived=true"),
    ("POST /actions/grant", MoreThanViewer, true, "user={user}&role=manager&scope=default/staging"),
    ("POST /actions/revoke", MoreThanViewer, true, "user={user}&role=manager&scope=default/staging"),
    ("POST /actions/revoke-token", MoreThanViewer, true, "id={token}"),
    ("POST /actions/set-disabled", MoreThanViewer, true, "user={user}&disabled=true"),
    ("POST /actions/change-password", SignIn, true, "current={password}&password={password}"),
    ("GET /sign-in", Nothing, false, ""),
    ("GET /welcome/{secret}", Nothing, false, ""),
    ("POST /actions/redeem-link", Nothing, true, "secret={secret}&name=&password={password}"),
    ("POST /actions/sign-in", Nothing, true, "name=admin&password={password}&next=/"),
    ("POST /actions/sign-out", Nothing, false, ""),
];

/// A token for the API, and a cookie for the app.
#[derive(Default)]
struct Caller {
    token: String,
    cookie: String,
}

struct Sweep {
    server: Server,
    values: Vec<(&'static str, String)>,
}

impl Sweep {
    fn new() -> Self {
        let server = Server::start().with_cookbooks();
        let add = |user| format!("echo {PASSWORD} | pinion user add {user} --role viewer --password-stdin");
        server
            .sh(&[add("viewer"), add("stranger"), add("other"), "pinion user revoke stranger --role viewer".into()]
                .join("\n"))
            .ok();
        // Someone else's exception and request, and a webhook that leads back to this server.
        let script = "pinion user add owner --role manager; pinion env create lab; pinion webhook add hook $PINION_URL --action key
            as_owner() { PINION_TOKEN=$(pinion admin token --user owner) pinion \"$@\"; }; as_owner pin tls -e lab --hotfix
            pinion env gates lab --approvals 2; as_owner unpin tls -e lab || [ $? = 4 ]";
        server.sh(script).ok();
        server.sh("pinion kind add <(echo name: memo); pinion sync staging synced --node web1").ok();
        let pem = server.sh("openssl genrsa 2048 | openssl rsa -pubout | tee key.pub").ok();
        let key = server.sh("pinion chef key add other --public-key key.pub --json").json()["items"][0]["id"].take();
        let first = |path| server.get(path)["items"][0]["event"].to_string();
        let (exception, delivery) = (first("/exceptions"), first("/webhooks/hook/deliveries"));
        let values = vec![
            ("exceptions/{sequence}", format!("exceptions/{exception}")),
            ("deliveries/{sequence}", format!("deliveries/{delivery}")),
            ("{exception}", exception),
            ("{delivery}", delivery),
            ("{request}", "1".into()),
            ("{kind}", "memo".into()),
            ("{key}", key.as_str().unwrap().into()),
            ("{key_in_json}", json!(pem).to_string()),
            ("{key_in_form}", url::form_urlencoded::byte_serialize(pem.as_bytes()).collect()),
            ("{node}", "web2".into()),
            ("{state}", format!("b3:{}", "0".repeat(64))),
            ("{response}", "approve".into()),
            ("{webhook}", "hook".into()),
            ("{receiver}", server.url.clone()),
            ("{gates}", "gates[approvals]=0&gates[soak]=&gates[checks]=&gates[ticket]=&gates[ticket_url]=".into()),
            ("{project}", "default".into()),
            ("{environment}", "staging".into()),
            ("{revision}", "1".into()),
            ("{sequence}", "1".into()),
            ("{artifact}", "web".into()),
            ("{reference}", "web@staging".into()),
            ("{version}", "latest".into()),
            ("{path}", "metadata.rb".into()),
            ("{user}", "other".into()),
            ("{password}", PASSWORD.into()),
            ("{plan}", PLAN.into()),
            ("{archive}", server.sh("tar -c -C cookbooks/tls .").ok()),
            ("{token}", server.sh("pinion token create --json").json()["id"].as_str().unwrap().into()),
            ("{secret}", server.sh("pinion user add new --role viewer").ok().trim().rsplit('/').next().unwrap().into()),
        ];
        Self { server, values }
    }

    fn fill(&self, text: &str) -> String {
        self.values.iter().fold(text.into(), |text: String, (name, value)| text.replace(name, value))
    }

    fn caller(&self, user: &str) -> Caller {
        Caller {
            token: self.server.sh(&format!("pinion admin token --user {user}")).ok().trim().into(),
            cookie: self.server.sign_in(user),
        }
    }

    fn call(&self, in_api: bool, caller: &Caller, route: &str, body: &str) -> Answer {
        let ((method, path), body) = (route.split_once(' ').unwrap(), self.fill(body));
        match (in_api, method) {
            (true, _) => self.server.api_as(&caller.token, method, &format!("/api/v1{}", self.fill(path)), body),
            (false, "GET") => self.server.page(&caller.cookie, &self.fill(path)),
            (false, _) => self.server.form(&caller.cookie, &self.fill(path), &body.replace(' ', "+")),
        }
    }

    /// The newest event of the server's log and of the project's, refusals aside.
    fn newest_events(&self) -> [Value; 2] {
        ["/api/v1", PROJECT].map(|log| {
            let events = self.server.api_as(&self.server.token, "GET", &format!("{log}/audit"), "").json();
            events["items"].as_array().unwrap().iter().find(|event| event["action"] != "refusal").unwrap().clone()
        })
    }
}

fn routes(table: &[(&str, Needs, bool, &str)]) -> BTreeSet<String> {
    table.iter().map(|(route, ..)| route.split('?').next().unwrap().to_owned()).collect()
}

#[test]
fn the_tables_hold_every_route() {
    let document = Server::start().http("GET", "/api/v1/openapi.json", &[], "").json();
    let operations = document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object()
            .unwrap()
            .keys()
            .map(move |method| format!("{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1")))
    });
    assert_eq!(routes(API), operations.collect());

    let pages = pinion_app::page_paths().into_iter().map(|path| format!("GET {}", path.replace("{*", "{")));
    assert_eq!(
        routes(APP),
        pages.chain(pinion_app::form_paths().into_iter().map(|path| format!("POST {path}"))).collect()
    );
}

#[test]
fn each_route_refuses_the_anonymous_and_the_unprivileged() {
    let sweep = Sweep::new();
    let (stranger, viewer) = (sweep.caller("stranger"), sweep.caller("viewer"));
    let events = sweep.newest_events();
    for (in_api, &(route, needs, _, body)) in
        API.iter().map(|row| (true, row)).chain(APP.iter().map(|row| (false, row)))
    {
        if needs != Nothing {
            let answer = sweep.call(in_api, &Caller::default(), route, body);
            assert!(
                if in_api { answer.status == 401 } else { answer.header("location").starts_with("/sign-in") },
                "{route}: {answer:?}"
            );
        }
        for (caller, is_refused) in
            [(&stranger, matches!(needs, Viewer | MoreThanViewer)), (&viewer, needs == MoreThanViewer)]
        {
            if !is_refused && needs != Viewer {
                continue;
            }
            let answer = sweep.call(in_api, caller, route, body);
            // A server function says so on the next page. Another's token is not admitted to exist.
            let was_refused = match route.starts_with("POST /actions/") {
                true => sweep.server.page(&caller.cookie, "/settings").text.contains("role=\"alert\""),
                false => answer.status == if route.contains("{token}") { 404 } else { 403 },
            };
            assert!(if is_refused { was_refused } else { answer.status < 400 }, "{route}: {answer:?}");
        }
        assert_eq!(sweep.newest_events(), events, "{route}");
    }
}

#[test]
fn each_write_leaves_an_event_and_no_read_does() {
    for (in_api, table) in [(true, API), (false, APP)] {
        let sweep = Sweep::new();
        let admin = sweep.caller("admin");
        for &(route, _, writes, body) in table {
            let before = sweep.newest_events();
            let answer = sweep.call(in_api, &admin, route, body);
            assert!(answer.status < 400, "{route}: {answer:?}");
            let new: Vec<_> = sweep.newest_events().into_iter().filter(|event| !before.contains(event)).collect();
            assert_eq!(!new.is_empty(), writes, "{route}: {new:?}");
            assert!(
                new.iter().all(|event| event["actor"] == if route.ends_with("redeem-link") { "new" } else { "admin" }),
                "{route}: {new:?}"
            );
        }
    }
}
