//! Keeping two namespaces from printing the same text.

use super::Registration;
use crate::pg::db::concurrent::Writer;
use crate::pg::{concurrent, report};
use id_gen_core::{Error, Result, SqlState, quoted};

/// Another namespace that can print one of this one's texts. A DISABLED one may have done so.
fn find(new: &Registration) -> Result<Option<(Error, Option<Writer>)>> {
    let Some(shape) = new.definition.shape() else { return Ok(None) };
    let refusal = |other: Registration| {
        let overlaps = other.name() != new.name() && other.definition.shape().is_some_and(|its| its.overlaps(&shape));
        overlaps.then(|| {
            let message =
                format!("namespaces {} and {} can print the same text", quoted(new.name()), quoted(other.name()));
            let hint = "Give it a prefix, or a format with literal text, that tells its texts from the other's.";
            Error::new(SqlState::DUPLICATE, message, hint)
        })
    };
    match concurrent::find_row(new.registry, |row| Registration::read(new.registry, row).map(refusal))? {
        // That scan can miss a row that an UPDATE moves meanwhile.
        None => Ok(super::rows(None)?.into_iter().find_map(refusal).map(|refusal| (refusal, None))),
        found => Ok(found),
    }
}

/// For a row that is inserted already, so that of two transactions at least one sees the other's.
pub fn refuse(new: &Registration) -> Result<()> {
    while let Some((refusal, writer)) = find(new)? {
        let Some(writer) = writer else { return Err(refusal) };
        let waited = report::catch(|| {
            writer.wait_for_end();
            Ok(())
        });
        // Each has seen the other, and this one gives way.
        waited.map_err(|error| if error.state == SqlState(*b"40P01") { refusal } else { error })?;
    }
    Ok(())
}

/// For a copy of a namespace that is in use elsewhere, which must load even if it is one of a pair.
pub fn warn(copy: &Registration) -> Result<()> {
    if let Some((refusal, _)) = find(copy)? {
        let hint = "Where both are in use, move one to a new namespace with a prefix of its own.".into();
        report::warn(&Error { hint, ..refusal });
    }
    Ok(())
}
