//! `id_segment`: the marks.

use super::{Tables, log, row, write};
use crate::pg::time::{self, Timestamp};
use crate::registry::Registration;
use crate::settings;
use id_gen_core::Result;
use id_gen_core::authority::marks::Mark;
use id_gen_core::authority::storage::{MarkStorage, Namespace};
use id_gen_core::protocol::Identity;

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
        row(sql, &[&namespace.name(), &period], |row| row.get(0))
    }

    fn lock_mark(&mut self, namespace: &Registration, period: i32) -> Result<Option<Mark>> {
        let sql = "SELECT max_id, step, version, stamp, skip_through, updated_at FROM id_gen.id_segment
                   WHERE namespace = $1 AND period = $2 FOR UPDATE";
        row(sql, &[&namespace.name(), &period], |row| {
            let (max_id, last_size, version) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let updated_at_ms = row.get::<Timestamp>(5)?.unix_ms();
            Ok(Mark { max_id, last_size, version, updated_at_ms, stamp: row.get(3)?, skip_through: row.get(4)? })
        })
    }

    fn insert_mark(&mut self, namespace: &Registration, period: i32, mark: &Mark) -> Result<bool> {
        let sql =
            "INSERT INTO id_gen.id_segment (namespace, period, max_id, step, version, stamp, skip_through, updated_at)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING";
        write_mark(sql, namespace, period, mark)
    }

    fn update_mark(&mut self, namespace: &Registration, period: i32, mark: &Mark) -> Result<()> {
        let sql = "UPDATE id_gen.id_segment SET max_id = $3, step = $4, version = $5, stamp = $6, skip_through = $7,
                       updated_at = CASE WHEN version = $5 THEN updated_at ELSE $8 END
                   WHERE namespace = $1 AND period = $2";
        write_mark(sql, namespace, period, mark).map(drop)
    }

    fn log_segment(
        &mut self,
        namespace: &Registration,
        period: i32,
        range: (i64, i64),
        instance_id: &str,
    ) -> Result<()> {
        let ids = (namespace.id_of(period, range.0), namespace.id_of(period, range.1));
        log::write(&log::segment(namespace.name(), ids, instance_id))
    }

    fn log_give_back(
        &mut self,
        namespace: &Registration,
        period: i32,
        range: (i64, i64),
        instance_id: &str,
    ) -> Result<()> {
        let ids = (namespace.id_of(period, range.0), namespace.id_of(period, range.1));
        log::write(&log::give_back(namespace.name(), ids, instance_id))
    }
}

fn write_mark(sql: &'static str, namespace: &Registration, period: i32, mark: &Mark) -> Result<bool> {
    let Mark { max_id, last_size, version, updated_at_ms, stamp, skip_through } = mark;
    let updated_at = Timestamp::from_unix_ms((*updated_at_ms).clamp(0, time::now_ms()))?;
    write(sql, &[&namespace.name(), &period, max_id, last_size, version, stamp, skip_through, &updated_at])
}
