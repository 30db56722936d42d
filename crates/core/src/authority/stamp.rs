//! Stamps: the history that a mark or a lease was written in, and what may have been lost since.

use std::fmt;

/// Stands in for the stamp of a row whose history is known to be another's.
#[derive(Clone, Copy)]
pub enum Doubt {
    /// A mark of a former authority.
    Inherited,
    /// A lease of one. An empty stamp is that of a row which was inserted by hand.
    Detached,
    /// A dump has brought it.
    Restored,
    /// It was one of those, and an admin has given its position since.
    Advanced,
}

impl Doubt {
    pub const fn stamp(self) -> &'static str {
        ["", "detached", "restored", "advanced"][self as usize]
    }
}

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
        Some(match Stamp::parse(written).zip(Stamp::parse(current)) {
            _ if written == current => return None,
            _ if written == Doubt::Restored.stamp() => Self::Restore,
            _ if written == Doubt::Advanced.stamp() => Self::Advanced,
            Some((then, now)) if then.table != now.table => Self::Restore,
            Some((then, now)) if then.copy != now.copy && now.copy.starts_with(COPY) => Self::Restore,
            Some((then, now)) if Stamp { crash: now.crash, ..then } == now => Self::Crash,
            _ => Self::Failover,
        })
    }
}
