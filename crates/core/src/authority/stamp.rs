//! Stamps: the history that a mark or a lease was written in, and what may have been lost since.

use std::fmt;

/// Of a row that a dump has brought.
pub const RESTORED: &str = "restored";
/// Of a mark in doubt whose position an admin has given since.
pub const ADVANCED: &str = "advanced";
/// Begins the name of a copy of the data directory, unless it was started as a standby.
pub const COPY: &str = "copy-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp<'a> {
    /// The system identifier and the timeline.
    pub timeline: &'a str,
    /// The registry's OID.
    pub table: u32,
    /// The name of this copy of the data directory; empty for the original.
    pub copy: &'a str,
    /// The name of the last crash; empty if there was none.
    pub crash: &'a str,
}

impl fmt::Display for Stamp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { timeline, table, copy, crash } = self;
        f.write_str(format!("{timeline}/{table} {copy} {crash}").trim_end())
    }
}

impl<'a> Stamp<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split(' ');
        let (timeline, table) = words.next()?.rsplit_once('/')?;
        let (copy, crash) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        Some(Self { timeline, table: table.parse().ok()?, copy, crash })
    }
}

/// Why a mark may be behind the IDs that were issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Or a running machine that was rolled back, which looks the same.
    Crash,
    /// Also `pg_upgrade`, and whatever else changes the authority.
    Failover,
    /// From a dump, a backup or a copy of the files.
    Restore,
    /// One of the last two, and then an `advance`.
    Advanced,
}

impl Loss {
    pub fn between(written: &str, current: &str) -> Option<Self> {
        Some(match (written, Stamp::parse(written).zip(Stamp::parse(current))) {
            _ if written == current => return None,
            (RESTORED, _) => Self::Restore,
            (ADVANCED, _) => Self::Advanced,
            (_, Some((then, now))) if then.table != now.table => Self::Restore,
            (_, Some((then, now))) if then.copy != now.copy && now.copy.starts_with(COPY) => Self::Restore,
            (_, Some((then, now))) if Stamp { crash: now.crash, ..then } == now => Self::Crash,
            _ => Self::Failover,
        })
    }
}
