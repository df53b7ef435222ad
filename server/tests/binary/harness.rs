//! A server of its own for each test, with a folder to work in.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
pub use serde_json::{Value, json};

pub const PASSWORD: &str = "correct horse battery";
pub const PROJECT: &str = "/api/v1/projects/default";

pub struct Server {
    process: Child,
    arguments: Vec<String>,
    pub url: String,
    /// What it said when it was ready.
    pub ready: Value,
    /// Of `admin`.
    pub token: String,
    pub folder: tempfile::TempDir,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            self.log().lines().filter(|line| line.contains("ERROR")).take(20).for_each(|line| eprintln!("{line}"));
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.out
    }

    /// As it would look on a terminal, with `!` before what went to standard error.
    pub fn transcript(self, command: &str) -> String {
        let notes: String = self.err.lines().map(|line| format!("! {line}\n")).collect();
        format!("$ {command}\n{}{notes}[{}]\n", self.out, self.status)
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: i32) -> String {
        assert_eq!(self.status, status, "{self:?}");
        self.err
    }
}

pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran { status: output.status.code().unwrap(), out, err }
}

/// With nothing of the machine's own settings, and with `pinion` on its path.
pub fn isolated(program: &str, home: &Path) -> Command {
    let binary = PathBuf::from(std::env::var("PINION_BINARY").unwrap_or(env!("CARGO_BIN_EXE_pinion").into()));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(program);
    command.env_clear().env("PATH", path).env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(home);
    // Terraform would otherwise ask its makers for news.
    command.env("CHECKPOINT_DISABLE", "1");
    // Without keys, an S3 client would ask a cloud's metadata address for some.
    command.env("AWS_ACCESS_KEY_ID", "pinion").env("AWS_SECRET_ACCESS_KEY", "throw-away");
    for who in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{who}_NAME"), "dev").env(format!("GIT_{who}_EMAIL"), "dev@example.test");
    }
    command
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// Waits for what happens by itself.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A write past a limit on file size then fails as on a full disk, where its signal would end the process.
fn launch(folder: &Path, arguments: &[String]) -> (Child, Value) {
    let log = fs::File::options().create(true).append(true).open(folder.join("server.log")).unwrap();
    let mut process = isolated("bash", folder)
        .env("TMPDIR", folder)
        .args(["-c", r#"trap '' XFSZ; exec pinion serve --json --listen 127.0.0.1:0 "$@""#, "pinion"])
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .unwrap();
    let ready = serde_json::Deserializer::from_reader(process.stdout.take().unwrap()).into_iter().next();
    let ready = ready.unwrap_or_else(|| panic!("{}", fs::read_to_string(folder.join("server.log")).unwrap()));
    (process, ready.unwrap())
}

impl Server {
    pub fn serve(folder: tempfile::TempDir, arguments: &[&str]) -> Self {
        let arguments = Vec::from_iter(arguments.iter().map(ToString::to_string));
        let (process, ready) = launch(folder.path(), &arguments);
        let [url, token] = ["url", "token"].map(|key| ready[key].as_str().unwrap_or_default().to_owned());
        Self { process, arguments, url, ready, token, folder }
    }

    /// Another server in a folder of its own, with this one's token.
    pub fn beside(&self, arguments: &[&str]) -> Self {
        let mut other = Self::serve(tempfile::tempdir().unwrap(), arguments);
        other.token = self.token.clone();
        other
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }

    /// After it was told to end. It gets another port.
    pub fn restart(&mut self) {
        self.wait_for_exit();
        (self.process, self.ready) = launch(self.folder.path(), &self.arguments);
        self.url = self.ready["url"].as_str().unwrap().into();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("server.log")).unwrap_or_default()
    }

    /// With the environments `staging` and, after it, `production`.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// `storage` are options for where it keeps its data.
    pub fn start_with(storage: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let token = run(
            isolated("pinion", folder.path())
                .args(["admin", "init", "--user", "admin", "--password-stdin"])
                .args(storage),
            PASSWORD,
        )
        .ok();
        let mut server = Self::serve(folder, &[storage, &["--allow-webhook-host", "127.0.0.1"]].concat());
        server.token = token.trim().into();
        server.sh("pinion env create staging && pinion env create production --after staging").ok();
        server
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    /// `web` needs `tls`, and both are pinned in `staging`.
    pub fn with_cookbooks(self) -> Self {
        self.write("cookbooks/tls/metadata.rb", "name 'tls'\nversion '2.1.0'\n");
        self.write("cookbooks/web/metadata.rb", "name 'web'\nversion '1.0.0'\ndepends 'tls', '~> 2.0'\n");
        self.sh("pinion push -e staging cookbooks/*").ok();
        self
    }

    /// Runs shell commands as `admin`, stopping at the first that fails.
    pub fn sh(&self, script: &str) -> Ran {
        run(self.command("bash").args(["-e", "-o", "pipefail", "-c", script]), "")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = isolated(program, self.folder.path());
        command.env("PINION_URL", &self.url).env("PINION_TOKEN", &self.token);
        command
    }

    pub fn http(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Answer {
        self.try_http(method, path, headers, body).unwrap()
    }

    fn try_http(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Result<Answer, ureq::Error> {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build().into();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = agent.run(request.body(body.as_ref()).unwrap())?.into_parts();
        // A stream of events has no end to read to.
        let is_endless = body.mime_type() == Some("text/event-stream");
        let text = if is_endless { String::new() } else { String::from_utf8_lossy(&body.read_to_vec()?).into() };
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, text })
    }

    /// Posts within the project, under an idempotency key. An error means that no answer came.
    pub fn post_once(&self, key: &str, path: &str, body: &Value) -> Result<Answer, ureq::Error> {
        let headers = [("authorization", &*format!("Bearer {}", self.token)), ("idempotency-key", key)];
        self.try_http("POST", &format!("{PROJECT}{path}"), &headers, body.to_string())
    }

    /// Every item of a list that comes in pages.
    pub fn list(&self, path: &str) -> Vec<Value> {
        let first = self.get(&format!("{path}?limit=200"));
        let next = |page: &Value| Some(self.get(&format!("{path}?limit=200&cursor={}", page["next"].as_str()?)));
        std::iter::successors(Some(first), next).flat_map(|page| page["items"].as_array().unwrap().clone()).collect()
    }

    pub fn api_as(&self, token: &str, method: &str, path: &str, body: impl AsRef<[u8]>) -> Answer {
        self.http(method, path, &[("authorization", &format!("Bearer {token}"))], body)
    }

    pub fn get(&self, path: &str) -> Value {
        self.api_as(&self.token, "GET", &format!("{PROJECT}{path}"), "").json()
    }

    /// Posts a form as a page of the server would.
    pub fn form(&self, cookie: &str, path: &str, fields: &str) -> Answer {
        let headers =
            [("cookie", cookie), ("origin", &self.url), ("content-type", "application/x-www-form-urlencoded")];
        self.http("POST", path, &headers, fields)
    }

    pub fn page(&self, cookie: &str, path: &str) -> Answer {
        self.http("GET", path, &[("cookie", cookie)], "")
    }

    /// Answers the session's cookie.
    pub fn sign_in(&self, user: &str) -> String {
        let answer =
            self.form("", "/actions/sign-in", &format!("name={user}&password={}&next=/", PASSWORD.replace(' ', "+")));
        answer.header("set-cookie").split(';').next().unwrap().into()
    }
}
