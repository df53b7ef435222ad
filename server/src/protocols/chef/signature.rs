//! Chef's signed headers, versions 1.0, 1.1 and 1.3.

use axum::http::request::Parts;
use base64::{Engine as _, engine::general_purpose::STANDARD};
use pinion_engine::Signed;
use pinion_model::{Code, Error, Result};
use sha1::Sha1;
use sha2::{Digest, Sha256};

fn refusal(detail: impl Into<String>) -> Error {
    Error::new(Code::Unauthenticated, detail).remedy("Sign it as knife and chef-client do.")
}

pub fn header<'a>(parts: &'a Parts, name: &str) -> Option<&'a str> {
    parts.headers.get(name)?.to_str().ok()
}

fn sha1(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(Sha1::digest(bytes))
}

/// What the request says was signed. That covers the body by its hash, so it can be checked before the body is read.
pub fn claim(parts: &Parts) -> Result<Signed> {
    let required =
        |name: &str| header(parts, name).ok_or_else(|| refusal(format!("The request lacks the header {name}.")));
    let (sign, user, time, content) = (
        required("x-ops-sign")?,
        required("x-ops-userid")?,
        required("x-ops-timestamp")?,
        required("x-ops-content-hash")?,
    );
    let version = sign
        .split(';')
        .filter_map(|it| it.split_once('='))
        .find(|(key, _)| key.trim() == "version")
        .map_or("", |(_, it)| it.trim());
    let (method, path) = (
        &parts.method,
        format!("/{}", Vec::from_iter(parts.uri.path().split('/').filter(|it| !it.is_empty())).join("/")),
    );
    let text = match version {
        "1.0" | "1.1" => {
            let user = if version == "1.1" { sha1(user) } else { user.into() };
            format!(
                "Method:{method}\nHashed Path:{}\nX-Ops-Content-Hash:{content}\nX-Ops-Timestamp:{time}\nX-Ops-UserId:{user}",
                sha1(path)
            )
        }
        "1.3" => format!(
            "Method:{method}\nPath:{path}\nX-Ops-Content-Hash:{content}\nX-Ops-Sign:version=1.3\nX-Ops-Timestamp:{time}\n\
             X-Ops-UserId:{user}\nX-Ops-Server-API-Version:{}",
            header(parts, "x-ops-server-api-version").unwrap_or("0")
        ),
        _ => return Err(refusal("The version of the signature is not 1.0, 1.1 or 1.3.")),
    };
    let pieces: String = (1..).map_while(|number| header(parts, &format!("x-ops-authorization-{number}"))).collect();
    let read = || {
        Some(Signed {
            signer: user.parse().ok()?,
            at: time.parse().ok()?,
            text,
            signature: STANDARD.decode(pieces).ok()?,
            is_of_sha256: version == "1.3",
        })
    };
    read().ok_or_else(|| refusal("The request's user, time or signature cannot be read."))
}

pub fn check_body(parts: &Parts, claim: &Signed, body: &[u8]) -> Result<()> {
    let hash = if claim.is_of_sha256 { STANDARD.encode(Sha256::digest(body)) } else { sha1(body) };
    if header(parts, "x-ops-content-hash") == Some(&hash) {
        Ok(())
    } else {
        Err(refusal("The body is not the one that was signed."))
    }
}
