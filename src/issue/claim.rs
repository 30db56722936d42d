//! `id_claim`: one key, one ID.

use super::claim_rows::{Claim, Claimed};
use super::full;
use crate::pg::{CallSite, QueryNotes, RowNotes, transaction, wait};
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
            transaction::require_writable(format_args!("claim a key of namespace {name:?}"))?;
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

/// The claims that a query has made, each until a row's second call has taken it over. It holds their hashes, as a
/// query may make millions.
#[derive(Default)]
struct NewClaims {
    hashers: [RandomState; 2],
    hashes: HashSet<[u64; 2]>,
}

/// `is_new` for the whole row. `(id_claim(...)).*` makes a call for each field, and only the first makes the claim.
pub fn is_new_in_row(site: CallSite, claim: (String, String), made_claim: bool) -> bool {
    static ROWS: RowNotes<((String, String), bool)> = RowNotes::new();
    static QUERIES: QueryNotes<NewClaims> = QueryNotes::new();
    let Some(query) = QUERIES.get(site) else { return made_claim };
    let noted = ROWS.add(site, |place, copies| {
        let NewClaims { hashers, hashes } = &mut *query.borrow_mut();
        let hash = hashers.each_ref().map(|hasher| hasher.hash_one((place, &claim)));
        let is_new = match copies.iter().rfind(|(_, (earlier, _))| *earlier == claim) {
            // With ORDER BY on one field, that field's calls for all rows have come before.
            Some((_, (_, was_new))) => hashes.remove(&hash) || *was_new,
            None => {
                hashes.extend(made_claim.then_some(hash));
                made_claim
            }
        };
        (claim, is_new)
    });
    noted.map_or(made_claim, |(_, is_new)| is_new)
}
