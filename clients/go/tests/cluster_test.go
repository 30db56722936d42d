package tests

// Throwaway PostgreSQL servers, each with its socket in its own directory.

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var (
	template   string              // a data directory that initdb has made
	serverUser *syscall.Credential // nil unless the tests run as root, which PostgreSQL refuses
)

func TestMain(m *testing.M) {
	if os.Getenv("ID_GEN_PG_BIN") == "" {
		fmt.Fprintln(os.Stderr, "run this through `scripts/test-clients go`")
		os.Exit(1)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			os.Unsetenv(name)
		}
	}
	if os.Geteuid() == 0 {
		account, err := user.Lookup("postgres")
		if err != nil {
			account = must(user.Lookup("nobody"))
		}
		uid, gid := must(strconv.Atoi(account.Uid)), must(strconv.Atoi(account.Gid))
		serverUser = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	template = serverDirectory()
	defer os.RemoveAll(template)
	run(program("initdb"), "-D", template, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	m.Run()
}

func program(name string) string { return filepath.Join(os.Getenv("ID_GEN_PG_BIN"), name) }

func serverDirectory() string {
	directory := must(os.MkdirTemp("", "go"))
	if serverUser != nil {
		check(os.Chown(directory, int(serverUser.Uid), int(serverUser.Gid)))
	}
	return directory
}

func serverCommand(name string, arguments ...string) *exec.Cmd {
	command := exec.Command(name, arguments...)
	command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Credential: serverUser}
	return command
}

func run(name string, arguments ...string) {
	if output, err := serverCommand(name, arguments...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", name, err, output))
	}
}

type cluster struct {
	t           *testing.T
	directory   string
	environment []string
	postmaster  *exec.Cmd
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, directory: serverDirectory()}
	t.Cleanup(func() {
		c.kill()
		if log, _ := os.ReadFile(c.path("log")); t.Failed() {
			t.Logf("the server's log ends:\n%s", log[len(log)-min(len(log), 2000):])
		}
		os.RemoveAll(c.directory)
	})
	return c
}

// startCluster lets the test run in parallel, on a new server with these namespaces.
func startCluster(t *testing.T, registrations ...string) *cluster {
	t.Parallel()
	return newCluster(t).create(registrations...)
}

// create takes the arguments of id_gen.register. The extension's schema is off the search path, and needs quoting.
func (c *cluster) create(registrations ...string) *cluster {
	run("cp", "-a", template, c.path("data"))
	c.start()
	c.exec(`CREATE ROLE app LOGIN; CREATE SCHEMA "I.D@s"; GRANT USAGE ON SCHEMA "I.D@s" TO app;
		CREATE EXTENSION id_gen SCHEMA "I.D@s"`)
	for _, arguments := range registrations {
		c.exec("SELECT id_gen.register(" + arguments + ")")
	}
	return c
}

func (c *cluster) startStandby() *cluster {
	standby := newCluster(c.t)
	run(program("pg_basebackup"), "-d", c.address("postgres"), "-D", standby.path("data"), "-R", "-c", "fast", "-N")
	standby.start()
	return standby
}

func (c *cluster) path(name string) string { return filepath.Join(c.directory, name) }

func (c *cluster) address(role string) string {
	return fmt.Sprintf("host='%s' port=5432 user=%s dbname=postgres sslmode=disable", c.directory, role)
}

func (c *cluster) start() {
	log := must(os.OpenFile(c.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644))
	defer log.Close()
	// Only processes are killed, so nothing needs fsync.
	c.postmaster = serverCommand(program("postgres"), "-D", c.path("data"), "-k", c.directory, "-p", "5432", "-h", "",
		"--shared_preload_libraries=id_gen", "--fsync=off", "--shared_buffers=16MB", "--timezone=UTC",
		"--id_gen.lease_ttl=2s")
	c.postmaster.Env, c.postmaster.Stderr = append(os.Environ(), c.environment...), log
	check(c.postmaster.Start())
	eventually(c.t, "the server takes connections", func() bool {
		db := open(c.address("postgres"))
		defer db.Close()
		return db.Ping() == nil
	})
}

// signal freezes the postmaster first, so that it forks no child that would be missed. It returns all processes.
func (c *cluster) signal(which syscall.Signal) []int {
	pid := c.postmaster.Process.Pid
	syscall.Kill(pid, syscall.SIGSTOP)
	eventually(c.t, "the postmaster stops", func() bool { state, _ := status(pid); return state == "T" || state == "Z" })
	var all []int
	for _, entry := range must(os.ReadDir("/proc")) {
		if child, err := strconv.Atoi(entry.Name()); err == nil {
			if _, parent := status(child); parent == pid {
				all = append(all, child)
			}
		}
	}
	all = append(all, pid)
	for _, each := range all {
		syscall.Kill(each, which)
	}
	return all
}

// kill is kill -9 of every process of the server.
func (c *cluster) kill() {
	if c.postmaster == nil {
		return
	}
	for _, pid := range c.signal(syscall.SIGKILL) {
		// The next postmaster insists that they have let go of the shared memory.
		eventually(c.t, "the processes end", func() bool { state, _ := status(pid); return state == "Z" })
	}
	c.postmaster.Wait()
	c.postmaster = nil
}

// status gives a process that is gone as a zombie.
func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	state = "Z"
	fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}
