//! `id_cutover`: the hand-over that stops this database, and those that it has taken over.

use crate::pg::{role, transaction_end};
use crate::registry::hand_over;
use crate::settings::coordinator;
use crate::store::{Tables, exists, membership, rewinds, write};
use crate::{merge, registry};
use id_gen_core::Result;
use id_gen_core::authority::cutover::HandOver;
use id_gen_core::authority::storage::CutoverStorage;
use id_gen_core::protocol::take_over::{Offer, Page, Part};

impl CutoverStorage for Tables {
    fn hand_over(&mut self) -> Result<Option<HandOver>> {
        hand_over::hold_off_for_grant().map(|cutover| cutover.hand_over)
    }

    fn caller_is(&self, name: Option<&str>) -> bool {
        role::is_superuser() || name.is_some_and(|name| role::is_member_of(role::current(), name))
    }

    fn mark_taken(&mut self, hand_over_id: &str, taker: &str) -> Result<bool> {
        let sql = "UPDATE id_gen.id_cutover SET taken_by = $2
                   WHERE hand_over_id = $1 AND state = 'HANDED_OVER' AND coalesce(taken_by, $2) = $2";
        announced(write(sql, &[&hand_over_id, &taker])?)
    }

    fn export_rows(&mut self, table: Part, after: Option<&str>) -> Result<Page> {
        merge::export(table, after)
    }
}

/// Sessions cache the table with the registry. A failover must not undo a change of it.
fn announced(has_changed: bool) -> Result<bool> {
    if has_changed {
        registry::announce_change()?;
        transaction_end::require_replicated_commit();
    }
    Ok(has_changed)
}

pub fn has(hand_over_id: &str) -> Result<bool> {
    exists("SELECT FROM id_gen.id_cutover WHERE hand_over_id = $1", &[&hand_over_id])
}

pub fn has_taken_over(hand_over_id: &str) -> Result<bool> {
    exists("SELECT FROM id_gen.id_cutover WHERE hand_over_id = $1 AND state = 'TOOK_OVER'", &[&hand_over_id])
}

pub fn hand_over(successor: Option<&str>) -> Result<bool> {
    let sql =
        "INSERT INTO id_gen.id_cutover (hand_over_id, state, successor) VALUES (gen_random_uuid(), 'HANDED_OVER', $1)";
    announced(write(sql, &[&successor])?)
}

/// False if it is the same.
pub fn change_successor(hand_over_id: &str, successor: Option<&str>) -> Result<bool> {
    let sql = "UPDATE id_gen.id_cutover SET successor = $2 WHERE hand_over_id = $1 AND successor IS DISTINCT FROM $2";
    announced(write(sql, &[&hand_over_id, &successor])?)
}

pub fn resume() -> Result<bool> {
    announced(write("DELETE FROM id_gen.id_cutover WHERE state = 'HANDED_OVER' AND taken_by IS NULL", &[])?)
}

/// Makes this database the authority of those names.
pub fn take_over(offer: &Offer, taker: &str) -> Result<bool> {
    write("DELETE FROM id_gen.id_cutover WHERE state = 'HANDED_OVER'", &[])?;
    membership::leave()?;
    rewinds::forget(None)?;
    for name in &offer.names {
        let sql =
            "INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('authority', $1) ON CONFLICT DO NOTHING";
        write(sql, &[name])?;
    }
    let sql =
        "INSERT INTO id_gen.id_cutover (hand_over_id, state, taken_by, setting_hash) VALUES ($1, 'TOOK_OVER', $2, $3)";
    announced(write(sql, &[&offer.hand_over_id, &taker, &coordinator::hash()])?)
}
