//! Serving clients' leases. A lost grant cannot harm a server, which never has a client's worker ID. It could harm another
//! client, so after a promotion or a restore none gets a lease until every window that may be lost has ended.

use super::leases::Expiry;
use super::storage::ClientStorage;
use super::worker::{Status, Worker};
use crate::lease::client::{ClientReply, ClientRequest, DURATION_MS_MAX, LABEL, Lease};
use crate::{Error, Result, SqlState};

pub fn serve(storage: &mut impl ClientStorage, request: &ClientRequest) -> Result<ClientReply> {
    let (token, last_used_ms) = match *request {
        ClientRequest::Lease(ref request) => return lease(storage, request),
        ClientRequest::Find(token) => (token, None),
        ClientRequest::End { token, last_used_ms } => (token, Some(last_used_ms)),
    };
    let Some((ring, row)) = storage.lock_token(token)? else { return Ok(ClientReply::Found(None)) };
    let namespace = row.region_code.strip_prefix(LABEL).map(String::from);
    if let Some(last_used_ms) = last_used_ms.filter(|_| namespace.is_some()) {
        let until_ms = ring.layout.next_tick_after(last_used_ms.min(row.until_ms)).clamp(row.from_ms, row.until_ms);
        let status = if row.status == Status::Disabled { Status::Disabled } else { Status::Expired };
        storage.store_worker(
            &ring,
            &Worker { token: String::new(), status, until_ms, last_used_ms: until_ms - 1, ..row },
        )?;
    }
    Ok(ClientReply::Found(namespace))
}

fn lease(storage: &mut impl ClientStorage, request: &Lease) -> Result<ClientReply> {
    let (ring, layout, now_ms) = (&request.ring, &request.ring.layout, storage.now_ms());
    let worker_ids = storage.first_client_worker(ring)?..layout.worker_count();
    if worker_ids.is_empty() {
        return Ok(ClientReply::NoneFree);
    }
    // A renewal too: in what is lost, its lease may have lapsed and gone to another.
    let doubt_ms = storage.doubt_until(ring, now_ms + DURATION_MS_MAX)? - now_ms;
    if doubt_ms > 0 {
        return Ok(ClientReply::InDoubt { for_ms: doubt_ms });
    }
    let round_up = |unix_ms: i64| layout.next_tick_after(unix_ms.saturating_sub(1));
    let end_ms = layout.round_down(now_ms + request.duration_ms.clamp(0, DURATION_MS_MAX)).min(request.allowed_ms.end);
    let rows = storage.read_workers(ring)?;
    let row_of = |id: i64| rows.binary_search_by_key(&id, |row| row.worker_id.into()).ok().map(|at| &rows[at]);
    let is_live = |row: &Worker| row.status == Status::Active && row.until_ms > now_ms;
    let tokens = [request.token, Some(request.new_token)].map(|token| token.map(|token| token.to_string()));
    let is_own =
        |row: &&Worker| is_live(row) && row.region_code.starts_with(LABEL) && tokens.contains(&Some(row.token.clone()));
    if let Some(seen) = rows.iter().find(is_own)
        && let Some(row) = storage.lock_worker(ring, seen.worker_id)?.filter(|row| is_own(&row))
    {
        return grant(storage, request, Worker { until_ms: row.until_ms.max(end_ms), ..row });
    }
    if request.allowed_ms.start > now_ms {
        return Err(Error::new(
            SqlState::CLOCK_BEHIND,
            "the clock is behind the namespace's floor",
            "Correct the clock, and retry.",
        ));
    }
    storage.require_set_aside_on_standbys(ring, worker_ids.start)?;
    // One whose last window has only just ended is open from the next tick on.
    let is_free = |row: &Worker| {
        row.status != Status::Disabled && !is_live(row) && row.until_ms <= layout.next_tick_after(now_ms)
    };
    let mut free: Vec<_> = worker_ids.clone().filter(|id| row_of(*id).is_none_or(is_free)).collect();
    free.sort_by_key(|id| row_of(*id).map(|row| row.until_ms));
    for (worker_id, seen) in free.into_iter().map(|id| (id as i32, row_of(id))) {
        let from_ms =
            round_up(seen.map_or(0, |row| row.until_ms).max(request.allowed_ms.start)).max(layout.round_down(now_ms));
        if from_ms >= end_ms {
            let hint = "Ask for at least two ticks of the layout, and check the namespace's max_capacity.";
            return Err(Error::new(SqlState::USED_UP, "the lease would hold no time", hint));
        }
        let is_unchanged = match seen {
            Some(seen) => storage.try_lock_worker(ring, worker_id)?.as_ref() == Some(seen),
            None => storage.lock_new_worker(ring, worker_id)?,
        };
        if is_unchanged {
            let row = Worker {
                worker_id,
                instance_id: request.holder.clone(),
                region_code: [LABEL, &request.namespace].concat(),
                token: request.new_token.to_string(),
                status: Status::Active,
                from_ms,
                until_ms: end_ms,
                last_used_ms: from_ms,
                generation: rows.iter().map(|row| row.generation).max().unwrap_or(0) + 1,
                stamp: String::new(),
            };
            return grant(storage, request, row);
        }
    }
    let is_a_servers = |row: &Worker| row.status != Status::Disabled && !row.region_code.starts_with(LABEL);
    if worker_ids.clone().any(|id| row_of(id).is_none_or(|row| is_free(row) || is_a_servers(row))) {
        return Err(Error::transient(
            "a server or another transaction still has the worker ID that is free for a client",
        ));
    }
    Ok(ClientReply::NoneFree)
}

fn grant(storage: &mut impl ClientStorage, request: &Lease, row: Worker) -> Result<ClientReply> {
    let row = Worker { stamp: storage.stamp()?, ..row };
    storage.store_worker(&request.ring, &row)?;
    let expiry =
        Expiry { except_worker_id: row.worker_id, now_ms: storage.now_ms(), stamp: &row.stamp, instance_id: None };
    storage.expire_leases(&request.ring, &expiry)?;
    let token = row.token.parse().unwrap_or(request.new_token);
    Ok(ClientReply::Granted { token, worker_id: row.worker_id, from_ms: row.from_ms, until_ms: row.until_ms })
}
