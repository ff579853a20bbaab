//! The query engine against plain SQL over a row per click.

use serde_json::{Value as Json, json};

use super::*;
use crate::clicks::click::Dimension;
use crate::clicks::query::{Clicks, Page};
use crate::clicks::samples::{plain_click, random_click};
use crate::model::time::HOUR;

const DIMENSIONS: [&str; 10] = [
    "link",
    "country",
    "city",
    "device",
    "os",
    "browser",
    "referrer",
    "utm_source",
    "qr",
    "variant",
];

/// A hundred days of clicks, some of them late, in the store and in a table.
fn history(rng: &mut fastrand::Rng) -> (Rig, Connection, Vec<Click>) {
    let (rig, mut all) = (Rig::new(rng.u64(..)), Vec::new());
    for _ in 0..600 {
        rig.pass(if rng.bool() { rng.i64(0..16 * HOUR) } else { 0 });
        let times: Vec<_> =
            (0..rng.u8(1..20)).map(|_| rig.now().plus(-rng.i64(0..3) * 9000)).collect();
        let clicks: Vec<_> = times.into_iter().map(|time| random_click(rng, time)).collect();
        rig.send(&clicks);
        all.extend(clicks);
        if rng.u8(..100) == 0 {
            rig.body(Call::Backup, &[]);
        }
    }
    let table = Connection::open_in_memory().unwrap();
    let create = "CREATE TABLE clicks AS SELECT
        CAST(round(unixepoch(value ->> 'time', 'subsec') * 1000) AS INTEGER) AS time,
        value ->> 'link_id' AS link, value ->> 'bot' AS bot, value ->> 'visitor' AS visitor,
        value ->> 'country' AS country, value ->> 'city' AS city, value ->> 'device' AS device,
        value ->> 'os' AS os, value ->> 'browser' AS browser, value ->> 'referrer' AS referrer,
        value ->> 'utm_source' AS utm_source, iif(value ->> 'qr', 'true', 'false') AS qr,
        coalesce(CAST(value ->> 'variant' AS TEXT), '') AS variant FROM json_each(?1)";
    table.execute(create, [json!(all).to_string()]).unwrap();
    (rig, table, all)
}

fn pairs(table: &Connection, sql: &str) -> Vec<(String, u64)> {
    let mut statement = table.prepare(sql).unwrap();
    let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)));
    rows.unwrap().map(Result::unwrap).collect()
}

/// A random selection, and the same as a condition in SQL.
fn selection(rng: &mut fastrand::Rng, table: &Connection, all: &[Click]) -> (Selection, String) {
    // On a click's own time, so that both ends of the range are put to the test.
    let ends = [(); 2].map(|()| all[rng.usize(..all.len())].time);
    let (from, to) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
    let mut selection = Selection { from, to, ..Selection::everything() };
    let mut sql = format!("time >= {} AND time < {}", from.millis(), to.millis());
    for name in DIMENSIONS {
        if rng.u8(..8) == 0 {
            let values = pairs(table, &format!("SELECT DISTINCT {name}, 0 FROM clicks"));
            let value = values[rng.usize(..values.len())].0.clone();
            sql += &format!(" AND {name} = '{value}'");
            selection
                .values
                .push((serde_json::from_value::<Dimension>(json!(name)).unwrap(), value));
        }
    }
    if rng.u8(..4) == 0 {
        let links: Vec<_> = (0..20).filter(|_| rng.bool()).map(link).collect();
        sql += &format!(" AND link IN (SELECT value FROM json_each('{}'))", json!(links));
        selection.links = Some(links.iter().map(|link| link.0).collect());
    }
    (selection, sql)
}

#[test]
fn figures_equal_those_of_plain_sql() {
    let rng = &mut fastrand::Rng::with_seed(4);
    let (rig, table, all) = history(rng);
    assert!(rig.rows("segments") > 3 && rig.rows("inbox") > 0);
    for _ in 0..60 {
        let (selection, matching) = selection(rng, &table, &all);
        let minutes = [0, 345, -210, 780][rng.usize(..4)];
        let (interval, format) = [
            (Interval::Hour, "%Y-%m-%d %H:00"),
            (Interval::Day, "%Y-%m-%d"),
            (Interval::Month, "%Y-%m-01"),
        ][rng.usize(..3)];
        let stats = rig.ask(selection, interval, &minutes.to_string());

        let people = format!("FROM clicks WHERE {matching} AND NOT bot");
        let count = |what: &str| pairs(&table, &format!("SELECT '', {what}"))[0].1;
        let expected = (
            count(&format!("count(*) {people}")),
            count(&format!("count(DISTINCT (time / {DAY}) || ' ' || visitor) {people}")),
            count(&format!("count(*) FROM clicks WHERE {matching} AND bot")),
        );
        assert_eq!((stats.clicks, stats.visitors, stats.bot_clicks), expected, "{matching}");

        let local = format!("strftime('{format}', time / 1000 + {minutes} * 60, 'unixepoch')");
        let start = format!("strftime('%Y-%m-%dT%H:%M:%SZ', {local}, '{} minutes')", -minutes);
        let series = stats.series.iter().filter(|bucket| bucket.clicks > 0);
        let series: Vec<_> =
            series.map(|bucket| (bucket.start.to_string(), bucket.clicks)).collect();
        assert_eq!(series, pairs(&table, &format!("SELECT {start}, count(*) {people} GROUP BY 1")));

        for name in DIMENSIONS {
            let ranked = format!("SELECT {name}, count(*) {people} GROUP BY 1 ORDER BY 2 DESC");
            let ranked = pairs(&table, &ranked);
            let top = json!(stats.top)[name].as_array().unwrap().clone();
            assert_eq!(top.len(), ranked.len().min(5), "{name} where {matching}");
            for (share, (_, clicks)) in top.iter().zip(&ranked) {
                // Equal counts may come in either order.
                assert_eq!(share["clicks"], *clicks);
                assert!(ranked.contains(&(share["value"].as_str().unwrap().to_owned(), *clicks)));
            }
        }
    }
}

#[test]
fn pages_list_every_click_once_and_newest_first_while_the_store_compacts() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let (rig, table, all) = history(rng);
    for round in 0..12 {
        let (mut selection, matching) = selection(rng, &table, &all);
        selection.bots = rng.bool();
        if round == 0 {
            selection = Selection::everything();
        }
        let matching = if round == 0 { "true" } else { &matching };
        let (mut listed, mut after, limit) = (Vec::new(), None, rng.usize(30..400));
        loop {
            let page = Page { selection: selection.clone(), after, limit };
            let Clicks { clicks, next } = rig.call(Call::Latest(page), &[]).unwrap();
            assert!(clicks.len() == limit || next.is_none());
            listed
                .extend(clicks.iter().map(|it| (it.link_id.to_string(), it.time.millis() as u64)));
            rig.store.compact().unwrap();
            after = next;
            if next.is_none() {
                break;
            }
        }
        let sql = format!(
            "SELECT link, time FROM clicks WHERE {matching} AND ({} OR NOT bot)
             ORDER BY time DESC, link DESC",
            selection.bots
        );
        assert_eq!(listed, pairs(&table, &sql));
    }
}

#[test]
fn frequent_referrers_keep_exact_counts_among_more_rare_ones_than_memory_holds() {
    let (rig, click) = (Rig::new(0), plain_click(NOON, 0));
    let padding = "x".repeat(80);
    for batch in 0..40 {
        let referrer = |n| match n {
            0 => "steady.example".to_owned(),
            1..=3 if batch >= 30 => "late.example".to_owned(),
            _ => format!("{batch}.{n}.{padding}"),
        };
        let clicks = (0..2000).map(|n| Click { referrer: referrer(n), ..click.clone() });
        rig.send(&clicks.collect::<Vec<_>>());
    }
    let top = json!(rig.stats().top.referrer);
    let share = |value, clicks| -> Json { json!({ "value": value, "clicks": clicks }) };
    assert_eq!([&top[0], &top[1]], [&share("steady.example", 40), &share("late.example", 30)]);
    assert_eq!(top[2]["clicks"], 1);
}
