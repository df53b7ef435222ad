//! The browser's tests check signatures, with the scheme's own library.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::mpsc,
};

use crate::story::*;

struct Received {
    id: String,
    body: Value,
}

/// Adds the webhook `hook`, whose receiver on loopback answers with these statuses in turn, and then with 200.
async fn hook(it: &Story, more: Value, statuses: &'static [u16]) -> mpsc::Receiver<Received> {
    let (listener, (sender, received)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (stream, status) in listener.incoming().zip(statuses.iter().chain([200].iter().cycle())) {
            let mut stream = BufReader::new(stream.unwrap());
            let head = stream
                .by_ref()
                .lines()
                .skip(1)
                .map_while(|line| line.unwrap().split_once(": ").map(|(a, b)| (a.into(), b.into())));
            let head: HashMap<String, String> = head.collect();
            let mut body = vec![0; head["content-length"].parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            sender
                .send(Received { id: head["webhook-id"].clone(), body: serde_json::from_slice(&body).unwrap() })
                .unwrap();
            stream
                .get_mut()
                .write_all(format!("HTTP/1.1 {status} x\r\nlocation: /moved\r\nconnection: close\r\n\r\n").as_bytes())
                .unwrap();
        }
    });
    it.engine
        .add_webhook(&it.actor, &it.project, &from_json(with(json!({"name": "hook", "url": url}), more)))
        .await
        .unwrap();
    received
}

async fn deliver(it: &Story) {
    it.run_due().await;
    futures_util::future::try_join_all(it.engine.start_deliveries().await.unwrap()).await.unwrap();
}

async fn log(it: &Story) -> Vec<String> {
    let log = it.engine.deliveries(&it.actor, &it.project, &name("hook"), &Paging::default()).await.unwrap().items;
    log.into_iter()
        .map(|it| format!("{} after {}: {}", it.status, it.attempts, it.result.unwrap_or_default()))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_wanted_event_is_sent_once_and_in_order_whichever_replica_looks() {
    let it = Story::new().await;
    let (received, other) = (
        hook(&it, json!({"environments": ["production"], "actions": ["promote", "undo"]}), &[]).await,
        it.replica().await,
    );
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.change(promote("A")).await.unwrap();
    it.change(in_production("undo")).await.unwrap();
    it.change(json!({"action": "undo", "environment": "staging"})).await.unwrap();
    tokio::join!(deliver(&it), deliver(&other));
    deliver(&it).await;
    let bodies: Vec<_> = received.try_iter().map(|it| it.body).collect();
    assert_eq!(Vec::from_iter(bodies.iter().map(|it| &it["type"])), ["webhook.add", "promote", "undo"]);
    assert_eq!(bodies[1]["data"]["url"], "https://pinion.example/projects/default/environments/production/revisions/1");
    assert!(!json!(crate::audit::verified_events(&it, Some(&it.project)).await).to_string().contains("secret-path"));
}

#[tokio::test]
async fn a_failure_is_retried_under_one_id_and_a_redirect_is_a_failure() {
    let it = Story::new().await;
    let received = hook(&it, json!({}), &[503, 307]).await;
    for (wait, outcome) in [
        (0, "pending after 1: HTTP 503 Service Unavailable"),
        (4999, "pending after 1: HTTP 503 Service Unavailable"),
        (1, "pending after 2: HTTP 307 Temporary Redirect"),
        (5 * MINUTE, "delivered after 3: HTTP 200 OK"),
    ] {
        it.wait(wait);
        deliver(&it).await;
        assert_eq!(log(&it).await, [outcome]);
    }
    let ids: Vec<_> = received.try_iter().map(|it| it.id).collect();
    assert_eq!(ids, [&*ids[0]; 3]);
}

#[tokio::test]
async fn it_gives_up_in_the_end_and_stops_at_gone_until_asked_again() {
    let it = Story::new().await;
    let _received = hook(&it, json!({}), &[500, 500, 500, 500, 500, 500, 500, 500, 500, 500, 410]).await;
    for _ in 0..12 {
        deliver(&it).await;
        it.wait(DAY);
    }
    it.push("staging", &["A 1.0"]).await.unwrap();
    it.push("staging", &["A 2.0"]).await.unwrap();
    deliver(&it).await;
    assert_eq!(
        log(&it).await,
        ["pending after 0: ", "failed after 1: HTTP 410 Gone", "failed after 10: HTTP 500 Internal Server Error"]
    );
    it.engine.redeliver(&it.actor, &it.project, &name("hook"), 5).await.unwrap();
    deliver(&it).await;
    assert!(log(&it).await[..3].iter().all(|it| it.starts_with("delivered")));
}

#[tokio::test]
async fn in_a_chat_peoples_text_rings_nobody() {
    let it = Story::new().await;
    let received = hook(&it, json!({"format": "slack"}), &[]).await;
    it.change(with(in_production("freeze"), json!({"reason": "<!channel> & @here"}))).await.unwrap();
    deliver(&it).await;
    let text = "[default] admin: Stopped production\n&lt;!channel&gt; &amp; @\u{200b}here\n<https://pinion.example/projects/default/environments/production/revisions/1|Open in Pinion>";
    assert_eq!(received.try_iter().last().unwrap().body, json!({"text": text}));
}
