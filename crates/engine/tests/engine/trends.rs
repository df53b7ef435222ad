use crate::story::*;

#[tokio::test]
async fn figures_count_promotions_their_lead_times_and_their_undos() {
    let it = Story::new().await;
    for (version, hours) in [("A 1.0", 1), ("A 2.0", 3), ("A 3.0", 7 * 24)] {
        it.push("staging", &[version]).await.unwrap();
        it.wait(hours * HOUR);
        it.change(promote("A")).await.unwrap();
    }
    it.wait(10 * MINUTE);
    it.change(in_production("undo")).await.unwrap();
    let trends =
        it.engine.trends(&it.actor, &it.project, &name("production"), &from_json(json!({"weeks": 3}))).await.unwrap();
    let week = |since, promotions, lead: Value, undone, undo: Value| json!({"since": format!("2027-01-{since}T00:00:00.000Z"), "promotions": promotions, "lead_time_seconds": lead, "undone": undone, "time_to_undo_seconds": undo});
    let none = || json!(null);
    assert_eq!(
        json!(trends.weeks),
        json!([
            week("04", 0, none(), 0, none()),
            week("11", 2, json!(7200), 0, none()),
            week("18", 1, json!(604_800), 1, json!(600))
        ])
    );
    assert_eq!(json!(trends.overall), week("04", 3, json!(10_800), 1, json!(600)));
}
