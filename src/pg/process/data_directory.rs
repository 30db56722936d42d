//! Tells at each start whether the data directory is a copy, and whether the server has crashed.
//!
//! A file there records its own inode and time of birth, which no copy of it has. It is made anew at each start, so
//! that an older copy written over it shows too.

use super::local::Local;
use id_gen_core::authority::stamp::COPY;
use id_gen_core::{Error, Result, SqlState};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "id_gen.history";
const NEW_FILE: &str = "id_gen.history.new";
/// Where `ControlFileData` has its `state`, after the system identifier and two versions.
const STATE_OFFSET: u64 = 16;
/// `DB_SHUTDOWNED` and `DB_SHUTDOWNED_IN_RECOVERY`.
const SHUT_DOWN: [u32; 2] = [1, 2];

/// The parts of a stamp that PostgreSQL does not keep.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    pub copy: String,
    pub crash: String,
}

type Identity = (u64, Option<SystemTime>);

/// The postmaster's, which its children inherit.
static HISTORY: Local<RefCell<Option<History>>> = Local::new(RefCell::new(None));

pub fn history() -> History {
    HISTORY.borrow().clone().unwrap_or_default()
}

/// For the postmaster, before recovery begins.
pub fn note_start() -> Result<()> {
    let history = renew().map_err(|error| {
        let hint = "Make room in the data directory, and let the server's user write there.";
        Error::new(SqlState::IO_ERROR, format!("id_gen cannot renew file \"{FILE}\": {error}"), hint)
    })?;
    *HISTORY.borrow_mut() = Some(history);
    Ok(())
}

fn identity(file: &File) -> io::Result<Identity> {
    file.metadata().map(|metadata| (metadata.ino(), metadata.created().ok()))
}

fn renew() -> io::Result<History> {
    let (mut history, is_copy) = match File::open(FILE) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => (History::default(), false),
        file => {
            let file = file?;
            match serde_json::from_reader::<_, (Identity, History)>(&file) {
                Ok((recorded, history)) => (history, recorded != identity(&file)?),
                Err(_) => (History::default(), true),
            }
        }
    };
    let (exists, name) = (|file| Path::new(file).exists(), format!("{:08x}", uuid::Uuid::new_v4().as_fields().0));
    if exists("standby.signal") {
        history.copy = format!("standby-{name}");
    } else if is_copy || exists("recovery.signal") || exists("backup_label") {
        history.copy = format!("{COPY}{name}");
    }
    let mut state = [0; 4];
    File::open("global/pg_control")?.read_exact_at(&mut state, STATE_OFFSET)?;
    if !SHUT_DOWN.contains(&u32::from_ne_bytes(state)) {
        history.crash = format!("crash-{name}");
    }
    let mut file = File::create(NEW_FILE)?;
    file.write_all(&serde_json::to_vec(&(identity(&file)?, &history))?)?;
    file.sync_all()?;
    fs::rename(NEW_FILE, FILE)?;
    File::open(".")?.sync_all().map(|()| history)
}
