package idgen

import (
	"errors"
	"fmt"
)

// Test for these with errors.Is. The driver's own error, with the server's hint, stays within reach of errors.As. A
// context that has ended gives its own error, and any other SQLSTATE, such as a deadlock's, comes as the driver gave it.
var (
	// ErrUnknown means that there is no such namespace.
	ErrUnknown = errors.New("unknown namespace")
	// ErrDisabled means that the namespace's status is DISABLED.
	ErrDisabled = errors.New("namespace is disabled")
	// ErrExhausted means that fewer IDs remain than the call needs. Other buffers may still hold some.
	ErrExhausted = errors.New("namespace is exhausted")
	// ErrDenied means that the role lacks a right, or that the server refused its login.
	ErrDenied = errors.New("permission denied")
	// ErrUnavailable stands for 55P03, 58000, a timeout, a lost or refused connection, a shutdown, a standby that cannot
	// issue, a 55000 other than DISABLED (such as a hand-over), a reply that does not answer its request, and a
	// driver's panic. Any error of the driver that has no SQLSTATE counts as a lost connection.
	ErrUnavailable = errors.New("server is unavailable")
	// ErrInvalid stands for a bad argument or option, a result that the generator lacks, GAPLESS without a transaction,
	// a transaction that is read-only or over, and a database without id_gen.
	ErrInvalid = errors.New("invalid request")
	// ErrConflict means that Claim got a known key with a different request hash.
	ErrConflict = errors.New("key was claimed with another request hash")
	// ErrClosed means that Close was called.
	ErrClosed = errors.New("client is closed")
)

// failure is one of the errors above, with its cause.
type failure struct{ kind, cause error }

func (f *failure) Error() string        { return f.kind.Error() + ": " + f.cause.Error() }
func (f *failure) Is(target error) bool { return target == f.kind }
func (f *failure) Unwrap() error        { return f.cause }

func errorf(kind error, format string, arguments ...any) error {
	return &failure{kind, fmt.Errorf(format, arguments...)}
}

const (
	stateReadOnly    = "25006"
	stateWrongResult = "42809"
	stateNotReady    = "55000" // DISABLED, among other causes
)

// kinds maps a SQLSTATE, or its class, to an error.
var kinds = map[string]error{
	"42704":          ErrUnknown,
	"2200H":          ErrExhausted,
	"42501":          ErrDenied,
	"28":             ErrDenied, // the login was refused
	"22":             ErrInvalid,
	stateWrongResult: ErrInvalid,
	"23P01":          ErrConflict,
	"55P03":          ErrUnavailable,
	"58000":          ErrUnavailable,
	"08":             ErrUnavailable, // a lost connection
	"57":             ErrUnavailable, // a shutdown, a start, or statement_timeout
	"53300":          ErrUnavailable, // too many connections
	stateReadOnly:    ErrUnavailable, // a standby that is not promoted yet
	stateNotReady:    ErrUnavailable,
}

// sqlState is empty for an error that did not come from the server.
func sqlState(err error) string {
	var reported interface{ SQLState() string }
	if errors.As(err, &reported) {
		return reported.SQLState()
	}
	return ""
}

// isDriversOwn says whether the driver gave the error without word from the server.
func isDriversOwn(err error) bool {
	var classified *failure
	return err != nil && sqlState(err) == "" && !errors.As(err, &classified)
}

// classify gives a driver's error its kind. One that fits no kind, such as a deadlock, stays as it is.
func classify(err error) error {
	var classified *failure
	if err == nil || errors.As(err, &classified) {
		return err
	}
	state := sqlState(err)
	// Drivers have no common type for a lost connection.
	if len(state) != 5 {
		return &failure{ErrUnavailable, err}
	}
	for _, key := range []string{state, state[:2]} {
		if kind, found := kinds[key]; found {
			return &failure{kind, err}
		}
	}
	return err
}

// isRefusal says whether the server no longer lets this client use the namespace.
func isRefusal(err error) bool {
	return errors.Is(err, ErrDisabled) || errors.Is(err, ErrDenied) || errors.Is(err, ErrUnknown) ||
		sqlState(err) == stateNotReady
}
