-- One schema for SQLite and PostgreSQL.
-- Times are milliseconds since 1970 and flags are 0 or 1. Names never change, so they are the keys.
-- SQLite is given the commented-out WITHOUT ROWID: it stores narrow tables in their key's order, and so writes less.

CREATE TABLE installation (
    -- Names the audit log, and so stays the same in every copy.
    id TEXT PRIMARY KEY,
    -- Marks what this copy owns: its environments' ids come from it, and its large files lie below it.
    identity TEXT NOT NULL
);

-- The head of each audit chain: a project's, or with the name '' the server's.
-- Every write starts by locking its chain's row, which is what serializes writes across processes.
CREATE TABLE chains (
    name TEXT PRIMARY KEY,
    sequence BIGINT NOT NULL,
    hash TEXT NOT NULL,
    -- The public half of the key that signs its next event. The secret half is never in the database.
    public_key TEXT NOT NULL
) /* WITHOUT ROWID */;

CREATE TABLE events (
    chain TEXT NOT NULL REFERENCES chains,
    sequence BIGINT NOT NULL,
    -- These repeat parts of the body, so that a list need not read large bodies.
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    environment TEXT,
    revision BIGINT,
    request BIGINT,
    exception TEXT,
    summary TEXT NOT NULL,
    reason TEXT,
    previous TEXT NOT NULL,
    body_hash TEXT NOT NULL,
    hash TEXT NOT NULL,
    signature TEXT NOT NULL,
    public_key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (chain, sequence)
);
CREATE INDEX events_by_time ON events (chain, at, sequence);

-- What each event can be found by, such as 'actor ci'. Every event has the tag ''.
CREATE TABLE event_tags (
    chain TEXT NOT NULL,
    tag TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (chain, tag, sequence)
) /* WITHOUT ROWID */;

-- The answers to writes that came with an Idempotency-Key.
CREATE TABLE answers (
    user_name TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (user_name, idempotency_key)
);
CREATE INDEX answers_by_expiry ON answers (expires_at);

-- People ---------------------------------------------------------------------------------------------------------

CREATE TABLE users (
    name TEXT PRIMARY KEY,
    service BIGINT NOT NULL,
    disabled BIGINT NOT NULL,
    password_hash TEXT,
    -- The issuer and subject of their single sign-on, as a JSON list.
    identity TEXT UNIQUE,
    emails TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_in_any_case ON users (lower(name));

-- An empty project or environment stands for all of them. NULL would not be unique.
CREATE TABLE grants (
    user_name TEXT NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    -- It comes from a group at the identity provider, and goes when a sign-in lacks that group.
    from_group BIGINT NOT NULL,
    PRIMARY KEY (user_name, role, project, environment)
);

-- Tokens, sessions and links are stored as hashes, so a copy of the database signs nobody in.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES users,
    description TEXT,
    limit_grant TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX tokens_by_user ON tokens (user_name);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    user_name TEXT,
    data TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Keyed by a hash of the name as typed, which may be no user's, and is at times a password.
CREATE TABLE sign_in_attempts (
    name_hash TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    last_at BIGINT NOT NULL
);
CREATE INDEX sign_in_attempts_by_time ON sign_in_attempts (last_at);

-- Artifacts ------------------------------------------------------------------------------------------------------

CREATE TABLE projects (
    name TEXT PRIMARY KEY REFERENCES chains,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX projects_in_any_case ON projects (lower(name));

-- The kinds that admins have added, each as its file.
CREATE TABLE kinds (
    name TEXT PRIMARY KEY,
    file TEXT NOT NULL
);

-- Every file and manifest, once. Large ones have no content here and lie in the blob store.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    size BIGINT NOT NULL,
    content BYTEA
);

-- The files that were found missing or altered. A push that has one is asked for it.
CREATE TABLE damaged_files (
    hash TEXT PRIMARY KEY
);

CREATE TABLE artifacts (
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- The repository and path, or the folder, that it last came from.
    origin TEXT,
    versions BIGINT NOT NULL,
    pushes BIGINT NOT NULL,
    PRIMARY KEY (project, name)
) /* WITHOUT ROWID */;
CREATE UNIQUE INDEX artifacts_in_any_case ON artifacts (project, lower(name));

-- Every push that moved a pin. Each repeats what its version declares, so that a pin is read with one join.
CREATE TABLE pushes (
    project TEXT NOT NULL,
    artifact TEXT NOT NULL,
    number BIGINT NOT NULL,
    digest TEXT NOT NULL,
    version_number BIGINT NOT NULL,
    label TEXT,
    dependencies TEXT NOT NULL,
    step BIGINT NOT NULL,
    pushed_at BIGINT NOT NULL,
    creator TEXT NOT NULL,
    changed_in TEXT,
    subject TEXT,
    -- The newest commit known to hold this content. A later push that changes nothing advances it.
    seen_commit TEXT,
    seen_branch TEXT,
    checked_out TEXT,
    scm TEXT,
    source TEXT,
    -- The address of a later push that changed nothing.
    seen_source TEXT,
    imported TEXT,
    commits TEXT NOT NULL,
    PRIMARY KEY (project, artifact, number),
    FOREIGN KEY (project, artifact) REFERENCES artifacts
);
CREATE INDEX pushes_by_digest ON pushes (project, artifact, digest, number);
CREATE INDEX pushes_by_last_change ON pushes (project, changed_in, artifact) WHERE changed_in IS NOT NULL;
CREATE INDEX pushes_by_checkout ON pushes (project, checked_out, artifact) WHERE checked_out <> changed_in;
CREATE INDEX pushes_by_later_commit ON pushes (project, seen_commit, artifact) WHERE seen_commit <> checked_out;

CREATE TABLE versions (
    project TEXT NOT NULL,
    artifact TEXT NOT NULL,
    number BIGINT NOT NULL,
    digest TEXT NOT NULL,
    first_push BIGINT NOT NULL,
    -- Spelt as x.y.z, however it was declared.
    label TEXT,
    -- When its files were collected. Its history stays, and pushing it again brings them back.
    collected_at BIGINT,
    PRIMARY KEY (project, artifact, number),
    UNIQUE (project, artifact, digest),
    FOREIGN KEY (project, artifact, first_push) REFERENCES pushes
) /* WITHOUT ROWID */;
CREATE INDEX versions_by_digest ON versions (project, digest);
CREATE INDEX versions_by_label ON versions (project, artifact, label, number) WHERE label IS NOT NULL;

-- Which versions hold a file, and so who may read it.
CREATE TABLE version_files (
    hash TEXT NOT NULL REFERENCES blobs,
    project TEXT NOT NULL,
    artifact TEXT NOT NULL,
    version_number BIGINT NOT NULL,
    PRIMARY KEY (hash, project, artifact, version_number),
    FOREIGN KEY (project, artifact, version_number) REFERENCES versions
) /* WITHOUT ROWID */;

-- The starts of the ids of a pushed commit's nearest ancestors, as a JSON list.
CREATE TABLE lineages (
    project TEXT NOT NULL REFERENCES projects,
    commit_id TEXT NOT NULL,
    ancestors TEXT NOT NULL,
    PRIMARY KEY (project, commit_id)
);

-- Environments ---------------------------------------------------------------------------------------------------

CREATE TABLE environments (
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    id TEXT NOT NULL,
    -- The event that created it, which orders environments by age.
    first_event BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (project, name)
) /* WITHOUT ROWID */;
CREATE UNIQUE INDEX environments_in_any_case ON environments (project, lower(name));

-- An environment, now or in the past, is one of these rows and its pins.
CREATE TABLE revisions (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    summary TEXT NOT NULL,
    source TEXT,
    reason TEXT,
    state TEXT NOT NULL,
    event BIGINT NOT NULL,
    exception TEXT,
    settings TEXT NOT NULL,
    settings_revision BIGINT NOT NULL,
    -- Attributes can be large, so only the revision that sets them holds them.
    attributes_revision BIGINT NOT NULL,
    attributes TEXT,
    PRIMARY KEY (project, environment, revision),
    FOREIGN KEY (project, environment) REFERENCES environments
);
CREATE INDEX revisions_by_time ON revisions (project, environment, at, revision);

-- The current pins, inherited ones included. An unpinned artifact keeps its row, with no push, to say when it went.
CREATE TABLE pins (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    artifact TEXT NOT NULL,
    push_number BIGINT,
    digest TEXT,
    inherited BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    -- The upstream that the pin went past, if it did. It is a hotfix for as long as that has never pinned its digest.
    bypassed TEXT,
    PRIMARY KEY (project, environment, artifact),
    FOREIGN KEY (project, artifact, push_number) REFERENCES pushes
) /* WITHOUT ROWID */;
CREATE INDEX pins_past_upstream ON pins (project, environment, bypassed) WHERE bypassed IS NOT NULL;

-- Every move of a pin.
CREATE TABLE pin_history (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    artifact TEXT NOT NULL,
    revision BIGINT NOT NULL,
    push_number BIGINT,
    digest TEXT,
    inherited BIGINT NOT NULL,
    replaced_push BIGINT,
    PRIMARY KEY (project, environment, artifact, revision),
    FOREIGN KEY (project, environment, revision) REFERENCES revisions
) /* WITHOUT ROWID */;
-- With the revision last, PostgreSQL would take this index to look for one artifact's past, and read every artifact's.
-- Without the push, SQLite would rather read all of an environment's past than look each row up again.
CREATE INDEX pin_history_by_revision ON pin_history (revision, project, environment, artifact, push_number);
CREATE INDEX pin_history_by_digest ON pin_history (project, artifact, digest, environment);

-- What each machine last said that it holds. Reports are many and change nothing, so they are no events.
CREATE TABLE nodes (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    name TEXT NOT NULL,
    reporter TEXT NOT NULL,
    reported_at BIGINT NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (project, environment, name),
    FOREIGN KEY (project, environment) REFERENCES environments
);

-- Gates ----------------------------------------------------------------------------------------------------------

CREATE TABLE blocks (
    project TEXT NOT NULL,
    artifact TEXT NOT NULL,
    digest TEXT NOT NULL,
    actor TEXT NOT NULL,
    at BIGINT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (project, artifact, digest),
    FOREIGN KEY (project, artifact, digest) REFERENCES versions (project, artifact, digest)
) /* WITHOUT ROWID */;

-- Each reporter's latest pass and latest failure. The audit log has every report.
CREATE TABLE checks (
    project TEXT NOT NULL,
    artifact TEXT NOT NULL,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    environment TEXT NOT NULL,
    result TEXT NOT NULL,
    reporter TEXT NOT NULL,
    at BIGINT NOT NULL,
    url TEXT,
    event BIGINT NOT NULL,
    PRIMARY KEY (project, artifact, digest, name, environment, result, reporter),
    FOREIGN KEY (project, artifact, digest) REFERENCES versions (project, artifact, digest)
) /* WITHOUT ROWID */;

CREATE TABLE requests (
    project TEXT NOT NULL REFERENCES projects,
    id BIGINT NOT NULL,
    status TEXT NOT NULL,
    summary TEXT NOT NULL,
    environments TEXT NOT NULL,
    requester TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    reason TEXT,
    schedule TEXT,
    approvals TEXT NOT NULL,
    outcome TEXT,
    revisions TEXT NOT NULL,
    -- A hash of its lines and terms, which tells the same request made twice.
    fingerprint TEXT NOT NULL,
    involved TEXT NOT NULL,
    plan TEXT NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX requests_by_status ON requests (project, status, id);

-- The pins that waiting requests would set.
CREATE TABLE awaited_pins (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    artifact TEXT NOT NULL,
    request BIGINT NOT NULL,
    push_number BIGINT,
    digest TEXT,
    PRIMARY KEY (project, environment, artifact, request),
    FOREIGN KEY (project, request) REFERENCES requests
) /* WITHOUT ROWID */;

-- The artifacts for which an environment does not follow its upstream.
CREATE TABLE holds (
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    artifact TEXT NOT NULL,
    PRIMARY KEY (project, environment, artifact),
    FOREIGN KEY (project, environment) REFERENCES environments
) /* WITHOUT ROWID */;

-- The revisions that went past gates.
CREATE TABLE exceptions (
    project TEXT NOT NULL,
    event BIGINT NOT NULL,
    environment TEXT NOT NULL,
    revision BIGINT NOT NULL,
    reviewer TEXT,
    reviewed_at BIGINT,
    note TEXT,
    PRIMARY KEY (project, event),
    FOREIGN KEY (project, environment, revision) REFERENCES revisions
);
CREATE INDEX exceptions_to_review ON exceptions (project, event) WHERE reviewer IS NULL;

-- Notifications --------------------------------------------------------------------------------------------------

-- The audit log is the outbox: an event is written with its change, and each webhook notes how far it has read.
CREATE TABLE webhooks (
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    host TEXT NOT NULL,
    format TEXT NOT NULL,
    environments TEXT NOT NULL,
    actions TEXT NOT NULL,
    disabled BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    url TEXT NOT NULL,
    secret TEXT NOT NULL,
    queued_up_to BIGINT NOT NULL,
    -- Until then one replica is sending to it.
    busy_until BIGINT NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE deliveries (
    project TEXT NOT NULL,
    webhook TEXT NOT NULL,
    event BIGINT NOT NULL,
    status TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    last_attempt BIGINT,
    result TEXT,
    next_attempt BIGINT,
    PRIMARY KEY (project, webhook, event),
    FOREIGN KEY (project, webhook) REFERENCES webhooks ON DELETE CASCADE
) /* WITHOUT ROWID */;
CREATE INDEX deliveries_due ON deliveries (project, webhook, next_attempt, event) WHERE next_attempt IS NOT NULL;

-- Chef -----------------------------------------------------------------------------------------------------------

CREATE TABLE chef_keys (
    user_name TEXT NOT NULL REFERENCES users,
    id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    pem TEXT NOT NULL,
    PRIMARY KEY (user_name, id)
);

-- What one run of knife has read and sent so far, since its next call may reach another replica.
CREATE TABLE chef_runs (
    run TEXT NOT NULL,
    -- 'read', 'file MD5' or 'cookbook NAME'.
    part TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (run, part)
);
CREATE INDEX chef_runs_by_expiry ON chef_runs (expires_at);

CREATE TABLE chef_nodes (
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    environment TEXT NOT NULL,
    -- The environment and cookbooks that it was last given. They count as held once it saves itself.
    given TEXT,
    document TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
