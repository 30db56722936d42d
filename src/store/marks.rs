//! `id_segment`: the marks.

use super::{Tables, is_updated, log, replication, row, write, write_if_updated};
use crate::pg::db::spi::Row;
use crate::pg::{Timestamp, time};
use crate::registry::Registration;
use crate::settings;
use id_gen_core::Result;
use id_gen_core::authority::marks::Mark;
use id_gen_core::authority::pace::Pace;
use id_gen_core::authority::storage::{MarkStorage, Namespace};
use id_gen_core::log::IssueType;
use id_gen_core::protocol::Identity;

const DAY_MS: i64 = 86_400_000;

impl Namespace for Registration {
    fn name(&self) -> &str {
        Registration::name(self)
    }

    fn identity(&self) -> Result<Identity> {
        Ok(Identity::new(&self.definition, self.key()?))
    }

    fn first_mark(&self) -> i64 {
        Registration::first_mark(self)
    }

    fn period_now(&self) -> i32 {
        Registration::period_now(self)
    }

    fn cap(&self, period: i32) -> i64 {
        Registration::cap(self, period)
    }
}

impl MarkStorage for Tables {
    type Namespace = Registration;

    fn failover_skip(&self) -> i64 {
        settings::FAILOVER_SKIP.get().into()
    }

    fn random(&mut self) -> u64 {
        rand::random()
    }

    fn read_mark(&mut self, namespace: &Registration, period: i32) -> Result<Option<i64>> {
        let sql = "SELECT max_id FROM id_gen.id_segment WHERE namespace = $1 AND period = $2";
        row(sql, &[&namespace.name(), &period], |row| row.value())
    }

    fn lock_mark(&mut self, namespace: &Registration, period: i32) -> Result<Option<Mark>> {
        let sql = "SELECT * FROM id_gen.id_segment WHERE namespace = $1 AND period = $2 FOR UPDATE";
        row(sql, &[&namespace.name(), &period], |row| read(namespace, row))
    }

    fn latest_pace(&mut self, namespace: &Registration) -> Result<Pace> {
        let sql = "SELECT * FROM id_gen.id_segment WHERE namespace = $1 AND step > 0 ORDER BY updated_at DESC LIMIT 1";
        Ok(row(sql, &[&namespace.name()], |row| read(namespace, row))?.unwrap_or_default().pace)
    }

    fn await_standbys(&mut self, namespace: &Registration, period: i32, version: i64) -> Result<()> {
        replication::require_on_standbys((namespace.incarnation, period, version))
    }

    fn insert_mark(&mut self, namespace: &Registration, period: i32, mark: &Mark) -> Result<bool> {
        let sql = match is_updated()? {
            true => {
                "INSERT INTO id_gen.id_segment VALUES ($1, $3, $4, $5, $8, $2, $6, $7, $9, $10) ON CONFLICT DO NOTHING"
            }
            false => "INSERT INTO id_gen.id_segment VALUES ($1, $3, $4, $5, $8, $2, $6, $7) ON CONFLICT DO NOTHING",
        };
        write_mark(sql, namespace, period, mark)
    }

    fn update_mark(&mut self, namespace: &Registration, period: i32, mark: &Mark) -> Result<()> {
        macro_rules! update {
            ($more:literal) => {
                concat!(
                    "UPDATE id_gen.id_segment SET max_id = $3, step = $4, version = $5, stamp = $6, skip_through = $7,
                         updated_at = CASE WHEN version = $5 THEN updated_at ELSE $8 END",
                    $more,
                    " WHERE namespace = $1 AND period = $2"
                )
            };
        }
        let sql = if is_updated()? { update!(", pace = $9, awaits_standbys = $10") } else { update!("") };
        write_mark(sql, namespace, period, mark).map(drop)
    }

    fn log_segment(&mut self, namespace: &Registration, period: i32, range: (i64, i64), by: &str) -> Result<()> {
        log::write(&log::segment(namespace, period, range, by))
    }

    fn log_give_back(&mut self, namespace: &Registration, period: i32, range: (i64, i64), by: &str) -> Result<()> {
        log::write(&log::Entry { issue_type: IssueType::SegmentReturned, ..log::segment(namespace, period, range, by) })
    }
}

pub fn forget_paces() -> Result<()> {
    write_if_updated("UPDATE id_gen.id_segment SET pace = NULL WHERE pace IS NOT NULL", &[])
}

fn read(namespace: &Registration, row: &Row) -> Result<Mark> {
    let (max_id, last_size, version): (i64, i64, i64) = (row.get(c"max_id")?, row.get(c"step")?, row.get(c"version")?);
    let (updated_at_ms, period) = (row.get::<Timestamp>(c"updated_at")?.unix_ms(), row.get::<i32>(c"period")?);
    let (pace, awaits_standbys): (Option<String>, _) =
        if is_updated()? { (row.get(c"pace")?, row.get(c"awaits_standbys")?) } else { (None, false) };
    let pace = pace.and_then(|pace| serde_json::from_str(&pace).ok()).unwrap_or_else(|| {
        // The mark also counts what was skipped, which the number of grants leaves out.
        let total = max_id.saturating_sub(namespace.first_mark()).min(version.saturating_mul(last_size));
        let life_ms = updated_at_ms.saturating_sub(namespace.created_at.map_or(0, Timestamp::unix_ms));
        let period_ms =
            namespace.definition.kind.numbering().filter(|_| period != 0).map(|it| it.period.days_max() * DAY_MS);
        Pace::even(total, life_ms.min(period_ms.unwrap_or(life_ms)), last_size, updated_at_ms)
    });
    let (stamp, skip_through) = (row.get(c"stamp")?, row.get(c"skip_through")?);
    Ok(Mark { max_id, last_size, version, updated_at_ms, stamp, skip_through, pace, awaits_standbys })
}

fn write_mark(sql: &'static str, namespace: &Registration, period: i32, mark: &Mark) -> Result<bool> {
    let Mark { max_id, last_size, version, updated_at_ms, stamp, skip_through, pace, awaits_standbys } = mark;
    let pace = serde_json::json!(pace).to_string();
    let at = Timestamp::from_unix_ms((*updated_at_ms).clamp(0, time::now_ms()))?;
    let name = namespace.name();
    write(sql, &[&name, &period, max_id, last_size, version, stamp, skip_through, &at, &pace, awaits_standbys])
}
