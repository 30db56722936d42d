//! A PostgreSQL server in a temporary directory, on loopback, that is gone when dropped.

use crate::checks::eventually;
use crate::initdb;
use crate::process::{Signal, free_port, is_in_state, parent_of, run, server_command, signal};
use crate::session::Session;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use tempfile::TempDir;

pub struct Builder {
    bin: PathBuf,
    settings: Vec<String>,
    has_fake_clock: bool,
    has_extension: bool,
}

pub struct Cluster {
    bin: PathBuf,
    directory: TempDir,
    port: u16,
    has_fake_clock: bool,
    postmaster: Mutex<Option<Child>>,
}

impl Builder {
    /// Adds a line to postgresql.conf.
    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.settings.push(format!("{name} = '{}'", value.replace('\'', "''")));
        self
    }

    /// Lets `Cluster::set_clock` move the server's wall clock.
    pub fn fake_clock(self) -> Self {
        Self { has_fake_clock: true, ..self }
    }

    /// Leaves CREATE EXTENSION to the test.
    pub fn without_extension(self) -> Self {
        Self { has_extension: false, ..self }
    }

    /// Uses another PostgreSQL's programs.
    pub fn programs(self, bin: impl Into<PathBuf>) -> Self {
        Self { bin: bin.into(), ..self }
    }

    /// Starts a new cluster, with id_gen in its database `postgres`.
    pub fn start(self) -> Cluster {
        let cluster = self.launch(|cluster| {
            initdb::create(&cluster.bin, &cluster.data());
            cluster.append_settings(&[
                "shared_preload_libraries = 'id_gen'",
                "listen_addresses = '127.0.0.1'",
                "timezone = 'UTC'",
            ]);
        });
        if self.has_extension {
            cluster.session().run("CREATE EXTENSION id_gen");
        }
        cluster
    }

    /// Starts a new cluster with both libraries, and only Citus in its database `postgres`.
    pub fn start_with_citus(self) -> Cluster {
        let settings = [
            ("shared_preload_libraries", "citus, id_gen"),
            ("citus.node_conninfo", "sslmode=disable"),
            ("citus.local_hostname", "127.0.0.1"),
            ("citus.shard_count", "8"),
            ("wal_level", "logical"),
        ];
        let cluster =
            settings.iter().fold(self.without_extension(), |builder, (name, value)| builder.set(name, value)).start();
        cluster.session().run("CREATE EXTENSION citus");
        cluster
    }

    /// Starts a streaming standby, whose `application_name` is `standby`. It inherits the primary's settings.
    pub fn standby_of(self, primary: &Cluster) -> Cluster {
        self.set("cluster_name", "standby").launch(|cluster| cluster.back_up(primary, &["--write-recovery-conf"]))
    }

    /// Starts an independent server from a base backup. It inherits the original's settings.
    pub fn clone_of(self, original: &Cluster) -> Cluster {
        self.launch(|cluster| cluster.back_up(original, &[]))
    }

    fn launch(&self, create_data: impl FnOnce(&Cluster)) -> Cluster {
        let cluster = Cluster {
            bin: self.bin.clone(),
            directory: initdb::server_directory(),
            port: free_port(),
            has_fake_clock: self.has_fake_clock,
            postmaster: Mutex::new(None),
        };
        create_data(&cluster);
        cluster.append_address();
        cluster.append_settings(&self.settings);
        cluster.set_clock("+0");
        cluster.start_again();
        cluster
    }
}

impl Cluster {
    pub fn builder() -> Builder {
        let bin = std::env::var_os("ID_GEN_PG_BIN").expect("run this through `make test` or scripts/with-postgres");
        Builder { bin: bin.into(), settings: Vec::new(), has_fake_clock: false, has_extension: true }
    }

    /// A cluster with default settings, and id_gen in its database `postgres`.
    pub fn start() -> Self {
        Self::builder().start()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Where the server's user may write.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn data(&self) -> PathBuf {
        self.directory().join("data")
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.directory().join("log")).unwrap_or_default()).into_owned()
    }

    /// The superuser's connection string, with no database.
    pub fn conninfo(&self) -> String {
        format!("host=127.0.0.1 port={} user=postgres", self.port)
    }

    #[track_caller]
    pub fn session(&self) -> Session {
        self.session_as("postgres", "postgres")
    }

    #[track_caller]
    pub fn session_as(&self, user: &str, database: &str) -> Session {
        Session::connect(&format!("{} user='{user}' dbname='{database}'", self.conninfo())).unwrap()
    }

    /// One of PostgreSQL's programs, aimed at this server.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = server_command(self.bin.join(name));
        command.env("PGHOST", "127.0.0.1").env("PGPORT", self.port.to_string()).env("PGUSER", "postgres");
        command
    }

    /// Changes a setting with ALTER SYSTEM, and waits for the server to reload it.
    pub fn configure(&self, name: &str, value: &str) {
        let loaded_at = || self.session().text("SELECT pg_conf_load_time()");
        let before = loaded_at();
        let statement = format!("ALTER SYSTEM SET {name} = '{}'", value.replace('\'', "''"));
        self.session().run(&statement).run("SELECT pg_reload_conf()");
        eventually("the settings are reloaded", || loaded_at() != before);
    }

    /// Moves the wall clock, in libfaketime's notation: `-0.02`, `+50d`, or `+0` for the true time.
    pub fn set_clock(&self, offset: &str) {
        // Renamed into place, as the server reads the file for every clock reading.
        let (draft, file) = (self.directory().join("clock.new"), self.directory().join("clock"));
        fs::write(&draft, offset).unwrap();
        fs::rename(draft, file).unwrap();
    }

    pub fn promote(&self) {
        // Not by `pg_promote`, whose query the rest of the replay may cancel.
        run(self.tool("pg_ctl").args(["promote", "--wait", "-D"]).arg(self.data()));
    }

    /// Replaces a stopped server's data with a base backup, and starts it as a standby on its old port.
    pub fn rebuild_as_standby_of(&self, primary: &Cluster) {
        fs::remove_dir_all(self.data()).unwrap();
        self.back_up(primary, &["--write-recovery-conf"]);
        self.append_address();
        self.start_again();
    }

    /// A fast shutdown, which is the clean kind.
    pub fn stop(&self) {
        self.shut_down(Signal::SIGINT);
    }

    /// A smart shutdown, which waits for the sessions to end.
    pub fn stop_when_unused(&self) {
        self.shut_down(Signal::SIGTERM);
    }

    pub fn restart(&self) {
        self.stop();
        self.start_again();
    }

    /// `kill -9` of every process of the server.
    pub fn kill(&self) {
        self.signal_all(Signal::SIGSTOP);
        let processes = self.processes();
        self.signal_all(Signal::SIGKILL);
        self.shut_down(Signal::SIGKILL);
        // Only a zombie has let go of the shared memory, which the next postmaster insists on.
        eventually("the killed processes are gone", || processes.iter().all(|pid| is_in_state(*pid, "Z")));
    }

    /// Signals the postmaster and all its children: SIGSTOP freezes the whole server.
    pub fn signal_all(&self, which: Signal) {
        // The postmaster first, so that it forks no child that the list would miss.
        if let Some(&postmaster) = self.processes().first().filter(|_| which == Signal::SIGSTOP) {
            signal(postmaster, which);
            eventually("the postmaster has stopped", || is_in_state(postmaster, "TZ"));
        }
        for pid in self.processes() {
            signal(pid, which);
        }
    }

    /// Starts a stopped or killed server, and waits until it takes connections.
    pub fn start_again(&self) {
        let log = fs::File::options().create(true).append(true).open(self.directory().join("log")).unwrap();
        let mut command = self.tool("postgres");
        command.arg("-D").arg(self.data()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        if self.has_fake_clock {
            command
                .env("LD_PRELOAD", crate::faketime::preload(self.directory()))
                .env("FAKETIME_TIMESTAMP_FILE", self.directory().join("clock"))
                .env("TZ", "UTC")
                .envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1"), ("NO_FAKE_STAT", "1")]);
        }
        // Absent, unless a test makes it a pipe: then the resolver hangs before it asks any name server.
        command.env("HOSTALIASES", self.directory().join("host_aliases"));
        *self.postmaster.lock().unwrap() = Some(command.spawn().unwrap());
        self.wait_until_ready();
    }

    /// Waits until the server takes connections, as after a backend's crash.
    pub fn wait_until_ready(&self) {
        eventually("the server takes connections", || {
            let exit = self.postmaster.lock().unwrap().as_mut().and_then(|child| child.try_wait().unwrap());
            assert!(exit.is_none(), "the server exited");
            Session::connect(&format!("{} dbname=postgres", self.conninfo())).is_ok()
        });
    }

    /// The postmaster, then its children.
    fn processes(&self) -> Vec<i32> {
        let Some(pid) = self.postmaster.lock().unwrap().as_ref().map(Child::id) else { return Vec::new() };
        let is_child = |candidate: &i32| parent_of(*candidate) == Some(pid);
        let all = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        std::iter::once(pid as i32).chain(all.filter(is_child)).collect()
    }

    fn shut_down(&self, how: Signal) {
        let Some(mut postmaster) = self.postmaster.lock().unwrap().take() else { return };
        signal(postmaster.id() as i32, how);
        eventually("the server has stopped", || postmaster.try_wait().unwrap().is_some());
    }

    fn back_up(&self, source: &Cluster, options: &[&str]) {
        run(source.tool("pg_basebackup").args(["--checkpoint=fast", "--no-sync", "-D"]).arg(self.data()).args(options));
    }

    fn append_address(&self) {
        self.append_settings(&[
            format!("port = {}", self.port),
            format!("unix_socket_directories = '{}'", self.directory().display()),
        ]);
    }

    /// Adds lines to postgresql.conf, for the next start.
    pub fn append_settings(&self, lines: &[impl AsRef<str>]) {
        let mut file = fs::File::options().append(true).open(self.data().join("postgresql.conf")).unwrap();
        lines.iter().for_each(|line| writeln!(file, "{}", line.as_ref()).unwrap());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!(
                "--- the log of port {} ends:\n{}",
                self.port,
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        }
        self.postmaster.clear_poison();
        self.signal_all(Signal::SIGCONT);
        self.shut_down(Signal::SIGQUIT);
    }
}
