//! SIGKILL, twenty times on one storage folder on disk, while writes and visits go on.
//!
//! Each kill is set off by a storage call of the work that it is to interrupt, and each part
//! checks that the kill did land there. After every restart all that was acknowledged is audited.

mod clicks;
mod imports;
mod writes;

use std::thread;
use std::time::SystemTime;

use fastrand::Rng;
use serde_json::json;

use crate::harness::{Fault, Instance, Options, eventually};
use crate::owner::Owner;
use clicks::Visitors;
use imports::{Importer, Stage};
use writes::{Kind, Writer};

const SEED: u64 = 20;
const BYSTANDERS: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Victim {
    /// Committed in D1, and not yet answered or in KV.
    Write(Kind),
    Import(Stage),
    /// Just after the statement of a compaction that has this text, and so many milliseconds.
    Compaction(&'static str, u32),
}

fn victims(random: &mut Rng) -> Vec<Victim> {
    let compactions = [
        ("INTO segments", 0),
        ("INTO totals", 0),
        ("INTO receipts", 0),
        ("DELETE FROM inbox", 0),
        // After its transaction, and as that goes to disk.
        ("UPDATE segments", 0),
        ("DELETE FROM inbox", 1),
    ];
    let mut victims = Vec::from(Kind::ALL.map(Victim::Write));
    victims.extend(Stage::all(random).map(Victim::Import));
    victims.extend(compactions.map(|(statement, millis)| Victim::Compaction(statement, millis)));
    random.shuffle(&mut victims);
    victims
}

/// An `Owner` that outlasts restarts.
struct Account {
    id: String,
    key: String,
}

impl Account {
    fn open(site: &Instance) -> Self {
        let Owner { id, key, .. } = Owner::on(site);
        Self { id, key }
    }

    fn on<'a>(&self, site: &'a Instance) -> Owner<'a> {
        Owner { site, id: self.id.clone(), key: self.key.clone() }
    }
}

/// Ends the bystanders' work, should the victim's panic before its kill.
struct KillOnPanic<'a>(&'a Instance);

impl Drop for KillOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.kill();
        }
    }
}

#[test]
fn twenty_kills_lose_nothing_that_was_acknowledged_and_double_nothing() {
    let mut random = Rng::with_seed(SEED);
    let mut site = Instance::start(Options::default().on_disk());
    let [writing, importing, visited] = [(); 3].map(|()| Account::open(&site));
    let mut writers: Vec<_> =
        (0..=BYSTANDERS).map(|_| Writer::new(&writing.on(&site), random.fork())).collect();
    let mut importer = Importer::new(&importing.on(&site));
    let mut visitors = Visitors::new(&visited.on(&site));
    let (mut writes, mut imports, mut compactions, mut bystanders_landed) = (0, 0, 0, 0);

    for victim in victims(&mut random) {
        println!("{victim:?}");
        visitors.deliver_some(&visited.on(&site));
        let (chosen, bystanders) = writers.split_first_mut().unwrap();
        thread::scope(|scope| {
            let _guard = KillOnPanic(&site);
            for writer in bystanders {
                scope.spawn(|| writer.write_until_cut_off(&writing.on(&site)));
            }
            scope.spawn(|| visitors.visit_until_cut_off(&visited.on(&site)));
            (0..3).for_each(|_| assert!(chosen.write_any(&writing.on(&site))));
            match victim {
                Victim::Write(kind) => chosen.write_fatally(&writing.on(&site), kind),
                Victim::Import(stage) => importer.import_fatally(&importing.on(&site), stage),
                Victim::Compaction(statement, millis) => {
                    site.fail(Fault::store_sql().matching(statement).fatal_in(millis));
                    // A backup begins by compacting the inbox.
                    let backup = visited.on(&site).as_operator("GET", "/v1/admin/clicks");
                    let is_cut_off = backup.try_send().is_err();
                    compactions += usize::from(is_cut_off && millis == 0);
                }
            }
            eventually("the kill", || !site.is_running());
        });
        let killed_at = SystemTime::now();
        site.restart();

        let landed: Vec<bool> =
            writers.iter_mut().map(|writer| writer.resend(&writing.on(&site))).collect();
        bystanders_landed += landed[1..].iter().filter(|landed| **landed).count();
        match victim {
            Victim::Write(_) => writes += usize::from(landed[0]),
            Victim::Import(_) => {
                imports += usize::from(importer.finish(&importing.on(&site), killed_at))
            }
            Victim::Compaction(..) => {}
        }
        writes::audit(&writing.on(&site), &writers);
        importer.audit(&importing.on(&site));
        visitors.audit(&visited.on(&site));
        if let Victim::Compaction(..) = victim {
            visited.on(&site).download("/v1/admin/clicks");
            visitors.audit(&visited.on(&site));
        }
    }
    println!("{bystanders_landed} other writes had landed and were not answered");
    // The other two come as an import fills KV, and a millisecond after a compaction's last statement.
    assert_eq!([writes, imports, compactions], [7, 6, 5], "kills in the middle of each");

    // A run writes a bounded share, and a record is clean only when seen well after its last write.
    eventually("the cron clears its backlog", || {
        site.sql("UPDATE records SET dirty_at = dirty_at - 3600000", json!([]));
        site.cron();
        site.get("/v1/admin/projection").admin().send().json()["backlog"] == 0
    });
    site.assert_kv_equals_d1();
    writes::audit_visits(&writing.on(&site.fresh_isolate()), &writers);
}
