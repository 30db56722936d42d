//! `id_reserve_bounds`: which of the IDs in a client's reserve it may still use, and how fast that may grow.

use crate::issue::{advance, full};
use crate::pg::{Record, sql_functions};
use crate::registry::{Role, role, stored_rotations};
use crate::requests::catch_up;
use crate::store::{authority, changes};
use crate::{settings, shmem};

sql_functions! {
    fn id_reserve_bounds(namespace: String) -> Result<Record> {
        shmem::require_preloaded()?;
        let namespace = catch_up::namespace(&namespace)?;
        namespace.authorize()?;
        full::admit(&namespace)?;
        if !namespace.definition.kind.has_ranges() {
            return Err(namespace.definition.has_no("ranges"));
        }
        role::require_authority_in_reach()?;
        let history = if Role::current()? == Role::Standby { "standby".into() } else { authority::stamp_across_crashes()? };
        let epoch = format!("{} {} {history}", namespace.incarnation, stored_rotations::of(namespace.name())?.len());
        let position = advance::position_by(&namespace, 0, || namespace.latest_mark().map(Some))?;
        let size_max = namespace.id_max.saturating_sub(position) / 100;
        let step = (i64::from(settings::FAILOVER_SKIP.get()).min(size_max)) / 10;
        Ok(Record::new(&[&epoch, &changes::floor(namespace.name())?, &namespace.id_max, &size_max, &step]))
    }
}
