//! `id_claim`: one key, one ID.

use super::claim_rows::{Claim, Claimed};
use super::full;
use crate::pg::{CallSite, Notes, transaction, wait};
use crate::registry::{Namespace, hand_over, role};
use id_gen_core::{About, Error, Result, SqlState, quoted};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

/// What the key stands for, and whether this call made it so.
pub fn claim(name: &str, key: &Result<String>, request_hash: Result<Option<String>>) -> Result<(Claimed, bool)> {
    full::call(name, |namespace| {
        let (key, request_hash) = (key.clone().about(name)?, request_hash.clone().about(name)?);
        if key.is_empty() {
            let hint = "Pass a key that is unique to the request: with an empty one, all requests would share an ID.";
            return Err(Error::bad_argument("key is empty", hint).about(name));
        }
        role::refuse_on_citus_worker("claim a key").about(name)?;
        hand_over::hold_off().about(name)?;
        let claim = Claim::new(name, &key, request_hash.as_deref());
        loop {
            match claim.is_known()?.then(|| claim.find()).transpose()?.flatten() {
                Some((_, Some(first_hash))) if request_hash.as_ref().is_some_and(|hash| *hash != first_hash) => {
                    return Err(Error::new(
                        SqlState::KEY_CONFLICT,
                        format!("key {} of namespace {} was used for another request", quoted(&key), quoted(name)),
                        "Send a retry unchanged, and a new request under a new key.",
                    ));
                }
                Some((claimed, _)) => return Ok((claimed, false)),
                None => {}
            }
            transaction::require_writable(&format!("claim a key of namespace {}", quoted(name)))?;
            if let Some(claimed) = claim_first(namespace, &claim)? {
                return Ok((claimed, true));
            }
            wait::check_for_interrupts();
        }
    })
}

/// None if a concurrent call won the key.
fn claim_first(namespace: &Namespace, claim: &Claim) -> Result<Option<Claimed>> {
    let next = || full::admitted_text(namespace, None).map(|(id, text)| Claimed { id, value: Some(text.to_string()) });
    // The loser of a race wastes its ID. A locked row must leave no gap, so there a second write wins the key first.
    let claimed = if namespace.definition.kind.locks_row() {
        if !claim.insert(&Claimed::default())? {
            return Ok(None);
        }
        let claimed = next()?;
        claim.fill(&claimed)?;
        claimed
    } else {
        let claimed = next()?;
        if !claim.insert(&claimed)? {
            return Ok(None);
        }
        claimed
    };
    full::record(namespace, 1, claimed.id.map(|id| (id, id)), || claimed.value.clone().unwrap_or_default())?;
    Ok(Some(claimed))
}

/// A call in the row that is being evaluated.
struct RowCall {
    site: CallSite,
    claim: (String, String),
    is_new: bool,
}

/// The claims that a query has made, each until a row's second call has taken it over. It holds their hashes, as a
/// query may make millions.
#[derive(Default)]
struct NewClaims {
    hashers: [RandomState; 2],
    hashes: HashSet<[u64; 2]>,
}

/// `is_new` for the whole row. `(id_claim(...)).*` makes a call for each field, and only the first makes the claim.
pub fn is_new_in_row(site: CallSite, claim: (String, String), made_claim: bool) -> bool {
    static ROWS: Notes<Vec<RowCall>> = Notes::new();
    static QUERIES: Notes<NewClaims> = Notes::new();
    let (row, query) = (ROWS.of_row(&site), QUERIES.of_query(&site));
    let (mut row, mut query) = (row.borrow_mut(), query.borrow_mut());
    // Each site is called once for a row.
    if row.iter().any(|call| call.site == site) {
        row.clear();
    }
    let hash = query.hashers.each_ref().map(|hasher| hasher.hash_one((site.location(), &claim)));
    let is_new = match row.iter().rfind(|call| call.claim == claim && call.site.is_copy_of(&site)) {
        // With ORDER BY on one field, that field's calls for all rows have come before.
        Some(earlier) => query.hashes.remove(&hash) || earlier.is_new,
        None => {
            query.hashes.extend(made_claim.then_some(hash));
            made_claim
        }
    };
    row.push(RowCall { site, claim, is_new });
    is_new
}
