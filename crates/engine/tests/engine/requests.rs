use crate::story::*;

/// `A 1.0` is in production, which needs approvals, and `A 2.0` is in staging. `admin` pushed both.
async fn gated(approvals: u8) -> (Story, Story, Story) {
    let it = Story::new().await;
    it.push("production", &["A 1.0", "B 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0: B", "B 1.0"]).await.unwrap();
    it.gate(json!({"approvals": approvals})).await;
    let (release, oncall) = (it.as_person("release", &["manager"]).await, it.as_person("oncall", &["manager"]).await);
    (it, release, oncall)
}

async fn inbox(it: &Story) -> Vec<i64> {
    it.engine.inbox(&it.actor, &it.project).await.unwrap().requests.iter().map(|it| it.id).collect()
}

#[tokio::test]
async fn a_request_applies_its_own_lines_at_its_last_approval() {
    let (it, release, oncall) = gated(2).await;
    let lead = it.as_person("lead", &["manager"]).await;
    let id = release.ask(promote("A")).await;
    assert_eq!(
        (release.ask(promote_all()).await, it.cell().await.request),
        (id, Some(id)),
        "the same lines are one request"
    );
    assert_eq!((inbox(&oncall).await, inbox(&release).await, inbox(&it).await), (vec![id], vec![], vec![]));

    it.push("staging", &["A 3.0"]).await.unwrap();
    for _twice in 0..2 {
        assert_eq!(oncall.respond(id, "approve").await.unwrap(), Status::Waiting);
    }
    assert_eq!((it.request(id).await.approvers, inbox(&oncall).await), (vec![name("lead")], vec![]));
    assert_eq!(lead.respond(id, "approve").await.unwrap(), Status::Applied);
    assert_eq!((it.pins("production").await, it.cell().await.request), ("A 2.0, B 1.0".into(), None));

    let story = it.engine.revision(&it.actor, &it.project, &name("production"), "3".parse().unwrap()).await.unwrap();
    assert_eq!(
        (story.revision.actor, story.evidence.request, story.evidence.gates[0].approvals.len()),
        (name("release"), Some(id), 2)
    );
    let notes: Vec<_> = it.request(id).await.notes.iter().map(|it| format!("{} {}", it.actor, it.deed)).collect();
    assert_eq!(notes, ["release made it", "oncall approved it", "lead approved it"]);
}

#[tokio::test]
async fn nobody_approves_what_they_had_a_hand_in() {
    let (it, release, oncall) = gated(1).await;
    let (dev, bot) = (it.as_person("dev", &["manager"]).await, it.as_new("bot", "manager", None).await);
    let commit = |id: &str, author: &str| json!({"id": id, "author": author, "time": it.engine.now(), "subject": id});
    let commits = [commit("bbbbbbb", "Dev <x@example.test>"), commit("aaaaaaa", "x <pager@example.test>")];
    it.push_with(
        "staging",
        &[source("A 3.0").with(json!({"scm": {"commit": "bbbbbbb"}, "commits": commits}))],
        json!({}),
    )
    .await
    .unwrap();
    let id = release.ask(promote("A")).await;
    it.engine
        .edit_user(&it.actor, &name("oncall"), &from_json(json!({"emails": ["Pager@example.test"]})))
        .await
        .unwrap();

    let token = release.engine.create_token(&release.actor, &Default::default()).await.unwrap().token.unwrap();
    for (who, why) in [
        (&release, "made it"),
        (&it.with_token(&token).await, "made it"),
        (&it, "pushed"),
        (&dev, "wrote"),
        (&oncall, "wrote"),
        (&bot, "service"),
    ] {
        assert!(refused(who.respond(id, "approve").await, Code::Forbidden).contains(why), "{why}");
    }
    refused(it.as_person("viewer", &["developer"]).await.respond(id, "approve").await, Code::Forbidden);
    assert!(it.request(id).await.approvers.is_empty());
}

#[tokio::test]
async fn an_unrelated_move_leaves_a_request_valid_and_its_dependencies_are_checked_again() {
    let (_, release, oncall) = gated(1).await;
    let (id, unrelated) =
        (release.ask(promote("A")).await, release.push("production", &["B 2.0"]).await.unwrap().id.unwrap());
    oncall.respond(unrelated, "approve").await.unwrap();
    assert_eq!(oncall.respond(id, "approve").await.unwrap(), Status::Applied);

    let (it, release, oncall) = gated(1).await;
    let id = release.ask(promote("A")).await;
    oncall.respond(release.unpin("production", "B").await.unwrap().id.unwrap(), "approve").await.unwrap();
    assert!(refused(oncall.respond(id, "approve").await, Code::Ended).contains("A needs B"));
    it.run_due().await;
    assert_eq!((it.request(id).await.request.status, it.pins("production").await), (Status::Refused, "A 1.0".into()));
}

#[tokio::test]
async fn a_request_is_stale_for_good_once_its_pin_has_moved() {
    let (it, release, oncall) = gated(1).await;
    let id = release.ask(promote("A")).await;
    oncall.respond(release.unpin("production", "A").await.unwrap().id.unwrap(), "approve").await.unwrap();
    release.change(in_production("undo")).await.unwrap();
    assert_eq!(it.request(id).await.request.status, Status::Stale);
    refused(oncall.respond(id, "approve").await, Code::StalePlan);
    it.run_due().await;
    assert!(
        inbox(&oncall).await.is_empty() && release.ask(with(promote("A"), json!({"acknowledge": true}))).await > id
    );
}

#[tokio::test]
async fn rights_count_at_the_moment_of_applying() {
    let (it, release, oncall) = gated(2).await;
    let (lead, id) = (it.as_person("lead", &["manager"]).await, release.ask(promote("A")).await);
    oncall.respond(id, "approve").await.unwrap();
    let disable =
        async |user| it.engine.edit_user(&it.actor, &name(user), &from_json(json!({"disabled": true}))).await.unwrap();
    disable("oncall").await;
    assert_eq!(lead.respond(id, "approve").await.unwrap(), Status::Waiting);
    disable("release").await;
    assert!(it.request(id).await.request.outcome.unwrap().contains("release no longer has the right"));
}

#[tokio::test]
async fn a_request_is_rejected_by_a_manager_and_withdrawn_by_its_requester() {
    let (it, release, oncall) = gated(1).await;
    let id = release.ask(promote("A")).await;
    refused(oncall.respond(id, "withdraw").await, Code::Forbidden);
    refused(it.as_new("node", "viewer", None).await.respond(id, "comment").await, Code::Forbidden);
    assert_eq!(oncall.respond(id, "reject").await.unwrap(), Status::Rejected);
    assert!(refused(oncall.respond(id, "approve").await, Code::Ended).contains("oncall rejected it: noted"));
    release.respond(id, "comment").await.unwrap();
    assert_eq!(release.respond(release.ask(promote("A")).await, "withdraw").await.unwrap(), Status::Withdrawn);

    let id = release.ask(promote("A")).await;
    it.block("A@2.0").await;
    assert_eq!(it.request(id).await.request.status, Status::Refused);
}

#[tokio::test]
async fn loosening_needs_the_present_approvals_and_tightening_none() {
    let (it, _, oncall) = gated(1).await;
    it.gate(json!({"soak": "1h", "quick_undo": false})).await;
    for settings in [
        json!({"gates": {"approvals": 0}}),
        json!({"gates": {"soak": "1m"}}),
        json!({"gates": {"quick_undo": true}}),
        json!({"upstream": "_default"}),
        json!({"open": true}),
    ] {
        assert!(it.edit("production", settings.clone()).await.unwrap().id.is_some(), "{settings}");
    }
    assert!(it.change(in_production("undo")).await.unwrap().id.is_some());
    oncall.respond(1, "approve").await.unwrap();
    assert_eq!(it.environment("production").await.unwrap().summary.settings.gates.approvals, 0);
}

#[tokio::test]
async fn a_waiting_push_is_one_request_that_the_environments_managers_can_read() {
    let (it, release, _) = gated(1).await;
    let (owner, node) = (
        it.as_new("owner", "manager", Some("production")).await,
        it.as_new("node", "viewer", Some("production")).await,
    );
    let id = release.push("production", &["A 1.1"]).await.unwrap().id;
    assert_eq!(release.push("production", &["A 1.1"]).await.unwrap().id, id);
    owner.file("A@1.1", "pinion.toml").await.unwrap();
    refused(node.file("A@1.1", "pinion.toml").await, Code::NotFound);

    let elsewhere = it.as_new("tester", "viewer", Some("staging")).await;
    refused(it.engine.request(&elsewhere.actor, &it.project, id.unwrap()).await, Code::NotFound);
    node.request(id.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn approvals_that_race_on_two_replicas_apply_it_once() {
    let (it, release, oncall) = gated(1).await;
    let lead = it.as_person("lead", &["manager"]).await.replica().await;
    let id = release.ask(promote("A")).await;
    let (first, second) = tokio::join!(oncall.respond(id, "approve"), lead.respond(id, "approve"));
    assert!(first.is_ok() != second.is_ok());
    assert_eq!(it.environment("production").await.unwrap().summary.revision, 3);
}

#[tokio::test]
async fn a_first_pin_brings_the_commits_of_the_pushes_before_it() {
    let it = Story::new().await;
    let dev = it.as_person("dev", &["manager"]).await;
    it.gate(json!({"approvals": 1})).await;
    for (version, commit, author) in
        [("A 1.0", "aaaaaaa", "Dev <x@example.test>"), ("A 2.0", "bbbbbbb", "ci <ci@example.test>")]
    {
        it.push_with(
            "staging",
            &[source(version).with(json!({"scm": {"commit": commit, "author": author}}))],
            json!({}),
        )
        .await
        .unwrap();
    }
    assert!(refused(dev.respond(it.ask(promote("A")).await, "approve").await, Code::Forbidden).contains("wrote"));
}
